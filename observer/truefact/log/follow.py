"""The bytes of a log that is still being written."""

import os
import time
from collections.abc import Callable, Iterator
from typing import BinaryIO

from truefact.log.line import OverLimit, check_line
from truefact.log.source import CHUNK_BYTES, unreadable

_POLL_S = 0.1
_REMEMBERED_BYTES = 256


class Replaced(Exception):
    """What was read so far is no longer what the path holds."""


def followed_chunks(path: str, on_idle: Callable[[bool], None]) -> Iterator[bytes]:
    """Never ends. `on_idle` is told whether the file exists, each time that all it holds was handed out.

    Half a line is held back and read again, since the next writer may cut it off rather than finish it.
    """
    position, remembered, newline_owed, inode = 0, b"", False, 0
    while True:
        try:
            # Opened afresh each time: on Windows an open file cannot be replaced or removed.
            with open(path, "rb") as file:
                inode, before = os.fstat(file.fileno()).st_ino, inode
                if position and inode != before:
                    raise Replaced
                chunk = _read_after(file, position, remembered)
        except FileNotFoundError:
            chunk, exists = b"", False
        except OSError as error:
            raise unreadable(path, error) from None
        else:
            exists = True
        end = _end_of_lines(chunk)
        unended = not end and _is_whole_record(chunk)
        if not end and not unended:
            on_idle(exists)
            time.sleep(_POLL_S)
            continue
        chunk = chunk[:end] if end else chunk
        position += len(chunk)
        remembered = (remembered + chunk)[-_REMEMBERED_BYTES:]
        if newline_owed:
            chunk = chunk.removeprefix(b"\r").removeprefix(b"\n")
        newline_owed = unended
        yield chunk + b"\n" if unended else chunk


def _read_after(file: BinaryIO, position: int, remembered: bytes) -> bytes:
    """Each line ends in its hash, so the last bytes read show whether the file was written over."""
    file.seek(position - len(remembered), os.SEEK_SET)
    if file.read(len(remembered)) != remembered:
        raise Replaced
    return file.read(CHUNK_BYTES)


def _end_of_lines(chunk: bytes) -> int:
    end = chunk.rfind(b"\n") + 1
    if not end:
        return len(chunk) if len(chunk) == CHUNK_BYTES else 0
    return end + (chunk[end : end + 1] == b"\0")  # The other half of a UTF-16 newline.


def _is_whole_record(chunk: bytes) -> bool:
    try:
        return chunk.endswith(b"}") and check_line(chunk)[0] is not None
    except OverLimit:
        return True  # For the reader to refuse.
