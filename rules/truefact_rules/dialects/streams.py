"""Replies that come in parts: server-sent events, lines of JSON, and the AI SDK's coded lines."""

import re
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from truefact_rules.base.evidence import Evidence, Seen, Side
from truefact_rules.base.payload import folded, object_at, parse_json
from truefact_rules.dialects.envelope import judge_envelope
from truefact_rules.dialects.misgivings import misgiving_in
from truefact_rules.dialects.outcomes import doubt
from truefact_rules.web.flags import refuses, state_word
from truefact_rules.web.http import Reply, Request
from truefact_rules.web.resources import asked_by

_LAST_PARTS = 20
_CODED_LINE = re.compile(r'([0-9a-k]):(?=["\[{])(.*)')
_CODED_ERROR = "3"
_KIND_KEYS = ("type", "event", "kind", "msg")
_FAILURES = ("error", "failed", "failure", "exception")


class Part(Struct, frozen=True):
    kind: str
    value: Any


def parts_of(reply: Reply) -> list[Part]:
    """The last few, since a stream tells its outcome at the end. Empty if the reply is no stream."""
    if reply.json is not None or not reply.body:
        return []
    if reply.media_type == "text/event-stream":
        events = reply.text.replace("\r\n", "\n").strip().rsplit("\n\n", _LAST_PARTS)[-_LAST_PARTS:]
        return [_event(event) for event in events]
    lines = reply.text.strip().rsplit("\n", _LAST_PARTS)[-_LAST_PARTS:]
    parts = [_line(line.strip("\x1e\r ")) for line in lines if line.strip()]
    # The last line may be cut short.
    is_stream = any(parts) and all(parts[:-1]) and (len(parts) > 1 or bool(_CODED_LINE.match(lines[0])))
    return list(filter(None, parts)) if is_stream else []


def _event(event: str) -> Part:
    fields = [line.partition(":") for line in event.split("\n")]
    kind = next((value.strip() for name, _, value in fields if name == "event"), "")
    data = "\n".join(value.strip() for name, _, value in fields if name == "data")
    return Part(kind, parse_json(data) or data)


def _line(line: str) -> Part | None:
    if coded := _CODED_LINE.match(line):
        return Part("error" if coded[1] == _CODED_ERROR else "", parse_json(coded[2]))
    value = parse_json(line)
    return Part("", value) if isinstance(value, dict | list) else None


def judge_stream(parts: list[Part], request: Request) -> Evidence | None:
    """Earlier parts may have been acted on, so only a last word of `success: false` is a sure failure."""
    for part in reversed(parts):
        named = folded(object_at(part.value))
        kinds = [part.kind, *(named.get(key) for key in _KIND_KEYS), named.get("finishreason")]
        said = judge_envelope(part.value, request.form or request.json)
        if said and said.side is Side.FAILURE and refuses(named) and part is parts[-1]:
            is_one_of_many = (
                sum("success" in object_at(each.value) or "ok" in object_at(each.value) for each in parts) > 1
            )
            return replace(said, seen=Seen.PARTLY_FAILED) if is_one_of_many else said
        is_error = any(state_word(str(kind).replace(".", "_")) in _FAILURES for kind in kinds if kind)
        if is_error or (said and said.seen is Seen.PROTOCOL_ERROR):
            return doubt("its stream holds an error", named.get("errortext") or part.value)
    return misgiving_in(parts[-1].value, asked_by(request))
