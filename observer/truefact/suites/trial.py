"""Whether a test's writes fail it, by the same gate as `assert`, and the words for that."""

import os
from collections import defaultdict
from collections.abc import Iterator

from msgspec import Struct
from msgspec.structs import replace

from truefact.base.errors import TrueFactError
from truefact.base.printable import printable
from truefact.log.recorder import Recorder
from truefact.log.records import GapRecord, Json, WriteRecord
from truefact.log.wording import record_line
from truefact.reports.assertions.baseline import NO_TEST, Used
from truefact.reports.assertions.cases import Case, GateResult
from truefact.reports.assertions.gate import Gate, judge_records
from truefact.reports.assertions.rule_file import assertions_of
from truefact.suites.ledger import NOT_WATCHED, Entry, Test
from truefact.suites.summary import Part
from truefact.watch.evidence import server_message
from truefact_rules.base.verdict import Reason, Verdict

_RECORDS_SHOWN = 10
_LOSSES = {each.code for each in (Reason.NOT_KEPT, Reason.MAYBE_NOT_KEPT, Reason.SENT_EMPTY)}
# The server or the form said no. A test should not be marked as wanting a crash, or a verdict in doubt.
_REFUSALS = {"rejected", "denied", "error-reply", "form-error", "validation-error", "sign-in-failed"}
_HINTS = {
    "pytest": ("mark it with @pytest.mark.truefact_refused", "--truefact-jsonl DIR"),
    "playwright": ("give it { tag: '@truefact-refused' }", "truefactOptions.jsonl"),
}


class Options(Struct, frozen=True):
    suite: str
    runner: str
    report: bool
    temporary: bool


class Trial:
    """Each failure is told once: when the test's body ends, or its fixtures do, or else the run does."""

    def __init__(self, recorder: Recorder, gate: Gate, options: Options) -> None:
        self.strict, self.options = gate.strict, options
        self._recorder = recorder
        # What the whole suite must send is not asked of each test, but a refusal that it wants is excused.
        wanted = [
            replace(rule, count=None, min=0, max=None, name="", after="")
            for rule in gate.assertions.expect
            if rule.verdict != (Verdict.LANDED,) and rule.bounds[1] != 0
        ]
        self._gate = replace(gate, assertions=replace(gate.assertions, expect=tuple(wanted)))
        self._would_fail: defaultdict[str, list[str]] = defaultdict(list)

    def check(self, test: Test, rules: Json, unanswered: list[str]) -> str:
        """What fails a test whose body has ended."""
        try:
            test.rules = assertions_of(rules, "this test")
        except TrueFactError as error:
            self._untold(test)  # The rule may have been meant to excuse them.
            return self._told(test, [Case("rules", str(error))])
        cases = self._untold(test, with_expectations=not test.is_unwatched)
        return self._told(test, cases + [Case(name, "it had no answer in time") for name in unanswered])

    def conclude(self, test: Test) -> str:
        """What else does. Only the records that the summary may need are then kept."""
        problem = self._told(test, self._untold(test))
        test.entries = [entry for entry in test.entries if _is_notable(entry)]
        test.calls.clear()
        return problem

    def summed_up(self, tests: list[Test]) -> Part:
        recorder, baseline = self._recorder, self._gate.baseline
        part = Part(self.options.report, recorder.tally.counts, recorder.tally.read_back)
        part.baseline = (os.path.abspath(baseline.path), baseline.is_updating) if baseline else None
        for test in tests:
            name = printable(test.name or NO_TEST, 200)
            if late := self._told(test, self._untold(test)):
                part.problems += [f"After {name} had ended:" if test.name else "Before the first test:"]
                part.problems += late.splitlines()
            result = self._judged(test)
            used = result.used[0].entries if result.used else {}
            is_written = baseline and baseline.is_updating  # A file that is committed must hold no secret.
            key = (recorder.redactor.scrub_test if is_written else str)(test.name or NO_TEST)
            part.used.append(Used(key, used, test.has_passed and not test.is_unwatched))
            for kind, entry in self._listed(test, result):
                line = name if kind == "unwatched" else f"{self._line(entry)}  ({name})"
                part.lists.setdefault(kind, []).append(line)
        part.would_fail = self._would_fail
        return part

    def _listed(self, test: Test, result: GateResult) -> Iterator[tuple[str, Entry]]:
        """The records that are worth a look though they failed no test, each with its list."""
        doubted = {record.seq for case in result.warnings for record in case.evidence}
        for entry in test.entries:
            record = entry.record
            if record.seq in test.told:
                continue
            if isinstance(record, GapRecord):
                yield "unwatched" if record.reason == NOT_WATCHED else "doubts", entry
            elif record.seq in doubted:
                yield "doubts", entry
            elif type(record) is WriteRecord and entry.stands(self._recorder.tally):
                if record.possible_duplicate:
                    yield "duplicates", entry
                if record.reason in _LOSSES or record.verdict is Verdict.INCONCLUSIVE:
                    yield "losses" if record.reason in _LOSSES else "doubts", entry

    def _judged(self, test: Test) -> GateResult:
        gate = replace(self._gate, assertions=test.rules + self._gate.assertions)
        records = [(entry.given, entry.record) for entry in test.entries]
        return judge_records(records, self._recorder.tally, gate)

    def _untold(self, test: Test, *, with_expectations: bool = False) -> list[Case]:
        untold = []
        for case in [] if test.is_off else self._judged(test).failures:
            if case.is_rule and case.name.startswith("expect "):
                is_due = with_expectations
            else:
                is_due = any(not {each.seq, each.supersedes} & test.told for each in case.evidence)
            if is_due:
                untold.append(case)
        test.told.update(each.seq for case in untold for each in case.evidence if each.seq is not None)
        return untold

    def _told(self, test: Test, cases: list[Case]) -> str:
        """The text of its failure. In a report, that waits for the summary."""
        lines = [line for case in cases for line in self._described(case, test)]
        if self.options.report:
            if lines:
                self._would_fail[printable(test.name or NO_TEST, 200)] += lines
            return ""
        marker, keeping = _HINTS[self.options.runner]
        failed = [case.evidence[0] for case in cases if case.problem in list(Verdict)]
        if any(record.reason in _REFUSALS for record in failed):
            lines.append(f"If the test wants that refusal, {marker}.")
        if failed and self._recorder.path and not self.options.temporary:
            lines.append(
                printable(f"For the evidence: truefact explain {self._recorder.path} {failed[0].seq}")
            )
        elif failed:
            lines.append(f"For the evidence, keep a log with {keeping}, and give it to `truefact explain`.")
        return "\n".join(lines)

    def _described(self, case: Case, test: Test) -> Iterator[str]:
        is_brief = self.options.report and case.evidence and not case.is_rule
        if not is_brief:
            yield "  " * self.options.report + printable(f"{case.name}: {case.problem}", 4000)
        cited = [entry for entry in test.entries if any(entry.record is each for each in case.evidence)]
        for entry in cited[:_RECORDS_SHOWN]:
            yield f"  {self._line(entry)}"
            if entry.call and not self.options.report:
                step = self._recorder.redactor.scrub(entry.call.described(with_code=True))
                yield f"  step: {printable(step, 300)}"

    def _line(self, entry: Entry) -> str:
        message = server_message(entry.finding, self._recorder.redactor.scrub)
        return record_line(entry.record, colour=False, message=message)


def _is_notable(entry: Entry) -> bool:
    record = entry.record
    if isinstance(record, WriteRecord):
        return record.verdict is not Verdict.LANDED or record.possible_duplicate
    return isinstance(record, GapRecord) or record.verdict is Verdict.DID_NOT_LAND
