"""`truefact.open_run`."""

import os
import re
from collections.abc import Iterable, Mapping

from truefact.checks.readback.run import ReadBackRun
from truefact.log.keys import KeySource
from truefact.log.recorder import Recorder


def open_run(
    jsonl: str | os.PathLike[str] | None = None,
    *,
    signing_key: KeySource | None = None,
    actor: Mapping[str, str] | None = None,
    redact_fields: Iterable[str | re.Pattern[str]] = (),
) -> ReadBackRun:
    """Begin a run with no browser. Use it in `with` or `async with`, or `close()` it, to seal the log."""
    recorder = Recorder(jsonl, signing_key=signing_key, actor=actor, redact_fields=redact_fields)
    recorder.begin("open_run")
    return ReadBackRun(recorder)
