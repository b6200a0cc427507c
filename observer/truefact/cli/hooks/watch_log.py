"""The browser writes that failed in a log that `watch` is writing, and which of them a session was told of.

Each session's place is kept in a small SQLite file beside the log, whose lock makes parallel hooks take
turns. So a call reads only the new bytes, and of those parses only the lines that could matter.
"""

import mmap
import os
import re
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import datetime

import msgspec

from truefact.base.errors import TrueFactError
from truefact.log.brief import brief
from truefact.log.fields import mapping_at, text_at
from truefact.log.line import OverLimit, check_line
from truefact.log.records import NOT_JUDGED, Record, timestamp
from truefact.log.standing import Failure, Standing

_LOCK_WAIT_S = 5
_FORGET_OLD_SESSIONS = (
    "DELETE FROM places WHERE rowid NOT IN (SELECT rowid FROM places ORDER BY 1 DESC LIMIT 64)"
)
# Each line ends in its hash, so the bytes before a place show whether the log is still the same one.
_LANDMARK_BYTES = 200
_MARKS = (b'"did-not-land"', b'"supersedes"', b'"corrects"', f'"{NOT_JUDGED}"'.encode())
_RUN_MARK = b'"run"'


class Place(msgspec.Struct):
    offset: int = 0
    landmark: bytes = b""
    standing: list[Failure] = []


@contextmanager
def standing_failures(path: str, session: str, transcript: str) -> Iterator[Standing]:
    """What was told and objected to is kept for the session's next call."""
    state = f"{path}.hook-state"
    try:
        with open(path, "rb") as log:
            os.close(os.open(state, os.O_RDWR | os.O_CREAT, 0o600))
            with closing(sqlite3.connect(state, timeout=_LOCK_WAIT_S, isolation_level=None)) as places:
                places.execute("PRAGMA synchronous = OFF")
                places.execute("BEGIN IMMEDIATE")
                places.execute("CREATE TABLE IF NOT EXISTS places (session BLOB PRIMARY KEY, place BLOB)")
                key = session.encode(errors="replace")
                row = places.execute("SELECT place FROM places WHERE session = ?", (key,)).fetchone()
                place = msgspec.json.decode(row[0], type=Place) if row else Place()
                standing = Standing(place.standing)
                if os.fstat(log.fileno()).st_size:
                    with mmap.mmap(log.fileno(), 0, access=mmap.ACCESS_READ) as data:
                        _catch_up(place, standing, data, transcript, path)
                yield standing
                place.standing = standing.kept
                places.execute("REPLACE INTO places VALUES (?, ?)", (key, msgspec.json.encode(place)))
                places.execute(_FORGET_OLD_SESSIONS)
                places.execute("COMMIT")
    except OSError as error:
        raise TrueFactError(
            f"cannot follow the watch log {path}: {error.strerror}",
            "Give the file that `watch --jsonl` writes, in a folder that is writable.",
        ) from None
    except (sqlite3.Error, msgspec.DecodeError) as error:
        raise TrueFactError(f"cannot use {state}: {error}", "Delete it; it is made again.") from None


def _catch_up(place: Place, standing: Standing, data: mmap.mmap, transcript: str, path: str) -> None:
    end = data.rfind(b"\n") + 1  # Half a line is left for the next call.
    since = ""
    if not place.offset or data[max(0, place.offset - _LANDMARK_BYTES) : place.offset] != place.landmark:
        if end and not _record_at(data, 0).get("hash"):
            raise TrueFactError(f"{path} is not a TrueFact log", "Give the file that `watch --jsonl` writes.")
        since = _session_start(transcript)
        place.offset = _run_start(data, end, since)
        standing.start_new_log()
    for start in sorted({start for mark in _MARKS for start in _lines_with(mark, data, place.offset, end)}):
        record = _record_at(data, start)
        is_the_browsers = not mapping_at(record, "evidence").keys() & {"contract", "record"}
        if is_the_browsers and (record.get("verdict") == "landed" or text_at(record, "timestamp") >= since):
            standing.take(record, brief)
    place.offset, place.landmark = end, data[max(0, end - _LANDMARK_BYTES) : end]


def _lines_with(mark: bytes, data: mmap.mmap, start: int, end: int) -> Iterator[int]:
    while (found := data.find(mark, start, end)) >= 0:
        yield data.rfind(b"\n", 0, found) + 1
        start = data.find(b"\n", found) + 1


def _record_at(data: mmap.mmap, start: int) -> Record:
    """Empty unless the line is a record that matches its hash."""
    line = data[start : data.find(b"\n", start)].removeprefix(b"\xef\xbb\xbf").rstrip()
    try:
        record, problem = check_line(line)
    except OverLimit:
        return {}
    return record if record and not problem else {}


def _run_start(data: mmap.mmap, end: int, since: str) -> int:
    """Where a session begins to read: the run that was going on at `since`, or else the last one."""
    while (found := data.rfind(_RUN_MARK, 0, end)) >= 0:
        end = data.rfind(b"\n", 0, found) + 1
        record = _record_at(data, end)
        if record.get("kind") == "run" and (not since or text_at(record, "timestamp") <= since):
            return end
    return 0


def _session_start(transcript: str) -> str:
    """The first time in the host's transcript, so that earlier sessions' failures are left out; or empty."""
    try:
        if not os.path.isfile(transcript):
            return ""
        with open(transcript, "rb") as file:
            found = re.search(rb'"timestamp":\s*"([^"]{20,40})"', file.read(1 << 16))
        return timestamp(datetime.fromisoformat(found[1].decode()).timestamp()) if found else ""
    except (OSError, ValueError):
        return ""
