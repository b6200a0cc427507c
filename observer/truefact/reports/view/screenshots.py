"""The screenshots that a log names. A log may come from anyone, so its paths prove nothing; its hashes do."""

import base64
import hashlib
import os
from collections.abc import Iterable

from truefact.log.records import ScreenshotEvidence

MAX_IMAGE_BYTES = 10 << 20
MAX_TOTAL_BYTES = 100 << 20
_TYPES = {b"\x89PNG\r\n\x1a\n": "image/png", b"\xff\xd8\xff": "image/jpeg"}


def embedded_screenshots(named: Iterable[tuple[ScreenshotEvidence, str]]) -> dict[str, str]:
    """A data URL for each SHA-256 whose file was found. Earlier ones come first to the room there is."""
    images: dict[str, str] = {}
    room = MAX_TOTAL_BYTES
    for screenshot, log_path in named:
        digest = screenshot.sha256
        for path in () if digest in images else _places(screenshot.path, log_path):
            data = _read(path, min(room, MAX_IMAGE_BYTES))
            media_type = next((name for magic, name in _TYPES.items() if data.startswith(magic)), None)
            if media_type and hashlib.sha256(data).hexdigest() == digest:
                images[digest] = f"data:{media_type};base64,{base64.b64encode(data).decode()}"
                room -= len(data)
                break
    return images


def _places(path: str, log_path: str) -> list[str]:
    """Where it was written, and where it would be had it been moved along with the log."""
    parts = path.replace("\\", "/").split("/")
    moved = [os.path.join(os.path.dirname(log_path), *parts[-depth:]) for depth in (3, 2, 1)]
    # On Windows, merely looking at \\host\share connects to that host.
    return moved if parts[:2] == ["", ""] else [os.path.join(os.path.dirname(log_path), path), path, *moved]


def _read(path: str, limit: int) -> bytes:
    try:
        if not os.path.isfile(path) or os.path.getsize(path) > limit:
            return b""
        with open(path, "rb") as file:
            return file.read(limit)
    except OSError:
        return b""
