"""Calls that a page repeats by itself, such as a poll, whatever a user does meanwhile."""

from dataclasses import dataclass, field

from truefact_rules.base.payload import fold, parse_query
from truefact_rules.base.recent import Recent
from truefact_rules.base.urls import query_of
from truefact_rules.traffic.activity import Moment
from truefact_rules.traffic.events import Trigger, Witness
from truefact_rules.traffic.outputs import Sent
from truefact_rules.traffic.purpose import CURSOR_KEYS, MAX_LEAVES, Purpose, is_clock
from truefact_rules.web.identity import digest

_JITTER = 0.25
_MIN_INTERVAL_S = 0.15


@dataclass(slots=True)
class Series:
    """The calls of one tab that differ only in clocks and cursors."""

    began: float = 0.0
    ended: float = 0.0
    interval: float = 0.0
    rest: float = 0.0
    """From a reply to the next call. Many polls keep this even, however slow the server is."""
    unasked: int = 0
    """How many calls in a row came with nothing to show that a user asked."""
    beats: int = 0
    """How many of those came after a pause like the one before."""
    own_calls: int = 0
    was_pressed: bool = False
    """A press began it, so its repeats may be retries of the user's write."""
    taken_for_writes: list[int] = field(default_factory=list)

    def count(self, moment: Moment, ended: float) -> None:
        if self.began and moment.time <= self.began:
            return
        interval, rest = moment.time - self.began, moment.time - self.ended
        is_asked = _is_asked(moment) or (moment.gesture and moment.witness is not Witness.INPUTS)
        is_repeat = bool(self.began) and not is_asked and (interval >= _MIN_INTERVAL_S or rest >= 0)
        is_even = abs(interval - self.interval) <= _JITTER * interval or abs(rest - self.rest) <= rest / 10
        self.beats = (
            self.beats + 1 if is_repeat and self.unasked and is_even and rest >= _MIN_INTERVAL_S else 0
        )
        self.unasked = self.unasked + 1 if is_repeat else 0
        self.was_pressed = is_asked or (self.was_pressed and is_repeat)
        self.began, self.ended, self.interval, self.rest = moment.time, ended, interval, rest

    def is_the_pages(self, purpose: Purpose, moment: Moment, *, is_retry: bool) -> bool:
        """A save that fails is also sent again and again, so a retry of what looks meant is no poll."""
        if self.own_calls:
            # A poll may happen to go out just as a key is pressed.
            is_chance = self.own_calls > 1 and moment.trigger is Trigger.UNKNOWN and not purpose.looks_meant
            return is_chance or not _is_asked(moment)
        if is_retry:
            return self.unasked > 1 and not (purpose.looks_meant or self.was_pressed)
        if moment.witness is Witness.INPUTS and not purpose.looks_meant:
            return self.unasked > 0
        return self.beats > (purpose.looks_meant and not moment.tells_of_users)  # A person can click in step.


class Repeats:
    def __init__(self) -> None:
        self._series: Recent[bytes, Series] = Recent(1024)

    def series_of(self, sent: Sent, purpose: Purpose, content: bytes | None) -> Series:
        """`content` is the fingerprint of the call as a whole. One whose body is unknown is like no other."""
        if content is None:
            return Series()
        if purpose.carries_text or isinstance(purpose.sent, str) or len(purpose.leaves) > MAX_LEAVES // 4:
            shape = digest(sent.source.tab, content=content)
        else:
            pairs = [*parse_query(query_of(sent.url)), *purpose.leaves]
            steady = [(key, value) for key, value in pairs if not _is_cursor(key, value)]
            shape = digest(sent.source.tab, sent.method, sent.url.partition("?")[0], purpose.name, steady)
        series = self._series.get(shape) or Series()
        self._series.put(shape, series)
        return series


def _is_asked(moment: Moment) -> bool:
    return moment.is_direct or moment.trigger is Trigger.DRIVER


def _is_cursor(key: str, value: object) -> bool:
    return is_clock(value) or key == "_" or fold(key) in CURSOR_KEYS
