"""Watching each browser that a process and its descendants drive, from before its first page.

Node.js drivers call us about theirs through chrome/hook.cjs, and wait for our answers. Any other is found in
the process table while it starts. One browser may be heard of both ways, and is watched once. One that cannot
be watched is a gap.
"""

from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from urllib.parse import urlsplit

import psutil
import trio

from truefact.base.errors import TrueFactError
from truefact.chrome.callers import Call, answer_calls
from truefact.chrome.endpoint import THIS_MACHINE, Endpoint, NoBrowser, endpoint_of_port, endpoint_of_url
from truefact.chrome.family import Family, driver_paused
from truefact.chrome.hook import HookDoor
from truefact.chrome.processes import (
    PIPE_ADVICE,
    debuggable_browsers,
    descendants,
    is_running,
    lineage,
    listening_ports,
    web_driver_of,
)
from truefact.watch.observer import Observer
from truefact.watch.watcher import Watcher
from truefact_rules.base.urls import host_of

BeforeClosing = Callable[[Observer], Awaitable[object]]

# Chrome takes longer than this to start. Once one is starting, its port is tried far more often.
_SCAN_EVERY_S = 0.05
_RETRY_EVERY_S = 0.01
# A command whose driver calls about its browsers seldom starts any other.
_CALLED_SCAN_EVERY_S = 0.3
_START_WAIT_S = 45
_CALL_WAIT_S = 10
_ATTACH_WAIT_S = 25
_CLOSE_WAIT_S = 10
_TURNS_TO_READ_CALLS = 100


@dataclass
class _Browser:
    is_settled: trio.Event = field(default_factory=trio.Event)
    """It is attached, or never will be."""
    observer: Observer | None = None

    def attached(self, observer: Observer) -> None:
        self.observer = observer
        self.is_settled.set()


async def _read_replies(observer: Observer) -> None:
    await observer.catch_up(at_once=True)


class Launches:
    """`joins`: also watch a Chrome that was only connected to, though others may be using it too."""

    def __init__(
        self,
        watcher: Watcher,
        door: HookDoor,
        before_closing: BeforeClosing = _read_replies,
        *,
        joins: bool = True,
    ) -> None:
        self.has_seen_any = self._is_called = self._is_over = False
        self._watcher, self._door, self._before_closing, self._joins = watcher, door, before_closing, joins
        self._browsers: dict[psutil.Process | str, _Browser] = {}
        """By the path of its URL, and by its process."""
        self._piped: set[psutil.Process] = set()

    @asynccontextmanager
    async def below(self, pid: int) -> AsyncIterator[None]:
        """Leaving it stops the watcher."""
        self._root = pid
        async with trio.open_nursery() as answering:
            answering.start_soon(answer_calls, self._door, self._answer, self._note_stall)
            async with trio.open_nursery() as self._watching:
                async with trio.open_nursery() as finding:
                    finding.start_soon(self._scan, Family(pid), finding)
                    yield
                    for _ in range(_TURNS_TO_READ_CALLS):  # If we have stalled, some are waiting.
                        await trio.lowlevel.checkpoint()
                    finding.cancel_scope.cancel()
                self._is_over = True
                self._watcher.stop()
            answering.cancel_scope.cancel()

    async def _answer(self, call: Call) -> None:
        self._is_called, browser, process = True, None, None
        with suppress(psutil.Error):
            if call.pid:
                self._piped.add(process := psutil.Process(call.pid))
        async for question in call.questions:
            if question == b"attach":
                with trio.move_on_after(_ATTACH_WAIT_S) as waiting:
                    if process:
                        browser = self._attach(Endpoint("", shared_pipe=call.connect), process)
                    elif call.url:
                        browser = await self._attach_connected(call.url)
                    if browser:
                        await browser.is_settled.wait()
                if waiting.cancelled_caught:
                    self._note("attached-late", "a driver could not be kept waiting until watch was attached")
            elif browser and browser.observer in self._watcher.observers:
                with trio.move_on_after(_CLOSE_WAIT_S):
                    await self._before_closing(browser.observer)
            await call.say("done")

    async def _attach_connected(self, url: str) -> _Browser | None:
        """With no path it is no Chrome's own endpoint, and a second connection could get another browser."""
        path = urlsplit(url).path
        if path in self._browsers:
            return self._browsers[path]
        server = await trio.to_thread.run_sync(_server_below, self._root, url)
        if path and (server or self._joins):
            with suppress(TrueFactError):
                return self._attach(await trio.to_thread.run_sync(endpoint_of_url, url), server)
        if not server:  # A server of the command's own has started its browser where we see it.
            self._note("other-browser", f"a browser that was not started here is driven at {host_of(url)}")
        return None

    async def _scan(self, family: Family, nursery: trio.Nursery) -> None:
        while True:
            for found in await trio.to_thread.run_sync(family.new_browsers):
                if found.other_make:
                    self._note("other-browser", f"{found.other_make} was started, and only Chrome is watched")
                else:
                    nursery.start_soon(
                        self._await_call if found.pipe_only else self._find_port, found.process
                    )
            is_told = self._is_called and not family.has_web_driver
            await trio.sleep(_CALLED_SCAN_EVERY_S if is_told else _SCAN_EVERY_S)

    async def _await_call(self, process: psutil.Process) -> None:
        """Only its driver can reach it, who may have started it through a script."""
        starters = lineage(process)
        try:
            with trio.move_on_after(0 if web_driver_of(process) else _CALL_WAIT_S):
                while self._piped.isdisjoint(starters) and is_running(process):
                    await trio.sleep(_SCAN_EVERY_S)
        finally:  # The command may have ended.
            if self._piped.isdisjoint(starters):
                self._watcher.lost = True
                self._note(
                    "browser-on-pipe", "a Chrome talks only over a pipe, which its driver did not share"
                )
                self._watcher.remark(
                    f"If its driver runs in Node.js, leave NODE_OPTIONS to us. {PIPE_ADVICE}"
                )

    async def _find_port(self, process: psutil.Process) -> None:
        starters = lineage(process)
        try:
            with driver_paused(process), trio.move_on_after(_START_WAIT_S):
                while is_running(process) and self._piped.isdisjoint(starters):
                    if endpoint := await trio.to_thread.run_sync(_endpoint_below, process):
                        return await self._attach(endpoint, process).is_settled.wait()
                    await trio.sleep(_RETRY_EVERY_S)
        finally:
            if process not in self._browsers and self._piped.isdisjoint(starters):
                self._note("attached-late", "a Chrome ended, or opened no port, before it was attached")

    def _attach(self, endpoint: Endpoint, process: psutil.Process | None) -> _Browser:
        self.has_seen_any = True
        path = urlsplit(endpoint.url).path
        names = [path, *(lineage(process) if process else ())]
        browser = next(filter(None, map(self._browsers.get, names)), None)
        if browser is None:
            browser = _Browser()
            if not self._is_over:
                self._watching.start_soon(self._watch, endpoint, browser, process is not None)
        self._browsers |= {name: browser for name in (path, process) if name}
        return browser

    async def _watch(self, endpoint: Endpoint, browser: _Browser, is_new: bool) -> None:
        """The command must run on, whatever becomes of our connection."""
        watcher = self._watcher
        try:
            await watcher.watch(endpoint, is_new=is_new, on_attached=browser.attached)
        except TrueFactError as error:
            watcher.lost = True
            if not watcher.transcriber.recorder.closed:
                watcher.gap("connection-lost", f"a Chrome could not be watched: {error.cause}")
            watcher.remark(f"error: {error}")
        finally:
            self._browsers.pop(urlsplit(endpoint.url).path, None)
            browser.observer = None
            browser.is_settled.set()

    def _note_stall(self) -> None:
        self._watcher.lost = True
        self._note("connection-lost", "watch had stalled, so a driver went on without it")

    def _note(self, reason: str, why: str) -> None:
        self.has_seen_any = True
        self._watcher.gap(reason, why)


def _endpoint_below(process: psutil.Process) -> Endpoint | None:
    for browser in debuggable_browsers([process, *descendants(process)]):
        if browser.port:
            with suppress(NoBrowser):
                return endpoint_of_port(browser.port)
    return None


def _server_below(root: int, url: str) -> psutil.Process | None:
    """The process of the command's that listens there."""
    parts = urlsplit(url)
    with suppress(psutil.Error):
        if parts.hostname in THIS_MACHINE:
            family = [process := psutil.Process(root), *descendants(process)]
            return next((each for each in family if parts.port in listening_ports(each)), None)
    return None
