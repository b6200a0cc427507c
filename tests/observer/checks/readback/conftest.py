import pytest

from tests.observer.checks.readback.crm import serve_crm


@pytest.fixture
def crm():
    with serve_crm() as server:
        yield server
