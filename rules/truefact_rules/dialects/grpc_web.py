"""gRPC-Web. The status is in the last frame, or in the headers when there is no message."""

import binascii
import re
from collections import deque
from collections.abc import Iterator
from urllib.parse import unquote

from truefact_rules.base.evidence import Evidence, Seen
from truefact_rules.base.payload import parse_json, whole_number
from truefact_rules.dialects.interface import Call, Dialect, Intent, Reading
from truefact_rules.dialects.mixed_calls import judge_return
from truefact_rules.dialects.outcomes import CONFIRMED, as_one, one, unreadable
from truefact_rules.web.http import Reply, Request
from truefact_rules.web.messages import message_in
from truefact_rules.web.names import background_by_name, operation_name

_COMPRESSED, _TRAILERS = 0x01, 0x80
_MAX_MESSAGES = 100
_BASE64_RUN = re.compile(rb"[^=]+=*")
_TRAILER = re.compile(r"^(grpc-status|grpc-message): ?([^\r\n]*)", re.MULTILINE | re.IGNORECASE)
CODES = (
    *("ok", "canceled", "unknown", "invalid_argument", "deadline_exceeded", "not_found", "already_exists"),
    *("permission_denied", "resource_exhausted", "failed_precondition", "aborted", "out_of_range"),
    *("unimplemented", "internal", "unavailable", "data_loss", "unauthenticated"),
)
_REASONS = {
    **dict.fromkeys(("canceled", "deadline_exceeded"), Seen.REPLY_UNCLEAR),  # The call may have completed.
    **dict.fromkeys(("unknown", "internal", "data_loss"), Seen.STATUS_SERVER_ERROR),
    **dict.fromkeys(("permission_denied", "unauthenticated"), Seen.STATUS_DENIED),
    **dict.fromkeys(("unimplemented", "unavailable"), Seen.STATUS_UNAVAILABLE),
}


def judge_error(code: str, message: object) -> Evidence:
    code = code if code in CODES[1:] else "unknown"
    return Evidence(_REASONS.get(code, Seen.PROTOCOL_ERROR), f"gRPC status {code}", message_in(message))


def method_intent(request: Request, *, needs_body: bool) -> Intent:
    """For a path that ends in /package.Service/Method."""
    route, _, method = request.path.rpartition("/")
    service = route.rpartition("/")[2].rpartition(".")[2]
    operation = operation_name([f"{service}/{method}"])
    return Intent(operation=operation, excluded=background_by_name(method), needs_body=needs_body)


def frames(body: bytes) -> Iterator[tuple[int, bytes]]:
    """Each whole frame's flags and payload."""
    start = 0
    while (end := start + 5 + int.from_bytes(body[start + 1 : start + 5])) <= len(body):
        yield body[start], body[start + 5 : end]
        start = end


def judge_messages(call: Call, body: bytes) -> Evidence:
    """For a call that ended well. Messages in JSON may still refuse it; those in protobuf have no names."""
    if not call.reply.media_type.endswith("+json"):
        return CONFIRMED
    messages = deque(
        ((flags, payload) for flags, payload in frames(body) if flags <= _COMPRESSED), _MAX_MESSAGES
    )
    if any(flags == _COMPRESSED for flags, _ in messages):
        return unreadable("its messages are compressed")
    sent = parse_json(next((payload for _, payload in frames(call.request.body or b"")), None))
    method = call.request.path.rpartition("/")[2]
    return as_one([judge_return(parse_json(payload), sent, method) for _, payload in messages] or [CONFIRMED])


def _binary(reply: Reply) -> bytes:
    if not reply.media_type.startswith("application/grpc-web-text"):
        return reply.body or b""
    try:  # Each flush is padded on its own.
        return b"".join(map(binascii.a2b_base64, _BASE64_RUN.findall(reply.body or b"")))
    except binascii.Error:
        return b""


def _recognise(request: Request) -> Intent | None:
    return (
        method_intent(request, needs_body=True) if request.media_type.startswith("application/grpc") else None
    )


def _read(call: Call) -> Reading | None:
    trailers = dict(call.reply.headers)
    body = _binary(call.reply)
    for flags, payload in frames(body):
        if flags == _TRAILERS:
            trailers |= {
                name.lower(): text for name, text in _TRAILER.findall(payload.decode(errors="replace"))
            }
            break
    status = whole_number(trailers.get("grpc-status", "").strip())
    if status is None:
        return None
    code = CODES[status] if 0 <= status < len(CODES) else "unknown"
    if code == "ok":
        return one(judge_messages(call, body))
    return one(judge_error(code, unquote(trailers.get("grpc-message", ""))))


DIALECT = Dialect(name="grpc-web", recognise=_recognise, read=_read)
