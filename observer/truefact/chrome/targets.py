"""Following every target without ever leaving one paused."""

from collections.abc import Callable
from functools import partial

import cdp.dom
import cdp.runtime
import cdp.target
import msgspec
import trio

from truefact.chrome import wire
from truefact.chrome.commands import Json, auto_attach, enable_network, raw
from truefact.chrome.connection import CdpError, Connection
from truefact.chrome.decoding import decode
from truefact.chrome.inputs import Inputs
from truefact.chrome.places import NOUNS
from truefact_rules.base.payload import MAX_BODY_BYTES
from truefact_rules.network.events import PageShown
from truefact_rules.network.outputs import Gap

ANSWER_TIMEOUT_S = 5.0
_FRAMES = ("page", "iframe", "webview", "background_page")
_SENDS_REQUESTS = (*_FRAMES, "worker", "shared_worker", "service_worker")


class Targets:
    """Commands to a new target go out together, with no wait between them, so that none holds up another.

    Each of `on_attach` is called with a new target before it resumes, and may only queue commands.
    """

    def __init__(
        self,
        connection: Connection,
        on_gap: Callable[[Gap], None],
        on_page: Callable[[PageShown], None] | None,
    ) -> None:
        self.inputs = Inputs(connection)
        self.on_attach: list[Callable[[wire.Attached], None]] = []
        self.followed: dict[str, wire.TargetInfo] = {}
        self._connection = connection
        self._on_gap = on_gap
        self._on_page = on_page
        self._unready: dict[str, wire.TargetInfo] = {}
        self._all_ready = trio.Event()
        self._starting = True

    async def start(self) -> None:
        """Returns once every target that is open already has answered, or has become a gap."""
        await self._connection.call(auto_attach())
        with trio.move_on_after(ANSWER_TIMEOUT_S):
            while self._unready:
                self._all_ready = trio.Event()
                await self._all_ready.wait()
        self._starting = False
        for info in self._unready.values():
            why = f"a {_noun(info)} does not answer, so its writes are not seen until it does"
            self._on_gap(Gap("unresponsive-target", why, info.url))
        self._unready.clear()

    def on_event(self, method: str, session: str, params: msgspec.Raw) -> None:
        if method == "Log.entryAdded":
            self.inputs.count_report(session)
        elif method == "Target.attachedToTarget":
            self._attach(session, decode(wire.Attached, params))
        elif method == "Target.detachedFromTarget":
            self.followed.pop(decode(wire.Detached, params).session_id, None)
        elif method == "Inspector.targetCrashed":  # Also a service worker at rest: neither can write.
            self._ready(session)
        elif method == "Inspector.targetReloadedAfterCrash":  # A restarted worker waits for us again.
            self._connection.send(cdp.runtime.run_if_waiting_for_debugger(), session)

    def _attach(self, parent: str, attached: wire.Attached) -> None:
        send, session, info = self._connection.send, attached.session_id, attached.target_info
        is_twice = any(known.target_id == info.target_id for known in self.followed.values())
        if info.type not in _SENDS_REQUESTS or (is_twice and info.type not in _FRAMES):
            send(cdp.runtime.run_if_waiting_for_debugger(), session)
            send(cdp.target.detach_from_target(cdp.target.SessionID(session)), parent)
            return
        self.followed[session] = info
        # A paused target cannot write before it has heard us. One that is running already can.
        if self._starting and not attached.waiting_for_debugger:
            self._unready[session] = info
        send(
            enable_network(keep_bodies=self._on_page is not None), session, partial(self._on_enabled, session)
        )
        if info.type in _FRAMES:
            self.inputs.listen(session)
        # Each tab would bring its own copy of a service worker; the browser's one copy is enough.
        send(auto_attach(skip=("service_worker",)), session, partial(self._on_followed, attached))
        try:
            for prepare in self.on_attach:
                prepare(attached)
        finally:
            send(cdp.runtime.run_if_waiting_for_debugger(), session)

    def _on_enabled(self, session: str, result: Json | CdpError) -> None:
        if isinstance(result, CdpError) and not result.target_gone and (info := self.followed.get(session)):
            self._on_gap(
                Gap("unresponsive-target", f"a {_noun(info)} refused to be observed: {result}", info.url)
            )

    def _on_followed(self, attached: wire.Attached, _: Json | CdpError) -> None:
        session, info = attached.session_id, attached.target_info
        loaded_already = (
            info.type in _FRAMES and not attached.waiting_for_debugger and info.url.startswith("http")
        )
        if self._on_page and loaded_already:
            self._connection.send(
                raw("DOM.getDocument", depth=0), session, partial(self._read_dom, session, info)
            )
        else:  # Unlike auto-attach, this is answered by the target's own process, after Network.enable.
            self._connection.send(raw("Runtime.getIsolateId"), session, lambda _: self._ready(session))

    def _read_dom(self, session: str, info: wire.TargetInfo, document: Json | CdpError) -> None:
        """The page's HTML is long gone, so its DOM stands in as the page that a form came from."""

        def got(html: str | CdpError) -> None:
            if self._on_page and isinstance(html, str) and len(html) <= 2 * MAX_BODY_BYTES:
                self._on_page(PageShown(info.target_id, info.url, html.encode()))
            self._ready(session)

        if isinstance(document, CdpError):
            self._ready(session)
            return
        root = cdp.dom.BackendNodeId(document["root"]["backendNodeId"])
        self._connection.send(cdp.dom.get_outer_html(backend_node_id=root), session, got)
        self._connection.send(cdp.dom.disable(), session)

    def _ready(self, session: str) -> None:
        if self._unready.pop(session, None) and not self._unready:
            self._all_ready.set()


def _noun(info: wire.TargetInfo) -> str:
    return NOUNS.get(info.type, info.type.replace("_", " "))
