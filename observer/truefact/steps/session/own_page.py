"""`tr.page`: a Playwright page on the session's browser."""

import asyncio
import gc
from collections.abc import Awaitable, Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from importlib import import_module
from typing import Any

from truefact.base.errors import TrueFactError
from truefact.steps.session.waiting import in_async_code

_users: dict[Any, int] = {}
"""How many sessions use each Playwright that we started."""


def _playwright(api: str) -> Any:
    try:
        return import_module(f"playwright.{api}")
    except ImportError:
        raise TrueFactError(
            "tr.page needs Playwright", "Install it: pip install 'truefact[playwright]'"
        ) from None


def open_page(url: str) -> tuple[Any, Callable[[], None]]:
    """The page, and the function that lets go of it."""
    api = _playwright("sync_api")
    if in_async_code():
        raise TrueFactError(
            "in async code, tr.page needs `async with truefact.launch() as tr`",
            "Use that, or connect your own Playwright to tr.cdp_url.",
        )
    with ExitStack() as cleanup:
        browser = cleanup.enter_context(_shared_playwright(api)).chromium.connect_over_cdp(url)

        @cleanup.callback
        def disconnect() -> None:
            with suppress(api.Error):  # The browser is gone, or the caller has stopped its Playwright.
                browser.close()

        context = browser.contexts[0]
        page = context.pages[0] if context.pages else context.new_page()
        return page, cleanup.pop_all().close


@contextmanager
def _shared_playwright(api: Any) -> Iterator[Any]:
    """A thread can run only one, so the caller's own is used if there is one, and ours is counted."""
    playwright = _running_playwright(api)
    if playwright is None:
        playwright = api.sync_playwright().start()
        _users[playwright] = 0
    is_ours = playwright in _users
    if is_ours:
        _users[playwright] += 1
    try:
        yield playwright
    finally:
        if is_ours:
            _users[playwright] -= 1
            if not _users[playwright]:
                del _users[playwright]
                playwright.stop()


def _running_playwright(api: Any) -> Any:
    """Playwright keeps no list of them, but each leaves its event loop marked as running."""
    try:
        loop = asyncio.get_running_loop()
    except RuntimeError:
        return None
    return next(
        (each for each in gc.get_objects() if type(each) is api.Playwright and each._loop is loop), None
    )


async def open_async_page(url: str) -> tuple[Any, Callable[[], Awaitable[None]]]:
    playwright = await _playwright("async_api").async_playwright().start()
    try:
        context = (await playwright.chromium.connect_over_cdp(url)).contexts[0]
        return context.pages[0] if context.pages else await context.new_page(), playwright.stop
    except BaseException:
        await playwright.stop()
        raise
