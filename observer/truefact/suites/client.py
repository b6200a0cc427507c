"""Calling the judge from a Python test runner. It runs apart, beyond the reach of what tests patch."""

import json
import os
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
    """No thread of its own runs between calls, so a forked process can use it too."""

    def __init__(self, arguments: Sequence[str], folder: str | os.PathLike[str]) -> None:
        self._said = tempfile.TemporaryFile()  # noqa: SIM115
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "truefact", "suite-judge", f"--pid={os.getpid()}", *arguments],
            cwd=folder,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._said,
            start_new_session=True,  # After Ctrl-C it must live to seal its log. It ends with its stdin.
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),  # The same, on Windows.
        )
        self._reader: threading.Thread | None = None
        self._line = b""

    def tell(self, op: str, **fields: Any) -> None:
        assert self._process.stdin
        line = json.dumps({"op": op, **fields}, default=repr).encode() + b"\n"
        with suppress(OSError):  # The next reply will say why it has ended.
            self._process.stdin.write(line)
            self._process.stdin.flush()

    def ask(self, op: str, idle: Callable[[], None] = lambda: None, **fields: Any) -> Json:
        """`idle` is called again and again while the reply is slow."""
        self.tell(op, id=(asked := os.urandom(4).hex()), **fields)
        # Earlier replies are left unread when a wait is interrupted, as by a test's timeout.
        while (reply := self._next_reply(idle))["id"] != asked:
            pass
        return reply

    def close(self) -> None:
        assert self._process.stdin and self._process.stdout
        self.tell("close")  # A server that a test forked may hold its stdin open.
        with suppress(OSError):
            self._process.stdin.close()
        self._process.wait()
        self._process.stdout.close()
        self._said.close()

    def _next_reply(self, idle: Callable[[], None]) -> Json:
        if not self._reader:
            self._reader = threading.Thread(target=self._read, name="truefact", daemon=True)
            self._reader.start()
        self._reader.join(_IDLE_AFTER_S)
        while self._reader.is_alive():
            idle()
            self._reader.join(_IDLE_AFTER_S / 10)
        self._reader = None
        if self._line:
            return dict(json.loads(self._line))
        status = self._process.wait()
        self._said.seek(0)
        said = self._said.read().decode(errors="replace").strip().removeprefix("error: ")
        raise TrueFactError(said[-2000:] or f"its judge ended with status {status}")

    def _read(self) -> None:
        assert self._process.stdout
        self._line = self._process.stdout.readline()
