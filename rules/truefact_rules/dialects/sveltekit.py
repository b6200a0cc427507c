"""SvelteKit's form actions and remote functions, which answer 200 and put the real status in the body."""

import re

from truefact_rules.base.evidence import Evidence, Seen
from truefact_rules.base.payload import dig, list_at, object_at, parse_json, text_at, whole_number
from truefact_rules.base.verdict import Exclusion
from truefact_rules.dialects.flattened import unflatten
from truefact_rules.dialects.form_results import read_returned
from truefact_rules.dialects.interface import Call, Dialect, Intent, Reading
from truefact_rules.dialects.outcomes import by_inner_status, failed, one
from truefact_rules.dialects.redirects import judge_redirect
from truefact_rules.web.http import Request
from truefact_rules.web.messages import message_in
from truefact_rules.web.names import operation_name
from truefact_rules.web.resources import Asked

_REMOTE_ROUTE = re.compile(r"/remote/\w+/([\w$]+)")
_BINARY_FORM = "application/x-sveltekit-formdata"
_FORM_HEADER_START = 7  # After a version byte and two lengths.


def _decoded(text: bytes | str) -> object:
    return unflatten(parse_json(text), keys_are_indexes=False)


def _action(request: Request) -> str:
    if remote := request.query.get("/remote"):  # A remote form, submitted without JavaScript.
        return text_at(remote.split("/"), 1)
    return next((key[1:] for key in request.query if key.startswith("/")), "")


def _recognise_action(request: Request) -> Intent | None:
    enhanced, name = "x-sveltekit-action" in request.headers, _action(request)
    return (
        Intent(operation=operation_name([name]), needs_body=enhanced)
        if enhanced or name.isidentifier()
        else None
    )


def _read_action(call: Call) -> Reading | None:
    result, name = call.reply.json, _action(call.request)
    data = _decoded(text_at(result, "data"))
    match text_at(result, "type"):
        case "success":
            return read_returned(data, Asked(call.request.form, name))
        case "failure" | "error":
            return one(failed("the action failed", data or result))
        case "redirect":
            return one(judge_redirect(text_at(result, "location"), call.request, name))
    return None


def _function(request: Request) -> str:
    is_remote = "x-sveltekit-pathname" in request.headers or "/_app/remote/" in request.path
    route = _REMOTE_ROUTE.search(request.path) if is_remote else None
    return route[1] if route else ""


def _binary_form(request: Request) -> object:
    """[fields, options], without the files that follow."""
    body = (request.body or b"") if request.media_type == _BINARY_FORM else b""
    return _decoded(body[_FORM_HEADER_START:][: int.from_bytes(body[1:5], "little")])


def _recognise_function(request: Request) -> Intent | None:
    if not (name := operation_name([_function(request)])):
        return None
    validates = dig(_binary_form(request), 1, "validate_only") or "sveltekit:validate_only" in request.form
    if validates or isinstance(dig(request.json, "payloads"), list):  # The latter is a batch of queries.
        return Intent(operation=name, excluded=Exclusion.READ)
    return Intent(operation=name, is_write=True, needs_body=True)


def _read_function(call: Call) -> Reading | None:
    request, body = call.request, call.reply.json
    data = _decoded(text_at(body, "data"))
    if target := text_at(data, "redirect") or text_at(body, "location"):
        return one(judge_redirect(target, request, _function(request)))
    if text_at(body, "type") == "error":
        error = dig(body, "error")
        status = whole_number(dig(error, "status") or dig(body, "status")) or 0
        return one(by_inner_status(status, error) if status >= 400 else failed("the function threw", error))
    if text_at(body, "type") != "result":
        return None
    value = dig(data, "_") if data else _decoded(text_at(body, "result"))  # Until it moved into `data`.
    if request.media_type in (_BINARY_FORM, "multipart/form-data"):
        if isinstance(value, list):  # Only a validation is answered with a bare list of issues.
            return Reading(excluded=Exclusion.READ)
        if issues := dig(value, "issues"):
            first = list_at(issues) or list(object_at(issues).values())
            return one(Evidence(Seen.PROTOCOL_FORM_ERROR, "the form has issues", message_in(first)))
        value = dig(value, "result")
    return read_returned(value, Asked(request.form or dig(_binary_form(request), 0), _function(request)))


ACTIONS = Dialect("sveltekit", "x-sveltekit-action ?/", _recognise_action, _read_action)
REMOTE = Dialect("sveltekit-remote", "remote", _recognise_function, _read_function)
