"""Running a `shell` check's script, and leaving nothing of it behind."""

import os
import shutil
import signal
import subprocess
import sys
import threading
import time
from contextlib import suppress
from typing import IO

from truefact.base.environment import child_environment
from truefact.base.time_limit import Overdue
from truefact_rules.base.text import text_of
from truefact_rules.checks.contracts.findings import Exit
from truefact_rules.checks.contracts.model import Unverifiable
from truefact_rules.checks.contracts.shell import Script

MAX_OUTPUT_BYTES = 4 << 20
# Every process that a script starts inherits this, even one that leaves its process group.
_MARK = "TRUEFACT_CHECK"


class _Drain(threading.Thread):
    """Keeps the start of a pipe's output and discards the rest, so that the writer never blocks."""

    def __init__(self, pipe: IO[bytes] | None) -> None:
        super().__init__(daemon=True)
        assert pipe is not None
        self._pipe = pipe
        self.kept = bytearray()
        self.start()

    def run(self) -> None:
        with self._pipe:
            while chunk := self._pipe.read(1 << 16):
                if len(self.kept) <= MAX_OUTPUT_BYTES:
                    self.kept += chunk

    def text(self) -> str:
        return text_of(bytes(self.kept))


def run_script(script: Script, deadline: float) -> Exit:
    shell = "/bin/sh" if os.path.exists("/bin/sh") else shutil.which("sh")
    if shell is None:
        raise Unverifiable("shell checks need a POSIX `sh` on the PATH")
    mark = os.urandom(12).hex()
    process = subprocess.Popen(
        [shell, "-c", script.text],
        env={**child_environment(), **script.variables, _MARK: mark},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        bufsize=0,
        start_new_session=True,
    )
    try:
        stdout, stderr = _Drain(process.stdout), _Drain(process.stderr)
        process.wait(max(0, deadline - time.monotonic()))
    except subprocess.TimeoutExpired:
        raise Overdue from None
    finally:
        timed_out = process.returncode is None
        if sys.platform != "win32":
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)
        if timed_out:
            _kill_marked(mark)
            process.kill()
            process.wait()
    for drain in (stdout, stderr):
        drain.join(0.25)
        if drain.is_alive():  # Something that left the group still holds the pipe.
            _kill_marked(mark)
            drain.join(1)
    return Exit(process.returncode, stdout.text(), stderr.text(), cut=len(stdout.kept) > MAX_OUTPUT_BYTES)


def _kill_marked(mark: str) -> None:
    import psutil

    for process in psutil.process_iter():
        with suppress(psutil.Error, OSError):
            if process.environ().get(_MARK) == mark:
                process.kill()
