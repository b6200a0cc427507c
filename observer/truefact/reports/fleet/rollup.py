"""One log's numbers, in a form that adds up across logs."""

import re
from collections import Counter
from functools import lru_cache
from typing import NamedTuple

from msgspec import Struct, field

from truefact.base.errors import TrueFactError
from truefact.base.printable import counted
from truefact.log.integrity import Integrity
from truefact.log.reader import Entry, LogReader, Run
from truefact.log.records import (
    BackgroundRecord,
    ClaimRecord,
    GapRecord,
    LogRecord,
    ObservedRecord,
    WriteRecord,
)
from truefact.log.wording import request_name
from truefact_rules.base.urls import host_of, path_of
from truefact_rules.base.verdict import Verdict

NO_GROUP = "(none)"
_ID_SEGMENT = re.compile(r"(?<=/)(?:\d+|(?=[a-f-]*\d)[0-9a-f-]{12,}|\[redacted\])(?=[/.]|$)", re.IGNORECASE)


class WriteGroup(NamedTuple):
    """All that the roll-up tells writes apart by."""

    endpoint: str
    verdict: str
    reason: str
    duplicate: bool


class NotedRun(Struct, frozen=True):
    """A run that needs review. `claim` is "contradicted" or "unconfirmed" if the agent claimed success."""

    log: str
    line: int
    run: str
    started: str
    verdict: str
    why: str
    claim: str | None


class NotJudged(Struct, frozen=True):
    """A write that failed out of scope."""

    log: str
    line: int
    endpoint: str
    why: str


class Rollup(Struct):
    """`runs` and `verdicts` count by (group, verdict). `problem` says why a log gave no numbers."""

    runs: Counter[tuple[str, str]] = field(default_factory=Counter)
    verdicts: Counter[tuple[str, str]] = field(default_factory=Counter)
    writes: Counter[WriteGroup] = field(default_factory=Counter)
    corrected: int = 0
    claims: int = 0
    noted: list[NotedRun] = field(default_factory=list)
    not_judged: list[NotJudged] = field(default_factory=list)
    background: Counter[str] = field(default_factory=Counter)
    background_failures: Counter[str] = field(default_factory=Counter)
    actor_keys: set[str] = field(default_factory=set)
    caveats: set[str] = field(default_factory=set)
    head: str = ""
    problem: str | None = None

    def add(self, other: "Rollup") -> None:
        self.runs.update(other.runs)
        self.verdicts.update(other.verdicts)
        self.writes.update(other.writes)
        self.corrected += other.corrected
        self.claims += other.claims
        self.noted += other.noted
        self.not_judged += other.not_judged
        self.background.update(other.background)
        self.background_failures.update(other.background_failures)
        self.actor_keys |= other.actor_keys
        self.caveats |= other.caveats


def roll_up_log(path: str, *, by: str | None, public_key: str | None, parallel: bool = False) -> Rollup:
    reader = LogReader(path, public_key=public_key, parallel=parallel)
    integrity = Integrity(reader)
    rollup, current = Rollup(), _RunSoFar()
    try:
        for item in integrity.sound_part(reader):
            if isinstance(item, Entry):
                current.take(item)
            else:
                current.finish(item, rollup, reader.name, by)
                current = _RunSoFar()
    except TrueFactError as error:
        return Rollup(problem=error.cause)
    if integrity.flaw:
        return Rollup(problem=f"the chain is broken: {integrity.flaw}")
    if not reader.records:
        return Rollup(problem="it holds no records")
    rollup.head = reader.head
    return rollup


class _RunSoFar:
    def __init__(self) -> None:
        self._started = ""
        self._final_claim: bool | None = None
        self._claimed: list[int] = []
        self._first_seq: int | None = None
        # One pointer for each record, to a value that like writes share.
        self._by_place: list[WriteGroup | None] = []
        self._shared: dict[WriteGroup, WriteGroup] = {}
        self._not_judged: list[tuple[int, str, str]] = []
        self._background_failures: list[tuple[int, str, int]] = []

    def take(self, entry: Entry[LogRecord]) -> None:
        record, write = entry.record, None
        if self._first_seq is None:
            self._first_seq, self._started = entry.seq, record.timestamp
        if type(record) is WriteRecord:
            write = WriteGroup(
                _endpoint(record), record.verdict.value, record.reason, record.possible_duplicate
            )
            write = self._shared.setdefault(write, write)
            if record.agent_claim and record.agent_claim.success:
                self._claimed.append(entry.seq)
        elif (
            isinstance(record, ClaimRecord) and record.agent_claim and record.agent_claim.success is not None
        ):
            self._final_claim = record.agent_claim.success
        elif isinstance(record, GapRecord) and record.not_judged:
            self._not_judged.append((entry.line, _endpoint(record), record.why))
        elif isinstance(record, BackgroundRecord) and record.failed:
            self._background_failures.append((entry.seq, _endpoint(record), record.times))
        self._by_place.append(write)

    def finish(self, run: Run, rollup: Rollup, log: str, by: str | None) -> None:
        group = str((self._started[:10] if by == "day" else run.actor.get(by or "")) or NO_GROUP)
        places = enumerate(self._by_place, self._first_seq or 0)
        writes = Counter(write for seq, write in places if write and run.tally.is_last_word(seq))
        rollup.runs[group, run.verdict.value] += 1
        rollup.verdicts.update({(group, verdict): number for verdict, number in run.tally.counts.items()})
        rollup.writes.update(writes)
        rollup.corrected += run.tally.corrected
        rollup.not_judged += [NotJudged(log, *each) for each in self._not_judged]
        rollup.background.update(run.tally.background)
        for seq, endpoint, calls in self._background_failures:
            if run.tally.is_last_word(seq):
                rollup.background_failures[endpoint] += calls
        rollup.actor_keys.update(run.actor)
        rollup.caveats.update(filter(None, [run.caveat]))
        claimed = self._claimed_verdicts(run)
        rollup.claims += bool(claimed)
        duplicates = sum(number for write, number in writes.items() if write.duplicate)
        if doubts := _doubts(run, duplicates, len(self._not_judged)):
            claim = "unconfirmed" if Verdict.INCONCLUSIVE in claimed else None
            claim = "contradicted" if Verdict.DID_NOT_LAND in claimed else claim
            run_id = run.header.run if run.header else ""
            rollup.noted.append(
                NotedRun(log, run.line, run_id, self._started, run.verdict.value, doubts, claim)
            )

    def _claimed_verdicts(self, run: Run) -> set[str]:
        """The verdicts on what the agent called a success: the run if it spoke of that, else its steps."""
        if self._final_claim is not None:
            return {run.verdict.value} if self._final_claim else set()
        return {
            Verdict.LANDED if run.tally.is_corrected(seq) else write.verdict
            for seq in self._claimed
            if run.tally.is_last_word(seq) and (write := self._by_place[seq - (self._first_seq or 0)])
        }


def _doubts(run: Run, duplicates: int, not_judged: int) -> str:
    tally = run.tally
    failed = tally.counts[Verdict.DID_NOT_LAND] - tally.corrected
    unsure = tally.counts[Verdict.INCONCLUSIVE]
    doubts = {
        f"{failed:,} did-not-land": failed,
        "a failed write's record is missing": run.lost_a_failure,
        f"{unsure:,} inconclusive": unsure,
        counted(duplicates, "possible duplicate"): duplicates,
        f"{counted(not_judged, 'failed write')} not judged": not_judged,
        counted(tally.gaps - not_judged, "gap"): tally.gaps - not_judged,
        "no seal": run.is_open,
        "no writes": not tally.writes,
    }
    return ", ".join(doubt for doubt, holds in doubts.items() if holds)


def _endpoint(record: ObservedRecord) -> str:
    network = record.evidence.network
    return request_name(network, _route(network.url)) if network and network.url else record.action[:200]


@lru_cache(maxsize=4096)
def _route(url: str) -> str:
    """Without the query, and with ids folded, so that /orders/17 and /orders/18 count together."""
    return host_of(url) + _ID_SEGMENT.sub(":id", path_of(url)[:200])
