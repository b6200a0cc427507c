import pytest
from hypothesis import HealthCheck, settings
from playwright.sync_api import sync_playwright

from fixtures.traps.site import TrapSite
from tests.support.commands import Watch
from truefact.chrome.launch import launch_chrome

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def _no_signing_key(monkeypatch):
    monkeypatch.delenv("TRUEFACT_SIGNING_KEY", raising=False)


@pytest.fixture(scope="module")
def chrome():
    """A real headless browser, with `.port` and `.url`. Without one installed, the test fails."""
    with launch_chrome() as launched:
        yield launched


@pytest.fixture(scope="module")
def driver():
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
