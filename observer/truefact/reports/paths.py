"""From files, folders and globs to a list of logs."""

import glob
import os
from collections.abc import Iterable, Iterator

from truefact.base.errors import TrueFactError

_SUFFIXES = (".jsonl", ".jsonl.gz", ".ndjson", ".ndjson.gz")


def find_logs(patterns: Iterable[str]) -> list[str]:
    """Each file once, however many patterns lead to it."""
    found: dict[str, str] = {}
    for pattern in patterns:
        is_literal = pattern == "-" or os.path.lexists(pattern)
        matches = [pattern] if is_literal else sorted(glob.glob(os.path.expanduser(pattern), recursive=True))
        if not matches:
            raise TrueFactError(
                f"nothing is at {pattern}", "Give log files, folders that hold them, or globs."
            )
        for match in matches:
            for path in logs_below(match) if os.path.isdir(match) else [match]:
                found.setdefault(os.path.realpath(path), path)
    if not found:
        raise TrueFactError("those folders hold no .jsonl or .jsonl.gz file", "Name other files one by one.")
    return list(found.values())


def logs_below(folder: str) -> Iterator[str]:
    unreadable: list[OSError] = []
    for parent, folders, names in os.walk(folder, onerror=unreadable.append):
        folders.sort()
        paths = (os.path.join(parent, name) for name in sorted(names) if name.lower().endswith(_SUFFIXES))
        # Opening a named pipe would wait for ever.
        yield from (path for path in paths if os.path.isfile(path) or not os.path.exists(path))
    # Handed on as if they were logs, so that they are listed among what could not be read.
    yield from (error.filename for error in unreadable)
