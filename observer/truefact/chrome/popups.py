"""Letting a driver be the one to resume a popup that its opener can script.

Chrome holds such a popup and its opener in one pause for all clients, and the first to resume ends it. A
driver that came second would find the window used before it was prepared. Chrome does not tell whether there
is a driver, so one is given a moment. Only a resume ends that pause: a client that leaves does not.
"""

import threading
import time
from collections.abc import Callable

DRIVERS_TURN_S = 0.2
_MAX_TURNS = 5


class Popups:
    """Any thread may call it. It keeps time on a thread too, so that busy rules hold up no window."""

    def __init__(self, resume: Callable[[str], None]) -> None:
        self._resume = resume
        self._held: set[str] = set()
        self._held_since = 0.0
        self._timer: threading.Timer | None = None
        self._is_leaving = False
        self._lock = threading.Lock()

    def resume_later(self, session: str) -> None:
        """Earlier ones wait for it, since resuming any popup ends the pause of all in its process."""
        with self._lock:
            now = time.monotonic()
            self._held_since = self._held_since if self._held else now
            self._held.add(session)
            if self._timer:
                self._timer.cancel()
            wait = min(DRIVERS_TURN_S, self._held_since + _MAX_TURNS * DRIVERS_TURN_S - now)
            self._timer = threading.Timer(0 if self._is_leaving else wait, self._resume_all)
            self._timer.daemon = True
            self._timer.start()

    def leave(self) -> None:
        """Call it before the connection ends."""
        with self._lock:
            self._is_leaving = True
            if self._timer:
                self._timer.cancel()
        self._resume_all()

    def _resume_all(self) -> None:
        with self._lock:
            held, self._held = self._held, set()
        for session in held:
            self._resume(session)
