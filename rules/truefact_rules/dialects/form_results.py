"""What form libraries return from a server action, in whichever framework carries it."""

from itertools import islice

from truefact_rules.base.evidence import Evidence, Seen
from truefact_rules.base.payload import dig, object_at, text_at
from truefact_rules.base.verdict import Exclusion
from truefact_rules.dialects.envelope import judge_result
from truefact_rules.dialects.fields import holds_error
from truefact_rules.dialects.interface import Reading
from truefact_rules.dialects.outcomes import CONFIRMED, failed, one
from truefact_rules.web.messages import message_in
from truefact_rules.web.resources import Asked


def read_returned(value: object, asked: Asked) -> Reading | None:
    return read_form_result(value, asked) or one(judge_result(value, asked))


def read_form_result(value: object, asked: Asked, depth: int = 2) -> Reading | None:
    """An app may return it under any key, so it is known by its shape."""
    if not isinstance(value, dict):
        return None
    if reading := _read_conform(value) or _read_superforms(value, asked):
        return reading
    inner = (read_form_result(item, asked, depth - 1) for item in islice(value.values(), 20 if depth else 0))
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
    if (submission or result.get("status") == "error") and holds_error(object_at(result, "error")):
        return _invalid(result["error"])
    return one(CONFIRMED) if result == {"initialValue": None} or result.get("status") == "success" else None


def _read_superforms(form: dict[str, object], asked: Asked) -> Reading | None:
    if not isinstance(form.get("valid"), bool) or form.keys().isdisjoint(("posted", "errors")):
        return None
    if not form["valid"] and (form.get("posted") is True or form.get("errors")):
        return _invalid(form.get("errors"))
    # message(form, ...) leaves the form valid unless it is given a status. A new, empty form is not valid.
    message = form.get("message")
    if "error" in (text_at(message, "type"), text_at(message, "status")):
        return one(failed("the form's message is an error", text_at(message, "text") or message))
    return one(judge_result({"message": message} if isinstance(message, str) else message, asked))
