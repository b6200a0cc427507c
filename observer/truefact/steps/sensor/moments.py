"""Putting the sensor's script in every frame, and hearing from it."""

from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path

import msgspec

from truefact.chrome import wire
from truefact.chrome.commands import Json, raw
from truefact.chrome.decoding import decode
from truefact.steps.page import world
from truefact.watch.observer import Observer
from truefact_rules.page.presses import Onset
from truefact_rules.page.reading import Frame

_BINDING = "truefactMoment"
_NOT_CONTENT = ("chrome-extension:", "devtools:", "chrome-untrusted:")

Context = tuple[str, int]
"""A session, and our world's execution context in one of its frames."""


class _Message(msgspec.Struct):
    moment: Onset | None = None
    glance: Frame | None = None


@cache
def _script() -> str:
    body = Path(__file__).with_suffix(".js").read_text(encoding="utf-8")
    return f"if (globalThis.sensed !== document) (() => {{\nglobalThis.sensed = document;\n{body}\n}})();"


class Moments:
    """Build it before the Reader, so that a frame has been read by the time that an input is timed."""

    def __init__(
        self,
        observer: Observer,
        *,
        on_moment: Callable[[str, Context, Onset], None],
        on_glance: Callable[[str, Frame], None],
        on_led_away: Callable[[str], None],
    ) -> None:
        """`on_led_away` hears of a navigation that the page did not ask for. Each is given the tab first."""
        self._observer = observer
        self._on_moment, self._on_glance, self._on_led_away = on_moment, on_glance, on_led_away
        self._asked_to_leave: set[str] = set()
        observer.targets.on_attach.append(self._prepare)
        observer.connection.listeners.append(self._on_event)

    def _prepare(self, attached: wire.Attached) -> None:
        info, session = attached.target_info, attached.session_id
        if info.type in ("page", "iframe") and not info.url.startswith(_NOT_CONTENT):
            source = {"source": _script(), "worldName": world.NAME, "runImmediately": True}
            self._observer.connection.send(raw("Page.addScriptToEvaluateOnNewDocument", **source), session)
            self._bind(session)

    def _bind(self, session: str) -> None:
        for name in _BINDING, world.INPUT_BINDING:
            binding = raw("Runtime.addBinding", name=name, executionContextName=world.NAME)
            self._observer.connection.send(binding, session)

    def _on_event(self, method: str, session: str, params: msgspec.Raw) -> None:
        target = self._observer.translator.places.sessions.get(session)
        if method.startswith("Network.") or target is None:
            return
        tab = target.tab.id
        with suppress(ValueError, KeyError):  # An event that cannot be read must not end the connection.
            if method == "Runtime.bindingCalled":
                self._on_binding(tab, session, decode(Json, params))
            elif method == "Page.frameRequestedNavigation" and decode(Json, params)["frameId"] == tab:
                self._asked_to_leave.add(tab)
            elif method == "Page.frameNavigated":
                self._bind(session)
                if decode(Json, params)["frame"]["id"] == tab:
                    self._on_navigated(tab)

    def _on_navigated(self, tab: str) -> None:
        if tab not in self._asked_to_leave:
            self._on_led_away(tab)
        self._asked_to_leave.discard(tab)

    def _on_binding(self, tab: str, session: str, call: Json) -> None:
        if call["name"] != _BINDING:
            return
        message = decode(_Message, call["payload"])
        if message.moment:
            self._asked_to_leave.discard(tab)
            self._on_moment(tab, (session, call["executionContextId"]), message.moment)
        elif message.glance:
            self._on_glance(tab, message.glance)
