from pathlib import Path

import pytest

from fixtures.claims.site import PageServer
from truefact_rules.claims import addresses


@pytest.fixture
def web():
    with PageServer() as server:
        yield server


@pytest.fixture
def public_web(monkeypatch):
    """A second loopback address, which the guard is made to take for a public one."""
    monkeypatch.setattr(addresses, "is_public", lambda address: address == "127.0.0.2")
    with PageServer("127.0.0.2") as server:
        yield server


@pytest.fixture
def pricing():
    return Path(__file__).parents[4] / "fixtures" / "claims" / "pricing.html"


@pytest.fixture
def run():
    """The command, in this process."""
    from click.testing import CliRunner

    from truefact.cli.main import truefact

    return lambda *arguments, **env: CliRunner().invoke(
        truefact, list(map(str, arguments)), env=env, catch_exceptions=False
    )
