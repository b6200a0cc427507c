"""Judging one log: its integrity, its writes by their last word, and the user's rules and checks."""

import json
import tempfile
from collections import Counter
from collections.abc import Iterator
from typing import IO, cast

from msgspec import Struct

from truefact.base.printable import counted
from truefact.log.integrity import Integrity
from truefact.log.reader import Entry, LogReader, Run
from truefact.log.records import BackgroundRecord, GapRecord, ObservedRecord, UnjudgedRecord, WriteRecord
from truefact.log.requests import requests_of, targets_of
from truefact.log.typed import typed_record
from truefact.reports.assertions.checks import UserCheck, view_of
from truefact_rules.base.blanks import OMITTED, has_blanks, is_folded_url
from truefact_rules.base.verdict import Verdict
from truefact_rules.checks.assertions import (
    Assertions,
    Attempted,
    ExpectRule,
    Selector,
    shortfall,
    times_landed,
)

_Matches = list[tuple[Attempted, Entry[ObservedRecord]]]


class Gate(Struct, frozen=True):
    assertions: Assertions
    checks: dict[str, UserCheck]
    strict: bool = False
    allow_empty: bool = False
    allow_open: bool = False


class Case(Struct, frozen=True):
    """One thing that was checked. It failed if it has a `problem`."""

    name: str
    problem: str | None = None
    line: int | None = None
    evidence: tuple[ObservedRecord, ...] = ()


class GateResult(Struct, frozen=True):
    log: str
    cases: list[Case]
    counts: dict[str, int]
    remarks: list[str]
    warnings: list[Case] = []
    """Failures that only `--strict` fails on, and that are shown all the same."""

    @property
    def failures(self) -> list[Case]:
        return [case for case in self.cases if case.problem]


def judge_log(reader: LogReader, gate: Gate) -> GateResult:
    integrity = Integrity(reader)
    with tempfile.SpooledTemporaryFile(8 << 20, "w+", encoding="utf-8") as spool:
        findings = _Findings(gate, spool)
        for item in integrity.sound_part(reader):
            if isinstance(item, Run):
                findings.close_run(item)
            elif isinstance(item.record, ObservedRecord):
                findings.take(item)
        if flaw := integrity.flaw:
            return GateResult(reader.name, [Case("chain", str(flaw), flaw.line)], {}, [])
        cases = [Case("chain"), _seal_case(integrity, gate), *findings.cases()]
    remarks = [str(integrity.unsealed)] if integrity.unsealed and gate.allow_open else []
    return GateResult(
        reader.name,
        cases,
        findings.counts,
        [*remarks, *findings.remarks(), *integrity.remarks],
        findings.warnings,
    )


def _seal_case(integrity: Integrity, gate: Gate) -> Case:
    if gate.allow_open:
        return Case("seal")
    if flaw := integrity.unsealed:
        return Case("seal", f"{flaw}. --allow-open accepts that", flaw.line)
    return Case("seal", None if integrity.runs else "the log holds no run at all")


class _Findings:
    """Keeps only the records that may be cited. Writes wait on disk for the checks, which see last words."""

    def __init__(self, gate: Gate, spool: IO[str]) -> None:
        self.counts = dict.fromkeys((verdict.value for verdict in Verdict), 0)
        self.warnings: list[Case] = []
        self._gate = gate
        self._spool = spool
        self._troubled: list[Entry[ObservedRecord]] = []
        self._failures: list[Case] = []
        self._passed_over: Counter[str] = Counter()
        self._superseded: set[int] = set()
        self._run_writes: list[int] = []
        rules = (*gate.assertions.expect, *gate.assertions.forbid)
        self._matches: dict[Selector, _Matches] = {rule: [] for rule in rules}
        self._unsure: dict[Selector, _Matches] = {rule: [] for rule in rules}
        self._only_counted = 0
        self._lists_unjudged = False

    def take(self, entry: Entry[ObservedRecord]) -> None:
        record = entry.record
        if type(record) is WriteRecord:
            is_troubled = record.verdict is not Verdict.LANDED
            if self._gate.checks:
                self._run_writes.append(entry.seq)
                self._spool.write(json.dumps([entry.seq, entry.line, record.json]) + "\n")
        else:
            is_troubled = isinstance(record, GapRecord) or (
                isinstance(record, BackgroundRecord) and record.failed
            )
            self._lists_unjudged |= isinstance(record, UnjudgedRecord)
        if is_troubled:
            self._troubled.append(entry)
        if self._matches and not isinstance(record, GapRecord):
            for write in _attempted(entry):
                for rule, matches in self._matches.items():
                    if rule.matches(write):
                        matches.append((write, entry))
                    elif rule.might_match(write, _redacts):
                        self._unsure[rule].append((write, entry))

    def close_run(self, run: Run) -> None:
        for verdict, number in run.tally.counts.items():
            self.counts[verdict] += number
        self._superseded.update(seq for seq in self._run_writes if not run.tally.is_last_word(seq))
        self._run_writes.clear()
        for entry in filter(_stands, self._troubled):
            self._judge(entry)
        self._troubled.clear()
        if self._gate.assertions.forbid and run.seal and not self._lists_unjudged:
            self._only_counted += sum((*run.seal.excluded.values(), *(run.seal.out_of_scope or {}).values()))
        self._lists_unjudged = False
        if run.lost_a_failure:
            problem = "its seal counts a write that did not land, and that write's record is missing"
            self._failures.append(Case(f"run at line {run.line}", problem, run.line))

    def cases(self) -> Iterator[Case]:
        gate = self._gate
        empty = not any(self.counts.values()) and not gate.allow_empty
        yield Case("writes seen", "the log holds no writes. --allow-empty accepts that" if empty else None)
        yield from self._failures or [Case("every write landed" if gate.strict else "no write failed")]
        named = {rule.name: rule for rule in gate.assertions.expect if rule.name}
        for rule in gate.assertions.expect:
            yield self._expect_case(rule, named.get(rule.after))
        yield from map(self._forbid_case, gate.assertions.forbid)
        for path, check in gate.checks.items():
            yield from self._check_cases(path, check) or [Case(f"check {path}")]

    def remarks(self) -> list[str]:
        wording = {
            "ignored": ("failure", "ignored by rule"),
            "corrected": ("failure", "corrected by a later write; --strict fails on that"),
            "inconclusive": ("write", "inconclusive; --strict fails on that"),
            "gap": ("gap", "in observation; --strict fails on that"),
        }
        remarks = [
            f"{counted(number, wording[what][0])} {wording[what][1]}"
            for what, number in self._passed_over.items()
        ]
        if self._only_counted:
            requests = counted(self._only_counted, "request")
            remarks.append(f"an earlier release only counted {requests}, which [[forbid]] cannot see")
        return remarks

    def _judge(self, entry: Entry[ObservedRecord]) -> None:
        record = entry.record
        passed_over = None
        if isinstance(record, GapRecord) and not record.not_judged:
            passed_over, problem = "gap", "something was not observed"
        elif self._gate.assertions.excuses(_culprits(entry)):
            self._passed_over["ignored"] += 1
            return
        elif isinstance(record, GapRecord):
            problem = "it failed out of scope, and was not judged"
        elif isinstance(record, BackgroundRecord):
            problem = "a background call did not land"
        elif entry.run.tally.is_corrected(entry.seq):
            passed_over, problem = "corrected", "did-not-land, though a later write corrected it"
        else:
            passed_over = problem = record.verdict.value
        if passed_over != "gap" and self._gate.assertions.might_excuse(_culprits(entry), _redacts):
            problem += ". An [[ignore]] may cover it, but names a part of the URL that the log does not keep"
        name = record.action or ("gap" if passed_over == "gap" else "write")
        case = Case(name, problem, entry.line, (record,))
        if passed_over == Verdict.DID_NOT_LAND or self._gate.strict:
            self._failures.append(case)
        elif passed_over:
            self._passed_over[passed_over] += 1
        else:
            self.warnings.append(case)

    def _expect_case(self, rule: ExpectRule, after: ExpectRule | None) -> Case:
        matched, unsure = (_judged(each[rule]) for each in (self._matches, self._unsure))
        earlier, maybe_earlier = (
            _judged(each[after]) if after else [] for each in (self._matches, self._unsure)
        )
        problem = shortfall(rule, _sent(matched), _sent(earlier))
        at_most = shortfall(rule, _sent(matched + unsure), _sent(earlier + maybe_earlier))
        if bool(problem) != bool(at_most) or (problem and times_landed(_sent(unsure)) and not matched):
            return _undecidable(f"expect {rule}", unsure or maybe_earlier)
        return _rule_case(f"expect {rule}", problem, matched)

    def _forbid_case(self, rule: Selector) -> Case:
        """What was sent stays sent, even if only a record that was superseded shows it."""
        matched, unsure = (_standing(each[rule]) or each[rule][-1:] for each in (self._matches, self._unsure))
        if unsure and not matched:
            return _undecidable(f"forbid {rule}", unsure)
        times = counted(sum(write.times for write, _ in matched), "time")
        return _rule_case(f"forbid {rule}", f"it was attempted {times}" if matched else None, matched)

    def _check_cases(self, path: str, check: UserCheck) -> list[Case]:
        results = check(json.dumps(view_of(record)) for _, record in self._last_words())
        failed = {index: problem for index, problem in enumerate(results) if problem is not None}
        return [
            Case(f"check {path}", failed[index], line, (record,))
            for index, (line, record) in enumerate(self._last_words() if failed else ())
            if index in failed
        ]

    def _last_words(self) -> Iterator[tuple[int, ObservedRecord]]:
        self._spool.seek(0)
        for seq, line, record in map(json.loads, self._spool):
            if seq not in self._superseded:
                yield line, cast(ObservedRecord, typed_record(record))


def _stands(entry: Entry[ObservedRecord]) -> bool:
    if not isinstance(entry.record, WriteRecord | BackgroundRecord | UnjudgedRecord):
        return True
    return entry.run.tally.is_last_word(entry.seq) and entry.record.times > 0


def _standing(matches: _Matches) -> _Matches:
    return [(write, entry) for write, entry in matches if _stands(entry)]


def _judged(matches: _Matches) -> _Matches:
    return [(write, entry) for write, entry in _standing(matches) if entry.record.kind != "unjudged"]


def _sent(matches: _Matches) -> list[Attempted]:
    return [write for write, _ in matches]


def _redacts(text: str) -> bool:
    from truefact.log.redact import is_redacted

    return is_redacted(text)


def _undecidable(name: str, unsure: _Matches) -> Case:
    write = unsure[0][0]
    stored = next((url for _, url in write.targets if has_blanks(url)), write.action)
    is_folded = is_folded_url(stored) or write.operation == OMITTED
    cause = "stands for requests too many to list" if is_folded else "is stored in part only, after redaction"
    problem = (
        f"cannot be decided: {stored[:200]} {cause}, and may match. "
        "Select by a part of the URL that the log keeps, such as */users/*"
    )
    return _rule_case(name, problem, unsure)


def _rule_case(name: str, problem: str | None, matched: _Matches) -> Case:
    if problem is None:
        return Case(name)
    evidence = {entry.line: entry.record for _, entry in matched}
    return Case(name, problem, next(iter(evidence), None), tuple(evidence.values()))


def _attempted(entry: Entry[ObservedRecord]) -> list[Attempted]:
    record = entry.record
    requests = requests_of(record)
    if record.kind in ("nav", "read"):  # The page load of a `nav` is no write, though a form it sent is.
        requests = [request for request in requests if request.method not in ("", "GET")]
    elif not requests:
        return [Attempted(record.action, record.verdict, (record.timestamp, entry.seq, 0))]
    return [
        Attempted(
            record.action,
            request.verdict or record.verdict,
            (
                (request.attempts[-1].started_at if request.attempts else "") or record.timestamp,
                entry.seq,
                index,
            ),
            tuple(targets_of(request)),
            request.operation or "",
            record.times,
        )
        for index, request in enumerate(requests)
    ]


def _culprits(entry: Entry[ObservedRecord]) -> list[Attempted]:
    """What an `ignore` must cover: each request that went wrong, and the step if none is its reason."""
    record, attempted = entry.record, _attempted(entry)
    culprits = [write for write in attempted if write.verdict != Verdict.LANDED]
    if culprits and any(request.reason in (None, record.reason) for request in requests_of(record)):
        return culprits
    return [*culprits, Attempted(record.action, record.verdict, attempted[0].order)]
