"""The browsers that a process and its descendants start, found cheaply enough to look often."""

import os
from contextlib import AbstractContextManager, nullcontext, suppress

import psutil

from truefact.chrome.processes import (
    BrowserProcess,
    debuggable_browsers,
    is_web_driver,
    start_helper,
    web_driver_of,
)


class Family:
    """Of all the machine's processes, only the new ones are read."""

    def __init__(self, root: int) -> None:
        self._pids: set[int] = set()
        self.has_web_driver = False
        self._members: dict[int, psutil.Process] = {}
        with suppress(psutil.Error):
            self._members[root] = psutil.Process(root)

    def new_browsers(self) -> list[BrowserProcess]:
        """Each is given once. What it starts is part of it, as a launcher script's browser is."""
        pids = set(psutil.pids())
        self._members = {pid: each for pid, each in self._members.items() if pid in pids}
        newcomers: dict[int, list[psutil.Process]] = {}
        for pid in pids - self._pids:
            with suppress(psutil.Error):
                process = psutil.Process(pid)
                newcomers.setdefault(process.ppid(), []).append(process)
        self._pids = pids
        found, self.has_web_driver = [], False
        unread = list(self._members.values())
        while unread:
            member = unread.pop()
            if browsers := debuggable_browsers([member]):
                found += browsers
                self._members.pop(member.pid, None)
            else:
                self._members[member.pid] = member
                self.has_web_driver |= is_web_driver(member)
                unread += newcomers.pop(member.pid, [])
        return found


def driver_paused(browser: psutil.Process) -> AbstractContextManager[object]:
    """Keep a chromedriver from using the browser that it is starting. It resumes even if we are killed."""
    if not (driver := web_driver_of(browser)) or os.name != "posix":
        return nullcontext()
    return start_helper("/bin/sh", "-c", 'kill -STOP "$0"; read -r _; kill -CONT "$0"', str(driver.pid))
