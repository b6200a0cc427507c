"""The `truefact` command as a real process."""

import json
import os
import signal
import socket
import subprocess
import sys
import threading
import time

from tests.support.forks import Forked
from truefact.log.reader import read_records

TRUEFACT = [sys.executable, "-m", "truefact"]
PATIENCE_S = 60


def truefact(*arguments, env=None, **options):
    return subprocess.run(
        [*TRUEFACT, *map(str, arguments)],
        capture_output=True,
        text=True,
        timeout=2 * PATIENCE_S,
        env={**os.environ, **(env or {})},
        **options,
    )


def wait_until(condition, what="the condition", timeout=PATIENCE_S):
    """Gives the condition's first truthy value."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        assert time.monotonic() < deadline, f"timed out waiting for {what() if callable(what) else what}"
        time.sleep(0.01)
    return value


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def last_words(records):
    superseded = {record.get("supersedes") for record in records}
    return [record for record in records if record["kind"] == "write" and record["seq"] not in superseded]


def _start(arguments, *, cwd=None, env=None, **streams):
    """With an environment or streams of its own, it gets an interpreter of its own too."""
    if not env and not streams and hasattr(os, "fork"):
        return Forked(arguments, cwd)
    return subprocess.Popen(
        [*TRUEFACT, *arguments],
        cwd=cwd,
        env={**os.environ, **(env or {})},
        text=True,
        start_new_session=True,
        **{"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **streams},
    )


class Watch:
    """A running `truefact watch --jsonl LOG`, with its output gathered as it comes."""

    def __init__(self, log, *arguments, **options):
        self.log = log
        self.out = self.err = ""
        self.process = _start(["watch", "--jsonl", str(log), *map(str, arguments)], **options)
        streams = {"out": self.process.stdout, "err": self.process.stderr}
        self._readers = [
            threading.Thread(target=self._read, args=pair, daemon=True) for pair in streams.items()
        ]
        for reader in self._readers:
            reader.start()

    def _read(self, name, stream):
        for line in stream or ():
            setattr(self, name, getattr(self, name) + line)

    def until(self, condition):
        return wait_until(condition, lambda: f"watch, which said:\n{self.out}\n{self.err}")

    def attached(self, times=1):
        self.until(lambda: self.err.count("watching") >= times or self.process.poll() is not None)
        assert self.err.count("watching") >= times, self.err
        return self

    def records(self, kind=None):
        lines = self.log.read_bytes().split(b"\n")[:-1] if self.log.exists() else []
        return [record for record in map(json.loads, lines) if kind in (None, record["kind"])]

    def write(self, name):
        """Waits for the first record of a write whose action ends in `name`."""
        return self.until(lambda: [each for each in self.records("write") if each["action"].endswith(name)])[
            0
        ]

    def wait(self):
        """Its exit status. The log must verify."""
        status = self.process.wait(PATIENCE_S)
        for reader in self._readers:
            reader.join(PATIENCE_S)
        assert "Traceback" not in self.err and "a bug in TrueFact" not in self.err, self.err
        if self.log.exists():
            list(read_records(self.log))
        return status

    def stop(self, number=signal.SIGINT):
        self.process.send_signal(number)
        return self.wait()

    def verdicts(self):
        """Stops it, and gives each write's last word as (action, verdict, reason)."""
        self.stop()
        return sorted(
            (each["action"], each["verdict"], each["reason"]) for each in last_words(self.records())
        )
