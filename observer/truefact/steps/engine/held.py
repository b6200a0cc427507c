"""Writes wait here, in order, so that their records can hold what the page then showed."""

from collections.abc import Awaitable, Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass

import trio
from msgspec.structs import replace

from truefact.log.records import ScreenshotEvidence
from truefact.steps.engine.press_bracket import PressBracket
from truefact.steps.engine.records import StepRecords
from truefact.steps.page.reader import Reader
from truefact_rules.steps.causes import Cause
from truefact_rules.steps.effects import effects_of
from truefact_rules.steps.reading import TabReading
from truefact_rules.steps.step import ObservedStep
from truefact_rules.traffic.outputs import Write

_MAX_HELD = 500
_STILL_S = 0.12
_LONGEST_S = 1.0


@dataclass(slots=True, eq=False)
class _Held:
    write: Write
    bracket: PressBracket | None
    tab: str
    shown: TabReading | None = None
    picture: ScreenshotEvidence | None = None


class HeldWrites:
    def __init__(
        self,
        reader: Reader,
        records: StepRecords,
        look: Callable[[str], Awaitable[TabReading | None]],
        photograph: Callable[[str], Awaitable[ScreenshotEvidence | None]],
        guard: Callable[[], AbstractContextManager[None]],
    ) -> None:
        """`guard` reports and swallows a fault, after which a write is recorded as plain watch would."""
        self._reader, self._records, self._guard = reader, records, guard
        self._look, self._photograph = look, photograph
        self._held: list[_Held] = []
        self._arrived = trio.Event()

    def hold(self, write: Write, bracket: PressBracket | None, tab: str) -> None:
        self._held.append(_Held(write, bracket, tab))
        self._arrived.set()
        if len(self._held) > _MAX_HELD:  # In a flood the verdicts go on, with what evidence there is.
            self.record()

    def drop(self, number: int) -> None:
        self._held = [each for each in self._held if each.write.number != number]

    async def run(self) -> None:
        while True:
            await self._arrived.wait()
            self._arrived = trio.Event()
            await self.read_and_record()

    async def read_and_record(self) -> None:
        """Those that wait in one tab share its readings."""
        batch = list(self._held)
        with self._guard():
            async with trio.open_nursery() as nursery:
                for tab in {each.tab for each in batch}:
                    nursery.start_soon(
                        self._read_until_still, tab, [each for each in batch if each.tab == tab]
                    )
        self.record(sum(each in self._held for each in batch))

    def record(self, count: int | None = None) -> None:
        """The oldest `count`, or all."""
        due = self._held[:count]
        del self._held[:count]
        for each in due:
            with self._guard():
                self._record(each)
                continue
            self._records.sink(each.write)

    async def _read_until_still(self, tab: str, waiting: list[_Held]) -> None:
        deadline = trio.current_time() + _LONGEST_S
        shown: TabReading | None = None
        while True:
            earlier, shown = shown, await self._look(tab)
            for each in waiting:
                each.shown = shown or each.shown
            is_still = earlier and shown and not shown.top.loading and _text(earlier) == _text(shown)
            if is_still or trio.current_time() >= deadline or not self._reader.sessions(tab):
                break
            await trio.sleep(_STILL_S)
        picture = await self._photograph(tab)
        for each in waiting:
            each.picture = picture

    def _record(self, held: _Held) -> None:
        write, bracket = held.write, held.bracket
        if bracket is None:
            self._records.write(write, ObservedStep(before=None, after=held.shown), "", held.picture)
            return
        observed = bracket.press().step
        is_own = effects_of(observed).cause_of(write.sent) is not Cause.PAGE
        if held.shown and not (observed.after and observed.after.top.time >= write.attempts[-1].ended):
            # The next thing was done before the answer came, so the press's own reading is too early.
            observed = replace(observed, after=bracket.comparable(held.shown))
        self._records.write(write, observed, bracket.start.form if is_own else "", held.picture)


def _text(page: TabReading) -> list[str]:
    return [str(line) for line in page.lines()]
