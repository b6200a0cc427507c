"""Hearing clicks and keys without touching the page.

Chrome reports each event handler that runs longer than a threshold, to the client that asked and to nobody
else. With a threshold of next to nothing, that tells of every input that the page listens for, a script's
`element.click()` among them, which Chrome's gesture flag does not.
"""

import time
from functools import partial

import msgspec

from truefact.chrome.commands import Json, raw
from truefact.chrome.connection import CdpError, Connection
from truefact.chrome.wire import START_REPORTS, STOP_REPORTS

_WINDOW_S = 2.0
_MAX_REPORTS_IN_WINDOW = 2000
_REST_S = 20.0


class Inputs:
    """A page that runs handlers by the thousand is left alone for a while, since each report costs it time.

    The connection's listeners hear of each start and stop as an event, so that a recording holds them too.
    """

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._counts: dict[str, int] = {}
        self._window_ends = 0.0
        self._resting: dict[str, float] = {}

    def listen(self, session: str) -> None:
        self._connection.send(raw("Log.enable"), session)
        start = raw(START_REPORTS, config=[{"name": "handler", "threshold": 0.001}])
        self._connection.send(start, session, partial(self._announce, START_REPORTS, session))

    def count_report(self, session: str) -> None:
        if (now := time.monotonic()) > self._window_ends:
            self._counts.clear()
            self._window_ends = now + _WINDOW_S
        self._counts[session] = self._counts.get(session, 0) + 1
        if self._counts[session] > _MAX_REPORTS_IN_WINDOW and session not in self._resting:
            self._resting[session] = now + _REST_S
            self._connection.send(raw(STOP_REPORTS), session, partial(self._announce, STOP_REPORTS, session))

    def wake_the_rested(self) -> None:
        for session, until in list(self._resting.items()):
            if time.monotonic() > until:
                del self._resting[session]
                self.listen(session)

    def _announce(self, switch: str, session: str, answer: Json | CdpError) -> None:
        if not isinstance(answer, CdpError):
            for listener in self._connection.listeners:
                listener(switch, session, msgspec.Raw(b"{}"))
