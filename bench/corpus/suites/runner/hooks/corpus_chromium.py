"""Becomes Chromium, with a debugging port for the recorder and with no host but loopback."""

import os
import sys
from pathlib import Path

from corpus_report import report

_PROFILE = "--user-data-dir="
_FLAGS = (
    "--headless",
    "--disable-gpu",
    "--no-proxy-server",
    "--remote-debugging-port=0",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
)


def main(chromium: str, *arguments: str) -> None:
    if profiles := [word.removeprefix(_PROFILE) for word in arguments if word.startswith(_PROFILE)]:
        profile = Path(profiles[-1]).resolve()
        (profile / "DevToolsActivePort").unlink(missing_ok=True)
        report(profile=str(profile), pid=os.getpid(), driver=os.getppid())
    sandbox = ["--no-sandbox"] if os.geteuid() == 0 else []
    os.execv(chromium, [chromium, *arguments, *_FLAGS, *sandbox])


if __name__ == "__main__":
    main(*sys.argv[1:])
