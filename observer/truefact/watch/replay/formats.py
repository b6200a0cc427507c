"""Telling the kinds of capture apart by their content, whatever the file is called."""

import io
import os
import re
import zipfile
from collections.abc import Iterator
from pathlib import Path

from msgspec import Raw

from truefact.base.errors import TrueFactError
from truefact.chrome.decoding import Encoded, decode
from truefact.watch.replay.cdp import CdpCapture
from truefact.watch.replay.file import CaptureFile, traces_in
from truefact.watch.replay.har.capture import HarCapture
from truefact.watch.replay.har.format import HarLog
from truefact.watch.replay.player import Capture

MAX_TRACES = 20_000


def read_captures(path: str) -> Iterator[Capture]:
    """One at a time. A trace has one for each browser context, and a folder is searched for traces."""
    is_folder = os.path.isdir(path)
    for each in _traces_below(path) if is_folder else [path]:
        file = CaptureFile(each)
        if not file.traces:
            yield _capture_in(file)
            continue
        from truefact.watch.replay.trace.capture import trace_captures

        place = Path(each)
        name = (
            place.stem if place.name != "trace.zip" else place.absolute().parent.name if is_folder else None
        )
        yield from trace_captures(file, name)


def _traces_below(folder: str) -> list[str]:
    """Tests leave other archives there too, such as downloads."""
    found = []
    for parent, folders, names in os.walk(folder, onerror=_refuse_folder):
        folders[:] = sorted(name for name in folders if not name.startswith(".") and name != "node_modules")
        paths = (os.path.join(parent, name) for name in sorted(names) if name.lower().endswith(".zip"))
        found += [path for path in paths if os.path.isfile(path) and _may_be_trace(path)]
        if len(found) > MAX_TRACES:
            raise TrueFactError(
                f"{folder} holds over {MAX_TRACES:,} traces", "Replay a part of it at a time."
            )
    if not found:
        raise TrueFactError(
            f"{folder} holds no Playwright trace",
            "Record them with `pytest --tracing on` or `playwright test --trace on`.",
        )
    return found


def _refuse_folder(error: OSError) -> None:
    raise TrueFactError(f"cannot read {error.filename}: {error.strerror}", "Check its permissions.")


def _may_be_trace(path: str) -> bool:
    """One that is named so is never passed over, however damaged."""
    if re.fullmatch(r"trace(?:-\d+)?\.zip", os.path.basename(path)):
        return True
    try:
        with zipfile.ZipFile(path) as archive:
            return bool(traces_in(archive))
    except (OSError, ValueError, zipfile.BadZipFile):
        return False


def _capture_in(file: CaptureFile) -> Capture:
    opening = file.data.lstrip()[:1]
    if opening not in (b"{", b"["):
        raise file.foreign("line 1 is not JSON that opens with { or [" if opening else "it is empty")
    try:
        whole = decode(list[Raw], file.data) if opening == b"[" else decode(dict[str, Raw], file.data)
    except (ValueError, RecursionError) as error:
        if opening == b"{" and _is_one_record(next(_lines(file))[1]):
            return CdpCapture(file, _lines(file))
        raise file.damaged(file.place_of(error), error) from None
    if isinstance(whole, dict):
        if "log" in whole:
            return HarCapture(file, file.parse(HarLog, whole["log"], "log"))
        if not bytes(whole.get("value", Raw())).startswith(b"["):
            return CdpCapture(file, [("line 1", file.data)])
        whole = file.parse(list[Raw], whole["value"], "value")  # WebDriver's reply, saved as it came.
    return CdpCapture(file, ((f"item {number}", item) for number, item in enumerate(whole, 1)))


def _lines(file: CaptureFile) -> Iterator[tuple[str, Encoded]]:
    for number, line in enumerate(io.BytesIO(file.data), 1):
        if not line.isspace():
            yield f"line {number}", line


def _is_one_record(line: Encoded) -> bool:
    try:
        return "log" not in decode(dict[str, Raw], line)
    except (ValueError, RecursionError):
        return False
