"""`watch -- COMMAND` with the launches that drivers make by default."""

import json
import os
import signal
import subprocess
import sys

import psutil
import pytest

from fixtures.suites.stage import NODE, copy_suite
from tests.support.commands import last_words, wait_until
from truefact.chrome.hook import HookDoor, hook_variables

FALSE_200 = ("POST /api/false", "did-not-land")
ECHO = """#!/bin/sh
echo "$@"; echo "DevTools listening on ws://127.0.0.1:1/devtools/browser/x" >&2; cat <&3 >&4; exit 3
"""
DRIVER = """
const stdio = ['ignore', 'inherit', 'pipe', 'pipe', 'pipe'];
const child = require('child_process').spawn('./browser', process.argv.slice(2), { stdio });
child.stdio[3].end('{"id":1,"method":"Browser.close"}');
child.stdio[4].pipe(process.stdout);
child.stderr.resume();
child.on('close', (status) => (process.exitCode = status));
"""


def verdicts(watch):
    assert watch.records("gap") == []
    return sorted((each["action"], each["verdict"]) for each in last_words(watch.records()))


def test_playwrights_default_launch_is_watched_from_first_write_to_last(spawn_watch, stage, tmp_path):
    copy_suite(tmp_path, agent="playwright_agent.py")
    environment = {**stage, "PLAYWRIGHT_BROWSERS_PATH": str(tmp_path / "browsers")}
    watch = spawn_watch("--", sys.executable, "agent.py", env=environment)
    assert (watch.wait(), verdicts(watch)) == (1, [FALSE_200])
    assert json.loads(watch.out.splitlines()[0]) == ["127.0.0.1"]


def test_puppeteer_is_watched_on_a_port_and_on_a_pipe_at_once(spawn_watch, stage, node_modules, tmp_path):
    copy_suite(tmp_path, agent="puppeteer_agent.mjs")
    watch = spawn_watch("--", NODE, "agent.mjs", env=stage)
    assert (watch.wait(), verdicts(watch)) == (1, [FALSE_200, ("POST /api/good", "landed")])


def test_playwright_tests_parallel_workers_are_all_watched(spawn_watch, stage, node_modules, tmp_path):
    copy_suite(tmp_path, notes="unchanged.spec.js", playwright="playwright.config.js")
    runner = "node_modules/@playwright/test/cli.js", "test", "--workers=2", "--fully-parallel"
    watch = spawn_watch("--", NODE, *runner, "--reporter=line", env=stage)
    assert (watch.wait(), verdicts(watch)) == (1, [FALSE_200, ("POST /api/refused", "did-not-land")])
    assert "using 2 workers" in watch.out and "2 passed" in watch.out


@pytest.fixture
def driver_command(tmp_path):
    """A driver, and a stand-in for its browser that echoes its flags and its pipe."""
    (tmp_path / "browser").write_text(ECHO)
    (tmp_path / "browser").chmod(0o755)
    (tmp_path / "driver.js").write_text(DRIVER)
    return NODE, "driver.js"


def test_a_driver_goes_on_when_its_watcher_is_gone(driver_command, tmp_path):
    door = HookDoor()
    door.socket.close()
    environment = {**os.environ, **hook_variables(door.address, {"NODE_OPTIONS": "--no-warnings"})}
    command = [*driver_command, "--a", "--remote-debugging-pipe"]
    ran = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert (ran.returncode, ran.stderr) == (3, "")
    assert (
        ran.stdout
        == '--a --remote-debugging-port=0 --remote-debugging-pipe\n{"id":1,"method":"Browser.close"}'
    )


def test_a_browser_of_another_make_is_a_gap_and_starts_as_it_would(spawn_watch, driver_command):
    watch = spawn_watch("--", *driver_command, "-juggler-pipe")
    assert watch.wait() == 3 and watch.out.count("-juggler-pipe\n") == 1 and "port" not in watch.out
    assert [gap["reason"] for gap in watch.records("gap")] == ["other-browser"]


@pytest.mark.parametrize(
    ("flag", "reason", "status"),
    [("--remote-debugging-pipe", "browser-on-pipe", 1), ("--remote-debugging-port=0", "attached-late", 0)],
)
def test_a_chrome_that_cannot_be_reached_is_a_gap(spawn_watch, tmp_path, flag, reason, status):
    watch, paused = start_chromedriver(spawn_watch, tmp_path, flag)
    watch.until(lambda: watch.records("gap") or paused())
    watch.process.stdin.close()
    assert watch.wait() == status
    assert [gap["reason"] for gap in watch.records("gap")] == [reason]


def test_a_chromedriver_that_waits_for_us_goes_on_if_we_are_killed(spawn_watch, tmp_path):
    watch, paused = start_chromedriver(spawn_watch, tmp_path, "--remote-debugging-port=0")
    watch.until(paused)
    watch.process.send_signal(signal.SIGKILL)
    wait_until(lambda: not paused())
    watch.process.stdin.close()
    watch.until(lambda: "went on" in watch.out)


def start_chromedriver(spawn_watch, folder, flag):
    """With a stand-in for Chrome that never listens, and ends with its input."""
    scripts = {"chromedriver": f"echo $$; ./chromium {flag}; echo went on", "chromium": "read line; true"}
    for name, script in scripts.items():
        (folder / name).write_text(f"#!/bin/sh\n{script}\n")
        (folder / name).chmod(0o755)
    # In a session of its own, which our death does not hang up.
    starter = "import subprocess; subprocess.run('./chromedriver', start_new_session=True)"
    watch = spawn_watch("--", sys.executable, "-c", starter, stdin=-1)
    driver = psutil.Process(int(watch.until(lambda: watch.out).split()[0]))
    return watch, lambda: driver.status() == psutil.STATUS_STOPPED
