"""SignalR's JSON hub protocol: records that each end in 0x1E."""

from collections.abc import Sequence

from truefact_rules.base.evidence import Evidence
from truefact_rules.base.payload import dig, parse_json, text_at, whole_number
from truefact_rules.base.verdict import Exclusion
from truefact_rules.dialects.interface import (
    OpenCalls,
    SocketAnswer,
    SocketCall,
    SocketDialect,
    match_answers,
)
from truefact_rules.dialects.mixed_calls import judge_return
from truefact_rules.dialects.outcomes import failed
from truefact_rules.web.names import background_by_name, operation_name

_INVOCATION, _COMPLETION, _STREAM_INVOCATION, _PING = 1, 3, 4, 6


def _records(frame: str) -> list[object]:
    return [parse_json(record) for record in frame.split("\x1e")[:-1]]


def _id(record: object) -> str | None:
    return text_at(record, "invocationId") or None


def _call(record: object) -> SocketCall | None:
    kind, target = whole_number(dig(record, "type")), text_at(record, "target")
    if kind == _INVOCATION and target:
        return SocketCall(
            id=_id(record),
            operation=operation_name([target]),
            excluded=background_by_name(target),
            identity=[target, dig(record, "arguments")],
        )
    if kind is None:
        return SocketCall(excluded=Exclusion.NEGOTIATION) if text_at(record, "protocol") == "json" else None
    rules = {_STREAM_INVOCATION: Exclusion.READ, _PING: Exclusion.HEARTBEAT}
    return SocketCall(excluded=rules.get(kind, Exclusion.NEGOTIATION))


def _calls(frame: str) -> Sequence[SocketCall] | None:
    return [call for record in _records(frame) if (call := _call(record))] or None


def _judge(record: object, sent: object, target: str) -> Evidence | None:
    if dig(record, "type") != _COMPLETION:
        return None
    if error := dig(record, "error"):
        return failed("the hub method threw", error)
    return judge_return(dig(record, "result"), sent, target)


def _answers(frame: str, open_calls: OpenCalls) -> Sequence[SocketAnswer]:
    return match_answers(((_id(record), record) for record in _records(frame)), open_calls, _judge)


DIALECT = SocketDialect(name="signalr", calls=_calls, answers=_answers)
