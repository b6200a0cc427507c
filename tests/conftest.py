import signal

import pytest
import trio
from hypothesis import HealthCheck, settings
from playwright.sync_api import sync_playwright

from fixtures.suites.stage import NODE_MODULES, open_stage
from fixtures.traps.site import TrapSite
from tests.support.commands import Watch
from truefact.chrome.commands import raw
from truefact.chrome.connection import open_connection
from truefact.chrome.launch import launch_chrome

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")
# A shell's background job ignores Ctrl-C, and so would each command that a test interrupts.
if signal.getsignal(signal.SIGINT) is signal.SIG_IGN:
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if {"chrome", "driver", "stage"} & set(item.fixturenames):
            item.add_marker("browser")
        if item.get_closest_marker("framework"):  # The first run builds its environment.
            item.add_marker(pytest.mark.timeout(600))


@pytest.fixture(autouse=True)
def _no_signing_key(monkeypatch):
    monkeypatch.delenv("TRUEFACT_SIGNING_KEY", raising=False)


@pytest.fixture(scope="session")
def _workers_chrome():
    with launch_chrome() as launched:
        yield launched


@pytest.fixture(scope="module")
def chrome(_workers_chrome):
    """A real headless browser with one blank tab, `.port` and `.url`. With none installed, the test fails."""
    yield _workers_chrome
    trio.run(_leave_one_blank_tab, _workers_chrome.url)


async def _leave_one_blank_tab(url):
    async with open_connection(url) as connection:

        async def ask(method, **params):
            return await connection.call(raw(method, **params), timeout=60)

        async def tabs():
            found = await ask("Target.getTargets", filter=[{"type": "page"}])
            return {each["targetId"] for each in found["targetInfos"]}

        used = await tabs()
        await ask("Target.createTarget", url="about:blank")
        await ask("Storage.clearCookies")
        for tab in used:
            connection.send(raw("Target.closeTarget", targetId=tab))
        while used & await tabs():
            await trio.sleep(0.01)


@pytest.fixture(scope="module")
def driver():
    """Not the worker's: while it runs it holds this thread's asyncio loop, which other modules need."""
    with sync_playwright() as playwright:
        yield playwright.chromium


@pytest.fixture(scope="module")
def browser(chrome, driver):
    return driver.connect_over_cdp(f"http://127.0.0.1:{chrome.port}")


@pytest.fixture
def context(browser):
    """An incognito context, closed with its tabs and workers after the test."""
    context = browser.new_context()
    context.set_default_timeout(60_000)
    yield context
    context.close()


@pytest.fixture(scope="module")
def stage(tmp_path_factory):
    """The environment in which the suites and agents of fixtures/suites run."""
    with open_stage(tmp_path_factory.mktemp("stage")) as environment:
        yield environment


@pytest.fixture
def node_modules(tmp_path):
    """Gives the test's folder @playwright/test and Puppeteer."""
    if not NODE_MODULES.is_dir():
        pytest.skip("scripts/ensure-test-tools.sh installs what this needs")
    (tmp_path / "node_modules").symlink_to(NODE_MODULES)


@pytest.fixture
def site():
    with TrapSite() as traps:
        yield traps


@pytest.fixture
def page(context, site):
    page = context.new_page()
    page.goto(site.url)
    return page


@pytest.fixture
def spawn_watch(tmp_path):
    """Starts `truefact watch` with these arguments, on run.jsonl unless `log` names another."""
    started = []

    def spawn(*arguments, log=None, **options):
        started.append(Watch(log or tmp_path / "run.jsonl", *arguments, **{"cwd": tmp_path, **options}))
        return started[-1]

    yield spawn
    for watch in started:
        watch.process.kill()
        watch.process.wait()


@pytest.fixture
def start_watch(chrome, spawn_watch):
    """Starts `truefact watch` on the module's browser, and waits until it is attached."""
    return lambda *arguments, **options: spawn_watch("--port", chrome.port, *arguments, **options).attached()
