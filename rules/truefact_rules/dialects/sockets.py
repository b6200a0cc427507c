"""Every WebSocket dialect, in the order in which they are asked."""

from collections.abc import Sequence

from truefact_rules.base.payload import dig, fold, parse_json, text_at
from truefact_rules.dialects import (
    ws_ddp,
    ws_firebase,
    ws_graphql,
    ws_jsonrpc,
    ws_listening,
    ws_signalr,
    ws_socketio,
    ws_trpc,
)
from truefact_rules.dialects.interface import SocketDialect
from truefact_rules.web.names import vocabulary

SOCKET_DIALECTS: Sequence[SocketDialect] = (
    ws_graphql.DIALECT,
    ws_trpc.DIALECT,  # Before JSON-RPC, which it resembles.
    ws_jsonrpc.DIALECT,
    ws_socketio.DIALECT,
    ws_ddp.DIALECT,
    ws_signalr.DIALECT,
    ws_firebase.DIALECT,
    ws_listening.SUPABASE,
    ws_listening.APPWRITE,
)

_MAX_KEEPALIVE_LENGTH = 400
_KEEPALIVES = vocabulary("ping pong heartbeat keepalive ka hb pusher:ping pusher:pong vite:ping")
_KIND_KEYS = ("type", "event", "msg", "op", "action", "method", "cmd", "command")


def is_keepalive(frame: str) -> bool:
    if len(frame) > _MAX_KEEPALIVE_LENGTH:
        return False
    text = frame.strip()
    # The digits are Engine.IO's and Firebase's.
    if text in ("", "0", "2", "3", "5", "{}") or fold(text.strip('"')) in _KEEPALIVES:
        return True
    message = parse_json(text)
    if isinstance(message, list):
        if message[2:4] == ["phoenix", "heartbeat"]:
            return True
        return len(message) == 1 and isinstance(message[0], str) and is_keepalive(message[0])  # SockJS.
    if isinstance(message, dict) and len(message) == 1 and (dig(message, "ping") or dig(message, "pong")):
        return True
    return any(fold(text_at(message, key)) in _KEEPALIVES for key in _KIND_KEYS)
