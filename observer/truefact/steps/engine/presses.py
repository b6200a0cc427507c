"""`watch --page`: steps that start from a press, and what the page showed of each write."""

import math
from collections import deque
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager
from pathlib import Path

import trio
from msgspec.structs import replace

from truefact.log.records import ScreenshotEvidence
from truefact.steps.engine.bracket import Bracket, Plan, keep
from truefact.steps.engine.records import StepRecords
from truefact.steps.engine.routing import StepRouter
from truefact.steps.page.reader import Reader
from truefact.steps.page.screenshots import screenshot_folder
from truefact.watch.observer import Observer
from truefact.watch.transcriber import FindingSink, Transcriber
from truefact.watch.watcher import Companion
from truefact_rules.base.recent import Recent
from truefact_rules.base.verdict import Verdict
from truefact_rules.steps.causes import Cause
from truefact_rules.steps.effects import effects_of
from truefact_rules.steps.presses import Control, Press, PressResult, judge_press, name_of
from truefact_rules.steps.reading import Frame, TabReading
from truefact_rules.steps.step import CLOCK_GRAIN_S, ObservedStep
from truefact_rules.traffic.outputs import Background, Finding, Gap, RuleFailed, Sent, Write

_LAST_LOOK_S = 3.0
_LONGEST_STEP_S = 30.0
_STILL_S, _LONGEST_HOLD_S = 0.12, 1.0
_MAX_HELD = 500


def page_sensor(transcriber: Transcriber, *, screenshots: str | None) -> Companion:
    folder = screenshot_folder(screenshots)

    @asynccontextmanager
    async def companion(observer: Observer, sink: FindingSink) -> AsyncIterator[None]:
        steps = PressedSteps(observer, StepRecords(transcriber, sink), folder)
        try:
            async with trio.open_nursery() as steps.nursery:
                yield
                steps.nursery.cancel_scope.cancel()
            await steps.look_once_more()
        finally:
            steps.end()

    return companion


class PressBracket(Bracket):
    """Only the pressed document was read beforehand, so no other is compared with it."""

    SHORTEST_PAUSE_S, LONGEST_PAUSE_S = 0.05, 0.4
    result = PressResult()

    def __init__(self, reader: Reader, tab: str, press: Press, reading: Frame | None) -> None:
        super().__init__(Plan(tab=tab), reader)
        self.press, self.began, self.acted = press, press.began, press.began
        self.frames: list[Sent] = []
        """What went out since, on the app's sockets in no known protocol."""
        self.is_open, self.is_cut = True, False
        if reading:
            self._befores[tab] = TabReading(tab, (replace(reading, passed=()),), whole=False)
        self._skew = (reading.time if reading else press.began) - self.now()

    def see(self, *frames: Frame) -> TabReading | None:
        """Gives the pressed document, if it is among these."""
        same = [each for each in frames if self.before and each.document == self.before.top.document]
        page = TabReading(self.tab, (replace(same[0], id=""),), whole=False) if same else None
        if page and not self.is_cut and (self.after is None or self.after.top.time <= page.top.time):
            self.after = page
        return page

    def answer_to(self, write: Write, page: TabReading | None) -> TabReading | None:
        """`page` is the tab now, which may show what was done next too."""
        if page is None or (self.is_cut and self.after and self.after.top.time >= write.attempts[-1].ended):
            return self.after
        return self.see(*page.frames) or (page if self.press.is_top else None)

    async def look(self, *, is_last: bool = False) -> None:
        may_matter = self.press.control is not Control.OTHER and self.is_open
        if may_matter and (page := await self._reader.read(self.tab)):
            self.see(*page.frames)

    def judge(self, now: float) -> float:
        if not self.is_open:
            return 0
        self.effects = effects_of(self.observed(now))
        self.result = judge_press(self.press, self.effects, self.frames)
        return self.result.due


class PressedSteps(StepRouter):
    nursery: trio.Nursery

    def __init__(self, observer: Observer, records: StepRecords, screenshots: Path | None) -> None:
        super().__init__(Reader(observer, screenshots=screenshots, on_sensed=self._on_sensed), records)
        observer.engine.leave_presses(self._on_unknown_frame)
        self._brackets: deque[PressBracket] = deque(maxlen=32)
        self._held: list[tuple[Write, PressBracket | None]] = []
        """Writes wait here, in order, so that their records can hold what the page then showed."""
        self._socket_gaps: dict[str, Gap] = {}
        self._is_judged: Recent[str, bool] = Recent(256)
        """For each socket, whether its use so far has ended in a judged press. Then it leaves no gap."""
        self._has_failed = self._is_holding = False

    async def look_once_more(self) -> None:
        if not self._observer.connection.closed.is_set():
            with trio.move_on_after(_LAST_LOOK_S), self._guard():
                for bracket in list(self._brackets):
                    await bracket.look()
                await self._record_held()

    def end(self) -> None:
        for bracket in self._brackets:
            self._conclude(bracket)
        self._release(len(self._held), {})
        for place, gap in self._socket_gaps.items():
            if not self._is_judged.get(place):
                self._records.sink(gap)

    @contextmanager
    def _guard(self) -> Iterator[None]:
        """A fault of the sensor's must cost neither the watch nor the wire's verdicts."""
        try:
            yield
        except Exception as error:
            self._records.sink(RuleFailed(error))
            if not self._has_failed:
                self._has_failed = True
                why = "TrueFact failed while reading a page or judging a press"
                self._records.sink(Gap("sensor-failed", why))

    def _spawn(self, task: Callable[..., Awaitable[None]], *arguments: object) -> None:
        async def guarded() -> None:
            with self._guard():
                await task(*arguments)

        if not self.nursery.cancel_scope.cancel_called:
            self.nursery.start_soon(guarded)

    def _at(self, tab: str, time: float = math.inf) -> PressBracket | None:
        earlier = (each for each in reversed(self._brackets) if each.began <= time + CLOCK_GRAIN_S)
        return next((each for each in earlier if each.tab == tab), None)

    def _behind(self, sent: Sent) -> PressBracket | None:
        """A service worker's write is taken to come from the tab last used."""
        tab = self._brackets[-1].tab if sent.source.is_service_worker and self._brackets else sent.source.tab
        bracket = self._at(tab, sent.began)
        return bracket if bracket and sent.began - bracket.began < _LONGEST_STEP_S else None

    def _on_sensed(self, tab: str, press: Press | None, reading: Frame | None) -> None:
        """A frame has read itself, as a press began or just after a submit."""
        if (previous := self._at(tab)) and reading:
            previous.see(reading)
        if press is None:
            return
        with self._guard():
            if previous:
                self._conclude(previous, until=press.began)
                previous.is_cut = True
                press = press.after(previous.press, previous.result)
            self._brackets.append(bracket := PressBracket(self.reader, tab, press, reading))
            self._records.secrets.learn(ObservedStep(before=bracket.before, after=None))
            if press.control not in (Control.FIELD, Control.LINK):
                self._spawn(self._follow, bracket)
            if press.control is not Control.FIELD:
                self._observer.pages.before_press(tab)

    async def _follow(self, bracket: PressBracket) -> None:
        await bracket.settle()
        is_shown = bracket.is_open and self._earns_a_record(bracket)
        self._conclude(bracket, await self.reader.photograph(bracket.tab) if is_shown else None)

    def _earns_a_record(self, bracket: PressBracket) -> bool:
        decision, frame = bracket.result.decision, bracket.result.frame
        if decision and decision.judgement.verdict is Verdict.LANDED and frame is None:
            return bracket.press.form in self._records.refusals
        return decision is not None

    def _conclude(
        self, bracket: PressBracket, picture: ScreenshotEvidence | None = None, until: float = math.inf
    ) -> None:
        """`until` is when the next thing was done in its tab."""
        if not bracket.is_open:
            return
        with self._guard():
            bracket.judge(min(until, bracket.now()))
            step, result, form = bracket.effects.step, bracket.result, bracket.press.form
            if result.frame:
                self._is_judged.put(_place(result.frame.url), True)
            for frame in result.unjudged:
                if gap := self._socket_gaps.pop(_place(frame.url), None):
                    self._records.sink(gap)
            if result.decision and self._earns_a_record(bracket):
                name = name_of(bracket.press, step)
                self._records.step(name, step, result.decision, form, picture, frame=result.frame)
        bracket.is_open = False

    def _on_unknown_frame(self, frame: Sent) -> None:
        """Typing sends frames too, and they count as judged once a press follows."""
        bracket, place = self._at(frame.source.tab, frame.began), _place(frame.url)
        is_typed = bracket is not None and bracket.press.control is Control.FIELD
        self._is_judged.put(place, self._is_judged.get(place, False) and not is_typed)
        if bracket:
            keep(bracket.frames, frame)

    def _on_finding(self, finding: Finding) -> None:
        if isinstance(finding, Background):
            self._held = [each for each in self._held if each[0].number != finding.call.number]
        is_of_a_socket = isinstance(finding, Gap) and finding.reason == "socket-not-judged"
        if isinstance(finding, Gap) and is_of_a_socket and _place(finding.target or "") in self._is_judged:
            self._socket_gaps[_place(finding.target or "")] = finding
        else:
            super()._on_finding(finding)

    def _on_write(self, write: Write) -> None:
        if (bracket := self._behind(write.attempts[-1].sent)) and bracket.is_open:
            bracket.writes[write.number] = write
        self._held.append((write, bracket))
        if len(self._held) > _MAX_HELD:  # In a flood the verdicts go on, with what evidence there is.
            self._release(len(self._held), {})
        elif not self._is_holding:
            self._is_holding = True
            self._spawn(self._record_held)

    async def _record_held(self) -> None:
        """Those that wait in one tab share its readings."""
        while batch := list(self._held):
            shown = {}
            with self._guard():
                for tab in {bracket.tab if bracket else write.sent.source.tab for write, bracket in batch}:
                    shown[tab] = await self._read_when_still(tab), await self.reader.photograph(tab)
            self._release(sum(each in self._held for each in batch), shown)
        self._is_holding = False

    async def _read_when_still(self, tab: str) -> TabReading | None:
        page, deadline = await self.reader.read(tab), trio.current_time() + _LONGEST_HOLD_S
        while trio.current_time() < deadline and self.reader.sessions(tab):
            await trio.sleep(_STILL_S)
            earlier, page = page, await self.reader.read(tab) or page
            if earlier and page and not page.top.loading and _text(earlier) == _text(page):
                break
        return page

    def _release(
        self, count: int, shown: dict[str, tuple[TabReading | None, ScreenshotEvidence | None]]
    ) -> None:
        due, self._held = self._held[:count], self._held[count:]
        for write, bracket in due:
            page, picture = shown.get(bracket.tab if bracket else write.sent.source.tab, (None, None))
            with self._guard():
                step, form = ObservedStep(before=None, after=page), ""
                if bracket:
                    step = replace(bracket.observed(bracket.now()), after=bracket.answer_to(write, page))
                    is_own = effects_of(step).cause_of(write.sent) is not Cause.PAGE
                    form = bracket.press.form if is_own else ""
                self._records.write(write, step, form, picture)
                continue
            self._records.sink(write)


def _place(url: str) -> str:
    return url.partition("?")[0]


def _text(page: TabReading) -> list[str]:
    return [str(line) for line in page.lines()]
