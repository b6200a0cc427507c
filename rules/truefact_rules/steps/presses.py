"""For `watch --page`: which presses get a record of their own, and with what evidence.

1. One that sent a write gets none, as that write has its own.
2. A button or Enter that sent a frame in no known protocol is a write, and only the page can say what came of
   it. What the page changes while handling the press was decided before the server heard of it, and does not
   count. Nor does what comes and goes with any round trip: a Stop button, an icon, an old toast.
3. Of the rest only a submit is reported, when the page stopped it or nothing came of it.
"""

from collections.abc import Iterator, Sequence
from enum import StrEnum

from msgspec import Struct
from msgspec.structs import replace

from truefact_rules.base.evidence import Evidence, Seen
from truefact_rules.base.verdict import Exclusion, Reason, Verdict
from truefact_rules.following.answers import FRAME_S
from truefact_rules.steps.causes import Cause
from truefact_rules.steps.changes import Change
from truefact_rules.steps.decide import StepDecision, decide
from truefact_rules.steps.effects import Effects
from truefact_rules.steps.forms import browser_refusal
from truefact_rules.steps.messages import is_content, quoted
from truefact_rules.steps.page import said, shown_evidence
from truefact_rules.steps.reading import Input
from truefact_rules.steps.step import ObservedStep
from truefact_rules.steps.waits import settles_at
from truefact_rules.traffic.outputs import Excluded, Sent
from truefact_rules.web.wording import Wording

_JUST_SENT_S = 20.0
_COUNTER_S = 2.0
_UNREACHED = (Reason.TARGET_DISABLED, Reason.TARGET_COVERED)
_BEACONS = (Exclusion.BEACON, Exclusion.TELEMETRY, Exclusion.CSP_REPORT)


class Control(StrEnum):
    SUBMIT = "submit"
    BUTTON = "button"
    """Or Enter, or the shortcut that saves."""
    TOGGLE = "toggle"
    LINK = "link"
    """Or whatever else only shows something, such as a menu's button or a search."""
    FIELD = "field"
    OTHER = "other"


class PressResult(Struct, frozen=True):
    """`decision` is None for a press that gets no record. It stands once `due` has passed."""

    decision: StepDecision | None = None
    due: float = 0.0
    frame: Sent | None = None
    """The frame that makes it a write. Without one, it lands only to correct a refusal of the same form."""
    unjudged: Sequence[Sent] = ()
    """Frames that something which is no button sent, and that may have been writes."""
    has_sent: bool = False


class Press(Struct, frozen=True, kw_only=True, rename="camel"):
    """The start of a press or of a run of typing, reported before the page's handlers ran."""

    began: float
    control: Control
    form: str = ""
    """The same for each attempt at one form, or on one control that has none."""
    is_top: bool = True
    is_repeat: bool = False
    """Its form has just been sent."""
    awaited_until: float = 0.0
    """When the page would have answered an earlier press's frame."""

    def after(self, earlier: "Press", result: PressResult) -> "Press":
        is_same = earlier.form == self.form and self.began - earlier.began < _JUST_SENT_S
        is_open = (
            result.frame and result.decision and result.decision.judgement.verdict is Verdict.INCONCLUSIVE
        )
        awaited_until = result.due if is_open else earlier.awaited_until
        is_repeat = is_same and (result.has_sent or earlier.is_repeat)
        return replace(self, is_repeat=is_repeat, awaited_until=awaited_until)


def name_of(press: Press, step: ObservedStep) -> str:
    if (used := _pressed(step) or next(iter(step.inputs), None)) is None:
        return "press"
    verb = f"press {used.key} in" if used.key else "submit" if used.type == "submit" else "click"
    meant = next((each.covers for each in step.inputs if each.covers), "")
    return f"{verb} {meant if press.control is Control.SUBMIT and meant else used.label}"


def judge_press(press: Press, effects: Effects, frames: Sequence[Sent]) -> PressResult:
    step, pressed = effects.step, _pressed(effects.step)
    if effects.own_writes() or effects.open_writes() or press.control in (Control.LINK, Control.FIELD):
        return PressResult(has_sent=press.control not in (Control.LINK, Control.FIELD))
    # The browser's refusal needs no second reading, so a tab that closes at once does not hide it.
    if refusal := browser_refusal(step):
        return PressResult(StepDecision(evidence=(refusal,), switched_off=step.switched_off))
    # A field that loses the focus to the press sends its value first.
    timely = (e for e in frames if pressed and pressed.began - 0.05 <= e.began <= step.last_input + FRAME_S)
    sent = [each for each in timely if effects.cause_of(each) is not Cause.PAGE]
    nothing = PressResult(None, step.last_input + FRAME_S * (1 + bool(sent)), unjudged=sent)
    if press.control is Control.OTHER or (press.control is Control.TOGGLE and not sent):
        return nothing
    if sent:
        decision = _with_a_frame(press, effects)
        is_told = decision.judgement.reason in (Reason.PAGE_ERROR, Reason.PAGE_CONFIRMED)
        is_write = is_told or press.control is not Control.TOGGLE  # That may only be part of a form.
        return (
            PressResult(decision, settles_at(effects, decision), sent[0], (), True) if is_write else nothing
        )
    decision = replace(decide(effects), advice="")
    reason, due = decision.judgement.reason, settles_at(effects, decision)
    if press.control is not Control.SUBMIT and not step.submits:
        is_told = reason in (Reason.VALIDATION_ERROR, Reason.PAGE_CONFIRMED)
        return PressResult(decision, due) if is_told else nothing
    # A double click meets the page's own guard against one.
    is_guarded = press.is_repeat and reason in (*_UNREACHED, Reason.NO_CHANGE, Reason.AMBIENT_CHANGE)
    is_unknown = reason.verdict is Verdict.INCONCLUSIVE and (
        reason is Reason.PAGE_UNREADABLE or _may_have_sent(effects)
    )
    is_reported = (pressed or reason in _UNREACHED) and not (is_guarded or is_unknown)
    return PressResult(decision if is_reported else None, due)


def _pressed(step: ObservedStep) -> Input | None:
    """The click, Enter or submit itself. A pointer that only went down has pressed nothing."""
    return next((each for each in step.inputs if each.type in ("click", "submit") or each.key), None)


def _may_have_sent(effects: Effects) -> bool:
    """A search, a download or a write to another host is something done. A beacon is not."""
    step = effects.step
    beacons = {e.sent.url for e in step.unjudged if isinstance(e, Excluded) and e.rule in _BEACONS}
    own = effects.own_requests()
    may_be_own = (each.request for each in effects.requests if each.cause is not Cause.PAGE)
    sent = (each for each in may_be_own if each.url not in beacons and (each in own or not each.is_read))
    # A later page is where the agent went next.
    return step.tabs_opened > 0 or any(not e.loads_its_tab or step.is_prompt(e.began) for e in sent)


def _with_a_frame(press: Press, effects: Effects) -> StepDecision:
    answers = [each for each in effects.changes if _may_answer(each, effects.step)]
    if not any(each.difference.is_added for each in answers):
        answers = [each for each in answers if is_content(each.difference.line)]  # The pressed row went.
    found = _frame_evidence(press, replace(effects, changes=tuple(answers), reacted=False))
    return StepDecision(evidence=tuple(filter(None, found)), switched_off=effects.step.switched_off)


def _may_answer(change: Change, step: ObservedStep) -> bool:
    line, mutation = change.difference.line, change.difference.line.mutation
    if change.cause is Cause.PAGE or mutation is None or mutation.direct or line.role in ("button", "img"):
        return False
    return not change.difference.only_digits or mutation.at <= step.last_input + _COUNTER_S


def _frame_evidence(press: Press, answered: Effects) -> Iterator[Evidence | None]:
    yield Evidence(Seen.UNKNOWN_FRAME, "it sent a frame on a socket, and the page showed no answer")
    if press.began < press.awaited_until and answered.changes:
        yield Evidence(Seen.CHANGE_UNCLEAR, "it may be the answer to the press before")
        return
    yield from shown_evidence(answered)
    for error in () if answered.may_have_worked() else answered.errors():
        is_marked = error.notice.tone or error.notice.floats
        if is_marked and error.wording in (Wording.FAILURE, Wording.BAD_INPUT):
            yield said(error, Seen.PAGE_SAYS_FAILED)
    for line in () if answered.successes() else answered.added():
        if line.tone in ("error", "red", "warning") or line.has_role("alert"):  # Such as a row marked red.
            yield Evidence(Seen.PAGE_ERROR_MARK, f"it shows {quoted(line.text)}", element=line.element)
