"""Finding where a log's records went, after it was moved or emptied."""

import os
from collections.abc import Iterator
from contextlib import suppress

from msgspec import Struct

from truefact.base.errors import TrueFactError
from truefact.log.source import GZIP_MAGIC, file_chunks, line_blocks


class Copy(Struct, frozen=True):
    """It holds the log's first `size` bytes."""

    path: str
    size: int

    def count_lines(self) -> int:
        return sum(block.count(b"\n") for block in _blocks(self.path))


def path_of_open_file(identity: os.stat_result) -> str | None:
    """None once it is deleted. NFS keeps a deleted file under a name of its own until it is closed."""
    import psutil

    with suppress(psutil.Error):
        for each in psutil.Process().open_files() if identity.st_nlink else ():
            if is_at(each.path, identity) and not os.path.basename(each.path).startswith(".nfs"):
                return each.path
    return None


def is_at(path: str, identity: os.stat_result) -> bool:
    try:
        return os.path.samestat(os.stat(path), identity)
    except (FileNotFoundError, NotADirectoryError):
        return False


def longest_copy(path: str, opening: bytes, since: float) -> Copy | None:
    """Of the files beside it that were written after `since`, and that begin as it did."""
    copies = []
    with os.scandir(os.path.dirname(path)) as entries:
        for entry in entries:
            with suppress(OSError, TrueFactError):
                is_recent = entry.path != path and entry.is_file() and entry.stat().st_mtime >= since
                if is_recent and (size := _size_if_it_opens_so(entry.path, opening)):
                    copies.append(Copy(entry.path, size))
    return max(copies, key=lambda copy: copy.size, default=None)


def _size_if_it_opens_so(path: str, opening: bytes) -> int:
    with open(path, "rb") as file:
        start = file.read(len(opening))
        if start == opening or (opening.startswith(start) and b"\n" in start):
            return file.seek(0, os.SEEK_END)
    if not start.startswith(GZIP_MAGIC):
        return 0
    start, size = b"", 0
    for block in _blocks(path):
        start += block[: len(opening) - len(start)]
        if not opening.startswith(start):
            return 0
        size += len(block)
    return size


def _blocks(path: str) -> Iterator[bytes]:
    return line_blocks(file_chunks(path), path)
