"""The records of steps, and which of them supersedes or corrects which."""

from dataclasses import dataclass

from msgspec.structs import replace

from truefact.log.records import STEP_KINDS, AgentClaim, Evidence, JudgedRecord, ScreenshotEvidence
from truefact.steps.engine.evidence import Secrets, page_evidence
from truefact.watch.evidence import network_evidence, transaction_evidence, unanswered_evidence, write_record
from truefact.watch.transcriber import FindingSink, Transcriber
from truefact_rules.base.recent import Recent
from truefact_rules.base.verdict import Verdict
from truefact_rules.steps.decide import StepDecision
from truefact_rules.steps.step import ObservedStep
from truefact_rules.traffic.outputs import Sent, Write

_MAX_TRANSACTIONS = 50
_MAX_REFUSALS = 100


@dataclass(slots=True, eq=False)
class _FinishedStep:
    """A finished step that may yet hear more of its writes."""

    record: JudgedRecord
    decision: StepDecision
    seq: int | None = None


class StepRecords:
    """A `form` is the same for each attempt at one form. The first attempt to land corrects its refusals."""

    def __init__(self, transcriber: Transcriber, sink: FindingSink) -> None:
        self.sink, self._transcriber = sink, transcriber
        self._keeps_messages = transcriber.keep_messages is not False  # The page's text is stored anyway.
        self.secrets = Secrets(transcriber.recorder.redactor)
        self.refusals: Recent[str, list[int]] = Recent(256)
        self._by_write: Recent[int, _FinishedStep] = Recent(256)
        self._by_unanswered: Recent[tuple[float, str], _FinishedStep] = Recent(256)

    def step(
        self,
        name: str,
        observed: ObservedStep,
        decision: StepDecision,
        form: str,
        picture: ScreenshotEvidence | None,
        *,
        frame: Sent | None = None,
        kind: str = "write",
        claim: AgentClaim | None = None,
    ) -> JudgedRecord:
        """`claim` is the agent's own word. It is stored, and nothing that decides is given it."""
        mask, unanswered = self.secrets.mask(observed), frame or next(iter(decision.unanswered), None)
        masked = tuple(replace(each, detail=mask(each.detail)) for each in decision.evidence)
        decision = replace(decision, evidence=masked)
        judgement = decision.judgement
        evidence = Evidence(
            page=page_evidence(observed, self.secrets, picture),
            network=unanswered_evidence(unanswered) if unanswered else None,
        )
        claim = claim and replace(claim, message=mask(claim.message))
        record = STEP_KINDS[kind].of(mask(name), judgement, evidence, began=observed.began, agent_claim=claim)
        step = _FinishedStep(record, decision)
        for each in decision.unanswered:
            self._by_unanswered.put(_identity(each), step)
        # A step that repeats an earlier failure supersedes it.
        step.seq = next(iter(self._seqs([write.number for write in decision.writes])), None)
        mended = self._seqs([number for write in decision.writes for number in write.corrects])
        is_landed = judgement.verdict is Verdict.LANDED
        stored = self._store(step, [*mended, *self.refusals.pop(form, [])] if is_landed else [])
        if form and stored.verdict is Verdict.DID_NOT_LAND and stored.seq is not None:
            self.refusals.put(form, [*self.refusals.get(form, []), stored.seq][-_MAX_REFUSALS:])
        return stored

    def write(
        self, write: Write, observed: ObservedStep, form: str, picture: ScreenshotEvidence | None
    ) -> None:
        """A write's own record, with what the page showed."""
        record = write_record(write, keep_messages=self._keeps_messages)
        if observed.before or observed.after:
            shown = page_evidence(observed, self.secrets, picture)
            record = replace(record, evidence=replace(record.evidence, page=shown))
        is_landed = write.judgement.verdict is Verdict.LANDED
        self.sink.record(write, record, self.refusals.pop(form, []) if is_landed else [])

    def revise(self, write: Write) -> bool:
        """More news of a finished step's write supersedes that step. False for any other write."""
        sent = {_identity(attempt.sent) for attempt in write.attempts}
        awaiting = [step for each in sent if (step := self._by_unanswered.pop(each, None))]
        if step := self._by_write.get(write.number) or next(iter(awaiting), None):
            step.decision = step.decision.with_write(write)
            self._store(step, [])
        return step is not None

    def withdraw(self, number: int) -> None:
        """A finished step is judged again without a write that has turned out to be the page's own."""
        if step := self._by_write.pop(number, None):
            self.sink.remember(number, None)
            step.decision = step.decision.without_write(number)
            step.record = replace(step.record, evidence=replace(step.record.evidence, network=None))
            self._store(step, [])

    def _store(self, step: _FinishedStep, corrected: list[int]) -> JudgedRecord:
        decision, keep_messages = step.decision, self._keeps_messages
        writes, evidence = decision.writes, step.record.evidence
        listed = [
            transaction_evidence(each, keep_messages=keep_messages) for each in writes[:_MAX_TRANSACTIONS]
        ]
        deciding = decision.write and network_evidence(decision.write, keep_messages=keep_messages)
        # With no transaction to go by, a frame that went out may have been applied whatever the page says.
        is_doubtful = bool(evidence.network) and decision.judgement.verdict is Verdict.DID_NOT_LAND
        record = replace(
            step.record.rejudged(decision.judgement).correcting(corrected),
            supersedes=step.seq,
            may_have_applied=decision.may_have_applied or (is_doubtful and not writes),
            possible_duplicate=any(write.possible_duplicate for write in writes),
            evidence=replace(evidence, transactions=listed, network=deciding or evidence.network),
        )
        stored = self._transcriber.append(record, decision.write)
        step.seq = stored.seq
        unlanded = [write for write in writes if write.judgement.verdict is not Verdict.LANDED]
        for write in writes:
            self._by_write.put(write.number, step)
            # Another step may stand in for this one only by redoing all that was wrong with it.
            self.sink.remember(write.number, stored if unlanded == [write] else None)
        return stored

    def _seqs(self, numbers: list[int]) -> list[int]:
        return [seq for number in numbers if (seq := self.sink.seq_of(number)) is not None]


def _identity(sent: Sent) -> tuple[float, str]:
    return sent.began, sent.url
