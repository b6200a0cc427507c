"""Finding an installed Chrome, Chromium or Edge."""

import os
import shutil
from collections.abc import Iterator

from truefact.base.errors import TrueFactError

BROWSER_VARIABLE = "TRUEFACT_CHROME"

_COMMANDS = (
    "google-chrome",
    "google-chrome-stable",
    "chromium",
    "chromium-browser",
    "chrome",
    "microsoft-edge",
    "microsoft-edge-stable",
    "msedge",
)
_MAC_APPS = ("Google Chrome", "Chromium", "Microsoft Edge")
_WINDOWS_PROGRAMS = (
    r"Google\Chrome\Application\chrome.exe",
    r"Chromium\Application\chrome.exe",
    r"Microsoft\Edge\Application\msedge.exe",
)


def find_browser() -> str:
    if chosen := os.environ.get(BROWSER_VARIABLE):
        if found := shutil.which(chosen):
            return found
        raise TrueFactError(
            f"{BROWSER_VARIABLE} is {chosen}, which is not a program",
            "Set it to the browser's path, or unset it.",
        )
    for candidate in _candidates():
        if found := shutil.which(candidate):
            return found
    raise TrueFactError(
        "no Chrome, Chromium or Edge was found",
        "Install one (Debian: `apt-get install chromium`; macOS: `brew install --cask google-chrome`; "
        f"Windows: `winget install Google.Chrome`), or set {BROWSER_VARIABLE} to its path.",
    )


def _candidates() -> Iterator[str]:
    yield from _COMMANDS
    for folder in ("/Applications", os.path.expanduser("~/Applications")):
        yield from (f"{folder}/{app}.app/Contents/MacOS/{app}" for app in _MAC_APPS)
    for variable in ("PROGRAMFILES", "PROGRAMFILES(X86)", "LOCALAPPDATA"):
        if root := os.environ.get(variable):
            yield from (os.path.join(root, program) for program in _WINDOWS_PROGRAMS)
