"""Make Selenium and Playwright start `hooks/corpus_chromium.py` in place of a browser of their own."""

import re
import shlex
import shutil
import sys
from pathlib import Path

from bench.apps.install import relink, run
from truefact.base.errors import TrueFactError

_PLAYWRIGHT_COMMANDS = "venv/bin/playwright", "node_modules/.bin/playwright"
# Where Playwright looks inside a browser's folder. It depends on the version, and on headless or not.
_PLAYWRIGHT_PROGRAMS = (
    "chrome-linux/chrome",
    "chrome-linux/headless_shell",
    "chrome-linux64/chrome",
    "chrome-headless-shell-linux64/chrome-headless-shell",
)


def browser_variables(home: Path, scratch: Path) -> dict[str, object]:
    """The environment for the suite that is installed in `home`."""
    if not (chromium := shutil.which("chromium")):
        raise TrueFactError("no Chromium on PATH", "Run: sudo apt install chromium chromium-driver")
    stand_in, browsers = scratch / "chromium", scratch / "playwright"
    script = Path(__file__).with_name("hooks") / "corpus_chromium.py"
    stand_in.write_text(
        f'#!/bin/sh\nexec {shlex.join([sys.executable, "-ES", str(script), chromium])} "$@"\n'
    )
    stand_in.chmod(0o755)
    for command in _PLAYWRIGHT_COMMANDS:
        if (home / command).exists():
            link_for_playwright(home / command, browsers, stand_in)
    return {
        "CORPUS_CHROMIUM": stand_in,
        "PLAYWRIGHT_BROWSERS_PATH": browsers,
        "PLAYWRIGHT_SKIP_VALIDATE_HOST_REQUIREMENTS": 1,
        "SE_BROWSER_PATH": stand_in,
        "SE_OFFLINE": "true",
        "SE_AVOID_STATS": "true",
    }


def link_for_playwright(command: Path, browsers: Path, stand_in: Path) -> None:
    plan = run(command, "install", "--dry-run", "chromium", PLAYWRIGHT_BROWSERS_PATH=browsers)
    for folder in re.findall(r"Install location:\s+(.+)", plan):
        for program in _PLAYWRIGHT_PROGRAMS:
            Path(folder, program).parent.mkdir(parents=True, exist_ok=True)
            relink(Path(folder, program), stand_in)
        # Some suites run `playwright install`, which then has nothing to download.
        Path(folder, "INSTALLATION_COMPLETE").touch()
