"""Livewire 3 and 4. Errors persist in a component's snapshot, so only new ones count."""

from truefact_rules.base.evidence import Evidence, Seen
from truefact_rules.base.payload import dig, list_at, object_at, parse_json, text_at
from truefact_rules.base.verdict import Exclusion
from truefact_rules.dialects.envelope import judge_value
from truefact_rules.dialects.interface import Call, Dialect, Intent, Reading
from truefact_rules.dialects.outcomes import batch_name, doubt, unclear, without_reads
from truefact_rules.dialects.redirects import judge_redirect
from truefact_rules.web.http import Request
from truefact_rules.web.messages import message_in
from truefact_rules.web.names import vocabulary
from truefact_rules.web.resources import Asked

_STATE_ONLY = vocabulary(
    "$refresh $set $sync $commit $toggle __lazyLoad __lazyLoadIsland gotoPage nextPage previousPage setPage"
    " resetPage _startUpload"
)


def _methods(component: object) -> list[str]:
    called = (text_at(call, "method") for call in list_at(component, "calls"))
    return [method for method in called if method not in _STATE_ONLY]


def _errors(component: object) -> dict[str, object]:
    return object_at(parse_json(text_at(component, "snapshot")), "memo", "errors")


def _recognise(request: Request) -> Intent | None:
    components = list_at(request.json, "components")
    if not text_at(components, 0, "snapshot") or not isinstance(dig(components, 0, "calls"), list):
        return None
    if methods := [method for component in components for method in _methods(component)]:
        return Intent(operation=batch_name(methods), needs_body=True)
    return (
        Intent(operation="update") if any(map(_sets_a_field, components)) else Intent(excluded=Exclusion.READ)
    )


def _sets_a_field(component: object) -> bool:
    """Which runs the component's `updated` hook, and that may save."""
    called = (text_at(call, "method") for call in list_at(component, "calls"))
    return bool(object_at(component, "updates")) or any(method in ("$set", "$toggle") for method in called)


def _new_errors(before: object, after: object) -> dict[str, object]:
    old, new = _errors(before), _errors(after)
    return {field: texts for field, texts in new.items() if message_in(texts) != message_in(old.get(field))}


def _judge_call(before: object, after: object, request: Request) -> Evidence:
    if fresh := _new_errors(before, after):
        return Evidence(Seen.PROTOCOL_FORM_ERROR, "the component has new errors", message_in(fresh))
    if target := text_at(after, "effects", "redirect"):
        return judge_redirect(target, request, ",".join(_methods(before)))
    if errors := _errors(after):
        return doubt("the component still has its earlier errors", errors)
    returned = judge_value(object_at(after, "effects", "returns", 0), Asked(dig(before, "calls")))
    return returned or unclear("Livewire does not report whether a call saved anything")


def _judge_hook(before: object, after: object) -> Evidence | None:
    """None when nothing shows that more happened than a redraw."""
    if fresh := _new_errors(before, after):
        return doubt("a field was refused, and its hook may be what saves it", fresh)
    if list_at(after, "effects", "dispatches") or text_at(after, "effects", "redirect"):
        return unclear("a field's hook ran, and Livewire does not report whether it saved anything")
    return None


def _read(call: Call) -> Reading | None:
    pairs = list(
        zip(list_at(call.request.json, "components"), list_at(call.reply.json, "components"), strict=False)
    )
    if not pairs:
        return None
    called = [(before, after) for before, after in pairs if _methods(before)]
    if calls := [
        (batch_name(_methods(old)) or "", _judge_call(old, new, call.request)) for old, new in called
    ]:
        return Reading(items=without_reads(calls))
    hooks = [
        said for before, after in pairs if _sets_a_field(before) and (said := _judge_hook(before, after))
    ]
    return Reading(items=hooks) if hooks else Reading(excluded=Exclusion.READ)


DIALECT = Dialect("livewire", "components", _recognise, _read)
