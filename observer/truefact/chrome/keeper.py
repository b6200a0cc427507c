"""A program that outlives its parent just long enough to end the parent's browser and remove its folder.

Usage: keeper.py PARENT_PID FOLDER, with the browser's pid as a line on stdin, which the parent holds open.
It is run by path and imports nothing of ours, so that it is small and starts at once.
"""

import os
import select
import shutil
import signal
import subprocess
import sys
import time
from contextlib import suppress

_GRACE_S = 5


def _wait_for_the_end_of(parent: int) -> None:
    if sys.platform == "win32":
        sys.stdin.buffer.read()
        return
    # A process that the parent forked holds the pipe open too.
    while os.getppid() == parent and not select.select([sys.stdin], [], [], 1)[0]:
        pass


def _end(browser: int) -> None:
    if sys.platform == "win32":
        subprocess.run(["taskkill", "/F", "/T", "/PID", str(browser)], check=False)
        return
    deadline = time.monotonic() + _GRACE_S
    with suppress(OSError):
        os.kill(browser, signal.SIGTERM)  # So that it leaves the user's own profile whole.
        while time.monotonic() < deadline:
            os.kill(browser, 0)
            time.sleep(0.05)
    with suppress(OSError):
        os.killpg(browser, signal.SIGKILL)


if __name__ == "__main__":
    for number in signal.SIGINT, signal.SIGTERM:  # A supervisor may send these to every process at once.
        signal.signal(number, signal.SIG_IGN)
    if line := sys.stdin.buffer.readline():
        _wait_for_the_end_of(int(sys.argv[1]))
        _end(int(line))
    shutil.rmtree(sys.argv[2], ignore_errors=True)
