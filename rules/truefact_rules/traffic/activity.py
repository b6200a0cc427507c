"""What was going on in a tab when a call left it: a page starting, a user acting, or neither.

A page is *starting* from its arrival for as long as it keeps fetching new things with no long pause. It is
*untouched* until an input is heard. An input is told after the requests that it caused, so ask late.
"""

from collections import deque
from dataclasses import dataclass, field

from msgspec import Struct
from msgspec.structs import replace

from truefact_rules.base.recent import Recent
from truefact_rules.traffic.events import RequestSent, Trigger, UserActed, Witness

LONGEST_PAUSE_S = 3.0
_LONGEST_START_S = 20.0
_PROMPTS_FOR_S = 5.0
_AT_ONCE_S = 0.12
_TYPING_PAUSE_S = 1.5
_CLOCK_SLACK_S = 0.02
_ONE_INPUT_S = 0.03
_ALSO_BY_PAGES = ("blur", "focusout", "change")
"""A page sets these off as it moves the focus and fills in its own fields."""
_MAX_URLS = 500


@dataclass(slots=True)
class Visit:
    """One document in a tab. `arrived` is None for one that was there before observation began."""

    url: str = ""
    arrived: float | None = None
    busy_at: float = 0.0
    fetched: set[int] = field(default_factory=set)
    has_scripts: bool = False
    touched_at: float = float("inf")
    inputs: deque[UserActed] = field(default_factory=lambda: deque(maxlen=64))


class Moment(Struct, frozen=True, kw_only=True):
    """When a call was sent, in its visit."""

    visit: Visit
    time: float
    pause: float
    """Since the page last fetched something as it started; infinite once it has started."""
    witness: Witness
    trigger: Trigger = Trigger.UNKNOWN
    gesture: bool = False

    @property
    def age(self) -> float:
        return float("inf") if self.visit.arrived is None else self.time - self.visit.arrived

    @property
    def is_untouched(self) -> bool:
        """No input has been heard on this page, which says much only if inputs are told."""
        return self.visit.touched_at > self.time + _CLOCK_SLACK_S

    @property
    def is_direct(self) -> bool:
        """An input's handler sent it, or all but."""
        return self.trigger is Trigger.HANDLER or self._input_within(_AT_ONCE_S) is not None

    @property
    def is_prompted(self) -> bool:
        is_driven = self.trigger in (Trigger.HANDLER, Trigger.DRIVER)
        return self.gesture or is_driven or self._input_within(_PROMPTS_FOR_S) is not None

    @property
    def is_typing(self) -> bool:
        last = self._input_within(_TYPING_PAUSE_S)
        return last is not None and last.typing

    @property
    def last_input(self) -> float:
        """When the latest input before it came, or else when the page arrived."""
        last = self._input_within(float("inf"))
        return last.time if last else self.visit.arrived or self.time // _PROMPTS_FOR_S

    @property
    def tells_of_users(self) -> bool:
        return self.witness in (Witness.INPUTS, Witness.GESTURES)

    def _input_within(self, seconds: float) -> UserActed | None:
        before = (each for each in reversed(self.visit.inputs) if each.time <= self.time + _CLOCK_SLACK_S)
        last = next(before, None)
        return last if last and self.time <= last.time + last.lasted + seconds else None


class Activity:
    def __init__(self) -> None:
        self._visits: Recent[str, Visit] = Recent(512)

    def arrived(self, tab: str, url: str, time: float) -> None:
        self._visits.put(tab, Visit(url, time, busy_at=time))

    def closed(self, tab: str) -> None:
        self._visits.pop(tab, None)

    def fetched(self, tab: str, url: str, time: float, *, is_script: bool = False) -> None:
        visit = self._visits.get(tab)
        if visit is None or not _is_starting(visit, time):
            return
        visit.has_scripts |= is_script
        place = hash(url.partition("?")[0])
        if place not in visit.fetched and len(visit.fetched) < _MAX_URLS:  # A poll keeps nothing going.
            visit.fetched.add(place)
            visit.busy_at = max(visit.busy_at, time)

    def acted(self, event: UserActed) -> None:
        visit = self._visit(event.tab)
        if visit.arrived is not None and event.time < visit.arrived:
            return  # It was on the page before.
        if event.event not in _ALSO_BY_PAGES:
            visit.touched_at = min(visit.touched_at, event.time)
        last = visit.inputs[-1] if visit.inputs else None
        if last and last.typing == event.typing and 0 <= event.time - last.time <= last.lasted + _ONE_INPUT_S:
            visit.inputs[-1] = replace(last, lasted=max(last.lasted, event.time + event.lasted - last.time))
        else:
            visit.inputs.append(event)

    def moment(self, event: RequestSent) -> Moment:
        if event.trigger in (Trigger.HANDLER, Trigger.DRIVER):
            visit = self._visit(event.source.tab)
            visit.touched_at = min(visit.touched_at, event.time)
        return self.moment_in(event.source.tab, event.time, event.witness, event.trigger, event.user_action)

    def moment_in(
        self,
        tab: str,
        time: float,
        witness: Witness,
        trigger: Trigger = Trigger.UNKNOWN,
        gesture: bool = False,
    ) -> Moment:
        visit = self._visit(tab)
        pause = max(time - visit.busy_at, 0.0) if _is_starting(visit, time) else float("inf")
        return Moment(visit=visit, time=time, pause=pause, witness=witness, trigger=trigger, gesture=gesture)

    def _visit(self, tab: str) -> Visit:
        if tab not in self._visits:
            self._visits.put(tab, Visit())
        return self._visits[tab]


def _is_starting(visit: Visit, time: float) -> bool:
    is_young = visit.arrived is not None and time <= visit.arrived + _LONGEST_START_S
    return is_young and time <= visit.busy_at + LONGEST_PAUSE_S
