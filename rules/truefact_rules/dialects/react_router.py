"""React Router and Remix actions. With single fetch, 202 means a redirect and not a queued job."""

from msgspec.structs import replace

from truefact_rules.base.evidence import Evidence
from truefact_rules.base.payload import dig, parse_json, text_at
from truefact_rules.dialects.envelope import judge_value
from truefact_rules.dialects.flattened import unflatten
from truefact_rules.dialects.form_results import read_form_result
from truefact_rules.dialects.interface import Call, Dialect, Intent, Reading
from truefact_rules.dialects.outcomes import ACCEPTED, doubt, failed, one
from truefact_rules.dialects.redirects import judge_redirect
from truefact_rules.web.http import Request
from truefact_rules.web.names import operation_name
from truefact_rules.web.resources import Asked


def _intent_field(request: Request) -> str:
    """The convention for telling apart the forms of one route."""
    return request.form.get("intent") or request.form.get("_action", "")


def _recognise(request: Request) -> Intent | None:
    if request.resource_type == "Document" or not (
        request.path.endswith(".data") or "_data" in request.query
    ):
        return None
    if request.method == "PUT" and not (request.fields or request.json):
        return None  # A file that happens to be called *.data.
    return Intent(operation=operation_name([_intent_field(request)]), needs_body=True)


def _judge_redirect(target: str, request: Request) -> Evidence:
    route = replace(request, url=request.url.replace(request.path, request.path.removesuffix(".data"), 1))
    return judge_redirect(target, route, _intent_field(request))


def _read_data(data: object, request: Request) -> Reading | None:
    asked = Asked(request.form or request.json, _intent_field(request), request.path, request.method)
    return read_form_result(data, asked) or one(judge_value(data, asked) or ACCEPTED)


def _read(call: Call) -> Reading | None:
    request, reply = call.request, call.reply
    if target := reply.headers.get("x-remix-redirect"):
        return one(_judge_redirect(target, request))
    if reply.status == 204:
        return one(ACCEPTED)
    if reply.media_type == "application/json":  # Remix before single fetch.
        return None if reply.body is None else _read_data(reply.json, request)
    result = unflatten(parse_json((reply.body or b"").partition(b"\n")[0]), keys_are_indexes=True)
    if not isinstance(result, dict):
        return one(doubt("it redirects, and the target could not be read")) if reply.status == 202 else None
    if target := text_at(result, "redirect"):
        return one(_judge_redirect(target, request))
    if "error" in result:
        return one(failed("the action threw", dig(result, "error", "message")))
    return _read_data(result["data"], request) if "data" in result else None


DIALECT = Dialect("react-router", "data _data", _recognise, _read)
