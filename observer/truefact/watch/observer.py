"""One browser under observation: its events go to the rules, and their findings to its subscribers."""

import time
from collections.abc import Callable, Iterable
from contextlib import suppress

import msgspec
import trio
from msgspec.structs import replace

from truefact.chrome.bodies import Bodies
from truefact.chrome.commands import ping_target, raw
from truefact.chrome.connection import CdpError, Connection
from truefact.chrome.targets import Targets
from truefact.chrome.translate import Translator
from truefact.watch.page.pages import Pages
from truefact_rules.following.engine import Engine
from truefact_rules.page.ties import PROMPT_S
from truefact_rules.traffic import events
from truefact_rules.traffic.outputs import (
    Finding,
    Gap,
    Output,
    RuleFailed,
    WantLook,
    WantPress,
    WantReplyBody,
    WantRequestBody,
)
from truefact_rules.traffic.settings import Settings

Subscriber = Callable[[Finding], None]

_TICK_S = 0.2
_CATCH_UP_S = 2.0
_BACKLOG_S = 25.0
_ORPHANS_S = 1.0


class Observer:
    """It injects nothing, intercepts nothing and sends no request."""

    def __init__(self, connection: Connection, settings: Settings) -> None:
        self.connection = connection
        self.settings = settings
        self._subscribers: list[Subscriber] = []
        self.engine = Engine(settings)
        self.translator = Translator(self.engine, clock=time.time)
        on_page = self._feed if settings.read_bodies else None
        self.targets = Targets(connection, self._publish, on_page)
        self._bodies = Bodies(connection, self._feed_body, self.engine.follows, self.targets.followed)
        self.pages = Pages(connection, self.translator, self._feed, self._publish, settings)
        if settings.reads_pages:
            self.targets.prepare.append(self.pages.hear_dialogs)
            self.targets.on_attach.append(self.pages.on_attached)
        self._session = ""
        self._is_winding_down = False
        self._departures: list[tuple[float, events.TargetGone]] = []
        """Each waits, from that time, for the bodies that its target left behind."""
        self._unreadable: set[str] = set()
        connection.listeners.append(self._on_event)

    def subscribe(self, subscriber: Subscriber) -> None:
        """It hears every finding, after those that subscribed before it."""
        self._subscribers.append(subscriber)

    async def start(self, nursery: trio.Nursery) -> None:
        """Returns once every open tab is attached. Observation lasts as long as the nursery."""
        self.pages.nursery = nursery
        nursery.start_soon(self._bodies.run)
        nursery.start_soon(self._keep_time)
        await self.targets.start()

    async def catch_up(self, timeout: float = _CATCH_UP_S, *, at_once: bool = False) -> None:
        """Read all that Chrome has already sent, the bodies that go with it, and what the pages show.

        `at_once`: the pages get no time to show more than they do now.
        """
        backlog = True
        while backlog:  # An answer that is late behind a flood of events is not a hung target.
            heard = self.connection.messages_heard
            began = trio.current_time()
            await self._round_trips(timeout / 2)
            timed_out = trio.current_time() - began >= timeout / 2
            backlog = timed_out and self.connection.messages_heard - heard > 2000
        with trio.move_on_after(timeout / 2) as waiting:
            while self._bodies.busy and not self.connection.closed.is_set():
                outstanding = self._bodies.outstanding
                await trio.sleep(0.005)
                if self._bodies.outstanding < outstanding:
                    waiting.deadline = trio.current_time() + timeout / 2
        await self.pages.flush(0 if at_once else PROMPT_S)

    async def wind_down(self) -> None:
        """Catch up for the last time. What begins from now on is left out, or a busy page would hold us."""
        self.targets.popups.leave()
        await self._round_trips(_CATCH_UP_S / 2)
        with suppress(CdpError):  # The browser's own answer comes behind any backlog, and never hangs.
            await self.connection.call(raw("Browser.getVersion"), timeout=_BACKLOG_S)
        self._is_winding_down = True
        with trio.move_on_after(2 * _CATCH_UP_S):
            await self.catch_up()

    async def _round_trips(self, timeout: float) -> None:
        async def round_trip(session: str) -> None:
            with suppress(CdpError):  # A hung target must not hold up the rest.
                await self.connection.call(ping_target(), session, timeout=timeout)

        async with trio.open_nursery() as nursery:
            for session in self.targets.followed:
                nursery.start_soon(round_trip, session)

    async def settle(self, timeout: float) -> bool:
        """Wait for the writes in flight, but not for retries, and report them. False if some remain."""
        with trio.move_on_after(timeout):
            await self.catch_up(min(timeout, _CATCH_UP_S))
            was_waiting = bool(self.engine.in_flight())
            while self.engine.in_flight() and not self.connection.closed.is_set():
                await trio.sleep(0.01)
            if was_waiting:
                await self.pages.flush(PROMPT_S)
        self.hurry()
        return not self.engine.in_flight()

    def hurry(self) -> None:
        """Report the failures that are waiting for a retry."""
        self._deliver(self.engine.hurry())

    def judge_presses(self) -> None:
        """Those that have sent nothing so far, by the last look."""
        self._deliver(self.engine.judge_presses())

    def driver_clicked(self, since: float, until: float) -> None:
        """Look for a form that the browser refused. Among several tabs, one could show an older refusal."""
        pages = (session for session, info in self.targets.followed.items() if info.type == "page")
        tabs = [tab for tab in map(self.translator.places.source, pages) if tab.page_url.startswith("http")]
        if len(tabs) == 1 and self.settings.reads_pages:
            self._deliver(self.engine.driver_clicked(tabs[0], since, until))

    def part(self) -> None:
        """What is done from now on neither repeats nor mends what came before, as in a new test."""
        self.engine.part()

    def end(self, why: str) -> None:
        """Give every open write its record."""
        self._feed(events.End(self.translator.now, why))

    def _on_event(self, method: str, session: str, params: msgspec.Raw) -> None:
        try:
            if method == "Network.dataReceived":
                self._bodies.data(params)
                return
            if not method.startswith("Network."):
                self.targets.on_event(method, session, params)
            self._session = session
            translated = self.translator.translate(method, session, params)
            if self._is_winding_down and any(map(_begins_a_call, translated)):
                return
            for event in translated:
                if isinstance(event, events.TargetGone):
                    self._bodies.adopt_orphans()
                    self.pages.forget(event.target)
                    self._departures.append((trio.current_time(), event))
                    self._feed_departures()
                    continue
                self._feed(event)
                self._tell_bodies(event, session)
        except Exception as error:  # Raising would end the watch, and could leave a new tab paused.
            self._publish(RuleFailed(error))
            if method not in self._unreadable:
                self._unreadable.add(method)
                self._publish(Gap("unreadable-event", f"a {method} event could not be read"))

    def _tell_bodies(self, event: events.Event, session: str) -> None:
        if isinstance(event, (events.Finished, events.Failed)):
            self._bodies.ended(event.id, session, is_cut=isinstance(event, events.Failed))
        elif isinstance(event, (events.Answered, events.Redirected)):
            self._bodies.answered(event.id)
        elif isinstance(event, events.RequestSent):
            is_scripts_write = (
                event.request.method not in events.READ_METHODS and event.request.resource_type != "Document"
            )
            if is_scripts_write and self.settings.read_bodies and self.engine.follows(event.id):
                self._bodies.expect_reply(event.id, session)
        elif isinstance(event, events.RequestBody):
            self._bodies.request_settled(event.id)

    def _feed_body(self, event: events.Event) -> None:
        self._feed(event)
        self._feed_departures()

    def _feed_departures(self) -> None:
        while self._departures and (
            not self._bodies.has_orphans or trio.current_time() > self._departures[0][0] + _ORPHANS_S
        ):
            self._feed(replace(self._departures.pop(0)[1], time=self.translator.now))

    def _feed(self, event: events.Event) -> None:
        self._deliver(self.engine.feed(event))

    def _deliver(self, outputs: Iterable[Output]) -> None:
        for output in outputs:
            if isinstance(output, WantReplyBody):
                self._bodies.want_reply(output, output.channel or self._session)
            elif isinstance(output, WantRequestBody):
                self._bodies.want_request(output, self._session)
            elif isinstance(output, (WantLook, WantPress)):
                self.pages.want(output)
            else:
                self._publish(output)

    def _publish(self, finding: Finding) -> None:
        for subscriber in self._subscribers:
            subscriber(finding)

    async def _keep_time(self) -> None:
        """Between events, the browser's clock is its last reading plus the time that has passed here."""
        reading = elapsed = 0.0
        while True:
            before = trio.current_time()
            await trio.sleep(_TICK_S)
            self.targets.inputs.wake_the_rested()
            self._feed_departures()
            if self.translator.now != reading:
                reading, elapsed = self.translator.now, 0.0
            elif reading:
                # After a long stall of our own, answers are waiting unread; they come before any deadline.
                elapsed += min(trio.current_time() - before, 1.0)
                self._feed(events.Tick(reading + elapsed))


def _begins_a_call(event: events.Event) -> bool:
    return isinstance(event, events.RequestSent) or (isinstance(event, events.SocketFrame) and event.sent)
