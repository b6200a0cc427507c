"""One step's evidence, gathered from before its action until page and network have settled."""

import time
from abc import ABC, abstractmethod
from typing import TypeVar

import trio

from truefact.steps.page.reader import Reader
from truefact.steps.page.traffic import Traffic
from truefact_rules.steps.expect import ExpectationCheck
from truefact_rules.steps.reading import Dialog, Input, TabReading
from truefact_rules.steps.step import ObservedStep, SeenRequest
from truefact_rules.traffic.outputs import Excluded, OutOfScope, Write

T = TypeVar("T")

KEPT = 400
_ANSWER_WAIT_S = 0.2


class Bracket(ABC):
    """Whoever holds it adds to its lists with `keep`. Times are the browser's."""

    SHORTEST_PAUSE_S, LONGEST_PAUSE_S = 0.015, 0.2

    def __init__(self, reader: Reader, traffic: Traffic, tab: str) -> None:
        self.tab = tab
        self.began = self.acted = time.time()
        self.before: TabReading | None = None
        self.after: TabReading | None = None
        self.inputs: list[Input] = []
        self.dialogs: list[tuple[str, Dialog]] = []
        self.opened: dict[str, str] = {}
        """Each new tab, with its opener."""
        self.writes: dict[int, Write] = {}
        self.unjudged: list[Excluded | OutOfScope] = []
        self.checks: tuple[ExpectationCheck, ...] = ()
        self.is_cut = False
        """Something else has been done in its tab, so the page has no more to say of it."""
        self._reader, self._traffic = reader, traffic
        self._skew = 0.0

    @abstractmethod
    async def _look_again(self, *, is_last: bool) -> None: ...

    @abstractmethod
    def _due(self, looked: float) -> float:
        """The time by which the verdict stands, if nothing more happens."""

    def now(self) -> float:
        return time.time() + self._skew

    async def settle(self) -> None:
        observer, pause, was_due = self._reader.observer, self.SHORTEST_PAUSE_S, False
        while True:
            looked = self.now()
            await self._look_again(is_last=was_due)
            remaining = self._due(looked) - looked
            unsure = any(check.expectation.kind == "probe" and not check.met for check in self.checks)
            if observer.connection.closed.is_set() or (remaining <= 0 and (was_due or not unsure)):
                return
            was_due = remaining <= 0
            await trio.sleep(max(0, min(pause if remaining > 0.1 else 0.1, looked + remaining - self.now())))
            pause = min(1.6 * pause, self.LONGEST_PAUSE_S)
            # Reading costs the page time, so while a write is out, only its answer is watched for.
            with trio.move_on_after(_ANSWER_WAIT_S):
                while observer.engine.in_flight():
                    await trio.sleep(0.005)

    def _set_clock(self, browser_time: float) -> None:
        skew = browser_time - time.time()
        self._skew = skew if abs(skew) > 1 else 0.0  # Any less is the time that the reading took.

    def _observed(self, tabs: list[str], requests: list[SeenRequest], first_request: int) -> ObservedStep:
        reader, engine = self._reader, self._reader.observer.engine
        waiting = None if self.is_cut else reader.open_dialogs.get(self.tab)
        return ObservedStep(
            before=self.before,
            after=self.after,
            began=self.began,
            acted=self.acted,
            now=self.now(),
            inputs=tuple(each for each in self.inputs if each.tab in tabs),
            earlier_inputs=tuple(each for each in reader.input_times if each < self.began),
            dialogs=(*(dialog for tab, dialog in self.dialogs if tab in tabs), *filter(None, [waiting])),
            tabs_opened=len(self.opened),
            is_closed=not reader.sessions(self.tab),
            requests=tuple(requests),
            first_request=first_request,
            writes=tuple(self.writes.values()),
            open_writes=(*engine.in_flight(), *engine.awaiting_retry()),
            unjudged=tuple(self.unjudged),
            checks=self.checks,
            switched_off=engine.settings.switched_off,
        )


def keep(items: list[T], item: T) -> None:
    """In a flood, the first and the latest."""
    items.append(item)
    del items[KEPT // 2 : -KEPT // 2]
