"""GraphQL over WebSocket: graphql-transport-ws, and the older subscriptions-transport-ws."""

from collections.abc import Sequence

from truefact_rules.base.payload import dig, object_at, parse_json, text_at
from truefact_rules.base.verdict import Exclusion
from truefact_rules.dialects.graphql_request import operation_in
from truefact_rules.dialects.graphql_result import judge_operation
from truefact_rules.dialects.interface import OpenCalls, SocketAnswer, SocketCall, SocketDialect
from truefact_rules.dialects.jsonrpc import id_of
from truefact_rules.dialects.outcomes import as_one, failed, unclear
from truefact_rules.web.names import operation_name


def _calls(frame: str) -> Sequence[SocketCall] | None:
    message = object_at(parse_json(frame))
    kind = text_at(message, "type")
    if kind in ("connection_init", "connection_terminate"):
        return [SocketCall(excluded=Exclusion.NEGOTIATION)]
    if kind in ("complete", "stop") and message.keys() == {"id", "type"}:
        return [SocketCall(excluded=Exclusion.NEGOTIATION)]
    payload = message.get("payload")
    if kind not in ("subscribe", "start") or not (
        operation := operation_in(payload, is_graphql_endpoint=False)
    ):
        return None
    name = operation_name([operation.name])
    return [
        SocketCall(
            id=id_of(message),
            operation=name,
            excluded=operation.excluded,
            is_write=operation.is_mutation,
            identity=payload,
        )
    ]


def _answers(frame: str, open_calls: OpenCalls) -> Sequence[SocketAnswer]:
    message = parse_json(frame)
    answered = id_of(message)
    call = open_calls.get(answered or "")
    if answered is None or call is None:
        return ()
    kind, payload = text_at(message, "type"), dig(message, "payload")
    if kind == "error":
        return [SocketAnswer(id=answered, found=failed("GraphQL error", payload))]
    if kind not in ("next", "data", "complete"):
        return ()
    operation = operation_in(call.identity, is_graphql_endpoint=False)
    items = judge_operation(operation, payload) if operation else []
    return [SocketAnswer(id=answered, found=as_one(items or [unclear("it ended with no result")]))]


DIALECT = SocketDialect(name="graphql-ws", calls=_calls, answers=_answers)
