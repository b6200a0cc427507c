"""A HAR lists each hop of a redirect, and each preflight, apart. This joins them up again."""

from collections import defaultdict, deque
from dataclasses import dataclass

from truefact.watch.replay.har_format import Entry
from truefact_rules.base.urls import resolve
from truefact_rules.network.events import Responder
from truefact_rules.network.exchange import REDIRECTS

# A browser follows a redirect at once. A later visit to the same URL is a new request.
_FOLLOWS_WITHIN_S = 5.0

_TYPES = {
    "document": "Document",
    "xhr": "XHR",
    "fetch": "Fetch",
    "ping": "Ping",
    "beacon": "Ping",
    "preflight": "Preflight",
    "websocket": "WebSocket",
    "eventsource": "Fetch",
    "csp-violation-report": "CSPViolationReport",
    "cspreport": "CSPViolationReport",
    "cspviolationreport": "CSPViolationReport",
}
_TYPES_BY_CONTENT = {"text/ping": "Ping", "application/csp-report": "CSPViolationReport"}
_FORM_TYPES = ("application/x-www-form-urlencoded", "multipart/form-data")


@dataclass(slots=True)
class Chain:
    """One request as Chrome would report it."""

    id: str
    type: str
    hops: list[Entry]
    preflight: Entry | None = None
    from_worker: bool = False
    responder: Responder = Responder.SERVER
    same_reply_as: "Chain | None" = None


def chains_of(entries: list[Entry]) -> list[Chain]:
    chains: list[Chain] = []
    expected: defaultdict[tuple[str, str, str | None], deque[Chain]] = defaultdict(deque)
    latest: dict[tuple[str, str], Chain] = {}
    preflights: dict[tuple[str, str], Entry] = {}
    for entry in sorted(entries, key=lambda entry: entry.began):
        kind, method, url = resource_type(entry), entry.request.method, entry.request.url.partition("#")[0]
        if kind == "Preflight":
            # DevTools and Firefox list it after the request that it asks about; a proxy sees it first.
            asked = entry.request.headers.get("access-control-request-method", ""), url
            if (chain := latest.get(asked)) and not chain.hops[-1].status and not chain.preflight:
                chain.preflight = entry
            else:
                preflights[asked] = entry
            continue
        if chain := _redirected_here(expected.get((method, url, entry.frameref)), entry):
            chain.hops.append(entry)
        else:
            chain = Chain(str(len(chains)), kind, [entry], preflights.pop((method, url), None))
            chains.append(chain)
        latest[method, url] = chain
        if entry.status in REDIRECTS and (
            target := entry.reply.headers.get("location") or entry.reply.redirect_url
        ):
            keeps_method = entry.status in (307, 308) or (entry.status != 303 and method != "POST")
            expected[method if keeps_method else "GET", resolve(url, target), entry.frameref].append(chain)
    return chains


def resource_type(entry: Entry) -> str:
    """Chrome's name for it. Firefox and proxies give none, so there the request's headers tell."""
    request, headers = entry.request, entry.request.headers
    if request.method == "OPTIONS" and "access-control-request-method" in headers:
        return "Preflight"
    if request.url.startswith(("ws:", "wss:")) or entry.status == 101 or entry.socket_messages:
        return "WebSocket"
    if named := _TYPES.get((entry.resource_type or "").lower()):
        return named
    if named := _TYPES_BY_CONTENT.get(headers.get("content-type", "")):
        return named
    destination = headers.get("sec-fetch-dest")
    if request.method == "GET" and "script" in (entry.resource_type or destination or _media_type(entry)):
        return "Script"
    if destination in ("document", "iframe", "frame"):
        return "Document"
    if entry.resource_type or destination not in (None, "empty"):
        return "Other"
    return "Document" if not destination and _navigates(entry) else "Fetch"


def _media_type(entry: Entry) -> str:
    return entry.reply.headers.get("content-type", "")


def _navigates(entry: Entry) -> bool:
    """For plain HTTP, over which browsers send no Sec-Fetch headers."""
    headers = entry.request.headers
    if "x-requested-with" in headers:
        return False
    if "accept" in headers:
        return "upgrade-insecure-requests" in headers or "xhtml+xml,application/xml" in headers["accept"]
    leads_to_page = entry.status in REDIRECTS or "html" in _media_type(entry)
    is_form = entry.request.method == "POST" and headers.get("content-type", "").startswith(_FORM_TYPES)
    return leads_to_page and (is_form or entry.request.method == "GET")


def _redirected_here(waiting: deque[Chain] | None, entry: Entry) -> Chain | None:
    while waiting and waiting[0].hops[-1].ended + _FOLLOWS_WITHIN_S < entry.began:
        waiting.popleft()
    # A script may hold a redirect back, and then send the page there.
    if waiting and waiting[0].hops[-1].resource_type == entry.resource_type:
        return waiting.popleft()
    return None
