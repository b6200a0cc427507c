"""Plain watch reports a socket in no known protocol as a gap. With `--page`, that is held back while all of
the socket's use ends in a judged press."""

from collections.abc import Callable

from truefact_rules.base.recent import Recent
from truefact_rules.traffic.outputs import Gap, Sent


class SocketGaps:
    def __init__(self, report: Callable[[Gap], None]) -> None:
        self._report = report
        self._held: dict[str, Gap] = {}
        self._is_judged: Recent[str, bool] = Recent(256)

    def note(self, frame: Sent, *, is_judged: bool) -> None:
        """Typing sends frames too, and they count as judged once a press follows."""
        self._is_judged.put(_place(frame.url), is_judged)

    def hold(self, gap: Gap) -> None:
        """It comes just after its socket's first frame, unless that socket is another site's."""
        place = _place(gap.target or "")
        if place in self._is_judged and len(self._held) < 256:
            self._held[place] = gap
        else:
            self._report(gap)

    def heard(self, frame: Sent) -> None:
        self.note(frame, is_judged=self._is_judged.get(_place(frame.url), False))

    def miss(self, frame: Sent) -> None:
        """Something that is no button sent it, and it may have been a write."""
        if gap := self._held.pop(_place(frame.url), None):
            self._report(gap)

    def end(self) -> None:
        for place, gap in self._held.items():
            if not self._is_judged.get(place):
                self._report(gap)


def _place(url: str) -> str:
    return url.partition("?")[0]
