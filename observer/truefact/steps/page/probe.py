"""A declared GET, made by the browser with the page's credentials, and only within the scope's origins."""

import base64
from collections.abc import Sequence

import msgspec
from msgspec.structs import replace

from truefact.chrome.connection import CdpError
from truefact.steps.page.reader import Reader
from truefact.steps.page.world import World
from truefact_rules.base.payload import MAX_BODY_BYTES
from truefact_rules.base.text import text_of
from truefact_rules.base.urls import host_of, origin_of, resolve
from truefact_rules.steps.expect import DENIED, ProbeReply, StepExpectation
from truefact_rules.traffic.scope import is_named

_TIMEOUT_MS = 4000
_HEADERS_UNSENT = "it could not be sent with its headers: CORS, a service worker or the network is in the way"


def probe_url(get: str, pages: Sequence[str]) -> str:
    """A relative one is taken from the first of `pages` that is on the web."""
    return resolve(next((url for url in pages if url.startswith("http")), ""), get)


async def probe(reader: Reader, tab: str, expectation: StepExpectation, pages: Sequence[str]) -> ProbeReply:
    """`pages` are the tab's addresses before and after the step."""
    url, headers = probe_url(expectation.get, pages), dict(expectation.headers)
    if not url.lower().startswith(("http://", "https://")) or "\\" in url.partition("?")[0]:
        return ProbeReply(problem="it is not an http(s) address")
    pages_own = reader.traffic.authorizations.get((tab, origin_of(url)), "")
    is_in_scope = origin_of(url) in map(origin_of, pages) or is_named(
        url, reader.observer.settings.api_origins
    )
    if not (is_in_scope or pages_own):
        return ProbeReply(problem=f"it is out of scope; add --api-origins {host_of(url)}")
    is_borrowed = bool(pages_own) and "authorization" not in headers and expectation.status not in DENIED
    if is_borrowed:
        headers["authorization"] = pages_own
    try:
        world = await reader.top_world(tab)
        # Only fetch() tells of a redirect, such as one to sign-in, so it is tried first.
        fetched = await world.call("probe", url, headers, MAX_BODY_BYTES, _TIMEOUT_MS)
        if fetched:
            return replace(msgspec.convert(fetched, ProbeReply), is_borrowed=is_borrowed)
        return ProbeReply(problem=_HEADERS_UNSENT) if expectation.headers else await _load(world, url)
    except CdpError:
        return ProbeReply(problem="it did not answer")


async def _load(world: World, url: str) -> ProbeReply:
    options = {"disableCache": True, "includeCredentials": True}
    loaded = await world.command("Network.loadNetworkResource", frameId=world.frame, url=url, options=options)
    resource = loaded["resource"]
    status = int(resource.get("httpStatusCode", 0))
    if not status:
        return ProbeReply(
            problem=f"it is unreachable: {resource.get('netErrorName', '').removeprefix('net::')}"
        )
    body, ended = b"", "stream" not in resource
    while not ended and len(body) <= MAX_BODY_BYTES:
        chunk = await world.command("IO.read", handle=resource["stream"], size=MAX_BODY_BYTES)
        body += base64.b64decode(chunk["data"]) if chunk.get("base64Encoded") else chunk["data"].encode()
        ended = chunk["eof"]
    if "stream" in resource:
        await world.command("IO.close", handle=resource["stream"])
    # Chrome keeps back the body of an error, so nothing shows that a text is not in it.
    cut = not ended or "stream" not in resource
    return ProbeReply(status, text_of(body), cut=cut, may_be_redirected=True)
