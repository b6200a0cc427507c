"""tRPC over WebSocket, where a call states whether it is a mutation."""

from collections.abc import Sequence

from truefact_rules.base.payload import dig, list_at, parse_json, text_at
from truefact_rules.base.verdict import Exclusion
from truefact_rules.dialects.interface import (
    OpenCalls,
    SocketAnswer,
    SocketCall,
    SocketDialect,
    match_answers,
)
from truefact_rules.dialects.jsonrpc import id_of
from truefact_rules.dialects.trpc import judge_response
from truefact_rules.web.names import operation_name


def _call(message: object) -> SocketCall | None:
    method, path = text_at(message, "method"), text_at(message, "params", "path")
    if method in ("connectionParams", "subscription.stop"):
        return SocketCall(excluded=Exclusion.NEGOTIATION)
    if method not in ("query", "mutation", "subscription") or not path:
        return None
    excluded = None if method == "mutation" else Exclusion.READ
    return SocketCall(
        id=id_of(message),
        operation=operation_name([path]),
        excluded=excluded,
        is_write=excluded is None,
        identity=dig(message, "params"),
    )


def _calls(frame: str) -> Sequence[SocketCall] | None:
    body = parse_json(frame)
    return [call for message in list_at(body) or [body] if (call := _call(message))] or None


def _answers(frame: str, open_calls: OpenCalls) -> Sequence[SocketAnswer]:
    body = parse_json(frame)
    return match_answers(
        ((id_of(item), item) for item in list_at(body) or [body]), open_calls, judge_response
    )


DIALECT = SocketDialect(name="trpc", calls=_calls, answers=_answers)
