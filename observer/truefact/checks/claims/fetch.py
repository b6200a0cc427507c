"""One GET, within limits of size, time and redirects."""

import ssl
import zlib
from collections.abc import Callable, Mapping
from functools import cache
from urllib.parse import urlsplit

import httpx
import trio
from msgspec import Struct

from truefact.base.errors import TrueFactError
from truefact.base.version import VERSION
from truefact.checks.claims.access import Access, public_addresses
from truefact.checks.claims.document import not_text, too_large

MAX_REDIRECTS = 10
# A reply that has dripped for this long, this slowly, is a stream and not a page.
_DRIP_S, _DRIP_BYTES_PER_S = 5, 8000
_LOOPBACK = ("all://localhost", "all://127.0.0.1", "all://[::1]")


class Reply(Struct, frozen=True):
    url: str
    status: int
    media_type: str
    charset: str | None
    body: bytes


class _PublicOnly(httpx.AsyncHTTPTransport):
    """Checks where each request would go, and connects to the very address that it checked."""

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        host = request.url.raw_host.decode()
        *others, last = await public_addresses(host, request.url.port or 0)

        def to(address: str) -> httpx.Request:
            extensions = {**request.extensions, "sni_hostname": host}
            url = request.url.copy_with(host=address)
            return httpx.Request(request.method, url, headers=request.headers, extensions=extensions)

        for address in others:
            try:
                return await super().handle_async_request(to(address))
            except (httpx.ConnectError, httpx.ConnectTimeout):
                continue
        return await super().handle_async_request(to(last))


@cache
def _tls() -> ssl.SSLContext:
    return httpx.create_ssl_context()


def _client(access: Access) -> httpx.AsyncClient:
    headers = {"User-Agent": f"Mozilla/5.0 (compatible; TrueFact/{VERSION})", "Accept-Encoding": "gzip"}
    timeout = httpx.Timeout(None, connect=8)
    if access.private:  # Proxy variables apply, but never to loopback.
        return httpx.AsyncClient(
            headers=headers, timeout=timeout, verify=_tls(), mounts=dict.fromkeys(_LOOPBACK)
        )
    # A kept connection would be shared by every name with that address, whatever its certificate.
    transport = _PublicOnly(verify=_tls(), limits=httpx.Limits(max_keepalive_connections=0))
    return httpx.AsyncClient(headers=headers, timeout=timeout, transport=transport)


async def fetch(
    url: str,
    access: Access,
    *,
    accepts: Callable[[str], bool],
    max_bytes: int,
    timeout: float,
    headers: Mapping[str, str] | None = None,
    follow: bool = True,
) -> Reply:
    """`accepts` is asked about the media type before any of the body is read."""
    shown = without_credentials(url)
    try:
        with trio.fail_after(timeout):
            if not urlsplit(url).hostname:
                raise ValueError("it names no host")
            async with _client(access) as client:
                request = client.build_request("GET", url, headers=headers)
                for _ in range(MAX_REDIRECTS + 1):
                    _check_scheme(request, shown)
                    response = await client.send(request, stream=True)
                    try:
                        if not (follow and response.next_request):
                            return await _read(response, accepts, max_bytes)
                        request = response.next_request
                    finally:
                        await response.aclose()
    except trio.TooSlowError:
        raise TrueFactError(
            f"{shown} did not finish its reply in {timeout:g} s", "Check the address, or raise --timeout."
        ) from None
    except (httpx.InvalidURL, ValueError, OverflowError) as error:
        raise TrueFactError(f"{shown} is not a usable URL: {error}", "Check the address.") from None
    except (httpx.HTTPError, ssl.SSLError, zlib.error) as error:
        raise TrueFactError(
            f"cannot fetch {shown}: {str(error) or type(error).__name__}",
            "Check the address, and that the server is up.",
        ) from None
    raise TrueFactError(
        f"{shown} is a redirect loop: it redirected more than {MAX_REDIRECTS} times",
        "If it needs signing in, open it in Chrome and use --port.",
    )


def _check_scheme(request: httpx.Request, shown: str) -> None:
    if request.url.scheme not in ("http", "https"):
        raise TrueFactError(
            f"{shown} redirects to a {request.url.scheme}: address, which is refused",
            "Only http and https are followed.",
        )
    if not 0 < (request.url.port or 80) < 65536:
        raise ValueError("its port is out of range")


def without_credentials(url: str) -> str:
    scheme, slashes, rest = url.partition("://")
    host, slash, path = rest.partition("/")
    return scheme + slashes + host.rpartition("@")[2] + slash + path


async def _read(response: httpx.Response, accepts: Callable[[str], bool], max_bytes: int) -> Reply:
    url = without_credentials(str(response.url))
    media_type = response.headers.get("content-type", "").partition(";")[0].strip().lower()
    if not accepts(media_type):
        raise not_text(url, media_type)
    declared = response.headers.get("content-length", "")
    if declared.isdecimal() and int(declared) > max_bytes:
        raise too_large(url, max_bytes)
    coding = response.headers.get("content-encoding", "identity").lower()
    if coding not in ("identity", "gzip", "x-gzip", "deflate", ""):
        raise TrueFactError(
            f"{url} came compressed as {coding}, unasked", "Open it in Chrome and use --port."
        )
    # Inflated here, a step at a time, because a few kilobytes can hold gigabytes.
    inflater = None if coding in ("identity", "") else zlib.decompressobj(32 + zlib.MAX_WBITS)
    body, received, began = bytearray(), 0, trio.current_time()
    async for chunk in response.aiter_raw():
        received += len(chunk)
        body += inflater.decompress(chunk, max_bytes + 1 - len(body)) if inflater else chunk
        if max(len(body), received) > max_bytes:
            raise too_large(url, max_bytes)
        elapsed = trio.current_time() - began
        if elapsed > _DRIP_S and received < elapsed * _DRIP_BYTES_PER_S and not declared:
            raise TrueFactError(f"{url} keeps sending and does not end", "Give a page, not a stream.")
    if inflater and received and not inflater.eof:
        raise zlib.error("its compressed reply is cut short")
    return Reply(url, response.status_code, media_type, response.charset_encoding, bytes(body))
