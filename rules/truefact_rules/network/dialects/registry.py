"""Every HTTP dialect, in the order in which they are asked."""

from msgspec import Struct

from truefact_rules.network.dialects.interface import Call, Dialect, Intent, Reading
from truefact_rules.network.dialects.messages import server_message
from truefact_rules.network.http import Request

__all__ = ["Recognised", "read_reply", "recognise", "server_message"]

DIALECTS: tuple[Dialect, ...] = ()


class Recognised(Struct, frozen=True):
    dialect: Dialect
    intent: Intent


def recognise(request: Request) -> Recognised | None:
    for dialect in DIALECTS:
        if dialect.recognise and (intent := dialect.recognise(request)):
            return Recognised(dialect, intent)
    return None


def read_reply(call: Call, recognised: Recognised | None) -> tuple[str, Reading] | None:
    """The name of the first dialect with something to say about the reply, and what it says."""
    for dialect in DIALECTS:
        if reading := dialect.read(call):
            return dialect.name, reading
    return None
