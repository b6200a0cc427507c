"""From a debugging port to the browser's WebSocket URL."""

import http.client
import json
from pathlib import Path
from urllib.parse import urlsplit

from truefact.errors import TrueFactError

# `localhost` may resolve to only one of these, and Chrome may listen on only the other.
_LOOPBACK = ("127.0.0.1", "[::1]")


def start_hint(port: int) -> str:
    return (
        f"Start Chrome with:  chrome --remote-debugging-port={port} --user-data-dir=/some/folder\n"
        "Since version 136 it ignores the port flag unless --user-data-dir names a profile of its own."
    )


def endpoint_of_port(port: int) -> str:
    """http.client ignores proxy variables, which would otherwise capture loopback."""
    stranger = False
    for host in _LOOPBACK:
        connection = http.client.HTTPConnection(f"{host}:{port}", timeout=5)
        try:
            connection.connect()
        except OSError:
            continue
        try:
            connection.request("GET", "/json/version")
            url = json.loads(connection.getresponse().read(1 << 16))["webSocketDebuggerUrl"]
            return f"ws://{host}:{port}{urlsplit(url).path}"
        except (OSError, http.client.HTTPException, ValueError, KeyError, TypeError, AttributeError):
            stranger = True
        finally:
            connection.close()
    if stranger:
        raise TrueFactError(
            f"port {port} is open, but what answers is not Chrome's debugging port",
            "Give --port the number in Chrome's --remote-debugging-port flag.",
        )
    raise TrueFactError(f"nothing is listening on port {port}", start_hint(port))


def read_active_port(profile: Path) -> tuple[int, str] | None:
    """The port and path that a running Chrome leaves in its profile folder."""
    try:
        port, path = (profile / "DevToolsActivePort").read_text().split()
        return int(port), path
    except (OSError, ValueError):
        return None
