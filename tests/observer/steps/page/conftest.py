import pytest

import truefact
from fixtures.ladder.rung import Rung
from fixtures.ladder.site import Ladder


@pytest.fixture(scope="module")
def ladder():
    with Ladder() as site:
        yield site


@pytest.fixture(scope="module")
def tr(chrome):
    with truefact.attach(port=chrome.port, redact_fields=["ssn", "/^iban/"]) as session:
        session.page.set_default_timeout(60_000)
        yield session


@pytest.fixture
def show(tr, ladder):
    """Opens this HTML in the session's tab, with `pages` beside it, and gives its address."""

    def open_page(html, **pages):
        url = ladder.visit(Rung("", "", html, "", pages=pages))
        tr.page.goto(url)
        return url

    yield open_page
    for other in tr.page.context.pages:
        if other is not tr.page:
            other.close()
