"""Socket.IO events that ask for an acknowledgement. What an acknowledgement holds is up to the app."""

import re
from collections.abc import Sequence

from truefact_rules.base.evidence import Evidence
from truefact_rules.base.payload import dig, list_at, parse_json, text_at
from truefact_rules.base.verdict import Exclusion
from truefact_rules.dialects.envelope import judge_envelope
from truefact_rules.dialects.interface import (
    OpenCalls,
    SocketAnswer,
    SocketCall,
    SocketDialect,
    match_answers,
)
from truefact_rules.dialects.mixed_calls import judge_return
from truefact_rules.dialects.outcomes import ACCEPTED, failed, unclear
from truefact_rules.web.names import background_by_name, operation_name

_HANDSHAKE = re.compile(r"2probe|4[01](?:/[^,]*+,?)?(?:\{.*\})?", re.DOTALL)
# Type, count of binary attachments, namespace, acknowledgement id.
_EVENT = re.compile(r"4(?:2|5[0-9]{1,4}-)(/[^,]{0,200},)?([0-9]{0,15})(?=\[)")
_ACK = re.compile(r"4(?:3|6[0-9]{1,4}-)(/[^,]{0,200},)?([0-9]{1,15})(?=\[)")

_AN_ID = re.compile(r"[\w-]*[0-9][\w-]*")


def _calls(frame: str) -> Sequence[SocketCall] | None:
    if _HANDSHAKE.fullmatch(frame):
        return [SocketCall(excluded=Exclusion.NEGOTIATION)]
    if not (head := _EVENT.match(frame)):
        return None
    event = parse_json(frame[head.end() :])
    if not (name := text_at(event, 0)):
        return None
    call_id = f"{head[1] or ''}{head[2]}" if head[2] else None
    excluded = background_by_name(name)
    return [SocketCall(id=call_id, operation=operation_name([name]), excluded=excluded, identity=event)]


def _judge(ack: object, sent: object, name: str) -> Evidence:
    arguments = list_at(ack)
    first = dig(arguments, 0)
    if first is None:  # Nothing, or Node's (null, result).
        return judge_return(arguments[1], sent, name) if len(arguments) > 1 else ACCEPTED
    if isinstance(first, str):
        if first.lower() in ("error", "fail", "failed"):
            return failed("the acknowledgement is an error", arguments[1:])
        if first.lower() in ("", "ok", "success", "done", "saved") or _AN_ID.fullmatch(first[:100]):
            return ACCEPTED
        return unclear("the acknowledgement is a bare text, which may be an error", first)
    if isinstance(first, dict) and first.keys() <= {"message", "name", "code", "stack"} - set(
        _sent_keys(sent)
    ):
        # An Error object loses its fields on the way, and arrives as {}.
        return judge_envelope(first) or unclear("the acknowledgement may be an error", first)
    return judge_return(first, sent, name)


def _sent_keys(event: object) -> list[str]:
    return [key for argument in list_at(event)[:5] if isinstance(argument, dict) for key in argument]


def _answers(frame: str, open_calls: OpenCalls) -> Sequence[SocketAnswer]:
    if not (head := _ACK.match(frame)) or (ack := parse_json(frame[head.end() :])) is None:
        return ()
    return match_answers([(f"{head[1] or ''}{head[2]}", ack)], open_calls, _judge)


DIALECT = SocketDialect(name="socket.io", calls=_calls, answers=_answers)
