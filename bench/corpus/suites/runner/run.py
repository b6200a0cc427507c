"""Run a suite, unedited, and record each browser that it starts.

The suite's processes tell the runner what happens over a Unix socket, one line of JSON to a connection, and
go on when it answers. A browser says `{"profile": DIR, "pid": N, "driver": N}` as it starts. A test says
`{"test": NAME}` as it begins, and the same with an `outcome` of passed, failed or skipped as it ends.
"""

import json
import os
import select
import signal
import socketserver
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import ExitStack, suppress
from pathlib import Path

from bench.apps.install import environment
from bench.corpus.recorder import Recorder
from bench.corpus.store import Source
from bench.corpus.suites.runner.drivers import browser_variables
from bench.corpus.suites.runner.install import installed
from bench.corpus.suites.runner.suite import Command, Suite
from bench.corpus.suites.runner.traffic import Result, save_results
from truefact.base.errors import TrueFactError

_HOOKS = Path(__file__).with_name("hooks")


def run_suite(name: str, suite: Suite, source: Source) -> None:
    home = installed(name, suite.install)
    output = home / "output.log"
    print(f"running {name}; its output goes to {output}", file=sys.stderr)
    with tempfile.TemporaryDirectory() as scratch, output.open("wb") as log:
        address = str(Path(scratch, "runner"))
        variables = {"CORPUS_RUNNER": address, **browser_variables(home, Path(scratch))}
        with _Runner(address, source) as runner:
            threading.Thread(target=runner.serve_forever, daemon=True).start()
            try:
                for command in suite.commands(home):
                    _run(command, variables, log.fileno())
            finally:
                runner.shutdown()
                runner.end_browsers()
    if not any(result.outcome == "passed" for result in runner.results):
        raise TrueFactError(f"no test of {name} passed", f"See {output}.")
    save_results(source.folder, runner.results)


def _run(command: Command, variables: dict[str, object], log: int) -> None:
    env = environment(**variables | command.env)
    env["PYTHONPATH"] = os.pathsep.join(filter(None, [str(_HOOKS), str(command.env.get("PYTHONPATH", ""))]))
    env["PYTEST_PLUGINS"] = "corpus_pytest"
    env.pop("PYTHONDONTWRITEBYTECODE", None)  # Some suites start a server for each test, against a timeout.
    process = subprocess.Popen(
        [str(word) for word in command.words],
        cwd=command.cwd,
        env=env,
        stdin=subprocess.DEVNULL,
        stdout=log,
        stderr=log,
        start_new_session=True,
    )
    try:
        process.wait(command.timeout_s)
    except subprocess.TimeoutExpired:
        print(f"stopped after {command.timeout_s} s; the tests that ended are kept", file=sys.stderr)
    finally:
        with suppress(ProcessLookupError):  # Suites leave servers behind.
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


class _Runner(socketserver.ThreadingUnixStreamServer):
    def __init__(self, address: str, source: Source) -> None:
        super().__init__(address, _Handler)
        self.results: list[Result] = []
        self._source, self._lock = source, threading.Lock()
        self._browsers: set[int] = set()
        self._recorders: set[Recorder] = set()
        self._running: dict[str, float] = {}

    def on_test(self, name: str, outcome: str | None) -> None:
        with self._lock:
            if outcome:
                self.results.append(Result(name, self._running.pop(name), time.time(), outcome))
                return
            self._running[name] = time.time()
            for recorder in self._recorders:
                recorder.begin_test(name)

    def record_browser(self, profile: Path, browser: int, driver: int) -> None:
        """Returns when the browser, given as a pidfd, has ended. Its driver stays paused until we attach."""
        self._browsers.add(browser)
        with ExitStack() as stack:
            stack.callback(os.close, browser)
            stack.callback(self._browsers.discard, browser)
            try:
                port = _port(profile, browser)
                with self._lock:
                    recorder = stack.enter_context(self._source.recording(port))
                    self._recorders.add(recorder)
                    for name in self._running:
                        recorder.begin_test(name)
            finally:
                os.kill(driver, signal.SIGCONT)
            _has_ended(browser, None)
            with self._lock:
                self._recorders.discard(recorder)

    def end_browsers(self) -> None:
        """Playwright starts each in a process group of its own, where it outlives a suite that was killed."""
        for browser in list(self._browsers):
            with suppress(OSError):
                signal.pidfd_send_signal(browser, signal.SIGKILL)


class _Handler(socketserver.StreamRequestHandler):
    server: _Runner

    def handle(self) -> None:
        message = json.loads(self.rfile.readline())
        if "test" in message:
            self.server.on_test(message["test"], message.get("outcome"))
            self.wfile.write(b"\n")
            return
        browser = os.pidfd_open(message["pid"])
        # Or the driver could load a page before the recorder listens.
        os.kill(message["driver"], signal.SIGSTOP)
        self.wfile.write(b"\n")
        self.server.record_browser(Path(message["profile"]), browser, message["driver"])


def _port(profile: Path, browser: int) -> int:
    file = profile / "DevToolsActivePort"
    while not _has_ended(browser, 0.05):
        if file.exists() and len(lines := file.read_text().splitlines()) == 2:
            return int(lines[0])
    raise TrueFactError("Chromium did not start", "Check that it runs with --headless.")


def _has_ended(pidfd: int, wait_s: float | None) -> bool:
    return bool(select.select([pidfd], [], [], wait_s)[0])
