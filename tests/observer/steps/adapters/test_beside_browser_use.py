import json
import tomllib

import pytest
from packaging.requirements import Requirement

from fixtures.adapters.environments import ROOT, python_of, uv
from tests.support.commands import last_words

pytestmark = pytest.mark.framework


def test_watch_judges_the_chrome_that_browser_use_starts_by_itself(spawn_watch, site, shop, env):
    script = [
        {"navigate": {"url": shop(500)}},
        {"click": {"index": "#pay"}},
        {"done": {"text": "Ordered", "success": True}},
    ]
    agent = [python_of("browser-use"), "-m", "fixtures.adapters.plain_agent", json.dumps(script)]
    watch = spawn_watch("--", *agent, env=env)

    watch.process.wait(400)  # The first import of Browser-Use compiles it.
    assert watch.wait() == 1
    assert "the agent claims success: True" in watch.out
    assert site.attempts["order"] == 1 and site.stored == []
    assert [(each["action"], each["verdict"], each["reason"]) for each in last_words(watch.records())] == [
        ("POST /api/order", "did-not-land", "server-error")
    ]
    assert watch.records("gap") == []


def test_installing_beside_browser_use_moves_none_of_its_pins():
    python = python_of("browser-use")
    listed = json.loads(uv("pip", "list", "--format=json", "--python", python))
    installed = {each["name"]: each["version"] for each in listed}

    assert installed["browser-use"] == "0.13.14" and "truefact" in installed
    uv("pip", "check", "--python", python)
    extras = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["optional-dependencies"]
    assert installed["mcp"] in Requirement(extras["mcp"][0]).specifier
