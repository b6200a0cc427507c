"""Deadlines on the clock that events carry."""

from collections.abc import Callable, Hashable
from heapq import heappop, heappush
from itertools import count
from typing import Any, TypeVar

K = TypeVar("K", bound=Hashable)


class Timers:
    """A timer holds a key, not the thing itself, and is never cancelled: its action looks the key up."""

    def __init__(self) -> None:
        self.now = 0.0
        self._heap: list[tuple[float, int, Callable[[Any], None], Hashable]] = []
        self._order = count()

    def after(self, seconds: float, action: Callable[[K], None], key: K) -> None:
        heappush(self._heap, (self.now + seconds, next(self._order), action, key))

    def advance(self, time: float) -> None:
        while self._heap and self._heap[0][0] <= time:
            due, _, action, key = heappop(self._heap)
            self.now = max(self.now, due)
            action(key)
        self.now = max(self.now, time)

    def reset(self) -> None:
        """The next browser may keep another time."""
        self._heap.clear()
        self.now = 0.0
