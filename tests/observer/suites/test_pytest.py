"""`pytest --truefact`, with the real plugins and a real browser."""

import json
import shutil
import subprocess
import sys
import tomllib
from xml.etree import ElementTree

import pytest

from fixtures.suites.stage import browser_server, copy_suite
from tests.support.commands import last_words, truefact
from truefact.log.reader import read_records


class Ran:
    """`told` has, for each test, what it failed with in its call and in its teardown."""

    def __init__(self, folder, environment, plugins, *arguments):
        loaded = [f"-p{name}" for name in ("truefact", *plugins.split())]
        command = [sys.executable, "-m", "pytest", *loaded, "--junitxml=report.xml", *arguments]
        process = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
        self.status, self.out = process.returncode, process.stdout + process.stderr
        self.told, self.summary = {}, self.out.partition("= TrueFact =")[2]
        assert self.status in (0, 1), self.out
        for case in ElementTree.parse(folder / "report.xml").iter("testcase"):
            told = self.told.setdefault(case.get("name").replace("chromium", "").replace("[]", ""), {})
            told |= {each.tag: each.text for each in case if each.tag in ("failure", "error", "skipped")}
        self.logs = [list(read_records(log)) for log in folder.glob("logs/*.jsonl")]


@pytest.fixture(scope="module")
def ran(stage, tmp_path_factory):
    folder = tmp_path_factory.mktemp("sync")
    copy_suite(folder, conftest="launch_options.py", test_notes="sync_suite.py")
    return Ran(folder, stage, "playwright rerunfailures", "--truefact-jsonl=logs")


def test_a_test_that_ends_before_its_reply_fails_with_verdict_message_and_step(ran):
    name, line, step, hint = ran.told["test_slow_failure"]["failure"].splitlines()
    assert name == "POST /api/slow: did-not-land"
    assert "did-not-land  POST   /api/slow" in line and line.endswith('"The disk is full"')
    assert step == '  step: test_notes.py:11: page.click("#save")'
    assert hint.startswith("For the evidence: truefact explain /")
    explained = truefact(*hint.split()[-3:]).stdout
    assert (
        "POST 127.0.0.1" in explained and "test_slow_failure[chromium]  test_notes.py:11: click" in explained
    )
    assert "@pytest.mark.truefact_refused" in ran.told["test_same_refusal_unwanted"]["failure"]
    assert ran.status == 1


@pytest.mark.parametrize(
    "name", ["good", "kept", "flaky", "wanted_refusal", "off", "form_refused_by_the_browser", "no_browser"]
)
def test_these_pass(ran, name):
    assert ran.told[f"test_{name}"] == {}, ran.out


@pytest.mark.parametrize(
    ("name", "phase", "words"),
    [
        ("closes_its_own_page", "failure", ["Out of stock"]),
        ("routed", "failure", ["Out of stock"]),
        ("same_refusal_unwanted", "failure", ["Too short"]),
        ("refusal_never_comes", "failure", ["expect *"]),
        ("wrong_value", "failure", ["Buy coffee", "Buy tea"]),
        ("never_read_back", "failure", ["be read back", "Reopen or reload the record"]),
        ("fails_by_itself", "failure", ["its own error", "The disk is full"]),
        ("misspelt_rule", "failure", ["Did you mean 'count'?"]),
        ("teardown", "error", ["Out of stock"]),
    ],
)
def test_these_fail_once(ran, name, phase, words):
    told = ran.told[f"test_{name}"]
    assert list(told) == [phase] and all(each in told[phase] for each in words), ran.out


def test_the_summary_counts_what_was_read_back_and_lists_a_loss_that_failed_no_test(ran):
    assert ran.told["test_ignored_loss"] == {}
    summary = ran.summary.splitlines()
    assert summary[2].startswith("Read back: 1 of ") and summary[3].startswith("Saves that"), ran.out
    assert "`title` came back with its old value" in summary[4] and "test_ignored_loss" in summary[4], ran.out


def test_the_sealed_log_names_each_records_test_and_no_test_mends_anothers_write(ran):
    (log,) = ran.logs
    verdicts = {}
    for write in last_words(log):
        name = write["test"].removeprefix("test_notes.py::test_").removesuffix("[chromium]")
        verdicts.setdefault(name, []).append(write["verdict"])
    assert verdicts["flaky"] == ["did-not-land", "landed"]
    assert verdicts["wanted_refusal"] == verdicts["same_refusal_unwanted"] == ["did-not-land"]
    assert "off" not in verdicts
    assert (log[-1]["kind"], log[-1]["gaps"], log[-1]["corrected"]) == ("seal", 0, 0)
    assert "Buy tea" not in json.dumps(log)


def test_async_tests_in_parallel_workers_and_what_they_must_send_between_them(stage, tmp_path):
    copy_suite(tmp_path, conftest="launch_options.py", test_notes="async_suite.py")
    (tmp_path / "rules.toml").write_text(
        '[[expect]]\nurl = "*/api/good"\nsent = { note = "Buy tea" }\n[[expect]]\nurl = "*/api/goods"\n'
    )
    options = ["-n2", "--truefact-with=rules.toml", "--tracing=on"]
    ran = Ran(tmp_path, stage, "playwright-asyncio asyncio xdist", *options)
    assert ran.told["test_save[-GOOD]"] == {}, ran.out
    assert 'await page.click("#save")' in ran.told["test_save[-SLOW_500]"]["failure"]
    assert "2 writes: 1 landed, 1 did-not-land, 0 inconclusive\nRead back: 0 of 1 landed write\n" in ran.out
    assert "expect */api/goods:" in ran.out and "expect */api/good " not in ran.out
    assert "expect */api/good:" not in ran.out
    replayed = truefact("replay", "test-results", "--json", cwd=tmp_path).stdout.splitlines()
    assert {each["test"]: each["reason"] for each in last_words([*map(json.loads, replayed)])} == {
        "test-notes-py-test-save-chromium-good": "accepted",
        "test-notes-py-test-save-chromium-slow-500": "server-error",
    }


@pytest.mark.skipif(not shutil.which("chromedriver"), reason="needs chromedriver")
def test_selenium_is_watched_however_slowly_the_judge_loads_and_however_soon_it_quits(stage, tmp_path):
    copy_suite(tmp_path, test_notes="selenium_suite.py", sitecustomize="slow_judge.py")
    ran = Ran(tmp_path, stage | {"PYTHONPATH": str(tmp_path)}, "", "--truefact-jsonl=logs")
    for name in ("test_quits_at_once", "test_tears_down", "test_fails_by_itself"):
        assert list(ran.told[name]) == ["failure"], ran.out
        failure = ran.told[name]["failure"]
        assert "The disk is full" in failure and 'driver.find_element("id", "save").click()' in failure, (
            ran.out
        )
    assert "its own error" in failure
    assert ran.logs[0][-1]["gaps"] == 0, ran.out


def test_without_its_flag_it_imports_nothing_and_changes_nothing(stage, tmp_path):
    (tmp_path / "test_off.py").write_text(
        "import os, sys, pytest\n"
        "@pytest.mark.truefact_refused\n"
        "def test_modules():\n"
        "    assert {name for name in sys.modules if name.startswith(('truefact', 'trio'))} == {\n"
        "        'truefact', 'truefact.base', 'truefact.base.version', 'truefact.suites',\n"
        "        'truefact.suites.pytest_plugin'}\n"
        "    assert 'truefact' not in os.environ.get('NODE_OPTIONS', '')\n"
        "def test_rules(truefact):\n"
        "    truefact.expect('*/orders')\n"
        "def test_writes(truefact):\n"
        "    assert truefact.writes\n"
    )
    ran = Ran(tmp_path, stage, "", "--strict-markers")
    assert [list(told) for told in ran.told.values()] == [[], [], ["skipped"]], ran.out
    assert "TrueFact" not in ran.out


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--truefact-with=missing.toml"], "cannot read the rule file"),
        (["--truefact-baseline=missing.toml"], "there is no baseline"),
        (
            ["--truefact-baseline=rules.toml", "--truefact-update-baseline", "-pxdist", "-n2"],
            "not a baseline",
        ),
    ],
)
def test_a_bad_file_stops_the_run_at_its_start(stage, tmp_path, options, cause):
    (tmp_path / "test_one.py").write_text("def test_one(): pass\n")
    (tmp_path / "rules.toml").write_text('[[ignore]]\nurl = "*"\n')
    command = [sys.executable, "-m", "pytest", "-ptruefact", *options]
    ran = subprocess.run(command, cwd=tmp_path, env=stage, capture_output=True, text=True)
    assert (ran.returncode, ran.stdout) == (pytest.ExitCode.USAGE_ERROR, "")
    assert cause in ran.stderr and "Traceback" not in ran.stderr


def test_a_report_then_a_baseline_then_a_gate(stage, tmp_path):
    copy_suite(tmp_path, conftest="launch_options.py", test_notes="first_day_suite.py")
    report = Ran(tmp_path, stage, "playwright", "--truefact-report")
    assert (report.status, list(report.told.values())) == (0, [{}] * 4), report.out
    failing, _, twice = report.summary.partition("2 tests would have failed:")[2].partition("double submits:")
    assert "Too short" in failing and "Out of stock" in failing and "GOOD" not in failing, report.out
    assert twice.count("[possible duplicate]") == 1 and "test_twice" in twice

    known = "--truefact-baseline=known.toml"
    assert Ran(tmp_path, stage, "playwright xdist", "-n2", known, "--truefact-update-baseline").status == 0
    assert tomllib.loads((tmp_path / "known.toml").read_text())["failures"] == {
        "test_notes.py::test_save[chromium-FALSE_200]": ["POST /api/false error-reply"],
        "test_notes.py::test_save[chromium-REFUSED]": ["POST /api/refused 422"],
    }

    changed = {"REFUSED": stage["REFUSED"].replace("422", "500"), "GOOD": stage["FALSE_200"]}
    gated = Ran(tmp_path, stage | changed, "playwright", known, "-k", "test_save")
    assert [name for name, told in gated.told.items() if told] == ["test_save[-GOOD]", "test_save[-REFUSED]"]
    assert "1 known failure passed by known.toml" in gated.summary
    assert (
        "so update it:\n  test_notes.py::test_save[chromium-REFUSED]: POST /api/refused 422" in gated.summary
    )


def test_a_sign_in_at_the_start_of_the_session_is_watched(stage, tmp_path):
    copy_suite(tmp_path, conftest="signs_in.py")
    (tmp_path / "test_one.py").write_text("def test_one(): pass\n")
    ran = Ran(tmp_path, stage, "", "--truefact-strict")
    assert ran.status == 0 and "1 write: 1 landed" in ran.summary, ran.out


def test_forked_tests_share_the_judge(stage, tmp_path):
    copy_suite(tmp_path, conftest="launch_options.py", test_notes="first_day_suite.py")
    copy_suite(tmp_path, mend_forked="mend_forked.py")
    chosen = "-k", "GOOD or REFUSED"
    ran = Ran(tmp_path, stage, "playwright pytest_forked mend_forked", "--forked", "--truefact", *chosen)
    assert ran.told["test_save[-GOOD]"] == {}, ran.out
    assert "Too short" in ran.told["test_save[-REFUSED]"]["failure"]


@pytest.mark.parametrize(("option", "status"), [("--truefact", 0), ("--truefact-strict", 1)])
def test_a_browser_that_is_not_watched_is_said_and_fails_under_strict(stage, tmp_path, option, status):
    copy_suite(tmp_path, conftest="remote_browser.py", test_notes="sync_suite.py")
    with browser_server(stage) as address:
        chosen = "-k", "wanted_refusal or no_browser"
        ran = Ran(tmp_path, stage | {"REMOTE": address}, "playwright rerunfailures", option, *chosen)
    assert (ran.status, ran.told["test_no_browser"]) == (status, {}), ran.out
    assert "was not watched" in ran.out and "none was sent" not in ran.out
