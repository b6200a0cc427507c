"""Socket protocols carried over HTTP. The POST is always accepted, and its answer comes on a GET."""

import re

from truefact_rules.base.payload import MAX_ITEMS, list_at, parse_json
from truefact_rules.base.verdict import Exclusion
from truefact_rules.dialects import ws_ddp, ws_signalr, ws_socketio
from truefact_rules.dialects.interface import Call, Dialect, Intent, Reading, SocketCall, SocketDialect
from truefact_rules.dialects.mixed_calls import batch_name
from truefact_rules.dialects.outcomes import one, unclear
from truefact_rules.dialects.sockets import is_keepalive
from truefact_rules.web.http import Request
from truefact_rules.web.names import is_named_as_read, shared_exclusion

_SOCKJS = re.compile(r"/[0-9]{3}/\w+/(xhr|xhr_streaming|xhr_send)$")
_READ = SocketCall(excluded=Exclusion.READ)


def _calls(request: Request) -> list[SocketCall]:
    query = request.query
    if "EIO" in query and query.get("transport") == "polling":
        # Before version 4, a packet starts with its length.
        packets = re.sub(r"^[0-9]{1,9}:", "", request.text).split("\x1e", MAX_ITEMS)[:MAX_ITEMS]
        return [call for packet in packets for call in _packet_calls(packet, ws_socketio.DIALECT)]
    if request.path.endswith("/negotiate") and "negotiateVersion" in query:
        return [SocketCall(excluded=Exclusion.NEGOTIATION)]
    if "id" in query and (request.body or b"").endswith(b"\x1e"):
        return list(ws_signalr.DIALECT.calls(request.text) or ())
    if route := _SOCKJS.search(request.path):
        return _packet_calls(request.text, ws_ddp.DIALECT) if route[1] == "xhr_send" else [_READ]
    if request.path.endswith("Firestore/Listen/channel"):
        return [_READ]
    if request.path.endswith("Firestore/Write/channel"):
        if query.get("TYPE") == "terminate":  # A beacon, whose empty body Chrome may not show.
            return [SocketCall(excluded=Exclusion.NEGOTIATION)]
        # The stream opens with no writes, and closes with an empty list of them.
        writes = request.body is None or any(
            list_at(parse_json(text), "writes") for text in request.form.values()
        )
        return [SocketCall(operation="write", excluded=None if writes else Exclusion.NEGOTIATION)]
    return []


def _packet_calls(packet: str, dialect: SocketDialect) -> list[SocketCall]:
    if is_keepalive(packet):
        return [SocketCall(excluded=Exclusion.HEARTBEAT)]
    return list(dialect.calls(packet) or [SocketCall()])


def _recognise(request: Request) -> Intent | None:
    if not (calls := _calls(request)):
        return None
    return Intent(
        operation=batch_name(call.operation or "" for call in calls if not call.excluded),
        excluded=shared_exclusion(call.excluded for call in calls),
    )


def _read(call: Call) -> Reading | None:
    names = [sent.operation or "" for sent in _calls(call.request) if not sent.excluded]
    if call.reply.ok and all(map(is_named_as_read, names)):
        return Reading(excluded=Exclusion.READ)  # Delivery is all that this reply will ever show.
    return one(unclear("it was delivered by long polling, and the answer comes on another request"))


DIALECT = Dialect(name="long-polling", recognise=_recognise, read=_read)
