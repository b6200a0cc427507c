"""Turning the rules' findings into records."""

from array import array
from collections import Counter, deque
from collections.abc import Callable, Sequence

from truefact.log.fields import is_not_judged, targets_of
from truefact.log.recorder import Recorder
from truefact.log.records import Record
from truefact.log.storable import MAX_TEXT, stored_text
from truefact.watch.evidence import (
    background_record,
    gap_evidence,
    network_evidence,
    unjudged_record,
    write_record,
)
from truefact.watch.repeats import Repeats, Series
from truefact_rules.base.blanks import Address, Folder
from truefact_rules.base.recent import Recent
from truefact_rules.base.urls import host_of
from truefact_rules.network.outputs import Background, Excluded, Finding, Gap, OutOfScope, Sent, Write

Listener = Callable[[Finding | None, Record | None], None]
"""Hears each finding with its record if it has one, and each other record with no finding."""

_MAX_HOSTS = 200
_MAX_NOT_JUDGED = 100
_CALLS_REMEMBERED = 4096
_NO_RECORD = -1


class Transcriber:
    def __init__(self, recorder: Recorder, *, keep_messages: bool = False, listener: Listener | None = None):
        self.recorder = recorder
        self.keep_messages = keep_messages
        self.excluded: Counter[str] = Counter()
        self.out_of_scope: Counter[str] = Counter()
        self.not_judged: deque[Record] = deque(maxlen=_MAX_NOT_JUDGED)
        """The latest gaps for writes that failed out of scope."""
        self.not_judged_count = 0
        self.repeats = Repeats(self.append)
        self._listener = listener
        self._unjudged_addresses, self._background_addresses = Folder(), Folder()
        self._last_verdicts: dict[Address, str] = {}

    def append(self, record: Record, finding: Finding | None = None) -> Record:
        stored = self.recorder.append(record)
        if is_not_judged(stored):
            self.not_judged.append(stored)
            self.not_judged_count += 1
        self.tell(finding, stored)
        return stored

    def tell(self, finding: Finding | None, record: Record | None) -> None:
        if self._listener:
            self._listener(finding, record)

    def note_unjudged(self, sent: Sent, rule: str, finding: Finding) -> None:
        """So that a `[[forbid]]` sees it."""
        address = self._unjudged_addresses.fold(self._address(sent))
        if self.repeats.count((address, rule), sent.began):
            self.tell(finding, None)
        else:
            self.repeats.begin((address, rule), unjudged_record(address, rule, sent.began), finding)

    def note_background(self, finding: Background, supersedes: int | None) -> Series:
        call, verdict = finding.call, finding.call.judgement.verdict
        address = self._background_addresses.fold(self._address(call.sent))
        changed = self._last_verdicts.get(address) != verdict
        self._last_verdicts[address] = verdict
        onward = targets_of(network_evidence(call, keep_messages=False))
        elsewhere = frozenset(
            self._background_addresses.fold(self._address(call.sent, *target))
            for target in onward
            if target != (call.sent.method, call.sent.url)
        )
        key = (address, elsewhere, finding.routine, call.judgement.reason)
        if supersedes is None and (series := self.repeats.count(key, call.sent.began, at_once=changed)):
            self.tell(finding, None)
            return series
        record = background_record(finding, address, keep_messages=self.keep_messages)
        if elsewhere:
            record["evidence"]["network"]["alsoSentTo"] = [
                {"method": each.method, "url": each.url} for each in sorted(elsewhere)
            ]
        return self.repeats.begin(key, record, finding, supersedes)

    def _address(self, sent: Sent, method: str = "", url: str = "") -> Address:
        """Redacted first: folding would break up the shapes by which secrets are known."""
        stored = stored_text(url or sent.url, self.recorder.redactor)
        return Address(method or sent.method, stored, (sent.operation or "")[:MAX_TEXT])

    def seal(self) -> Record:
        self.repeats.flush()
        return self.recorder.seal(excluded=dict(self.excluded), outOfScope=dict(self.out_of_scope))


def correcting(seqs: Sequence[int]) -> Record:
    """The fields of a record that corrects these."""
    links: Record = {"corrects": seqs[0]} if seqs else {}
    return links | ({"alsoCorrects": list(seqs[1:])} if seqs[1:] else {})


class FindingSink:
    """One engine's findings. Engines number their writes separately, so each needs its own."""

    def __init__(self, transcriber: Transcriber) -> None:
        self._transcriber = transcriber
        self._seqs = array("q")
        self._calls: Recent[int, Series] = Recent(_CALLS_REMEMBERED)

    def __call__(self, finding: Finding) -> None:
        transcriber = self._transcriber
        if isinstance(finding, Write):
            self.record(finding, write_record(finding, keep_messages=transcriber.keep_messages))
        elif isinstance(finding, Background):
            self._background(finding)
        elif isinstance(finding, Gap):
            transcriber.append(gap_evidence(finding), finding)
        elif isinstance(finding, Excluded):
            transcriber.excluded[finding.rule.value] += 1
            transcriber.note_unjudged(finding.sent, finding.rule.value, finding)
        elif isinstance(finding, OutOfScope):
            host = host_of(finding.sent.url)
            has_room = host in transcriber.out_of_scope or len(transcriber.out_of_scope) < _MAX_HOSTS
            transcriber.out_of_scope[host if has_room else "*"] += 1
            transcriber.note_unjudged(finding.sent, "out-of-scope", finding)
        else:
            transcriber.tell(finding, None)

    def _background(self, finding: Background) -> None:
        number = finding.call.number
        earlier = self.seq_of(number)
        self.remember(number, {"supersedes": earlier})
        self._calls.put(number, self._transcriber.note_background(finding, earlier))

    def record(self, write: Write, record: Record, also_corrects: Sequence[int] = ()) -> Record:
        """Store a record for this write, linked to the ones that it supersedes and corrects."""
        if (earlier := self.seq_of(write.number)) is not None:
            record["supersedes"] = earlier
        corrected = [seq for number in write.corrects if (seq := self.seq_of(number)) is not None]
        stored = self._transcriber.append(record | correcting([*corrected, *also_corrects]), write)
        self.remember(write.number, stored)
        return stored

    def remember(self, number: int, record: Record) -> None:
        """Note which record holds a write's last word."""
        if series := self._calls.pop(number, None):
            self._transcriber.repeats.withdraw(series, record.get("supersedes"))
        self._seqs.extend([_NO_RECORD] * (number + 1 - len(self._seqs)))
        self._seqs[number] = record.get("seq", _NO_RECORD)

    def seq_of(self, number: int) -> int | None:
        """None too for a call that shares its record with others."""
        if series := self._calls.get(number):
            return series.seq if series.count == 1 else None
        seq = self._seqs[number] if number < len(self._seqs) else _NO_RECORD
        return None if seq == _NO_RECORD else seq
