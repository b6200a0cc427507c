"""Which presses get a record of their own, and with what verdict.

1. One that sent a write gets none, as that write has its own.
2. A button or Enter that sent a frame which no dialect understands is a write, and only the page can say what
   came of it. What the page changes while handling the press was decided before the server heard of it, and
   does not count. Nor does what comes and goes round any round trip: a spinner, a Stop button, an old toast.
3. Of the rest only a submit is reported, when the page stopped it or nothing came of it.
"""

import math
from collections.abc import Iterable
from enum import StrEnum

from msgspec import Struct
from msgspec.structs import replace

from truefact_rules.base.verdict import Judgement, Reason, Verdict
from truefact_rules.steps.account import Account, account_for
from truefact_rules.steps.appearance import DECLARE, is_busy, judge_page
from truefact_rules.steps.causes import Cause
from truefact_rules.steps.changes import Change, LineDifference
from truefact_rules.steps.decide import decide, said_by, weigh
from truefact_rules.steps.mechanisms import page_error, quoted, validation
from truefact_rules.steps.patience import settles_at
from truefact_rules.steps.reading import Frame, Input, TabReading, TreeLine
from truefact_rules.steps.scene import Scene
from truefact_rules.steps.tones import LIVE, Tenor, is_content, tone_of
from truefact_rules.traffic.events import Source
from truefact_rules.traffic.outputs import Sent, Write
from truefact_rules.traffic.scope import OriginPattern, in_scope

_JUST_SENT_S = 20.0
_SILENT = (Reason.NO_CHANGE, Reason.AMBIENT_CHANGE)
_UNREACHED = (Reason.TARGET_DISABLED, Reason.TARGET_COVERED)
FRAME_S = 0.75
"""How long after an input a frame can still be its doing. Frameworks debounce."""
ANSWER_S = 5.0
_BUSY_S = 15.0
_TONED_S = 1.0
_PLAIN_S = 3.0
"""A message is the end of a matter. A plain change may be only its beginning."""
_COUNTER_S = 2.0
_TRAPPINGS = ("button", "img", "progressbar")
_TELLING = (Tenor.ERROR, Tenor.DOUBT, Tenor.SUCCESS)


class ControlKind(StrEnum):
    """What was used."""

    SUBMIT = "submit"
    BUTTON = "button"
    ENTER = "enter"
    """Or the shortcut that saves."""
    TOGGLE = "toggle"
    """A checkbox or a switch."""
    LINK = "link"
    OPENER = "opener"
    """It says that it opens a menu or a section."""
    FIELD = "field"
    """A text field, clicked or typed in."""
    OTHER = "other"


_WRITING = (ControlKind.SUBMIT, ControlKind.BUTTON, ControlKind.ENTER, ControlKind.TOGGLE)


class Onset(Struct, frozen=True, kw_only=True, rename="camel"):
    """The start of a press or of a run of typing, reported before the page's handlers ran."""

    began: float
    control: ControlKind
    form: str = ""
    """The same for each attempt at one form, or on one control that has none."""
    searches: bool = False
    is_top: bool = True
    closing: Frame | None = None
    """The frame as the previous onset left it."""
    reading: Frame | None = None
    """None for a frame that is too large to read just now."""


class LastSend(Struct, frozen=True):
    """The last press in a tab that sent a write."""

    form: str = ""
    sent_at: float = -math.inf
    is_unanswered: bool = False
    """It sent a frame, and the page had shown no answer when the next thing was done."""


class Press(Struct, frozen=True, kw_only=True):
    onset: Onset
    scene: Scene
    frames: tuple[Sent, ...] = ()
    """What went out since, on sockets whose messages no dialect judges."""
    beacons: frozenset[str] = frozenset()
    """The URLs that telemetry went to since."""
    is_cut: bool = False
    """Something else has been done in its tab, so the page has no more to say of it."""
    past: LastSend = LastSend()

    @property
    def follows_a_write(self) -> bool:
        return self.onset.began - self.past.sent_at < _JUST_SENT_S

    @property
    def is_repeat(self) -> bool:
        return self.follows_a_write and self.past.form == self.onset.form

    @property
    def pressed(self) -> Input | None:
        """The click, Enter or submit itself. A pointer that only went down has pressed nothing."""
        inputs = self.scene.inputs
        return next((each for each in inputs if each.type in ("click", "submit") or each.key), None)

    @property
    def name(self) -> str:
        used = self.pressed or next(iter(self.scene.inputs), None)
        if used is None:
            return "press"
        verb = f"press {used.key} in" if used.key else "submit" if used.type == "submit" else "click"
        meant = next((each.covers for each in self.scene.inputs if each.covers), "")
        return f"{verb} {meant if self.onset.control is ControlKind.SUBMIT and meant else used.label}"


class PressRuling(Struct, frozen=True):
    """`judgement` is None for a press that gets no record. It stands once `due` has passed."""

    judgement: Judgement | None
    due: float = 0.0
    frame: Sent | None = None
    """The frame that makes it a write."""
    only_to_correct: bool = False
    """It is no write, and is recorded only if it corrects a refusal of the same form."""


def judge_press(press: Press) -> PressRuling:
    account = account_for(press.scene)
    if account.own_writes() or account.open_writes():
        return PressRuling(None)
    if refusal := _refused_by_browser(press):
        ruling = PressRuling(None if press.onset.searches else refusal)
    elif frame := writing_frame(press, account):
        ruling = judge_answer(press, account, frame)
        is_told = ruling.judgement and ruling.judgement.reason in (Reason.PAGE_ERROR, Reason.PAGE_CONFIRMED)
        if press.onset.control is ControlKind.TOGGLE and not is_told:  # It may only be part of a form.
            ruling = PressRuling(None, min(ruling.due, frame.began + 2 * FRAME_S))
    else:
        ruling = _without_a_write(press, account)
    return replace(ruling, judgement=ruling.judgement and _without_advice(ruling.judgement))


def with_page(write: Write, press: Press) -> Judgement:
    """A write's judgement, changed only where the page would change a bracketed step's."""
    decision = decide(press.scene)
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


def _without_a_write(press: Press, account: Account) -> PressRuling:
    scene, control = press.scene, press.onset.control
    submits = control is ControlKind.SUBMIT or scene.submits
    nothing_yet = PressRuling(None, scene.last_input + FRAME_S)
    if press.onset.searches or not (submits or control in (ControlKind.BUTTON, ControlKind.ENTER)):
        return nothing_yet
    decision = weigh(account)
    judgement, due = decision.judgement, settles_at(account, decision)
    if judgement.verdict is Verdict.LANDED:
        is_told = submits or judgement.reason is Reason.PAGE_CONFIRMED
        return PressRuling(judgement, due, only_to_correct=True) if is_told else nothing_yet
    if not submits:
        is_refusal = judgement.reason is Reason.VALIDATION_ERROR and _marks_more_than_the_field_left(account)
        return PressRuling(judgement, due) if is_refusal else nothing_yet
    if press.is_repeat and judgement.reason in (*_UNREACHED, *_SILENT):
        return PressRuling(None, due)  # A double click meets the page's own guard against one.
    if judgement.verdict is Verdict.DID_NOT_LAND and (press.pressed or judgement.reason in _UNREACHED):
        return PressRuling(judgement, due)
    is_reported = press.pressed and not _may_have_sent(press, account) and scene.before and scene.after
    return PressRuling(judgement if is_reported and judgement.verdict is Verdict.INCONCLUSIVE else None, due)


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


def is_the_pages_own(url: str, source: Source, api_origins: Iterable[OriginPattern]) -> bool:
    """Another site's socket may be a session recorder, which sends a frame for every click."""
    return in_scope(url, source, api_origins, is_form=False, frame_was_used=True)


def prompted_frames(press: Press, account: Account) -> list[Sent]:
    """Those that came with an input, leaving out what the page was sending anyway."""
    inputs = press.scene.inputs
    return [
        frame
        for frame in press.frames
        if any(each.began - 0.05 <= frame.began <= each.ended + FRAME_S for each in inputs)
        and account.cause_of(frame) is not Cause.PAGE
    ]


def writing_frame(press: Press, account: Account) -> Sent | None:
    """A link that leads nowhere is a button."""
    scene, control = press.scene, press.onset.control
    if press.pressed is None or press.onset.searches:
        return None
    stayed = scene.before and scene.after and scene.before.url.rstrip("#") == scene.after.url.rstrip("#")
    if control in _WRITING or (control is ControlKind.LINK and stayed and not scene.tabs_opened):
        # A field that loses the focus to the press sends its value first.
        frames = prompted_frames(press, account)
        return next((frame for frame in frames if frame.began >= press.pressed.began - 0.05), None)
    return None


def judge_answer(press: Press, account: Account, frame: Sent) -> PressRuling:
    scene = press.scene
    shown = [each for each in account.changes if _answers(each, press)]
    if not any(each.difference.tone in _TELLING for each in shown):
        shown += [each for each in _passed(scene.after) if _answers(each, press)]
    answers = tuple(Change(each.difference, Cause.STEP) for each in shown)
    after = scene.after and replace(
        scene.after, frames=tuple(replace(f, passed=()) for f in scene.after.frames)
    )
    answered = replace(account, scene=replace(scene, after=after), changes=answers, reacted=False)
    judgement = _as_shown(press, answered)
    times = [each.difference.line.touch.at for each in answers if each.difference.line.touch]
    if judgement.verdict is not Verdict.INCONCLUSIVE and _may_answer_another(press, frame, times):
        judgement = Judgement(Reason.UNCLEAR_CHANGE, "it may be the answer to the press before")
    if press.is_cut or scene.is_closed:
        due = 0.0
    elif judgement.verdict is Verdict.INCONCLUSIVE:
        is_working = is_busy(account) or any(_is_trapping(line) for line in account.added())
        due = frame.began + (_BUSY_S if is_working else ANSWER_S)
    else:
        patience = _PLAIN_S if judgement.reason is Reason.PAGE_CHANGED else _TONED_S
        due = min(max([frame.began, *times]), frame.began + _BUSY_S) + patience
    return PressRuling(judgement, due, frame)


def _as_shown(press: Press, answered: Account) -> Judgement:
    judgement = page_error(answered) or _repeated_toast(answered) or judge_page(answered)
    if judgement.reason is Reason.PAGE_CHANGED:
        return _plain_answer(press, answered) or _silence(press)
    is_silent = judgement.verdict is Verdict.INCONCLUSIVE and judgement.reason is not Reason.PAGE_UNREADABLE
    if is_silent and all(map(_is_trapping, answered.added())) and not press.scene.dialogs:
        return _silence(press)
    return judgement


def _repeated_toast(answered: Account) -> Judgement | None:
    """A message that is still up is often not shown again, but counted."""
    added = answered.added()
    if len(added) == 1 and added[0].text.isdecimal() and added[0].has_role(*LIVE):
        reason = {"success": Reason.PAGE_CONFIRMED, "error": Reason.PAGE_ERROR}.get(added[0].tone)
        return reason and Judgement(reason, "it repeats its last message")
    return None


def _plain_answer(press: Press, answered: Account) -> Judgement | None:
    assert press.pressed is not None
    added = [line for line in answered.added() if not _is_trapping(line)]
    if any(line.tone in ("error", "red", "warning") or line.has_role("alert") for line in added):
        return Judgement(Reason.UNCLEAR_CHANGE, f"it shows {quoted(added[0].text)}")
    if added:
        return Judgement(Reason.PAGE_CHANGED, f"{quoted(added[0].text)} appeared")
    for line in answered.removed():
        if is_content(line) or press.pressed.label == f'{line.role} "{line.text}"':
            is_relabelled = any(each.role == line.role == "button" for each in answered.added())
            return None if is_relabelled else Judgement(Reason.PAGE_CHANGED, f"{quoted(line.text)} is gone")
    return None


def _silence(press: Press) -> Judgement:
    when = "had shown no answer when the next thing was done" if press.is_cut else "shows no answer"
    return Judgement(Reason.UNCLEAR_CHANGE, f"it sent a frame on a socket, and the page {when}")


def _answers(change: Change, press: Press) -> bool:
    difference = change.difference
    line, touch = difference.line, difference.line.touch
    if difference.in_new_document:
        return change.cause is Cause.STEP
    if touch is None or touch.direct:
        return False
    # A late answer to the last press, and its passing, look like the page's own doing.
    idle_beats = max(0, touch.idle_beats - 2 * press.follows_a_write)
    if difference.tone in _TELLING and not difference.only_digits:
        return idle_beats < 2 or (touch.has_stopped and touch.beats == 1)
    is_late_count = difference.only_digits and touch.at > press.scene.last_input + _COUNTER_S
    if idle_beats >= 2 or idle_beats + touch.beats >= 3 or is_late_count:
        return False
    is_old_message = tone_of(line) is not Tenor.NONE or line.has_role(*LIVE)
    return difference.is_added or difference.only_digits or not is_old_message


def _passed(page: TabReading | None) -> list[Change]:
    """The last message that came and went."""
    lines = (
        LineDifference(line, True, tone_of(line), False, "", False)
        for line in (page.passed() if page else ())
    )
    return [Change(each, Cause.PAGE) for each in lines if each.tone in _TELLING][-1:]


def _is_trapping(line: TreeLine) -> bool:
    return line.role in _TRAPPINGS


def _may_answer_another(press: Press, frame: Sent, times: list[float]) -> bool:
    """Unless it follows this press far more closely than this press followed that one."""
    earlier = press.past.sent_at
    if not press.past.is_unanswered or frame.began - earlier > ANSWER_S:
        return False
    return 3 * (min(times, default=press.scene.now) - frame.began) > frame.began - earlier
