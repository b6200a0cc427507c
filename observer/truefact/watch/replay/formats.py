"""Telling the kinds of capture apart by their content, whatever the file is called."""

import io
from collections.abc import Iterator

from msgspec import Raw

from truefact.chrome.decoding import Encoded, decode
from truefact.watch.replay.cdp import CdpCapture
from truefact.watch.replay.file import CaptureFile
from truefact.watch.replay.har.capture import HarCapture
from truefact.watch.replay.player import Capture


def read_capture(path: str) -> Capture:
    file = CaptureFile(path)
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
            return HarCapture(file, whole["log"])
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
