"""Finding where a log's records went, after it was moved or emptied."""

import os
from contextlib import suppress
from itertools import chain

from truefact.base.errors import TrueFactError
from truefact.log.source import file_chunks, line_blocks
from truefact.log.typed import sound_record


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


def longest_copy(path: str, opening: bytes, since: float) -> tuple[int, str]:
    """How many records it holds, and its path. Of the files beside it that were written after `since`."""
    copies = [(0, "")]
    with os.scandir(os.path.dirname(path)) as entries:
        for entry in entries:
            with suppress(OSError, TrueFactError):
                if entry.path != path and entry.is_file() and entry.stat().st_mtime >= since:
                    copies.append((_records_held(entry.path, opening), entry.path))
    return max(copies)


def _records_held(path: str, opening: bytes) -> int:
    """None unless it begins as the log did. It may be gzipped, or end in half a line."""
    blocks = line_blocks(file_chunks(path), path)
    first, whole = next(blocks, b""), b""
    for block in chain([first], blocks) if first.startswith(opening) or opening.startswith(first) else ():
        whole = block if block.endswith(b"\n") else whole
    last = sound_record(whole.rstrip().rpartition(b"\n")[2])
    return last.seq + 1 if last and last.seq is not None else 0
