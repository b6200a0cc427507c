"""The running browser that a server's settings name, in Playwright MCP's or chrome-devtools-mcp's words."""

import os
import re
import sys
from collections.abc import Sequence
from contextlib import suppress

from truefact.base.errors import TrueFactError
from truefact.base.textfile import read_text
from truefact.watch.locate import Locate, locator

# Each name is a flag, a key in the server's config file, or the end of a variable's name.
_URL = re.compile(
    r"""(?:cdp.?endpoint|browser.?url|ws.?endpoint|\s-[uw])["'\s:=]+((?:http|ws)s?://[^\s"']+)""",
    re.IGNORECASE,
)
_EVERYDAY = re.compile(r"--auto-?connect(?![= ]false)|--cdp-endpoint[= ]chrome(?!\S)", re.IGNORECASE)
_EVERYDAY_PROFILE = {
    "darwin": "~/Library/Application Support/Google/Chrome",
    "win32": "~/AppData/Local/Google/Chrome/User Data",
}.get(sys.platform, "~/.config/google-chrome")


def connects_to(command: Sequence[str]) -> Locate | None:
    """None for a server that starts its own."""
    settings = line = " ".join(command)
    if "playwright" in line:
        settings += f"\ncdp-endpoint {os.environ.get('PLAYWRIGHT_MCP_CDP_ENDPOINT', '')}"
    if config := _value(command, "--config"):
        with suppress(TrueFactError):  # The server will say what is wrong with it.
            settings += "\n" + read_text(config, "the server's config")
    if found := _URL.search(settings):
        return locator(cdp_url=found[1])
    if _EVERYDAY.search(line):
        return locator(user_data_dir=_value(command, "--user-?data-?dir") or _EVERYDAY_PROFILE)
    return None


def _value(command: Sequence[str], flag: str) -> str | None:
    found = re.search(f"\0{flag}[=\0]([^\0]+)", "\0".join(command), re.IGNORECASE)
    return found and found[1]
