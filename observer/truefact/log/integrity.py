"""Whether a log can be trusted: its chain, its seals, its signatures and its last hash."""

from collections.abc import Iterable, Iterator
from typing import Any

from truefact.base.printable import counted
from truefact.log.reader import Entry, Flaw, LogReader, Run


class Integrity:
    """What reading has shown so far."""

    def __init__(self, reader: LogReader) -> None:
        self.reader = reader
        self.flaw: Flaw | None = None
        self.torn: Flaw | None = None
        self.runs = 0
        self.open_runs = 0
        self.first_open_line = 0
        self._last_run: Run | None = None

    def sound_part(self, items: Iterable[Entry[Any] | Flaw | Run]) -> Iterator[Entry[Any] | Run]:
        """The reader's items up to the first flaw."""
        for item in items:
            self.note(item)
            if self.flaw:
                return
            if not isinstance(item, Flaw):
                yield item

    def note(self, item: Entry[Any] | Flaw | Run) -> None:
        if isinstance(item, Run):
            self.runs += 1
            self._last_run = item
            if item.is_open:
                self.open_runs += 1
                self.first_open_line = self.first_open_line or item.line
        elif isinstance(item, Flaw) and item.torn:
            self.torn = item
        elif isinstance(item, Flaw):
            self.flaw = self.flaw or item

    @property
    def unsealed(self) -> Flaw | None:
        """The first sign that a run may have been cut short."""
        if self.torn:
            return self.torn
        if not self.open_runs:
            return None
        others = f" (and {counted(self.open_runs - 1, 'more run')})" if self.open_runs > 1 else ""
        problem = f"opens a run that has no seal{others}: it is still being written, or was cut short"
        return Flaw(self.first_open_line, problem)

    @property
    def is_sealed(self) -> bool:
        return bool(self._last_run and self._last_run.seal) and not self.unsealed

    @property
    def signing(self) -> str:
        signed, records = self.reader.signed, self.reader.records
        if not signed:
            return "unsigned"
        if self.reader.public_key:
            return "signed by the key given"
        return "signed" if signed == records else f"signed in part ({signed:,} of {records:,})"

    @property
    def remarks(self) -> list[str]:
        remarks = []
        if self.reader.signed and not self.reader.public_key:
            remarks.append("without --pubkey, nothing shows who signed it")
        if self._last_run and self._last_run.caveat:
            remarks.append(self._last_run.caveat)
        return remarks
