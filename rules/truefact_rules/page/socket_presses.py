"""A press that sent a frame which no dialect understands. Only the page can say what came of it.

What the page changes while handling the press was decided before the server heard of it, and does not count.
Nor does what merely comes and goes round any round trip: a spinner, a Stop button, an earlier toast.
"""

from collections.abc import Iterable

from msgspec.structs import replace

from truefact_rules.base.verdict import Judgement, Reason, Verdict
from truefact_rules.network.events import Source
from truefact_rules.network.outputs import Sent
from truefact_rules.network.scope import OriginPattern, in_scope
from truefact_rules.page.account import Account
from truefact_rules.page.appearance import is_busy, judge_page
from truefact_rules.page.causes import Cause
from truefact_rules.page.changes import Change, Difference
from truefact_rules.page.mechanisms import page_error, quoted
from truefact_rules.page.press import Control, Press, Ruling
from truefact_rules.page.reading import Line, Page
from truefact_rules.page.tones import LIVE, Tone, is_content, tone_of

FRAME_S = 0.75
"""How long after an input a frame can still be its doing. Frameworks debounce."""
ANSWER_S = 5.0
_BUSY_S = 15.0
_TONED_S = 1.0
_PLAIN_S = 3.0
"""A message is the end of a matter. A plain change may be only its beginning."""
_COUNTER_S = 2.0
_TRAPPINGS = ("button", "img", "progressbar")
_TELLING = (Tone.ERROR, Tone.DOUBT, Tone.SUCCESS)
_WRITING = (Control.SUBMIT, Control.BUTTON, Control.ENTER, Control.TOGGLE)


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
    scene, control = press.scene, press.moment.control
    if press.pressed is None or press.moment.searches:
        return None
    stayed = scene.before and scene.after and scene.before.url.rstrip("#") == scene.after.url.rstrip("#")
    if control in _WRITING or (control is Control.LINK and stayed and not scene.tabs_opened):
        # A field that loses the focus to the press sends its value first.
        frames = prompted_frames(press, account)
        return next((frame for frame in frames if frame.began >= press.pressed.began - 0.05), None)
    return None


def judge_answer(press: Press, account: Account, frame: Sent) -> Ruling:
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
    return Ruling(judgement, due, frame)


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
    is_old_message = tone_of(line) is not Tone.NONE or line.has_role(*LIVE)
    return difference.is_added or difference.only_digits or not is_old_message


def _passed(page: Page | None) -> list[Change]:
    """The last message that came and went."""
    lines = (
        Difference(line, True, tone_of(line), False, "", False) for line in (page.passed() if page else ())
    )
    return [Change(each, Cause.PAGE) for each in lines if each.tone in _TELLING][-1:]


def _is_trapping(line: Line) -> bool:
    return line.role in _TRAPPINGS


def _may_answer_another(press: Press, frame: Sent, times: list[float]) -> bool:
    """Unless it follows this press far more closely than this press followed that one."""
    earlier = press.past.sent_at
    if not press.past.is_unanswered or frame.began - earlier > ANSWER_S:
        return False
    return 3 * (min(times, default=press.scene.now) - frame.began) > frame.began - earlier
