"""A press that sent nothing: whether the browser or the page itself refused the form.

Most presses that send nothing are no writes, so two signs must agree before one is called refused.
"""

from dataclasses import dataclass

from msgspec.structs import replace

from truefact_rules.base.echoes import without_echoes
from truefact_rules.base.evidence import Evidence, Seen
from truefact_rules.outcome.messages import Meaning, Says, meaning_of
from truefact_rules.page.sightings import MANY_LINES
from truefact_rules.traffic.outputs import Sent
from truefact_rules.web.notices import Look, Notice
from truefact_rules.web.resources import Asked
from truefact_rules.web.tones import Tone

SEND_S = 1.0
"""How long a page may take to check a form before it sends it."""


@dataclass(slots=True, eq=False)
class Unsent:
    sent: Sent
    before: Look | None
    """The last look at the same document."""
    is_release: bool = False
    """No click was heard, so it counts only if the browser shows that it refused a form."""
    is_found: bool = False
    """What was pressed became known before the user went on."""
    is_over: bool = False
    """The user has gone on to something else."""
    is_button: bool = False
    submits: bool = False
    is_invalid: bool = False
    """Its form breaks a constraint that the browser checks."""
    was_handled: bool = False
    """A script got the form's submit event, so the browser let it through."""
    has_read: bool = False
    alert: str = ""


def read_unsent(press: Unsent, after: Look | None) -> Evidence | None:
    """`after` is None when the page was not seen between the press and the next thing done."""
    if press.submits and press.is_invalid and not press.was_handled:
        return Evidence(Seen.BROWSER_REFUSED_FORM, "the browser refused it, and nothing was sent")
    before = press.before
    alert = _objection(Notice(parts=(press.alert,), floats=True, element="alert()")) if press.alert else None
    if alert and (press.submits or press.is_button):
        return _refusal([alert], after or before or Look())
    if after is None or not after.fields or not (press.submits or press.is_button):
        return None
    stood = {(each.node, each.text) for each in before.notices} if before else set()
    errors = list(filter(None, map(_objection, after.notices)))
    new = [each for each in errors if (each.notice.node, each.notice.text) not in stood]
    is_same_form = before is not None and after.fields <= before.fields
    if before and before.typed and not after.typed:
        return None  # The form was taken, and one that is reset often marks its emptied fields.
    if press.submits:
        if after.invalid and (errors or is_same_form):
            return _refusal(new or errors, after)
        if new and is_same_form and not press.has_read:
            return _refusal(new, after)
        is_still = before is not None and after.lines == before.lines and after.typed >= before.typed
        is_sure = is_still and is_same_form and not (press.has_read or after.is_excerpt)
        return Evidence(Seen.NOTHING_HAPPENED) if is_sure else None
    if before is None or not is_same_form or len(after.lines - before.lines) > MANY_LINES:
        return None
    # Any button takes the focus from a field, which many pages check just then.
    is_marked = len(after.invalid - before.invalid) > 1
    told = [each for each in new if is_marked or (each.notice.floats and each.wording and not press.has_read)]
    return _refusal(told, after) if told else None


def _objection(notice: Notice) -> Meaning | None:
    if notice.text.startswith("*") or not (notice.tone or notice.floats):
        return None
    meaning = meaning_of(replace(notice, is_boxed=True, tone=notice.tone or Tone.WARNING), Asked(None))
    is_red = meaning is not None and meaning.says is Says.DOUBT and notice.tone is Tone.ERROR
    return meaning if meaning and (is_red or meaning.says in (Says.FAILED, Says.BAD_INPUT)) else None


def _refusal(errors: list[Meaning], look: Look) -> Evidence:
    if not errors:
        return Evidence(Seen.PAGE_REFUSED_FORM, "nothing was sent", cue="a field is marked as invalid")
    found = errors[0].as_evidence(Seen.PAGE_REFUSED_FORM, "nothing was sent")
    return replace(found, message=without_echoes(found.message or "", look.typed))
