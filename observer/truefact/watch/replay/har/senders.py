"""Where each request of a HAR came from, and why. It records no input, and only Playwright names frames.

So they are inferred: frames from headers, and causes from timings and stacks.
"""

import re
from dataclasses import dataclass, field

from truefact.chrome.wire import Stack
from truefact.watch.replay.har.chains import Chain
from truefact.watch.replay.har.format import HarEntry, HarLog, seconds_of
from truefact_rules.base.urls import origin_of
from truefact_rules.traffic.events import Source, Trigger, Witness

_DRIVERS = re.compile(r"playwright|puppeteer|chrome-har|selenium|browsermob|browserup|cypress", re.IGNORECASE)
_HANDLES_INPUT = re.compile(
    r"(?:^|[._]|on|handle)(?:click|submit|key(?:up|down|press)|drop)(?:handler)?$|discrete(?:event|updates)",
    re.I,
)
_AFTER_LOAD_S = 0.005
_MAX_PARENTS = 8


@dataclass(slots=True)
class _TabsFrames:
    name: str
    top: str = ""
    urls: dict[str, str] = field(default_factory=dict)
    """What each frame shows."""
    iframes: dict[str, str] = field(default_factory=dict)
    """The frame that a Referer names, by URL and by origin."""


class Senders:
    def __init__(self, log: HarLog, chains: list[Chain]) -> None:
        creator = log.creator.name or "" if log.creator else ""
        self.witness = Witness.ROBOT if _DRIVERS.search(creator) else Witness.PERSON
        self._tabs: dict[str, _TabsFrames] = {}
        self._loading: dict[str, tuple[float, float]] = {}
        documents: dict[str, list[HarEntry]] = {}
        for chain in chains:
            first = chain.hops[0]
            if chain.type == "Document" and first.request.destination in (None, "document"):
                documents.setdefault(first.pageref or "", []).append(first)
        for page in log.pages or ():
            loads, on_load = documents.get(page.id or ""), page.timings.on_load if page.timings else None
            if not loads or not on_load or on_load < 0 or (started := seconds_of(page.started)) is None:
                continue
            # To Playwright a page is a tab, and its timings are those of its last document.
            began = loads[-1].began if self.witness is Witness.ROBOT else started
            self._loading[page.id or ""] = began, started + on_load / 1000 + _AFTER_LOAD_S

    def trigger_of(self, entry: HarEntry) -> Trigger:
        stack = entry.initiator.stack if entry.initiator and not isinstance(entry.initiator, str) else None
        if _is_from_handler(stack):
            return Trigger.HANDLER
        if stack and stack.drivers_frame:
            return Trigger.DRIVER
        began, loaded = self._loading.get(entry.pageref or "", (0.0, 0.0))
        return Trigger.LOADING if began <= entry.began <= loaded else Trigger.UNKNOWN

    def source_of(self, chain: Chain) -> Source:
        """To be given each chain once, in the order in which they began."""
        entry = chain.hops[0]
        if chain.from_worker:
            return Source(target="worker", is_service_worker=True, page_url=_sender(entry))
        tab = self._tab(entry.pageref or "")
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

    def tab_of(self, page: str) -> str:
        return self._tab(page).name

    def _tab(self, page: str) -> _TabsFrames:
        """To Playwright a page is a tab. To DevTools and Firefox it is one load of their only tab."""
        key = page if page.startswith("page@") else ""
        return self._tabs.setdefault(key, _TabsFrames(f"tab-{len(self._tabs) + 1}"))

    def _frame_of(self, chain: Chain, tab: _TabsFrames) -> str:
        entry = chain.hops[0]
        is_iframe = entry.request.destination in ("iframe", "frame")
        if entry.frameref:
            if entry.request.destination == "document" or not (tab.top or is_iframe):
                tab.top = entry.frameref
            return entry.frameref
        if chain.type == "Document" and not is_iframe:
            return tab.top
        sender = _sender(entry)
        inner = tab.iframes.get(sender) or tab.iframes.get(origin_of(sender))
        return inner or (f"iframe-{chain.id}" if is_iframe else tab.top)


def _show(tab: _TabsFrames, frame: str, entry: HarEntry) -> None:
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


def _sender(entry: HarEntry) -> str:
    headers = entry.request.headers
    return next(
        (url for url in (headers.get("referer", ""), headers.get("origin", "")) if origin_of(url)), ""
    )


def _is_from_handler(stack: Stack | None) -> bool:
    """Through promises, but not through a timer, which may be a poll that a click once began."""
    for _ in range(_MAX_PARENTS):
        if stack is None or stack.description in ("setInterval", "setTimeout"):
            break
        if any(_HANDLES_INPUT.search(frame.function_name or "") for frame in stack.call_frames or ()):
            return True
        stack = stack.parent
    return False
