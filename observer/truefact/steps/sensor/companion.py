"""The sensor on one browser. It stands between the observer and the transcriber."""

from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager

import trio

from truefact.chrome import wire
from truefact.steps.page.screenshots import Screenshots
from truefact.steps.sensor.episode import Episode, keep
from truefact.steps.sensor.held import HeldWrites
from truefact.steps.sensor.moments import Context, Moments
from truefact.steps.sensor.presses import Presses
from truefact.steps.sensor.records import Records
from truefact.steps.sensor.sockets import UnjudgedSockets
from truefact.steps.sensor.tabs import Tabs
from truefact.watch.observer import Observer
from truefact.watch.transcriber import FindingSink, Transcriber
from truefact.watch.watcher import Companion
from truefact_rules.base.verdict import Exclusion
from truefact_rules.network.events import SocketFrame
from truefact_rules.network.outputs import Background, Excluded, Finding, Gap, OutOfScope, RuleFailed, Write
from truefact_rules.page.presses import ControlKind, Onset
from truefact_rules.page.reading import Dialog, Frame, Input
from truefact_rules.page.scene import Scene

_LAST_LOOK_S = 3.0
_BEACONS = (Exclusion.BEACON, Exclusion.TELEMETRY, Exclusion.CSP_REPORT)


def page_sensor(transcriber: Transcriber, *, screenshots: str | None) -> Companion:
    camera = Screenshots(screenshots) if screenshots else None

    @asynccontextmanager
    async def companion(observer: Observer) -> AsyncIterator[None]:
        sensor = None
        try:
            async with trio.open_nursery() as nursery:
                sensor = _Sensor(observer, transcriber, camera, nursery)
                yield
                nursery.cancel_scope.cancel()
            await sensor.look_once_more()
        finally:
            if sensor:
                sensor.end()

    return companion


class _Sensor:
    def __init__(
        self, observer: Observer, transcriber: Transcriber, camera: Screenshots | None, nursery: trio.Nursery
    ) -> None:
        assert isinstance(observer.sink, FindingSink)
        self._observer, self._sink, self._nursery = observer, observer.sink, nursery
        self._has_failed = False
        self._is_ending = False
        self._judged_frame = 0.0
        Moments(observer, on_moment=self._on_moment, on_glance=self._on_glance, on_led_away=self._on_led_away)
        self._tabs = Tabs(observer, camera)
        self._records = Records(transcriber, self._sink)
        self._sockets = UnjudgedSockets(observer.settings.api_origins, self._sink)
        self._held = HeldWrites(self._tabs, self._records, self._guard)
        self._presses = Presses(self._tabs, self._records, self._sockets, self._spawn)
        observer.sink = self._on_finding
        observer.glance.judges_presses = False
        observer.on_frame_sent.append(self._on_frame)
        observer.targets.on_attach.append(self._on_attach)
        self._tabs.reader.on_input.append(self._on_input)
        self._tabs.reader.on_dialog.append(self._on_dialog)
        self._spawn(self._held.run)

    async def look_once_more(self) -> None:
        self._is_ending = True
        if self._observer.connection.closed.is_set():
            return
        with trio.move_on_after(_LAST_LOOK_S), self._guard():
            for episode in list(self._presses.followed):
                await self._presses.look_once_more(episode)
            await self._held.illustrate()

    def end(self) -> None:
        self._is_ending = True
        self._observer.sink = self._sink
        self._observer.on_frame_sent.clear()
        with self._guard():
            self._presses.conclude_all()
        self._held.record()
        self._sockets.end()
        self._tabs.episodes.clear()

    @contextmanager
    def _guard(self) -> Iterator[None]:
        """A fault of the sensor's must cost neither the watch nor the wire's verdicts."""
        try:
            yield
        except Exception as error:
            self._sink(RuleFailed(error))
            if not self._has_failed:
                self._has_failed = True
                self._sink(Gap("sensor-failed", "TrueFact failed while reading a page or judging a press"))

    def _spawn(self, task: Callable[[], Awaitable[None]]) -> None:
        async def guarded() -> None:
            with self._guard():
                await task()

        if not self._is_ending and not self._nursery.cancel_scope.cancel_called:
            self._nursery.start_soon(guarded)

    def _on_moment(self, tab: str, context: Context, moment: Onset) -> None:
        if self._is_ending:
            return
        with self._guard():
            if previous := self._tabs.latest(tab):
                previous.see(moment.closing or moment.reading)
                self._presses.cut(previous)
            episode = Episode(tab, context, moment, previous)
            self._tabs.episodes.append(episode)
            self._records.learn_secrets(Scene(before=episode.before, after=None))
            self._presses.stir(episode)
            if moment.control is not ControlKind.FIELD:
                self._observer.glance.user_acted(tab)

    def _on_glance(self, tab: str, frame: Frame) -> None:
        if episode := self._tabs.latest(tab):
            episode.see(frame)

    def _on_led_away(self, tab: str) -> None:
        if not self._is_ending and (episode := self._tabs.latest(tab)):
            with self._guard():
                self._presses.cut(episode)

    def _on_input(self, heard: Input) -> None:
        if episode := self._tabs.at(heard.tab, heard.began):
            keep(episode.inputs, heard)
            self._presses.stir(episode)

    def _on_dialog(self, tab: str, dialog: Dialog) -> None:
        if (episode := self._tabs.latest(tab)) and not episode.is_cut:
            keep(episode.dialogs, dialog)

    def _on_attach(self, attached: wire.Attached) -> None:
        if episode := self._tabs.latest(attached.target_info.opener_id):
            episode.tabs_opened += attached.target_info.type == "page"

    def _on_frame(self, frame: SocketFrame) -> None:
        sent = self._sockets.unjudged(frame)
        if sent and sent.began != self._judged_frame and (episode := self._tabs.behind(sent)):
            keep(episode.frames, sent)
            self._presses.stir(episode)

    def _on_finding(self, finding: Finding) -> None:
        if isinstance(finding, Write):
            if episode := self._tabs.behind(finding.attempts[-1].sent):
                episode.writes = [each for each in episode.writes if each.number != finding.number]
                keep(episode.writes, finding)
            self._held.hold(finding, episode)
        elif isinstance(finding, Gap) and finding.reason == "socket-not-judged":
            self._sockets.announce(finding)
        else:
            if isinstance(finding, Excluded | OutOfScope):
                self._note_unjudged(finding)
            elif isinstance(finding, Background):
                self._withdraw(finding.call)
            self._sink(finding)

    def _withdraw(self, call: Write) -> None:
        """It may have been taken for a write at first."""
        self._held.drop(call.number)
        if episode := self._tabs.behind(call.attempts[-1].sent):
            episode.writes = [each for each in episode.writes if each.number != call.number]

    def _note_unjudged(self, finding: Excluded | OutOfScope) -> None:
        sent = finding.sent
        if sent.method == "WS":
            self._judged_frame = sent.began
        if episode := self._tabs.behind(sent):
            keep(episode.excluded if isinstance(finding, Excluded) else episode.out_of_scope, sent)
            if isinstance(finding, Excluded) and finding.rule in _BEACONS:
                keep(episode.beacons, sent.url)
