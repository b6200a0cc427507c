"""Judging one log: its integrity, its writes by their last word, and the user's rules and checks."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, NamedTuple, cast

from msgspec import Struct
from msgspec.structs import replace

from truefact.base.printable import counted
from truefact.log.integrity import Integrity
from truefact.log.reader import Entry, LogReader, Run
from truefact.log.records import BackgroundRecord, GapRecord, Json, ObservedRecord, WriteRecord
from truefact.log.typed import typed_record
from truefact.reports.assertions.attempts import attempted, can_be_superseded, culprits, redacts
from truefact.reports.assertions.baseline import NO_TEST, Baseline, Used, entry_for
from truefact.reports.assertions.cases import Case, GateResult
from truefact.reports.assertions.checks import UserCheck, view_of
from truefact.reports.assertions.rule_findings import Expectations, Prohibition
from truefact.reports.assertions.spool import Spool
from truefact_rules.base.tally import Tally
from truefact_rules.base.verdict import Verdict
from truefact_rules.checks.assertions import Assertions

if TYPE_CHECKING:
    from truefact.log.redact import Redactor

MAX_LISTED = 1000
SUITE = "suite"
"""The source of a run that holds one worker's share of a test suite."""

_REMARKS = {
    "wanted": ("failure", "wanted by rule"),
    "ignored": ("failure", "ignored by rule"),
    "corrected": ("failure", "corrected by a later write; --strict fails on that"),
    "inconclusive": ("write", "inconclusive; --strict fails on that"),
    "gap": ("gap", "in observation; --strict fails on that"),
}


class Gate(Struct, frozen=True):
    assertions: Assertions
    checks: dict[str, UserCheck] = {}
    strict: bool = False
    allow_empty: bool = False
    allow_open: bool = False
    baseline: Baseline | None = None
    redactor: "Redactor | None" = None
    """The recorder's, for showing a value that has not been through the log."""


def judge_logs(readers: list[LogReader], gate: Gate) -> list[GateResult]:
    """One result for each, and one more for what the workers of a suite must have sent between them."""
    pool = _Pool(Expectations(gate.assertions.expect), Counter()) if len(readers) > 1 else None
    results = [_judge_log(reader, gate, pool) for reader in readers]
    if pool and pool.counts:
        cases = [_writes_case(pool.counts, gate), *pool.expectations.cases()]
        results.append(GateResult("the suite", [replace(case, line=None) for case in cases], pool.counts, []))
    return results


def judge_records(
    records: Iterable[tuple[ObservedRecord, ObservedRecord]], tally: Tally, gate: Gate
) -> GateResult:
    """Some records of a run that is being written, each as it was given to the recorder and as stored."""
    findings, run = Findings(gate), Run(0, tally)
    for given, stored in records:
        if stored.seq is not None:
            findings.take(Entry(stored.seq + 1, stored.seq, stored, run), given)
    findings.close_run(run)
    return findings.result("")


class _Pool(NamedTuple):
    expectations: Expectations
    counts: Counter[str]


def _judge_log(reader: LogReader, gate: Gate, pool: _Pool | None) -> GateResult:
    integrity, findings = Integrity(reader), Findings(gate)
    for item in integrity.sound_part(reader):
        if isinstance(item, Run):
            findings.close_run(item)
        elif isinstance(item.record, ObservedRecord):
            findings.take(item)
        elif pool and not item.seq and item.run.header and item.run.header.source == SUITE:
            findings = Findings(gate, pool)
    if flaw := integrity.flaw:
        return GateResult(reader.name, [Case("chain", str(flaw), flaw.line)], {}, [])
    result = findings.result(reader.name)
    remarks = [str(integrity.unsealed)] if integrity.unsealed and gate.allow_open else []
    return replace(
        result,
        cases=[Case("chain"), Case("seal") if gate.allow_open else _seal_case(integrity), *result.cases],
        remarks=[*remarks, *result.remarks, *integrity.remarks],
    )


def _seal_case(integrity: Integrity) -> Case:
    if flaw := integrity.unsealed:
        return Case("seal", f"{flaw}. --allow-open accepts that", flaw.line)
    return Case("seal", None if integrity.runs else "the log holds no run at all")


def _writes_case(counts: dict[str, int], gate: Gate) -> Case:
    empty = not any(counts.values()) and not gate.allow_empty
    return Case("writes seen", "the log holds no writes. --allow-empty accepts that" if empty else None)


class _Trouble(NamedTuple):
    """`seq` is None for what cannot be superseded. Unless it is excused, it has its record."""

    seq: int | None
    line: int
    excuse: str | None
    record: ObservedRecord | None
    may_be_ignored: bool
    test: str
    spellings: list[str]
    """As entries of a baseline."""


class Findings:
    """Keeps only the records that may be cited. The rest wait on disk until their run's last words are in."""

    def __init__(self, gate: Gate, pool: _Pool | None = None) -> None:
        self._gate, self._pool = gate, pool
        self._counts = Counter({verdict.value: 0 for verdict in Verdict})
        self._expectations = (
            pool.expectations if pool else Expectations(gate.assertions.expect, gate.redactor)
        )
        self._prohibitions = [Prohibition(rule) for rule in gate.assertions.forbid]
        self._troubles: Spool[_Trouble] = Spool()
        self._tallies: list[Tally] = []
        self._to_check: Spool[tuple[int, int, int, Json]] = Spool()
        self._failures: list[Case] = []
        self._warnings: list[Case] = []
        self._unlisted: Counter[bool] = Counter()
        """By whether they fail the log."""
        self._passed_over: Counter[str] = Counter()
        self._used: list[Used] = []
        self._used_in_run: defaultdict[str, Counter[str]] = defaultdict(Counter)

    def take(self, entry: Entry[ObservedRecord], given: ObservedRecord | None = None) -> None:
        """Rules are decided on the record as it was `given` to the recorder, if that is at hand."""
        record, rules = given or entry.record, self._gate.assertions
        is_gap, test = isinstance(record, GapRecord), record.test or NO_TEST
        if self._gate.baseline and not is_gap:
            self._used_in_run.setdefault(test, Counter())
        if type(record) is WriteRecord:
            is_troubled = record.verdict is not Verdict.LANDED and record.times > 0
            if self._gate.checks:
                self._to_check.append((len(self._tallies), entry.seq, entry.line, entry.record.json))
        else:
            is_troubled = is_gap or (isinstance(record, BackgroundRecord) and record.failed)
        if not (is_troubled or rules.expect or rules.forbid):
            return
        writes = attempted(record, entry.seq, rules.paths, is_stored=given is None)
        if rules.expect and not is_gap:
            self._expectations.take(entry, record, writes)
        for prohibition in () if is_gap else self._prohibitions:
            prohibition.take(entry, writes)
        if is_troubled:
            is_unobserved = isinstance(record, GapRecord) and not record.not_judged
            wrong = [] if is_unobserved else culprits(record, writes)
            excuse = rules.excuse_for(wrong) if wrong else None
            may_be_ignored = bool(wrong) and not given and rules.might_excuse(wrong, redacts)
            is_unsure = type(record) is WriteRecord and record.verdict is Verdict.INCONCLUSIVE
            excuse = excuse or ("inconclusive" if is_unsure and not self._gate.strict else None)
            seq = entry.seq if can_be_superseded(record) else None
            cited = None if excuse else entry.record
            spellings = list(filter(None, map(entry_for, (cited, record) if cited else ())))
            self._troubles.append(_Trouble(seq, entry.line, excuse, cited, may_be_ignored, test, spellings))

    def close_run(self, run: Run) -> None:
        self._counts.update(run.tally.counts)
        if self._pool:
            self._pool.counts.update(run.tally.counts)
        self._tallies.append(run.tally)
        for trouble in self._troubles:
            if trouble.seq is None or run.tally.is_last_word(trouble.seq):
                self._judge(trouble, run.tally)
        self._used += [Used(test, used, not run.is_open) for test, used in self._used_in_run.items()]
        self._troubles, self._used_in_run = Spool(), defaultdict(Counter)
        self._expectations.close_run(run)
        for prohibition in self._prohibitions:
            prohibition.close_run(run)
        if run.lost_a_failure:
            problem = "its seal counts a write that did not land, and that write's record is missing"
            self._failures.append(Case(f"run at line {run.line}", problem, run.line))

    def result(self, log: str) -> GateResult:
        gate = self._gate
        failures = self._failures + self._rest(fail=True)
        cases = [
            *([] if self._pool else [_writes_case(self._counts, gate)]),
            *(failures or [Case("every write landed" if gate.strict else "no write failed")]),
            *([] if self._pool else self._expectations.cases()),
            *(prohibition.case() for prohibition in self._prohibitions),
        ]
        for path, check in gate.checks.items():
            cases += self._check_cases(path, check) or [Case(f"check {path}")]
        warnings = self._warnings + self._rest(fail=False)
        remarks = [
            f"{counted(number, _REMARKS[what][0])} {_REMARKS[what][1]}"
            for what, number in self._passed_over.items()
        ]
        return GateResult(log, cases, self._counts, remarks, warnings, self._used)

    def _rest(self, *, fail: bool) -> list[Case]:
        number = self._unlisted[fail]
        return [Case("the rest", f"{number:,} more are not listed")] if number else []

    def _judge(self, trouble: _Trouble, tally: Tally) -> None:
        record, passed_over = trouble.record, None
        if record is None:
            self._passed_over[trouble.excuse or ""] += 1
            return
        if isinstance(record, GapRecord) and not record.not_judged:
            passed_over, problem = "gap", "something was not observed"
        elif isinstance(record, GapRecord):
            problem = "it failed out of scope, and was not judged"
        elif isinstance(record, BackgroundRecord):
            problem = "a background call did not land"
        elif trouble.seq is not None and tally.is_corrected(trouble.seq):
            passed_over, problem = "corrected", "did-not-land, though a later write corrected it"
        else:
            passed_over = problem = record.verdict.value
        if trouble.may_be_ignored:
            problem += ". An [[ignore]] may cover it, but names a part of the URL that the log does not keep"
        fails = passed_over == Verdict.DID_NOT_LAND or self._gate.strict
        baseline, test = self._gate.baseline if fails and trouble.spellings else None, trouble.test
        if baseline and baseline.excuses(test, trouble.spellings, self._used_in_run[test]):
            return
        listed = self._failures if fails else self._warnings
        if passed_over and not fails:
            self._passed_over[passed_over] += 1
        elif len(listed) < MAX_LISTED:
            name = record.action or ("gap" if passed_over == "gap" else "write")
            listed.append(Case(name, problem, trouble.line, (record,)))
        else:
            self._unlisted[fails] += 1

    def _check_cases(self, path: str, check: UserCheck) -> list[Case]:
        results = check(json.dumps(view_of(record)) for _, record in self._checked())
        failed = {index: problem for index, problem in enumerate(results) if problem is not None}
        return [
            Case(f"check {path}", failed[index], line, (record,))
            for index, (line, record) in enumerate(self._checked() if failed else ())
            if index in failed
        ]

    def _checked(self) -> Iterator[tuple[int, ObservedRecord]]:
        for run, seq, line, stored in self._to_check:
            if self._tallies[run].is_last_word(seq):
                yield line, cast(ObservedRecord, typed_record(stored))
