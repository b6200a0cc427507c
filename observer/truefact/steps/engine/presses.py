"""`watch --page`: steps that start from a press. Each is followed until its result stands."""

from collections import deque
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager

import trio

from truefact.log.records import ScreenshotEvidence
from truefact.steps.engine.bracket import KEPT, keep
from truefact.steps.engine.held import HeldWrites
from truefact.steps.engine.press_bracket import NEVER_WRITES, PressBracket
from truefact.steps.engine.records import StepRecords
from truefact.steps.engine.routing import StepRouter
from truefact.steps.engine.sockets import SocketGaps
from truefact.steps.page.reader import Reader, SensorMessage
from truefact.steps.page.screenshots import Screenshots
from truefact.watch.observer import Observer
from truefact.watch.transcriber import FindingSink, Transcriber
from truefact.watch.watcher import Companion
from truefact_rules.base.verdict import Verdict
from truefact_rules.steps.effects import effects_of
from truefact_rules.steps.presses import (
    ControlKind,
    LastSend,
    Press,
    PressResult,
    judge_press,
    prompted_frames,
)
from truefact_rules.steps.reading import Input, TabReading
from truefact_rules.steps.step import CLOCK_GRAIN_S, ObservedStep
from truefact_rules.traffic.outputs import Background, Finding, Gap, RuleFailed, Sent, Write

_LAST_LOOK_S = 3.0
_LONGEST_STEP_S = 30.0
_ONLY_BY_FRAMES = (*NEVER_WRITES, ControlKind.LINK, ControlKind.TOGGLE)


def page_sensor(transcriber: Transcriber, *, screenshots: str | None) -> Companion:
    camera = Screenshots(screenshots) if screenshots else None

    @asynccontextmanager
    async def companion(observer: Observer, sink: FindingSink) -> AsyncIterator[None]:
        steps = None
        try:
            async with trio.open_nursery() as nursery:
                steps = PressedSteps(observer, StepRecords(transcriber, sink), camera, nursery)
                yield
                nursery.cancel_scope.cancel()
            await steps.look_once_more()
        finally:
            if steps:
                steps.end()

    return companion


class PressedSteps(StepRouter[PressBracket]):
    def __init__(
        self, observer: Observer, records: StepRecords, screenshots: Screenshots | None, nursery: trio.Nursery
    ) -> None:
        super().__init__(Reader(observer, on_sensed=self._on_sensed), records, screenshots)
        self._nursery = nursery
        self._brackets: deque[PressBracket] = deque(maxlen=32)
        self._followed: list[PressBracket] = []
        self._has_failed = self._has_ended = False
        self._sockets = SocketGaps(records.sink)
        self._held = HeldWrites(self.reader, records, self._look, self._photograph, self._guard)
        self._spawn(self._held.run)

    async def look_once_more(self) -> None:
        if not self._observer.connection.closed.is_set():
            with trio.move_on_after(_LAST_LOOK_S), self._guard():
                for bracket in list(self._followed):
                    await bracket.look()
                    await self._finish(bracket)
                await self._held.read_and_record()

    def end(self) -> None:
        self._has_ended = True
        with self._guard():
            for bracket in list(self._followed):
                press = bracket.press()
                self._conclude(bracket, press, judge_press(press), None)
        self._held.record()
        self._sockets.end()
        self._brackets.clear()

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

        if not self._has_ended and not self._nursery.cancel_scope.cancel_called:
            self._nursery.start_soon(guarded)

    def _latest(self, tab: str) -> PressBracket | None:
        return next((each for each in reversed(self._brackets) if each.tab == tab), None)

    def _current(self, tab: str) -> PressBracket | None:
        latest = self._latest(tab)
        return latest if latest and not latest.is_cut else None

    def _at(self, tab: str, time: float) -> PressBracket | None:
        """The last to begin before then, unless that was long before."""
        for bracket in reversed(self._brackets):
            if bracket.tab == tab and bracket.began <= time + CLOCK_GRAIN_S:
                last = bracket.inputs[-1].ended if bracket.inputs else bracket.began
                return bracket if time - last < _LONGEST_STEP_S else None
        return None

    def _behind(self, sent: Sent) -> PressBracket | None:
        return self._at(self._tab_of(sent), sent.began)

    def _tab_of(self, sent: Sent) -> str:
        """A service worker's write is taken to come from the tab last used."""
        return self._brackets[-1].tab if sent.source.is_service_worker and self._brackets else sent.source.tab

    async def _look(self, tab: str) -> TabReading | None:
        bracket = self._current(tab)
        return await (bracket.look() if bracket else self.reader.read(tab))

    def _on_sensed(self, tab: str, sensed: SensorMessage) -> None:
        if self._has_ended or self._nursery.cancel_scope.cancel_called:
            return
        previous, start = self._latest(tab), sensed.start
        with self._guard():
            if previous:
                previous.see((start.closing or start.reading) if start else sensed.after_submit)
                if start or sensed.left_unasked:
                    self._cut(previous)
            if start is None:
                return
            past = previous.last_send if previous else LastSend()
            if previous:
                previous.cut_at = start.began
            bracket = PressBracket(self.reader, self._traffic, tab, start, past, self._behind)
            self._brackets.append(bracket)
            self._records.secrets.learn(ObservedStep(before=bracket.before, after=None))
            self._follow_if_needed(bracket)
            if start.control is not ControlKind.FIELD:
                self._observer.pages.before_press(tab)

    def _on_input(self, heard: Input) -> None:
        super()._on_input(heard)
        if bracket := self._at(heard.tab, heard.began):
            self._follow_if_needed(bracket)

    def _on_unknown_frame(self, frame: Sent) -> None:
        self._sockets.heard(frame)
        if bracket := self._behind(frame):
            keep(bracket.frames, frame)
            self._follow_if_needed(bracket)

    def _on_finding(self, finding: Finding) -> None:
        if self._has_ended:
            return self._records.sink(finding)
        if isinstance(finding, Gap) and finding.reason == "socket-not-judged":
            return self._sockets.hold(finding)
        if isinstance(finding, Background):
            self._held.drop(finding.call.number)
        return super()._on_finding(finding)

    def _on_write(self, write: Write, bracket: PressBracket | None) -> None:
        if bracket and len(bracket.writes) > KEPT // 2:  # Each has its own record, so a sample will do.
            del bracket.writes[list(bracket.writes)[KEPT // 4]]
        self._held.hold(write, bracket, self._tab_of(write.sent))

    def _follow_if_needed(self, bracket: PressBracket) -> None:
        may_matter = bracket.frames or bracket.submits or bracket.start.control not in _ONLY_BY_FRAMES
        if may_matter and not bracket.is_recorded and not bracket.is_followed:
            bracket.is_followed = True
            self._followed.append(bracket)
            self._spawn(self._follow, bracket)

    def _cut(self, bracket: PressBracket) -> None:
        """What is known already is recorded at once, ahead of whatever corrects it."""
        bracket.is_cut = True
        press = bracket.press()
        effects = effects_of(press.step)
        if effects.own_writes() or effects.open_writes():
            bracket.last_send = LastSend(bracket.start.form, bracket.began)
        if bracket.is_followed:
            result = judge_press(press)
            if result.frame or result.verdict is Verdict.DID_NOT_LAND:
                self._conclude(bracket, press, result, None)
            elif result.decision is None:
                self._note_unjudged_frames(press)

    async def _follow(self, bracket: PressBracket) -> None:
        await bracket.settle()
        if bracket.is_followed:
            await self._finish(bracket)

    async def _finish(self, bracket: PressBracket) -> None:
        press = bracket.press()
        result = judge_press(press)
        is_shown = self._earns_a_record(press, result) and not bracket.is_cut
        self._conclude(bracket, press, result, await self._photograph(bracket.tab) if is_shown else None)

    def _earns_a_record(self, press: Press, result: PressResult) -> bool:
        if result.verdict is Verdict.LANDED and result.frame is None:
            return press.start.form in self._records.refusals
        return result.decision is not None

    def _conclude(
        self, bracket: PressBracket, press: Press, result: PressResult, picture: ScreenshotEvidence | None
    ) -> None:
        if not bracket.is_followed:
            return
        bracket.is_followed = False
        self._followed.remove(bracket)
        decision, frame, form = result.decision, result.frame, press.start.form
        if frame:
            self._sockets.note(frame, is_judged=True)
            is_open = bracket.is_cut and result.verdict is Verdict.INCONCLUSIVE
            bracket.last_send = LastSend(form, frame.began, is_open)
        else:
            self._note_unjudged_frames(press)
        if decision and self._earns_a_record(press, result):
            bracket.is_recorded = True
            self._records.step(press.name, press.step, decision, form, picture, frame=frame)

    def _note_unjudged_frames(self, press: Press) -> None:
        for frame in prompted_frames(press, effects_of(press.step)):
            if press.start.control in (ControlKind.OTHER, ControlKind.TOGGLE):
                self._sockets.miss(frame)
            elif press.start.control is ControlKind.FIELD:
                self._sockets.note(frame, is_judged=False)
