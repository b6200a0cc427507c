"""When to stop looking. A step that the wire settles costs little; silence is waited out."""

from msgspec.structs import replace

from truefact_rules.base.verdict import Reason, Verdict
from truefact_rules.steps.account import Account
from truefact_rules.steps.appearance import is_busy
from truefact_rules.steps.causes import Cause
from truefact_rules.steps.decide import StepDecision, weigh

LONGEST_S = 20.0
EXPECT_S = 5.0
QUIET_S = 0.06
_BUSY_S = 10.0
_READ_S = 5.0
_SILENCE_S = 3.0
_AFTERTHOUGHT_S = 1.0
"""A page may show success first, and send its write or take it back a moment later."""
_VALUE_S = 0.6
_PLAIN_STOPS = (Reason.TARGET_MISSING, Reason.TARGET_DISABLED, Reason.NAVIGATED, Reason.NAVIGATION_FAILED)


def settles_at(account: Account, decision: StepDecision) -> float:
    """The time by which the decision stands, if nothing more happens."""
    scene = account.scene
    waits = (_for_traffic(account, decision), _for_proof(account, decision), _for_page(account, decision))
    longest = scene.acted + LONGEST_S
    if not all(check.met for check in scene.checks) and not scene.is_closed:
        ends = [each.ended for each in account.own_requests() if each.ended and not each.is_read]
        return max(min(max(waits), longest), min(max([scene.acted, *ends]), longest) + EXPECT_S)
    return min(max(waits), longest)


def _for_traffic(account: Account, decision: StepDecision) -> float:
    scene, own = account.scene, account.own_requests()
    if account.open_writes() or any(each.navigates == each.tab != "" and not each.ended for each in own):
        return scene.acted + LONGEST_S
    is_loading = any(page.top.loading for page in (scene.after, *scene.popups) if page)
    is_unread = (scene.after is None and not scene.is_closed) or len(scene.popups) < min(scene.tabs_opened, 1)
    doubtful = any(account.cause_of(sent) is Cause.DOUBTFUL for sent in scene.open_writes)
    excluded = {(sent.method, sent.url) for sent in scene.excluded if sent.operation is None}
    reading = any(
        not each.ended and (each.is_read or (each.method, each.url) not in excluded) for each in own
    )
    if is_loading or is_unread or reading or (doubtful and not decision.writes):
        return scene.acted + (_AFTERTHOUGHT_S if decision.writes else _READ_S)
    touches = (each.difference.line.touch for each in account.own_changes())
    times = [scene.last_input, *(each.ended or 0 for each in own), *(touch.at for touch in touches if touch)]
    last_write = max(
        [scene.acted, *(each.ended or 0 for each in own if not each.is_read and each.method != "WS")]
    )
    return min(max(times), last_write + _AFTERTHOUGHT_S) + QUIET_S


def _for_proof(account: Account, decision: StepDecision) -> float:
    """What may be a timer's doing is waited on only if the verdict hangs on it."""
    times = [each.proven_at for each in account.requests] + [each.proven_at for each in account.changes]
    if (proven_at := max(times, default=0)) <= account.scene.now:
        return 0
    wary = weigh(replace(account, trusted=(Cause.STEP,)))
    return proven_at if wary.judgement.verdict is not decision.judgement.verdict else 0


def _for_page(account: Account, decision: StepDecision) -> float:
    scene, judgement = account.scene, decision.judgement
    if scene.kind in ("nav", "read") or scene.is_closed:
        return scene.acted + _SILENCE_S if judgement.reason is Reason.CAPTCHA else 0
    if decision.by_probe:
        return 0
    is_told = (
        judgement.verdict is Verdict.DID_NOT_LAND or judgement.reason is Reason.VALUE_SET or scene.checks
    )
    if is_busy(account) and not scene.has_new_document and not is_told:
        is_done = judgement.verdict is Verdict.LANDED and judgement.reason is not Reason.QUEUED
        return scene.acted + (_SILENCE_S if is_done else _BUSY_S)
    if decision.writes and not account.unanswered_press():
        return 0
    if judgement.reason is Reason.CAPTCHA:  # Some pass by themselves, and the write follows.
        return scene.acted + _SILENCE_S
    if judgement.reason in _PLAIN_STOPS or (scene.has_new_document and judgement.verdict is Verdict.LANDED):
        return 0
    if judgement.verdict is Verdict.INCONCLUSIVE:
        if not scene.inputs and not account.own_requests():
            return scene.acted + (0 if scene.kind == "auto" else _AFTERTHOUGHT_S)
        is_waiting = any("disabled" in line.state for line in account.added())
        sent_frame = any(each.method == "WS" for each in account.own_requests())
        return scene.last_input + (_BUSY_S if is_waiting else _READ_S if sent_frame else _SILENCE_S)
    if scene.familiar and judgement.verdict is Verdict.LANDED:
        return 0
    is_value = judgement.reason in (Reason.VALUE_SET, Reason.VALUE_NOT_SET)
    return scene.last_input + (_VALUE_S if is_value else _AFTERTHOUGHT_S)
