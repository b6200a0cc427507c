"""Keeping a run's records on disk, whatever is done to the log while it is open.

moved      It is followed.
deleted    It is still open here, so it is written out again, whole.
rotated    It was emptied, or moved with an empty file put in its place. The live file starts a chain of its
           own, with every record that no copy holds. For that, the run's lines are kept in a nameless file.

The run goes on counting as it did. After a rotation, each line is numbered and linked afresh for the file.
"""

import os
import time
from collections.abc import Callable
from contextlib import suppress
from itertools import chain, count, islice
from tempfile import SpooledTemporaryFile
from typing import IO, TYPE_CHECKING

import msgspec

from truefact.base.errors import TrueFactError
from truefact.log.canonical import canonical
from truefact.log.file import LogFile
from truefact.log.keys import signed_line
from truefact.log.records import Json, timestamp
from truefact.log.rotation import is_at, longest_copy, path_of_open_file

if TYPE_CHECKING:
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

_SPARE_IN_MEMORY = 1 << 18
_OPENING_BYTES = 1 << 12
_RETRY_S = 5
_CLOCK_SLACK_S = 120  # A file server stamps files by its own clock.


class _Chain(msgspec.Struct):
    """The live file's. A record's number there is `shift` below that in the run."""

    spare: IO[bytes]
    next_seq: int = 0
    head: str = ""
    earlier: int = 0
    """How many of its records are of earlier runs."""
    spared_from: int = 0
    """The first that `spare` holds."""
    shift: int = 0
    oldest: int = 0
    """The first that may be referred to."""


class Keeper:
    """`lost` counts the records that had been stored and are now nowhere, and `problem` says why."""

    def __init__(self, file: LogFile, key: "Ed25519PrivateKey | None", say: Callable[[str], None]) -> None:
        self.file = file
        self.path = file.path
        self.lost = 0
        self.problem: str | None = None
        self._home = self._place = os.path.abspath(file.path)  # The program may change folder.
        self._key = key
        self._say = say
        earlier, head = file.next_seq, file.last.hash if file.last else ""
        self._chain = _Chain(self._new_spare(), earlier, head, earlier, earlier)
        self._header = self._opening = self._last_line = b""
        self._since = time.time() - _CLOCK_SLACK_S
        self._size = 0
        self._moved_copy: tuple[int, str] | None = None
        self._retry_at = 0.0

    @property
    def head(self) -> str:
        return self._chain.head

    def append(self, line: bytes, previous: str, digest: str) -> None:
        """Raises OSError if the line was not stored."""
        self.look()
        if self._is_rotated():
            raise OSError(self.problem or "it was emptied")
        now = self._chain
        self._header = self._header or line
        if previous == now.head:
            self._write(line, digest, now)
        else:
            self._write_relinked(_decoded(line), now.shift, now)
        if len(self._opening) < _OPENING_BYTES:
            self._opening = self.file.read(0, _OPENING_BYTES)
        self._size = self.file.size

    def look(self) -> None:
        """Put right whatever has happened to the log. It costs two system calls if nothing has."""
        if not self._size or time.monotonic() < self._retry_at:
            return
        try:
            identity = self.file.stat()
            if not is_at(self._place, identity):
                self._find_again(identity)
            if self._is_rotated():
                self._start_afresh()
        except (OSError, TrueFactError) as error:
            cause = error.cause if isinstance(error, TrueFactError) else error.strerror or error
            self.problem = f"it was deleted or emptied, and could not be written again: {cause}"
            self._retry_at = time.monotonic() + _RETRY_S

    def close(self) -> None:
        self._retry_at = 0
        try:
            self.look()
            if self._size and (self._is_rotated() or not self.file.stat().st_nlink):
                self.lost += self._chain.next_seq
        finally:
            _discard(self._chain.spare)
            self.file.close()

    def _is_rotated(self) -> bool:
        return self._moved_copy is not None or self.file.stat().st_size < self._size

    def _find_again(self, identity: os.stat_result) -> None:
        moved_to, was = path_of_open_file(identity), self.path
        if moved_to is None:
            self._restore()
            self._say(f"{was} was deleted or replaced; it is written again, whole, as {self.path}")
        elif os.path.exists(self._place) and (empty := _claim_if_empty(self._place)):
            self._moved_copy = self._chain.next_seq, moved_to
            self._switch_to(empty)
        else:
            self.path = self._place = moved_to
            self._say(f"{was} was moved; the run goes on in {moved_to}")

    def _restore(self) -> None:
        """Where it began; or beside that, if something else is there now."""
        os.makedirs(os.path.dirname(self._home), exist_ok=True)
        stem, suffix = os.path.splitext(self._home)
        places = chain([self._home], (f"{stem}.kept-{number}{suffix}" for number in count(1)))
        restored = next(filter(None, map(_claim_if_empty, places)))
        try:
            offset = 0
            while chunk := self.file.read(offset, 1 << 20):
                restored.append(chunk)
                offset += len(chunk)
        except OSError:
            restored.empty()
            restored.close()
            raise
        self._switch_to(restored)
        if restored.path != self._place:
            self.path = self._place = restored.path

    def _switch_to(self, file: LogFile) -> None:
        _discard(self.file)
        self.file = file

    def _start_afresh(self) -> None:
        left = self.file.read(0, self._size)
        # A line of ours may have gone in just after the cut. Anything else is somebody's.
        if left.strip() and left != self._last_line:
            self._say(f"{self.path} was written over; what it held is in {self.file.set_aside(left)}")
        held, copy = self._moved_copy or longest_copy(self._place, self._opening, self._since)
        old, new = self._chain, _Chain(self._new_spare())
        resumes_at = max(held, old.spared_from)
        self.file.empty()
        try:
            if resumes_at > old.earlier:
                where = f"are in {os.path.basename(copy)}" if held == resumes_at else "were lost"
                why = f"the log was rotated, and this run's earlier records {where}"
                gap = {"kind": "gap", "timestamp": timestamp(), "reason": "log-rotated", "why": why}
                for record in (_decoded(self._header), gap):
                    self._write_relinked(record, 0, new)
            shift = resumes_at - new.next_seq
            new.shift, new.oldest = old.shift + shift, max(new.next_seq, old.oldest - shift)
            old.spare.seek(0)
            for line in islice(old.spare, resumes_at - old.spared_from, None):
                self._write_relinked(_decoded(line), shift, new)
        except OSError:
            _discard(new.spare)
            self.file.empty()
            raise
        _discard(old.spare)
        self._chain, self._moved_copy, self._size = new, None, self.file.size
        self._opening = self.file.read(0, _OPENING_BYTES)
        if held < resumes_at:
            self.lost += resumes_at - held
            self.problem = f"it was emptied, and no copy beside it holds all {old.next_seq:,} of its records"
        if held > old.earlier:
            self._say(f"{self.path} was rotated; the run's earlier records are in {copy}")
        else:
            self._say(f"{self.path} was emptied; this run is written again")

    def _write_relinked(self, record: Json, shift: int, onto: _Chain) -> None:
        """References move down by `shift`, and go if they are to records that the file lacks."""

        def kept(*seqs: int | None) -> list[int]:
            return [seq - shift for seq in seqs if seq is not None and seq - shift >= onto.oldest]

        supersedes = kept(record.pop("supersedes", None))
        corrects = kept(record.pop("corrects", None), *record.pop("alsoCorrects", ()))
        if supersedes:
            record["supersedes"] = supersedes[0]
        if corrects:
            record["corrects"] = corrects[0]
        if corrects[1:]:
            record["alsoCorrects"] = corrects[1:]
        record = {name: value for name, value in record.items() if name not in ("hash", "sig")}
        body = canonical(record | {"seq": onto.next_seq, "prevHash": onto.head})
        line, digest, _ = signed_line(body, self._key)
        self._write(line, digest, onto)

    def _write(self, line: bytes, digest: str, onto: _Chain) -> None:
        self.file.append(line)
        onto.next_seq, onto.head, self._last_line = onto.next_seq + 1, digest, line
        try:
            onto.spare.write(line)
        except OSError:  # The log itself has more need of the room.
            _discard(onto.spare)
            onto.spare, onto.spared_from = self._new_spare(), onto.next_seq

    def _new_spare(self) -> IO[bytes]:
        return SpooledTemporaryFile(_SPARE_IN_MEMORY, dir=os.path.dirname(self._place))


def _discard(file: IO[bytes] | LogFile) -> None:
    with suppress(OSError):
        file.close()


def _claim_if_empty(path: str) -> LogFile | None:
    """Raises TrueFactError if nothing is there and nothing can be made there."""
    if not os.path.lexists(path):
        return LogFile(path)
    with suppress(TrueFactError, OSError):
        if not os.path.getsize(path):
            return LogFile(path)
    return None


def _decoded(line: bytes) -> Json:
    return msgspec.json.decode(line, type=Json)
