"""SvelteKit's remote functions. Forms, commands and batched queries are all POSTs that are answered 200."""

import re

from truefact_rules.base.evidence import Evidence, Seen
from truefact_rules.base.payload import dig, list_at, object_at, parse_json, text_at, whole_number
from truefact_rules.base.verdict import Exclusion
from truefact_rules.dialects.envelope import judge_result
from truefact_rules.dialects.flattened import unflatten
from truefact_rules.dialects.form_results import read_form_result
from truefact_rules.dialects.interface import Call, Dialect, Intent, Reading
from truefact_rules.dialects.outcomes import by_inner_status, failed, one
from truefact_rules.dialects.redirects import judge_redirect
from truefact_rules.web.http import Request
from truefact_rules.web.messages import message_in
from truefact_rules.web.names import background_by_name, operation_name

_ROUTE = re.compile(r"/remote/\w+/([\w$]+)")
_BINARY_FORM = "application/x-sveltekit-formdata"
_FORM_HEADER_START = 7  # After a version byte and two lengths.


def _name(request: Request) -> str:
    is_remote = "x-sveltekit-pathname" in request.headers or "/_app/remote/" in request.path
    route = _ROUTE.search(request.path) if is_remote else None
    return route[1] if route else ""


def _decoded(text: bytes | str) -> object:
    return unflatten(parse_json(text), keys_are_indexes=False)


def _binary_form(request: Request) -> object:
    """[fields, options], without the files that follow."""
    body = (request.body or b"") if request.media_type == _BINARY_FORM else b""
    return _decoded(body[_FORM_HEADER_START:][: int.from_bytes(body[1:5], "little")])


def _recognise(request: Request) -> Intent | None:
    if not (name := _name(request)):
        return None
    validates = dig(_binary_form(request), 1, "validate_only") or "sveltekit:validate_only" in request.form
    if validates or isinstance(dig(request.json, "payloads"), list):
        return Intent(operation=operation_name([name]), excluded=Exclusion.READ)
    return Intent(
        operation=operation_name([name]), excluded=background_by_name(name), is_write=True, needs_body=True
    )


def _read_value(value: object, request: Request) -> Reading | None:
    if request.media_type in (_BINARY_FORM, "multipart/form-data"):
        if isinstance(value, list):  # Only a validation is answered with a bare list of issues.
            return Reading(excluded=Exclusion.READ)
        if issues := dig(value, "issues"):
            first = list_at(issues) or list(object_at(issues).values())
            return one(Evidence(Seen.PROTOCOL_FORM_ERROR, "the form has issues", message_in(first)))
        value = dig(value, "result")
    sent = request.form or dig(_binary_form(request), 0)
    return read_form_result(value) or one(judge_result(value, sent, _name(request)))


def _read(call: Call) -> Reading | None:
    request, body = call.request, call.reply.json
    data = _decoded(text_at(body, "data"))
    if target := text_at(data, "redirect") or text_at(body, "location"):
        return one(judge_redirect(target, request, _name(request)))
    if text_at(body, "type") == "error":
        error = dig(body, "error")
        status = whole_number(dig(error, "status") or dig(body, "status")) or 0
        return one(by_inner_status(status, error) if status >= 400 else failed("the function threw", error))
    if text_at(body, "type") != "result":
        return None
    if isinstance(data, dict):
        return _read_value(data.get("_"), request)
    earlier_form = text_at(body, "result")  # Until the value moved into `data`.
    return _read_value(_decoded(earlier_form), request) if earlier_form else None


DIALECT = Dialect(name="sveltekit-remote", recognise=_recognise, read=_read)
