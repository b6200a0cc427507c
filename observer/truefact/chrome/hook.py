"""Having a command's Node.js processes load hook.cjs, and the place where it calls. Quick to import."""

import os
import socket
from collections.abc import Mapping

HOOK = os.path.join(os.path.dirname(__file__), "hook.cjs")
_WATCHERS = "TRUEFACT_WATCHERS"


class HookDoor:
    """It listens from the start, so that a browser may be launched before anything is ready to answer."""

    def __init__(self) -> None:
        self.socket = socket.create_server(("127.0.0.1", 0))
        self.token = os.urandom(16).hex()
        self.address = f"{self.socket.getsockname()[1]}:{self.token}"


def hook_variables(address: str, environment: Mapping[str, str]) -> dict[str, str]:
    """What to set in that environment. A watcher that is named in it already goes on being called."""
    quoted = HOOK.replace("\\", "\\\\").replace('"', '\\"')
    added = {"NODE_OPTIONS": f'--require "{quoted}"', _WATCHERS: address}
    return {name: f"{environment.get(name, '')} {value}".strip() for name, value in added.items()}
