"""Whether a test's writes fail it, by the same gate as `assert`, and the words for that."""

from collections.abc import Sequence

from msgspec.structs import replace

from truefact.base.errors import TrueFactError
from truefact.base.printable import printable
from truefact.log.recorder import Recorder
from truefact.log.records import GapRecord, Json, WriteRecord
from truefact.log.wording import record_line, request_subject
from truefact.reports.assertions.cases import Case, GateResult
from truefact.reports.assertions.gate import Gate, judge_records
from truefact.reports.assertions.rule_file import assertions_of
from truefact.suites.ledger import Entry, Test
from truefact.suites.steps import Call, step_before
from truefact.watch.evidence import sent_evidence, server_message
from truefact_rules.base.verdict import Reason, Verdict
from truefact_rules.checks.assertions import Assertions
from truefact_rules.traffic.outputs import Sent

_RECORDS_SHOWN = 10
_LOSSES = {each.code for each in (Reason.NOT_KEPT, Reason.MAYBE_NOT_KEPT, Reason.SENT_EMPTY)}


class Trial:
    """Each failure is told once: when the test's body ends, or its fixtures do, or else the run does."""

    def __init__(self, recorder: Recorder, shared: Assertions, *, strict: bool) -> None:
        self.strict = strict
        self._recorder = recorder
        # What the whole suite must send is not asked of each test, but a refusal that it wants is excused.
        wanted = [
            replace(rule, count=None, min=0, max=None, name="", after="")
            for rule in shared.expect
            if rule.verdict != (Verdict.LANDED,) and rule.bounds[1] != 0
        ]
        self._shared = Assertions(tuple(wanted), shared.forbid, shared.ignore)
        self._losses: list[tuple[int | None, str]] = []
        self._doubts: list[tuple[int | None, str]] = []

    def check(self, test: Test, rules: Json, calls: Sequence[Call], hint: str) -> list[str]:
        """What fails a test whose body has ended."""
        try:
            test.rules = assertions_of(rules, "this test")
        except TrueFactError as error:
            self._untold(test)  # The rule may have been meant to excuse them.
            return [printable(error)]
        return self._worded(self._untold(test, with_expectations=True), test, calls, hint)

    def conclude(self, test: Test, calls: Sequence[Call] = (), hint: str = "") -> list[str]:
        """What else does. Its records are then let go."""
        problems = self._worded(self._untold(test), test, calls, hint)
        doubted = {record.seq for case in self._judged(test).warnings for record in case.evidence}
        for entry in test.entries:
            record = entry.record
            is_unsure = type(record) is WriteRecord and record.verdict is Verdict.INCONCLUSIVE
            is_gap = isinstance(record, GapRecord)
            is_loss = type(record) is WriteRecord and record.reason in _LOSSES
            if record.seq not in test.told and (is_loss or is_unsure or is_gap or record.seq in doubted):
                where = f"  ({printable(test.name, 200)})" if test.name else ""
                listed = self._losses if is_loss else self._doubts
                listed.append((None if is_gap else record.seq, self._line(entry) + where))
        test.entries.clear()
        return problems

    @property
    def doubts(self) -> list[str]:
        """The records that fail no test, and yet are not landed. Losses come first."""
        tally = self._recorder.tally
        return [line for seq, line in self._losses + self._doubts if seq is None or tally.is_last_word(seq)]

    def name_of(self, sent: Sent) -> str:
        return request_subject(sent_evidence(sent, self._recorder.redactor.scrub))

    def _judged(self, test: Test) -> GateResult:
        recorder = self._recorder
        gate = Gate(
            test.rules + self._shared, strict=self.strict, allow_empty=True, redactor=recorder.redactor
        )
        return judge_records([(entry.given, entry.record) for entry in test.entries], recorder.tally, gate)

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

    def _worded(self, cases: list[Case], test: Test, calls: Sequence[Call], hint: str) -> list[str]:
        lines = [line for case in cases for line in self._described(case, test, calls)]
        is_refused = any(case.problem == Verdict.DID_NOT_LAND for case in cases)
        return [*lines, hint] if hint and is_refused else lines

    def _described(self, case: Case, test: Test, calls: Sequence[Call]) -> list[str]:
        lines = [printable(f"{case.name}: {case.problem}", 4000)]
        cited = [entry for entry in test.entries if any(entry.record is each for each in case.evidence)]
        for entry in cited[:_RECORDS_SHOWN]:
            lines.append(f"  {self._line(entry)}")
            if step := step_before(entry.began, calls):
                lines.append(f"  step: {self._recorder.redactor.scrub(step)}")
        return lines

    def _line(self, entry: Entry) -> str:
        message = server_message(entry.finding, self._recorder.redactor.scrub)
        return record_line(entry.record, colour=False, message=message)
