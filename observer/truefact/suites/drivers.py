"""Reaching into Playwright for Python and Selenium, where a test has loaded them.

Neither tells anyone of its calls, or runs its handlers between them. Should what is used here go, a failure
will lack its step, and nothing else will change.
"""

import asyncio
import os
import sys
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from importlib import import_module
from typing import Any

import pytest

_TRANSPORTS = ("playwright._impl.transport", "playwright._impl._transport")
_WEB_DRIVER = "selenium.webdriver.remote.webdriver"
_TURN_S = 0.005
_CLOCK = (time.time,)  # Out of sight of the libraries that freeze time.


class Calls:
    """`on_call` is given the time, the driver's name for it, and the file and line that made it."""

    def __init__(
        self,
        patches: pytest.MonkeyPatch,
        on_call: Callable[[tuple[float, str, str, int]], None],
        before_closing: Callable[[], object],
    ) -> None:
        self._on_call, self._before_closing = on_call, before_closing
        self._patches = patches
        self._followed: set[type] = set()

    def follow_loaded_drivers(self) -> None:
        for module in _TRANSPORTS:
            self._follow(module, "PipeTransport", "send", self._note_message)
        if "selenium.webdriver" in sys.modules:  # It loads its drivers only when a test names one.
            import_module(_WEB_DRIVER)
        self._follow(_WEB_DRIVER, "WebDriver", "execute", self._note_command)

    def _follow(self, module: str, owner: str, name: str, note: Callable[[Any], None]) -> None:
        kind = getattr(sys.modules.get(module), owner, None)
        if kind is None or kind in self._followed or not (original := getattr(kind, name, None)):
            return

        def noting(driver: Any, *arguments: Any, **options: Any) -> Any:
            __tracebackhide__ = True
            with suppress(LookupError, TypeError):
                note(arguments[0])
            return original(driver, *arguments, **options)

        self._followed.add(kind)
        self._patches.setattr(kind, name, noting)

    def _note_message(self, message: dict[str, Any]) -> None:
        if message["method"] == "send":  # A call to a remote browser goes inside another.
            message = message["params"]["message"]
        place = message["metadata"]["location"]
        self._on_call((_CLOCK[0](), message["method"], place["file"], place["line"]))

    def _note_command(self, command: object) -> None:
        frame = sys._getframe(2)
        while frame.f_back and f"{os.sep}selenium{os.sep}webdriver{os.sep}" in frame.f_code.co_filename:
            frame = frame.f_back
        self._on_call((_CLOCK[0](), str(command), frame.f_code.co_filename, frame.f_lineno))
        if command in ("quit", "close"):  # Playwright's closing is held back by hook.cjs.
            self._before_closing()


def let_playwright_run(fixtures: Iterable[Any]) -> None:
    """For a moment. A write that meets one of the test's routes goes no further until its handler has run."""
    for value in fixtures:
        module = type(value).__module__
        with suppress(Exception):  # It has stopped, or a handler has raised, after the test's last line.
            if module.startswith("playwright.sync_api") and not value._loop.is_closed():
                value._sync(asyncio.sleep(_TURN_S))
                return
            is_async = module.startswith("playwright.async_api")
            if is_async and not (value._loop.is_running() or value._loop.is_closed()):
                value._loop.run_until_complete(asyncio.sleep(_TURN_S))
                return
