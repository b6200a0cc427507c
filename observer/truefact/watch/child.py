"""Running the user's command as it is, and watching each Chrome that it starts."""

import os
import shutil
import signal
import subprocess
from collections.abc import Sequence
from contextlib import suppress

import trio

from truefact.base.environment import child_environment
from truefact.base.errors import TrueFactError
from truefact.chrome.hook import HookDoor, hook_variables
from truefact.watch.launches import Launches
from truefact.watch.watcher import Watcher

_NO_BROWSER_ADVICE = """\
Have the command start a Chrome on this machine. Browser-Use 1.x takes a cloud browser unless it is given
  Agent(..., browser=Browser("chromium"))
If its browser runs already, in a container or in the cloud, watch that instead, with no command:
  truefact watch --port PORT    or    truefact watch --cdp-url URL"""


class Child:
    def __init__(self, command: Sequence[str]) -> None:
        self._command = command
        self._process: trio.Process | None = None
        self.status = 0

    def forward(self, number: int) -> None:
        """Ctrl-C and Ctrl-Break reach the whole foreground group, so the command has had those already."""
        is_typed = signal.Signals(number).name in ("SIGINT", "SIGBREAK") and _is_in_foreground()
        if self._process and not is_typed:
            self._process.send_signal(number)

    async def run(self, watcher: Watcher) -> None:
        door, environment = HookDoor(), child_environment()
        name, *arguments = self._command
        try:
            process = self._process = await trio.lowlevel.open_process(
                [shutil.which(name) or name, *arguments],  # Windows would not find npx.cmd by itself.
                env=environment | hook_variables(door.address, environment),
                close_fds=False,
            )
        except (OSError, subprocess.SubprocessError) as error:
            door.socket.close()
            problem = getattr(error, "strerror", None) or error
            raise TrueFactError(f"cannot run {name}: {problem}", "Check the command after --.") from None
        launches = Launches(watcher, door)
        async with launches.below(process.pid):
            status = await process.wait()
            self.status = status if status >= 0 else 128 - status
        if not launches.has_seen_any:
            watcher.gap("no-browser", "the command started no Chrome that could be watched")
            watcher.remark(_NO_BROWSER_ADVICE)


def _is_in_foreground() -> bool:
    if not hasattr(os, "tcgetpgrp"):
        return True  # On Windows, Ctrl-C reaches every process of the console.
    for fd in (0, 1, 2):
        with suppress(OSError):
            return os.tcgetpgrp(fd) == os.getpgrp()
    return False
