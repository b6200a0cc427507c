"""The log on disk: one writer, whole lines only, and the chain picked up where it ended."""

import os
import stat
import sys
import time
from typing import BinaryIO

from truefact.base.errors import TrueFactError
from truefact.log.line import OverLimit, check_line, opens_a_log
from truefact.log.records import FORMAT, MAX_LINE_BYTES, Json, LogRecord
from truefact.log.rotation import is_at
from truefact.log.source import as_utf8
from truefact.log.typed import typed_record

_ELSEWHERE = "Give --jsonl another path."


class LogInUse(TrueFactError):
    pass


class LogFile:
    """Opening changes nothing in an existing file; the first `append` does.

    `last` is the last whole record, `next_seq` follows it, and `torn` is whatever a killed writer left after.
    """

    def __init__(self, path: str | os.PathLike[str], *, wait_s: float = 0) -> None:
        self.path = os.fspath(path)
        self.last: LogRecord | None = None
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
            if not is_at(self.path, self.stat()):
                return False
            with open(self._fd, "rb", closefd=False) as file:
                self._find_end(file)
        except BaseException:
            os.close(self._fd)
            raise
        return True

    def set_torn_aside(self) -> str:
        """Move the torn bytes to a file beside the log, and give its path."""
        aside = self.set_aside(self.torn)
        os.ftruncate(self._fd, self.size)
        self.torn = b""
        return aside

    def set_aside(self, data: bytes) -> str:
        number = 1
        while os.path.lexists(aside := f"{self.path}.torn" + (f".{number}" if number > 1 else "")):
            number += 1
        with open(os.open(aside, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as file:
            file.write(data)
        return aside

    def stat(self) -> os.stat_result:
        return os.fstat(self._fd)

    def read(self, offset: int, size: int) -> bytes:
        os.lseek(self._fd, offset, os.SEEK_SET)
        return os.read(self._fd, size)

    def empty(self) -> None:
        os.ftruncate(self._fd, 0)
        self.size, self._separator = 0, b""

    def append(self, line: bytes) -> None:
        """All of the line reaches the file, or none does and OSError is raised."""
        data = self._separator + line
        written = 0
        try:
            while written < len(data):
                written += os.write(self._fd, data[written:])
        except OSError:
            os.ftruncate(self._fd, min(self.size, self.stat().st_size))
            raise
        self.size += written
        self._separator = b""

    def close(self) -> None:
        unused = self._created and not self.size and is_at(self.path, self.stat())
        try:
            if self.size:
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
                raise LogInUse(
                    f"another process is writing the log {self.path}", f"Stop it first. Or: {_ELSEWHERE}"
                )
            time.sleep(0.005)

    def _find_end(self, file: BinaryIO) -> None:
        self.size = file.seek(0, os.SEEK_END)
        file.seek(0)
        if b"\0" in file.read(4):
            raise TrueFactError(f"{self.path} is UTF-16, and only a UTF-8 log can be continued", _ELSEWHERE)
        line = self._last_line(file)
        if line and not line.endswith(b"\n") and self._checked(line)[0] is None:
            self.torn = line
            self.size -= len(line)
            line = self._last_line(file)
            if not line and not opens_a_log(_unmarked(self.torn)):
                raise self._foreign()
        if not line:
            return
        self._separator = b"" if line.endswith(b"\n") else b"\n"
        last, problem = self._checked(line)
        if last is None or "hash" not in last or "prevHash" not in last:
            raise self._foreign()
        if problem:
            raise TrueFactError(
                f"the last record of {self.path} {problem}",
                f"See what is wrong with `truefact verify`. {_ELSEWHERE}",
            )
        if isinstance(written := last.get("format"), int) and written > FORMAT:
            raise TrueFactError(f"{self.path} is in log format {written}", f"Upgrade TrueFact. {_ELSEWHERE}")
        self.last = typed_record(last)
        if self.last.seq is not None:
            self.next_seq = self.last.seq + 1
        else:  # Records with no number count by their place.
            file.seek(0)
            self.next_seq = sum(1 for row in file if row.strip()) - bool(self.torn)

    def _checked(self, line: bytes) -> tuple[Json | None, str | None]:
        try:
            return check_line(_unmarked(line))
        except OverLimit:
            raise self._foreign() from None

    def _last_line(self, file: BinaryIO) -> bytes:
        """The last line that is not blank, with any newline that ends it."""
        window = 1 << 14
        while True:
            start = file.seek(max(0, self.size - window))
            tail = file.read(self.size - start)
            begins = tail.rstrip().rfind(b"\n") + 1
            if begins or start == 0:
                return tail[begins:] if _unmarked(tail[begins:]).strip() else b""
            if window > MAX_LINE_BYTES:
                raise self._foreign()
            window *= 8

    def _foreign(self) -> TrueFactError:
        return TrueFactError(f"{self.path} holds something other than a TrueFact log", _ELSEWHERE)


def _unmarked(line: bytes) -> bytes:
    """An editor may have put a byte-order mark before the first."""
    return b"".join(as_utf8([line]))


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
