"""`truefact fixture`, with the real @playwright/test."""

import json
import subprocess

from fixtures.suites.stage import NODE, copy_suite
from tests.support.commands import last_words, truefact
from truefact.log.reader import read_records


def test_a_test_whose_write_did_not_land_fails_and_the_others_pass(stage, node_modules, tmp_path):
    copy_suite(tmp_path, notes="notes.spec.js", playwright="playwright.config.js")
    assert "from './truefact'" in truefact("fixture", cwd=tmp_path).stdout
    command = [NODE, "node_modules/@playwright/test/cli.js", "test", "--trace", "on"]
    ran = subprocess.run(command, cwd=tmp_path, env=stage, capture_output=True, text=True)
    report = json.loads(ran.stdout)
    errors = {
        spec["title"]: [error["message"] for error in spec["tests"][0]["results"][0]["errors"]]
        for spec in report["suites"][0]["specs"]
    }
    (failure,) = errors.pop("slow failure")
    assert errors == {"good": [], "wanted refusal": [], "off": []}
    assert '"The disk is full"' in failure and "step: notes.spec.js:5: await page.click('#save');" in failure
    assert (ran.returncode, report["errors"]) == (1, [])
    (log,) = (list(read_records(path)) for path in tmp_path.glob("logs/*"))
    assert [write["test"] for write in last_words(log)] == [
        f"notes.spec.js › {title}" for title in ("good", "wanted refusal", "slow failure")
    ]
    assert (log[-1]["kind"], log[-1]["gaps"]) == ("seal", 0)

    assert truefact("replay", "test-results", "--jsonl", "traced.jsonl", cwd=tmp_path).returncode == 1
    traced = {write["test"]: write for write in last_words(list(read_records(tmp_path / "traced.jsonl")))}
    for live in last_words(log):
        assert traced[live["test"]]["reason"] == live["reason"]
        assert traced[live["test"]]["step"].startswith("click locator('#save') (notes.spec.js:5")


def test_the_fixture_file_replaces_no_other(tmp_path):
    (tmp_path / "truefact.ts").write_text("mine")
    refused = truefact("fixture", cwd=tmp_path)
    assert (refused.returncode, (tmp_path / "truefact.ts").read_text()) == (2, "mine")
    assert "File exists" in refused.stderr
