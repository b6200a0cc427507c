"""Printing a log's last verdicts, and then each new one."""

import sys
from collections.abc import Iterable
from typing import Any

import click

from truefact.base.errors import TrueFactError
from truefact.base.printable import counted, json_line, printable, wants_colour
from truefact.log.follow import Follower, Replaced, followed_chunks
from truefact.log.reader import Entry, Flaw, LogReader, Run
from truefact.log.records import BackgroundRecord, GapRecord, LogRecord, ObservedRecord, UnjudgedRecord
from truefact.log.source import file_chunks
from truefact.log.wording import counts_text, record_line

# How far back a record can be superseded and still be known as one that was, or would be, shown.
_MEMORY = 5000


class Tail:
    """Records are held until the end of the file is first reached, so that only the last ones are printed.

    One of many has a `label`, and is driven by `read_on` and `go_live`.
    """

    def __init__(
        self,
        path: str,
        public_key: str | None,
        last: int,
        only: tuple[str, ...],
        as_json: bool,
        label: str = "",
    ) -> None:
        self.broken = False
        self._path = path
        self._public_key = public_key
        self._last = last
        self._only = only
        self._as_json = as_json
        self._held: dict[int | None, ObservedRecord] = {}
        self._caught_up = False
        self._waiting = False
        self._seen_up_to = ""
        self._last_flawed_line = 0
        self._run: Run | None = None
        self._label = label
        self._follower = Follower(path)
        self._reader = LogReader(path, public_key=public_key)
        self._problem = ""

    def print_once(self) -> None:
        self._caught_up = self._path == "-"  # A pipe has no end to count back from.
        self._read(LogReader(self._path, public_key=self._public_key))
        self._catch_up()

    def follow(self) -> None:
        while True:
            chunks = followed_chunks(self._path, self._on_idle)
            reader = LogReader(self._path, public_key=self._public_key, chunks=chunks)
            try:
                self._read(reader)
            except Replaced:
                self._start_over(reader)

    def read_on(self) -> None:
        """Take what the file has gained. One that cannot be read is named once, and tried again."""
        try:
            try:
                self._read_new()
            except Replaced:
                self._start_over(self._reader)
                self._rewind()
                self._read_new()
                self._catch_up()
        except (TrueFactError, Replaced) as error:
            if not self._problem and isinstance(error, TrueFactError):
                self._problem = error.cause
                remark(f"note: {error.cause}")
            self._seen_up_to = self._reader.head or self._seen_up_to
            self._rewind()
        if self._caught_up and self._run and self._run.seal:
            self._held.clear()  # Nothing supersedes these now, and a folder may hold very many logs.

    def go_live(self) -> list[ObservedRecord]:
        """Gives the last verdicts, for the caller to print. Later ones are printed as they are read."""
        self._caught_up, last = True, self._last_held()
        if self._run and self._run.seal:
            self._held.clear()
        return last

    def move(self, path: str, label: str) -> None:
        self._path = self._follower.path = self._reader.name = path
        self._label = label

    def _read_new(self) -> None:
        if self._seen_up_to and not self._reader.records:
            self._caught_up, self._last = False, _MEMORY
        is_packed = self._path.endswith(".gz")
        if is_packed and self._reader.records:
            raise Replaced
        chunks = file_chunks(self._path) if is_packed else self._follower.new_chunks()
        self._read(self._reader, self._reader.resume(chunks))
        if self._seen_up_to:
            self._catch_up()

    def _rewind(self) -> None:
        self._follower, self._reader = (
            Follower(self._path),
            LogReader(self._path, public_key=self._public_key),
        )

    def _start_over(self, reader: LogReader) -> None:
        remark(f"{self._path} was replaced or cut; reading it from the start")
        self._held.clear()
        self._seen_up_to, self._last, self._caught_up, self._run = reader.head, _MEMORY, False, None

    def _read(self, reader: LogReader, items: Iterable[Entry[Any] | Flaw | Run] | None = None) -> None:
        for item in reader if items is None else items:
            if isinstance(item, Entry):
                self._take(item)
            elif isinstance(item, Flaw) and item.torn:
                self._catch_up()
                remark(f"{item}: it is still being written, or its writer was killed")
            elif isinstance(item, Flaw):
                self._shout(reader.name, item)

    def _take(self, entry: Entry[LogRecord]) -> None:
        self._run, record = entry.run, entry.record
        if isinstance(record, ObservedRecord):
            replaces_one, wanted = self._held.pop(record.supersedes, None), self._wants(record)
            # A verdict that was printed must not be left standing once it is taken back, whatever the filter.
            if self._caught_up and (wanted or replaces_one):
                self.print(record)
            if wanted:
                self._held[entry.seq] = record
                if len(self._held) > self._last + _MEMORY:
                    del self._held[next(iter(self._held))]
        if not self._caught_up and record.hash and record.hash == self._seen_up_to:
            self._held.clear()
        if self._caught_up and record is entry.run.seal:
            _remark_on_seal(entry.run, self._label)

    def _wants(self, record: ObservedRecord) -> bool:
        if isinstance(record, UnjudgedRecord) or (isinstance(record, BackgroundRecord) and not record.failed):
            return False
        labels = {record.verdict.value}
        if isinstance(record, GapRecord):  # Whoever asks for failures wants one that could not be judged.
            labels = {"gap", "did-not-land", "inconclusive"} if record.not_judged else {"gap"}
        return not self._only or not labels.isdisjoint(self._only)

    def _on_idle(self, exists: bool) -> None:
        if not exists and not self._waiting:
            remark(f"waiting for {self._path}")
        if not self._caught_up:
            self._catch_up()
            if exists:
                remark(f"following {self._path}; Ctrl-C stops")
        self._waiting = not exists

    def _catch_up(self) -> None:
        if self._caught_up:
            return
        self._caught_up = True
        for record in self._last_held():
            self.print(record)
        if self._run and self._run.seal:
            _remark_on_seal(self._run, self._label)
        if self._run and self._run.caveat:
            remark(f"note: {self._run.caveat}")
        if self.broken and not self._seen_up_to:
            remark("!!! the chain is broken, as said above; `truefact verify` names the first bad line")

    def _last_held(self) -> list[ObservedRecord]:
        return list(self._held.values())[-self._last :] if self._last else []

    def print(self, record: ObservedRecord) -> None:
        if self._as_json:
            click.echo(json_line(record.json | ({"log": self._label} if self._label else {})))
        else:
            label = self._label and f"{printable(self._label):<16}  "
            click.echo(label + record_line(record, colour=wants_colour(sys.stdout)))

    def _shout(self, name: str, flaw: Flaw) -> None:
        follows_another = self.broken and flaw.line == self._last_flawed_line + 1
        self.broken, self._last_flawed_line = True, flaw.line
        if follows_another:  # With the wrong key, say, every line is flawed.
            return
        text = printable(f"!!! CHAIN BROKEN in {name}: {flaw}. Do not trust this log from there on.")
        loud = click.style(text, fg="white", bg="red", bold=True)
        click.echo(loud if wants_colour(sys.stderr) else text, err=True)


def _remark_on_seal(run: Run, label: str) -> None:
    failed = run.tally.background["did-not-land"]
    aside = f"; {counted(failed, 'background call')} failed" if failed else ""
    counts = counts_text(run.tally.counts) or "no writes seen"
    remark(f"{label and label + ': '}run sealed as {run.verdict}: {counts}{aside}")


def remark(text: str) -> None:
    click.echo(printable(text), err=True)
