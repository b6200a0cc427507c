"""Socket protocols carried over HTTP. The POST is always accepted, and its answer comes on a GET."""

import re

from truefact_rules.base.payload import MAX_ITEMS, list_at, parse_json
from truefact_rules.dialects import sockets
from truefact_rules.dialects.interface import Call, Dialect, Intent, Reading, SocketCall, SocketDialect
from truefact_rules.dialects.outcomes import batch_name, one, unclear
from truefact_rules.web.http import Request

_SOCKJS = re.compile(r"/[0-9]{3}/\w+/(xhr|xhr_streaming|xhr_send)$")


def _calls(request: Request) -> list[SocketCall]:
    query = request.query
    if "EIO" in query and query.get("transport") == "polling":
        # Before version 4, a packet starts with its length.
        packets = re.sub(r"^[0-9]{1,9}:", "", request.text).split("\x1e", MAX_ITEMS)[:MAX_ITEMS]
        return [call for packet in packets for call in _packet_calls(packet, sockets.SOCKET_IO)]
    if request.path.endswith("/negotiate") and "negotiateVersion" in query:
        return [sockets.HANDSHAKE]
    if "id" in query and (request.body or b"").endswith(b"\x1e"):
        return sockets.SIGNALR.calls(request.text) or []
    if route := _SOCKJS.search(request.path):
        return _packet_calls(request.text, sockets.DDP) if route[1] == "xhr_send" else [sockets.READ]
    if request.path.endswith("Firestore/Write/channel"):
        # The stream opens and closes with no writes. Chrome may not show the closing beacon's empty body.
        writes = request.body is None or any(
            list_at(parse_json(text), "writes") for text in request.form.values()
        )
        return [
            SocketCall(operation="write")
            if writes and query.get("TYPE") != "terminate"
            else sockets.HANDSHAKE
        ]
    return [sockets.READ] if request.path.endswith("Firestore/Listen/channel") else []


def _packet_calls(packet: str, dialect: SocketDialect) -> list[SocketCall]:
    return [sockets.HEARTBEAT] if sockets.is_keepalive(packet) else dialect.calls(packet) or [SocketCall()]


def _recognise(request: Request) -> Intent | None:
    if not (calls := _calls(request)):
        return None
    names = [call.operation or "" for call in calls if not call.excluded]
    return Intent(operation=batch_name(names), excluded=None if names else calls[0].excluded)


def _read(call: Call) -> Reading | None:
    return one(unclear("it was delivered by long polling, and the answer comes on another request"))


DIALECT = Dialect(
    "long-polling", "EIO negotiateVersion id xhr xhr_streaming xhr_send Firestore", _recognise, _read
)
