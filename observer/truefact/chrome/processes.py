"""The driven browsers in the process table."""

import re
import subprocess
from collections.abc import Iterable
from contextlib import suppress

import psutil
from msgspec import Struct

from truefact.base.environment import child_environment

_PORT_FLAG = re.compile(r" --remote-debugging-port[= ](\d+)")
_CHROME_NAME = re.compile(r"chrom|edge|brave|opera|vivaldi|headless|electron", re.IGNORECASE)
# The flags by which Playwright, geckodriver and Puppeteer drive them. WebDriver has Safari started elsewhere.
_OTHER_MAKES = {
    "Firefox": re.compile(r" (-juggler-pipe|--?marionette)( |$)|^\S*firefox\S* .*--remote-debugging-port"),
    "WebKit": re.compile(r" --inspector-pipe( |$)|^(safaridriver|WebKitWebDriver) "),
}

PIPE_ADVICE = (
    "Give it a port as well: add --remote-debugging-port=0 to its launch arguments, as in Playwright's "
    'launch(args=["--remote-debugging-port=0"]), or drop Puppeteer\'s pipe: true.'
)


class BrowserProcess(Struct, frozen=True):
    process: psutil.Process
    port: int | None = None
    """None while it has yet to listen, and for one that talks only over a pipe."""
    pipe_only: bool = False
    other_make: str = ""
    """Its name, if it is no Chrome."""


def debuggable_browsers(processes: Iterable[psutil.Process] | None = None) -> list[BrowserProcess]:
    found = []
    for process in psutil.process_iter() if processes is None else processes:
        with suppress(psutil.Error):  # It has ended, or is another user's.
            if browser := _as_browser(process):
                found.append(browser)
    return found


def start_helper(*command: str) -> "subprocess.Popen[bytes]":
    """A process that cleans up after us. Its stdin ends when we do, even if we are killed."""
    return subprocess.Popen(
        command,
        bufsize=0,
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        env=child_environment(),
        start_new_session=True,
    )


def descendants(process: psutil.Process) -> list[psutil.Process]:
    try:
        return process.children(recursive=True)
    except psutil.Error:
        return []


def lineage(process: psutil.Process) -> list[psutil.Process]:
    try:
        return [process, *process.parents()]
    except psutil.Error:
        return [process]


def listening_ports(process: psutil.Process) -> list[int]:
    try:
        sockets = process.net_connections("tcp")
    except psutil.Error:
        return []
    return [each.laddr.port for each in sockets if each.status == psutil.CONN_LISTEN]


def local_browser(pid: int) -> psutil.Process | None:
    """The process, if the pid that a browser gave for itself is a browser on this machine too."""
    with suppress(psutil.Error, ValueError):
        process = psutil.Process(pid)
        if _CHROME_NAME.search(process.name()):
            return process
    return None


def is_running(process: psutil.Process) -> bool:
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False


def _as_browser(process: psutil.Process) -> BrowserProcess | None:
    name = process.name()
    command = " ".join([name, *process.cmdline()])  # Chrome rewrites its title, which merges its arguments.
    if make := next((make for make, flags in _OTHER_MAKES.items() if flags.search(command)), None):
        return BrowserProcess(process, other_make=make)
    if " --type=" in command or " --remote-debugging-p" not in command:
        return None
    # chromedriver also starts Electron apps, which go by any name.
    if not (_CHROME_NAME.search(name) or web_driver_of(process)):
        return None
    if ports := _PORT_FLAG.findall(command):  # The last flag wins, and 0 lets the system choose.
        return BrowserProcess(process, int(ports[-1]) or next(iter(listening_ports(process)), None))
    # A launcher script's subshells, and the browser's own forks, have its flags for a moment.
    original = (parent := process.parent()) and _as_browser(parent)
    return None if original and original.pipe_only else BrowserProcess(process, pipe_only=True)


def is_web_driver(process: psutil.Process) -> bool:
    try:
        return bool(re.search(r"(chrome|edge)driver", process.name()))
    except psutil.Error:
        return False


def web_driver_of(browser: psutil.Process) -> psutil.Process | None:
    return next(filter(is_web_driver, lineage(browser)[1:2]), None)
