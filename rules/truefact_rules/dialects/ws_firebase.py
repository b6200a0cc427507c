"""The Firebase Realtime Database's socket: numbered requests, each answered with a status."""

from collections.abc import Sequence

from truefact_rules.base.evidence import Evidence, Seen
from truefact_rules.base.payload import dig, parse_json, text_at, whole_number
from truefact_rules.base.verdict import Exclusion
from truefact_rules.dialects.interface import (
    OpenCalls,
    SocketAnswer,
    SocketCall,
    SocketDialect,
    match_answers,
)
from truefact_rules.dialects.outcomes import CONFIRMED, failed
from truefact_rules.web.messages import message_in

_WRITES = {"p": "set", "m": "update"}
_READS = ("q", "g", "n")  # Listen, get, and stop listening.


def _id(message: object) -> str | None:
    number = whole_number(dig(message, "d", "r")) if text_at(message, "t") == "d" else None
    return None if number is None else str(number)


def _calls(frame: str) -> Sequence[SocketCall] | None:
    message = parse_json(frame)
    action = text_at(message, "d", "a")
    if not action or (call_id := _id(message)) is None:
        return None
    if action in _WRITES:
        return [
            SocketCall(id=call_id, operation=_WRITES[action], is_write=True, identity=dig(message, "d", "b"))
        ]
    return [SocketCall(excluded=Exclusion.READ if action in _READS else Exclusion.NEGOTIATION)]


def _judge(message: object, sent: object, name: str) -> Evidence | None:
    said = dig(message, "d", "b", "d")
    match text_at(message, "d", "b", "s"):
        case "":
            return None
        case "ok":
            return CONFIRMED
        case "datastale":
            return Evidence(Seen.FURTHER_STEP, "the transaction met newer data, and will be run again")
        case "permission_denied":
            return Evidence(Seen.STATUS_DENIED, "by the database's rules", message_in(said))
    return failed("the database refused it", said)


def _answers(frame: str, open_calls: OpenCalls) -> Sequence[SocketAnswer]:
    message = parse_json(frame)
    return match_answers([(_id(message), message)], open_calls, _judge)


DIALECT = SocketDialect(name="firebase", calls=_calls, answers=_answers)
