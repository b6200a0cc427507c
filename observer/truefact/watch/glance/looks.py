"""Looking at one page with Chrome's read-only domains, as seldom as will do.

The page waits while a snapshot is taken. So one is taken only when Chrome's own counters show that the page
has changed, and only while an allowance lasts, which each snapshot draws on by its size.
"""

import math
from collections.abc import Callable

import msgspec
import trio

from truefact.chrome.commands import Json, ping_target, raw
from truefact.chrome.connection import CdpError, Connection, Question
from truefact_rules.page.answers import PROMPT_S, Answers
from truefact_rules.page.snapshot import STYLES, Snapshot, read_snapshot

_ALLOWANCE_NODES = 50_000
_NODES_PER_S = 8000
_LEAST_NODES = 1000
_CHARACTERS_PER_NODE = 200
_LARGE_NODES = 3000
_LOAD_NODES = 30_000
"""A page beyond this is not looked at merely because it has loaded."""
_AFTER_LOAD_S = 1.5
_SOONEST_S, _LATEST_S = 0.04, 0.25
_FRAME_S = 0.05
_HUNG_S = 30.0
_COUNTERS = ("Nodes", "LayoutCount", "RecalcStyleCount")


class Looks:
    def __init__(self, connection: Connection, session: str, on_look: Callable[["Looks"], None]) -> None:
        self.session = session
        self.answers = Answers()
        self.is_running = False
        self.connection, self._on_look = connection, on_look
        self._allowance, self._refilled = float(_ALLOWANCE_NODES), trio.current_time()
        self._cost = _LEAST_NODES
        self._counters: list[float] | None = None
        self._looks_owed = 0
        self._stirred = self._loaded = self._expected = -math.inf
        self._asked: Question[Json] | None = None
        self._pause = trio.CancelScope()
        self._waiting: list[trio.Event] = []

    def at_once(self) -> None:
        """Ask before this turn ends, in the hope of a look that comes before the reply."""
        self._stirred = now = trio.current_time()
        if self._asked or self.answers.is_busy(now):
            return
        if self._can_afford(reserve=min(self._cost, _ALLOWANCE_NODES // 2)):
            self._asked = self._ask_for_snapshot()
            self._pause.cancel()

    def expect(self, until: float) -> None:
        """Till then a change is worth a look, though nothing has been sent."""
        self._expected = until

    def stir(self, *, has_loaded: bool = False) -> None:
        self._stirred = now = trio.current_time()
        if not self.answers.is_busy(now):
            self._pause.deadline = min(self._pause.deadline, now + _SOONEST_S)
        if has_loaded:
            self._loaded, self._counters, self._cost = now, None, _LEAST_NODES
            self._allowance = max(self._allowance, _LEAST_NODES)

    async def flush(self, patience: float) -> None:
        """One more look, once the latest reply has had `patience` seconds to be drawn."""
        answered = [each.concluded for each in self.answers.deeds if each.until > trio.current_time()]
        if not answered:
            return
        await trio.sleep_until(max(answered) + patience)
        await self.look_now()

    async def look_now(self) -> None:
        if self.is_running:
            self._waiting.append(done := trio.Event())
            self._pause.cancel()
            await done.wait()

    async def run(self) -> None:
        """Until nothing that was sent can still be answered."""
        self.connection.send(raw("Performance.enable"), self.session)
        self._counters = None
        try:
            while self._asked or self._waiting or trio.current_time() < self._until():
                if not self._asked and not self._waiting:
                    now = trio.current_time()
                    quiet = math.inf if self.answers.is_busy(now) else now - self._stirred
                    with trio.move_on_after(min(max(quiet / 2, _SOONEST_S), _LATEST_S)) as self._pause:
                        await trio.sleep_forever()
                    self._pause = trio.CancelScope()
                waiting = [] if self._asked else self._waiting.copy()
                is_there = await self._look(is_urgent=bool(waiting))
                self._on_look(self)
                for each in waiting:
                    self._waiting.remove(each)
                    each.set()
                if not is_there:
                    break
        finally:
            self.is_running, self._asked = False, None
            while self._waiting:
                self._waiting.pop().set()
            self.connection.send(raw("Performance.disable"), self.session)

    def _until(self) -> float:
        return max(self._awaited_until(), self._loaded + _AFTER_LOAD_S, self._stirred + PROMPT_S)

    def _awaited_until(self) -> float:
        return max(self.answers.watch_until(), self._expected)

    async def _look(self, *, is_urgent: bool) -> bool:
        """False once the page is gone."""
        if self._asked is None:
            began = trio.current_time()
            metrics = await self.ask("Performance.getMetrics").answer()
            if isinstance(metrics, CdpError):
                return not metrics.target_gone
            values = {each["name"]: each["value"] for each in metrics["metrics"]}
            counters = [values.get(name, 0) for name in _COUNTERS]
            if counters != self._counters:
                # What fades in may do so without the page's help, so a small page gets a second look.
                self._counters, self._looks_owed = counters, 1 + (self._cost < _LARGE_NODES)
            is_awaited = began < self._awaited_until()
            if not self._looks_owed and not self._asked:
                self.answers.unchanged(began - _FRAME_S)
                return True
            is_worthwhile = is_awaited or (counters[0] < _LOAD_NODES and self._allowance > _LOAD_NODES)
            if (
                not self._asked
                and not (self._can_afford() and is_worthwhile)
                and not (is_urgent and is_awaited)
            ):
                return True
            self._looks_owed = max(0, self._looks_owed - 1)
            self._asked = self._asked or self._ask_for_snapshot()
        question = self._asked
        try:
            result = await question.answer()
            if isinstance(result, CdpError):
                return not result.target_gone
            snapshot = msgspec.convert(result, Snapshot)
            nodes = sum(len(each.nodes.parent_index) for each in snapshot.documents)
            self._cost = max(_LEAST_NODES, nodes + sum(map(len, snapshot.strings)) // _CHARACTERS_PER_NODE)
            self._allowance -= self._cost
            is_large = nodes > _LARGE_NODES
            look = (
                await trio.to_thread.run_sync(read_snapshot, snapshot)
                if is_large
                else read_snapshot(snapshot)
            )
            self.answers.see(look, question.answered)
            return True
        finally:
            self._asked = None

    def _can_afford(self, reserve: int = 0) -> bool:
        now = trio.current_time()
        self._allowance = min(_ALLOWANCE_NODES, self._allowance + (now - self._refilled) * _NODES_PER_S)
        self._refilled = now
        return self._allowance > reserve

    def _ask_for_snapshot(self) -> Question[Json]:
        return self.ask("DOMSnapshot.captureSnapshot", computedStyles=STYLES)

    def ask(self, method: str, **params: object) -> Question[Json]:
        return Question(self.connection, raw(method, **params), self.session, _HUNG_S)

    def ping(self) -> Question[Json]:
        return Question(self.connection, ping_target(), self.session, _HUNG_S)
