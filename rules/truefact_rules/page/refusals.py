"""A press that sent nothing: whether the page itself refused the form.

Most presses that send nothing are no writes, so two signs must agree before one is called refused.
"""

from dataclasses import dataclass

from truefact_rules.base.echoes import without_echoes
from truefact_rules.base.verdict import Judgement, Reason
from truefact_rules.network.outputs import Sent
from truefact_rules.page import words
from truefact_rules.page.snapshot import Look, Notice
from truefact_rules.web.tones import Tone
from truefact_rules.web.wording import Wording, tone_of_words

SEND_S = 1.0
"""How long a page may take to check a form before it sends it."""
_MANY_LINES = 12


@dataclass(slots=True, eq=False)
class Unsent:
    sent: Sent
    began: float
    before: Look | None
    """The last look at the same document."""
    is_button: bool = False
    submits: bool = False
    is_invalid: bool = False
    """Its form breaks a constraint that the browser checks."""
    was_handled: bool = False
    """A script got the form's submit event, so the browser let it through."""
    has_read: bool = False


def judge_unsent(press: Unsent, after: Look | None) -> Judgement | None:
    """`after` is None when the page was not seen between the press and the next thing done."""
    if press.submits and press.is_invalid and not press.was_handled:
        return Judgement(Reason.VALIDATION_ERROR, "the browser refused it, and nothing was sent")
    before = press.before
    if after is None or not after.fields or not (press.submits or press.is_button):
        return None
    stood = {(each.node, each.text) for each in before.notices} if before else set()
    errors = [each for each in after.notices if _objects(each)]
    new = [each for each in errors if (each.node, each.text) not in stood]
    is_same_form = before is not None and after.fields <= before.fields
    if before and before.typed and not after.typed:
        return None  # The form was taken, and one that is reset often marks its emptied fields.
    if press.submits:
        if after.invalid and (errors or is_same_form):
            return _refusal(new or errors, after)
        if new and is_same_form and not press.has_read:
            return _refusal(new, after)
        is_still = before is not None and after.lines == before.lines and after.typed >= before.typed
        return Judgement(Reason.NO_CHANGE) if is_still and is_same_form and not press.has_read else None
    if before is None or not is_same_form or len(after.lines - before.lines) > _MANY_LINES:
        return None
    # Any button takes the focus from a field, which many pages check just then.
    is_marked = len(after.invalid - before.invalid) > 1
    told = [each for each in new if is_marked or (each.floats and not press.has_read)]
    return _refusal(told, after) if told else None


def _objects(notice: Notice) -> bool:
    text = notice.text
    if text.startswith("*") or words.is_reminder(text):
        return False
    wording = tone_of_words(text)
    if notice.tone is Tone.ERROR:
        return wording in (None, Wording.FAILURE)
    is_raised = notice.tone is Tone.WARNING or notice.floats
    return is_raised and words.ASKS_FOR_INPUT.search(text) is not None


def _refusal(errors: list[Notice], look: Look) -> Judgement:
    message = without_echoes(errors[0].text, look.typed) if errors else None
    return Judgement(Reason.VALIDATION_ERROR, "nothing was sent", message)
