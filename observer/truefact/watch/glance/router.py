"""Handing each event to the part that follows it. A fault in any of them costs no verdict of the wire."""

from collections.abc import Callable, Iterable
from functools import wraps
from typing import Concatenate, ParamSpec

import msgspec
import trio

from truefact.chrome import wire
from truefact.chrome.connection import Connection
from truefact.chrome.decoding import decode
from truefact.chrome.places import Places
from truefact.watch.glance.deeds import Deeds
from truefact.watch.glance.frames import SentFrames
from truefact.watch.glance.presses import UnsentPresses
from truefact.watch.glance.requests import SentRequests
from truefact_rules.network import events
from truefact_rules.network.engine import Engine
from truefact_rules.network.outputs import Finding, Output
from truefact_rules.network.settings import Settings
from truefact_rules.page import links
from truefact_rules.page.answers import PROMPT_S

P = ParamSpec("P")

_FLUSH_S = 2.0


def _guarded(
    method: Callable[Concatenate["Glance", P], None],
) -> Callable[Concatenate["Glance", P], None]:
    @wraps(method)
    def guarded(glance: "Glance", /, *arguments: P.args, **options: P.kwargs) -> None:
        try:
            if glance.is_on:
                method(glance, *arguments, **options)
        except Exception as error:
            glance._deeds.fail(error)

    return guarded


class Glance:
    def __init__(
        self,
        connection: Connection,
        engine: Engine,
        places: Places,
        deliver: Callable[[Iterable[Output]], None],
        settings: Settings,
    ) -> None:
        self.is_on = settings.read_bodies
        self._deeds = deeds = Deeds(connection, engine, places, deliver)
        self._presses = presses = UnsentPresses(deeds)
        self._requests = SentRequests(deeds, presses, engine)
        self._frames = SentFrames(deeds, presses, engine, settings)
        self.handlers: dict[str, Callable[[str, msgspec.Raw], None]] = {
            "Network.requestWillBeSent": self._on_request,
            "Network.responseReceived": self._requests.on_response,
            "Network.loadingFailed": self._requests.on_failure,
            "Network.webSocketFrameReceived": lambda _, params: self._frames.received(params),
            "Network.webSocketHandshakeResponseReceived": self._on_socket_opened,
            "Target.attachedToTarget": self._on_attached,
            "Target.detachedFromTarget": self._on_detached,
        }
        """The methods that `on_message` takes. Most events are none of them."""

    def start(self, nursery: trio.Nursery) -> None:
        self._deeds.nursery = nursery

    def leave_presses(self) -> None:
        """A script in the page tells more of those that send only frames, or nothing."""
        self._frames.judges_presses = False

    @_guarded
    def user_acted(self, tab: str) -> None:
        """For whoever hears of a press before the page does."""
        if page := self._deeds.page_of(tab):
            page.answers.user_acted(trio.current_time(), is_early=True)
            page.at_once()
            self._deeds.run(page)

    async def flush(self, patience: float = PROMPT_S) -> None:
        """Look once more wherever an answer may be showing."""
        with trio.move_on_after(_FLUSH_S):
            async with trio.open_nursery() as nursery:
                for page in self._deeds.pages.values():
                    nursery.start_soon(page.flush, patience)
                for unsent in self._presses.open.values():
                    nursery.start_soon(unsent.is_judged.wait)

    async def look_now(self) -> None:
        """As `flush`, but nothing is waited for."""
        with trio.move_on_after(_FLUSH_S):
            async with trio.open_nursery() as nursery:
                for page in self._deeds.pages.values():
                    if page.session in self._presses.open:
                        nursery.start_soon(page.look_now)
                    else:
                        nursery.start_soon(page.flush, 0)

    async def judge_presses_now(self) -> None:
        """Those that have sent nothing so far, by the last look."""
        with trio.move_on_after(_FLUSH_S):
            for unsent in list(self._presses.open.values()):
                unsent.cut()
                await unsent.is_judged.wait()

    def part(self) -> None:
        self._presses.parted = trio.current_time()

    @_guarded
    def tell(self, *, is_last: bool = False) -> None:
        """Give the engine all that the looks so far have shown."""
        for page in list(self._deeds.pages.values()):
            self._deeds.tell(page, is_last=is_last)

    @_guarded
    def on_message(self, method: str, session: str, params: msgspec.Raw) -> None:
        """What the engine is not told: reads, and the frames of sockets that it does not understand."""
        self.handlers[method](session, params)

    def _on_request(self, session: str, params: msgspec.Raw) -> None:
        if links.MAY_ACT.search(params):
            self._requests.on_possible_link(session, params)
        if unsent := self._presses.open.get(session):
            unsent.press.has_read |= decode(wire.RequestHead, params).type in wire.FROM_SCRIPT

    def _on_socket_opened(self, _: str, params: msgspec.Raw) -> None:
        self._frames.opened(decode(wire.About, params).request_id)

    def _on_attached(self, _: str, params: msgspec.Raw) -> None:
        attached = decode(wire.Attached, params)
        if opener := self._deeds.page_of(attached.target_info.opener_id):
            self._presses.void(opener)  # Its form may have been sent to the new tab.
        if attached.target_info.url.startswith("http") and not attached.waiting_for_debugger:
            self._requests.on_load(attached.target_info.target_id)

    def _on_detached(self, _: str, params: msgspec.Raw) -> None:
        self._deeds.close(decode(wire.Detached, params).session_id)

    @_guarded
    def on_event(self, event: events.Event) -> None:
        """Call it once the engine has been fed the event, and before its findings are published."""
        if isinstance(event, events.SocketFrame):
            if event.sent:
                self._frames.sent(event)
        elif not isinstance(event, events.UserActed):
            self._requests.on_event(event)
        elif page := self._deeds.page_of(event.tab):
            self._frames.hear(event)
            if event.event in ("click", "submit"):
                page.answers.user_acted(trio.current_time())
            if self._frames.judges_presses:
                self._presses.hear(event, page)

    @_guarded
    def on_finding(self, finding: Finding) -> None:
        self._requests.on_finding(finding)
