"""tRPC: single, batched, and streamed as JSON lines."""

from urllib.parse import unquote

from truefact_rules.base.evidence import Evidence, Seen
from truefact_rules.base.payload import MAX_ITEMS, dig, list_at, parse_json, whole_number
from truefact_rules.dialects.envelope import judge_result
from truefact_rules.dialects.interface import Call, Dialect, Intent, Reading
from truefact_rules.dialects.outcomes import by_inner_status, failed, unreadable
from truefact_rules.web.http import Reply, Request
from truefact_rules.web.messages import message_in
from truefact_rules.web.names import operation_name
from truefact_rules.web.resources import Asked

_PROMISE_DEPTH = 6  # The call, its result, its data and what that holds, each of which may come later.
_GENERATOR = 1
_FULFILLED, _REJECTED, _THREW = 0, 1, 2
_MAX_LINES = _PROMISE_DEPTH * MAX_ITEMS

Chunks = dict[int | None, list[object]]


class _Thrown(Exception):
    def __init__(self, error: object, *, is_late: bool) -> None:
        self.error = error
        self.is_late = is_late


def _procedures(request: Request) -> list[str]:
    return unquote(request.path.rpartition("/")[2]).split(",")[:MAX_ITEMS]


def _recognise(request: Request) -> Intent | None:
    batched = request.query.get("batch") == "1" and dig(request.json, "0") is not None
    if not (batched or "/trpc/" in request.path or "trpc-accept" in request.headers):
        return None
    return Intent(
        operation=operation_name(_procedures(request)), is_write=True, needs_body=True
    )  # A query is a GET.


def _plain(value: object) -> object:
    """Without superjson's wrapper."""
    is_wrapped = isinstance(value, dict) and "json" in value and value.keys() <= {"json", "meta"}
    return dig(value, "json") if is_wrapped else value


def judge_response(response: object, asked: Asked) -> Evidence | None:
    if error := _plain(dig(response, "error")):
        if dig(response, "isLate"):
            return Evidence(Seen.PARTLY_FAILED, "it threw after some of its work", message_in(error))
        status = whole_number(dig(error, "data", "httpStatus")) or 0
        return by_inner_status(status, error) if status >= 400 else failed("tRPC error", error)
    if isinstance(result := dig(response, "result"), dict):
        return judge_result(_plain(result.get("data")), asked)
    return None


def _responses(reply: Reply, count: int) -> list[object]:
    if isinstance(reply.json, list):
        return reply.json
    if isinstance(reply.json, dict) and dig(_plain(reply.json), "0") is None:
        return [reply.json]
    lines = (reply.body or b"").split(b"\n", _MAX_LINES)[:_MAX_LINES]
    head, *rest = (_plain(parse_json(line)) for line in lines)
    chunks: Chunks = {}
    for chunk in rest:
        chunks.setdefault(whole_number(dig(chunk, 0)), []).append(chunk)
    return [_streamed_response(dig(head, str(index)), chunks) for index in range(count)]


def _streamed_response(encoded: object, chunks: Chunks) -> object:
    try:
        return _settle(encoded, chunks, _PROMISE_DEPTH)
    except _Thrown as thrown:
        return {"error": thrown.error or "no reason given", "isLate": thrown.is_late}
    except LookupError:
        return None


def _last_value(kind: object, chunks: list[object]) -> object:
    """A promise has one chunk. A generator has one for each value that it yields, and one for its end."""
    *yielded, end = chunks
    if dig(end, 1) == (_THREW if kind == _GENERATOR else _REJECTED):
        raise _Thrown(dig(end, 2), is_late=bool(yielded))
    if dig(end, 1) != _FULFILLED:
        raise LookupError("the stream ended early")
    returned_nothing = yielded and dig(end, 2, 0, 0) is None
    return dig(yielded[-1] if returned_nothing else end, 2)


def _settle(encoded: object, chunks: Chunks, depth: int) -> object:
    """A streamed value is [[value], [key, kind, chunk id], ...], where a null key stands for the whole."""
    value = dig(encoded, 0, 0)
    for promise in list_at(encoded)[1:] if depth else ():
        key = dig(promise, 0)
        last = _last_value(dig(promise, 1), chunks.pop(whole_number(dig(promise, 2))))
        settled = _settle(last, chunks, depth - 1)
        if key is None:
            return settled
        if isinstance(value, dict) and isinstance(key, str):
            value[key] = settled
    return value


def _read(call: Call) -> Reading | None:
    procedures = _procedures(call.request)
    responses = _responses(call.reply, len(procedures))
    body = call.request.json
    is_batch = "batch" in call.request.query
    asked = [Asked(dig(body, str(at)) if is_batch else body, name) for at, name in enumerate(procedures)]
    answers = [judge_response(dig(responses, at), each) for at, each in enumerate(asked)]
    if not any(answers):
        return None
    return Reading(items=[answer or unreadable("a call has no result") for answer in answers])


DIALECT = Dialect("trpc", "trpc trpc-accept batch", _recognise, _read)
