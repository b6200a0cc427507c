"""Moving each page from the session that pauses it to one that leaves prerendering on.

Chrome stops prerendering while a page has a session that did not come through its tab. But only such a direct
session can pause a new page before its first script, and attaching to a tab that was unloaded reloads it. So
a page is first held and heard directly, while its tab is attached. Once it hears us through the tab, the
direct session is dropped. Later stages see one session for each page, and no tabs.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial

import msgspec
import trio
from msgspec.structs import replace

from truefact.chrome import wire
from truefact.chrome.commands import Command, Json, auto_attach, enable_network, raw
from truefact.chrome.connection import CdpError, Connection
from truefact.chrome.decoding import decode
from truefact.chrome.greeter import Greeter
from truefact.chrome.inbox import Message
from truefact.chrome.popups import Popups

_ALIVE_WITHIN_S = 2.0
_TRIPS_TO_REACH_A_PAGE = 4

Told = Sequence[Message]


@dataclass(slots=True, eq=False)
class _Page:
    direct: wire.Attached
    is_alive: bool = False
    through_tab: str = ""
    heard: list[Message] = field(default_factory=list)


class Handover:
    """All but `start` and `on_first_document` runs on the inbox's thread, as messages are read."""

    def __init__(
        self, connection: Connection, greeter: Greeter, on_first_document: Callable[[Json | CdpError], None]
    ) -> None:
        self._connection, self._greeter, self._on_first_document = connection, greeter, on_first_document
        self.popups = Popups(greeter.resume)
        self._open_tabs: list[wire.TargetInfo] = []
        self._is_listing = True
        self._tabs: set[str] = set()
        self._dropped: set[str] = set()
        self._moving: dict[str, _Page] = {}
        """By each of its sessions."""
        self._settled: dict[str, str] = {}
        """The target of each session that later stages know as a page."""
        self._asked: dict[int, tuple[str, Callable[[Message], Told]]] = {}

    async def start(self) -> None:
        """Returns once later stages have been told of every page that is open."""
        self._connection.inbox.sift = self._sift
        with suppress(CdpError):  # Without tabs, every page keeps its direct session.
            tabs = raw("Target.setDiscoverTargets", discover=True, filter=[{"type": "tab"}])
            await self._connection.call(tabs)
        self._is_listing = False
        await self._connection.call(auto_attach())
        with trio.move_on_after(_ALIVE_WITHIN_S):
            while not all(page.is_alive for page in self._open_pages()):
                await trio.sleep(0.005)
        with self._connection.together():
            self._ask(raw("Browser.getVersion"), "", self._attach_live_tabs)
        for _ in range(_TRIPS_TO_REACH_A_PAGE + 2):
            await self._connection.call(raw("Browser.getVersion"))

    def _sift(self, message: Message) -> Told:
        is_busy = self._moving or self._asked or self._dropped
        if not (is_busy or message.method.startswith(("Target.", "Inspector."))):
            return (message,)
        try:
            with self._connection.together():
                return self._route(message)
        except ValueError:  # The loop reports what cannot be read.
            return (message,)

    def _route(self, message: Message) -> Told:
        method, session = message.method, message.session_id
        if asked := self._asked.pop(message.id, None):
            return (*asked[1](message), message)
        if method == "Target.targetCreated":
            self._on_tab(decode(wire.InfoChanged, message.params).target_info)
        elif method == "Target.attachedToTarget":
            return self._on_attached(session, decode(wire.Attached, message.params), message)
        elif method == "Target.detachedFromTarget":
            return (*self._on_detached(decode(wire.Detached, message.params).session_id), message)
        elif method and session in self._dropped:
            return ()
        elif method and session in self._tabs:
            return (message,) if method == "Target.targetInfoChanged" else ()
        elif method == "Inspector.targetReloadedAfterCrash":  # A restarted worker waits for us again.
            self._greeter.resume(session)
        elif method and (page := self._moving.get(session)):
            if session == page.through_tab:
                return () if method.startswith("Network.") else (message,)
            if page.through_tab:
                return (replace(message, session_id=page.through_tab),)
            page.heard.append(message)
            return ()
        return (message,)

    def _on_tab(self, tab: wire.TargetInfo) -> None:
        def attach_unless_restored(answer: Message) -> Told:
            now = decode(wire.InfoChanged, answer.result).target_info if answer.error is None else None
            if now and now.title in now.url:  # One that comes with a title is restored, and not loaded.
                self._attach(now)
            return ()

        if tab.type == "tab" and self._is_listing:
            self._open_tabs.append(tab)
        elif tab.type == "tab":
            self._ask(raw("Target.getTargetInfo", targetId=tab.target_id), "", attach_unless_restored)

    def _attach_live_tabs(self, _: Message) -> Told:
        """Only its address tells which tab is a page's."""
        pages = self._open_pages()
        live = {page.direct.target_info.url for page in pages if page.is_alive}
        live -= {page.direct.target_info.url for page in pages if not page.is_alive}
        while self._open_tabs:
            if (tab := self._open_tabs.pop()).url in live:
                self._attach(tab)
        return self._keep_unless_reached(pages, _TRIPS_TO_REACH_A_PAGE)

    def _open_pages(self) -> list[_Page]:
        pages = dict.fromkeys(self._moving.copy().values())
        return [page for page in pages if not page.direct.waiting_for_debugger]

    def _attach(self, tab: wire.TargetInfo) -> None:
        self._connection.send(raw("Target.attachToTarget", targetId=tab.target_id, flatten=True))

    def _on_attached(self, parent: str, attached: wire.Attached, message: Message) -> Told:
        session, info = attached.session_id, attached.target_info
        if self._greeter.takes_as_side(parent, attached):
            return ()
        if info.type == "tab":
            self._tabs.add(session)
            self._connection.send(auto_attach("service_worker"), session)
            return ()
        if info.type != "page":
            if parent in self._tabs:  # The browser's own session is told of it too.
                self._greeter.resume(session)
                return ()
            return (message,) if self._greet(parent, attached) else ()
        if info.target_id in self._settled.values():
            if attached.waiting_for_debugger:
                self._greeter.resume(session)
            if parent not in self._tabs:
                self._drop(session)
            return ()
        if parent not in self._tabs:
            self._hold(_Page(attached))
            return ()
        page = {each.direct.target_info.target_id: each for each in self._moving.values()}.get(info.target_id)
        return self._move(page, attached) if page else self._settle(attached)

    def _hold(self, page: _Page) -> None:
        def note_alive(answer: Message) -> Told:
            page.is_alive = answer.error is None
            return ()

        session = page.direct.session_id
        self._moving[session] = page
        self._ask(enable_network(), session, note_alive)
        if page.direct.waiting_for_debugger:
            self._connection.send(raw("DOM.getDocument", depth=0), session, self._on_first_document)
            self._connection.send(raw("DOM.disable"), session)
            self._keep_unless_reached([page], _TRIPS_TO_REACH_A_PAGE)

    def _keep_unless_reached(self, pages: list[_Page], trips: int, _: Message | None = None) -> Told:
        """Chrome takes commands in order, so round trips tell that no tab is coming, however slow it is."""
        pages = [page for page in pages if page.direct.session_id in self._moving and not page.through_tab]
        if pages and trips:
            self._ask(raw("Browser.getVersion"), "", partial(self._keep_unless_reached, pages, trips - 1))
            return ()
        return [message for page in pages for message in self._keep(page)]

    def _keep(self, page: _Page) -> Told:
        del self._moving[page.direct.session_id]
        return [*self._settle(page.direct), *page.heard]

    def _move(self, page: _Page, attached: wire.Attached) -> Told:
        direct, session = page.direct, attached.session_id
        to_come = {"heard", "resumed"}

        def drop_direct_after(step: str) -> None:
            """They come in either order. A load waits for ever for a session that left without resuming."""
            to_come.remove(step)
            if not to_come:
                self._drop(direct.session_id)
                self._greeter.keep_bodies(session)  # A session that leaves undoes the setting.

        def switch(_: Message) -> Told:
            self._moving.pop(session, None)
            if self._moving.pop(direct.session_id, None):
                self._dropped.add(direct.session_id)
                drop_direct_after("heard")
            return ()

        page.through_tab, self._moving[session] = session, page
        # Only the session that paused it resumes it: any other would end every client's pause at once.
        moved = replace(direct, session_id=session)
        self._asked[self._greeter.listen("", moved)] = session, switch
        paused_by = direct.session_id if direct.waiting_for_debugger else ""
        self._resume_once_bodies_are_kept(moved, paused_by, then=partial(drop_direct_after, "resumed"))
        return [self._announce(moved), *(replace(each, session_id=session) for each in page.heard)]

    def _settle(self, attached: wire.Attached) -> Told:
        self._greet("", attached)
        return (self._announce(attached),)

    def _greet(self, parent: str, attached: wire.Attached) -> bool:
        if is_followed := self._greeter.greet(parent, attached):
            self._resume_once_bodies_are_kept(attached, attached.session_id)
        return is_followed

    def _resume_once_bodies_are_kept(
        self, attached: wire.Attached, paused_by: str, then: Callable[[], None] = lambda: None
    ) -> None:
        """The browser itself answers for the side session, so no page can hold this up."""

        def resume(_: Message | None = None) -> Told:
            if paused_by and attached.waiting_for_debugger and attached.target_info.can_access_opener:
                self.popups.resume_later(attached.session_id)
            elif paused_by:
                self._greeter.resume(paused_by)
            then()
            return ()

        if opening := self._greeter.open_side(attached):
            self._asked[opening] = paused_by, resume
        else:
            resume()

    def _announce(self, attached: wire.Attached) -> Message:
        self._settled[attached.session_id] = attached.target_info.target_id
        return Message(method="Target.attachedToTarget", params=msgspec.Raw(msgspec.json.encode(attached)))

    def _on_detached(self, session: str) -> Told:
        page = self._moving.get(session)
        told = self._keep(page) if page and not page.through_tab else ()
        self._moving.pop(session, None)
        self._tabs.discard(session)
        self._dropped.discard(session)
        self._settled.pop(session, None)
        self._asked = {number: asked for number, asked in self._asked.items() if asked[0] != session}
        self._greeter.forget(session)
        return told

    def _drop(self, session: str) -> None:
        self._dropped.add(session)
        self._connection.send(raw("Target.detachFromTarget", sessionId=session))

    def _ask(self, command: Command[Json], session: str, then: Callable[[Message], Told]) -> None:
        self._asked[self._connection.send(command, session)] = session, then
