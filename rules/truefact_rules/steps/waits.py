"""When to stop looking. A step that the wire settles costs little; silence is waited out."""

from msgspec.structs import replace

from truefact_rules.base.evidence import Seen
from truefact_rules.base.verdict import Reason, Verdict
from truefact_rules.steps.causes import Cause
from truefact_rules.steps.decide import StepDecision, decide
from truefact_rules.steps.effects import Effects
from truefact_rules.traffic.outputs import Excluded

LONGEST_S = 20.0
EXPECT_S = 5.0
QUIET_S = 0.06
_BUSY_S = 10.0
_READ_S = 5.0
_SILENCE_S = 3.0
_UNDO_S = 1.0
"""A page may show success first, and send its write or take it back a moment later."""
_VALUE_S = 0.6
_PLAIN_STOPS = (Reason.TARGET_MISSING, Reason.TARGET_DISABLED, Reason.NAVIGATED, Reason.NAVIGATION_FAILED)


def settles_at(effects: Effects, decision: StepDecision) -> float:
    """The time by which the decision stands, if nothing more happens."""
    step = effects.step
    waits = (_for_traffic(effects, decision), _for_proof(effects, decision), _for_page(effects, decision))
    longest = step.acted + LONGEST_S
    if not all(check.met for check in step.checks) and not step.is_closed:
        ends = [each.ended for each in effects.own_requests() if each.ended and not each.is_read]
        return max(min(max(waits), longest), min(max([step.acted, *ends]), longest) + EXPECT_S)
    return min(max(waits), longest)


def _for_traffic(effects: Effects, decision: StepDecision) -> float:
    step, own = effects.step, effects.own_requests()
    if effects.open_writes() or any(each.loads_its_tab and not each.ended for each in own):
        return step.acted + LONGEST_S
    is_loading = any(page.top.loading for page in (step.after, *step.popups) if page)
    is_unread = (step.after is None and not step.is_closed) or len(step.popups) < min(step.tabs_opened, 1)
    doubtful = any(effects.cause_of(sent) is Cause.DOUBTFUL for sent in step.open_writes)
    excluded = {
        (e.sent.method, e.sent.url) for e in step.unjudged if isinstance(e, Excluded) and not e.sent.operation
    }
    reading = any(
        not each.ended and (each.is_read or (each.method, each.url) not in excluded) for each in own
    )
    if is_loading or is_unread or reading or (doubtful and not decision.writes):
        return step.acted + (_UNDO_S if decision.writes else _READ_S)
    mutations = (each.difference.line.mutation for each in effects.own_changes())
    times = [
        step.last_input,
        *(each.ended or 0 for each in own),
        *(mutation.at for mutation in mutations if mutation),
    ]
    last_write = max(
        [step.acted, *(each.ended or 0 for each in own if not each.is_read and each.method != "WS")]
    )
    return min(max(times), last_write + _UNDO_S) + QUIET_S


def _for_proof(effects: Effects, decision: StepDecision) -> float:
    """What may be a timer's doing is waited on only if the verdict hangs on it."""
    times = [each.proven_at for each in effects.requests] + [each.proven_at for each in effects.changes]
    if (proven_at := max(times, default=0)) <= effects.step.now:
        return 0
    wary = decide(replace(effects, trusted=(Cause.STEP,)))
    return proven_at if wary.judgement.verdict is not decision.judgement.verdict else 0


def _for_page(effects: Effects, decision: StepDecision) -> float:
    step, judgement = effects.step, decision.judgement
    if step.kind in ("nav", "read") or step.is_closed:
        return step.acted + _SILENCE_S if judgement.reason is Reason.CAPTCHA else 0
    if decision.has(Seen.PROBE_MET):
        return 0
    is_told = judgement.verdict is Verdict.DID_NOT_LAND or judgement.reason is Reason.VALUE_SET or step.checks
    if effects.is_busy() and not step.has_new_document and not is_told:
        is_done = judgement.verdict is Verdict.LANDED and judgement.reason is not Reason.QUEUED
        return step.acted + (_SILENCE_S if is_done else _BUSY_S)
    if decision.writes and not effects.unanswered_press():
        return 0
    if judgement.reason is Reason.CAPTCHA:  # Some pass by themselves, and the write follows.
        return step.acted + _SILENCE_S
    if judgement.reason in _PLAIN_STOPS or (step.has_new_document and judgement.verdict is Verdict.LANDED):
        return 0
    sent_frame = any(each.method == "WS" for each in effects.own_requests())
    if judgement.verdict is Verdict.INCONCLUSIVE:
        if not step.inputs and not effects.own_requests():
            return step.acted + (0 if step.kind == "auto" else _UNDO_S)
        is_waiting = any("disabled" in line.state for line in effects.added())
        return step.last_input + (_BUSY_S if is_waiting else _READ_S if sent_frame else _SILENCE_S)
    if step.familiar and judgement.verdict is Verdict.LANDED:
        return 0
    if sent_frame and judgement.reason is Reason.PAGE_CHANGED:  # It may be only the start of the answer.
        return step.last_input + _SILENCE_S
    is_value = judgement.reason in (Reason.VALUE_SET, Reason.VALUE_NOT_SET)
    return step.last_input + (_VALUE_S if is_value else _UNDO_S)
