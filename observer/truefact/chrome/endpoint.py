"""From a port, a URL or a profile folder to the browser's WebSocket URL."""

import re
import socket
from collections.abc import Callable
from contextlib import closing
from http.client import HTTPConnection, HTTPException
from pathlib import Path
from typing import Any
from urllib.parse import SplitResult, urlsplit

from msgspec import Struct

from truefact.base import http
from truefact.base.errors import TrueFactError
from truefact_rules.base.payload import text_at
from truefact_rules.base.urls import host_of

# `localhost` may resolve to only one of these, and Chrome may listen on only the other.
_LOOPBACK = ("127.0.0.1", "[::1]")
THIS_MACHINE = ("localhost", "127.0.0.1", "::1", "0.0.0.0")
_TIMEOUT_S = 5
_ANY_BROWSER = "/devtools/browser"


class Endpoint(Struct, frozen=True):
    url: str
    needs_approval: bool = False
    """Debugging was switched on in chrome://inspect, and Chrome asks its user about each connection."""
    bridge: int | None = None
    """The file descriptor of a relay, which stands in for the URL."""
    shared_pipe: Callable[[], Any] | None = None
    """Opens a connection through the driver that holds the browser's pipe."""

    @property
    def place(self) -> str:
        """Safe to show and store: the rest of a hosted browser's URL is a secret."""
        if self.shared_pipe:
            return "its driver's pipe"
        return host_of(self.url) if self.bridge is None else f"file descriptor {self.bridge}"


class NoBrowser(TrueFactError):
    """Nothing is there, which may change."""


def start_hint(port: int) -> str:
    return (
        f"Start one with `truefact watch --launch --port {port}`, or by hand:\n"
        f"  chrome --remote-debugging-port={port} --user-data-dir=/some/folder\n"
        "Since version 136, Chrome ignores the port flag unless --user-data-dir names a profile of its own.\n"
        "For your everyday profile (Chrome 144+), allow remote debugging at chrome://inspect/#remote-debugging\n"
        "and give --port the number that the page shows."
    )


def endpoint_of_port(port: int) -> Endpoint:
    listening = _listening_hosts(port)
    if not listening:
        raise NoBrowser(f"nothing is listening on port {port}", start_hint(port))
    for host in listening:
        if url := _ask_version(urlsplit(f"http://{host}:{port}")):
            return Endpoint(f"ws://{host}:{port}{urlsplit(url).path}")
    for host in listening:
        if toggled := _behind_toggle(urlsplit(f"http://{host}:{port}")):
            return toggled
    raise NoBrowser(
        f"port {port} is open, but what answers is not Chrome's debugging port",
        "Give --port the number in Chrome's --remote-debugging-port flag, or the one at chrome://inspect.",
    )


def endpoint_of_url(url: str) -> Endpoint:
    given = _as_chrome_takes_it(check_url(url))
    if given.scheme in ("ws", "wss"):
        asks_user = given.path.startswith(_ANY_BROWSER) and not given.query and bool(_behind_toggle(given))
        return Endpoint(given.geturl(), needs_approval=asks_user)
    found = _ask_version(given)
    if not found:
        if toggled := _behind_toggle(given):
            return toggled
        raise NoBrowser(
            f"{host_of(url)} did not answer as Chrome's debugging endpoint",
            "Check the URL and its token, or give the browser's ws:// or wss:// URL.",
        )
    named = urlsplit(found)
    # Behind a proxy or in a container, Chrome names an address that only it can reach.
    if named.hostname in (given.hostname, *THIS_MACHINE):
        scheme = given.scheme.replace("http", "ws")
        named = named._replace(scheme=scheme, netloc=given.netloc, query=named.query or given.query)
    return Endpoint(named.geturl())


def endpoint_of_profile(profile: Path) -> Endpoint:
    """A running Chrome leaves its port and path in its profile folder."""
    try:
        port, path = (profile / "DevToolsActivePort").read_text().split()
        hosts = _listening_hosts(int(port)) if 0 < int(port) < 65536 and path.startswith("/") else []
    except (OSError, ValueError):
        hosts = []
    if not hosts:
        raise NoBrowser(
            f"no Chrome with remote debugging is running on the profile {profile}",
            "Start Chrome on that folder with --remote-debugging-port=0, or (Chrome 144+) allow remote\n"
            "debugging at chrome://inspect/#remote-debugging. If that is on already, drop --user-data-dir\n"
            "and give --port the number that the page shows.",
        )
    asks_user = _ask_version(urlsplit(f"http://{hosts[0]}:{port}")) is None
    return Endpoint(f"ws://{hosts[0]}:{port}{path}", needs_approval=asks_user)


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


def _as_chrome_takes_it(given: SplitResult) -> SplitResult:
    """Chrome refuses to be called by a name, and `localhost` may not resolve to where it listens."""
    name, port = given.hostname or "", given.port or 80
    if given.scheme not in ("http", "ws") or re.fullmatch(r"[\d.]+|.*:.*", name):
        return given
    if name == "localhost":
        hosts = _listening_hosts(port)
        serving = (host for host in hosts if _ask_version(urlsplit(f"http://{host}:{port}")))
        address = next(serving, hosts[0]) if len(hosts) > 1 else next(iter(hosts), name)
    else:
        status, text, address = _knock(name, port, "/json/version")
        if status != 500 or b"Host header" not in text:  # A proxy in front of it may need the name.
            return given
    user, at, _ = given.netloc.rpartition("@")
    return given._replace(netloc=f"{user}{at}{address}:{port}")


def _behind_toggle(given: SplitResult) -> Endpoint | None:
    """Switched on at chrome://inspect, Chrome serves no HTTP, and refuses other paths in words of its own."""
    if given.scheme not in ("http", "ws"):
        return None
    upgrade = {"Connection": "Upgrade", "Upgrade": "websocket"}
    status, text, _ = _knock(given.hostname or "", given.port or 80, "/", upgrade)
    is_toggled = (status, text) == (403, b"Connection rejected")
    return Endpoint(f"ws://{given.netloc}{_ANY_BROWSER}", needs_approval=True) if is_toggled else None


def _knock(host: str, port: int, path: str, headers: dict[str, str] | None = None) -> tuple[int, bytes, str]:
    """The status and first words of the reply, and the address that gave it."""
    try:
        with closing(HTTPConnection(host, port, timeout=_TIMEOUT_S)) as connection:
            connection.request("GET", path, headers=headers or {})
            address = connection.sock.getpeername()[0]
            with connection.getresponse() as reply:
                return reply.status, reply.read1(256), f"[{address}]" if ":" in address else address
    except (OSError, HTTPException, ValueError):
        return 0, b"", host


def _ask_version(base: SplitResult) -> str | None:
    path = base.path.rstrip("/").removesuffix("/json/version") + "/json/version"
    try:
        reply = http.fetch(
            base._replace(path=path).geturl(), timeout=_TIMEOUT_S, max_bytes=1 << 16, direct=True
        )
        url = text_at(reply.json, "webSocketDebuggerUrl")
        return url if urlsplit(url).scheme in ("ws", "wss") else None
    except (http.FetchError, ValueError):
        return None
