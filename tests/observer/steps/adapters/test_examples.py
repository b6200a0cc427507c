import sys

import pytest

from fixtures.adapters.environments import ROOT, python_of, run_module

pytestmark = pytest.mark.framework

EXAMPLES = {
    "playwright_page.py": (None, 0, "run: did-not-land"),
    "login_probe.py": (None, 1, "did-not-land: a declared expectation does not hold"),
    "stagehand_act.py": ("stagehand", 0, "Stagehand says: True\nTrueFact says: did-not-land"),
    "browser_use_agent.py": ("browser-use", 0, "the agent claims success, and the run is landed"),
}


@pytest.mark.parametrize("name", EXAMPLES)
def test_the_example_runs_and_is_the_one_in_the_docs(name, tmp_path):
    environment, status, printed = EXAMPLES[name]

    python = python_of(environment) if environment else sys.executable
    done = run_module(python, "run_example", name, folder=tmp_path)

    assert (done.returncode, printed in done.stdout) == (status, True), done.stdout + done.stderr
    example = (ROOT / "examples" / name).read_text()
    docs = "".join(page.read_text(encoding="utf-8") for page in (ROOT / "docs").glob("*.md"))
    assert example in docs or f"(../examples/{name})" in docs
