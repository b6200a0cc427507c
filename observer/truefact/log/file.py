"""The log on disk: one writer, whole lines only, and the chain picked up where it ended."""

import codecs
import json
import os
import stat
import sys
import time
from typing import BinaryIO

from truefact.base.errors import TrueFactError
from truefact.log.canonical import record_hash
from truefact.log.records import FORMAT, MAX_LINE_BYTES, Record

# Canonical order puts this first in a `run` record, so a file torn in its first line is still known as ours.
_OPENING = b'{"actor":'
_ELSEWHERE = "Give --jsonl another path."


class LogFile:
    """Opening changes nothing in an existing file; the first `append` does.

    `last` is the last whole record, `next_seq` follows it, and `torn` is whatever a killed writer left after.
    """

    def __init__(self, path: str | os.PathLike[str], *, wait_s: float = 0) -> None:
        self.path = os.fspath(path)
        self.last: Record | None = None
        self.next_seq = 0
        self.torn = b""
        self._separator = b""
        deadline = time.monotonic() + wait_s
        while not self._open(deadline):
            os.close(self._fd)

    def _open(self, deadline: float) -> bool:
        """False if the writer we waited for removed the file, which would take our records with it."""
        self._created = not os.path.lexists(self.path)
        flags = os.O_RDWR | os.O_CREAT | os.O_APPEND | getattr(os, "O_BINARY", 0)
        try:
            self._fd = os.open(self.path, flags, 0o600)
        except OSError as error:
            raise TrueFactError(
                f"cannot write the log {self.path}: {error.strerror}",
                "Give a file path in a folder that exists and is writable.",
            ) from None
        try:
            if not stat.S_ISREG(os.fstat(self._fd).st_mode):
                raise TrueFactError(f"the log {self.path} is not a regular file", _ELSEWHERE)
            self._lock(deadline)
            if not os.path.exists(self.path) or not os.path.samestat(os.stat(self.path), os.fstat(self._fd)):
                return False
            with open(self._fd, "rb", closefd=False) as file:
                self._find_end(file)
        except BaseException:
            os.close(self._fd)
            raise
        return True

    def set_torn_aside(self) -> str:
        """Move the torn bytes to a file beside the log, and give its path."""
        number = 1
        while os.path.lexists(aside := f"{self.path}.torn" + (f".{number}" if number > 1 else "")):
            number += 1
        with open(os.open(aside, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as file:
            file.write(self.torn)
        os.ftruncate(self._fd, self._size)
        self.torn = b""
        return aside

    def append(self, line: bytes) -> None:
        """All of the line reaches the file, or none does and OSError is raised."""
        data = self._separator + line
        written = 0
        try:
            while written < len(data):
                written += os.write(self._fd, data[written:])
        except OSError:
            os.ftruncate(self._fd, self._size)
            raise
        self._size += written
        self._separator = b""

    def close(self) -> None:
        unused = self._created and not self._size
        try:
            if self._size:
                os.fsync(self._fd)
            elif unused and sys.platform != "win32":
                os.unlink(self.path)  # While the lock is still ours.
        finally:
            os.close(self._fd)
        if unused and sys.platform == "win32":
            os.unlink(self.path)

    def _lock(self, deadline: float) -> None:
        while not _try_lock(self._fd):
            if time.monotonic() >= deadline:
                raise TrueFactError(
                    f"another process is writing the log {self.path}", f"Stop it first. Or: {_ELSEWHERE}"
                )
            time.sleep(0.005)

    def _find_end(self, file: BinaryIO) -> None:
        self._size = file.seek(0, os.SEEK_END)
        file.seek(0)
        if file.read(2) in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE):
            raise TrueFactError(f"{self.path} is UTF-16, and only a UTF-8 log can be continued", _ELSEWHERE)
        line, ended = self._last_line(file)
        if line and not ended and _parse(line) is None:
            self.torn = line
            self._size -= len(line)
            line, ended = self._last_line(file)
            if not line and self.torn[: len(_OPENING)] != _OPENING[: len(self.torn)]:
                raise self._foreign()
        if not line:
            return
        self._separator = b"" if ended else b"\n"
        self.last = _parse(line)
        if self.last is None or "hash" not in self.last or "prevHash" not in self.last:
            raise self._foreign()
        if not _is_intact(self.last):
            raise TrueFactError(
                f"the last record of {self.path} does not match its hash",
                f"See what is wrong with `truefact verify`. {_ELSEWHERE}",
            )
        if isinstance(written := self.last.get("format"), int) and written > FORMAT:
            raise TrueFactError(f"{self.path} is in log format {written}", f"Upgrade TrueFact. {_ELSEWHERE}")
        if isinstance(seq := self.last.get("seq"), int):
            self.next_seq = seq + 1
        else:  # The TypeScript tool numbers nothing.
            file.seek(0)
            self.next_seq = sum(1 for row in file if row.strip()) - bool(self.torn)

    def _last_line(self, file: BinaryIO) -> tuple[bytes, bool]:
        """The last line that is not blank, and whether a newline ends it."""
        window = 1 << 14
        while True:
            start = file.seek(max(0, self._size - window))
            tail = file.read(self._size - start)
            if start == 0:
                tail = tail.removeprefix(codecs.BOM_UTF8)
            begins = tail.rstrip().rfind(b"\n") + 1
            if begins or start == 0:
                line = tail[begins:]
                return (line, line.endswith(b"\n")) if line.strip() else (b"", True)
            if window > MAX_LINE_BYTES:
                raise self._foreign()
            window *= 8

    def _foreign(self) -> TrueFactError:
        return TrueFactError(f"{self.path} holds something other than a TrueFact log", _ELSEWHERE)


def _parse(line: bytes) -> Record | None:
    try:
        value = json.loads(line)
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) else None


def _is_intact(record: Record) -> bool:
    try:
        return bool(record_hash(record) == record["hash"])
    except (ValueError, RecursionError):
        return False


def _try_lock(fd: int) -> bool:
    """The system drops the lock when its process dies, so none is ever left behind."""
    try:
        if sys.platform == "win32":
            import msvcrt

            # Windows locks keep readers out too, so the locked byte lies far past any real end.
            os.lseek(fd, 1 << 40, os.SEEK_SET)
            msvcrt.locking(fd, msvcrt.LK_NBLCK, 1)
        else:
            import fcntl

            fcntl.flock(fd, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except (BlockingIOError, PermissionError):
        return False
    return True
