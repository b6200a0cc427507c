"""Steps on one browser: each takes its own transactions from the observer, and becomes one record."""

import re
from collections import deque
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from truefact.chrome import wire
from truefact.log.records import Record, step_record
from truefact.log.typed import typed_record
from truefact.steps.page.bracket import Bracket, Past, Plan
from truefact.steps.page.checks import Checker
from truefact.steps.page.evidence import Secrets, masker, page_evidence, wire_evidence
from truefact.steps.page.reader import Reader
from truefact.steps.page.screenshots import Screenshots
from truefact.steps.page.traffic import Traffic
from truefact.watch.evidence import unanswered_evidence
from truefact.watch.observer import Observer
from truefact.watch.transcriber import FindingSink, Transcriber
from truefact_rules.base.recent import Recent
from truefact_rules.base.verdict import Reason, Verdict
from truefact_rules.network.outputs import Background, Excluded, Finding, OutOfScope, Write
from truefact_rules.network.scope import OriginPattern
from truefact_rules.page.account import Account
from truefact_rules.page.causes import request_of
from truefact_rules.page.decide import StepDecision, revise
from truefact_rules.page.reading import Dialog, Input, TabReading

_DIGITS = re.compile(r"\d+")


@dataclass(slots=True, eq=False)
class _Recorded:
    """A finished step that may yet hear more of its writes."""

    record: Record
    seq: int | None
    decision: StepDecision
    unanswered: set[int]
    """The numbers of its requests that had no verdict."""


class Steps:
    """Build it before the observer attaches to any target. One step is open at a time."""

    def __init__(
        self,
        observer: Observer,
        transcriber: Transcriber,
        *,
        api_origins: Iterable[OriginPattern] = (),
        screenshots: Screenshots | None = None,
    ) -> None:
        assert isinstance(observer.sink, FindingSink)
        self.reader = Reader(observer)
        self.open: Bracket | None = None
        self._observer, self._transcriber, self._sink = observer, transcriber, observer.sink
        self._traffic = Traffic(observer)
        self._api_origins = tuple(api_origins)
        self._screenshots = screenshots
        self._input_times: deque[float] = deque(maxlen=200)
        self._claimed: deque[int] = deque(maxlen=1000)
        self._familiar: Recent[tuple[str, str], None] = Recent(512)
        self._refused: Recent[tuple[str, str], int] = Recent(64)
        self._secrets: Secrets = Recent(256)
        self._by_write: Recent[int, _Recorded] = Recent(256)
        self._borrowed: Recent[int, Background] = Recent(64)
        self._awaiting: deque[_Recorded] = deque(maxlen=64)
        observer.sink = self._on_finding
        observer.glance.judges_presses = False
        observer.targets.on_attach.append(self._on_attach)
        self.reader.on_input.append(self._on_input)
        self.reader.on_dialog.append(self._on_dialog)

    @property
    def is_cut_off(self) -> bool:
        return self._observer.connection.closed.is_set()

    async def begin(self, plan: Plan) -> Bracket:
        checker = Checker(self.reader, plan.expect, self._api_origins)
        bracket = Bracket(plan, self._observer, self.reader, self._traffic, checker)
        await bracket.open()
        self._observer.glance.user_acted(bracket.tab)
        self.open = bracket
        return bracket

    async def finish(self, claim: Record | None = None) -> Record:
        """`claim` is the agent's own word. It is stored, and nothing that decides is given it."""
        assert self.open is not None
        bracket = self.open
        account, decision = await bracket.settle(self._past(bracket))
        picture = await self._screenshots.take(self.reader, bracket.tab) if self._screenshots else None
        if picture:  # Answers may have come meanwhile.
            account, decision = bracket.judge(self._past(bracket), account.scene.now)
        return self._record(bracket, account, decision, claim, picture)

    def abandon(self, claim: Record | None = None) -> Record:
        """Record the open step as it stands, with no further look."""
        assert self.open is not None
        return self._record(self.open, *self.open.judge(self._past(self.open)), claim, None)

    def give_up(self) -> None:
        """Drop the open step. Its writes get records of their own."""
        bracket, self.open = self.open, None
        for write in bracket.writes.values() if bracket else ():
            self._pass_on(write)

    def _past(self, bracket: Bracket) -> Past:
        return Past(
            tuple(time for time in self._input_times if time < bracket.began),
            frozenset(self._claimed),
            lambda before, inputs: _control(before, inputs) in self._familiar,
        )

    def _record(
        self,
        bracket: Bracket,
        account: Account,
        decision: StepDecision,
        claim: Record | None,
        picture: Record | None,
    ) -> Record:
        self.open = None
        scene, redactor = account.scene, self._transcriber.recorder.redactor
        own = {write.number for write in decision.writes}
        for write in bracket.writes.values():
            if write.number not in own:
                self._pass_on(write)
        mask = masker(scene, redactor, self._secrets)
        page = page_evidence(scene, redactor, self._secrets) | ({"screenshot": picture} if picture else {})
        if claim:
            claim = {**claim, "message": mask(str(claim.get("message") or ""))}
        decision = replace(
            decision, judgement=replace(decision.judgement, detail=mask(decision.judgement.detail))
        )
        unanswered = account.open_writes()
        name, kind = mask(bracket.plan.name), _kind(bracket.plan, account, decision)
        record = step_record(
            name, decision.judgement, {"page": page}, kind=kind, began=scene.began, agent_claim=claim
        )
        if unanswered:
            record["evidence"]["network"] = unanswered_evidence(unanswered[0])
        requests = (request_of(sent, scene.requests) for sent in unanswered)
        step = _Recorded(record, None, decision, {request.number for request in requests if request})
        control = _control(scene.before, scene.inputs)
        stored = self._store(step, self._links(decision, control))
        self._learn(account, decision, control, step)
        return stored

    def _learn(
        self, account: Account, decision: StepDecision, control: tuple[str, str], step: _Recorded
    ) -> None:
        own = account.own_requests()
        self._claimed.extend(request.number for request in own)
        if step.unanswered:
            self._awaiting.append(step)
        sent_late = any(not each.is_read and not account.scene.is_prompt(each.began) for each in own)
        if decision.judgement.verdict is Verdict.LANDED and not sent_late and account.scene.inputs:
            self._familiar.put(control, None)
        else:
            self._familiar.pop(control, None)
        if decision.judgement.reason is Reason.VALIDATION_ERROR and step.seq is not None:
            self._refused.put(control, step.seq)

    def _links(self, decision: StepDecision, control: tuple[str, str]) -> Record:
        """A step that repeats an earlier failure supersedes it; one that resubmits its form corrects it."""
        links: Record = {}
        earlier = (self._sink.seq_of(write.number) for write in decision.writes)
        if (repeated := next((seq for seq in earlier if seq is not None), None)) is not None:
            links["supersedes"] = repeated
        if decision.judgement.verdict is Verdict.LANDED:
            corrected = [self._sink.seq_of(number) for write in decision.writes for number in write.corrects]
            seqs = [seq for seq in (*corrected, self._refused.pop(control, None)) if seq is not None]
            links |= {"corrects": seqs[0]} if seqs else {}
            links |= {"alsoCorrects": seqs[1:]} if seqs[1:] else {}
        return links

    def _store(self, step: _Recorded, links: Record) -> Record:
        decision, judgement = step.decision, step.decision.judgement
        record = step.record | links
        record |= {
            "verdict": judgement.verdict.value,
            "reason": judgement.reason.code,
            "why": judgement.why,
            "retryable": judgement.retryable,
            "mayHaveApplied": decision.may_have_applied,
            "possibleDuplicate": any(write.possible_duplicate for write in decision.writes),
            "evidence": record["evidence"]
            | wire_evidence(decision, keep_messages=self._transcriber.keep_messages),
        }
        stored = self._transcriber.append(record, decision.write)
        step.seq = stored.get("seq")
        unlanded = [write for write in decision.writes if write.judgement.verdict is not Verdict.LANDED]
        for write in decision.writes:
            self._by_write.put(write.number, step)
            # Another step may stand in for this one only by redoing all that was wrong with it.
            self._sink.remember(write.number, typed_record(stored) if unlanded == [write] else None)
        return stored

    def _on_finding(self, finding: Finding) -> None:
        bracket = self.open
        if bracket and isinstance(finding, Background) and bracket.may_have_caused(finding):
            self._borrowed.put(finding.call.number, finding)
            finding = finding.call
        if isinstance(finding, Write):
            latest = request_of(finding.attempts[-1].sent, self._traffic.requests()) if bracket else None
            if bracket and latest and latest.number >= bracket.first_request:
                bracket.writes[finding.number] = finding
            else:
                self._pass_on(finding)
            return
        if bracket and isinstance(finding, OutOfScope):
            bracket.out_of_scope.append(finding.sent)
        elif bracket and isinstance(finding, Excluded):
            bracket.excluded.append(finding.sent)
        elif bracket and isinstance(finding, Background):
            bracket.writes.pop(finding.call.number, None)
        self._sink(finding)

    def _pass_on(self, write: Write) -> None:
        """More news of a finished step's write supersedes that step. Any other write gets its own record."""
        step = self._by_write.get(write.number) or self._awaiting_step(write)
        if step is None:
            borrowed = self._borrowed.pop(write.number, None)
            self._sink(borrowed if borrowed and borrowed.call is write else write)
            return
        step.decision = revise(step.decision, write, others_open=bool(step.unanswered))
        self._store(step, {} if step.seq is None else {"supersedes": step.seq})

    def _awaiting_step(self, write: Write) -> _Recorded | None:
        if not self._awaiting:
            return None
        requests = self._traffic.requests()
        numbers = {found.number for each in write.attempts if (found := request_of(each.sent, requests))}
        step = next((step for step in self._awaiting if step.unanswered & numbers), None)
        if step:
            step.unanswered -= numbers
            if not step.unanswered:
                self._awaiting.remove(step)
        return step

    def _on_input(self, heard: Input) -> None:
        self._input_times.append(heard.began)
        if self.open and heard.began >= self.open.began - 0.005:
            self.open.hear(heard)

    def _on_dialog(self, tab: str, dialog: Dialog) -> None:
        if self.open:
            self.open.dialogs.append((tab, dialog))

    def _on_attach(self, attached: wire.Attached) -> None:
        info = attached.target_info
        if self.open and info.type == "page":
            self.open.tab_opened(info.target_id, info.opener_id)


def _control(before: TabReading | None, inputs: Sequence[Input]) -> tuple[str, str]:
    """What the step used, and on which page."""
    url = before.url.partition("?")[0] if before else ""
    used = [each for each in inputs if each.type == "click"] or inputs
    return url, _DIGITS.sub("0", used[-1].label if used else "")


def _kind(plan: Plan, account: Account, decision: StepDecision) -> str:
    """Whatever it was called, a step that sent a write counts as one."""
    if decision.writes or account.open_writes():
        return "write"
    if plan.kind == "auto":
        return "write" if decision.judgement.verdict is Verdict.DID_NOT_LAND else "read"
    return plan.kind
