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
from truefact_rules.steps.changes import Change, LineDifference
from truefact_rules.steps.decide import StepDecision, decide
from truefact_rules.steps.effects import Effects
from truefact_rules.steps.forms import browser_refusal
from truefact_rules.steps.messages import is_content, quoted
from truefact_rules.steps.page import said, shown_evidence
from truefact_rules.steps.reading import Input
from truefact_rules.steps.step import ObservedStep
from truefact_rules.steps.waits import LONGEST_S, settles_at
from truefact_rules.traffic.outputs import Excluded, Sent
from truefact_rules.web.wording import Wording

_JUST_SENT_S = 20.0
_COUNTER_S = 2.0
_AFTER_ANSWER_S = 1.0
_UNREACHED = (Reason.TARGET_DISABLED, Reason.TARGET_COVERED)
_BY_A_MESSAGE = (Reason.PAGE_ERROR, Reason.PAGE_CONFIRMED)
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

    @property
    def reason(self) -> Reason | None:
        return self.decision.judgement.reason if self.decision else None


class Press(Struct, frozen=True, kw_only=True, rename="camel"):
    """The start of a press or of a run of typing, reported before the page's handlers ran."""

    began: float
    control: Control
    form: str = ""
    """The same for each attempt at one form, or on one control that has none."""
    is_top: bool = True
    last_sent: tuple[str, float] = ("", 0.0)
    """The form and the time of the last press in its tab that sent something."""
    awaited_until: float = 0.0
    """When the page would have answered an earlier press's frame."""

    @property
    def follows_a_write(self) -> bool:
        return self.began - self.last_sent[1] < _JUST_SENT_S

    def after(self, earlier: "Press", result: PressResult) -> "Press":
        is_open = result.frame and result.reason is Reason.UNCLEAR_CHANGE
        last_sent = (earlier.form, earlier.began) if result.has_sent else earlier.last_sent
        return replace(
            self, last_sent=last_sent, awaited_until=result.due if is_open else earlier.awaited_until
        )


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
        result = _with_a_frame(press, effects, sent[0])
        # A checkbox may only be part of a form.
        return result if press.control is not Control.TOGGLE or result.reason in _BY_A_MESSAGE else nothing
    decision = replace(decide(effects), advice="")
    reason, due = decision.judgement.reason, settles_at(effects, decision)
    if press.control is not Control.SUBMIT and not step.submits:
        is_told = reason in (Reason.VALIDATION_ERROR, Reason.PAGE_CONFIRMED)
        return PressResult(decision, due) if is_told else nothing
    # A double click meets the page's own guard against one.
    is_repeat = press.follows_a_write and press.last_sent[0] == press.form
    is_guarded = is_repeat and reason in (*_UNREACHED, Reason.NO_CHANGE, Reason.AMBIENT_CHANGE)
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


def _with_a_frame(press: Press, effects: Effects, frame: Sent) -> PressResult:
    differences = (each.difference for each in effects.changes)
    answers = [Change(each, Cause.STEP) for each in differences if _may_answer(each, press, effects.step)]
    if not any(each.difference.is_added for each in answers):
        answers = [each for each in answers if is_content(each.difference.line)]  # The pressed row went.
    found = _frame_evidence(press, replace(effects, changes=tuple(answers), reacted=False))
    decision = StepDecision(evidence=tuple(filter(None, found)), switched_off=effects.step.switched_off)
    last = max((e.difference.line.mutation.at for e in answers if e.difference.line.mutation), default=0)
    due = max(settles_at(effects, decision), min(last + _AFTER_ANSWER_S, frame.began + LONGEST_S))
    return PressResult(decision, due, frame, has_sent=True)


def _may_answer(difference: LineDifference, press: Press, step: ObservedStep) -> bool:
    line, mutation = difference.line, difference.line.mutation
    if mutation is None or mutation.direct or line.role in ("button", "img"):
        return False
    # A late answer to the last press, and its going, look like the page's own doing.
    idle_count = max(0, mutation.idle_count - 2 * press.follows_a_write)
    if difference.meaning and not difference.only_digits:
        return idle_count < 2 or (mutation.has_stopped and mutation.count == 1)
    is_late_count = difference.only_digits and mutation.at > step.last_input + _COUNTER_S
    return idle_count < 2 and idle_count + mutation.count < 3 and not is_late_count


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
