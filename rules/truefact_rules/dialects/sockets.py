"""Every WebSocket dialect, in the order in which they are asked."""

import re
from functools import partial

from truefact_rules.base.evidence import Evidence, Seen
from truefact_rules.base.payload import closed_json, dig, fold, list_at, object_at, parse_json, text_at
from truefact_rules.base.verdict import Exclusion
from truefact_rules.dialects import jsonrpc, trpc
from truefact_rules.dialects.envelope import judge_result, judge_value
from truefact_rules.dialects.graphql_request import operation_in
from truefact_rules.dialects.graphql_result import judge_operation
from truefact_rules.dialects.interface import SocketCall, SocketDialect
from truefact_rules.dialects.jsonrpc import id_of
from truefact_rules.dialects.outcomes import ACCEPTED, CONFIRMED, as_one, doubt, failed
from truefact_rules.web.names import operation_name
from truefact_rules.web.resources import Asked

READ, HANDSHAKE = SocketCall(excluded=Exclusion.READ), SocketCall(excluded=Exclusion.NEGOTIATION)
HEARTBEAT, _RENEWAL = SocketCall(excluded=Exclusion.HEARTBEAT), SocketCall(excluded=Exclusion.TOKEN_REFRESH)
_KEEPALIVES = (
    "ping",
    "pong",
    "heartbeat",
    "keepalive",
    "ka",
    "hb",
    "pusher:ping",
    "pusher:pong",
    "vite:ping",
)
_KIND_KEYS = ("type", "event", "msg", "op", "action", "method", "cmd", "command")
_IO_HANDSHAKE = re.compile(r"2probe|4[01](?:/[^,]*+,?)?(?:\{.*\})?", re.DOTALL)
# Event or acknowledgement, count of binary attachments, namespace, id.
_IO_PACKET = re.compile(r"4([2356])(?:[0-9]{1,4}-)?(/[^,]{0,200},)?([0-9]{0,15})(?=\[)")


def is_keepalive(frame: str) -> bool:
    if len(text := frame.strip()) > 400:
        return False
    # The digits are Engine.IO's and Firebase's.
    if text in ("", "0", "2", "3", "5", "{}") or fold(text.strip('"')) in _KEEPALIVES:
        return True
    match message := parse_json(text):
        case [_, _, "phoenix", "heartbeat", _]:
            return True
        case [str(wrapped)]:  # By SockJS.
            return is_keepalive(wrapped)
        case {"ping": _, **others} | {"pong": _, **others} if not others:
            return True
    return any(fold(text_at(message, key)) in _KEEPALIVES for key in _KIND_KEYS)


def _named(call_id: str | None, name: str, sent: object, *, is_write: bool = False) -> SocketCall:
    return SocketCall(id=call_id, operation=operation_name([name]), is_write=is_write, identity=sent)


def _asked(call: SocketCall) -> Asked:
    return Asked(call.identity, call.operation or "")


def _batch(frame: str) -> list[object]:
    body = parse_json(frame)
    return list_at(body) or [body]


def _graphql_call(message: object) -> SocketCall | None:
    """For graphql-transport-ws, and the older subscriptions-transport-ws."""
    match message:
        case {"type": "connection_init" | "connection_terminate"}:
            return HANDSHAKE
        case {"type": "complete" | "stop", "id": _, **others} if not others:
            return HANDSHAKE
        case {"type": "subscribe" | "start", "payload": sent} if operation := operation_in(sent):
            name, excluded = operation_name([operation.name]), Exclusion.READ if operation.is_query else None
            return SocketCall(
                id=id_of(message),
                operation=name,
                excluded=excluded,
                is_write=operation.is_mutation,
                identity=sent,
            )
    return None


def _graphql_answer(message: object, call: SocketCall) -> Evidence | None:
    kind, payload = text_at(message, "type"), dig(message, "payload")
    if kind not in ("next", "data", "complete") or not (operation := operation_in(call.identity)):
        return failed("GraphQL error", payload) if kind == "error" else None
    return as_one(judge_operation(operation, payload) or [doubt("it ended with no result")])


def _trpc_call(message: object) -> SocketCall | None:
    match message:
        case {"method": "connectionParams" | "subscription.stop"}:
            return HANDSHAKE
        case {"method": "mutation", "params": {"path": str(path)} as sent}:
            return _named(id_of(message), path, sent, is_write=True)
        case {"method": "query" | "subscription", "params": {"path": str(path)}}:
            return SocketCall(id=id_of(message), operation=operation_name([path]), excluded=Exclusion.READ)
    return None


def _rpc_call(message: object) -> SocketCall | None:
    name = text_at(message, "method")
    return _named(id_of(message), name, [name, dig(message, "params")]) if jsonrpc.is_call(message) else None


def _io_packets(frame: str) -> list[object]:
    if not (head := _IO_PACKET.match(frame)):
        return [frame]
    kind, call_id = "event" if head[1] in "25" else "ack", f"{head[2] or ''}{head[3]}" if head[3] else None
    return [{"id": call_id, kind: parse_json(frame[head.end() :])}]


def _io_call(packet: object) -> SocketCall | None:
    match packet:
        case {"event": [str(name), *_] as event}:
            return _named(id_of(packet), name, event)
    return HANDSHAKE if _IO_HANDSHAKE.fullmatch(text_at(packet)) else None


def _io_answer(packet: object, call: SocketCall) -> Evidence | None:
    """What an acknowledgement holds is up to the app."""
    match dig(packet, "ack"):
        case [] | [None]:
            return ACCEPTED
        case [None, result, *_]:  # Node's (error, result).
            return judge_result(result, _asked(call))
        case ["error", *why]:
            return failed("the acknowledgement is an error", why)
        case [dict(first), *_] if not first:
            return doubt("the acknowledgement is {}, which is how an Error arrives")
        case [bool(first), *_]:
            return judge_result(first, _asked(call))
        case [first, *_]:
            return judge_value(first, _asked(call)) or ACCEPTED
    return None


def _ddp_messages(frame: str) -> list[object]:
    """Bare, or wrapped by SockJS."""
    return [parse_json(each) if isinstance(each, str) else each for each in _batch(frame.removeprefix("a"))]


def _ddp_call(message: object) -> SocketCall | None:
    match message:
        case {"msg": "connect", "support": _}:
            return HANDSHAKE
        case {"msg": "sub" | "unsub", "id": _}:
            return READ
        case {"msg": "method", "method": "login", "params": [{"resume": _}, *_]}:
            return _RENEWAL
        case {"msg": "method", "method": str(name)}:
            return _named(id_of(message), name, [name, dig(message, "params")])
    return None


def _signalr_call(record: object) -> SocketCall | None:
    match record:
        case {"type": 1, "target": str(name)}:
            return _named(id_of(record, "invocationId"), name, [name, dig(record, "arguments")])
        case {"type": int(kind)}:
            return {4: READ, 6: HEARTBEAT}.get(kind, HANDSHAKE)  # 4 opens a stream, and 6 is a ping.
    return HANDSHAKE if text_at(record, "protocol") == "json" else None


def _returned(marker: tuple[str, object], message: object, call: SocketCall) -> Evidence | None:
    """DDP and SignalR both answer with an `error`, or else with a `result` that may be left out."""
    if dig(message, marker[0]) != marker[1]:
        return None
    if error := dig(message, "error"):
        return failed("the method threw", text_at(error, "reason") or error)
    return judge_result(dig(message, "result"), _asked(call))


def _firebase_messages(frame: str) -> list[object]:
    """Of a message that was split, the first frame has the number and the action."""
    if not frame.startswith('{"t"'):
        return []
    return [dig(parse_json(frame) or parse_json(closed_json(frame.encode(errors="replace"))), "d")]


def _firebase_call(message: object) -> SocketCall | None:
    match message:
        case {"r": int(number), "a": "p" | "m" as action}:
            return _named(str(number), "set" if action == "p" else "update", dig(message, "b"), is_write=True)
        case {"r": int(), "a": str(action)}:
            return READ if action in ("q", "g", "n") else HANDSHAKE  # Listen, get, and stop listening.
    return None


def _firebase_answer(message: object, call: SocketCall) -> Evidence | None:
    status = text_at(message, "b", "s")
    if status == "datastale":
        return Evidence(Seen.FURTHER_STEP, "the transaction met newer data, and will be run again")
    refusal = failed("the database refused it", dig(message, "b", "d")) if status else None
    return CONFIRMED if status == "ok" else refusal


def _listening(message: object) -> SocketCall | None:
    """Supabase and Appwrite write over HTTP. A broadcast is left out, since another client may act on it."""
    match message:
        case [_, _, str(topic), str(event), _] | {"topic": str(topic), "event": str(event)}:
            kinds = {"phx_join": READ, "phx_leave": READ, "access_token": _RENEWAL, "presence": HEARTBEAT}
            return kinds.get(event) if topic.startswith("realtime:") else None
        case {"type": "subscribe" | "unsubscribe", "data": [{"subscriptionId": _}, *_]}:
            return READ
        case {"type": "authentication"} if object_at(message, "data").keys() == {"session"}:
            return HANDSHAKE
    return None


SOCKET_IO = SocketDialect("socket.io", _io_packets, _io_call, id_of, _io_answer)
DDP = SocketDialect("ddp", _ddp_messages, _ddp_call, id_of, partial(_returned, ("msg", "result")))
SIGNALR = SocketDialect(
    "signalr",
    lambda frame: [parse_json(record) for record in frame.split("\x1e")[:-1]],
    _signalr_call,
    partial(id_of, key="invocationId"),
    partial(_returned, ("type", 3)),
)
SOCKET_DIALECTS = (
    SocketDialect("graphql-ws", _batch, _graphql_call, id_of, _graphql_answer),
    # Before JSON-RPC, which it resembles.
    SocketDialect(
        "trpc", _batch, _trpc_call, id_of, lambda got, call: trpc.judge_response(got, _asked(call))
    ),
    SocketDialect(
        "json-rpc", _batch, _rpc_call, id_of, lambda got, call: jsonrpc.judge_response(got, _asked(call))
    ),
    SOCKET_IO,
    DDP,
    SIGNALR,
    SocketDialect(
        "firebase", _firebase_messages, _firebase_call, partial(id_of, key="r"), _firebase_answer, True
    ),
    SocketDialect("listening", lambda frame: [parse_json(frame)], _listening, id_of, lambda got, call: None),
)
