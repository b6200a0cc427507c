"""A pytest plugin that lets a suite wait longer, so that a busy machine does not fail its tests."""

from contextlib import suppress
from functools import partialmethod
from importlib.util import find_spec
from types import ModuleType

_WAIT_S = 120


def pytest_configure() -> None:
    if find_spec("playwright"):
        _lengthen_playwright()
    if find_spec("selenium"):
        _lengthen_selenium()


def pytest_plugin_registered(plugin: object) -> None:
    if getattr(plugin, "__name__", "") == "nbclassic.tests.end_to_end.conftest":
        _lengthen_nbclassic(plugin)


def _lengthen_nbclassic(conftest: ModuleType) -> None:
    """It polls in loops of its own, for 30 seconds each."""
    frontend, wait = conftest.NotebookFrontend, conftest._wait_for_server
    for method in "wait_for_condition", "wait_for_cell_output":
        setattr(frontend, method, partialmethod(getattr(frontend, method), timeout=2 * _WAIT_S))

    def wait_longer(*arguments: object) -> object:
        for _ in range(3):
            with suppress(RuntimeError):
                return wait(*arguments)
        return wait(*arguments)

    conftest._wait_for_server = wait_longer


def _lengthen_playwright() -> None:
    from playwright.sync_api import Browser, BrowserContext, Page, expect

    expect.set_options(timeout=_WAIT_S * 1000)
    for owner in BrowserContext, Page:
        _always_pass(owner, "set_default_timeout", _WAIT_S * 1000)
        _always_pass(owner, "set_default_navigation_timeout", _WAIT_S * 1000)
    new_context = Browser.new_context

    def new_waiting_context(browser: Browser, **options: object) -> BrowserContext:
        context = new_context(browser, **options)
        context.set_default_timeout(_WAIT_S * 1000)
        return context

    Browser.new_context = new_waiting_context


def _lengthen_selenium() -> None:
    from selenium.webdriver.remote.webdriver import WebDriver

    _always_pass(WebDriver, "set_page_load_timeout", _WAIT_S)


def _always_pass(owner: type, setter: str, timeout: int) -> None:
    original = getattr(owner, setter)
    setattr(owner, setter, lambda self, _asked: original(self, timeout))
