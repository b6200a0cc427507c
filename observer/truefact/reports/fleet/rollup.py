"""One log's numbers, in a form that adds up across logs."""

from collections import Counter, defaultdict
from collections.abc import Iterator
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
from truefact_rules.base.ids import fold_ids
from truefact_rules.base.urls import host_of, path_of
from truefact_rules.base.verdict import Verdict

NO_GROUP = "(none)"
OWN_GROUPINGS = ("day", "endpoint", "test")
_WORST_FIRST = (Verdict.DID_NOT_LAND, Verdict.INCONCLUSIVE, Verdict.LANDED)


class WriteGroup(NamedTuple):
    """All that the roll-up tells writes apart by."""

    endpoint: str
    verdict: str
    reason: str
    duplicate: bool
    group: str
    """Empty unless it is writes that are grouped, rather than runs."""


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
    """`runs` and `verdicts` count by (group, verdict). `problem` says why a log gave no numbers.

    Where writes are grouped, a run is in each group that it wrote in, with the verdict of those writes.
    """

    runs: Counter[tuple[str, str]] = field(default_factory=Counter)
    whole_runs: Counter[str] = field(default_factory=Counter)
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
        self.whole_runs.update(other.whole_runs)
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


def roll_up_log(
    path: str, *, by: str | None, since: str, public_key: str | None, parallel: bool = False
) -> Rollup:
    reader = LogReader(path, public_key=public_key, parallel=parallel)
    integrity = Integrity(reader)
    rollup, current = Rollup(), _RunSoFar(by, since)
    try:
        for item in integrity.sound_part(reader):
            if isinstance(item, Entry):
                current.take(item)
            else:
                current.finish(item, rollup, reader.name)
                current = _RunSoFar(by, since)
    except TrueFactError as error:
        return Rollup(problem=error.cause)
    if integrity.flaw:
        return Rollup(problem=f"the chain is broken: {integrity.flaw}")
    if not reader.records:
        return Rollup(problem="it holds no records")
    rollup.head = reader.head
    return rollup


class _RunSoFar:
    """What happened before `since` is left out, and so is a run in which nothing happened later."""

    def __init__(self, by: str | None, since: str) -> None:
        self._by = by
        self._since = since
        self._is_recent = False
        self._started = ""
        self._final_claim: bool | None = None
        self._claimed: list[int] = []
        self._first_seq: int | None = None
        # One pointer for each record, to a value that like writes share.
        self._by_place: list[WriteGroup | None] = []
        self._shared: dict[WriteGroup, WriteGroup] = {}
        self._not_judged: list[tuple[int, str, str]] = []
        self._background: list[tuple[int, str, str, int]] = []

    def take(self, entry: Entry[LogRecord]) -> None:
        record, write = entry.record, None
        if self._first_seq is None:
            self._first_seq, self._started = entry.seq, record.timestamp
        latest = (isinstance(record, ObservedRecord) and record.until) or record.timestamp
        if latest < self._since:
            self._by_place.append(None)
            return
        self._is_recent = True
        if type(record) is WriteRecord:
            endpoint = _endpoint(record)
            group = endpoint if self._by == "endpoint" else (record.test or "") if self._by == "test" else ""
            write = WriteGroup(
                endpoint, record.verdict.value, record.reason, record.possible_duplicate, group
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
        elif isinstance(record, BackgroundRecord) and record.times:
            self._background.append((entry.seq, _endpoint(record), record.verdict.value, record.times))
        self._by_place.append(write)

    def finish(self, run: Run, rollup: Rollup, log: str) -> None:
        if not self._is_recent:
            return
        writes = Counter(write for seq, write in self._places() if run.tally.is_last_word(seq))
        corrected: Counter[WriteGroup] = Counter()
        if run.tally.corrected:
            corrected.update(write for seq, write in self._places() if run.tally.is_corrected(seq))
        self._count_in_groups(run, writes, corrected, rollup)
        rollup.whole_runs[run.verdict.value] += 1
        rollup.writes.update(writes)
        rollup.corrected += corrected.total()
        rollup.not_judged += [NotJudged(log, *each) for each in self._not_judged]
        for seq, endpoint, verdict, calls in self._background:
            if run.tally.is_last_word(seq):
                rollup.background[verdict] += calls
                if verdict == Verdict.DID_NOT_LAND:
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

    def _places(self) -> Iterator[tuple[int, WriteGroup]]:
        return ((seq, write) for seq, write in enumerate(self._by_place, self._first_seq or 0) if write)

    def _count_in_groups(
        self, run: Run, writes: Counter[WriteGroup], corrected: Counter[WriteGroup], rollup: Rollup
    ) -> None:
        by = self._by or ""
        of_run = str((self._started[:10] if by == "day" else run.actor.get(by)) or NO_GROUP)
        outcomes: defaultdict[str, set[str]] = defaultdict(set)
        for write, number in writes.items():
            group = write.group or of_run
            rollup.verdicts[group, write.verdict] += number
            outcomes[group].add(write.verdict if number > corrected[write] else Verdict.LANDED)
        if by != "endpoint" and not any(write.group for write in writes):
            rollup.runs[of_run, run.verdict.value] += 1
            return
        for group, seen in outcomes.items():
            rollup.runs[group, next(verdict.value for verdict in _WORST_FIRST if verdict in seen)] += 1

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
    return host_of(url) + fold_ids(path_of(url), ":id")[:200]
