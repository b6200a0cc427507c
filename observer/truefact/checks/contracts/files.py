"""Looking at a file for a check. Line endings do not count, since tools keep a file's own."""

import os
import stat
import time
from collections.abc import Iterator
from functools import partial
from io import IncrementalNewlineDecoder

from truefact.base.time_limit import Overdue
from truefact_rules.base.text import plain_newlines, texts_of
from truefact_rules.checks.contracts.findings import FileSeen
from truefact_rules.checks.contracts.model import Unverifiable

MAX_FILE_BYTES = 32 << 20
_CHUNK = 1 << 20


def look_at(path: str, contains: str | None, deadline: float) -> FileSeen | None:
    """None when there is no such file, here and below."""
    if (status := _status(path)) is None:
        return None
    wanted, window = plain_newlines(contains or ""), ""
    for piece in _pieces(path, status) if wanted else ():
        if wanted in (window := window[-len(wanted) :] + piece):
            break
        if time.monotonic() > deadline:
            raise Overdue
    return FileSeen(status.st_size, wanted in window)


def file_text(path: str) -> str | None:
    if (status := _status(path)) is None:
        return None
    if status.st_size > MAX_FILE_BYTES:
        raise Unverifiable(f"{path} is over {MAX_FILE_BYTES >> 20} MiB")
    return "".join(_pieces(path, status))


def _status(path: str) -> os.stat_result | None:
    try:
        return os.stat(path)
    except (FileNotFoundError, NotADirectoryError):
        return None


def _pieces(path: str, status: os.stat_result) -> Iterator[str]:
    if not stat.S_ISREG(status.st_mode):  # A pipe or device could block, or lose what is read from it.
        raise Unverifiable("the path is not a regular file, so it has no text to search")
    newlines = IncrementalNewlineDecoder(None, translate=True)
    with open(path, "rb") as file:
        yield from map(newlines.decode, texts_of(iter(partial(file.read, _CHUNK), b"")))
    yield newlines.decode("", final=True)
