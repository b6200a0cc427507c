"""For `watch --page`: which presses get a record of their own, and with what evidence.

1. One that sent a write gets none, as that write has its own.
2. A button or Enter that sent a frame in no known protocol is a write, and only the page can say what came of
   it. What the page changes while handling the press was decided before the server heard of it, and does not
   count. Nor does what comes and goes with any round trip: a Stop button, an icon, an old toast.
3. Of the rest only a submit is reported, when the page stopped it or nothing came of it.
"""

from collections.abc import Iterable, Iterator
from enum import StrEnum

from msgspec import Struct
from msgspec.structs import replace

from truefact_rules.base.evidence import Evidence, Seen
from truefact_rules.base.verdict import Exclusion, Reason, Verdict
from truefact_rules.following.answers import FRAME_S
from truefact_rules.steps.causes import Cause
from truefact_rules.steps.changes import Change
from truefact_rules.steps.decide import StepDecision, decide
from truefact_rules.steps.effects import Effects, effects_of
from truefact_rules.steps.forms import browser_refusal
from truefact_rules.steps.messages import is_content, quoted
from truefact_rules.steps.page import said, shown_evidence
from truefact_rules.steps.reading import Frame, Input
from truefact_rules.steps.step import ObservedStep
from truefact_rules.steps.waits import settles_at
from truefact_rules.traffic.outputs import Excluded, Sent
from truefact_rules.web.wording import Wording

_JUST_SENT_S = 20.0
_ANSWER_S = 5.0
_BUSY_S = 15.0
_AFTER_MESSAGE_S = 1.0
_AFTER_CHANGE_S = 3.0
"""A message is the end of a matter. A plain change may be only its beginning."""
_COUNTER_S = 2.0
_UNREACHED = (Reason.TARGET_DISABLED, Reason.TARGET_COVERED)
_BEACONS = (Exclusion.BEACON, Exclusion.TELEMETRY, Exclusion.CSP_REPORT)


class ControlKind(StrEnum):
    SUBMIT = "submit"
    BUTTON = "button"
    """Or Enter, or the shortcut that saves."""
    TOGGLE = "toggle"
    """A checkbox or a switch."""
    LINK = "link"
    OPENER = "opener"
    """It says that it opens a menu or a section."""
    FIELD = "field"
    """A text field, clicked or typed in."""
    OTHER = "other"


class PressStart(Struct, frozen=True, kw_only=True, rename="camel"):
    """The start of a press or of a run of typing, reported before the page's handlers ran."""

    began: float
    control: ControlKind
    form: str = ""
    """The same for each attempt at one form, or on one control that has none."""
    searches: bool = False
    is_top: bool = True
    closing: Frame | None = None
    """The frame as the previous press left it."""
    reading: Frame | None = None
    """None for a frame that is too large to read just now."""


class LastSend(Struct, frozen=True):
    """The last press in a tab that sent a write."""

    form: str = ""
    sent_at: float = 0.0
    is_unanswered: bool = False
    """It sent a frame, and the page had shown no answer when the next thing was done."""


class Press(Struct, frozen=True, kw_only=True):
    start: PressStart
    step: ObservedStep
    frames: tuple[Sent, ...] = ()
    """What went out since, on the app's sockets in no known protocol."""
    is_cut: bool = False
    """Something else has been done in its tab, so the page has no more to say of it."""
    past: LastSend = LastSend()

    @property
    def follows_a_write(self) -> bool:
        return self.start.began - self.past.sent_at < _JUST_SENT_S

    @property
    def pressed(self) -> Input | None:
        """The click, Enter or submit itself. A pointer that only went down has pressed nothing."""
        return next((each for each in self.step.inputs if each.type in ("click", "submit") or each.key), None)

    @property
    def name(self) -> str:
        used = self.pressed or next(iter(self.step.inputs), None)
        if used is None:
            return "press"
        verb = f"press {used.key} in" if used.key else "submit" if used.type == "submit" else "click"
        meant = next((each.covers for each in self.step.inputs if each.covers), "")
        return f"{verb} {meant if self.start.control is ControlKind.SUBMIT and meant else used.label}"


class PressResult(Struct, frozen=True):
    """`decision` is None for a press that gets no record. It stands once `due` has passed."""

    decision: StepDecision | None
    due: float = 0.0
    frame: Sent | None = None
    """The frame that makes it a write. Without one, it lands only to correct a refusal of the same form."""

    @property
    def verdict(self) -> Verdict | None:
        return self.decision.judgement.verdict if self.decision else None


def judge_press(press: Press) -> PressResult:
    effects = effects_of(press.step)
    if effects.own_writes() or effects.open_writes() or press.start.searches:
        return PressResult(None)
    # The browser's refusal needs no second reading, so a tab that closes at once does not hide it.
    if refusal := browser_refusal(press.step):
        return PressResult(_decision(press, [refusal]))
    frame = _writing_frame(press, effects)
    return _with_a_frame(press, effects, frame) if frame else _with_nothing_sent(press, effects)


def prompted_frames(press: Press, effects: Effects) -> list[Sent]:
    """Those that came with an input, leaving out what the page was sending anyway."""
    return [
        frame
        for frame in press.frames
        if any(each.began - 0.05 <= frame.began <= each.ended + FRAME_S for each in press.step.inputs)
        and effects.cause_of(frame) is not Cause.PAGE
    ]


def _decision(press: Press, found: Iterable[Evidence | None]) -> StepDecision:
    return StepDecision(evidence=tuple(filter(None, found)), switched_off=press.step.switched_off)


def _with_nothing_sent(press: Press, effects: Effects) -> PressResult:
    step, decision = press.step, replace(decide(effects), advice="")
    reason, due = decision.judgement.reason, settles_at(effects, decision)
    if press.start.control is not ControlKind.SUBMIT and not step.submits:
        is_told = reason in (Reason.VALIDATION_ERROR, Reason.PAGE_CONFIRMED)
        is_button = press.start.control is ControlKind.BUTTON
        return (
            PressResult(decision, due)
            if is_told and is_button
            else PressResult(None, step.last_input + FRAME_S)
        )
    is_repeat = press.follows_a_write and press.past.form == press.start.form
    if is_repeat and reason in (*_UNREACHED, Reason.NO_CHANGE, Reason.AMBIENT_CHANGE):
        return PressResult(None, due)  # A double click meets the page's own guard against one.
    is_unknown = reason is Reason.PAGE_UNREADABLE or _may_have_sent(effects)
    if reason.verdict is Verdict.INCONCLUSIVE and is_unknown:
        return PressResult(None, due)
    return PressResult(decision if press.pressed or reason in _UNREACHED else None, due)


def _may_have_sent(effects: Effects) -> bool:
    """A search, a download or a write to another host is something done. A beacon is not."""
    step = effects.step
    beacons = {
        each.sent.url for each in step.unjudged if isinstance(each, Excluded) and each.rule in _BEACONS
    }
    writes = (*(write.sent for write in step.writes), *step.open_writes)
    return (
        step.tabs_opened > 0
        or any(request.url not in beacons for request in effects.own_requests())
        or any(effects.cause_of(sent) is not Cause.PAGE for sent in writes)
    )


def _writing_frame(press: Press, effects: Effects) -> Sent | None:
    step, control, pressed = press.step, press.start.control, press.pressed
    stayed = step.before and step.after and step.before.url.rstrip("#") == step.after.url.rstrip("#")
    leads_nowhere = control is ControlKind.LINK and stayed and not step.tabs_opened
    if pressed and (leads_nowhere or control in (ControlKind.SUBMIT, ControlKind.BUTTON, ControlKind.TOGGLE)):
        # A field that loses the focus to the press sends its value first.
        return next((e for e in prompted_frames(press, effects) if e.began >= pressed.began - 0.05), None)
    return None


def _with_a_frame(press: Press, effects: Effects, frame: Sent) -> PressResult:
    answers = [Change(each.difference, Cause.STEP) for each in effects.changes if _answers(each, press)]
    if not any(each.difference.is_added for each in answers):
        answers = [each for each in answers if is_content(each.difference.line)]  # The pressed row went.
    answered = replace(effects, changes=tuple(answers), reacted=False)
    decision = _decision(press, _frame_evidence(press, answered, frame))
    reason = decision.judgement.reason
    if press.is_cut or press.step.is_closed:
        due = 0.0
    elif reason.verdict is Verdict.INCONCLUSIVE:
        is_working = effects.is_busy() or any(line.role in ("button", "img") for line in effects.added())
        due = frame.began + (_BUSY_S if is_working else _ANSWER_S)
    else:
        last = max((e.difference.line.mutation.at for e in answers if e.difference.line.mutation), default=0)
        pause = _AFTER_CHANGE_S if reason is Reason.PAGE_CHANGED else _AFTER_MESSAGE_S
        due = min(max(frame.began, last), frame.began + _BUSY_S) + pause
    if press.start.control is ControlKind.TOGGLE and reason not in (Reason.PAGE_ERROR, Reason.PAGE_CONFIRMED):
        return PressResult(None, min(due, frame.began + 2 * FRAME_S))  # It may only be part of a form.
    return PressResult(decision, due, frame)


def _frame_evidence(press: Press, answered: Effects, frame: Sent) -> Iterator[Evidence | None]:
    when = "had shown no answer when the next thing was done" if press.is_cut else "shows no answer"
    yield Evidence(Seen.UNKNOWN_FRAME, f"it sent a frame on a socket, and the page {when}")
    if press.past.is_unanswered and frame.began - press.past.sent_at < _ANSWER_S and answered.changes:
        yield Evidence(Seen.CHANGE_UNCLEAR, "it may be the answer to the press before")
        return
    yield from shown_evidence(answered)
    for error in () if answered.may_have_worked() or press.step.has_new_document else answered.errors():
        if error.wording in (Wording.FAILURE, Wording.BAD_INPUT) and (
            error.notice.tone or error.notice.floats
        ):
            yield said(error, Seen.PAGE_SAYS_FAILED)
    for line in () if answered.successes() else answered.added():
        if line.tone in ("error", "red", "warning") or line.has_role("alert"):  # Such as a row marked red.
            yield Evidence(Seen.PAGE_ERROR_MARK, f"it shows {quoted(line.text)}", element=line.element)


def _answers(change: Change, press: Press) -> bool:
    difference = change.difference
    line, mutation = difference.line, difference.line.mutation
    if difference.in_new_document:
        return change.cause is Cause.STEP
    if mutation is None or mutation.direct or line.role in ("button", "img"):
        return False
    # A late answer to the last press, and its going, look like the page's own doing.
    idle_count = max(0, mutation.idle_count - 2 * press.follows_a_write)
    if difference.meaning and not difference.only_digits:
        return idle_count < 2 or (mutation.has_stopped and mutation.count == 1)
    is_late_count = difference.only_digits and mutation.at > press.step.last_input + _COUNTER_S
    return idle_count < 2 and idle_count + mutation.count < 3 and not is_late_count
