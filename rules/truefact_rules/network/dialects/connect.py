"""Connect. A unary error has its own HTTP status; a stream's is in the closing frame."""

from truefact_rules.network.dialects.grpc_web import frames, judge_error, method_intent
from truefact_rules.network.dialects.interface import Call, Dialect, Intent, Reading
from truefact_rules.network.dialects.outcomes import CONFIRMED, one
from truefact_rules.network.http import Request
from truefact_rules.network.payload import parse_json, text_at

_END_OF_STREAM = 0x02
_STREAM = "application/connect+"


def _recognise(request: Request) -> Intent | None:
    streams = request.media_type.startswith(_STREAM)
    if streams or "connect-protocol-version" in request.headers:
        return method_intent(request, needs_body=streams)
    return None


def _read(call: Call) -> Reading | None:
    if not call.reply.media_type.startswith(_STREAM):
        return None
    for flags, payload in frames(call.reply.body or b""):
        if flags == _END_OF_STREAM:
            if not isinstance(end := parse_json(payload), dict):
                return None
            error = end.get("error")
            return one(CONFIRMED if error is None else judge_error(text_at(error, "code"), error))
    return None


DIALECT = Dialect(name="connect", recognise=_recognise, read=_read)
