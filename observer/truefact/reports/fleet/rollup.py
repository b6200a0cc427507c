"""What each run in a log comes to, in a form that adds up across runs."""

from collections import Counter
from functools import lru_cache
from typing import NamedTuple

from msgspec import Struct, field

from truefact.base.errors import TrueFactError
from truefact.log.integrity import Integrity
from truefact.log.reader import Entry, LogReader, Run
from truefact.log.records import (
    BackgroundRecord,
    ClaimRecord,
    GapRecord,
    Json,
    LogRecord,
    ObservedRecord,
    WriteRecord,
)
from truefact.log.wording import request_name
from truefact.reports.runs import Totals, suite_of
from truefact_rules.base.ids import fold_ids
from truefact_rules.base.urls import host_of, path_of
from truefact_rules.base.verdict import Verdict


class Write(NamedTuple):
    """All that the roll-up tells writes apart by. `test` is empty unless they are grouped by it."""

    endpoint: str
    test: str
    verdict: str
    reason: str
    is_duplicate: bool
    is_claimed: bool
    is_corrected: bool = False

    @property
    def outcome(self) -> str:
        return Verdict.LANDED if self.is_corrected else self.verdict


class Rollup(Struct):
    """One run. `background` counts the page's own calls by endpoint and verdict."""

    log: str = ""
    line: int = 0
    run: str = ""
    suite: str = ""
    started: str = ""
    actor: Json = {}
    caveat: str = ""
    totals: Totals = field(default_factory=Totals)
    writes: Counter[Write] = field(default_factory=Counter)
    background: Counter[tuple[str, str]] = field(default_factory=Counter)
    not_judged: list[Json] = []
    final_claim: bool | None = None

    def join(self, worker: "Rollup") -> None:
        self.totals.update(worker.totals)
        self.writes.update(worker.writes)
        self.background.update(worker.background)
        self.not_judged += worker.not_judged


class LogRollup(Struct):
    """`problem` says why it gave no numbers."""

    runs: list[Rollup] = []
    head: str = ""
    problem: str | None = None


def roll_up_log(
    path: str, *, by_test: bool, since: str, public_key: str | None, parallel: bool = False
) -> LogRollup:
    """What happened before `since` is left out, and so is a run in which nothing happened later."""
    reader = LogReader(path, public_key=public_key, parallel=parallel)
    integrity, runs, current = Integrity(reader), [], _RunSoFar(reader.name, by_test, since)
    try:
        for item in integrity.sound_part(reader):
            if isinstance(item, Entry):
                current.take(item)
            else:
                runs += [current.finished(item)] if current.is_recent else []
                current = _RunSoFar(reader.name, by_test, since)
    except TrueFactError as error:
        return LogRollup(problem=error.cause)
    if integrity.flaw:
        return LogRollup(problem=f"the chain is broken: {integrity.flaw}")
    return LogRollup(runs, reader.head, None if reader.records else "it holds no records")


class _RunSoFar:
    def __init__(self, log: str, by_test: bool, since: str) -> None:
        self.is_recent = False
        self._rollup, self._by_test, self._since = Rollup(log), by_test, since
        self._first_seq = 0
        # One pointer for each record, to a value that like writes share.
        self._by_place: list[Write | None] = []
        self._shared: dict[Write, Write] = {}
        self._background: list[tuple[int, str, str, int]] = []

    def take(self, entry: Entry[LogRecord]) -> None:
        record, rollup = entry.record, self._rollup
        if not self._by_place:
            self._first_seq, rollup.started = entry.seq, record.timestamp
        self._by_place.append(None)
        if ((isinstance(record, ObservedRecord) and record.until) or record.timestamp) < self._since:
            return
        self.is_recent = True
        if type(record) is WriteRecord:
            write = Write(
                _endpoint(record),
                (self._by_test and record.test) or "",
                record.verdict.value,
                record.reason,
                record.possible_duplicate,
                bool(record.agent_claim and record.agent_claim.success),
            )
            self._by_place[-1] = self._shared.setdefault(write, write)
        elif (
            isinstance(record, ClaimRecord) and record.agent_claim and record.agent_claim.success is not None
        ):
            rollup.final_claim = record.agent_claim.success
        elif isinstance(record, GapRecord) and record.not_judged:
            place = {"log": rollup.log, "line": entry.line}
            rollup.not_judged.append(place | {"endpoint": _endpoint(record), "why": record.why})
        elif isinstance(record, BackgroundRecord) and record.times:
            self._background.append((entry.seq, _endpoint(record), record.verdict.value, record.times))

    def finished(self, run: Run) -> Rollup:
        rollup, tally = self._rollup, run.tally
        rollup.line, rollup.run = run.line, run.header.run if run.header else ""
        rollup.suite, rollup.actor, rollup.caveat = suite_of(run), run.actor, run.caveat
        rollup.totals = Totals.of(run)
        rollup.writes.update(
            write._replace(is_corrected=True) if tally.is_corrected(seq) else write
            for seq, write in enumerate(self._by_place, self._first_seq)
            if write and tally.is_last_word(seq)
        )
        for seq, endpoint, verdict, calls in self._background:
            if tally.is_last_word(seq):
                rollup.background[endpoint, verdict] += calls
        return rollup


def _endpoint(record: ObservedRecord) -> str:
    network = record.evidence.network
    return request_name(network, _route(network.url)) if network and network.url else record.action[:200]


@lru_cache(maxsize=4096)
def _route(url: str) -> str:
    """Without the query, and with ids folded, so that /orders/17 and /orders/18 count together."""
    return host_of(url) + fold_ids(path_of(url), ":id")[:200]
