"""Printing the last verdicts of a log or of a folder's logs, and then each new one."""

import heapq
import os
import sys
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import click

from truefact.base.errors import TrueFactError
from truefact.base.printable import counted, json_line, printable, wants_colour
from truefact.log.follow import Follower, Replaced, followed_chunks
from truefact.log.reader import Entry, Flaw, LogReader, Run
from truefact.log.records import BackgroundRecord, GapRecord, ObservedRecord, UnjudgedRecord
from truefact.log.source import file_chunks
from truefact.log.wording import counts_text, record_line
from truefact.reports.paths import logs_below
from truefact_rules.base.recent import Recent

# How far back a record can be superseded and still be known as one that was, or would be, shown.
_MEMORY = 5000
_POLL_S = 0.2
_REST_PER_SCAN = 10  # So that a folder of very many logs takes a tenth of a core.


@dataclass
class _Log:
    reader: LogReader
    label: str = ""
    due: dict[int | None, ObservedRecord] = field(default_factory=dict)
    shown: Recent[int | None, None] = field(default_factory=lambda: Recent(_MEMORY))
    notes: list[str] = field(default_factory=list)
    """To be said after the records that are due."""
    head: str = ""
    last_flawed_line: int = -1


class Tail:
    """Records are printed when the end of what there is to read is reached. The first time, only the last."""

    def __init__(self, public_key: str | None, last: int, only: tuple[str, ...], as_json: bool) -> None:
        self.broken = False
        self._open = partial(LogReader, public_key=public_key)
        self._last: int | None = last
        self._only, self._as_json = only, as_json
        self._heads: set[str] = set()
        """Where each log was left. One that was moved or replaced by a copy is not printed again."""

    def print_once(self, path: str) -> None:
        log = _Log(self._open(path))
        if path == "-":  # A pipe has no end to count back from.
            self._last = None
        for item in log.reader:
            self._read(log, [item])
            if path == "-":
                self._print([log])
        self._print([log])

    def follow(self, path: str) -> None:
        state = ""

        def on_idle(exists: bool) -> None:
            nonlocal state
            self._print([log])
            state, before = f"following {path}; Ctrl-C stops" if exists else f"waiting for {path}", state
            if state != before:
                _remark(state)

        while True:
            log, state = _Log(self._open(path, chunks=followed_chunks(path, on_idle))), ""
            with suppress(Replaced):
                self._read(log, log.reader)
            _remark(f"{path} was replaced or cut; reading it from the start")

    def read_folder(self, folder: str, *, follows: bool) -> None:
        logs: dict[str, tuple[_Log, Follower]] = {}
        states: dict[str, object] = {}
        while True:
            began, is_first = time.monotonic(), self._last is not None
            states, before = _states_below(folder), states
            rest = max(_POLL_S, _REST_PER_SCAN * (time.monotonic() - began))
            changed = [path for path in states if states[path] != before.get(path)]
            self._print([self._read_on(logs, folder, path) for path in changed])
            for path in logs.keys() - states.keys():
                del logs[path]
            if not follows and not states:
                raise TrueFactError(f"there is no log in {folder}", "Logs must end in .jsonl or .ndjson.")
            if not follows:
                return
            if is_first:
                _remark(f"following {counted(len(states), 'log')} in {folder}, and any new; Ctrl-C stops")
            time.sleep(rest)

    def _read_on(self, logs: dict[str, tuple[_Log, Follower]], folder: str, path: str) -> _Log:
        """One that cannot be read is named, and tried again from its start when it changes."""
        fresh = _Log(self._open(path), os.path.relpath(path, folder)), Follower(path)
        log, follower = fresh if path.endswith(".gz") else logs.setdefault(path, fresh)
        try:
            chunks = file_chunks(path) if path.endswith(".gz") else follower.new_chunks()
            self._read(log, log.reader.resume(chunks))
        except Replaced:
            del logs[path]
            return self._read_on(logs, folder, path)
        except TrueFactError as error:
            logs.pop(path, None)
            _remark(f"note: {error.cause}")
        if self._last is not None:  # A folder may hold very many logs.
            log.due, log.notes = dict(list(log.due.items())[-self._last :]), []
        return log

    def _read(self, log: _Log, items: Iterable[Entry[Any] | Flaw | Run]) -> None:
        for item in items:
            if isinstance(item, Entry):
                self._take(log, item)
            elif isinstance(item, Flaw) and item.torn:
                log.notes.append(f"{item}: it is still being written, or its writer was killed")
            elif isinstance(item, Flaw):
                self._shout(log, item)

    def _take(self, log: _Log, entry: Entry[Any]) -> None:
        record, run = entry.record, entry.run
        if isinstance(record, ObservedRecord):
            log.due.pop(record.supersedes, None)
            # A verdict that was printed must not be left standing once it is taken back, whatever the filter.
            if self._wants(record) or record.supersedes in log.shown:
                log.due[entry.seq] = record
            if self._last is not None and len(log.due) > self._last + _MEMORY:
                del log.due[next(iter(log.due))]
        if entry.line == run.line and self._last is not None:
            log.notes.clear()
        if entry.line == run.line and run.caveat:
            log.notes.append(f"note: {run.caveat}")
        if record is run.seal:
            failed = run.tally.background["did-not-land"]
            aside = f"; {counted(failed, 'background call')} failed" if failed else ""
            counts = counts_text(run.tally.counts) or "no writes seen"
            log.notes.append(f"{log.label and log.label + ': '}run sealed as {run.verdict}: {counts}{aside}")
        if record.hash in self._heads:
            log.due, log.notes = {}, []

    def _wants(self, record: ObservedRecord) -> bool:
        if isinstance(record, UnjudgedRecord) or (isinstance(record, BackgroundRecord) and not record.failed):
            return False
        labels = {record.verdict.value}
        if isinstance(record, GapRecord):  # Whoever asks for failures wants one that could not be judged.
            labels = {"gap", "did-not-land", "inconclusive"} if record.not_judged else {"gap"}
        return not self._only or not labels.isdisjoint(self._only)

    def _print(self, logs: list[_Log]) -> None:
        each_logs = ([(log, seq, record) for seq, record in log.due.items()] for log in logs)
        due = list(heapq.merge(*each_logs, key=lambda each: each[2].timestamp))
        for log, seq, record in due if self._last is None else due[max(len(due) - self._last, 0) :]:
            log.shown.put(seq, None)
            if self._as_json:
                click.echo(json_line(record.json | ({"log": log.label} if log.label else {})))
            else:
                label = log.label and f"{printable(log.label):<16}  "
                click.echo(label + record_line(record, colour=wants_colour(sys.stdout)))
        for log in logs:
            for note in log.notes:
                _remark(note)
            self._heads.discard(log.head)
            log.due, log.notes, log.head = {}, [], log.reader.head
            self._heads.update(filter(None, [log.head]))
        if self.broken and self._last is not None:
            _remark("!!! the chain is broken, as said above; `truefact verify` names the first bad line")
        self._last = None

    def _shout(self, log: _Log, flaw: Flaw) -> None:
        self.broken, before, log.last_flawed_line = True, log.last_flawed_line, flaw.line
        if flaw.line != before + 1:  # With the wrong key, say, every line is flawed.
            text = f"!!! CHAIN BROKEN in {log.reader.name}: {flaw}. Do not trust this log from there on."
            loud = click.style(printable(text), fg="white", bg="red", bold=True)
            click.echo(loud, err=True, color=wants_colour(sys.stderr))


def _states_below(folder: str) -> dict[str, object]:
    states: dict[str, object] = {}
    for path in logs_below(folder) if os.path.isdir(folder) else ():
        with suppress(OSError):
            status = os.stat(path)
            states[path] = status.st_ino, status.st_size, status.st_mtime_ns
    return states


def _remark(text: str) -> None:
    click.echo(printable(text), err=True)
