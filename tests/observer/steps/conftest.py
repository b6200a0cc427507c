import pytest


@pytest.fixture(scope="module")
def _modules_context(browser):
    context = browser.new_context()
    context.set_default_timeout(60_000)
    yield context
    context.close()


@pytest.fixture
def context(_modules_context):
    """Each test has a server of its own and so an origin of its own, which makes one context enough."""
    yield _modules_context
    for page in _modules_context.pages:
        page.close()
    _modules_context.clear_cookies()
