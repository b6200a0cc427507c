"""JSON-RPC over WebSocket."""

from collections.abc import Sequence

from truefact_rules.base.payload import list_at, parse_json
from truefact_rules.dialects.interface import (
    OpenCalls,
    SocketAnswer,
    SocketCall,
    SocketDialect,
    match_answers,
)
from truefact_rules.dialects.jsonrpc import calls_in, id_of, judge_response
from truefact_rules.web.names import background_by_name, operation_name


def _calls(frame: str) -> Sequence[SocketCall] | None:
    calls = [
        SocketCall(
            id=id_of(call),
            operation=operation_name([call["method"]]),
            excluded=background_by_name(call["method"]),
            identity=[call["method"], call.get("params")],
        )
        for call in calls_in(parse_json(frame))
    ]
    return calls or None


def _answers(frame: str, open_calls: OpenCalls) -> Sequence[SocketAnswer]:
    body = parse_json(frame)
    return match_answers(
        ((id_of(item), item) for item in list_at(body) or [body]), open_calls, judge_response
    )


DIALECT = SocketDialect(name="json-rpc", calls=_calls, answers=_answers)
