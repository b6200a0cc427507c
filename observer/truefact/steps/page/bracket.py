"""One step's evidence, gathered from before its action until page and network have settled."""

import time
from collections.abc import Callable, Sequence

import trio
from msgspec import Struct

from truefact.steps.page.checks import Checker
from truefact.steps.page.reader import Reader
from truefact.steps.page.traffic import Traffic
from truefact.watch.observer import Observer
from truefact_rules.base.verdict import Routine, Verdict
from truefact_rules.network.outputs import Background, Sent, Write
from truefact_rules.page.account import Account, account_for
from truefact_rules.page.decide import StepDecision, weigh
from truefact_rules.page.expect import StepExpectation
from truefact_rules.page.patience import settles_at
from truefact_rules.page.reading import Dialog, Input, PlannedAction, TabReading
from truefact_rules.page.scene import Scene

MAX_TABS = 8
_MAX_POPUPS = 3
_MAX_INPUTS = 400
_SHORTEST_PAUSE_S, _LONGEST_PAUSE_S = 0.015, 0.2


class Plan(Struct, frozen=True, kw_only=True):
    """What a step is meant to do."""

    name: str
    kind: str = "write"
    action: PlannedAction = PlannedAction()
    url: str = ""
    expect: tuple[StepExpectation, ...] = ()
    tab: str = ""


class Past(Struct, frozen=True):
    """What earlier steps have taught."""

    inputs: tuple[float, ...]
    claimed: frozenset[int]
    is_familiar: Callable[[TabReading | None, Sequence[Input]], bool]


class Bracket:
    """Whoever holds it feeds `writes`, `out_of_scope`, `excluded` and `dialogs` while it is open."""

    def __init__(
        self, plan: Plan, observer: Observer, reader: Reader, traffic: Traffic, checker: Checker
    ) -> None:
        self.plan = plan
        self.began = self._acted = time.time()
        self.first_request = traffic.count
        self.writes: dict[int, Write] = {}
        self.out_of_scope: list[Sent] = []
        self.excluded: list[Sent] = []
        self.dialogs: list[tuple[str, Dialog]] = []
        self.tab = plan.tab
        self._observer, self._reader, self._traffic, self._checker = observer, reader, traffic, checker
        self._inputs: list[Input] = []
        self._before: dict[str, TabReading | None] = {}
        self._tabs_before: list[str] = []
        self._opened: dict[str, str] = {}
        self._skew = 0.0
        self._reacted = False
        self._after: TabReading | None = None
        self._popups: tuple[TabReading, ...] = ()

    def hear(self, heard: Input) -> None:
        self._inputs.append(heard)
        del self._inputs[_MAX_INPUTS // 2 : -_MAX_INPUTS // 2]

    def tab_opened(self, tab: str, opener: str) -> None:
        self._opened[tab] = opener

    def may_have_caused(self, call: Background) -> bool:
        """A popup may be opened just to send what it sends as it starts."""
        return call.routine is Routine.START_UP and bool(self._opened.get(call.call.sent.source.tab))

    async def open(self) -> None:
        """Until it acts, nobody knows which tab an agent will use, so the likely ones are all read."""
        self._tabs_before = self._reader.tabs()

        async def read(tab: str) -> None:
            self._before[tab] = await self._reader.read(tab, self._selectors, begin=True)

        async with trio.open_nursery() as nursery:
            for tab in [self.tab] if self.tab in self._tabs_before else self._tabs_before[:MAX_TABS]:
                self._before[tab] = None
                nursery.start_soon(read, tab)
        self.tab = self._choose_tab()
        if page := self._before.get(self.tab):
            self._skew = page.top.time - time.time()
            self._skew *= abs(self._skew) > 1  # Any less is the time that the reading took.
            await self._checker.probe_before(page)
        self.began = self._now()
        self.first_request = self._traffic.count

    async def settle(self, past: Past) -> tuple[Account, StepDecision]:
        self._acted = self._now()
        pause, was_due = _SHORTEST_PAUSE_S, False
        while True:
            looked = self._now()
            await self._look(probe_now=was_due)
            account, decision = self.judge(past, looked)
            remaining = settles_at(account, decision) - looked
            unsure = any(
                check.expectation.kind == "probe" and not check.met for check in account.scene.checks
            )
            if self._observer.connection.closed.is_set() or (remaining <= 0 and (was_due or not unsure)):
                return await self._with_glance(past, account, decision)
            was_due = remaining <= 0
            await self._pause(min(pause if remaining > 0.1 else 0.1, looked + remaining - self._now()))
            pause = min(1.6 * pause, _LONGEST_PAUSE_S)

    async def _with_glance(
        self, past: Past, account: Account, decision: StepDecision
    ) -> tuple[Account, StepDecision]:
        """So that a step knows what plain watch would of a message that is up already."""
        if not decision.writes or decision.judgement.verdict is Verdict.DID_NOT_LAND:
            return account, decision
        known = dict(self.writes)
        await self._observer.glance.flush(patience=0)
        return (account, decision) if self.writes == known else self.judge(past, account.scene.now)

    def judge(self, past: Past, now: float | None = None) -> tuple[Account, StepDecision]:
        """By the latest look."""
        engine, plan, tabs = self._observer.engine, self.plan, self._tabs
        before, open_tabs = self._before.get(self.tab), self._reader.tabs()
        inputs = tuple(each for each in self._inputs if each.tab in tabs)
        waiting = self._reader.open_dialogs.get(self.tab)
        scene = Scene(
            before=before,
            after=self._after,
            began=self.began,
            acted=self._acted,
            now=now or self._now(),
            kind=plan.kind,
            action=plan.action,
            url=plan.url,
            inputs=inputs,
            earlier_inputs=past.inputs,
            dialogs=(*(dialog for tab, dialog in self.dialogs if tab in tabs), *filter(None, [waiting])),
            popups=self._popups,
            tabs_opened=len(self._opened),
            tabs_closed=sum(tab not in open_tabs for tab in (*self._tabs_before, *self._opened)),
            is_closed=self.tab not in open_tabs,
            requests=tuple(self._traffic.requests(tabs)),
            first_request=self.first_request,
            claimed=past.claimed,
            writes=tuple(self.writes.values()),
            open_writes=(*engine.in_flight(), *engine.awaiting_retry()),
            out_of_scope=tuple(self.out_of_scope),
            excluded=tuple(self.excluded),
            checks=self._checker.checks,
            reacted=self._reacted,
            familiar=past.is_familiar(before, inputs),
        )
        account = account_for(scene)
        self._reacted = account.reacted
        return account, weigh(account)

    @property
    def _selectors(self) -> list[str]:
        return [self.plan.action.selector, *self._checker.selectors]

    @property
    def _tabs(self) -> list[str]:
        """The step's own, and those opened from it or by whoever acts."""
        tabs = [self.tab]
        for tab, opener in self._opened.items():
            if tab not in tabs and (not opener or opener in tabs):
                tabs.append(tab)
        return tabs

    def _now(self) -> float:
        return time.time() + self._skew

    async def _look(self, *, probe_now: bool) -> None:
        self.tab = self._choose_tab()
        self._after = await self._reader.read(self.tab, self._selectors)
        if (chosen := self._choose_tab()) != self.tab:  # Its input was still on the way to us.
            self.tab, self._after = chosen, await self._reader.read(chosen, self._selectors)
        popups = [await self._reader.read(tab, self._selectors) for tab in self._tabs[1 : 1 + _MAX_POPUPS]]
        self._popups = tuple(filter(None, popups))
        shown = self._after
        if shown and self._popups:
            shown = TabReading(
                shown.tab, (*shown.frames, *(frame for popup in self._popups for frame in popup.frames))
            )
        await self._checker.check(self._before.get(self.tab), shown, probe_now=probe_now)

    async def _pause(self, seconds: float) -> None:
        """Reading costs the page time, so while a write is out, only its answer is watched for."""
        await trio.sleep(max(0, seconds))
        with trio.move_on_after(_LONGEST_PAUSE_S):
            while self._observer.engine.in_flight():
                await trio.sleep(0.005)

    def _choose_tab(self) -> str:
        if self.plan.tab in self._tabs_before:
            return self.plan.tab
        selector = self.plan.action.selector
        at_hand = self._reader.tabs_at_hand()  # An old tab may have a button of the same name.
        requests = [each for each in self._traffic.requests() if each.number >= self.first_request]
        likely = [
            *(each.tab for each in reversed(self._inputs) if each.on_target),
            *(each.tab for each in reversed(self._inputs) if each.tab in self._tabs_before),
            *(each.tab for each in reversed(self._inputs) if not self._opened.get(each.tab)),
            *(
                tab
                for tab, page in self._before.items()
                if tab in at_hand and page and (found := page.target(selector)) and found.found
            ),
            *(
                each.tab
                for each in requests
                if each.navigates == each.tab != "" and not self._opened.get(each.tab)
            ),
            *(
                each.tab
                for each in requests
                if each.tab in self._before and not each.is_read and not selector
            ),
            *self._before,
            *self._opened,
        ]
        return next(iter(likely), "")
