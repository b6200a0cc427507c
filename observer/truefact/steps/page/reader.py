"""Reading tabs through our isolated world, and hearing the input that they get."""

import base64
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import msgspec
import trio
from msgspec.structs import replace

from truefact.chrome import wire
from truefact.chrome.commands import Json, raw
from truefact.chrome.connection import CdpError
from truefact.chrome.decoding import decode
from truefact.log.records import ScreenshotEvidence
from truefact.steps.page import world
from truefact.steps.page.screenshots import save_screenshot
from truefact.steps.page.traffic import Traffic
from truefact.steps.page.world import World
from truefact.watch.observer import Observer
from truefact_rules.base.recent import Recent
from truefact_rules.steps.presses import Press
from truefact_rules.steps.reading import Dialog, Frame, Input, TabReading

MAX_FRAMES = 30
_FRAME_TIMEOUT_S = 2.0
_NOT_CONTENT = ("chrome-extension:", "devtools:", "chrome-untrusted:")


class _Report(msgspec.Struct):
    """An input was handled; or a frame has read itself, as a press began or just after a submit."""

    input: Input | None = None
    press: Press | None = None
    reading: Frame | None = None


class Reader:
    def __init__(
        self,
        observer: Observer,
        *,
        listen: bool = True,
        screenshots: Path | None = None,
        on_sensed: Callable[[str, Press | None, Frame | None], None] | None = None,
    ) -> None:
        """Without `listen` it only reads when asked, and leaves nothing to run in later documents.

        With `on_sensed`, each frame also reads itself as a press begins, unless it is too large.
        """
        self.input_times: deque[float] = deque(maxlen=200)
        self.on_input: Callable[[Input], None] = lambda _: None
        self.on_dialog: Callable[[str, Dialog], None] = lambda *_: None
        self.open_dialogs: dict[str, Dialog] = {}
        self.observer, self.connection, self.traffic = observer, observer.connection, Traffic()
        self._screenshots, self._on_sensed = screenshots, on_sensed
        self._by_activity: Recent[str, None] = Recent(256)
        self._stalled: set[str] = set()
        if listen:
            observer.targets.prepare.append(lambda new: self._prepare(new.session_id, new.target_info))
            observer.connection.listeners.append(self._on_event)
            for session, info in observer.targets.followed.items():
                self._prepare(session, info)

    def tabs(self) -> list[str]:
        """The open tabs, the most recently used first and blank ones last."""
        rank = {tab: place for place, tab in enumerate(self._by_activity)}
        urls = {
            target.id: target.tab.url
            for target in self.observer.translator.places.sessions.values()
            if target.type == "page" and not target.url.startswith(_NOT_CONTENT)
        }
        return sorted(urls, key=lambda tab: (rank.get(tab, -1), urls[tab].startswith("http")), reverse=True)

    async def tab_in_use(self) -> str:
        """The last to get input or to navigate. With neither seen yet, one that shows a web page."""
        tabs = self.tabs()
        if tabs and tabs[0] not in self._by_activity:
            with suppress(CdpError):
                listed = (await self.connection.call(raw("Target.getTargets")))["targetInfos"]
                shown = [each["targetId"] for each in listed if each["url"].startswith("http")]
                tabs = [tab for tab in tabs if tab in shown] or tabs
        return tabs[0] if tabs else ""

    def tabs_at_hand(self) -> list[str]:
        """The tab in use, with its opener and popups. While none is known to be in use, all of them."""
        tabs = self.tabs()
        if not tabs or tabs[0] not in self._by_activity:
            return tabs
        openers = {info.target_id: info.opener_id for info in self.observer.targets.followed.values()}
        return [tab for tab in tabs if tabs[0] in (tab, openers.get(tab)) or openers.get(tabs[0]) == tab]

    def sessions(self, tab: str) -> list[str]:
        """The tab's own, then those of its frames in other processes."""
        return [
            session
            for session, target in self.observer.translator.places.sessions.items()
            if target.tab.id == tab and target.type in ("page", "iframe")
        ]

    async def read(
        self, tab: str, selectors: Sequence[str] = (), *, begin: bool = False
    ) -> TabReading | None:
        """None when its top frame does not answer. The first of `selectors` is the step's target, or ""."""
        sessions = self.sessions(tab)
        if not sessions or tab in self.open_dialogs or sessions[0] in self._stalled:
            return None
        frames: dict[str, Frame | None] = {tab: None}
        whole, ignored = True, self.observer.settings.ignored_elements
        request = {"selectors": list(selectors), "begin": begin, "ignored": ",".join(ignored)}

        async def read_one(session: str, frame: str) -> None:
            frames[frame] = None
            with suppress(CdpError, ValueError):
                frames[frame] = await _read_frame(await world.enter(self.connection, session, frame), request)

        async def read_session(session: str) -> None:
            nonlocal whole
            with trio.move_on_after(
                world.ANSWER_TIMEOUT_S if session == sessions[0] else _FRAME_TIMEOUT_S
            ) as wait:
                async with trio.open_nursery() as nursery:
                    for frame in await self._frames_of(session):
                        nursery.start_soon(read_one, session, frame)
            if wait.cancelled_caught:
                whole = False
                self._note_stall(session)

        async with trio.open_nursery() as nursery:
            for session in sessions[:MAX_FRAMES]:
                if session not in self._stalled:
                    nursery.start_soon(read_session, session)
        answered = tuple(frame for frame in frames.values() if frame)
        whole = whole and len(answered) == len(frames) and self._stalled.isdisjoint(sessions)
        return TabReading(tab, answered, whole) if frames[tab] else None

    async def photograph(self, tab: str) -> ScreenshotEvidence | None:
        """None when the tab is gone or does not draw, or the disk refuses. The verdict does not need it."""
        if self._screenshots and tab not in self.open_dialogs:
            with suppress(CdpError, OSError):
                top = await self.top_world(tab)
                taken = await top.command("Page.captureScreenshot", format="png", optimizeForSpeed=True)
                return save_screenshot(base64.b64decode(taken["data"]), self._screenshots)
        return None

    async def worlds(self, tab: str) -> list[World]:
        """One for each frame that answers, the top frame's first."""
        entered = []
        for session in self.sessions(tab)[:MAX_FRAMES]:
            for frame in await self._frames_of(session):
                with suppress(CdpError):
                    entered.append(await world.enter(self.connection, session, frame))
        return entered

    async def top_world(self, tab: str) -> World:
        if not (sessions := self.sessions(tab)):
            raise CdpError("its tab is closed")
        return await world.enter(self.connection, sessions[0], tab)

    async def _frames_of(self, session: str) -> list[str]:
        try:
            tree = (await self.connection.call(raw("Page.getFrameTree"), session))["frameTree"]
        except CdpError:
            return []
        return list(_frame_ids(tree))[:MAX_FRAMES]

    def _note_stall(self, session: str) -> None:
        """A frozen or busy target is passed over until it answers, so that it delays only one reading."""
        self._stalled.add(session)
        self.connection.send(raw("Page.getFrameTree"), session, lambda _: self._stalled.discard(session))

    def _prepare(self, session: str, info: wire.TargetInfo) -> None:
        if info.type not in ("page", "iframe") or info.url.startswith(_NOT_CONTENT):
            return
        self.connection.send(raw("Page.enable"), session)
        source = world.script(senses_presses=bool(self._on_sensed))
        script = {"source": source, "worldName": world.NAME, "runImmediately": True}
        self.connection.send(raw("Page.addScriptToEvaluateOnNewDocument", **script), session)
        world.bind(self.connection, session)

    def _on_event(self, method: str, session: str, params: msgspec.Raw) -> None:
        translator = self.observer.translator
        if not (target := translator.places.sessions.get(session)):
            return
        tab = target.tab.id
        with suppress(ValueError, KeyError):  # An event that cannot be read must not end the connection.
            if method.startswith("Network."):
                is_shared = target.type not in ("page", "iframe", "worker")
                self.traffic.hear(method, "" if is_shared else tab, params, translator.now)
            elif method == "Runtime.bindingCalled":
                self._on_report(tab, decode(Json, params))
            elif method == "Page.frameNavigated":
                world.bind(self.connection, session)
                if (shown := decode(Json, params)["frame"])["id"] == tab and shown["url"] != "about:blank":
                    self._by_activity.put(tab, None)
            elif method == "Page.javascriptDialogOpening":
                opened = decode(Json, params)
                self.open_dialogs[tab] = Dialog(opened["type"], opened["message"][:500])
            elif method == "Page.javascriptDialogClosed" and (dialog := self.open_dialogs.pop(tab, None)):
                self.on_dialog(tab, replace(dialog, accepted=decode(Json, params)["result"]))

    def _on_report(self, tab: str, call: Json) -> None:
        if call["name"] != world.BINDING:
            return
        report = decode(_Report, call["payload"])
        if report.input:
            self._by_activity.put(tab, None)
            self.input_times.append(report.input.began)
            self.on_input(replace(report.input, tab=tab))
        elif self._on_sensed:
            self._on_sensed(tab, report.press, report.reading)


def _frame_ids(tree: Json) -> Iterator[str]:
    yield tree["frame"]["id"]
    for child in tree.get("childFrames", ()):
        yield from _frame_ids(child)


async def _read_frame(place: World, request: Json) -> Frame:
    text, suspected_hosts = await place.call("read", request)
    if suspected_hosts and await _open_closed_roots(place):
        text, _ = await place.call("read", request)
    return replace(decode(Frame, text), id=place.frame)


async def _open_closed_roots(place: World) -> bool:
    opened = False

    async def open_root(host: str) -> None:
        nonlocal opened
        with suppress(CdpError):
            node = (await place.command("DOM.describeNode", objectId=host, depth=0))["node"]
            for root in node.get("shadowRoots", ()):
                if root.get("shadowRootType") == "closed":
                    where = {"executionContextId": place.context, "objectGroup": world.NAME}
                    found = await place.command(
                        "DOM.resolveNode", backendNodeId=root["backendNodeId"], **where
                    )
                    await place.call_with(found["object"]["objectId"], "adoptRoot")
                    opened = True

    hosts = await place.handle("takeHosts")
    listed = await place.command("Runtime.getProperties", objectId=hosts, ownProperties=True)
    async with trio.open_nursery() as nursery:
        for each in listed["result"]:
            if each["name"].isdecimal():
                nursery.start_soon(open_root, each["value"]["objectId"])
    place.release()
    return opened
