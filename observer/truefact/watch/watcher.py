"""One run of watching: any number of browsers, one after another or together, on one transcriber."""

import time
from collections.abc import Awaitable, Callable
from contextlib import AbstractAsyncContextManager, nullcontext

import trio

from truefact.base.errors import TrueFactError
from truefact.base.printable import counted, printable
from truefact.chrome.commands import raw
from truefact.chrome.connection import CdpError, Connection, connect
from truefact.chrome.endpoint import Endpoint, NoBrowser
from truefact.log.records import GapRecord, Json
from truefact.watch.ending import Ending, Liveness
from truefact.watch.locate import Locate
from truefact.watch.observer import Observer
from truefact.watch.settings import settings_record
from truefact.watch.transcriber import FindingSink, Transcriber
from truefact_rules.traffic.settings import Settings

Companion = Callable[[Observer, FindingSink], AbstractAsyncContextManager[object]]
"""Takes an observer's findings to the log, from before it attaches to any target until its writes settle."""

OnAttached = Callable[[Observer], None]
"""Called once a browser's open tabs are all attached, and again after each suspension."""

_LOOK_EVERY_S = 0.05
_APPROVAL_WAIT_S = 300


class Watcher:
    """The run begins at the first attachment, so that a failure to attach leaves the log untouched.

    With `source=None` the caller has begun it already.
    """

    def __init__(
        self,
        settings: Settings,
        transcriber: Transcriber,
        *,
        source: str | None = "watch",
        remark: Callable[[str], None] = lambda _: None,
        companion: Companion | None = None,
        more_settings: Json | None = None,
    ) -> None:
        self.transcriber = transcriber
        self.remark = remark
        self.observers: list[Observer] = []
        """Those that are attached just now."""
        self.attached = trio.Event()
        """Set when the first browser's open tabs are all attached."""
        self.lost = False
        self._settings = settings
        self._source = source
        self._companion = companion or _pass_on
        self._recorded_settings = settings_record(settings, keep_messages=transcriber.keep_messages) | (
            more_settings or {}
        )
        self._stopped = trio.Event()
        self._suspending = trio.Event()
        self._resumed = trio.Event()
        self._connections = 0

    def stop(self) -> None:
        """Each `watch` and `follow` reads what has been sent, settles its open writes, and returns."""
        self._stopped.set()

    @property
    def has_begun(self) -> bool:
        return self._source is None

    def begin(self, browser: str | None = None) -> None:
        if source := self._source:
            self._source = None
            self.transcriber.recorder.begin(source, settings=self._recorded_settings, browser=browser)

    def gap(self, reason: str, why: str, *, since: float | None = None) -> None:
        self.begin()
        self.transcriber.append(GapRecord.of(reason, why, since=since))

    async def settle(self, timeout: float) -> bool:
        """Wait for the writes in flight to get their records. False if some are still pending."""
        deadline = trio.current_time() + timeout
        settled = [await each.settle(max(0, deadline - trio.current_time())) for each in list(self.observers)]
        return all(settled)

    async def suspend(self, pause: Callable[[], None]) -> None:
        """Detach, call `pause`, and attach again. Stopped while attached, we would freeze new tabs."""
        self._suspending.set()
        with trio.move_on_after(5):
            while self._connections:
                await trio.sleep(0.005)
        pause()
        resumed, self._resumed, self._suspending = self._resumed, trio.Event(), trio.Event()
        resumed.set()

    async def watch(
        self, endpoint: Endpoint, *, is_new: bool = False, on_attached: OnAttached = lambda _: None
    ) -> None:
        """Until it closes, is lost, or we stop. `is_new`: it was meant to be watched from its start."""
        ending = await self._attend(endpoint, is_new, on_attached)
        if ending.is_loss:
            self.lost = True
            self.gap("connection-lost", f"{ending.value}, and nothing after that was observed")

    async def follow(self, locate: Locate) -> None:
        """Wait for a browser, and attach again after each restart, until we stop."""
        absence: tuple[float, Ending] | None = None
        declined: Endpoint | None = None
        waited = False

        def note_absence(_: Observer | None = None) -> None:
            nonlocal absence
            if absence:
                self.gap("browser-absent", f"nothing was observed after {absence[1].value}", since=absence[0])
            absence = None

        while not self._stopped.is_set():
            endpoint = None
            try:
                endpoint = await trio.to_thread.run_sync(locate)
                if endpoint != declined:
                    ending = await self._attend(endpoint, waited and not absence, note_absence)
                    if ending is not Ending.STOPPED:
                        absence = absence or (time.time(), ending)
                        self.remark(f"{ending.value}; waiting for it to come back")
            except NoBrowser as error:
                if endpoint and endpoint.needs_approval:  # Asking again and again would badger its user.
                    declined = endpoint
                    self.remark("the connection was not approved; waiting for Chrome to restart")
                elif not waited and not absence:
                    self.remark(f"waiting for a browser: {printable(error.cause)}")
            waited = True
            with trio.move_on_after(_LOOK_EVERY_S if endpoint is None else 10 * _LOOK_EVERY_S):
                await self._stopped.wait()
        note_absence()

    async def _attend(self, endpoint: Endpoint, is_new: bool, on_attached: OnAttached) -> Ending:
        """One browser, across any number of suspensions."""
        resumed = self._resumed
        ending = await self._connect(endpoint, is_new, on_attached)
        while ending is Ending.SUSPENDED:
            since = time.time()
            await resumed.wait()
            resumed = self._resumed
            self.gap("suspended", "watch was suspended", since=since)
            try:
                ending = await self._connect(endpoint, False, on_attached)
            except NoBrowser:
                return Ending.CLOSED
        return ending

    async def _connect(self, endpoint: Endpoint, is_new: bool, on_attached: OnAttached) -> Ending:
        if endpoint.needs_approval:
            self.remark("Chrome is asking whether to allow this connection. Click Allow in its window.")
        timeout = _APPROVAL_WAIT_S if endpoint.needs_approval else 10
        self._connections += 1
        try:
            async with connect(endpoint, timeout=timeout, give_up=self._stopped) as connection:
                browser = await product_of(connection, endpoint)
                self.begin(browser)
                return await self._observe(connection, endpoint, browser, is_new, on_attached)
        finally:
            self._connections -= 1

    async def _observe(
        self, connection: Connection, endpoint: Endpoint, browser: str, is_new: bool, on_attached: OnAttached
    ) -> Ending:
        observer = Observer(connection, self._settings)
        liveness = Liveness(connection, endpoint)
        ending = Ending.STOPPED
        async with self._companion(observer, FindingSink(self.transcriber)), trio.open_nursery() as nursery:
            try:
                nursery.start_soon(liveness.find_process)
                await self._start(observer, nursery, endpoint)
                self._announce(observer, endpoint, browser, is_new)
                on_attached(observer)
                ending = await _first(
                    {
                        Ending.STOPPED: self._stopped.wait,
                        Ending.SUSPENDED: self._suspending.wait,
                        Ending.CLOSED: connection.closed.wait,
                        Ending.SILENT: liveness.until_silent,
                    }
                )
                if ending is Ending.CLOSED:
                    ending = await liveness.why_closed(has_tabs=bool(_tabs(observer)))
                elif ending is not Ending.SILENT:
                    with trio.move_on_after(1 if ending is Ending.SUSPENDED else 30):
                        await observer.wind_down()
            finally:
                if observer in self.observers:
                    self.observers.remove(observer)
                observer.end(ending.value)
                nursery.cancel_scope.cancel()
        return ending

    async def _start(self, observer: Observer, nursery: trio.Nursery, endpoint: Endpoint) -> None:
        try:
            await observer.start(nursery)
        except CdpError as error:
            if not observer.connection.closed.is_set():
                raise TrueFactError(
                    f"the browser at {endpoint.place} will not let its tabs be followed: {error}",
                    "Give the browser's own endpoint, not a single page's, and use Chrome 110 or newer.",
                ) from None

    def _announce(self, observer: Observer, endpoint: Endpoint, browser: str, is_new: bool) -> None:
        tabs = _tabs(observer)
        if is_new and any(url.startswith("http") for url in tabs):
            self.gap("attached-late", "the browser had opened a page before watch could attach")
        self.observers.append(observer)
        self.attached.set()
        self.remark(
            f"watching {printable(browser, 60)} at {endpoint.place}, {counted(len(tabs), 'tab')} open"
        )


async def product_of(connection: Connection, endpoint: Endpoint) -> str:
    try:
        return str((await connection.call(raw("Browser.getVersion")))["product"])
    except (CdpError, KeyError):
        raise NoBrowser(
            f"what answers at {endpoint.place} is not a browser's debugging endpoint",
            "Give the URL that /json/version calls webSocketDebuggerUrl.",
        ) from None


def _pass_on(observer: Observer, sink: FindingSink) -> AbstractAsyncContextManager[object]:
    observer.subscribe(sink)
    return nullcontext()


def _tabs(observer: Observer) -> list[str]:
    return [info.url for info in observer.targets.followed.values() if info.type == "page"]


async def _first(waits: dict[Ending, Callable[[], Awaitable[None]]]) -> Ending:
    endings = []

    async def wait(ending: Ending) -> None:
        await waits[ending]()
        endings.append(ending)
        nursery.cancel_scope.cancel()

    async with trio.open_nursery() as nursery:
        for ending in waits:
            nursery.start_soon(wait, ending)
    return endings[0]
