"""Frames on a socket: calls that the wire judges, and those that a press sent in no known dialect."""

import math
from base64 import b64decode

import msgspec
import trio

from truefact.chrome import wire
from truefact.chrome.decoding import decode
from truefact.watch.glance.deeds import Deeds
from truefact.watch.glance.presses import BURST_S, UnsentPresses
from truefact_rules.base.recent import Recent
from truefact_rules.base.urls import origin_of
from truefact_rules.dialects.sockets import is_keepalive
from truefact_rules.network import events
from truefact_rules.network.engine import Engine
from truefact_rules.network.outputs import Sent
from truefact_rules.network.settings import Settings
from truefact_rules.page.answers import KEPT_BYTES, Kind
from truefact_rules.page.presses import FRAME_S, is_the_pages_own

_START_UP_S = 0.5
_CLOCK_GRAIN_S = 0.01
_PRESSES = frozenset("click dblclick mousedown pointerdown touchend submit change drop keydown".split())


class SentFrames:
    def __init__(self, deeds: Deeds, presses: UnsentPresses, engine: Engine, settings: Settings) -> None:
        self._deeds, self._presses, self._engine = deeds, presses, engine
        self._api_origins = settings.api_origins
        self.judges_presses = True
        self._starting_until: Recent[str, float] = Recent(256)
        self._pressed: Recent[str, float] = Recent(64)
        self._unprompted: Recent[str, events.SocketFrame] = Recent(64)

    def opened(self, socket_id: str) -> None:
        self._starting_until.put(socket_id, trio.current_time() + _START_UP_S)

    def hear(self, heard: events.UserActed) -> None:
        if heard.event in ("input", "beforeinput"):  # So the key before it was typing.
            self._pressed.pop(heard.tab, None)
        elif heard.event in _PRESSES:
            self._pressed.put(heard.tab, trio.current_time())
            frame = self._unprompted.pop(heard.tab, None)
            if frame and frame.time >= heard.time - _CLOCK_GRAIN_S:  # A handler is told of once it has run.
                self.sent(frame)

    def sent(self, frame: events.SocketFrame) -> None:
        now, source = trio.current_time(), frame.source
        if (frame.text is not None and is_keepalive(frame.text)) or not (
            page := self._deeds.page_for(source)
        ):
            return
        url = frame.url or origin_of(source.page_url).replace("http", "ws", 1) + "/"
        is_own = is_the_pages_own(url, source, self._api_origins)
        if is_own:
            self._presses.void(page)
        kind = Kind.WRITE if self._engine.awaits_socket(frame.id) else Kind.FRAMES
        if kind is Kind.FRAMES:
            if not (self.judges_presses and is_own and self._engine.cannot_judge(url)):
                return
            if now > self._pressed.get(source.tab, -math.inf) + FRAME_S:
                self._unprompted.put(source.tab, frame)
                if now < self._starting_until.get(frame.id, 0):
                    page.stir(has_loaded=True)  # What the page draws from its first frames was always there.
                    self._deeds.run(page)
                return
        burst = self._deeds.by_id.get(frame.id)
        if kind is Kind.FRAMES and burst and burst.deed.kind is kind and not burst.said:
            if now - burst.deed.began < BURST_S:
                return
            burst.deed.left = now  # Its answer would have come by now, and this frame may get one.
        self._pressed.pop(source.tab, None)
        sent = Sent(method="WS", url=url, began=frame.time, source=source, user_action=True)
        self._deeds.follow(kind, frame.id, sent, page).deed.request = (frame.text or "").encode()[:KEPT_BYTES]
        page.at_once()
        self._deeds.run(page)

    def received(self, params: msgspec.Raw) -> None:
        followed = self._deeds.by_id.get(decode(wire.About, params).request_id) if self._deeds.by_id else None
        now = trio.current_time()
        if followed is None or now > followed.deed.until or len(followed.deed.reply or b"") >= KEPT_BYTES:
            return
        deed, frame = followed.deed, decode(wire.SocketMessage, params).response
        data = frame.payload_data[:KEPT_BYTES]
        deed.reply = (deed.reply or b"") + (b64decode(data) if frame.opcode == 2 else data.encode())
        if deed.answered > now:
            followed.answer()
            followed.page.stir()
            self._deeds.run(followed.page)
