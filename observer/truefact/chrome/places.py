"""Which tab, frame and page each session's requests belong to."""

from dataclasses import dataclass

from truefact.chrome.wire import Attached
from truefact_rules.base.recent import Recent
from truefact_rules.base.urls import origin_of
from truefact_rules.network.events import Source

NOUNS = {"page": "tab", "iframe": "frame"}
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


class Places:
    def __init__(self) -> None:
        self.sessions: dict[str, AttachedTarget] = {}
        self._frame_urls: Recent[str, str] = Recent(1024)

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
        target = self.sessions[attached.session_id] = AttachedTarget(
            info.target_id, info.type, info.url, tab, parent_session
        )
        return target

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
        tab.top_frame = tab.top_frame or frame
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
