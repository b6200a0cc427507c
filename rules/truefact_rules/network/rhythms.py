"""Repeated calls. What a page repeats by itself is a poll, whatever a user does meanwhile."""

from dataclasses import dataclass, field

from truefact_rules.base.payload import fold, parse_query
from truefact_rules.base.recent import Recent
from truefact_rules.base.urls import query_of
from truefact_rules.network.activity import Moment
from truefact_rules.network.events import Trigger, Witness
from truefact_rules.network.outputs import Attempt
from truefact_rules.network.purpose import CURSOR_KEYS, MAX_LEAVES, Purpose, Weight
from truefact_rules.web.identity import digest

_JITTER = 0.25
_JITTER_OF_A_TIMER = 0.1
_MIN_INTERVAL_S = 0.9
_MIN_INTERVAL_OF_COPIES_S = 0.15
_MAX_TAKEN_BACK = 4


@dataclass(slots=True)
class Rhythm:
    last: float
    content: bytes | None
    ended: float
    interval: float = 0.0
    rest: float = 0.0
    """From a reply to the next call. Many polls keep this even, however slow the server is."""
    beats: int = 0
    """How many calls in a row came after a pause like the one before."""
    repeats: int = 0
    """How many in a row came with nothing to show that a user asked."""
    own_calls: int = 0
    """How many were the page's own."""
    taken_for_writes: list[int] = field(default_factory=list)

    def note_write(self, number: int) -> None:
        self.taken_for_writes = [*self.taken_for_writes[1 - _MAX_TAKEN_BACK :], number]


class Rhythms:
    def __init__(self) -> None:
        self._rhythms: Recent[bytes, Rhythm] = Recent(1024)

    def count(self, attempt: Attempt, purpose: Purpose, content: bytes | None, moment: Moment) -> Rhythm:
        """`content` is the fingerprint of the call as a whole."""
        shape = _shape(attempt.sent.source.tab, attempt.sent.url, purpose, content, moment.time)
        rhythm = self._rhythms.get(shape)
        if rhythm is None:
            rhythm = Rhythm(moment.time, content, attempt.ended)
        elif moment.time > rhythm.last:
            interval, rest = moment.time - rhythm.last, moment.time - rhythm.ended
            least = _MIN_INTERVAL_OF_COPIES_S if content == rhythm.content else _MIN_INTERVAL_S
            is_asked = moment.is_direct or (moment.gesture and moment.witness is not Witness.INPUTS)
            is_repeat = interval >= least and not is_asked
            on_beat = is_repeat and (
                abs(interval - rhythm.interval) <= _JITTER * interval
                or (rest >= least and abs(rest - rhythm.rest) <= _JITTER_OF_A_TIMER * rest)
            )
            rhythm.beats = rhythm.beats + 1 if on_beat else 0
            rhythm.repeats = rhythm.repeats + 1 if is_repeat else 0
            rhythm.last, rhythm.interval, rhythm.content = moment.time, interval if is_repeat else 0, content
            rhythm.ended, rhythm.rest = attempt.ended, rest if is_repeat else 0
        self._rhythms.put(shape, rhythm)
        return rhythm

    def is_own(self, tab: str, url: str, purpose: Purpose, content: bytes | None) -> bool:
        """Whether the page has made this call by itself before."""
        rhythm = self._rhythms.get(_shape(tab, url, purpose, content, 0.0))
        return rhythm is not None and rhythm.own_calls > 0


def is_poll(rhythm: Rhythm, purpose: Purpose, moment: Moment, *, is_retry: bool) -> bool:
    """A save that fails is also sent again and again, so what looks meant is no poll while it is failing."""
    is_meant = purpose.weight is Weight.DELIBERATE
    if rhythm.own_calls:
        is_asked = moment.is_direct or moment.trigger is Trigger.DRIVER
        if is_meant:
            return not is_asked and (
                moment.witness is Witness.INPUTS or not moment.gesture or rhythm.beats > 0
            )
        return (
            not is_asked or purpose.is_opening or (rhythm.own_calls > 1 and moment.trigger is Trigger.UNKNOWN)
        )
    if is_retry:
        return rhythm.beats > 0 and purpose.weight is Weight.PLAIN
    is_heard = moment.witness is Witness.INPUTS and moment.trigger is not Trigger.DRIVER
    if not moment.tells_of_users and purpose.weight > Weight.PLAIN:
        return rhythm.beats > is_meant  # A person can click three times in step.
    return rhythm.beats > 0 or (is_heard and rhythm.repeats > 0 and not is_meant)


def _shape(tab: str, url: str, purpose: Purpose, content: bytes | None, time: float) -> bytes:
    """The call without its clocks and cursors. One whose body is unknown is like no other."""
    if content is None:
        return digest(tab, url, time)
    if purpose.is_authored or isinstance(purpose.sent, str) or len(purpose.leaves) > MAX_LEAVES // 4:
        return digest(tab, content=content)
    pairs = [*parse_query(query_of(url)), *purpose.leaves]
    steady = [(key, value) for key, value in pairs if not _is_cursor(key, value)]
    return digest(tab, purpose.method, url.partition("?")[0], purpose.name, steady)


def _is_cursor(key: str, value: object) -> bool:
    text = str(value)
    is_clock = (len(text) >= 10 and text[:10].isdecimal()) or (text[4:5] == "-" and text[10:11] == "T")
    return is_clock or key == "_" or fold(key) in CURSOR_KEYS
