"""Whether a step's form was refused. `page/refusals.py` has the rule, and the script adds what it heard."""

from msgspec.structs import replace

from truefact_rules.base.evidence import Evidence, Seen
from truefact_rules.page.refusals import Unsent, read_unsent
from truefact_rules.steps.effects import Effects
from truefact_rules.steps.messages import quoted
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
    pairs = effects.field_pairs()
    marked = frozenset(was.id for was, _ in pairs if was.invalid)
    # A form that refuses again shows nothing new, but sends the focus back to the field at fault.
    is_still = not effects.own_changes() or effects.unanswered_press()
    invalid = frozenset(
        was.id
        for was, now in pairs
        if now and now.invalid and (not was.invalid or (is_still and now.focused))
    )
    # Any button takes the focus from a field, which many pages check just then.
    left = {was.id for was, _ in pairs if was.focused}
    marks_another = bool(invalid - marked - left and effects.added())
    after = Look(
        notices=tuple(each.notice for each in effects.messages()),
        lines=frozenset(line.text for line in effects.added()),
        fields=frozenset(was.id for was, now in pairs if now),
        invalid=invalid,
    )
    press = Unsent(
        Sent(method="SUBMIT", url="", began=step.began, source=Source()),
        Look(fields=after.fields, invalid=marked),
        is_button=effects.reacted and not invalid - marked,
        submits=step.submits or marks_another,
        has_read=any(each.is_read for each in effects.own_requests()),
    )
    found = read_unsent(press, after)
    if found is None or found.seen is not Seen.PAGE_REFUSED_FORM:
        return None
    names = (now.label or now.key for was, now in pairs if now and was.id in invalid)
    marks = [f'"{name}" is marked invalid' for name in names][:1]
    said = [
        quoted(each) for each in [found.message or next((line.text for line in effects.added()), "")] if each
    ]
    return replace(found, detail=": ".join(marks + said), message=None)
