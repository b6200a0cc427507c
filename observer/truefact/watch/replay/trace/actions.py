"""What a test did, as the inputs that a user would have made."""

import re
from bisect import bisect_right
from dataclasses import dataclass

from truefact.watch.replay.trace.format import CallParams
from truefact_rules.traffic.events import Trigger

_CLICKS = "click dblclick tap check uncheck mouseClick mouseUp touchscreenTap"
_KEYS = "press keyboardPress keyboardDown keyboardUp"
_EVENTS = {
    **dict.fromkeys(_CLICKS.split(), "click"),
    **dict.fromkeys(_KEYS.split(), "keydown"),
    **dict.fromkeys(("fill", "type", "keyboardType", "keyboardInsertText"), "input"),
    **dict.fromkeys(("selectOption", "setInputFiles"), "change"),
    **dict.fromkeys(("dragAndDrop", "drop"), "drop"),
    "mouseDown": "mousedown",
    "blur": "blur",
    "dispatchEvent": "click",
    "accept": "click",
}
_LOADS = frozenset(("goto", "reload", "goBack", "goForward", "setContent"))
_SCRIPTS = frozenset(
    ("evaluateExpression", "evaluateExpressionHandle", "evalOnSelector", "evalOnSelectorAll")
)
_SENDS = re.compile(r"fetch|XMLHttpRequest|send|submit|click|dispatchEvent", re.IGNORECASE)
_NAMED_KEY = re.compile(r"(?:\w{2,}\+)+.+|\w{2,}")
_AT_ONCE_S = 0.12
_GESTURE_S = 5.0
_CLOCK_SLACK_S = 0.02


@dataclass(slots=True)
class Action:
    """One call. It waits for its element from `began`, and acts from `acted` to `ended`."""

    id: str
    method: str
    params: CallParams
    began: float
    page: str = ""
    acted: float = 0.0
    ended: float = 0.0
    has_failed: bool = False
    locator: str = ""
    """In the test's own language."""
    place: str = ""

    @property
    def time(self) -> float:
        return self.acted or self.began

    @property
    def event(self) -> str | None:
        """The DOM's name for it, if it is an input."""
        is_named = self.method == "dispatchEvent" and isinstance(self.params.type, str)
        return self.params.type if is_named else _EVENTS.get(self.method)

    @property
    def is_typing(self) -> bool:
        return self.event == "input" or (self.event == "keydown" and not self._named_key)

    @property
    def acts(self) -> bool:
        if self.event:
            return bool(self.acted) or not self.has_failed  # Or else it never found its element.
        return self.method in _LOADS or self.method in _SCRIPTS

    @property
    def may_send(self) -> bool:
        """For a script. Most only read the page."""
        return self.method not in _SCRIPTS or _SENDS.search(str(self.params.expression)) is not None

    @property
    def _named_key(self) -> str:
        """A single character may be part of a password."""
        key = self.params.key
        return key if isinstance(key, str) and _NAMED_KEY.fullmatch(key) else ""

    def __str__(self) -> str:
        name = "evaluate" if self.method in _SCRIPTS else self.method
        target = self.locator or str(self.params.selector or self.params.url or "")
        parts = (name, target[:200], self._named_key, self.place and f"({self.place})")
        return " ".join(filter(None, parts))


class Actions:
    """Those that act, in the order in which they did."""

    def __init__(self, calls: list[Action]) -> None:
        self.all = sorted((each for each in calls if each.acts), key=lambda each: each.time)
        self._times = [each.time for each in self.all]

    def behind(self, time: float) -> Action | None:
        """The last that could have led to a request at this time. It may have been in the tab's opener."""
        for index in reversed(range(bisect_right(self._times, time + _CLOCK_SLACK_S))):
            action = self.all[index]
            if action.may_send or action.time <= time <= action.ended:
                return action
        return None

    def has_gesture(self, time: float) -> bool:
        """As Chrome's flag, which each of Playwright's inputs and scripts sets."""
        index = bisect_right(self._times, time + _CLOCK_SLACK_S)
        last = self.all[index - 1] if index else None
        return last is not None and last.method not in _LOADS and time <= last.ended + _GESTURE_S

    def trigger_at(self, time: float) -> Trigger:
        action = self.behind(time)
        if action is None or action.event or time > action.ended + _CLOCK_SLACK_S:
            return Trigger.UNKNOWN
        if action.method in _LOADS:
            return Trigger.LOADING if time < action.ended else Trigger.UNKNOWN
        return Trigger.DRIVER if action.may_send or time < action.time + _AT_ONCE_S else Trigger.UNKNOWN
