"""Which presses get a record of their own, and with what verdict.

One that sent a write gets none, as that write has its own. A button or Enter that sent a frame is a write.
Of the rest only a submit is reported, when the page stopped it or nothing came of it.
"""

from msgspec.structs import replace

from truefact_rules.base.verdict import Judgement, Reason, Verdict
from truefact_rules.network.outputs import Write
from truefact_rules.page.account import Account, account_for
from truefact_rules.page.appearance import DECLARE
from truefact_rules.page.causes import Cause
from truefact_rules.page.decide import said_by, weigh
from truefact_rules.page.mechanisms import validation
from truefact_rules.page.patience import settles_at
from truefact_rules.page.press import Control, Press, Ruling
from truefact_rules.page.socket_presses import FRAME_S, judge_answer, writing_frame

_SILENT = (Reason.NO_CHANGE, Reason.AMBIENT_CHANGE)
_UNREACHED = (Reason.TARGET_DISABLED, Reason.TARGET_COVERED)


def judge_press(press: Press) -> Ruling:
    account = account_for(press.scene)
    if account.own_writes() or account.open_writes():
        return Ruling(None)
    if refusal := _refused_by_browser(press):
        ruling = Ruling(None if press.moment.searches else refusal)
    elif frame := writing_frame(press, account):
        ruling = judge_answer(press, account, frame)
        is_told = ruling.judgement and ruling.judgement.reason in (Reason.PAGE_ERROR, Reason.PAGE_CONFIRMED)
        if press.moment.control is Control.TOGGLE and not is_told:  # It may only be part of a form.
            ruling = Ruling(None, min(ruling.due, frame.began + 2 * FRAME_S))
    else:
        ruling = _without_a_write(press, account)
    return replace(ruling, judgement=ruling.judgement and _without_advice(ruling.judgement))


def with_page(write: Write, press: Press) -> Judgement:
    """A write's judgement, changed only where the page would change a bracketed step's."""
    decision = weigh(account_for(press.scene))
    if decision.write is not write or decision.judgement == said_by(write):
        return write.judgement
    is_waiting_for_another = decision.judgement.reason is Reason.NO_ANSWER
    return write.judgement if is_waiting_for_another else _without_advice(decision.judgement)


def _refused_by_browser(press: Press) -> Judgement | None:
    """Its refusal is final and needs no second reading, so a tab that closes at once does not hide it."""
    inputs = press.scene.inputs
    if not any(each.submits for each in inputs) or any(each.type == "submit" for each in inputs):
        return None
    return validation(account_for(replace(press.scene, after=press.scene.before)))


def _without_a_write(press: Press, account: Account) -> Ruling:
    scene, control = press.scene, press.moment.control
    submits = control is Control.SUBMIT or any(each.submits for each in scene.inputs)
    nothing_yet = Ruling(None, scene.last_input + FRAME_S)
    if press.moment.searches or not (submits or control in (Control.BUTTON, Control.ENTER)):
        return nothing_yet
    decision = weigh(account)
    judgement, due = decision.judgement, settles_at(account, decision)
    if judgement.verdict is Verdict.LANDED:
        is_told = submits or judgement.reason is Reason.PAGE_CONFIRMED
        return Ruling(judgement, due, only_to_correct=True) if is_told else nothing_yet
    if not submits:
        is_refusal = judgement.reason is Reason.VALIDATION_ERROR and _marks_more_than_the_field_left(account)
        return Ruling(judgement, due) if is_refusal else nothing_yet
    if press.is_repeat and judgement.reason in (*_UNREACHED, *_SILENT):
        return Ruling(None, due)  # A double click meets the page's own guard against one.
    if judgement.verdict is Verdict.DID_NOT_LAND and (press.pressed or judgement.reason in _UNREACHED):
        return Ruling(judgement, due)
    is_reported = press.pressed and not _may_have_sent(press, account) and scene.before and scene.after
    return Ruling(judgement if is_reported and judgement.verdict is Verdict.INCONCLUSIVE else None, due)


def _marks_more_than_the_field_left(account: Account) -> bool:
    """Pressing any button takes the focus from a field, which many pages validate just then."""
    scene = account.scene
    left = {field.key for field in scene.before.fields() if field.focused} if scene.before else set()
    return any(field.key not in left for field in account.newly_invalid()) or any(
        each.type == "invalid" for each in scene.inputs
    )


def _may_have_sent(press: Press, account: Account) -> bool:
    """A search, a download or a write to another host is something done. A beacon is not."""
    scene = account.scene
    writes = (*(write.sent for write in scene.writes), *scene.open_writes)
    return (
        scene.tabs_opened > 0
        or any(request.url not in press.beacons for request in account.own_requests())
        or any(account.cause_of(sent) is not Cause.PAGE for sent in writes)
    )


def _without_advice(judgement: Judgement) -> Judgement:
    """There is no `expect` to declare here."""
    return replace(judgement, detail=judgement.detail.replace(DECLARE, "").rstrip("; "))
