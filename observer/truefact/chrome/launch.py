"""Starting a Chrome of our own."""

import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

import psutil

from truefact.base.environment import child_environment
from truefact.base.errors import TrueFactError
from truefact.chrome.find import find_browser
from truefact.chrome.processes import descendants, start_helper

_START_TIMEOUT_S = 60
_LISTENING = re.compile(r"DevTools listening on (ws://\S+)\s")
_KEEPER = (sys.executable, "-I", "-S", str(Path(__file__).with_name("keeper.py")))
_QUIET = (
    "--no-first-run",
    "--no-default-browser-check",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
)
# Headless Chrome still loads its address bar's pop-ups for each window, which is most of the cost of a start.
_HEADLESS = ("--headless", "--disable-gpu", "--disable-features=WebUIOmniboxPopup,WebUIOmniboxAimPopup")


@dataclass(frozen=True)
class LaunchedChrome:
    process: "subprocess.Popen[bytes]"
    url: str
    """The browser's WebSocket URL."""
    port: int
    profile: Path


@contextmanager
def launch_chrome(
    *, headless: bool = True, port: int = 0, profile: Path | None = None, arguments: Sequence[str] = ()
) -> Iterator[LaunchedChrome]:
    """Blocks until it listens, and ends it on leaving or dying. With no `profile` it gets a throwaway one."""
    browser = find_browser()
    with ExitStack() as cleanup:
        scratch = Path(
            cleanup.enter_context(tempfile.TemporaryDirectory(prefix="truefact-", ignore_cleanup_errors=True))
        )
        profile = profile or scratch / "profile"
        command = [browser, f"--remote-debugging-port={port}", f"--user-data-dir={profile}", *_QUIET]
        if headless:
            command += _HEADLESS
        if hasattr(os, "geteuid") and os.geteuid() == 0:
            command.append("--no-sandbox")  # Chromium refuses to start as root with its sandbox.
        output = scratch / "output"
        keeper = cleanup.enter_context(start_helper(*_KEEPER, str(os.getpid()), str(scratch)))
        cleanup.callback(keeper.kill)  # It ends the browser only if we die without leaving.
        with output.open("wb") as sink:
            process = subprocess.Popen(
                [*command, *arguments, "about:blank"],
                stdin=subprocess.DEVNULL,
                stdout=sink,
                stderr=sink,
                env=child_environment(),
                start_new_session=True,  # Ctrl-C must reach us first, so that open writes can settle.
            )
        cleanup.callback(_end, process)
        assert keeper.stdin
        keeper.stdin.write(b"%d\n" % process.pid)
        url = _wait_until_listening(process, output)
        yield LaunchedChrome(process, url, urlsplit(url).port or port, profile)


def _wait_until_listening(process: "subprocess.Popen[bytes]", output: Path) -> str:
    deadline = time.monotonic() + _START_TIMEOUT_S
    while not (listening := _LISTENING.search(said := output.read_text(errors="replace"))):
        if process.poll() is not None or time.monotonic() > deadline:
            last_words = " ".join(said.strip().splitlines()[-2:])[-300:] or "it printed nothing"
            raise TrueFactError(
                f"the browser did not open a debugging port: {last_words}",
                "Check that it starts by hand, that the port is free, and that a visible one has a display.",
            )
        time.sleep(0.02)
    return listening[1]


def _end(process: "subprocess.Popen[bytes]") -> None:
    children = descendants(psutil.Process(process.pid)) if process.poll() is None else []
    process.terminate()
    try:
        process.wait(5)
    except subprocess.TimeoutExpired:
        process.kill()
        process.wait()
    for child in children:  # They would go on writing to the profile while it is removed.
        with suppress(psutil.Error):
            child.kill()
