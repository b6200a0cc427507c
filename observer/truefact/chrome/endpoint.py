"""From a port, a URL or a profile folder to the browser's WebSocket URL."""

import socket
from pathlib import Path
from urllib.parse import SplitResult, urlsplit

from msgspec import Struct

from truefact.base import http
from truefact.base.errors import TrueFactError
from truefact_rules.base.payload import text_at
from truefact_rules.base.urls import host_of

# `localhost` may resolve to only one of these, and Chrome may listen on only the other.
_LOOPBACK = ("127.0.0.1", "[::1]")
_TIMEOUT_S = 5


class Endpoint(Struct, frozen=True):
    url: str
    needs_approval: bool = False
    """Debugging was switched on in chrome://inspect, and Chrome asks its user about each connection."""

    @property
    def place(self) -> str:
        """Safe to show and store: the rest of a hosted browser's URL is a secret."""
        return host_of(self.url)


class NoBrowser(TrueFactError):
    """Nothing is there, which may change."""


def start_hint(port: int) -> str:
    return (
        f"Start one with `truefact watch --launch --port {port}`, or by hand:\n"
        f"  chrome --remote-debugging-port={port} --user-data-dir=/some/folder\n"
        "Since version 136, Chrome ignores the port flag unless --user-data-dir names a profile of its own.\n"
        "For your everyday profile (Chrome 144+), allow remote debugging at chrome://inspect/#remote-debugging\n"
        "and run `truefact watch --user-data-dir PROFILE_FOLDER`."
    )


def endpoint_of_port(port: int) -> str:
    listening = _listening_hosts(port)
    if not listening:
        raise NoBrowser(f"nothing is listening on port {port}", start_hint(port))
    for host in listening:
        if url := _ask_version(urlsplit(f"http://{host}:{port}")):
            return f"ws://{host}:{port}{urlsplit(url).path}"
    raise NoBrowser(
        f"port {port} is open, but what answers is not Chrome's debugging port",
        "Give --port the number in Chrome's --remote-debugging-port flag.\n"
        "If you allowed remote debugging in chrome://inspect, use --user-data-dir PROFILE_FOLDER instead.",
    )


def endpoint_of_url(url: str) -> str:
    given = check_url(url)
    if given.scheme in ("ws", "wss"):
        return url
    found = _ask_version(given)
    if not found:
        raise NoBrowser(
            f"{host_of(url)} did not answer as Chrome's debugging endpoint",
            "Check the URL and its token, or give the browser's ws:// or wss:// URL.",
        )
    named = urlsplit(found)
    # Behind a proxy or in a container, Chrome names an address that only it can reach.
    if named.hostname in (given.hostname, "localhost", "127.0.0.1", "::1", "0.0.0.0"):
        scheme = given.scheme.replace("http", "ws")
        named = named._replace(scheme=scheme, netloc=given.netloc, query=named.query or given.query)
    return named.geturl()


def endpoint_of_profile(profile: Path) -> Endpoint:
    active = read_active_port(profile)
    hosts = _listening_hosts(active[0]) if active else []
    if not active or not hosts:
        raise NoBrowser(
            f"no Chrome with remote debugging is running on the profile {profile}",
            "Start Chrome on that folder with --remote-debugging-port=0, or (Chrome 144+) allow remote\n"
            "debugging at chrome://inspect/#remote-debugging. The folder then holds DevToolsActivePort.",
        )
    port, path = active
    asks_user = _ask_version(urlsplit(f"http://{hosts[0]}:{port}")) is None
    return Endpoint(f"ws://{hosts[0]}:{port}{path}", needs_approval=asks_user)


def read_active_port(profile: Path) -> tuple[int, str] | None:
    """The port and path that a running Chrome leaves in its profile folder."""
    try:
        port, path = (profile / "DevToolsActivePort").read_text().split()
        return (int(port), path) if 0 < int(port) < 65536 and path.startswith("/") else None
    except (OSError, ValueError):
        return None


def is_listening(port: int) -> bool:
    return bool(_listening_hosts(port))


def check_url(url: str) -> SplitResult:
    try:
        parts = urlsplit(url)
        usable = parts.scheme in ("http", "https", "ws", "wss") and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if not usable or not url.isascii() or not url.isprintable() or " " in url:
        raise TrueFactError(
            "--cdp-url is not an http(s) or ws(s) URL", "Write it as http://HOST:PORT or wss://HOST/PATH."
        )
    return parts


def _listening_hosts(port: int) -> list[str]:
    def listens(host: str) -> bool:
        try:
            socket.create_connection((host.strip("[]"), port), timeout=_TIMEOUT_S).close()
        except OSError:
            return False
        return True

    return [host for host in _LOOPBACK if listens(host)]


def _ask_version(base: SplitResult) -> str | None:
    path = base.path.rstrip("/").removesuffix("/json/version") + "/json/version"
    try:
        reply = http.get(
            base._replace(path=path).geturl(), timeout=_TIMEOUT_S, max_bytes=1 << 16, direct=True
        )
        url = text_at(reply.json, "webSocketDebuggerUrl")
        return url if urlsplit(url).scheme in ("ws", "wss") else None
    except (http.FetchError, ValueError):
        return None
