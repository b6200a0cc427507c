"""Whether a field took the value that it was given, allowing for input masks."""

import re
import unicodedata
from decimal import Decimal

from truefact_rules.base.verdict import Judgement, Reason
from truefact_rules.steps.account import Account
from truefact_rules.steps.reading import Field, PlannedAction
from truefact_rules.steps.scene import Scene

_SETS = (
    "fill",
    "clear",
    "selectoption",
    "select",
    "selectoptionfromdropdown",
    "check",
    "uncheck",
    "setchecked",
)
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


def judge_values(account: Account) -> Judgement | None:
    """For a step that ends by editing fields. None for any other, or when those fields are gone."""
    scene = account.scene
    if scene.before is None or scene.after is None or scene.has_new_document:
        return None
    earlier = {field.key: field.value for field in scene.before.fields()}
    judgements = []
    for field, wanted in _edits(scene):
        was = earlier.get(field.key)
        appends = method_of(scene.action) in _TYPES and not field.secret and field.value != was
        held = (appends and wanted in field.value) or holds(field, wanted, was)
        name = f'"{field.label or field.key}"'
        if held:
            judgements.append(Judgement(Reason.VALUE_SET, name))
        elif not field.value and any(wanted.strip(" ,;\n") in line.text for line in account.added()):
            judgements.append(Judgement(Reason.PAGE_CHANGED, f"the value moved from {name} into the page"))
        elif held is None:
            judgements.append(
                Judgement(Reason.UNCLEAR_CHANGE, f"{name} holds something other than it was given")
            )
        else:
            state = (
                "is empty"
                if not field.value
                else "is as it was"
                if field.value == was
                else "holds less or more"
            )
            judgements.append(Judgement(Reason.VALUE_NOT_SET, f"{name} {state}"))
    order = (Reason.VALUE_NOT_SET, Reason.UNCLEAR_CHANGE, Reason.VALUE_SET, Reason.PAGE_CHANGED)
    return min(judgements, key=lambda each: order.index(each.reason), default=None)


def _edits(scene: Scene) -> list[tuple[Field, str]]:
    """Each edited field as it is now, with what it was given."""
    assert scene.after is not None
    if any(each.submits or each.key == "Enter" for each in scene.inputs if not _is_multiline(each.field)):
        return []
    wanted = wanted_value(scene.action)
    target = scene.after.target(scene.action.selector)
    if wanted is not None and target and target.field:
        is_spread = len({each.field.id for each in scene.inputs if each.field and each.type == "input"}) > 1
        if not is_spread:  # A code's digits go into a field each.
            return [(target.field, wanted)]
    given: dict[tuple[str, int], Field] = {}
    for each in scene.inputs:
        if each.is_press:
            given.clear()
        # A page undoes a toggle while it handles the click, so only the click shows what was meant.
        elif each.field and each.type == ("click" if each.field.type in _TOGGLES else "input"):
            given[each.frame, each.field.id] = each.field
    now = {(frame.id, field.id): field for frame in scene.after.frames for field in frame.fields}
    old = {field.id for field in scene.before.fields()} if scene.before else set()
    drawn_again = {field.key: field for field in scene.after.fields() if field.id not in old}
    # A driver may fire one more event once the page has had its way, so the last one can mislead.
    declared = wanted if len(given) == 1 else None
    was_empty = {field.key for field in scene.before.fields() if not field.value} if scene.before else set()
    found = (
        (now.get(place) or drawn_again.get(field.key), field.value if declared is None else declared)
        for place, field in given.items()
        if declared is not None or field.value or field.key not in was_empty
    )
    return [(field, value) for field, value in found if field]


def _is_multiline(field: Field | None) -> bool:
    return field is not None and field.type == "textarea"
