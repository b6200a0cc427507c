"""gRPC-Web and Connect. The status is in the last frame, or in the headers when there is no message."""

import binascii
import re
from collections import deque
from collections.abc import Iterator
from urllib.parse import unquote

from truefact_rules.base.evidence import Evidence, Seen
from truefact_rules.base.payload import object_at, parse_json, text_at, whole_number
from truefact_rules.dialects.envelope import judge_result
from truefact_rules.dialects.interface import Call, Dialect, Intent, Reading
from truefact_rules.dialects.outcomes import CONFIRMED, as_one, one, unreadable
from truefact_rules.web.http import Reply, Request
from truefact_rules.web.messages import message_in
from truefact_rules.web.names import operation_name
from truefact_rules.web.resources import Asked, asked_by

_COMPRESSED, _END_OF_STREAM, _TRAILERS = 0x01, 0x02, 0x80
_CONNECT_STREAM = "application/connect+"
_MAX_MESSAGES = 100
_BASE64_RUN = re.compile(rb"[^=]+=*")
_TRAILER = re.compile(r"^(grpc-status|grpc-message): ?([^\r\n]*)", re.MULTILINE | re.IGNORECASE)
_CODES = (
    *("ok", "canceled", "unknown", "invalid_argument", "deadline_exceeded", "not_found", "already_exists"),
    *("permission_denied", "resource_exhausted", "failed_precondition", "aborted", "out_of_range"),
    *("unimplemented", "internal", "unavailable", "data_loss", "unauthenticated"),
)
_REASONS = {
    **dict.fromkeys(
        ("canceled", "deadline_exceeded"), Seen.REPLY_HINTS_FAILURE
    ),  # The call may have completed.
    **dict.fromkeys(("unknown", "internal", "data_loss"), Seen.STATUS_SERVER_ERROR),
    **dict.fromkeys(("permission_denied", "unauthenticated"), Seen.STATUS_DENIED),
    **dict.fromkeys(("unimplemented", "unavailable"), Seen.STATUS_UNAVAILABLE),
}


def _judge_error(code: str, message: object) -> Evidence:
    code = code if code in _CODES[1:] else "unknown"
    return Evidence(_REASONS.get(code, Seen.PROTOCOL_ERROR), f"gRPC status {code}", message_in(message))


def _intent(request: Request, *, needs_body: bool) -> Intent:
    """For a path that ends in /package.Service/Method."""
    route, _, method = request.path.rpartition("/")
    service = route.rpartition("/")[2].rpartition(".")[2]
    return Intent(operation=operation_name([f"{service}/{method}"]), needs_body=needs_body)


def _frames(body: bytes) -> Iterator[tuple[int, bytes]]:
    """Each whole frame's flags and payload."""
    start = 0
    while (end := start + 5 + int.from_bytes(body[start + 1 : start + 5])) <= len(body):
        yield body[start], body[start + 5 : end]
        start = end


def _judge_messages(call: Call, body: bytes) -> Evidence:
    """For a call that ended well. Messages in JSON may still refuse it; those in protobuf have no names."""
    if not call.reply.media_type.endswith("+json"):
        return CONFIRMED
    messages = deque((each for each in _frames(body) if each[0] <= _COMPRESSED), _MAX_MESSAGES)
    if any(flags == _COMPRESSED for flags, _ in messages):
        return unreadable("its messages are compressed")
    sent = parse_json(next((payload for _, payload in _frames(call.request.body or b"")), None))
    asked = Asked(sent, call.request.path.rpartition("/")[2])
    return as_one([judge_result(parse_json(payload), asked) for _, payload in messages] or [CONFIRMED])


def _binary(reply: Reply) -> bytes:
    if not reply.media_type.startswith("application/grpc-web-text"):
        return reply.body or b""
    try:  # Each flush is padded on its own.
        return b"".join(map(binascii.a2b_base64, _BASE64_RUN.findall(reply.body or b"")))
    except binascii.Error:
        return b""


def _recognise_grpc(request: Request) -> Intent | None:
    return _intent(request, needs_body=True) if request.media_type.startswith("application/grpc") else None


def _read_grpc(call: Call) -> Reading | None:
    body = _binary(call.reply)
    last = next((payload for flags, payload in _frames(body) if flags == _TRAILERS), b"").decode(
        errors="replace"
    )
    trailers = {**call.reply.headers, **{name.lower(): text for name, text in _TRAILER.findall(last)}}
    status = whole_number(trailers.get("grpc-status", "").strip())
    if not status:
        return None if status is None else one(_judge_messages(call, body))
    return one(_judge_error(text_at(list(_CODES), status), unquote(trailers.get("grpc-message", ""))))


def _recognise_connect(request: Request) -> Intent | None:
    streams = request.media_type.startswith(_CONNECT_STREAM)
    return (
        _intent(request, needs_body=streams)
        if streams or "connect-protocol-version" in request.headers
        else None
    )


def _read_connect(call: Call) -> Reading | None:
    reply, body = call.reply, call.reply.body or b""
    if reply.media_type.startswith(_CONNECT_STREAM):
        end = next((parse_json(payload) for flags, payload in _frames(body) if flags == _END_OF_STREAM), None)
        if not isinstance(end, dict):
            return None
        error = end.get("error")
        return one(
            _judge_messages(call, body) if error is None else _judge_error(text_at(error, "code"), error)
        )
    if reply.status == 200 and (isinstance(reply.json, dict) or reply.media_type == "application/proto"):
        return one(judge_result(object_at(reply.json), asked_by(call.request)))
    if (code := text_at(reply.json, "code")) in ("canceled", "deadline_exceeded"):
        return Reading(items=[_judge_error(code, reply.json)], overrides_status=True)
    return None  # Any other unary error has its own HTTP status.


GRPC_WEB = Dialect("grpc-web", "grpc grpc-web grpc-web-text", _recognise_grpc, _read_grpc)
CONNECT = Dialect("connect", "connect connect-protocol-version", _recognise_connect, _read_connect)
