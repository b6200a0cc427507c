"""Turning the rules' findings into records."""

from array import array
from collections import Counter, deque
from collections.abc import Callable, Sequence
from typing import Any

from msgspec.structs import replace

from truefact.log.advice import told
from truefact.log.recorder import Recorder, SomeRecord
from truefact.log.records import GapRecord, LogRecord, NetworkEvidence, WriteRecord
from truefact.log.requests import targets_of
from truefact.log.standing import Standing
from truefact.log.storable import MAX_TEXT, stored_text
from truefact.watch.evidence import (
    background_record,
    gap_record,
    network_evidence,
    unjudged_record,
    write_record,
)
from truefact.watch.repeats import Repeats, Series
from truefact_rules.base.blanks import Address, Folder
from truefact_rules.base.recent import Recent
from truefact_rules.base.urls import host_of
from truefact_rules.traffic.outputs import (
    Background,
    Confided,
    Excluded,
    Finding,
    Gap,
    OutOfScope,
    Sent,
    Write,
)

Listener = Callable[[Finding | None, LogRecord | None], None]
"""Hears each finding with its record if it has one, and each other record with no finding."""

_MAX_HOSTS = 200
_MAX_NOT_JUDGED = 100
_CALLS_REMEMBERED = 4096
_NO_RECORD = -1


class Transcriber:
    def __init__(
        self, recorder: Recorder, *, keep_messages: bool | None = None, listener: Listener | None = None
    ):
        self.recorder = recorder
        self.keep_messages = keep_messages
        self.excluded: Counter[str] = Counter()
        self.out_of_scope: Counter[str] = Counter()
        self.not_judged: deque[GapRecord] = deque(maxlen=_MAX_NOT_JUDGED)
        """The latest gaps for writes that failed out of scope."""
        self.not_judged_count = 0
        self.standing = Standing()
        self.repeats = Repeats(self.append)
        self.before_storing: Callable[[Any], Any] = lambda record: record
        self.after_storing: Callable[[LogRecord, LogRecord], None] | None = None
        """Hears each record as it was given, before redaction, and as it was stored."""
        self._listener = listener
        self._unjudged_addresses, self._background_addresses = Folder(), Folder()
        self._last_verdicts: dict[Address, str] = {}

    def append(self, record: SomeRecord, finding: Finding | None = None) -> SomeRecord:
        stored: SomeRecord = self.recorder.append(self.before_storing(record))
        if self.after_storing:
            self.after_storing(record, stored)
        if isinstance(stored, GapRecord) and stored.not_judged:
            self.not_judged.append(stored)
            self.not_judged_count += 1
        self.standing.take(stored, told)
        self.tell(finding, stored)
        return stored

    def tell(self, finding: Finding | None, record: LogRecord | None) -> None:
        if self._listener:
            self._listener(finding, record)

    def note_unjudged(self, rule: str, finding: Excluded | OutOfScope) -> None:
        """So that a `[[forbid]]` sees it."""
        address = self._unjudged_addresses.fold(self._address(finding.sent))
        if self.repeats.count((address, rule), finding.sent.began):
            self.tell(finding, None)
        else:
            self.repeats.begin((address, rule), unjudged_record(address, rule, finding), finding)

    def note_background(self, finding: Background, supersedes: int | None) -> Series:
        call, verdict = finding.call, finding.call.judgement.verdict
        address = self._background_addresses.fold(self._address(call.sent))
        changed = self._last_verdicts.get(address) != verdict
        self._last_verdicts[address] = verdict
        network = network_evidence(call, keep_messages=self.keep_messages)
        elsewhere = frozenset(
            self._background_addresses.fold(self._address(call.sent, *target))
            for target in targets_of(network)
            if target != (call.sent.method, call.sent.url)
        )
        key = (address, elsewhere, finding.routine, call.judgement.reason)
        if supersedes is None and (series := self.repeats.count(key, call.sent.began, at_once=changed)):
            self.tell(finding, None)
            return series
        also = [NetworkEvidence(method=each.method, url=each.url) for each in sorted(elsewhere)]
        network = replace(
            network,
            method=address.method,
            url=address.url,
            operation=address.operation or None,
            also_sent_to=also or None,
        )
        return self.repeats.begin(key, background_record(finding, network), finding, supersedes)

    def _address(self, sent: Sent, method: str = "", url: str = "") -> Address:
        """Redacted first: folding would break up the shapes by which secrets are known."""
        stored = stored_text(url or sent.url, self.recorder.redactor)
        return Address(method or sent.method, stored, (sent.operation or "")[:MAX_TEXT])

    def seal(self) -> None:
        self.repeats.flush()
        self.recorder.seal(dict(self.excluded), dict(self.out_of_scope))


class FindingSink:
    """One engine's findings. Engines number their writes separately, so each needs its own."""

    def __init__(self, transcriber: Transcriber) -> None:
        self._transcriber = transcriber
        self._seqs = array("q")
        self._calls: Recent[int, Series] = Recent(_CALLS_REMEMBERED)

    def __call__(self, finding: Finding) -> None:
        transcriber = self._transcriber
        if isinstance(finding, Confided):
            redactor = transcriber.recorder.redactor
            redactor.learn(finding.values, finding.earlier, are_credentials=finding.are_credentials)
        elif isinstance(finding, Write):
            self.record(finding, write_record(finding, keep_messages=transcriber.keep_messages))
        elif isinstance(finding, Background):
            self._background(finding)
        elif isinstance(finding, Gap):
            transcriber.append(gap_record(finding), finding)
        elif isinstance(finding, Excluded):
            transcriber.excluded[finding.rule.value] += 1
            transcriber.note_unjudged(finding.rule.value, finding)
        elif isinstance(finding, OutOfScope):
            host = host_of(finding.sent.url)
            has_room = host in transcriber.out_of_scope or len(transcriber.out_of_scope) < _MAX_HOSTS
            transcriber.out_of_scope[host if has_room else "*"] += 1
            transcriber.note_unjudged("out-of-scope", finding)
        else:
            transcriber.tell(finding, None)

    def _background(self, finding: Background) -> None:
        number = finding.call.number
        earlier = self.seq_of(number)
        self.remember(number, LogRecord(supersedes=earlier))
        self._calls.put(number, self._transcriber.note_background(finding, earlier))

    def record(self, write: Write, record: WriteRecord, also_corrects: Sequence[int] = ()) -> WriteRecord:
        """Store a record for this write, linked to the ones that it supersedes and corrects."""
        self._transcriber.recorder.redactor.learn_named(write.attempts[-1].entries)
        if (earlier := self.seq_of(write.number)) is not None:
            record = replace(record, supersedes=earlier)
        corrected = [seq for number in write.corrects if (seq := self.seq_of(number)) is not None]
        stored = self._transcriber.append(record.correcting([*corrected, *also_corrects]), write)
        self.remember(write.number, stored)
        return stored

    def remember(self, number: int, record: LogRecord | None) -> None:
        """Note which record holds a write's last word."""
        if series := self._calls.pop(number, None):
            self._transcriber.repeats.withdraw(series, record.supersedes if record else None)
        self._seqs.extend([_NO_RECORD] * (number + 1 - len(self._seqs)))
        self._seqs[number] = _NO_RECORD if record is None or record.seq is None else record.seq

    def seq_of(self, number: int) -> int | None:
        """None too for a call that shares its record with others."""
        if series := self._calls.get(number):
            return series.seq if series.count == 1 else None
        seq = self._seqs[number] if number < len(self._seqs) else _NO_RECORD
        return None if seq == _NO_RECORD else seq
