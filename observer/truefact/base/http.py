"""One GET or POST, within limits of size, time and redirects.

It is built on the standard library, since `watch` and the hook ask too and must start quickly. urllib3
would add about 60 ms of processor time to that, and has no limit on the time that a whole reply takes.
"""

import os
import re
import socket
import ssl
import threading
import time
import zlib
from base64 import b64encode
from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack, suppress
from functools import cache, partial
from http.client import HTTPConnection, HTTPException, HTTPResponse, HTTPSConnection
from typing import Any
from urllib import request as urllib
from urllib.error import URLError
from urllib.parse import quote, unquote, urljoin, urlsplit

from msgspec.structs import replace

from truefact.base.version import VERSION
from truefact_rules.base.urls import host_of, hostname_of
from truefact_rules.web.http import Reply

_CONNECT_S = 8  # For each address of a host.
_REDIRECTS = (301, 302, 303, 307, 308)
_LOOPBACK = ("localhost", "127.0.0.1", "[::1]")
_HEADERS = {"User-Agent": f"Mozilla/5.0 (compatible; TrueFact/{VERSION})", "Accept-Encoding": "gzip"}
_URL_PUNCTUATION = "%/:?#[]@!$&'()*+,;=|^\\"

Addresses = Callable[[str, int], list[str]]


class FetchError(Exception):
    """Its text says why no reply was had."""


class BadUrl(FetchError): ...


class TooSlow(FetchError): ...


class TooLarge(FetchError): ...


class RedirectLoop(FetchError): ...


def fetch(
    url: str,
    *,
    timeout: float,
    max_bytes: int,
    body: bytes | None = None,
    headers: Mapping[str, str] | None = None,
    max_redirects: int = 0,
    follows: Callable[[Reply, str], bool] = lambda redirect, target: True,
    wants_body: Callable[[Reply], bool] = lambda head: True,
    addresses: Addresses | None = None,
    direct: bool = False,
) -> Reply:
    """A POST if there is a `body`. Raises FetchError, or whatever the functions given to it raise.

    With no `max_redirects`, a redirect is the reply. `wants_body` is asked before each piece is read.
    Proxy variables apply, except to loopback, when `direct`, and when `addresses` says where each host is.
    """
    deadline = time.monotonic() + timeout
    cookies = [urllib.HTTPCookieProcessor()] if max_redirects else []
    authorization: dict[str, str] = {}
    try:
        for _ in range(max_redirects + 1):
            request = _request(url)
            request.data = body
            authorization = credentials(url) or authorization
            for name, value in {**_HEADERS, **(headers or {}), **authorization}.items():
                request.add_header(name, value)
            url = request.full_url
            with ExitStack() as cleanup:
                response, head = _open(request, deadline, cleanup, cookies, addresses, direct)
                target = _redirect_of(head) if max_redirects else None
                if target is None or not follows(head, target):
                    return replace(head, body=_body(response, head, max_bytes, wants_body, deadline))
            url, authorization = target, authorization if stays_at_host(url, target) else {}
    except (OSError, HTTPException, ValueError, zlib.error) as error:
        _left(deadline)  # Past it, the error comes of our own hanging up.
        cause = error.reason if isinstance(error, URLError) else error
        raise FetchError(str(cause) or type(cause).__name__) from None
    raise RedirectLoop(f"it redirected more than {max_redirects} times")


def is_web_url(url: str) -> bool:
    try:
        return not re.search(r"\s", url) and bool(_request(url))
    except FetchError:
        return False


def credentials(url: str) -> dict[str, str]:
    """The header for a user and password in the URL."""
    parts = urlsplit(url)
    if parts.username is None:
        return {}
    pair = f"{unquote(parts.username)}:{unquote(parts.password or '')}"
    return {"Authorization": f"Basic {b64encode(pair.encode()).decode()}"}


def without_credentials(url: str) -> str:
    return re.sub(r"^([^/?#]*//)[^/?#]*@", r"\1", url)


def stays_at_host(url: str, target: str) -> bool:
    """A move from http to https counts, and one the other way does not."""
    return host_of(target) == host_of(url) and urlsplit(target).scheme in (urlsplit(url).scheme, "https")


def _request(url: str) -> urllib.Request:
    try:
        parts = urlsplit(without_credentials(url))
        if parts.scheme not in ("http", "https"):
            raise FetchError(f"it leads to a {parts.scheme}: address, which is refused")
        if not parts.hostname or parts.port == 0:
            raise ValueError("it names no host and port")
        host = parts.netloc.lower()
        if not host.isascii():
            import idna  # The standard library's codec sends straße.example to strasse.example.

            name, colon, port = host.partition(":")
            host = idna.encode(name, uts46=True).decode() + colon + port
        return urllib.Request(quote(parts._replace(netloc=host).geturl(), safe=_URL_PUNCTUATION))
    except ValueError as error:
        raise BadUrl(str(error)) from None


def _open(
    request: urllib.Request,
    deadline: float,
    cleanup: ExitStack,
    handlers: Iterable[urllib.BaseHandler],
    addresses: Addresses | None,
    direct: bool,
) -> tuple[HTTPResponse, Reply]:
    url = request.full_url
    opener = urllib.OpenerDirector()  # With only these it knows no file: or ftp:, and follows nothing.
    proxies = {} if direct or addresses or hostname_of(url) in _LOOPBACK else _proxies()
    transport = _Transport(addresses, deadline, cleanup)
    for handler in (urllib.ProxyHandler(proxies), transport, urllib.UnknownHandler(), *handlers):
        opener.add_handler(handler)
    response = cleanup.enter_context(opener.open(request, timeout=_left(deadline)))
    fields = {name.lower(): value for name, value in response.headers.items()}
    return response, Reply(url=url, headers=fields, status=response.status)


def _redirect_of(head: Reply) -> str | None:
    if head.status not in _REDIRECTS or not (location := head.headers.get("location")):
        return None
    target = urljoin(head.url, quote(location.strip(), safe=_URL_PUNCTUATION, encoding="latin-1"))
    return target if "#" in target else target + "".join(head.url.partition("#")[1:])


def _body(
    response: HTTPResponse, head: Reply, limit: int, wants: Callable[[Reply], bool], deadline: float
) -> bytes:
    if not wants(head):
        return b""
    if (response.length or 0) > limit:
        raise TooLarge
    coding = head.headers.get("content-encoding", "").lower()
    if coding not in ("", "identity", "gzip", "x-gzip", "deflate"):
        raise FetchError(f"it came compressed as {coding}, unasked")
    # Inflated a step at a time, because a few kilobytes can hold gigabytes.
    inflater = None if coding in ("", "identity") else zlib.decompressobj(32 + zlib.MAX_WBITS)
    body, received = bytearray(), 0
    while wants(head) and (chunk := response.read1(1 << 16)):
        received += len(chunk)
        body += inflater.decompress(chunk, limit + 1 - len(body)) if inflater else chunk
        if max(len(body), received) > limit:
            raise TooLarge
    _left(deadline)
    if response.length or (inflater and received and not inflater.eof):
        raise FetchError("its reply is cut short")
    return bytes(body)


class _Transport(urllib.AbstractHTTPHandler):
    """Connects only to addresses that were checked, and hangs up at the deadline even if a server drips."""

    http_request = https_request = urllib.AbstractHTTPHandler.do_request_

    def __init__(self, addresses: Addresses | None, deadline: float, cleanup: ExitStack) -> None:
        super().__init__()
        self._addresses, self._deadline, self._cleanup = addresses, deadline, cleanup

    def http_open(self, request: urllib.Request) -> HTTPResponse:
        return self.do_open(partial(self._connection, HTTPConnection), request)

    def https_open(self, request: urllib.Request) -> HTTPResponse:
        return self.do_open(partial(self._connection, HTTPSConnection, context=_tls()), request)

    def _connection(self, kind: type[HTTPConnection], host: str, **options: Any) -> HTTPConnection:
        connection = kind(host, **options)
        assert hasattr(connection, "_create_connection"), "without this hook, no address would be checked"
        connection._create_connection = self._connect
        return connection

    def _connect(self, place: tuple[str, int], *_: object) -> socket.socket:
        host, port = place
        failure = OSError(f"{host} has no address")
        for address in self._addresses(host, port) if self._addresses else [host]:
            try:
                connected = socket.create_connection((address, port), min(_CONNECT_S, _left(self._deadline)))
            except OSError as error:
                failure = error
                continue
            connected.settimeout(None)
            twin = self._cleanup.enter_context(connected.dup())  # TLS takes the first one over.
            timer = threading.Timer(self._deadline - time.monotonic(), _hang_up, [twin])
            timer.daemon = True
            timer.start()
            self._cleanup.callback(timer.cancel)
            return connected
        raise failure


def _hang_up(connection: socket.socket) -> None:
    with suppress(OSError):
        connection.shutdown(socket.SHUT_RDWR)


def _left(deadline: float) -> float:
    if (seconds := deadline - time.monotonic()) <= 0:
        raise TooSlow from None
    return seconds


def _proxies() -> dict[str, str]:
    named = urllib.getproxies()
    for_all = named.get("all", "")
    return dict.fromkeys(("http", "https") if for_all.startswith("http") else (), for_all) | named


@cache
def _tls() -> ssl.SSLContext:
    """Some builds of Python find none of the system's certificates, so Mozilla's count too."""
    import certifi

    context = ssl.create_default_context()
    if not os.environ.get("SSL_CERT_FILE") and not os.environ.get("SSL_CERT_DIR"):
        context.load_verify_locations(certifi.where())
    return context
