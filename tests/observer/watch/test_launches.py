"""`watch -- COMMAND` with the launches that drivers make by default."""

import json
import shutil
import signal
import subprocess
import sys

import psutil
import pytest

from fixtures.suites.stage import NODE, copy_suite
from tests.support.commands import last_words, truefact, wait_until
from truefact.chrome.hook import HookDoor, hook_variables
from truefact.chrome.launch import launch_chrome
from truefact.chrome.processes import is_running, listening_ports
from truefact.watch.ending import SILENCE_LIMIT_S

FALSE_200 = ("POST /api/false", "did-not-land")
GOOD = ("POST /api/good", "landed")


def verdicts(watch):
    assert watch.records("gap") == []
    return sorted((each["action"], each["verdict"]) for each in last_words(watch.records()))


def test_playwrights_default_launch_is_watched_from_first_write_to_last(spawn_watch, stage, tmp_path):
    copy_suite(tmp_path, agent="playwright_agent.py")
    environment = {**stage, "PLAYWRIGHT_BROWSERS_PATH": str(tmp_path / "browsers")}
    watch = spawn_watch("--", sys.executable, "agent.py", env=environment)
    assert (watch.wait(), verdicts(watch)) == (1, [FALSE_200])
    assert json.loads(watch.out.splitlines()[0]) == []


def test_puppeteer_is_watched_on_a_port_and_on_a_pipe_at_once(spawn_watch, stage, node_modules, tmp_path):
    copy_suite(tmp_path, agent="puppeteer_agent.mjs")
    watch = spawn_watch("--", NODE, "agent.mjs", env=stage)
    assert (watch.wait(), verdicts(watch)) == (1, [FALSE_200, GOOD])


def test_playwright_tests_parallel_workers_are_all_watched(spawn_watch, stage, node_modules, tmp_path):
    copy_suite(tmp_path, notes="unchanged.spec.js", playwright="playwright.config.js")
    runner = "node_modules/@playwright/test/cli.js", "test", "--workers=2", "--fully-parallel"
    watch = spawn_watch("--", NODE, *runner, "--reporter=line", env=stage)
    assert (watch.wait(), verdicts(watch)) == (1, [FALSE_200, ("POST /api/refused", "did-not-land")])
    assert "using 2 workers" in watch.out and "2 passed" in watch.out

    assert (
        truefact("assert", watch.log, "--baseline=known.toml", "--update-baseline", cwd=tmp_path).returncode
        == 0
    )
    gated = spawn_watch("--baseline=known.toml", "--", NODE, *runner, env=stage)
    assert gated.wait() == 0 and "2 known failures passed" in gated.out + gated.err


@pytest.fixture
def start_agent(spawn_watch, stage, node_modules, tmp_path):
    def start(*options):
        copy_suite(tmp_path, agent="stepped_agent.mjs")
        return spawn_watch(*options, "--", NODE, "agent.mjs", env=stage, stdin=-1)

    return start


def do(watch, *steps):
    done = watch.out.count("did ") + len(steps)
    print(*steps, sep="\n", file=watch.process.stdin, flush=True)
    watch.until(lambda: watch.out.count("did ") == done)


def finish(watch, *steps):
    do(watch, *steps)
    watch.process.stdin.close()
    return watch.wait()


def gaps(watch):
    return [gap["reason"] for gap in watch.records("gap")]


@pytest.mark.parametrize("driver", ["playwright", "puppeteer"])
def test_a_pipe_is_shared_with_no_port_and_its_driver_outlives_the_watcher(start_agent, driver):
    watch = start_agent()
    do(watch, driver, "write GOOD")
    assert watch.write("/api/good")["verdict"] == "landed"
    family = [root := psutil.Process(watch.process.pid), *root.children(recursive=True)]
    assert [port for each in family for port in listening_ports(each)] == []
    watch.process.kill()
    finish(watch, "write FALSE_200", "close")
    wait_until(lambda: not any(map(is_running, family)))
    assert "Error" not in watch.err


def test_a_driver_goes_on_without_a_stalled_watcher_which_then_says_so(start_agent):
    watch = start_agent()
    do(watch, "playwright", "write GOOD")
    (agent,) = psutil.Process(watch.process.pid).children()
    watch.process.send_signal(signal.SIGSTOP)
    do(watch, "write FALSE_200", "close")
    watch.process.stdin.close()
    wait_until(lambda: not is_running(agent))
    watch.process.send_signal(signal.SIGCONT)
    assert (watch.wait(), gaps(watch)) == (1, ["connection-lost"])


def test_a_pipe_is_shared_again_after_a_suspension_and_its_driver_may_block(start_agent):
    watch = start_agent()
    do(watch, "puppeteer")
    watch.process.send_signal(signal.SIGTSTP)
    watch.until(lambda: psutil.Process(watch.process.pid).status() == psutil.STATUS_STOPPED)
    watch.process.send_signal(signal.SIGCONT)
    watch.attached(times=2)
    assert finish(watch, f"block {SILENCE_LIMIT_S + 2}", "write GOOD", "close") == 0
    assert (gaps(watch), watch.write("/api/good")["verdict"]) == (["suspended"], "landed")


def test_a_driver_goes_on_when_its_watcher_was_never_there(stage, node_modules, tmp_path):
    copy_suite(tmp_path, agent="puppeteer_agent.mjs")
    environment = stage | hook_variables(HookDoor().address, {"NODE_OPTIONS": "--no-warnings"})
    ran = subprocess.run([NODE, "agent.mjs"], cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert (ran.returncode, ran.stderr) == (0, "")


def test_a_chrome_that_the_command_only_connects_to_is_watched(start_agent):
    with launch_chrome() as chrome:
        watch = start_agent()
        assert finish(watch, f"cdp {chrome.url}", "write FALSE_200", "close") == 1
    assert verdicts(watch) == [FALSE_200]


def test_a_playwright_server_is_watched_by_its_starter_and_is_a_gap_to_others(start_agent, stage, tmp_path):
    watch = start_agent()
    do(watch, "serve")
    command = "watch", "--strict", "--", NODE, "agent.mjs"
    other = truefact(*command, cwd=tmp_path, env=stage, input=f"connect {watch.out.split()[0]}\nclose\n")
    assert other.returncode == 1 and "a browser that was not started here is driven at" in other.stderr
    assert (finish(watch, "write GOOD", "close", "stop"), verdicts(watch)) == (0, [GOOD])


def test_firefox_beside_a_good_chrome_write_fails_a_strict_run(start_agent):
    firefox = shutil.which("firefox-esr") or shutil.which("firefox") or pytest.skip("it needs Firefox")
    watch = start_agent("--strict")
    assert finish(watch, "puppeteer", "write GOOD", "close", f"firefox {firefox}", "close") == 1
    assert gaps(watch) == ["other-browser"] and "Run inconclusive" in watch.err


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
