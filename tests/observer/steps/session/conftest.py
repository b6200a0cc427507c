import pytest

from fixtures.ladder.rung import Rung
from fixtures.ladder.site import Ladder


@pytest.fixture
def ladder():
    with Ladder() as site:
        yield site


@pytest.fixture
def host(ladder):
    """Gives the address of a page with this HTML."""
    return lambda html: ladder.visit(Rung("", "", html, ""))


@pytest.fixture
def log(tmp_path):
    return tmp_path / "run.jsonl"
