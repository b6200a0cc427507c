"""Watching each browser that a process and its descendants start, from before its first page.

Node.js drivers announce theirs through chrome/hook.cjs, and wait for our answers. Any other is found in the
process table while it starts. One browser may be heard of both ways, and is watched once.
"""

import hmac
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from typing import Literal
from urllib.parse import urlsplit

import msgspec
import trio

from truefact.base.errors import TrueFactError
from truefact.base.lines import Lines
from truefact.chrome.endpoint import Endpoint, NoBrowser, endpoint_of_port
from truefact.chrome.family import Family, driver_paused, is_alive
from truefact.chrome.hook import HookDoor
from truefact.chrome.processes import PIPE_ADVICE, browsers_below
from truefact.watch.observer import Observer
from truefact.watch.watcher import Watcher

BeforeClosing = Callable[[Observer], Awaitable[object]]

# Chrome takes longer than this to start. Once one is starting, its port is tried far more often.
_SCAN_EVERY_S = 0.05
_RETRY_EVERY_S = 0.01
# A command whose driver announces its browsers seldom starts any other.
_ANNOUNCED_SCAN_EVERY_S = 0.3
_ANNOUNCED_RETRY_EVERY_S = 0.5
_START_WAIT_S = 45
_PORT_WAIT_S = 3
_MAX_LINE_BYTES = 4096


class _Greeting(msgspec.Struct):
    token: str
    pid: int
    other: Literal["Firefox", "WebKit"] | None = None


class _Question(msgspec.Struct):
    op: Literal["attach", "closing"]
    url: str | None = None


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
    def __init__(self, watcher: Watcher, door: HookDoor, before_closing: BeforeClosing = _read_replies):
        self.has_seen_any = False
        self._watcher, self._door, self._before_closing = watcher, door, before_closing
        self._browsers: dict[str, _Browser] = {}
        self._announced: set[int] = set()
        self._urls: dict[int, str] = {}
        self._on_pipes: set[int] = set()
        self._others: set[str] = set()

    @asynccontextmanager
    async def below(self, pid: int) -> AsyncIterator[None]:
        """Leaving it stops the watcher."""
        async with trio.open_nursery() as self._watching:
            async with trio.open_nursery() as finding:
                listener = trio.SocketListener(trio.socket.from_stdlib_socket(self._door.socket))
                finding.start_soon(trio.serve_listeners, self._answer_hook, [listener])
                finding.start_soon(self._scan, Family(pid), finding)
                yield
                finding.cancel_scope.cancel()
            self._watcher.stop()

    async def _answer_hook(self, stream: trio.SocketStream) -> None:
        lines = Lines(stream, _MAX_LINE_BYTES)
        with suppress(trio.BrokenResourceError, ValueError):
            greeting = msgspec.json.decode(await anext(lines, b""), type=_Greeting)
            if not hmac.compare_digest(greeting.token.encode(), self._door.token.encode()):
                return
            self._announced.add(greeting.pid)
            if greeting.other:
                self._note_other(greeting.other)
            browser = None
            async for line in lines:
                question = msgspec.json.decode(line, type=_Question)
                if question.op == "attach":
                    browser = await self._attach_announced(greeting.pid, question.url)
                elif browser and browser.observer in self._watcher.observers:
                    await self._before_closing(browser.observer)
                await stream.send_all(b"\n")

    async def _attach_announced(self, pid: int, url: str | None) -> _Browser | None:
        if not url:
            with trio.move_on_after(_PORT_WAIT_S):
                url = await self._find_url(pid, lambda: _RETRY_EVERY_S)
        if not url:
            self._note_pipe(pid, "It ignored --remote-debugging-port, which a policy can forbid.")
            return None
        return await self._attach(pid, url)

    async def _scan(self, family: Family, nursery: trio.Nursery) -> None:
        while True:
            for browser in await trio.to_thread.run_sync(family.new_browsers):
                if browser.pipe_only:
                    self._note_pipe(browser.pid, f"{PIPE_ADVICE} Or let its driver keep our NODE_OPTIONS.")
                else:
                    nursery.start_soon(self._attach_found, browser.pid)
            is_told = self._announced and not family.has_web_driver
            await trio.sleep(_ANNOUNCED_SCAN_EVERY_S if is_told else _SCAN_EVERY_S)

    async def _attach_found(self, pid: int) -> None:
        def pause() -> float:
            return _ANNOUNCED_RETRY_EVERY_S if pid in self._announced else _RETRY_EVERY_S

        url = None
        try:
            with driver_paused(pid), trio.move_on_after(_START_WAIT_S):
                if url := await self._find_url(pid, pause):
                    await self._attach(pid, url)
        finally:  # The command may have ended.
            if not url and pid not in self._announced:
                self.has_seen_any = True
                self._watcher.gap(
                    "attached-late", "a Chrome ended, or opened no port, before it was attached"
                )

    async def _find_url(self, pid: int, pause: Callable[[], float]) -> str | None:
        """None once it has ended."""
        while is_alive(pid):
            if url := self._urls.get(pid) or await trio.to_thread.run_sync(_url_below, pid):
                return url
            await trio.sleep(pause())
        return None

    async def _attach(self, pid: int, url: str) -> _Browser:
        self.has_seen_any = True
        self._urls[pid] = url
        identity = urlsplit(url).path
        if identity not in self._browsers:
            self._browsers[identity] = _Browser()
            self._watching.start_soon(self._watch, pid, Endpoint(url), self._browsers[identity])
        await self._browsers[identity].is_settled.wait()
        return self._browsers[identity]

    async def _watch(self, pid: int, endpoint: Endpoint, browser: _Browser) -> None:
        """The command must run on, whatever becomes of our connection."""
        watcher = self._watcher
        try:
            await watcher.watch(endpoint, is_new=True, on_attached=browser.attached)
        except TrueFactError as error:
            watcher.lost = True
            if not watcher.transcriber.recorder.closed:
                watcher.gap("connection-lost", f"a Chrome could not be watched: {error.cause}")
            watcher.remark(f"error: {error}")
        finally:
            self._urls.pop(pid, None)
            browser.observer = None
            browser.is_settled.set()

    def _note_pipe(self, pid: int, advice: str) -> None:
        if pid not in self._on_pipes:
            self._on_pipes.add(pid)
            self.has_seen_any = self._watcher.lost = True
            self._watcher.gap("browser-on-pipe", "a Chrome talks only over a pipe, which cannot be watched")
            self._watcher.remark(advice)

    def _note_other(self, name: str) -> None:
        self.has_seen_any = True
        if name not in self._others:
            self._others.add(name)
            self._watcher.gap("other-browser", f"{name} was started, and only Chrome can be watched")


def _url_below(pid: int) -> str | None:
    for browser in browsers_below(pid):
        if browser.port:
            with suppress(NoBrowser):
                return endpoint_of_port(browser.port)
    return None
