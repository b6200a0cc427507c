"""Reading a log that is still being written, from where the last look ended."""

import mmap
import os
import time
from collections.abc import Callable, Iterable, Iterator
from typing import BinaryIO

from msgspec import Struct

from truefact.base.errors import TrueFactError
from truefact.log.line import OverLimit, check_line
from truefact.log.records import LogRecord, RunRecord
from truefact.log.source import CHUNK_BYTES, as_utf8, unreadable
from truefact.log.typed import sound_record

_POLL_S = 0.1
_LANDMARK_BYTES = 256


class Replaced(Exception):
    """What was read so far is no longer what the path holds."""


class Bookmark(Struct):
    """Each line ends in its hash, so the bytes before a place show whether the log is still the same one."""

    offset: int = 0
    landmark: bytes = b""

    def is_in(self, file: BinaryIO) -> bool:
        """If it is, the file is left at that place."""
        file.seek(self.offset - len(self.landmark))
        return file.read(len(self.landmark)) == self.landmark

    def move_to(self, file: BinaryIO, offset: int) -> None:
        start = file.seek(max(0, offset - _LANDMARK_BYTES))
        self.offset, self.landmark = offset, file.read(offset - start)


class Follower:
    """Half a line is held back and read again, since the next writer may cut it off rather than finish it."""

    def __init__(self, path: str) -> None:
        self.path = path
        self.exists = True
        self._bookmark = Bookmark()
        self._newline_owed = False
        self._inode = 0

    def new_chunks(self) -> Iterator[bytes]:
        """Until all that the file holds was handed out."""
        while True:
            chunk, unended = self._next_lines()
            if not chunk:
                return
            if self._newline_owed:
                chunk = chunk.removeprefix(b"\r").removeprefix(b"\n")
            self._newline_owed = unended
            yield chunk + b"\n" if unended else chunk

    def _next_lines(self) -> tuple[bytes, bool]:
        bookmark, self.exists = self._bookmark, True
        try:
            # Opened afresh each time: on Windows an open file cannot be replaced or removed.
            with open(self.path, "rb") as file:
                self._inode, before = os.fstat(file.fileno()).st_ino, self._inode
                if (bookmark.offset and self._inode != before) or not bookmark.is_in(file):
                    raise Replaced
                chunk, unended = _whole_lines(file.read(CHUNK_BYTES))
                if chunk:
                    bookmark.move_to(file, bookmark.offset + len(chunk))
                return chunk, unended
        except FileNotFoundError:
            self.exists = False
            return b"", False
        except OSError as error:
            raise unreadable(self.path, error) from None


def followed_chunks(path: str, on_idle: Callable[[bool], None]) -> Iterator[bytes]:
    """Never ends. `on_idle` is told whether the file exists, each time that all it holds was handed out."""
    follower = Follower(path)
    while True:
        yield from follower.new_chunks()
        on_idle(follower.exists)
        time.sleep(_POLL_S)


def marked_records(
    file: BinaryIO, bookmark: Bookmark, marks: Iterable[bytes], since: str
) -> Iterator[LogRecord]:
    """The sound records past the bookmark whose lines hold a mark. No other line is parsed or checked.

    A new bookmark begins at the run that was going on at the time `since`, or else at the last run.
    """
    if not os.fstat(file.fileno()).st_size:
        return
    with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        end = data.rfind(b"\n") + 1  # Half a line is left for the next look.
        if end and not bookmark.offset and not _record_at(data, 0):
            raise TrueFactError(
                f"{file.name} is not a TrueFact log", "Give the file that `watch --jsonl` writes."
            )
        start = bookmark.offset or _run_start(data, end, since)
        lines = sorted({line for mark in marks for line in _lines_with(mark, data, start, end)})
        yield from filter(None, (_record_at(data, line) for line in lines))
    bookmark.move_to(file, end)


def _whole_lines(chunk: bytes) -> tuple[bytes, bool]:
    """And whether it is a whole record that only lacks its newline."""
    if end := chunk.rfind(b"\n") + 1:
        return chunk[: end + (chunk[end : end + 1] == b"\0")], False  # The other half of a UTF-16 newline.
    if len(chunk) == CHUNK_BYTES:
        return chunk, False
    try:
        is_whole = chunk.endswith(b"}") and check_line(chunk)[0] is not None
    except OverLimit:
        is_whole = True  # For the reader to refuse.
    return chunk if is_whole else b"", is_whole


def _lines_with(mark: bytes, data: mmap.mmap, start: int, end: int) -> Iterator[int]:
    while (found := data.find(mark, start, end)) >= 0:
        yield data.rfind(b"\n", 0, found) + 1
        start = data.find(b"\n", found) + 1


def _record_at(data: mmap.mmap, start: int) -> LogRecord | None:
    line = data[start : data.find(b"\n", start)].rstrip()
    return sound_record(line if start else b"".join(as_utf8([line])))


def _run_start(data: mmap.mmap, end: int, since: str) -> int:
    while (found := data.rfind(b'"run"', 0, end)) >= 0:
        end = data.rfind(b"\n", 0, found) + 1
        record = _record_at(data, end)
        if isinstance(record, RunRecord) and (not since or record.timestamp <= since):
            return end
    return 0
