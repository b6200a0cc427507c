"""One step's evidence, gathered from before its action until page and network have settled."""

import time
from collections.abc import Container
from typing import TypeVar

import trio
from msgspec import Struct

from truefact.steps.page.checks import Checker
from truefact.steps.page.reader import Reader
from truefact_rules.steps.decide import StepDecision, decide
from truefact_rules.steps.effects import Effects, effects_of
from truefact_rules.steps.expect import StepExpectation
from truefact_rules.steps.reading import Dialog, Input, PlannedAction, TabReading
from truefact_rules.steps.step import ObservedStep, control_of
from truefact_rules.steps.waits import settles_at
from truefact_rules.traffic.outputs import Excluded, OutOfScope, Write

T = TypeVar("T")

_KEPT = 400
_MAX_TABS, _MAX_POPUPS = 8, 3
_ANSWER_WAIT_S = 0.2


class Plan(Struct, frozen=True, kw_only=True):
    """What a step is meant to do. A `kind` of `auto` is a write only if it sends one or fails."""

    name: str = ""
    kind: str = "write"
    action: PlannedAction = PlannedAction()
    url: str = ""
    expect: tuple[StepExpectation, ...] = ()
    tab: str = ""
    secrets: tuple[str, ...] = ()


class Bracket:
    """Whoever holds it adds to its lists with `keep`. Times are the browser's."""

    SHORTEST_PAUSE_S, LONGEST_PAUSE_S = 0.015, 0.2
    effects: Effects
    decision: StepDecision
    """Both as `judge` last found them."""

    def __init__(self, plan: Plan, reader: Reader, familiar: Container[str] = ()) -> None:
        self.plan, self.tab = plan, plan.tab
        self.began = self.acted = time.time()
        self.after: TabReading | None = None
        self.inputs: list[Input] = []
        self.dialogs: list[tuple[str, Dialog]] = []
        self.opened: dict[str, str] = {}
        """Each new tab, with its opener."""
        self.writes: dict[int, Write] = {}
        self.unjudged: list[Excluded | OutOfScope] = []
        self._reader, self._familiar, self._checker = reader, familiar, Checker(reader, plan.expect)
        self._befores: dict[str, TabReading | None] = {}
        self._popups: tuple[TabReading, ...] = ()
        self._tabs_before = reader.tabs()
        self._reacted, self._skew = False, 0.0

    @property
    def before(self) -> TabReading | None:
        return self._befores.get(self.tab)

    def now(self) -> float:
        # A difference of under a second is the time that the reading took.
        return time.time() + (self._skew if abs(self._skew) > 1 else 0)

    async def open(self) -> None:
        """Until it acts, nobody knows which tab an agent will use, so the likely ones are all read."""

        async def read(tab: str) -> None:
            self._befores[tab] = page = await self._reader.read(tab, self._selectors, begin=True)
            self._skew = page.top.time - time.time() if page else self._skew

        async with trio.open_nursery() as nursery:
            for tab in [self.tab] if self.tab in self._tabs_before else self._tabs_before[:_MAX_TABS]:
                self._befores[tab] = None
                nursery.start_soon(read, tab)
        self.tab = self._choose_tab()
        if self.before:
            await self._checker.probe_before(self.before)
        self.began = time.time() + self._skew

    async def settle(self) -> None:
        observer, pause, was_due = self._reader.observer, self.SHORTEST_PAUSE_S, False
        while True:
            looked = self.now()
            await self.look(is_last=was_due)
            remaining = self.judge(looked) - looked
            unsure = any(each.expectation.kind == "probe" and not each.met for each in self._checker.checks)
            if observer.connection.closed.is_set() or (remaining <= 0 and (was_due or not unsure)):
                return
            was_due = remaining <= 0
            await trio.sleep(max(0, min(pause if remaining > 0.1 else 0.1, looked + remaining - self.now())))
            pause = min(1.6 * pause, self.LONGEST_PAUSE_S)
            # Reading costs the page time, so while a write is out, only its answer is watched for.
            with trio.move_on_after(_ANSWER_WAIT_S):
                while observer.engine.in_flight():
                    await trio.sleep(0.005)

    async def look(self, *, is_last: bool = False) -> None:
        self.after = await self._reader.read(self.tab, self._selectors)
        if (chosen := self._choose_tab()) != self.tab:
            self.tab, self.after = chosen, await self._reader.read(chosen, self._selectors)
        popups = [await self._reader.read(tab, self._selectors) for tab in self._tabs[1 : 1 + _MAX_POPUPS]]
        self._popups = tuple(filter(None, popups))
        beside = tuple(frame for popup in self._popups for frame in popup.frames)
        shown = TabReading(self.tab, self.after.frames + beside) if self.after and beside else self.after
        await self._checker.check(self.before, shown, probe_now=is_last)

    def judge(self, now: float) -> float:
        """By the latest look. Gives the time by which the verdict stands, if nothing more happens."""
        self.effects = effects_of(self.observed(now))
        self.decision, self._reacted = decide(self.effects), self.effects.reacted
        return settles_at(self.effects, self.decision)

    def observed(self, now: float) -> ObservedStep:
        reader, engine, tabs = self._reader, self._reader.observer.engine, self._tabs
        inputs = tuple(each for each in self.inputs if each.tab in tabs)
        dialogs = [
            *(dialog for tab, dialog in self.dialogs if tab in tabs),
            reader.open_dialogs.get(self.tab),
        ]
        return ObservedStep(
            before=self.before,
            after=self.after,
            began=self.began,
            acted=self.acted,
            now=now,
            kind=self.plan.kind,
            action=self.plan.action,
            url=self.plan.url,
            inputs=inputs,
            earlier_inputs=tuple(each for each in reader.input_times if each < self.began),
            dialogs=tuple(filter(None, dialogs)),
            popups=self._popups,
            tabs_opened=len(self.opened),
            tabs_closed=len({*self._tabs_before, *self.opened} - set(reader.tabs())),
            is_closed=not reader.sessions(self.tab),
            requests=reader.traffic.around(self.began, tabs),
            writes=tuple(self.writes.values()),
            open_writes=(*engine.in_flight(), *engine.awaiting_retry()),
            unjudged=tuple(self.unjudged),
            checks=self._checker.checks,
            reacted=self._reacted,
            familiar=control_of(self.before, inputs) in self._familiar,
            switched_off=engine.settings.switched_off,
        )

    @property
    def _selectors(self) -> list[str]:
        return [self.plan.action.selector, *self._checker.selectors]

    @property
    def _tabs(self) -> list[str]:
        """The step's own, and those opened from it or by whoever acts."""
        tabs = [self.tab]
        for tab, opener in self.opened.items():
            if tab not in tabs and (not opener or opener in tabs):
                tabs.append(tab)
        return tabs

    def _choose_tab(self) -> str:
        """Where the input went; else where the target is, or the traffic. No popup is chosen."""
        if self.plan.tab in self._tabs_before:
            return self.plan.tab
        selector, pages = self.plan.action.selector, self._befores
        # An old tab may have a button of the same name.
        targets = {
            tab: page.target(selector) for tab in self._reader.tabs_at_hand() if (page := pages.get(tab))
        }
        requests = (each for each in self._reader.traffic.around(self.began) if each.began >= self.began)
        likely = [
            *(each.tab for each in reversed(self.inputs) if each.on_target),
            *(each.tab for each in reversed(self.inputs)),
            *(tab for tab, target in targets.items() if target and target.found),
            *(each.tab for each in requests if each.loads_its_tab or not (each.is_read or selector)),
            *pages,
        ]
        return next((tab for tab in likely if tab and not self.opened.get(tab)), next(iter(self.opened), ""))


def keep(items: list[T], item: T) -> None:
    """In a flood, the first and the latest."""
    items.append(item)
    del items[_KEPT // 2 : -_KEPT // 2]
