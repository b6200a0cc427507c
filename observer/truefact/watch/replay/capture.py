"""What a capture file comes down to, whichever tool wrote it."""

from collections.abc import Callable, Iterable, Mapping

from msgspec import Struct

from truefact_rules.network.engine import Engine
from truefact_rules.network.events import Event
from truefact_rules.network.outputs import Gap

Body = bytes | Callable[[], bytes | None]
"""A body, or the means to fetch it from beside the capture if the rules ask for it."""

LAST_TIME = 2.5e11
"""Late in the year 9000: any later time could not be written in a log."""


class Capture(Struct, frozen=True, kw_only=True):
    format: str
    browser: str = ""
    events: Callable[[Engine], Iterable[Event]]
    """Each is fed to that engine before the next is drawn."""
    request_bodies: Mapping[str, Body]
    reply_bodies: Mapping[str, Body]
    gaps: tuple[Gap, ...] = ()
    tells_user_actions: bool = True
