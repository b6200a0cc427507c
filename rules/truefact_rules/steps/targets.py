"""Whether the control that a step aimed at was missing, disabled or covered."""

from truefact_rules.base.evidence import Evidence, Seen
from truefact_rules.steps.effects import Effects
from truefact_rules.steps.reading import Located
from truefact_rules.steps.step import ObservedStep
from truefact_rules.steps.values import wanted_value

_PRESSES = ("click", "keydown", "submit", "input", "change", "drop")


def cover(step: ObservedStep) -> str:
    """What lay over the declared target, if that kept all input from it."""
    if any(each.on_target and each.type in _PRESSES for each in step.inputs):
        return ""
    before, after = _targets(step)
    if wanted_value(step.action) is not None and not any(each.type == "click" for each in step.inputs):
        return ""  # Typing needs no pointer.
    return before.cover or (after.cover if not step.has_new_document else "")


def target_evidence(effects: Effects) -> Evidence | None:
    step = effects.step
    if over := cover(step):
        return Evidence(Seen.TARGET_COVERED, f"{over} lies over it")
    pressed = [each for each in step.inputs if each.type in _PRESSES and not each.disabled]
    if any(each.on_target for each in pressed):
        return None
    before, after = _targets(step)
    unanswered = not effects.own_changes() and not effects.own_requests()
    if (unanswered or not pressed) and not step.has_new_document:
        if before.disabled and after.disabled:
            return Evidence(Seen.TARGET_DISABLED)
        looked_everywhere = step.before and step.after and step.before.whole and step.after.whole
        if looked_everywhere and before.understood and not before.visible and not after.visible:
            return Evidence(Seen.TARGET_MISSING, "it is hidden" if before.found else "")
    # With no target declared, where the pointer went down shows what was meant.
    last = next((each for each in reversed(step.inputs) if each.type == "pointerdown"), None)
    if last and last.disabled and unanswered:
        return Evidence(Seen.TARGET_DISABLED, last.label)
    if last and last.covers and unanswered:
        return Evidence(Seen.TARGET_COVERED, f"{last.label} lies over {last.covers}")
    if last and last.covers and not effects.added() and not effects.changed_a_field():
        return Evidence(Seen.CLICK_INTERCEPTED, f"{last.label} lay over {last.covers}, and took the click")
    return None


def _targets(step: ObservedStep) -> tuple[Located, Located]:
    """One that was not looked for tells nothing. One named only after the action stands for both."""
    selector = step.action.selector
    before, after = (page.target(selector) if page else None for page in (step.before, step.after))
    after = after or Located(understood=False)
    if before is None:
        untouched = not step.inputs and not step.has_new_document
        return (after, after) if untouched else (Located(understood=False),) * 2
    return before, after
