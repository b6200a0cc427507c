"""Steps that start from a call. One is open at a time, and its record takes in the writes that it sent."""

import math
from pathlib import Path

from truefact.log.records import AgentClaim, JudgedRecord, ScreenshotEvidence
from truefact.steps.engine.bracket import Bracket, Plan
from truefact.steps.engine.records import StepRecords
from truefact.steps.engine.routing import StepRouter
from truefact.steps.page.reader import Reader
from truefact.watch.observer import Observer
from truefact_rules.base.recent import Recent
from truefact_rules.base.verdict import Reason, Routine, Verdict
from truefact_rules.steps.step import CLOCK_GRAIN_S, control_of
from truefact_rules.traffic.outputs import Background, Finding, Write


class CalledSteps(StepRouter):
    def __init__(self, observer: Observer, records: StepRecords, screenshots: Path | None) -> None:
        super().__init__(Reader(observer, screenshots=screenshots), records)
        observer.engine.leave_presses(lambda _: None)  # A step is judged whatever it sends.
        self.open: Bracket | None = None
        self._familiar: Recent[str, None] = Recent(512)
        self._borrowed: Recent[int, Background] = Recent(64)

    async def begin(self, plan: Plan) -> Bracket:
        bracket = Bracket(plan, self.reader, self._familiar)
        await bracket.open()
        self._observer.pages.before_press(bracket.tab)
        self.open = bracket
        return bracket

    async def finish(self, claim: AgentClaim | None, *, wait: bool) -> JudgedRecord:
        """Without `wait`, the open step is recorded as it stands, with no further look."""
        bracket, picture = self.open, None
        assert bracket is not None
        bracket.acted = bracket.now()
        if wait:
            await bracket.settle()
            known = dict(bracket.writes)
            if bracket.decision.writes and bracket.decision.judgement.verdict is not Verdict.DID_NOT_LAND:
                await self._observer.pages.flush(patience=0)  # For what plain watch makes of the page.
            picture = await self.reader.photograph(bracket.tab)
            if bracket.writes != known:
                bracket.judge(bracket.effects.step.now)
        else:
            bracket.judge(bracket.now())
        return self._record(bracket, claim, picture)

    def close(self, taken: frozenset[int] = frozenset()) -> None:
        """The open step's writes get records of their own, but for those that its record has `taken`."""
        bracket, self.open = self.open, None
        for write in bracket.writes.values() if bracket else ():
            if write.number not in taken:
                self._on_write(write)

    def _record(
        self, bracket: Bracket, claim: AgentClaim | None, picture: ScreenshotEvidence | None
    ) -> JudgedRecord:
        effects, decision, kind = bracket.effects, bracket.decision, bracket.plan.kind
        observed, verdict = effects.step, decision.judgement.verdict
        self.close(frozenset(write.number for write in decision.writes))
        own, control = effects.own_requests(), control_of(observed.before, observed.inputs)
        for request in own:
            request.is_claimed = True
        sent_late = any(not each.is_read and not observed.is_prompt(each.began) for each in own)
        if verdict is Verdict.LANDED and not sent_late and observed.inputs:
            self._familiar.put(control, None)
        else:
            self._familiar.pop(control, None)
        if decision.writes or decision.unanswered:  # Whatever it was called.
            kind = "write"
        elif kind == "auto":
            kind = "write" if verdict is Verdict.DID_NOT_LAND else "read"
        is_of_a_form = verdict is Verdict.LANDED or decision.judgement.reason is Reason.VALIDATION_ERROR
        name, form = bracket.plan.name, control if is_of_a_form else ""
        return self._records.step(name, observed, decision, form, picture, kind=kind, claim=claim)

    def _at(self, tab: str, time: float = math.inf) -> Bracket | None:
        return self.open if self.open and time >= self.open.began - CLOCK_GRAIN_S else None

    def _on_finding(self, finding: Finding) -> None:
        if isinstance(finding, Background) and finding.routine is Routine.START_UP:
            # A popup may be opened just to send what it sends as it starts.
            call = finding.call
            if call.number in self._borrowed or (self.open and self.open.opened.get(call.sent.source.tab)):
                self._borrowed.put(call.number, finding)
                finding = call
        super()._on_finding(finding)

    def _on_write(self, write: Write) -> None:
        if bracket := self._behind(write.attempts[-1].sent):
            bracket.writes[write.number] = write
        elif not self._records.revise(write):
            borrowed = self._borrowed.pop(write.number, None)
            self._records.sink(borrowed if borrowed and borrowed.call is write else write)
