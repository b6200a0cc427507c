"""Exporting a span for each write, through OpenTelemetry's SDK, from a thread, so that nothing waits for it.

A span cannot be changed once it is sent, and a retry or the page may still change a verdict. So each write is
held for a while, and a verdict that changes after that gets a child span of another kind.
"""

import logging
import os
import threading
import time
from collections import OrderedDict
from collections.abc import Callable, Sequence
from importlib import import_module
from itertools import count

from msgspec import Struct
from opentelemetry import trace
from opentelemetry.sdk.resources import OTELResourceDetector, Resource
from opentelemetry.sdk.trace import ReadableSpan, TracerProvider, sampling
from opentelemetry.sdk.trace.export import BatchSpanProcessor, SpanExporter, SpanExportResult

from truefact.base.errors import TrueFactError
from truefact.base.printable import counted, printable
from truefact.base.version import VERSION
from truefact.log.records import JudgedRecord, LogRecord, RunRecord, WriteRecord
from truefact.watch.span_content import write_span
from truefact_rules.base.recent import Recent

HOLD_S = 10.0
MAX_HELD = 5000
_CLOSE_S = 5.0
_TICK_S = 0.5
_SENT_REMEMBERED = 10_000
_FLUSH_EVERY = 512  # The SDK's queue drops spans past 2,048.
_PROTOCOLS = {"http/protobuf": "http", "grpc": "grpc"}


class _Held(Struct):
    """One write. `sent` is its span, once it has one."""

    record: JudgedRecord | None = None
    due: float = 0
    sent: trace.SpanContext | None = None
    sent_as: str = ""


class Spans:
    def __init__(self, remark: Callable[[str], None]) -> None:
        self._remark = remark
        self._complaints = _Complaints()
        try:
            self._exporter = _Counting(_chosen_exporter())
            self._provider = _provider(self._exporter)
        except ValueError as error:
            raise TrueFactError(
                f"an OTEL_ variable is not valid: {error}", "Correct it, or unset it."
            ) from None
        self._tracer = self._provider.get_tracer("truefact", VERSION)
        self._header: RunRecord | None = None
        self._held: OrderedDict[int, _Held] = OrderedDict()
        self._by_seq: Recent[int | None, _Held] = Recent(_SENT_REMEMBERED)
        self._owed = 0
        self._lock = threading.Lock()
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._send_all, daemon=True)
        self._thread.start()

    def on_record(self, record: LogRecord) -> None:
        if isinstance(record, RunRecord):
            self._header = record
        if not isinstance(record, JudgedRecord):
            return
        with self._lock:
            write = self._by_seq.pop(record.supersedes, None) or _Held()
            self._owed -= self._held.pop(id(write), None) is not None
            # The page's own calls get no span, and that may be what a write turns out to be.
            if not isinstance(record, WriteRecord) and not write.sent_as.startswith("write"):
                return
            write.record, write.due = record, time.monotonic() + HOLD_S
            if record.seq is not None:
                self._by_seq.put(record.seq, write)
            self._owed += 1
            if len(self._held) < 2 * MAX_HELD:
                self._held[id(write)] = write

    def close(self) -> None:
        self._closing.set()
        self._thread.join(_CLOSE_S)
        if (missed := self._owed - self._exporter.exported) > 0:
            why = self._complaints.last or "the collector was too slow to take them"
            self._remark(f"note: {missed:,} of {counted(self._owed, 'span')} were not exported: {why}")

    def _send_all(self) -> None:
        is_last, numbers = False, count(1)
        while not is_last:
            is_last = self._closing.wait(_TICK_S)
            while due := self._next_due():
                self._send(*due)
                if next(numbers) % _FLUSH_EVERY == 0:
                    self._provider.force_flush()
        self._provider.shutdown()

    def _next_due(self) -> tuple[_Held, JudgedRecord, bool] | None:
        """And whether its verdict differs from any that was sent."""
        with self._lock:
            write = next(iter(self._held.values()), None)
            is_pressed = self._closing.is_set() or len(self._held) > MAX_HELD
            if write is None or write.record is None or not (is_pressed or write.due <= time.monotonic()):
                return None
            del self._held[id(write)]
            record, write.record = write.record, None
            said, write.sent_as = write.sent_as, f"{record.kind} {record.verdict}"
            return write, record, said != write.sent_as

    def _send(self, write: _Held, record: JudgedRecord, is_news: bool) -> None:
        span = write_span(self._tracer, record, self._header, revises=write.sent) if is_news else None
        if span and not write.sent:
            write.sent = span.get_span_context()
        if not span or not span.get_span_context().trace_flags.sampled:
            with self._lock:
                self._owed -= 1


class _Counting(SpanExporter):
    def __init__(self, exporter: SpanExporter) -> None:
        self.exported = 0
        self._exporter = exporter

    def export(self, spans: Sequence[ReadableSpan]) -> SpanExportResult:
        result = self._exporter.export(spans)
        self.exported += len(spans) if result is SpanExportResult.SUCCESS else 0
        return result

    def shutdown(self) -> None:
        self._exporter.shutdown()


class _Complaints(logging.Handler):
    """Takes the SDK's log, which would run into the verdicts, and can quote OTEL_EXPORTER_OTLP_HEADERS."""

    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self.last = ""
        logger = logging.getLogger("opentelemetry")
        logger.handlers, logger.propagate = [self], False

    def emit(self, record: logging.LogRecord) -> None:
        if record.name.startswith("opentelemetry.exporter") and (record.args or not self.last):
            self.last = printable(record.getMessage(), 300)


def _provider(exporter: SpanExporter) -> TracerProvider:
    named = OTELResourceDetector().detect().attributes.get("service.name")
    resource = Resource.create({} if named else {"service.name": "truefact", "service.version": VERSION})
    # The SDK's default follows the page's choice to sample, which would lose most failures.
    sampler = None if os.environ.get("OTEL_TRACES_SAMPLER") else sampling.ALWAYS_ON
    provider = TracerProvider(sampler, resource, shutdown_on_exit=False)
    provider.add_span_processor(BatchSpanProcessor(exporter))
    return provider


def _chosen_exporter() -> SpanExporter:
    protocol = os.getenv("OTEL_EXPORTER_OTLP_TRACES_PROTOCOL") or os.getenv("OTEL_EXPORTER_OTLP_PROTOCOL")
    if not (package := _PROTOCOLS.get((protocol or "http/protobuf").strip().lower())):
        raise TrueFactError(f"the OTLP protocol {protocol} is not supported", "Use http/protobuf or grpc.")
    try:
        module = import_module(f"opentelemetry.exporter.otlp.proto.{package}.trace_exporter")
    except ImportError:
        raise TrueFactError(
            f"OTLP over {package} needs its exporter",
            f"Run: pip install opentelemetry-exporter-otlp-proto-{package}",
        ) from None
    exporter: SpanExporter = module.OTLPSpanExporter()
    return exporter
