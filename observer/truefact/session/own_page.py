"""`tr.page`: a Playwright page on the session's browser."""

from collections.abc import Awaitable, Callable
from importlib import import_module
from typing import Any

from truefact.errors import TrueFactError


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
    try:
        playwright = api.sync_playwright().start()
    except api.Error:
        raise TrueFactError(
            "tr.page cannot start Playwright, which is running in this thread already or is in async code",
            "Use `async with`, or connect your own Playwright to tr.cdp_url.",
        ) from None
    try:
        context = playwright.chromium.connect_over_cdp(url).contexts[0]
        return context.pages[0] if context.pages else context.new_page(), playwright.stop
    except BaseException:
        playwright.stop()
        raise


async def open_async_page(url: str) -> tuple[Any, Callable[[], Awaitable[None]]]:
    playwright = await _playwright("async_api").async_playwright().start()
    try:
        context = (await playwright.chromium.connect_over_cdp(url)).contexts[0]
        return context.pages[0] if context.pages else await context.new_page(), playwright.stop
    except BaseException:
        await playwright.stop()
        raise
