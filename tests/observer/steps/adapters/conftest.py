import pytest

from fixtures.adapters.environments import offline
from fixtures.adapters.shop import open_shop


@pytest.fixture
def shop(site):
    return open_shop(site)


@pytest.fixture
def env(tmp_path):
    return offline(tmp_path)
