"""Which tab, frame and page each session's requests belong to."""

import math
from dataclasses import dataclass

from truefact.chrome.wire import PRERENDER, Attached, TargetInfo
from truefact_rules.base.recent import Recent
from truefact_rules.base.urls import origin_of
from truefact_rules.traffic.events import Source

NOUNS = {"page": "tab", "iframe": "frame", PRERENDER: "prerendered page"}
_OWN_ORIGIN = ("service_worker", "shared_worker")


@dataclass(slots=True)
class Tab:
    id: str
    top_frame: str
    """Empty until it is seen, in a recording that has no Target events."""
    url: str
    context: str = ""
    is_popup: bool = False


@dataclass(slots=True)
class AttachedTarget:
    id: str
    type: str
    url: str
    tab: Tab
    parent_session: str = ""
    tells_inputs: bool = False
    heard_since: float = 0.0
    """By Chrome's timestamps. For one that was running already, that of the first request heard to start."""


class Places:
    def __init__(self) -> None:
        self.sessions: dict[str, AttachedTarget] = {}
        self._frame_urls: Recent[str, str] = Recent(1024)
        self._top_frames: Recent[str, None] = Recent(1024)

    def attach(self, parent_session: str, attached: Attached) -> AttachedTarget:
        info = attached.target_info
        parent = self.sessions.get(parent_session)
        if parent and info.type in ("iframe", "worker"):
            tab = parent.tab
        else:
            # A popup that its opener writes into stays at about:blank, with the opener's origin.
            opener = next((each for each in self.sessions.values() if each.id == info.opener_id), None)
            tab = Tab(
                info.target_id,
                info.target_id,
                opener.tab.url if opener and not origin_of(info.url) else info.url,
                info.browser_context_id,
                bool(info.opener_id),
            )
        self._frame_urls.put(info.target_id, info.url)
        if info.type == "page":
            self._top_frames.put(info.target_id, None)
        is_new = attached.waiting_for_debugger
        target = self.sessions[attached.session_id] = AttachedTarget(
            info.target_id, info.kind, info.url, tab, parent_session, heard_since=0.0 if is_new else math.inf
        )
        return target

    def change(self, info: TargetInfo) -> None:
        for target in self.sessions.values():
            if target.id == info.target_id and target.type == PRERENDER:
                target.type = info.kind

    def detach(self, session: str) -> list[AttachedTarget]:
        """Its children go with it, and Chrome does not always say so."""
        target = self.sessions.pop(session, None)
        if target is None:
            return []
        children = [child for child, each in self.sessions.items() if each.parent_session == session]
        return [target, *(gone for child in children for gone in self.detach(child))]

    def shows(self, session: str, frame: str, url: str) -> None:
        if not origin_of(url):
            return
        tab = self.target(session).tab
        self._frame_urls.put(frame, url)
        if frame and frame == tab.top_frame:
            tab.url = url

    def source(self, session: str, frame: str = "", document_url: str = "") -> Source:
        """`document_url` is that of the document that sent the request, where the event tells it."""
        target = self.target(session)
        tab = target.tab
        # Going back from a page that was prerendered restores a frame of the target that it replaced.
        if not tab.top_frame or (target.type == "page" and frame in self._top_frames):
            tab.top_frame = frame
        if target.type in _OWN_ORIGIN:
            tab.url = tab.url or document_url
        elif frame:
            self.shows(session, frame, document_url)
        elif not tab.url:
            tab.url = document_url
        frame = frame or target.id
        return Source(
            context=tab.context,
            tab=tab.id,
            frame=frame,
            target=target.id,
            page_url=tab.url,
            frame_url=self._frame_urls.get(frame, ""),
            is_top_frame=frame == tab.top_frame,
            is_popup=tab.is_popup,
            is_worker=target.type.endswith("worker"),
            is_service_worker=target.type == "service_worker",
        )

    def target(self, session: str) -> AttachedTarget:
        if session not in self.sessions:
            self.sessions[session] = AttachedTarget(session, "page", "", Tab(session, "", ""))
        return self.sessions[session]
