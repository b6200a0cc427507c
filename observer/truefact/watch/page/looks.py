"""Looking at one page with Chrome's read-only domains, as seldom as will do.

The page waits while a snapshot is taken. So one is taken only when Chrome's own counters show that the page
has changed, and only while an allowance lasts, which each snapshot draws on by its size.
"""

import math
from collections.abc import Callable, Sequence

import msgspec
import trio

from truefact.chrome.commands import Command, Json, raw
from truefact.chrome.connection import CdpError, Connection, Question
from truefact_rules.page.snapshot import STYLES, Snapshot, read_snapshot
from truefact_rules.page.ties import PROMPT_S
from truefact_rules.traffic.outputs import WantLook
from truefact_rules.web.notices import Look

_ALLOWANCE_NODES = 50_000
_NODES_PER_S = 8000
_LEAST_NODES = 1000
_CHARACTERS_PER_NODE = 200
_LARGE_NODES = 3000
_LOAD_NODES = 30_000
"""A page beyond this is not looked at merely because it has loaded."""
_AFTER_LOAD_S = 1.5
_SOONEST_S, _LATEST_S = 0.04, 0.25
_HUNG_S = 30.0
_COUNTERS = ("Nodes", "LayoutCount", "RecalcStyleCount")


class Looks:
    def __init__(
        self,
        connection: Connection,
        session: str,
        ignored: Sequence[str],
        on_look: Callable[[Look | None], None],
    ) -> None:
        self.is_running = False
        self._connection, self._session, self._ignored, self._on_look = connection, session, ignored, on_look
        self._allowance, self._refilled = float(_ALLOWANCE_NODES), trio.current_time()
        self._cost = _LEAST_NODES
        self._counters: list[float] | None = None
        self._looks_owed = 0
        self._stirred = self._loaded = self._answered = self._awaited_until = -math.inf
        self._asked: Question[Json] | None = None
        self._pause = trio.CancelScope()
        self._waiting: list[trio.Event] = []

    def want(self, want: WantLook) -> None:
        now = trio.current_time()
        if now > self._stirred + _LATEST_S / 2:  # Under a flood of writes, each does not hurry the next look.
            self._pause.deadline = min(self._pause.deadline, now + _SOONEST_S)
        self._stirred = now
        if want.is_after_load:
            self._loaded, self._counters, self._cost = now, None, _LEAST_NODES
            self._allowance = max(self._allowance, _LEAST_NODES)
        elif not want.at_once:
            self._answered, self._awaited_until = (
                now,
                max(self._awaited_until, now + max(want.seconds, PROMPT_S)),
            )
        elif not self._asked and self._can_afford(reserve=min(self._cost, _ALLOWANCE_NODES // 2)):
            self._asked = self._ask_for_snapshot()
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
        self._connection.send(raw("Performance.enable"), self._session)
        self._counters, is_there = None, True
        try:
            while is_there and (self._asked or self._waiting or trio.current_time() < self._until()):
                if not self._asked and not self._waiting:
                    quiet = trio.current_time() - self._stirred
                    with trio.move_on_after(min(max(quiet / 2, _SOONEST_S), _LATEST_S)) as self._pause:
                        await trio.sleep_forever()
                    self._pause = trio.CancelScope()
                waiting = [] if self._asked else self._waiting.copy()
                is_there = await self._look(is_urgent=bool(waiting))
                for each in waiting:
                    self._waiting.remove(each)
                    each.set()
        finally:
            self.is_running, self._asked = False, None
            while self._waiting:
                self._waiting.pop().set()
            self._connection.send(raw("Performance.disable"), self._session)

    def _until(self) -> float:
        return max(self._awaited_until, self._loaded + _AFTER_LOAD_S)

    async def _look(self, *, is_urgent: bool) -> bool:
        """False once the page is gone."""
        if self._asked is None:
            is_awaited = trio.current_time() < self._awaited_until
            metrics = await self.ask(raw("Performance.getMetrics")).answer()
            if isinstance(metrics, CdpError):
                return not metrics.target_gone
            values = {each["name"]: each["value"] for each in metrics["metrics"]}
            counters = [values.get(name, 0) for name in _COUNTERS]
            if counters != self._counters:
                # What fades in may do so without the page's help, so a small page gets a second look.
                self._counters, self._looks_owed = counters, 1 + (self._cost < _LARGE_NODES)
            if not self._looks_owed and not self._asked:
                self._on_look(None)
                return True
            is_worthwhile = is_awaited or (counters[0] < _LOAD_NODES and self._allowance > _LOAD_NODES)
            if not (self._asked or (self._can_afford() and is_worthwhile) or (is_urgent and is_awaited)):
                return True
            self._looks_owed = max(0, self._looks_owed - 1)
            self._asked = self._asked or self._ask_for_snapshot()
        try:
            result = await self._asked.answer()
            if isinstance(result, CdpError):
                return not result.target_gone
            snapshot = msgspec.convert(result, Snapshot)
            nodes = sum(len(each.nodes.parent_index) for each in snapshot.documents)
            self._cost = max(_LEAST_NODES, nodes + sum(map(len, snapshot.strings)) // _CHARACTERS_PER_NODE)
            self._allowance -= self._cost
            if nodes > _LARGE_NODES:
                self._on_look(await trio.to_thread.run_sync(read_snapshot, snapshot, self._ignored))
            else:
                self._on_look(read_snapshot(snapshot, self._ignored))
            return True
        finally:
            self._asked = None

    def _can_afford(self, reserve: int = 0) -> bool:
        now = trio.current_time()
        self._allowance = min(_ALLOWANCE_NODES, self._allowance + (now - self._refilled) * _NODES_PER_S)
        self._refilled = now
        return self._allowance > reserve

    def _ask_for_snapshot(self) -> Question[Json]:
        return self.ask(raw("DOMSnapshot.captureSnapshot", computedStyles=STYLES))

    def ask(self, command: Command[Json]) -> Question[Json]:
        return Question(self._connection, command, self._session, _HUNG_S)
