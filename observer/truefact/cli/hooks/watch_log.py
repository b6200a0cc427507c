"""The browser writes that failed in a log that `watch` is writing, and which of them a session was told of.

Each session's place is kept in a small SQLite file beside the log, whose lock makes parallel hooks take
turns. So a call reads only the new bytes.
"""

import os
import re
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from datetime import datetime
from typing import BinaryIO

import msgspec

from truefact.base.errors import TrueFactError
from truefact.base.printable import counted
from truefact.cli.hooks.payload import STOP, Event
from truefact.log.advice import explained
from truefact.log.follow import Bookmark, marked_records
from truefact.log.records import ObservedRecord, timestamp
from truefact.log.standing import STANDING_MARKS, Failure, Standing
from truefact_rules.base.verdict import Verdict

_LOCK_WAIT_S = 5
_MAX_LISTED = 5
_HEADINGS = {True: "did not land, whatever the page shows", False: "seemed to fail, but could not be judged"}
_FORGET_OLD_SESSIONS = (
    "DELETE FROM places WHERE rowid NOT IN (SELECT rowid FROM places ORDER BY 1 DESC LIMIT 64)"
)


class SessionPlace(Bookmark):
    standing: list[Failure] = msgspec.field(default_factory=list)


def failure_lines(path: str, event: Event) -> Iterator[str]:
    due = _due_failures(path, event)
    for judged, what in _HEADINGS.items():
        if texts := [each.text for each in due if each.judged is judged]:
            yield f"TrueFact: {counted(len(texts), 'browser write')} {what}."
            yield from (f"- {text}" for text in texts[-_MAX_LISTED:])
            if len(texts) > _MAX_LISTED:
                yield f"- and {len(texts) - _MAX_LISTED:,} before these"
    if due and event.name == STOP:
        yield "Before you stop, do that or tell the user that it failed."


def _due_failures(path: str, event: Event) -> list[Failure]:
    """What was told and objected to is kept for that agent's next call."""
    state = f"{path}.hook-state"
    try:
        with open(path, "rb") as log:
            os.close(os.open(state, os.O_RDWR | os.O_CREAT, 0o600))
            with closing(sqlite3.connect(state, timeout=_LOCK_WAIT_S, isolation_level=None)) as places:
                places.execute("PRAGMA synchronous = OFF")
                places.execute("BEGIN IMMEDIATE")
                places.execute("CREATE TABLE IF NOT EXISTS places (session BLOB PRIMARY KEY, place BLOB)")
                key, place = _place_of(event, places)
                standing = Standing(place.standing)
                _catch_up(place, standing, log, event.transcript)
                at_stop = list if event.continuing else standing.to_object_to
                due = at_stop() if event.name == STOP else standing.to_tell()
                place.standing = standing.kept
                places.execute("REPLACE INTO places VALUES (?, ?)", (key, msgspec.json.encode(place)))
                places.execute(_FORGET_OLD_SESSIONS)
                places.execute("COMMIT")
                return due
    except OSError as error:
        raise TrueFactError(
            f"cannot follow the watch log {path}: {error.strerror}",
            "Give the file that `watch --jsonl` writes, in a folder that is writable.",
        ) from None
    except (sqlite3.Error, msgspec.DecodeError) as error:
        raise TrueFactError(f"cannot use {state}: {error}", "Delete it; it is made again.") from None


def _place_of(event: Event, places: sqlite3.Connection) -> tuple[bytes, SessionPlace]:
    """A subagent has its own, which begins as the main agent's: it is not sent to mend older failures."""
    main = key = event.session.encode(errors="replace")
    if event.subagent:
        key += b"\0" + event.subagent.encode(errors="replace")
        # Renewed, so that many subagents do not make it the oldest.
        places.execute("REPLACE INTO places SELECT session, place FROM places WHERE session = ?", (main,))
    found = dict(places.execute("SELECT session, place FROM places WHERE session IN (?, ?)", (key, main)))
    stored = found.get(key) or found.get(main)
    return key, msgspec.json.decode(stored, type=SessionPlace) if stored else SessionPlace()


def _catch_up(place: Bookmark, standing: Standing, log: BinaryIO, transcript: str) -> None:
    since = ""
    if not place.offset or not place.is_in(log):
        since = _session_start(transcript)
        place.move_to(log, 0)
        standing.start_new_log()
    for record in marked_records(log, place, STANDING_MARKS, since):
        if not isinstance(record, ObservedRecord) or record.evidence.contract or record.evidence.record:
            continue  # It is not the browser's.
        if record.verdict is Verdict.LANDED or record.timestamp >= since:
            standing.take(record, explained)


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
