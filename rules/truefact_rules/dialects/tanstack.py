"""TanStack Start's server functions, which answer 200 with a `result` or an `error`."""

from collections.abc import Iterator

from truefact_rules.base.payload import dig, parse_json, text_at
from truefact_rules.dialects import seroval
from truefact_rules.dialects.form_results import read_returned
from truefact_rules.dialects.interface import Call, Dialect, Intent, Reading
from truefact_rules.dialects.outcomes import ACCEPTED, doubt, failed, one
from truefact_rules.dialects.plain import judge_plain
from truefact_rules.dialects.redirects import judge_redirect
from truefact_rules.web.http import Reply, Request
from truefact_rules.web.resources import Asked

_JSON_FRAME, _ERROR_FRAME = 0, 3
_FRAME_HEAD = 9  # A type, a stream's id and a length.
_UNDEFINED = {"$undefined": 0}  # In the plain JSON of releases before seroval.


def _recognise(request: Request) -> Intent | None:
    if "x-tsr-serverfn" not in request.headers and "/_serverFn/" not in request.path:
        return None
    # A build replaces the function's name with a hash. One that only reads is a GET by default.
    operation = f"function {request.path.rpartition('/')[2][:8]}"
    return Intent(operation=operation, is_write=True, needs_body=True)


def _frames(body: bytes) -> Iterator[tuple[int, bytes]]:
    start = 0
    while (end := start + _FRAME_HEAD + int.from_bytes(body[start + 5 : start + _FRAME_HEAD])) <= len(body):
        yield body[start], body[start + _FRAME_HEAD : end]
        start = end


def _records(reply: Reply) -> tuple[object, bool]:
    """The first record, and whether something that it promised broke later."""
    if reply.media_type != "application/x-tss-framed":
        return reply.json, False
    frames = list(_frames(reply.body or b""))
    first, *later = [parse_json(payload) for kind, payload in frames if kind == _JSON_FRAME] or [None]
    return first, any(kind == _ERROR_FRAME for kind, _ in frames) or any(map(seroval.is_late_failure, later))


def _read(call: Call) -> Reading | None:
    request, reply = call.request, call.reply
    if raw := reply.headers.get("x-tss-raw"):  # The function's own Response.
        return one(
            doubt("the function threw a response") if raw == "thrown" else judge_plain(call) or ACCEPTED
        )
    record, broke_later = _records(reply)
    outcome = seroval.decode(record) if dig(record, "t") is not None else record
    if not isinstance(outcome, dict):
        return None
    error = None if outcome.get("error") == _UNDEFINED else outcome.get("error")
    for signal in (outcome, error):
        if dig(signal, "isSerializedRedirect") or dig(signal, "isRedirect"):
            return one(judge_redirect(text_at(signal, "href") or text_at(signal, "to"), request))
        if dig(signal, "isNotFound"):
            return one(failed("the function threw not-found"))
    if error is not None:
        return one(failed("the function threw", dig(error, "$error") or error))
    if broke_later:
        return one(doubt("its stream ends in an error"))
    if "result" not in outcome:
        return None
    sent = request.form or seroval.decode(dig(request.json, "t")) or request.json
    return read_returned(outcome["result"], Asked(sent))


DIALECT = Dialect("tanstack-start", "x-tsr-serverfn _serverFn", _recognise, _read)
