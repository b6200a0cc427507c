"""Every WebSocket dialect."""

from collections.abc import Sequence

from truefact_rules.network.dialects.interface import SocketDialect

SOCKET_DIALECTS: Sequence[SocketDialect] = ()


def is_keepalive(frame: str) -> bool:
    return frame.lower() in ("", "ping", "pong")
