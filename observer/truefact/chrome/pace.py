"""When to read the socket. Waking up costs more than decoding, so steady traffic is read in batches.

A long nap is followed by short ones until Chrome has answered what that batch made us ask. What we ask in
those short rounds is read after the next long nap, so a write waits for one long nap and never two.
"""

from collections.abc import Container

_NAP_S = 0.024
_SHORT_NAP_S = 0.005
_MAX_SHORT_NAPS = 3
_WINDOW_S = 0.25
_BUSY_MESSAGES = 20
_BACKLOG_BYTES = 128 << 10


class Pace:
    def __init__(self) -> None:
        self.messages_heard = 0
        self.last_command = 0
        self.last_read = 0
        self.unanswered: Container[int] = ()
        self._expects_targets = False
        self._alert_until = 0.0
        self._window_ends = 0.0
        self._heard_before_window = 0
        self._was_busy = False
        self._hurried_command = 0
        self._short_naps = 0

    def stay_alert(self, until: float) -> None:
        self._alert_until = max(self._alert_until, until)

    def expect_targets(self) -> None:
        """They come in groups, and each is paused until it is heard of."""
        self._expects_targets = True

    def nap(self, now: float) -> float:
        """How long to wait before the next read."""
        if self._expects_targets:
            self._expects_targets = False
            self.stay_alert(now + 1)
        if now >= self._window_ends:
            heard = self.messages_heard - self._heard_before_window
            self._was_busy = heard >= _BUSY_MESSAGES and now < self._window_ends + _WINDOW_S
            self._window_ends, self._heard_before_window = now + _WINDOW_S, self.messages_heard
        if not self._was_busy or now < self._alert_until or self.last_read >= _BACKLOG_BYTES:
            return 0.0
        if not self._short_naps:
            self._hurried_command = self.last_command
        if self._hurried_command in self.unanswered and self._short_naps < _MAX_SHORT_NAPS:
            self._short_naps += 1
            return _SHORT_NAP_S
        self._short_naps = 0
        return _NAP_S
