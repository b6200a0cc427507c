"""Looking at a file for a check."""

import os
import stat
import time

from truefact.base.time_limit import Overdue
from truefact_rules.checks.contracts.findings import FileSeen
from truefact_rules.checks.contracts.model import Unverifiable

_CHUNK = 1 << 20


def look_at(path: str, contains: str | None, deadline: float) -> FileSeen | None:
    """None when there is no such file."""
    try:
        status = os.stat(path)
    except (FileNotFoundError, NotADirectoryError):
        return None
    if not contains:
        return FileSeen(status.st_size, contains=True)
    if not stat.S_ISREG(status.st_mode):  # A pipe or device could block, or lose what is read from it.
        raise Unverifiable("the path is not a regular file, so it has no text to search")
    return FileSeen(status.st_size, _holds(path, contains, deadline))


def _holds(path: str, text: str, deadline: float) -> bool:
    """Line endings do not count, since tools keep a file's own."""
    wanted = text.replace("\r\n", "\n").replace("\r", "\n")
    with open(path, encoding="utf-8", errors="surrogateescape") as file:
        window = ""
        while chunk := file.read(max(_CHUNK, len(wanted))):
            window = window[-len(wanted) :] + chunk
            if wanted in window:
                return True
            if time.monotonic() > deadline:
                raise Overdue
    return False
