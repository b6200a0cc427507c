"""Connect. A unary error has its own HTTP status; a stream's is in the closing frame."""

from truefact_rules.base.payload import parse_json, text_at
from truefact_rules.dialects.grpc_web import frames, judge_error, judge_messages, method_intent
from truefact_rules.dialects.interface import Call, Dialect, Intent, Reading
from truefact_rules.dialects.mixed_calls import judge_return
from truefact_rules.dialects.outcomes import CONFIRMED, one
from truefact_rules.web.http import Request

_END_OF_STREAM = 0x02
_STREAM = "application/connect+"


def _recognise(request: Request) -> Intent | None:
    streams = request.media_type.startswith(_STREAM)
    if streams or "connect-protocol-version" in request.headers:
        return method_intent(request, needs_body=streams)
    return None


def _read_unary(call: Call) -> Reading | None:
    request, reply = call.request, call.reply
    if reply.status == 200 and isinstance(reply.json, dict):
        return one(judge_return(reply.json, request.json, request.path.rpartition("/")[2]))
    if reply.status == 200:
        return one(CONFIRMED) if reply.media_type == "application/proto" else None
    if (code := text_at(reply.json, "code")) in ("canceled", "deadline_exceeded"):
        return Reading(items=[judge_error(code, reply.json)], overrides_status=True)
    return None


def _read(call: Call) -> Reading | None:
    if not call.reply.media_type.startswith(_STREAM):
        return _read_unary(call)
    body = call.reply.body or b""
    for flags, payload in frames(body):
        if flags == _END_OF_STREAM:
            if not isinstance(end := parse_json(payload), dict):
                return None
            error = end.get("error")
            return one(
                judge_messages(call, body) if error is None else judge_error(text_at(error, "code"), error)
            )
    return None


DIALECT = Dialect(name="connect", recognise=_recognise, read=_read)
