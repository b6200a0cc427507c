"""Service workers in a HAR. DevTools marks the page's request, and Playwright marks the worker's copy."""

from truefact.watch.replay.har_chains import Chain
from truefact_rules.base.urls import origin_of
from truefact_rules.network.events import Responder


def mark_workers(chains: list[Chain], worker_origins: set[str]) -> None:
    """`chains` are in the order in which they began."""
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
