"""Whether a field took the value that it was given, allowing for input masks."""

import re
import unicodedata
from decimal import Decimal

from truefact_rules.base.evidence import Evidence, Seen
from truefact_rules.steps.effects import Effects
from truefact_rules.steps.reading import Field, PlannedAction
from truefact_rules.steps.step import ObservedStep

_SETS = ("fill", "selectoption", "select", "selectoptionfromdropdown")
_TYPES = ("type", "presssequentially", "inserttext")
_TOGGLES = ("checkbox", "radio")
_PLAIN_NUMBER = re.compile(r"-?\d{1,12}(?:\.\d+)?")
_CAPTURED = 2000


def method_of(action: PlannedAction) -> str:
    """`select_option` and `selectOption` are one method."""
    return action.method.replace("_", "").lower()


def wanted_value(action: PlannedAction) -> str | None:
    """None when the action sets no value."""
    method = method_of(action)
    if method in ("check", "uncheck", "setchecked"):
        is_on = method == "check" or (method == "setchecked" and action.arguments[:1] != ("false",))
        return "checked" if is_on else "unchecked"
    if method == "clear":
        return ""
    return action.arguments[0] if method in _SETS + _TYPES and action.arguments else None


def holds(field: Field, wanted: str, earlier: str | None = None) -> bool | None:
    """None when the page made something else of it, which may or may not mean the same."""
    wanted, value = wanted[:_CAPTURED], field.value
    if field.secret:
        # Only its length is known. A card number may gain or lose its spaces.
        least = len(wanted) if field.type == "password" else 0.75 * len(wanted)
        return len(value) == len(wanted) or (len(value) >= least and bool(wanted) and value != earlier)
    if wanted == value or wanted.strip() in field.shown:
        return True
    if field.type in _TOGGLES:
        return False
    if field.type == "select":  # An option may be named by its position, or by a part of its label.
        word = re.compile(rf"(?<!\w){re.escape(wanted.strip())}(?!\w)", re.IGNORECASE)
        named = any(map(word.search, field.shown))
        return None if named or value != earlier else False
    if _PLAIN_NUMBER.fullmatch(wanted) and _PLAIN_NUMBER.fullmatch(value):
        return Decimal(wanted) == Decimal(value) or (None if _core(wanted) == _core(value) else False)
    given, kept = _core(wanted), _core(value)
    if given == kept and (given or not wanted.strip()):
        return True
    if value == earlier or not kept or not given or given.startswith(kept):
        return False
    is_dialled_from_abroad = len(given) > 7 and given.isdigit() and kept.endswith(given.removeprefix("0"))
    return True if given in kept or is_dialled_from_abroad else None


def _core(text: str) -> str:
    """Without the case, spacing and punctuation that masks change."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", text).casefold()))


def value_evidence(effects: Effects) -> Evidence | None:
    """For a step that ends by editing fields, that of the worst. None for any other, or if they are gone."""
    step = effects.step
    if step.before is None or step.after is None or step.has_new_document:
        return None
    earlier = {field.key: field.value for field in step.before.fields()}
    found = [_of_field(effects, field, wanted, earlier.get(field.key)) for field, wanted in _edits(step)]
    order = (Seen.VALUE_NOT_SET, Seen.VALUE_DIFFERS, Seen.VALUE_SET, Seen.PAGE_CHANGED)
    return min(found, key=lambda each: order.index(each.seen), default=None)


def _of_field(effects: Effects, field: Field, wanted: str, was: str | None) -> Evidence:
    appends = method_of(effects.step.action) in _TYPES and not field.secret and field.value != was
    held, name = (
        (appends and wanted in field.value) or holds(field, wanted, was),
        f'"{field.label or field.key}"',
    )
    if held:
        return Evidence(Seen.VALUE_SET, name)
    if not field.value and any(wanted.strip(" ,;\n") in line.text for line in effects.added()):
        return Evidence(Seen.PAGE_CHANGED, f"the value moved from {name} into the page")
    if held is None:
        return Evidence(Seen.VALUE_DIFFERS, f"{name} holds something other than it was given")
    state = "is empty" if not field.value else "is as it was" if field.value == was else "holds less or more"
    return Evidence(Seen.VALUE_NOT_SET, f"{name} {state}")


def _edits(step: ObservedStep) -> list[tuple[Field, str]]:
    """Each edited field as it is now, with what it was given."""
    assert step.after is not None
    if any(each.submits or each.key == "Enter" for each in step.inputs if not _is_multiline(each.field)):
        return []
    wanted = wanted_value(step.action)
    target = step.after.target(step.action.selector)
    if wanted is not None and target and target.field:
        is_spread = len({each.field.id for each in step.inputs if each.field and each.type == "input"}) > 1
        if not is_spread:  # A code's digits go into a field each.
            return [(target.field, wanted)]
    given: dict[tuple[str, int], Field] = {}
    for each in step.inputs:
        if each.is_press:
            given.clear()
        # A page undoes a toggle while it handles the click, so only the click shows what was meant.
        elif each.field and each.type == ("click" if each.field.type in _TOGGLES else "input"):
            given[each.document, each.field.id] = each.field
    now = {(frame.document, field.id): field for frame in step.after.frames for field in frame.fields}
    old = {field.id for field in step.before.fields()} if step.before else set()
    drawn_again = {field.key: field for field in step.after.fields() if field.id not in old}
    # A driver may fire one more event once the page has had its way, so the last one can mislead.
    declared = wanted if len(given) == 1 else None
    was_empty = {field.key for field in step.before.fields() if not field.value} if step.before else set()
    found = (
        (now.get(place) or drawn_again.get(field.key), field.value if declared is None else declared)
        for place, field in given.items()
        if declared is not None or field.value or field.key not in was_empty
    )
    return [(field, value) for field, value in found if field]


def _is_multiline(field: Field | None) -> bool:
    return field is not None and field.type == "textarea"
