"""The sockets that no dialect understands: their frames, and whether presses have accounted for them."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from truefact_rules.base.urls import host_of
from truefact_rules.dialects.sockets import is_keepalive
from truefact_rules.steps.presses import is_the_pages_own
from truefact_rules.traffic.events import SocketFrame
from truefact_rules.traffic.outputs import Gap, Sent
from truefact_rules.traffic.scope import OriginPattern

_MAX_SOCKETS = 256


@dataclass(slots=True)
class _UnjudgedSocket:
    gap: Gap | None
    """None once it has been reported."""
    is_accounted_for: bool = False


class UnjudgedSockets:
    """Plain watch reports each as a gap. Here that is withheld while all its use ends in a judged press."""

    def __init__(self, api_origins: Iterable[OriginPattern], report: Callable[[Gap], None]) -> None:
        self._api_origins = tuple(api_origins)
        self._report = report
        self._sockets: dict[str, _UnjudgedSocket] = {}
        self._announced: Gap | None = None

    def announce(self, gap: Gap) -> None:
        """The engine does so once for each socket, while it is fed the frame that `unjudged` gets next."""
        self._announced = gap

    def unjudged(self, frame: SocketFrame) -> Sent | None:
        gap, self._announced = self._announced, None
        url = frame.url or (gap and gap.target) or self._opened_earlier(frame)
        if (
            gap
            and len(self._sockets) < _MAX_SOCKETS
            and is_the_pages_own(url, frame.source, self._api_origins)
        ):
            self._sockets.setdefault(_place(url), _UnjudgedSocket(gap))
        elif gap:
            self._report(gap)
        if _place(url) not in self._sockets or (frame.text is not None and is_keepalive(frame.text)):
            return None
        return Sent(method="WS", url=url, began=frame.time, source=frame.source, user_action=True)

    def account_for(self, frame: Sent, *, by_a_press: bool) -> None:
        """Typing sends frames too, and they are accounted for if a press follows."""
        self._sockets[_place(frame.url)].is_accounted_for = by_a_press

    def miss(self, frame: Sent) -> None:
        """Something that is no button sent it, and it may have been a write."""
        self._give_up(self._sockets[_place(frame.url)])

    def end(self) -> None:
        for socket in self._sockets.values():
            if not socket.is_accounted_for:
                self._give_up(socket)

    def _give_up(self, socket: _UnjudgedSocket) -> None:
        gap, socket.gap = socket.gap, None
        if gap:
            self._report(gap)

    def _opened_earlier(self, frame: SocketFrame) -> str:
        """Such a socket never tells its URL, so the engine has named it after its page."""
        host = host_of(frame.source.page_url)
        return next((place for place in self._sockets if place.endswith(f"://{host}/")), "")


def _place(url: str) -> str:
    return url.partition("?")[0]
