"""Whether a step's form was refused. `page/refusals.py` has the rule, and the script adds what it heard."""

from msgspec.structs import replace

from truefact_rules.base.evidence import Evidence, Seen
from truefact_rules.page.refusals import Unsent, read_unsent
from truefact_rules.steps.effects import Effects
from truefact_rules.steps.messages import LIVE, quoted
from truefact_rules.steps.step import ObservedStep
from truefact_rules.traffic.events import Source
from truefact_rules.traffic.outputs import Sent
from truefact_rules.web.notices import Look


def browser_refusal(step: ObservedStep) -> Evidence | None:
    """The last try at a submit fired `invalid`, and no `submit`."""
    tried = max((each.began for each in step.inputs if each.type in ("click", "keydown")), default=0)
    since = [each for each in step.inputs if each.began >= tried]
    invalid = next((each for each in since if each.type == "invalid"), None)
    if invalid is None or not any(each.submits for each in since) or any(e.type == "submit" for e in since):
        return None
    # The browser's message can repeat what was typed.
    said = "" if invalid.field and invalid.field.secret else f": {quoted(invalid.message)}"
    return Evidence(Seen.BROWSER_REFUSED_FORM, f"the browser refused {invalid.label}{said}")


def form_refusal(effects: Effects) -> Evidence | None:
    step = effects.step
    if refusal := browser_refusal(step):
        return refusal
    if step.has_new_document or effects.may_have_worked():
        return None
    pairs, added = effects.field_pairs(), effects.added()
    marked = frozenset(was.id for was, _ in pairs if was.invalid)
    # A form that refuses again shows nothing new, but sends the focus back to the field at fault.
    is_still = not effects.own_changes() or effects.unanswered_press()
    marked_now = {was.id: now for was, now in pairs if now and now.invalid}
    invalid = {key: now for key, now in marked_now.items() if key not in marked or (is_still and now.focused)}
    # Any button takes the focus from a field, which many pages check just then.
    marks_another = any(was.id in invalid and not (was.invalid or was.focused) for was, _ in pairs)
    after = Look(
        notices=tuple(each.notice for each in effects.messages()),
        lines=frozenset(line.text for line in added),
        fields=frozenset(was.id for was, now in pairs if now),
        invalid=frozenset(invalid),
    )
    press = Unsent(
        Sent(method="SUBMIT", url="", began=step.began, source=Source()),
        Look(fields=after.fields, invalid=marked),
        is_button=effects.reacted and not invalid and all(line.has_role(*LIVE) for line in added),
        submits=step.submits or (marks_another and bool(added)),
        has_read=any(each.is_read for each in effects.own_requests()),
    )
    found = read_unsent(press, after)
    if found is None or found.seen is not Seen.PAGE_REFUSED_FORM:
        return None
    marks = [f'"{field.label or field.key}" is marked invalid' for field in invalid.values()]
    message = found.message or (added[0].text if added else "")
    return replace(found, detail=": ".join(marks[:1] + [quoted(message)] * bool(message)), message=None)
