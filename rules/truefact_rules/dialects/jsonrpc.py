"""JSON-RPC 1.0 and 2.0, alone or in batches."""

from typing import Any

from truefact_rules.base.evidence import Evidence
from truefact_rules.base.payload import MAX_ITEMS, dig, text_at
from truefact_rules.dialects.interface import Call, Dialect, Intent, Reading
from truefact_rules.dialects.mixed_calls import batch_name, judge_return, without_reads
from truefact_rules.dialects.outcomes import failed, unclear
from truefact_rules.web.http import Request
from truefact_rules.web.names import background_by_name, operation_name, shared_exclusion


def calls_in(body: object) -> list[dict[str, Any]]:
    """The calls, or nothing unless all of the body is JSON-RPC."""
    calls: list[Any] = body if isinstance(body, list) else [body]
    return calls if len(calls) <= MAX_ITEMS and all(map(_is_call, calls)) else []


def _is_call(call: object) -> bool:
    if not isinstance(call, dict) or not text_at(call, "method"):
        return False
    return "jsonrpc" in call or call.keys() == {"method", "params", "id"}


def id_of(message: object) -> str | None:
    found = dig(message, "id")
    return str(found) if isinstance(found, str | int | float) else None


def judge_response(response: object, params: object, method: str) -> Evidence | None:
    if not isinstance(response, dict):
        return None
    if error := response.get("error"):
        return failed("JSON-RPC error", text_at(error, "data", "message") or error)
    if "result" in response:
        return judge_return(response["result"], params, method)
    return None


def _recognise(request: Request) -> Intent | None:
    if not (calls := calls_in(request.json)):
        return None
    methods = [call["method"] for call in calls]
    return Intent(
        operation=batch_name(methods) or operation_name(methods),
        excluded=shared_exclusion(map(background_by_name, methods)),
        identity=[[call["method"], call.get("params")] for call in calls],
        needs_body=True,
    )


def _read(call: Call) -> Reading | None:
    body = call.reply.json
    by_id = {id_of(response): response for response in (body if isinstance(body, list) else [body])}
    calls = calls_in(call.request.json)
    # An error with a null id answers a request that the server could not take apart.
    unattributed = judge_response(by_id.pop(None, None), None, "")
    answers = [
        judge_response(by_id.pop(id_of(sent), None), sent.get("params"), sent["method"]) or unattributed
        for sent in calls
    ]
    if not any(answers) and all(id_of(sent) is not None for sent in calls):
        return None
    unanswered = unclear("a call got no response")
    named = [(sent["method"], answer or unanswered) for sent, answer in zip(calls, answers, strict=True)]
    return Reading(items=without_reads(named))


DIALECT = Dialect(name="json-rpc", recognise=_recognise, read=_read)
