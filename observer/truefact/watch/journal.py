"""Turning the rules' findings into records, and counting what gets none."""

from array import array
from collections import Counter
from collections.abc import Callable, Sequence

from truefact.log.recorder import Recorder
from truefact.log.records import Record, gap_record
from truefact.watch.evidence import write_record
from truefact_rules.network.outputs import Excluded, Finding, Gap, OutOfScope, Write
from truefact_rules.network.urls import host_of

Listener = Callable[[Finding | None, Record | None], None]
"""Hears each finding with its record if it has one, and each other record with no finding."""

_MAX_HOSTS = 200
_NO_RECORD = -1


class Journal:
    def __init__(self, recorder: Recorder, *, keep_messages: bool = False, listener: Listener | None = None):
        self.recorder = recorder
        self.keep_messages = keep_messages
        self.excluded: Counter[str] = Counter()
        self.out_of_scope: Counter[str] = Counter()
        self._listener = listener

    def append(self, record: Record, finding: Finding | None = None) -> Record:
        stored = self.recorder.append(record)
        self.tell(finding, stored)
        return stored

    def tell(self, finding: Finding | None, record: Record | None) -> None:
        if self._listener:
            self._listener(finding, record)

    def seal(self) -> Record:
        return self.recorder.seal(excluded=dict(self.excluded), outOfScope=dict(self.out_of_scope))


def correcting(seqs: Sequence[int]) -> Record:
    """The fields of a record that corrects these."""
    links: Record = {"corrects": seqs[0]} if seqs else {}
    return links | ({"alsoCorrects": list(seqs[1:])} if seqs[1:] else {})


class JournalSink:
    """One engine's findings. Engines number their writes separately, so each needs its own."""

    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        self._seqs = array("q")

    def __call__(self, finding: Finding) -> None:
        journal = self._journal
        if isinstance(finding, Write):
            self.record(finding, write_record(finding, keep_messages=journal.keep_messages))
            return
        if isinstance(finding, Gap):
            journal.append(gap_record(finding.reason, finding.why, target=finding.target), finding)
            return
        if isinstance(finding, Excluded):
            journal.excluded[finding.rule.value] += 1
        elif isinstance(finding, OutOfScope):
            host = host_of(finding.sent.url)
            has_room = host in journal.out_of_scope or len(journal.out_of_scope) < _MAX_HOSTS
            journal.out_of_scope[host if has_room else "*"] += 1
        journal.tell(finding, None)

    def record(self, write: Write, record: Record, also_corrects: Sequence[int] = ()) -> Record:
        """Store a record for this write, linked to the ones that it supersedes and corrects."""
        if (earlier := self.seq_of(write.number)) is not None:
            record["supersedes"] = earlier
        corrected = [seq for number in write.corrects if (seq := self.seq_of(number)) is not None]
        stored = self._journal.append(record | correcting([*corrected, *also_corrects]), write)
        self.remember(write.number, stored)
        return stored

    def remember(self, number: int, record: Record) -> None:
        """Note which record holds a write's last word."""
        self._seqs.extend([_NO_RECORD] * (number + 1 - len(self._seqs)))
        self._seqs[number] = record.get("seq", _NO_RECORD)

    def seq_of(self, number: int) -> int | None:
        seq = self._seqs[number] if number < len(self._seqs) else _NO_RECORD
        return None if seq == _NO_RECORD else seq
