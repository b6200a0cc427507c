"""Keeping a run's records on disk, whatever is done to the log while it is open.

moved      It is followed.
deleted    It is still open here, so it is written out again, whole.
rotated    It was emptied, or moved with an empty file put in its place. The live file starts a chain of its
           own, with every record that no copy holds. For that, the run's lines are kept in a nameless file.

The run goes on counting as it did. After a rotation, each line is numbered and linked afresh for the file.
"""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import chain, count
from tempfile import SpooledTemporaryFile
from typing import IO, TYPE_CHECKING

import msgspec

from truefact.base.errors import TrueFactError
from truefact.log.canonical import canonical
from truefact.log.file import LogFile
from truefact.log.keys import signed_line
from truefact.log.line import decode_plain
from truefact.log.records import MAX_LINE_BYTES, Json, timestamp
from truefact.log.rotation import Copy, is_at, longest_copy, path_of_open_file

if TYPE_CHECKING:
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

_SPARE_IN_MEMORY = 1 << 18
_OPENING_BYTES = 1 << 12
_RETRY_S = 5
_CLOCK_SLACK_S = 120  # A file server stamps files by its own clock.


class _Chain(msgspec.Struct):
    """A record's number in the file is `shift` below that in the run. Those before `oldest` are gone."""

    next_seq: int
    head: str
    shift: int = 0
    oldest: int = 0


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
        self._chain = _Chain(file.next_seq, file.last.hash if file.last else "")
        self._earlier = file.next_seq
        """How many of the file's records are of earlier runs."""
        self._spare: IO[bytes] | None = self._new_spare()
        self._header = self._opening = self._last_line = b""
        self._since = time.time() - _CLOCK_SLACK_S
        self._size = 0
        self._moved_copy: Copy | None = None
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
            self._write_relinked(_decoded(line), now.shift, now.oldest - now.shift, now)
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
            self._drop_spare()
            self.file.close()

    def _is_rotated(self) -> bool:
        return self._moved_copy is not None or self.file.stat().st_size < self._size

    def _find_again(self, identity: os.stat_result) -> None:
        moved_to, was = path_of_open_file(identity), self.path
        if moved_to is None:
            self._restore()
            self._say(f"{was} was deleted or replaced; it is written again, whole, as {self.path}")
        elif os.path.exists(self._place) and (empty := _claim_if_empty(self._place)):
            self._moved_copy = Copy(moved_to, identity.st_size)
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
        old, self.file = self.file, file
        with suppress(OSError):
            old.close()

    def _start_afresh(self) -> None:
        left = self.file.read(0, self._size)
        # A line of ours may have gone in just after the cut. Anything else is somebody's.
        if left.strip() and left != self._last_line:
            self._say(f"{self.path} was written over; what it held is in {self.file.set_aside(left)}")
        copy = self._moved_copy or longest_copy(self._place, self._opening, self._since)
        old, spare = self._chain, self._spare
        self._spare = self._new_spare()
        try:
            self._chain, lost = self._rewrite(self._lines_past(spare, copy), copy)
        except OSError:
            self._drop_spare()
            self._spare = spare
            self.file.empty()
            raise
        if spare:
            with suppress(OSError):
                spare.close()
        self._moved_copy, self._earlier, self._size = None, 0, self.file.size
        self._opening = self.file.read(0, _OPENING_BYTES)
        if lost:
            self.lost += lost
            self.problem = f"it was emptied, and no copy beside it holds all {old.next_seq:,} of its records"
        if copy and self._chain.oldest > old.oldest:
            self._say(f"{self.path} was rotated; the run's earlier records are in {copy.path}")
        else:
            self._say(f"{self.path} was emptied; this run is written again")

    def _lines_past(self, spare: IO[bytes] | None, copy: Copy | None) -> Iterator[bytes]:
        """Those of this run that the copy does not hold whole."""
        if spare is None:
            return
        own = spare.seek(0, os.SEEK_END)
        held = (copy.size if copy else 0) - (self._size - own)
        # From a little way back, to find where the line that the copy ends in begins.
        start = spare.seek(max(0, min(held, own) - MAX_LINE_BYTES))
        spare.seek(start + spare.read(max(0, held - start)).rfind(b"\n") + 1)
        yield from spare

    def _rewrite(self, lines: Iterator[bytes], copy: Copy | None) -> tuple[_Chain, int]:
        """Gives the new chain, and how many records are in neither file."""
        old, new = self._chain, _Chain(0, "")
        first = next(lines, None)
        resumes_at = _decoded(first)["seq"] if first else old.next_seq
        is_split = resumes_at > self._earlier
        is_covered = copy is not None and is_split and (first is not None or copy.size >= self._size)
        lost = 0 if is_covered else max(0, resumes_at - (copy.count_lines() if copy else 0))
        self.file.empty()
        if is_split:
            header = _decoded(self._header)
            where = f"are in {os.path.basename(copy.path)}" if copy and not lost else "were lost"
            why = f"the log was rotated, and this run's earlier records {where}"
            gap = {"kind": "gap", "timestamp": timestamp(), "reason": "log-rotated", "why": why}
            for record in (header, gap):
                self._write_relinked(record, 0, 0, new)
        shift = resumes_at - new.next_seq
        new.shift, new.oldest = old.shift + shift, max(old.oldest, resumes_at + old.shift)
        for line in chain([first] if first else [], lines):
            record = _decoded(line)
            if record["prevHash"] == new.head:
                self._write(line, record["hash"], new)
            else:
                self._write_relinked(record, shift, resumes_at - shift, new)
        if not is_split:
            new.oldest = old.oldest
        return new, lost

    def _write_relinked(self, record: Json, shift: int, floor: int, onto: _Chain) -> None:
        """References move down by `shift`, and go if that takes them below `floor`."""

        def kept(*seqs: int | None) -> list[int]:
            return [seq - shift for seq in seqs if seq is not None and seq - shift >= floor]

        supersedes = kept(record.pop("supersedes", None))
        corrects = kept(record.pop("corrects", None), *record.pop("alsoCorrects", ()))
        if supersedes:
            record["supersedes"] = supersedes[0]
        if corrects:
            record["corrects"] = corrects[0]
        if corrects[1:]:
            record["alsoCorrects"] = corrects[1:]
        record = {name: value for name, value in record.items() if name not in ("hash", "sig")}
        line, digest, _ = signed_line(
            _body(record | {"seq": onto.next_seq, "prevHash": onto.head}), self._key
        )
        self._write(line, digest, onto)

    def _write(self, line: bytes, digest: str, onto: _Chain) -> None:
        self.file.append(line)
        onto.next_seq, onto.head, self._last_line = onto.next_seq + 1, digest, line
        try:
            if self._spare:
                self._spare.write(line)
        except OSError:  # The log itself has more need of the room.
            self._drop_spare()

    def _new_spare(self) -> IO[bytes]:
        return SpooledTemporaryFile(_SPARE_IN_MEMORY, dir=os.path.dirname(self._place))

    def _drop_spare(self) -> None:
        spare, self._spare = self._spare, None
        if spare:
            with suppress(OSError):
                spare.close()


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


def _body(record: Json) -> bytes:
    """In canonical form, by the quick way wherever that gives the same bytes."""
    body = msgspec.json.encode(record, order="sorted")
    with suppress(msgspec.DecodeError, ValueError):
        if body.isascii() and decode_plain(body):
            return body
    return canonical(record)
