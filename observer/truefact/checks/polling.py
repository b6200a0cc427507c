"""Looking again and again at a store that may lag behind a write."""

import time
from collections.abc import Callable
from typing import TypeVar

from truefact.base.effects import Logic, Pause

Seen = TypeVar("Seen")

_FIRST_PAUSE_S, _LONGEST_PAUSE_S = 0.025, 0.5


def poll(
    look: Callable[[float], Logic[Seen]],
    wait_s: float,
    *,
    is_awaited: Callable[[Seen], bool],
    is_blind: Callable[[Seen], bool],
) -> Logic[Seen]:
    """The first sight of what is awaited, or else of a look begun after the wait was spent.

    So no write is accused on a stale look. `look` is given the seconds left, which are 0 for the last one.
    A look that saw nothing accuses nobody, and is not repeated once the wait is spent.
    """
    deadline = time.monotonic() + wait_s
    pause_s = _FIRST_PAUSE_S
    while True:
        left_s = max(0, deadline - time.monotonic())
        seen = yield from look(left_s)
        if not left_s or is_awaited(seen):
            return seen
        left_s = max(0, deadline - time.monotonic())
        if not left_s and is_blind(seen):
            return seen
        yield Pause(min(pause_s, left_s))
        pause_s = min(2 * pause_s, _LONGEST_PAUSE_S)
