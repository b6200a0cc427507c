"""Answering the rules' questions about pages. A fault here costs no verdict of the wire."""

from collections.abc import Awaitable, Callable

import trio

from truefact.chrome import wire
from truefact.chrome.commands import raw
from truefact.chrome.connection import Connection
from truefact.chrome.translate import Translator
from truefact.watch.page.looks import Looks
from truefact.watch.page.presses import find_press
from truefact.watch.page.tab import Tab
from truefact_rules.traffic.events import Event, PageLooked, UserActed
from truefact_rules.traffic.outputs import Finding, Gap, RuleFailed, WantLook, WantPress
from truefact_rules.traffic.settings import Settings
from truefact_rules.web.notices import Look

_FLUSH_S = 2.0
_FRAMES = ("page", "iframe")


class Pages:
    def __init__(
        self,
        connection: Connection,
        translator: Translator,
        feed: Callable[[Event], None],
        publish: Callable[[Finding], None],
        settings: Settings,
    ) -> None:
        self.nursery: trio.Nursery | None = None
        self._connection, self._translator, self._settings = connection, translator, settings
        self._feed, self._publish = feed, publish
        self._pages: dict[str, Looks] = {}
        self._questions: dict[trio.Event, tuple[str, trio.CancelScope]] = {}
        self._has_failed = False

    def hear_dialogs(self, attached: wire.Attached) -> None:
        """They are only heard. Whoever drives the browser answers them."""
        if attached.target_info.type == "page":
            self._connection.send(raw("Page.enable"), attached.session_id)

    def on_attached(self, attached: wire.Attached) -> None:
        info = attached.target_info
        if info.type in _FRAMES and info.url.startswith("http") and not attached.waiting_for_debugger:
            self._pages[info.target_id] = self._looks(info.target_id, attached.session_id)
            self.want(WantLook(info.target_id, 0.0, is_after_load=True))

    def forget(self, target: str) -> None:
        self._pages.pop(target, None)

    def want(self, want: WantLook | WantPress) -> None:
        if isinstance(want, WantPress):
            if page := self._page_of(want.tab):
                # Only the latest press counts.
                for tab, scope in self._questions.values():
                    if tab == want.tab:
                        scope.cancel()
                self._questions[answered := trio.Event()] = want.tab, trio.CancelScope()
                self._spawn(self._find_press, page, want, answered)
        elif page := self._page_of(want.target):
            page.want(want)
            page.is_running = page.is_running or self._spawn(page.run)

    def before_press(self, tab: str) -> None:
        """For whoever hears of a press before the page does."""
        if self._settings.reads_pages:
            self._feed(UserActed(tab, self._translator.now, event="step"))
            self.want(WantLook(tab, 0.0, at_once=True))

    async def flush(self, patience: float) -> None:
        """Look once more wherever an answer may be showing, after `patience` seconds for it to be drawn."""
        with trio.move_on_after(_FLUSH_S):
            for question in list(self._questions):
                await question.wait()
            async with trio.open_nursery() as nursery:
                for page in self._pages.values():
                    nursery.start_soon(page.flush, patience)

    async def _find_press(self, page: Looks, want: WantPress, answered: trio.Event) -> None:
        try:
            with self._questions[answered][1]:
                self._feed(await find_press(page.tab, want))
        finally:
            del self._questions[answered]
            answered.set()

    def _page_of(self, target_id: str) -> Looks | None:
        if target_id not in self._pages:
            for session, target in self._translator.places.sessions.items():
                if target.id == target_id and target.type in _FRAMES:
                    self._pages[target_id] = self._looks(target_id, session)
        return self._pages.get(target_id)

    def _looks(self, target_id: str, session: str) -> Looks:
        def on_look(look: Look | None) -> None:
            self._feed(PageLooked(target_id, self._translator.now, look))

        return Looks(Tab(self._connection, session), self._settings.ignored_elements, on_look)

    def _spawn(self, task: Callable[..., Awaitable[None]], *arguments: object) -> bool:
        async def guarded() -> None:
            try:
                await task(*arguments)
            except Exception as error:
                if not self._has_failed:
                    self._has_failed = True
                    self._publish(RuleFailed(error))
                    self._publish(Gap("sensor-failed", "TrueFact failed while reading a page"))

        if self.nursery is None or self.nursery.cancel_scope.cancel_called:
            return False
        self.nursery.start_soon(guarded)
        return True
