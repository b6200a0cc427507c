"""A HAR lists apart each hop of a redirect, each preflight, and a service worker's copy. This joins them."""

from collections import defaultdict, deque
from dataclasses import dataclass

from truefact.watch.replay.har.format import HarEntry
from truefact_rules.base.urls import origin_of, resolve
from truefact_rules.traffic.events import Responder
from truefact_rules.traffic.exchange import REDIRECTS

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
    hops: list[HarEntry]
    preflight: HarEntry | None = None
    from_worker: bool = False
    responder: Responder = Responder.SERVER
    same_reply_as: "Chain | None" = None


def chains_of(entries: list[HarEntry], worker_origins: set[str]) -> list[Chain]:
    chains: list[Chain] = []
    expected: defaultdict[tuple[str, str, str | None], deque[Chain]] = defaultdict(deque)
    latest: dict[tuple[str, str], Chain] = {}
    preflights: dict[tuple[str, str], HarEntry] = {}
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
    _mark_workers(chains, worker_origins)
    return chains


def resource_type(entry: HarEntry) -> str:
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
    destination = request.destination
    if request.method == "GET" and "script" in (
        entry.resource_type or destination or entry.reply.content_type
    ):
        return "Script"
    if destination in ("document", "iframe", "frame"):
        return "Document"
    if entry.resource_type or destination not in (None, "empty"):
        return "Other"
    return "Document" if not destination and _navigates(entry) else "Fetch"


def _navigates(entry: HarEntry) -> bool:
    """For plain HTTP, over which browsers send no Sec-Fetch headers."""
    headers = entry.request.headers
    if "x-requested-with" in headers:
        return False
    if "accept" in headers:
        return "upgrade-insecure-requests" in headers or "xhtml+xml,application/xml" in headers["accept"]
    leads_to_page = entry.status in REDIRECTS or "html" in entry.reply.content_type
    is_form = entry.request.method == "POST" and headers.get("content-type", "").startswith(_FORM_TYPES)
    return leads_to_page and (is_form or entry.request.method == "GET")


def _redirected_here(waiting: deque[Chain] | None, entry: HarEntry) -> Chain | None:
    while waiting and waiting[0].hops[-1].ended + _FOLLOWS_WITHIN_S < entry.began:
        waiting.popleft()
    # A script may hold a redirect back, and then send the page there.
    if waiting and waiting[0].hops[-1].resource_type == entry.resource_type:
        return waiting.popleft()
    return None


def _mark_workers(chains: list[Chain], worker_origins: set[str]) -> None:
    """DevTools marks the page's request, and Playwright marks the worker's copy."""
    latest: dict[tuple[str, str], Chain] = {}
    for chain in chains:
        first = chain.hops[0]
        key = first.request.method, first.request.url
        page = latest.pop(key, None)
        if page and first.began > page.hops[-1].ended:
            page = None
        was_handed_over = page is not None and page.responder is not Responder.SERVER
        chain.from_worker = bool(first.worker) or (was_handed_over and first.reply.via_worker is False)
        if not chain.from_worker:
            chain.responder = _responder(chain, worker_origins)
            latest[key] = chain
        elif page:
            _pair(page, chain)


def _responder(chain: Chain, worker_origins: set[str]) -> Responder:
    last = chain.hops[-1]
    if last.is_mock:
        return Responder.MOCK
    if last.reply.via_worker or last.fetch_type == "Service Worker":
        relayed = last.reply.via_worker and last.reply.worker_source in ("network", None)
        return Responder.WORKER_RELAY if relayed else Responder.WORKER_ALONE
    off_the_wire = last.reply.transfer_size == 0 and not last.server_address
    has_worker = origin_of(last.request.headers.get("referer", last.request.url)) in worker_origins
    return Responder.WORKER_ALONE if off_the_wire and has_worker else Responder.SERVER


def _pair(page: Chain, worker: Chain) -> None:
    """Both tools keep a relayed body on one side only."""
    shown = page.hops[-1]
    if page.responder is Responder.SERVER and not shown.server_address:
        page.responder = Responder.WORKER_ALONE  # So the worker's copy is the one that is judged.
    if shown.status == worker.hops[-1].status and shown.reply.worker_source in ("network", None):
        page.same_reply_as, worker.same_reply_as = worker, page
