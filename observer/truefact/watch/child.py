"""Running the user's command as it is, and watching each Chrome that it starts."""

import os
import signal
import subprocess
from collections.abc import Sequence
from contextlib import suppress

import trio

from truefact.base.environment import child_environment
from truefact.base.errors import TrueFactError
from truefact.chrome.endpoint import Endpoint, NoBrowser, endpoint_of_port
from truefact.chrome.processes import PIPE_ADVICE, BrowserProcess, browsers_below
from truefact.watch.watcher import Watcher

# Chrome takes longer than this to start. Once one is starting, its port is tried far more often.
_SCAN_EVERY_S = 0.1
_RETRY_EVERY_S = 0.01


class Child:
    def __init__(self, command: Sequence[str]) -> None:
        self._command = command
        self._process: trio.Process | None = None
        self._seen: set[int] = set()
        self._urls: set[str] = set()
        self.status = 0

    def forward(self, number: int) -> None:
        """Ctrl-C reaches the whole foreground group, so the command has had that one already."""
        if self._process and not (number == signal.SIGINT and _is_in_foreground()):
            self._process.send_signal(number)

    async def run(self, watcher: Watcher) -> None:
        try:
            process = self._process = await trio.lowlevel.open_process(
                list(self._command), env=child_environment(), close_fds=False
            )
        except (OSError, subprocess.SubprocessError) as error:
            problem = getattr(error, "strerror", None) or error
            raise TrueFactError(
                f"cannot run {self._command[0]}: {problem}", "Check the command after --."
            ) from None
        async with trio.open_nursery() as browsers:
            async with trio.open_nursery() as scanning:
                scanning.start_soon(self._scan, process.pid, watcher, browsers)
                status = await process.wait()
                scanning.cancel_scope.cancel()
            self.status = status if status >= 0 else 128 - status
            watcher.stop()
        if not self._seen:
            watcher.gap("no-browser", "the command started no Chrome with a debugging port")
            watcher.remark(
                "If it uses a browser that was running already, watch that with --port or --cdp-url."
            )

    async def _scan(self, pid: int, watcher: Watcher, nursery: trio.Nursery) -> None:
        while True:
            browsers = await trio.to_thread.run_sync(browsers_below, pid)
            starting = [
                await self._take(each, watcher, nursery) for each in browsers if each.pid not in self._seen
            ]
            await trio.sleep(
                _RETRY_EVERY_S if any(starting) else _SCAN_EVERY_S * (1 + 2 * len(watcher.observers))
            )

    async def _take(self, browser: BrowserProcess, watcher: Watcher, nursery: trio.Nursery) -> bool:
        """True while it is still starting."""
        if browser.pipe_only:
            self._seen.add(browser.pid)
            watcher.lost = True
            watcher.gap("browser-on-pipe", "the command's Chrome talks over a pipe, which cannot be watched")
            watcher.remark(PIPE_ADVICE)
            return False
        with suppress(NoBrowser):
            if browser.port:
                url = await trio.to_thread.run_sync(endpoint_of_port, browser.port)
                self._seen.add(browser.pid)
                if (
                    url not in self._urls
                ):  # A launcher script has the same flags as the browser that it starts.
                    self._urls.add(url)
                    nursery.start_soon(_watch, watcher, Endpoint(url))
                return False
        return True


async def _watch(watcher: Watcher, endpoint: Endpoint) -> None:
    """The command must run on, whatever becomes of our connection."""
    try:
        await watcher.watch(endpoint, is_new=True)
    except TrueFactError as error:
        watcher.lost = True
        if not watcher.transcriber.recorder.closed:
            watcher.gap("connection-lost", f"a Chrome could not be watched: {error.cause}")
        watcher.remark(f"error: {error}")


def _is_in_foreground() -> bool:
    if not hasattr(os, "tcgetpgrp"):
        return True  # On Windows, Ctrl-C reaches every process of the console.
    for fd in (0, 1, 2):
        with suppress(OSError):
            return os.tcgetpgrp(fd) == os.getpgrp()
    return False
