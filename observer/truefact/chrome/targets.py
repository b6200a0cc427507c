"""Which targets are followed, and whether each was heard from its start."""

from collections.abc import Callable
from functools import partial

import cdp.dom
import msgspec
import trio
from msgspec.structs import replace

from truefact.chrome import wire
from truefact.chrome.commands import Json, ping_target, raw
from truefact.chrome.connection import CdpError, Connection
from truefact.chrome.decoding import decode
from truefact.chrome.greeter import FRAMES, Greeter
from truefact.chrome.handover import Handover
from truefact.chrome.inputs import Inputs
from truefact.chrome.places import NOUNS
from truefact_rules.base.payload import MAX_BODY_BYTES
from truefact_rules.traffic.events import PageShown
from truefact_rules.traffic.outputs import Gap

ANSWER_TIMEOUT_S = 5.0


class Targets:
    """Each of `on_attach` hears of a new target, which may have resumed by then. `prepare` comes before."""

    def __init__(
        self,
        connection: Connection,
        on_gap: Callable[[Gap], None],
        on_page: Callable[[PageShown], None] | None,
    ) -> None:
        self.inputs = Inputs(connection)
        self.on_attach: list[Callable[[wire.Attached], None]] = []
        self.followed: dict[str, wire.TargetInfo] = {}
        greeter = Greeter(connection, self.inputs, self._on_enabled, self._on_followed, keeps=bool(on_page))
        self.prepare = greeter.prepare
        self._handover = Handover(connection, greeter, self._on_first_document)
        self.popups = self._handover.popups
        self._connection = connection
        self._on_gap = on_gap
        self._on_page = on_page
        self._parents: dict[str, str] = {}
        self._unready: dict[str, wire.TargetInfo] = {}
        self._all_ready = trio.Event()
        self._starting = True

    async def start(self) -> None:
        """Returns once every target that is open already has answered, or has become a gap."""
        deadline = trio.current_time() + ANSWER_TIMEOUT_S
        await self._handover.start()
        with trio.move_on_at(max(deadline, trio.current_time() + ANSWER_TIMEOUT_S / 2)):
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
            self._detach(decode(wire.Detached, params).session_id)
        elif method == "Target.targetInfoChanged":
            changed = decode(wire.InfoChanged, params).target_info
            for child, info in self.followed.items():
                if info.target_id == changed.target_id and info.type == wire.PRERENDER:
                    self.followed[child] = replace(changed, type=changed.kind)
        elif method == "Inspector.targetCrashed":  # Also a service worker at rest: neither can write.
            self._ready(session)

    def _attach(self, parent: str, attached: wire.Attached) -> None:
        session, info = attached.session_id, attached.target_info
        self._parents[session] = parent
        # A paused target cannot write before it has heard us. One that is running already can.
        if self._starting and not attached.waiting_for_debugger:
            self._unready[session] = info
        self.followed[session] = replace(info, type=info.kind)
        for listener in self.on_attach:
            listener(replace(attached, target_info=self.followed[session]))

    def _detach(self, session: str) -> None:
        """Its children go with it, and Chrome does not always say so."""
        self.followed.pop(session, None)
        self._parents.pop(session, None)
        for child in [child for child, parent in self._parents.items() if parent == session]:
            self._detach(child)
            self._connection.abandon(child)

    def _on_enabled(self, attached: wire.Attached, result: Json | CdpError) -> None:
        if isinstance(result, CdpError) and not result.target_gone and attached.session_id in self._parents:
            why = f"a {_noun(attached.target_info)} refused to be observed: {result}"
            self._on_gap(Gap("unresponsive-target", why, attached.target_info.url))

    def _on_first_document(self, document: Json | CdpError) -> None:
        """Chrome cannot pause a tab that another client sends somewhere as it creates it."""
        root = {} if isinstance(document, CdpError) else document.get("root", {})
        if root.get("childNodeCount") and (url := root.get("documentURL", "")).startswith("http"):
            self._on_gap(Gap("attached-late", "a new tab had begun loading before watch could listen", url))

    def _on_followed(self, attached: wire.Attached, _: Json | CdpError) -> None:
        session, info = attached.session_id, attached.target_info
        loaded_already = (
            info.type in FRAMES and not attached.waiting_for_debugger and info.url.startswith("http")
        )
        if self._on_page and loaded_already:
            self._connection.send(
                raw("DOM.getDocument", depth=0), session, partial(self._read_dom, session, info)
            )
        elif session in self._unready:
            # Unlike auto-attach, this is answered by the target's own process, after Network.enable.
            self._connection.send(ping_target(), session, lambda _: self._ready(session))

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
