"""When to look at one page, and how much of it.

The page waits while it is read. So it is read only when Chrome's own counters show that it has changed, and
only while an allowance lasts, which each look draws on by its size. A large page gives only an excerpt.
"""

import math
from collections.abc import Callable, Sequence

import msgspec
import trio

from truefact.chrome.connection import CdpError
from truefact.watch.page.excerpts import Excerpts
from truefact.watch.page.tab import Tab
from truefact_rules.page.snapshot import STYLES, Snapshot, read_snapshot
from truefact_rules.page.ties import ANSWER_S, PROMPT_S
from truefact_rules.traffic.outputs import WantLook
from truefact_rules.web.notices import Look

LARGE_ELEMENTS = 3000
"""A snapshot of that many holds the page up for about 40 ms."""
_ALLOWANCE_NODES = 40_000
_NODES_PER_S = 8000
_LEAST_NODES = 1000
_CHARACTERS_PER_NODE = 200
_ELEMENTS_SEARCHED_PER_NODE = 5
_CHEAP_NODES = 3000
_AFTER_LOAD_S = 1.5
_STILL_S = 0.5
_SOONEST_S, _LATEST_S = 0.04, 0.25
_COUNTERS = ("Nodes", "LayoutCount", "RecalcStyleCount")


class Looks:
    def __init__(self, tab: Tab, ignored: Sequence[str], on_look: Callable[[Look | None], None]) -> None:
        self.tab, self._ignored, self._on_look = tab, ignored, on_look
        self.is_running = False
        self._allowance, self._refilled = float(_ALLOWANCE_NODES), trio.current_time()
        self._looks_owed = 0
        self._is_hurried = False
        self._stirred = self._changed = self._loaded = self._answered = self._awaited_until = -math.inf
        self._pause = trio.CancelScope()
        self._waiting: list[trio.Event] = []
        self._begin_document()

    def _begin_document(self) -> None:
        self._excerpts = Excerpts(self.tab, self._ignored)
        self._cost = _LEAST_NODES
        self._counters: list[float] | None = None
        self._elements, self._nodes_when_counted, self._address = 0, 0.0, ""
        self._searched: list[float] = []
        """The counters at the last search."""

    def want(self, want: WantLook) -> None:
        now = trio.current_time()
        # While writes keep coming and the page does not change, each does not hurry the next look.
        is_still = self.is_running and self._changed + _STILL_S < now < self._answered + _STILL_S
        if not is_still or want.is_after_load:
            self._pause.deadline, self._stirred = min(self._pause.deadline, now + _SOONEST_S), now
        if want.is_after_load:
            self._begin_document()
            self._loaded, self._allowance = now, max(self._allowance, _LEAST_NODES)
        elif not want.at_once:
            self._answered = now
            self._awaited_until = max(self._awaited_until, now + max(want.seconds, PROMPT_S))
        elif not is_still and self._can_afford(reserve=min(self._cost, _ALLOWANCE_NODES // 2)):
            self._is_hurried = True
            self._pause.cancel()

    async def flush(self, patience: float) -> None:
        """One more look, once the latest reply has had `patience` seconds to be drawn."""
        if trio.current_time() < self._awaited_until:
            await trio.sleep_until(self._answered + patience)
            if self.is_running:
                self._waiting.append(done := trio.Event())
                self._pause.cancel()
                await done.wait()

    async def run(self) -> None:
        """Until nothing that was sent can still be answered."""
        self.tab.ask("Performance.enable")
        self._counters, is_there = None, True
        try:
            while is_there and (self._is_hurried or self._waiting or trio.current_time() < self._until()):
                if not (self._is_hurried or self._waiting):
                    quiet = trio.current_time() - self._stirred
                    with trio.move_on_after(min(max(quiet / 2, _SOONEST_S), _LATEST_S)) as self._pause:
                        await trio.sleep_forever()
                waiting, is_hurried, self._is_hurried = self._waiting.copy(), self._is_hurried, False
                try:
                    await self._look(is_hurried=is_hurried, is_last=bool(waiting))
                except CdpError as error:
                    is_there = not error.target_gone
                for each in waiting:
                    self._waiting.remove(each)
                    each.set()
        finally:
            self.is_running = self._is_hurried = False
            while self._waiting:
                self._waiting.pop().set()
            self.tab.ask("Performance.disable")

    def _until(self) -> float:
        """A look that had to wait for the allowance is still taken."""
        return max(
            self._awaited_until + ANSWER_S * (self._allowance <= 0 < self._looks_owed),
            self._loaded + _AFTER_LOAD_S,
        )

    async def _look(self, *, is_hurried: bool, is_last: bool) -> None:
        is_awaited = trio.current_time() < self._awaited_until + ANSWER_S * (self._loaded < self._answered)
        values = {
            each["name"]: each["value"] for each in (await self.tab.call("Performance.getMetrics"))["metrics"]
        }
        if (counters := [values.get(name, 0) for name in _COUNTERS]) != self._counters:
            # What fades in may do so without the page's help, so a small page gets a second look.
            self._counters, self._looks_owed = counters, 1 + (self._cost < _CHEAP_NODES)
            self._changed = trio.current_time()
        if not self._looks_owed:
            self._on_look(None)
        elif (
            is_hurried
            or (is_last and is_awaited)
            or self._can_afford(0 if is_awaited else _ALLOWANCE_NODES // 2)
        ):
            self._looks_owed -= 1
            self._on_look(
                await (self._excerpt(counters) if await self._is_large(counters[0]) else self._snapshot())
            )
            self._allowance -= self._cost

    async def _is_large(self, nodes: float) -> bool:
        """`nodes` includes other pages' and those awaiting collection, so it tells only when to count."""
        if self._elements > LARGE_ELEMENTS:
            is_stale = nodes < self._nodes_when_counted / 2
        else:
            self._nodes_when_counted = min(self._nodes_when_counted, nodes)
            is_stale = self._elements + (nodes - self._nodes_when_counted) / 2 > LARGE_ELEMENTS
        if is_stale:
            async with self.tab.document():
                search = await self.tab.call("DOM.performSearch", query=":is(*)")
            self._elements, self._nodes_when_counted, self._searched = search["resultCount"], nodes, []
        return self._elements > LARGE_ELEMENTS

    async def _snapshot(self) -> Look:
        snapshot = msgspec.convert(
            await self.tab.call("DOMSnapshot.captureSnapshot", computedStyles=STYLES), Snapshot
        )
        nodes = sum(len(each.nodes.parent_index) for each in snapshot.documents)
        self._cost = max(_LEAST_NODES, nodes + sum(map(len, snapshot.strings)) // _CHARACTERS_PER_NODE)
        return read_snapshot(snapshot, self._ignored)

    async def _excerpt(self, counters: list[float]) -> Look:
        """A message that was not there brings new nodes, or at the least a new layout."""
        cost = self._elements // _ELEMENTS_SEARCHED_PER_NODE
        telling = counters[: 1 + (cost < _CHEAP_NODES)]
        searches, self._searched = telling != self._searched, telling
        self._cost = max(_LEAST_NODES, cost * searches)
        look = await self._excerpts.look(searches=searches)
        before, self._address = self._address, look.url.partition("?")[0]
        if before not in ("", self._address):  # The next view may be small.
            self._begin_document()
        return look

    def _can_afford(self, reserve: int) -> bool:
        now = trio.current_time()
        self._allowance = min(_ALLOWANCE_NODES, self._allowance + (now - self._refilled) * _NODES_PER_S)
        self._refilled = now
        return self._allowance > reserve
