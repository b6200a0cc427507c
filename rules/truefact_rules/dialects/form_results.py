"""What form libraries return from a server action, in whichever framework carries it."""

from itertools import islice

from truefact_rules.base.evidence import Evidence, Seen
from truefact_rules.base.payload import dig, object_at
from truefact_rules.base.verdict import Exclusion
from truefact_rules.dialects.interface import Reading
from truefact_rules.dialects.outcomes import CONFIRMED, one
from truefact_rules.web.flags import holds_error
from truefact_rules.web.messages import message_in

_MAX_DEPTH = 2
_MAX_BRANCHES = 20


def read_form_result(value: object, depth: int = _MAX_DEPTH) -> Reading | None:
    """An app may return it under any key, so it is known by its shape."""
    if not isinstance(value, dict):
        return None
    if reading := _read_conform(value) or _read_superforms(value):
        return reading
    inner = (
        read_form_result(item, depth - 1) for item in islice(value.values(), _MAX_BRANCHES if depth else 0)
    )
    found = next(filter(None, inner), None)
    # A valid form beside other keys says nothing of what the action then did.
    return None if found and found.items == (CONFIRMED,) and len(value) > 1 else found


def _invalid(errors: object) -> Reading | None:
    message = message_in(list(object_at(errors).values()))
    return one(Evidence(Seen.PROTOCOL_FORM_ERROR, "the form is not valid", message))


def _read_conform(result: dict[str, object]) -> Reading | None:
    submission = object_at(result, "submission")
    if "initialValue" not in result and not submission.keys() >= {"payload", "fields"}:
        return None
    if dig(result, "intent", "type") and result.get("status") not in ("error", "success"):
        return Reading(excluded=Exclusion.READ)  # It validated one field, or added a row to the form.
    errors = object_at(result, "error")
    if (submission or result.get("status") == "error") and any(map(holds_error, errors.values())):
        return _invalid(errors)
    was_reset = result == {"initialValue": None}
    return one(CONFIRMED) if was_reset or result.get("status") == "success" else None


def _read_superforms(result: dict[str, object]) -> Reading | None:
    # A new, empty form is not valid either, but it was not posted and has no errors.
    errors = object_at(result, "errors")
    is_refused = result.get("valid") is False and (result.get("posted") is True or errors)
    return _invalid(errors) if is_refused else None
