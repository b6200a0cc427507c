"""Which tab, page and frame each request of a HAR came from. Mostly inferred: only Playwright says."""

from dataclasses import dataclass, field

from truefact.watch.replay.har_chains import Chain
from truefact.watch.replay.har_format import Entry
from truefact_rules.base.urls import origin_of
from truefact_rules.network.events import Source


@dataclass(slots=True)
class _Tab:
    name: str
    top: str = ""
    urls: dict[str, str] = field(default_factory=dict)
    """What each frame shows."""
    iframes: dict[str, str] = field(default_factory=dict)
    """The frame that a Referer names, by URL and by origin."""


class Frames:
    """To be given each chain once, in the order in which they began."""

    def __init__(self) -> None:
        self._tabs: dict[str, _Tab] = {}

    def source_of(self, chain: Chain) -> Source:
        entry = chain.hops[0]
        if chain.from_worker:
            return Source(target="worker", is_service_worker=True, page_url=_sender(entry))
        # To Playwright a page is a tab. To DevTools and Firefox it is one load of their only tab.
        page = entry.pageref if entry.pageref and entry.pageref.startswith("page@") else ""
        tab = self._tabs.setdefault(page, _Tab(f"tab-{len(self._tabs) + 1}"))
        frame = self._frame_of(chain, tab)
        is_top, page_url = frame == tab.top, tab.urls.get(tab.top, "")
        sender = _sender(entry)
        if is_top and chain.type != "Document" and sender and origin_of(sender) != origin_of(page_url):
            page_url = sender  # Its page loaded before the capture began, or in a tab that is not told apart.
        source = Source(
            tab=tab.name,
            frame=f"{tab.name}/{frame}",
            target=tab.name,
            page_url=page_url,
            frame_url=page_url if is_top else tab.urls.get(frame, sender),
            is_top_frame=is_top,
        )
        if chain.type == "Document":
            _show(tab, frame, chain.hops[-1])
        return source

    def _frame_of(self, chain: Chain, tab: _Tab) -> str:
        entry = chain.hops[0]
        destination = entry.request.headers.get("sec-fetch-dest")
        is_iframe = destination in ("iframe", "frame")
        if entry.frameref:
            if destination == "document" or not (tab.top or is_iframe):
                tab.top = entry.frameref
            return entry.frameref
        if chain.type == "Document" and not is_iframe:
            return tab.top
        sender = _sender(entry)
        inner = tab.iframes.get(sender) or tab.iframes.get(origin_of(sender))
        return inner or (f"iframe-{chain.id}" if is_iframe else tab.top)


def _show(tab: _Tab, frame: str, entry: Entry) -> None:
    headers, url = entry.reply.headers, entry.request.url
    if entry.status in (0, 204, 205) or headers.get("content-disposition", "").startswith("attachment"):
        return  # The frame stays where it was.
    if frame == tab.top:
        tab.urls.clear()
        tab.iframes.clear()
    elif origin_of(url) != origin_of(tab.urls.get(tab.top, "")):
        tab.iframes[origin_of(url)] = frame
    elif url != tab.urls.get(tab.top):
        tab.iframes[url] = frame
    tab.urls[frame] = url


def _sender(entry: Entry) -> str:
    headers = entry.request.headers
    return next(
        (url for url in (headers.get("referer", ""), headers.get("origin", "")) if origin_of(url)), ""
    )
