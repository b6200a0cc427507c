"""Where records go besides the log and the terminal. None of them is loaded unless it is asked for."""

import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from importlib.util import find_spec

from truefact.base.environment import WEBHOOK_VARIABLE
from truefact.base.errors import TrueFactError
from truefact.log.records import LogRecord

Outlet = Callable[[LogRecord], None]
"""It hears each record as stored, and returns at once."""


@contextmanager
def open_outlets(remark: Callable[[str], None], *, webhook: str | None, otel: bool) -> Iterator[list[Outlet]]:
    """Leaving waits a few seconds for what is still to be sent."""
    outlets: list[Outlet] = []
    with ExitStack() as cleanup:
        if otel and _wants_spans(remark):
            from truefact.watch.spans import Spans

            outlets.append(cleanup.enter_context(closing(Spans(remark))).on_record)
        if webhook is not None or WEBHOOK_VARIABLE in os.environ:
            from truefact.watch.webhook import Webhook, webhook_url

            outlets.append(cleanup.enter_context(closing(Webhook(webhook_url(webhook), remark))).on_record)
        yield outlets


def _wants_spans(remark: Callable[[str], None]) -> bool:
    exporters = os.environ.get("OTEL_TRACES_EXPORTER", "").strip().lower() or "otlp"
    if exporters == "none" or os.environ.get("OTEL_SDK_DISABLED", "").strip().lower() == "true":
        remark("note: OTEL_SDK_DISABLED or OTEL_TRACES_EXPORTER turns spans off")
        return False
    if "otlp" not in map(str.strip, exporters.split(",")):
        raise TrueFactError(
            f"OTEL_TRACES_EXPORTER is {exporters}, and --otel exports by OTLP", "Set it to otlp."
        )
    if not (find_spec("opentelemetry") and find_spec("opentelemetry.sdk")):
        raise TrueFactError("--otel needs the otel extra", "Run: pip install 'truefact[otel]'")
    return True
