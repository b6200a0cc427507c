"""Dash. Every callback is the same POST, whether it saves or only redraws, and names what set it off."""

from collections.abc import Iterator

from truefact_rules.base.payload import MAX_ITEMS, list_at, object_at
from truefact_rules.base.verdict import Exclusion
from truefact_rules.dialects.interface import Call, Dialect, Intent, Reading
from truefact_rules.dialects.outcomes import ACCEPTED, CONFIRMED, doubt, one, unclear
from truefact_rules.web.http import Request
from truefact_rules.web.names import operation_name
from truefact_rules.web.wording import Wording, wording_of

# A press, an upload, or an edit in a table or grid. Other properties change as the user looks around.
_ACTIONS = (
    "n_clicks",
    "n_submit",
    "n_blur",
    "contents",
    "data_timestamp",
    "data_previous",
    "cellValueChanged",
)
_MOST_MESSAGES = 4


def _causes(request: Request) -> list[str]:
    return [each for each in list_at(request.json, "changedPropIds") if isinstance(each, str)]


def _recognise(request: Request) -> Intent | None:
    if not request.path.endswith("/_dash-update-component"):
        return None
    return Intent(operation=operation_name(_causes(request)) or "load", needs_body=True)


def _texts(value: object) -> Iterator[str]:
    pending = [value]
    for item in pending:
        if isinstance(item, dict | list):
            inner = item if isinstance(item, list) else [item.get("props"), item.get("children")]
            pending += inner[: max(MAX_ITEMS - len(pending), 0)]
        elif isinstance(item, str):
            yield item


def _read(call: Call) -> Reading | None:
    outputs = object_at(call.reply.json, "response")
    if not call.reply.ok or (call.reply.status != 204 and "response" not in object_at(call.reply.json)):
        return None
    drawn = (list(_texts(output)) for output in list(outputs.values())[:50])
    said = {wording_of(text): text for texts in drawn if len(texts) <= _MOST_MESSAGES for text in texts}
    causes = _causes(call.request)
    is_action = any(cause.endswith(_ACTIONS) for cause in causes)
    is_set = any(cause.endswith((".value", ".on", ".checked", ".date")) for cause in causes)
    if not is_action and not (is_set and said.keys() & {Wording.SUCCESS, Wording.FAILURE, Wording.BAD_INPUT}):
        return Reading(excluded=Exclusion.READ)
    if warning := next((text for tone, text in said.items() if tone not in (None, Wording.SUCCESS)), None):
        return one(doubt("what it drew may tell of a failure", warning))
    if Wording.SUCCESS in said:
        return one(CONFIRMED)
    if said or not outputs:
        return one(unclear("the callback does not say whether it saved anything"))
    return one(ACCEPTED)


DIALECT = Dialect("dash", "_dash-update-component", _recognise, _read)
