"""`truefact fixture`, with the real @playwright/test."""

import json
import subprocess

import pytest

from fixtures.suites.stage import NODE, browser_server, copy_suite
from tests.support.commands import last_words, truefact
from truefact.log.reader import read_records


@pytest.fixture
def run_tests(stage, node_modules, tmp_path):
    """Gives the process, and each test's errors."""
    copy_suite(tmp_path, notes="notes.spec.js", playwright="playwright.config.js")
    assert "from './truefact'" in truefact("fixture", cwd=tmp_path).stdout

    def run(*arguments, variables=None, **options):
        command = [NODE, "node_modules/@playwright/test/cli.js", "test", *arguments]
        environment = stage | (variables or {}) | {"OPTIONS": json.dumps(options)}
        ran = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
        report = json.loads(ran.stdout)
        assert report["errors"] == []
        return ran, {
            spec["title"]: [error["message"] for result in results for error in result["errors"]]
            for spec in report["suites"][0]["specs"]
            if (results := spec["tests"][0]["results"])
        }

    return run


def test_a_test_whose_write_did_not_land_fails_and_the_others_pass(run_tests, tmp_path):
    ran, errors = run_tests("--trace", "on")
    (failure,), (unread,) = errors.pop("slow failure"), errors.pop("never read back")
    assert (ran.returncode, errors) == (1, {"good": [], "wanted refusal": [], "off": [], "kept": []})
    assert '"The disk is full"' in failure and "step: notes.spec.js:5: await page.click('#save');" in failure
    assert "be read back" in unread
    assert "5 writes: 3 landed, 2 did-not-land, 0 inconclusive\nRead back: 1 of 3" in ran.stderr
    logs = [list(read_records(path)) for path in sorted(tmp_path.glob("logs/*"))]
    assert [(log[-1]["kind"], log[-1]["gaps"]) for log in logs] == [("seal", 0)] * 2
    assert len({log[0]["settings"]["suite"] for log in logs}) == 1
    writes = {
        write["test"].removeprefix("notes.spec.js › "): write for log in logs for write in last_words(log)
    }
    assert list(writes) == ["good", "wanted refusal", "kept", "never read back", "slow failure"]

    assert truefact("replay", "test-results", "--jsonl", "traced.jsonl", cwd=tmp_path).returncode == 1
    traced = {write["test"]: write for write in last_words(list(read_records(tmp_path / "traced.jsonl")))}
    for live in map(writes.get, ("good", "wanted refusal", "slow failure")):
        assert traced[live["test"]]["reason"] == live["reason"]
        assert traced[live["test"]]["step"].startswith("click locator('#save') (notes.spec.js:5")


def test_a_report_then_a_baseline_then_a_gate(run_tests, tmp_path):
    chosen = "-g", "slow failure|never read back"
    ran, _ = run_tests(*chosen, "--workers=2", "--fully-parallel", report=True)
    assert ran.returncode == 0 and "2 tests would have failed" in ran.stderr, ran.stderr
    assert run_tests("-g", "slow failure", baseline="known.toml", updateBaseline=True)[0].returncode == 0
    assert (
        '"notes.spec.js › slow failure" = [\n  "POST /api/slow 500",' in (tmp_path / "known.toml").read_text()
    )
    ran, errors = run_tests(*chosen, baseline="known.toml")
    assert [title for title, told in errors.items() if told] == ["never read back"]
    assert truefact("assert", "logs", "--baseline", "known.toml", cwd=tmp_path).returncode == 0


def test_a_bad_file_stops_the_run(run_tests):
    ran, errors = run_tests(baseline="missing.toml")
    assert ran.returncode == 2 and "there is no baseline" in ran.stderr
    assert json.loads(ran.stdout)["stats"]["unexpected"] == 0 and len(errors) <= 1


@pytest.mark.parametrize("strict", [False, True])
def test_a_browser_that_is_not_watched_is_said_and_fails_under_strict(run_tests, stage, strict):
    with browser_server(stage) as address:
        remote = {"PW_TEST_CONNECT_WS_ENDPOINT": address}
        ran, errors = run_tests("-g", "wanted refusal", variables=remote, strict=strict)
    said = "".join(errors["wanted refusal"]) if strict else ran.stderr
    assert ran.returncode == strict and "was not watched" in said and "none was sent" not in said


def test_the_fixture_file_replaces_no_other(tmp_path):
    (tmp_path / "truefact.ts").write_text("mine")
    refused = truefact("fixture", cwd=tmp_path)
    assert (refused.returncode, (tmp_path / "truefact.ts").read_text()) == (2, "mine")
    assert "File exists" in refused.stderr
