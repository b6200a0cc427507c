"""JSON-RPC 1.0 and 2.0, alone or in batches."""

from typing import Any

from truefact_rules.base.evidence import Evidence
from truefact_rules.base.payload import MAX_ITEMS, dig, list_at, object_at, text_at
from truefact_rules.dialects.envelope import judge_result
from truefact_rules.dialects.interface import Call, Dialect, Intent, Reading
from truefact_rules.dialects.outcomes import batch_name, failed, unclear, without_reads
from truefact_rules.web.http import Request
from truefact_rules.web.resources import Asked


def is_call(message: object) -> bool:
    keys = object_at(message).keys()
    return bool(text_at(message, "method")) and ("jsonrpc" in keys or keys == {"method", "params", "id"})


def id_of(message: object, key: str = "id") -> str | None:
    found = dig(message, key)
    return str(found) if isinstance(found, str | int | float) else None


def judge_response(response: object, asked: Asked) -> Evidence | None:
    if error := dig(response, "error"):
        return failed("JSON-RPC error", text_at(error, "data", "message") or error)
    return judge_result(dig(response, "result"), asked) if "result" in object_at(response) else None


def _calls(request: Request) -> list[Any]:
    calls = list_at(request.json) or [request.json]
    return calls if len(calls) <= MAX_ITEMS and all(map(is_call, calls)) else []


def _recognise(request: Request) -> Intent | None:
    if not (calls := _calls(request)):
        return None
    identity = [[call["method"], call.get("params")] for call in calls]
    return Intent(
        operation=batch_name([call["method"] for call in calls]), identity=identity, needs_body=True
    )


def _read(call: Call) -> Reading | None:
    by_id = {id_of(response): response for response in list_at(call.reply.json) or [call.reply.json]}
    calls = _calls(call.request)
    # An error with a null id answers a request that the server could not take apart.
    unattributed = judge_response(by_id.pop(None, None), Asked(None))
    answers = [
        judge_response(by_id.pop(id_of(sent), None), Asked(sent.get("params"), sent["method"]))
        or unattributed
        for sent in calls
    ]
    if not any(answers) and all(id_of(sent) is not None for sent in calls):
        return None
    unanswered = unclear("a call got no response")
    named = [(sent["method"], answer or unanswered) for sent, answer in zip(calls, answers, strict=True)]
    return Reading(items=without_reads(named))


DIALECT = Dialect("json-rpc", "jsonrpc params", _recognise, _read)
