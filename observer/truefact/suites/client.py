"""Calling the judge from a Python test runner. It runs apart, beyond the reach of what tests patch."""

import json
import os
import queue
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

from truefact.base.errors import TrueFactError

Json = dict[str, Any]

_IDLE_AFTER_S = 0.05


class JudgeClient:
    def __init__(self, arguments: Sequence[str], folder: str | os.PathLike[str]) -> None:
        self._said = tempfile.TemporaryFile()  # noqa: SIM115
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "truefact", "suite-judge", f"--pid={os.getpid()}", *arguments],
            cwd=folder,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._said,
            start_new_session=True,  # After Ctrl-C it must live to seal its log. It ends with its stdin.
        )
        self._replies: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        self._unread = 1  # Its greeting.
        self._reader = threading.Thread(target=self._read, name="truefact", daemon=True)
        self._reader.start()

    def tell(self, op: str, **fields: Any) -> None:
        assert self._process.stdin
        line = json.dumps({"op": op, **fields}, default=repr).encode() + b"\n"
        with suppress(OSError):  # The next reply will say why it has ended.
            self._process.stdin.write(line)
            self._process.stdin.flush()

    def ask(self, op: str, idle: Callable[[], None] = lambda: None, **fields: Any) -> Json:
        """`idle` is called again and again while the reply is slow."""
        self.tell(op, **fields)
        self._unread += 1
        return self.latest_reply(idle)

    def latest_reply(self, idle: Callable[[], None] = lambda: None) -> Json:
        """Earlier ones are left unread when a wait is interrupted, as by a test's timeout."""
        line, patience = b"", _IDLE_AFTER_S
        while self._unread:
            try:
                line = self._replies.get(timeout=patience)
            except queue.Empty:
                idle()
                patience = _IDLE_AFTER_S / 10
                continue
            if not line:
                self._replies.put(line)
                raise self._failure()
            self._unread -= 1
        reply: Json = json.loads(line)
        return reply

    def close(self) -> None:
        assert self._process.stdin and self._process.stdout
        with suppress(OSError):
            self._process.stdin.close()
        self._process.wait()
        self._reader.join()
        self._process.stdout.close()
        self._said.close()

    def _read(self) -> None:
        assert self._process.stdout
        for line in self._process.stdout:
            self._replies.put(line)
        self._replies.put(b"")

    def _failure(self) -> TrueFactError:
        status = self._process.wait()
        self._said.seek(0)
        said = self._said.read().decode(errors="replace").strip().removeprefix("error: ")
        return TrueFactError(said[-2000:] or f"its judge ended with status {status}")
