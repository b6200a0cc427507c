"""The bracket of a step that a call announces, with what it will do and what should follow."""

import re
from collections import deque

import trio
from msgspec import Struct, field
from msgspec.structs import replace

from truefact.steps.engine.bracket import Bracket
from truefact.steps.page.checks import Checker
from truefact.steps.page.reader import Reader
from truefact.steps.page.traffic import Traffic
from truefact_rules.base.recent import Recent
from truefact_rules.steps.decide import StepDecision, decide
from truefact_rules.steps.effects import Effects, effects_of
from truefact_rules.steps.expect import StepExpectation
from truefact_rules.steps.reading import PlannedAction, TabReading
from truefact_rules.steps.step import ObservedStep
from truefact_rules.steps.waits import settles_at

MAX_TABS = 8
_MAX_POPUPS = 3
_DIGITS = re.compile(r"\d+")


class Plan(Struct, frozen=True, kw_only=True):
    """What a step is meant to do. A `kind` of `auto` is a write only if it sends one or fails."""

    name: str
    kind: str = "write"
    action: PlannedAction = PlannedAction()
    url: str = ""
    expect: tuple[StepExpectation, ...] = ()
    tab: str = ""
    secrets: tuple[str, ...] = ()


class EarlierSteps(Struct, frozen=True):
    """Which requests were theirs, and which controls sent nothing late."""

    claimed: deque[int] = field(default_factory=lambda: deque(maxlen=1000))
    familiar: Recent[str, None] = field(default_factory=lambda: Recent(512))


class CallBracket(Bracket):
    effects: Effects
    decision: StepDecision
    """Both as `judge` last found them."""

    def __init__(self, plan: Plan, reader: Reader, traffic: Traffic, earlier: EarlierSteps) -> None:
        super().__init__(reader, traffic, plan.tab)
        self.plan = plan
        self.first_request = traffic.count
        self._earlier, self._checker = earlier, Checker(reader, plan.expect)
        self._readings: dict[str, TabReading | None] = {}
        self._tabs_before = reader.tabs()
        self._reacted = False
        self._popups: tuple[TabReading, ...] = ()

    async def open(self) -> None:
        """Until it acts, nobody knows which tab an agent will use, so the likely ones are all read."""

        async def read(tab: str) -> None:
            self._readings[tab] = await self._reader.read(tab, self._selectors, begin=True)

        async with trio.open_nursery() as nursery:
            for tab in [self.tab] if self.tab in self._tabs_before else self._tabs_before[:MAX_TABS]:
                self._readings[tab] = None
                nursery.start_soon(read, tab)
        self.tab = self._choose_tab()
        self.before = self._readings.get(self.tab)
        if self.before:
            self._set_clock(self.before.top.time)
            await self._checker.probe_before(self.before)
        self.began, self.first_request, self.checks = self.now(), self._traffic.count, self._checker.checks

    def judge(self, now: float) -> None:
        """By the latest look."""
        plan, tabs, open_tabs = self.plan, self._tabs, self._reader.tabs()
        observed = self._observed(tabs, self._traffic.requests(tabs), self.first_request)
        observed = replace(
            observed,
            now=now,
            kind=plan.kind,
            action=plan.action,
            url=plan.url,
            popups=self._popups,
            tabs_closed=sum(tab not in open_tabs for tab in (*self._tabs_before, *self.opened)),
            claimed=frozenset(self._earlier.claimed),
            reacted=self._reacted,
            familiar=control_of(observed) in self._earlier.familiar,
        )
        self.effects = effects_of(observed)
        self.decision, self._reacted = decide(self.effects), self.effects.reacted

    def _due(self, looked: float) -> float:
        self.judge(looked)
        return settles_at(self.effects, self.decision)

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

    async def _look_again(self, *, is_last: bool) -> None:
        self.tab = self._choose_tab()
        self.after = await self._reader.read(self.tab, self._selectors)
        if (chosen := self._choose_tab()) != self.tab:  # Its input was still on the way to us.
            self.tab, self.after = chosen, await self._reader.read(chosen, self._selectors)
        popups = [await self._reader.read(tab, self._selectors) for tab in self._tabs[1 : 1 + _MAX_POPUPS]]
        self.before, self._popups = self._readings.get(self.tab), tuple(filter(None, popups))
        beside = tuple(frame for popup in self._popups for frame in popup.frames)
        shown = TabReading(self.tab, self.after.frames + beside) if self.after and beside else self.after
        await self._checker.check(self.before, shown, probe_now=is_last)
        self.checks = self._checker.checks

    def _choose_tab(self) -> str:
        if self.plan.tab in self._tabs_before:
            return self.plan.tab
        selector = self.plan.action.selector
        at_hand = self._reader.tabs_at_hand()  # An old tab may have a button of the same name.
        requests = [each for each in self._traffic.requests() if each.number >= self.first_request]
        likely = [
            *(each.tab for each in reversed(self.inputs) if each.on_target),
            *(each.tab for each in reversed(self.inputs) if each.tab in self._tabs_before),
            *(each.tab for each in reversed(self.inputs) if not self.opened.get(each.tab)),
            *(
                tab
                for tab, page in self._readings.items()
                if tab in at_hand and page and (found := page.target(selector)) and found.found
            ),
            *(
                each.tab
                for each in requests
                if each.navigates == each.tab != "" and not self.opened.get(each.tab)
            ),
            *(
                each.tab
                for each in requests
                if each.tab in self._readings and not each.is_read and not selector
            ),
            *self._readings,
            *self.opened,
        ]
        return next(iter(likely), "")


def control_of(observed: ObservedStep) -> str:
    """What the step used, and on which page."""
    url = observed.before.url.partition("?")[0] if observed.before else ""
    used = [each for each in observed.inputs if each.type == "click"] or observed.inputs
    return f"{url} {_DIGITS.sub('0', used[-1].label if used else '')}"
