"""The sockets on which Supabase's and Appwrite's clients listen for changes. Their writes go over HTTP."""

from collections.abc import Sequence

from truefact_rules.base.payload import object_at, parse_json, text_at
from truefact_rules.base.verdict import Exclusion
from truefact_rules.dialects.interface import SocketCall, SocketDialect

_SUPABASE_EVENTS = {
    "phx_join": Exclusion.READ,
    "phx_leave": Exclusion.READ,
    "access_token": Exclusion.TOKEN_REFRESH,
    "presence": Exclusion.HEARTBEAT,
}


def _supabase_calls(frame: str) -> Sequence[SocketCall] | None:
    """A broadcast is left out: another client may act on it, so it is named as not judged."""
    message = parse_json(frame)
    topic, event = (2, 3) if isinstance(message, list) else ("topic", "event")  # Version 2 sends a list.
    excluded = _SUPABASE_EVENTS.get(text_at(message, event))
    if excluded and text_at(message, topic).startswith("realtime:"):
        return [SocketCall(excluded=excluded)]
    return None


def _appwrite_calls(frame: str) -> Sequence[SocketCall] | None:
    message = parse_json(frame)
    kind = text_at(message, "type")
    if kind == "authentication" and object_at(message, "data").keys() == {"session"}:
        return [SocketCall(excluded=Exclusion.NEGOTIATION)]
    if kind in ("subscribe", "unsubscribe") and text_at(message, "data", 0, "subscriptionId"):
        return [SocketCall(excluded=Exclusion.READ)]
    return None


SUPABASE = SocketDialect(name="supabase", calls=_supabase_calls, answers=lambda frame, open_calls: ())
APPWRITE = SocketDialect(name="appwrite", calls=_appwrite_calls, answers=lambda frame, open_calls: ())
