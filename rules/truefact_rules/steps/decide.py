"""Taking a step to the outcome table, with its own evidence and that of the write which speaks for it."""

from collections.abc import Collection, Iterator, Sequence

from msgspec import Struct
from msgspec.structs import replace

from truefact_rules.base.evidence import Evidence, Seen, Side
from truefact_rules.base.urls import path_of
from truefact_rules.base.verdict import Judgement, Reason, Verdict
from truefact_rules.outcome.table import decide_outcome
from truefact_rules.steps.effects import Effects
from truefact_rules.steps.expect import ExpectationCheck
from truefact_rules.steps.page import beside_a_write, without_a_write
from truefact_rules.traffic.outputs import Sent, Write

DECLARE = "declare what should follow with expect: a text, an element or a probe"
_HELD_BEFORE = "what was expected held before the step too; declare something new"
_UNTOLD = (Reason.UNCLEAR_REPLY, Reason.UNREADABLE_REPLY, Reason.FORM_RETURNED, Reason.DOUBTFUL_MARK)
_UNANSWERED = (Reason.NO_ANSWER, Reason.CUT_SHORT, Reason.AWAITING_COMPLETION)
_SILENT = (Reason.NO_CHANGE, Reason.AMBIENT_CHANGE, Reason.UNCLEAR_CHANGE)


class StepDecision(Struct, frozen=True, kw_only=True):
    """What a step's verdict follows from. More news of a write changes only `writes` and `unanswered`."""

    evidence: tuple[Evidence, ...]
    """The step's own."""
    writes: tuple[Write, ...] = ()
    unanswered: tuple[Sent, ...] = ()
    advice: str = ""
    """What to do if the page does not tell."""
    switched_off: Collection[Seen] = ()

    @property
    def write(self) -> Write | None:
        """The one that speaks for the step: the worst that no other corrects, and then the plainest."""
        corrected = {number for write in self.writes for number in write.corrects}
        order = (Verdict.DID_NOT_LAND, Verdict.INCONCLUSIVE, Verdict.LANDED)
        return min(
            (write for write in self.writes if write.number not in corrected),
            key=lambda e: (order.index(e.judgement.verdict), e.judgement.reason in _UNTOLD, e.sent.began),
            default=None,
        )

    @property
    def judgement(self) -> Judgement:
        write, sent = self.write, self.unanswered[0] if self.unanswered else None
        if sent and not (write and write.judgement.verdict is Verdict.DID_NOT_LAND):
            wire: Sequence[Evidence] = [Evidence(Seen.NO_ANSWER, "it is still open")]
        else:
            sent = write.sent if write else None
            wire = _evidence_of(write.judgement) if write else ()
        judgement = decide_outcome([*self.evidence, *wire], self.switched_off)
        deciding, detail = next(iter(_evidence_of(judgement)), None), judgement.detail
        if sent and deciding not in self.evidence:  # The step's own name does not tell the request.
            request = " ".join(filter(None, (sent.method, path_of(sent.url), sent.operation)))
            return replace(judgement, detail=f"{detail} ({request})" if detail else request)
        if judgement.reason in _SILENT and deciding and deciding.seen is not Seen.OTHER_REQUEST_FAILED:
            return replace(judgement, detail="; ".join(filter(None, (detail, self.advice))))
        return judgement

    @property
    def may_have_applied(self) -> bool:
        """It is called failed, and yet the server took some of it or may have."""
        return self.judgement.verdict is Verdict.DID_NOT_LAND and any(
            each.judgement.may_have_applied or each.judgement.verdict is not Verdict.DID_NOT_LAND
            for each in self.writes
        )

    def has(self, seen: Seen) -> bool:
        return any(each.seen is seen for each in self.evidence)

    def with_write(self, write: Write) -> "StepDecision":
        """With more news of one, after the step has ended."""
        sent = {(attempt.sent.began, attempt.sent.url) for attempt in write.attempts}
        had_landed = self.write and self.write.judgement.verdict is Verdict.LANDED
        lands_late = write.judgement.verdict is Verdict.LANDED and not had_landed
        return replace(
            self,
            # The expectations were checked before it landed.
            evidence=tuple(e for e in self.evidence if not (lands_late and e.seen is Seen.EXPECTATION_UNMET)),
            writes=(*(each for each in self.writes if each.number != write.number), write),
            unanswered=tuple(each for each in self.unanswered if (each.began, each.url) not in sent),
        )

    def without_write(self, number: int) -> "StepDecision":
        """For one that has turned out to be the page's own call."""
        writes = tuple(each for each in self.writes if each.number != number)
        ambient = () if writes else (Evidence(Seen.AMBIENT_CHANGE),)
        return replace(self, evidence=self.evidence + ambient, writes=writes)


def decide(effects: Effects) -> StepDecision:
    step, unanswered = effects.step, tuple(effects.open_writes())
    writes = tuple(sorted(effects.own_writes(), key=lambda each: each.sent.began))
    found = beside_a_write(effects) if writes or unanswered else without_a_write(effects)
    decision = StepDecision(
        evidence=tuple(filter(None, found)),
        writes=writes,
        unanswered=unanswered,
        advice=_HELD_BEFORE if any(check.held_before for check in step.checks) else DECLARE,
        switched_off=step.switched_off,
    )
    return replace(decision, evidence=(*_expected(step.checks, decision), *decision.evidence))


def expectation_evidence(checks: Sequence[ExpectationCheck]) -> Evidence | None:
    """None where all held before the step too, which confirms nothing."""
    if unmet := next((check for check in checks if check.met is False), None):
        return Evidence(Seen.EXPECTATION_UNMET, unmet.detail)
    if broken := next((check for check in checks if check.met is None), None):
        return Evidence(Seen.EXPECTATION_UNCHECKED, broken.detail)
    new = {check.expectation.kind for check in checks if not check.held_before}
    seen = Seen.PROBE_MET if "probe" in new else Seen.EXPECTATION_MET
    return Evidence(seen, ", ".join(str(check.expectation) for check in checks)) if new else None


def _evidence_of(judgement: Judgement) -> tuple[Evidence, ...]:
    return judgement.decision.evidence if judgement.decision else ()


def _expected(checks: Sequence[ExpectationCheck], rest: StepDecision) -> Iterator[Evidence]:
    """Leaves out a check whose result says nothing, given the rest of the step."""
    found, otherwise = expectation_evidence(checks), rest.judgement
    if found is None:
        if checks and otherwise.verdict is Verdict.LANDED:  # They held before, so they only name the reason.
            yield Evidence(Seen.EXPECTATION_MET, ", ".join(check.detail for check in checks))
        return
    if found.seen is Seen.EXPECTATION_UNMET:
        # It cannot hold yet while a write is unanswered, or before its field has taken the value.
        if otherwise.reason not in (*_UNANSWERED, Reason.VALUE_NOT_SET):
            was_sent = "; a write was sent, so check before repeating" if rest.writes else ""
            also = f"; {otherwise.why}" if otherwise.verdict is Verdict.DID_NOT_LAND else was_sent
            yield replace(found, detail=found.detail + also)
        return
    # A wall takes things off the page, and a banner that gave way to an error is no confirmation.
    new = [check for check in checks if not check.held_before]
    shown = _evidence_of(otherwise)
    is_undone = all(check.lapsed for check in new) and any(e.seen is Seen.PAGE_ERROR_MARK for e in shown)
    is_hidden = all(c.lapsed or c.expectation.absent for c in new) and any(
        e.side is Side.FAILURE for e in shown
    )
    if found.seen is not Seen.EXPECTATION_MET or not (is_undone or is_hidden):
        yield found
