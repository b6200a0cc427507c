"""Having a command's Node.js processes load hook.cjs, and the place where it calls. Quick to import."""

import os
import socket
import tempfile
import weakref
from collections.abc import Mapping
from pathlib import Path
from urllib.parse import quote


class HookDoor:
    """It listens from the start, so that a browser may be launched before anything is ready to answer.

    A caller gives `key` and is given `answer`, so neither end can be another user's.
    """

    def __init__(self) -> None:
        self.key, self.answer, name = (os.urandom(size).hex() for size in (16, 16, 4))
        try:
            place = os.path.join(tempfile.gettempdir(), f"truefact-{name}")
            self.socket = socket.create_server(place, family=socket.AF_UNIX)
            weakref.finalize(self, Path(place).unlink, missing_ok=True)
            os.chmod(place, 0o600)
        except (AttributeError, OSError):  # Windows has no such sockets, and their paths must be short.
            self.socket = socket.create_server(("127.0.0.1", 0))
            place = str(self.socket.getsockname()[1])
        self.address = f"{self.key}@{self.answer}@{quote(place, safe='')}"


def hook_variables(address: str, environment: Mapping[str, str]) -> dict[str, str]:
    """What to set in that environment. A watcher that is named in it already goes on being called.

    The address rides in the hook's path, since task runners such as Turborepo drop variables that they do not
    know. Next.js keeps only the last --require, and joins two that have no "=", so ours has one and is first.
    """
    path = os.path.join(os.path.dirname(__file__), f"truefact-watcher={address}", "..", "hook.cjs")
    quoted = path.replace("\\", "\\\\").replace('"', '\\"')
    return {"NODE_OPTIONS": f'--require="{quoted}" {environment.get("NODE_OPTIONS", "")}'.strip()}
