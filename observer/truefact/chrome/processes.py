"""The debuggable Chromes in the process table."""

import re
from collections.abc import Iterable
from contextlib import suppress

import psutil
from msgspec import Struct

_PORT_FLAG = re.compile(r"(?:^| )--remote-debugging-port=(\d+)")
_BROWSER_NAME = re.compile(r"chrom|edge|brave|opera|vivaldi|headless|electron", re.IGNORECASE)

PIPE_ADVICE = (
    "Give it a port as well: add --remote-debugging-port=0 to its launch arguments, as in Playwright's "
    'launch(args=["--remote-debugging-port=0"]), or drop Puppeteer\'s pipe: true.'
)


class BrowserProcess(Struct, frozen=True):
    pid: int
    port: int | None
    """None while it has yet to listen, and for one that talks only over a pipe."""
    pipe_only: bool


def debuggable_browsers(processes: Iterable[psutil.Process] | None = None) -> list[BrowserProcess]:
    found = []
    for process in psutil.process_iter() if processes is None else processes:
        with suppress(psutil.Error):  # It has ended, or is another user's.
            if browser := _as_browser(process):
                found.append(browser)
    return found


def browsers_below(pid: int) -> list[BrowserProcess]:
    try:
        root = psutil.Process(pid)
        return debuggable_browsers([root, *root.children(recursive=True)])
    except psutil.Error:
        return []


def local_browser(pid: int) -> psutil.Process | None:
    """The process, if the pid that a browser gave for itself is a browser on this machine too."""
    with suppress(psutil.Error, ValueError):
        process = psutil.Process(pid)
        if _BROWSER_NAME.search(process.name()):
            return process
    return None


def is_running(process: psutil.Process) -> bool:
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False


def _as_browser(process: psutil.Process) -> BrowserProcess | None:
    if not _BROWSER_NAME.search(process.name()):
        return None
    command = " ".join(process.cmdline())  # Chrome rewrites its title, which merges its arguments.
    ports = _PORT_FLAG.findall(command)
    if " --type=" in command or not (ports or "--remote-debugging-pipe" in command):
        return None
    if not ports:
        # A launcher script's subshells, and the browser's own forks, have its flags for a moment.
        original = (parent := process.parent()) and _as_browser(parent)
        return None if original and original.pipe_only else BrowserProcess(process.pid, None, pipe_only=True)
    port = int(ports[-1]) or _listening_port(process)  # The last flag wins, and 0 lets the system choose.
    return BrowserProcess(process.pid, port, pipe_only=False)


def _listening_port(process: psutil.Process) -> int | None:
    sockets = process.net_connections("tcp")
    return next((each.laddr.port for each in sockets if each.status == psutil.CONN_LISTEN), None)
