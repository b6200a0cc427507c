"""Getting the bodies that the rules ask for, from what Chrome already holds. No request is ever re-sent."""

import math
from base64 import b64decode
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial

import msgspec
import trio

from truefact.chrome import wire
from truefact.chrome.commands import Json, raw
from truefact.chrome.connection import CdpError, Connection
from truefact.chrome.decoding import decode
from truefact_rules.base.payload import MAX_BODY_BYTES
from truefact_rules.traffic.events import Event, Missed, ReplyBody, RequestBody
from truefact_rules.traffic.outputs import WantReplyBody, WantRequestBody

_POLL_S = 0.02
_SETTLED_S = 0.2
_PROGRESS_S = 1.0
MAX_STREAMED_BYTES = 64 << 20
_MAX_FAILURES = 3


@dataclass(slots=True)
class _Wanted:
    session: str
    length: int | None
    heard: float
    received: int = 0
    asking: bool = False
    ended: bool = False
    failures: int = 0
    streamed: bytearray | None = None
    told: float = 0.0
    told_bytes: int = 0
    is_asked_for: bool = True
    """False while it is only expected."""
    is_orphan: bool = False
    """Its target has gone, so it is asked for through another tab."""
    at_rest: bytearray | None = None
    """What an orphan had when it stopped arriving, well before. That stands if no tab has more."""


class Bodies:
    """A body is fetched when its request ends. One that goes quiet instead is streamed, because a reply that
    the page never reads never ends. A write that is slow to be answered is streamed beforehand, so that its
    body reaches us even if its tab closes at the reply. A whole body outlives its tab, and any other tab
    can give it."""

    def __init__(
        self,
        connection: Connection,
        feed: Callable[[Event], None],
        is_wanted: Callable[[str], bool],
        followed: Mapping[str, wire.TargetInfo],
    ):
        self._followed = followed
        self._connection = connection
        self._feed = feed
        self._is_wanted = is_wanted
        self._replies: dict[str, _Wanted] = {}
        self._requests: dict[str, tuple[str, float]] = {}
        self._alarm = trio.CancelScope()
        self.outstanding = 0
        """Commands that Chrome has yet to answer."""

    @property
    def busy(self) -> bool:
        asked_for = (wanted for wanted in self._replies.values() if wanted.is_asked_for)
        unasked = any(wanted.streamed is None and not wanted.failures for wanted in asked_for)
        return bool(self.outstanding or self._requests or unasked)

    @property
    def has_orphans(self) -> bool:
        return any(wanted.is_orphan for wanted in self._replies.values())

    def adopt_orphans(self) -> None:
        """Call it when a target has gone."""
        for request_id, wanted in list(self._replies.items()):
            if wanted.is_asked_for and wanted.session not in self._followed:
                self._ask_another_tab(request_id, wanted)

    def want_request(self, want: WantRequestBody, session: str) -> None:
        if want.promptly:
            self._ask_for_request(want.id, session)
        else:  # A moment's wait lets its size be heard, so that a large upload is not pulled through.
            self._requests[want.id] = (session, trio.current_time())
            self._set_alarm()

    def expect_reply(self, request_id: str, session: str) -> None:
        self._replies[request_id] = _Wanted(session, None, trio.current_time(), is_asked_for=False)
        self._set_alarm()

    def want_reply(self, want: WantReplyBody, session: str) -> None:
        wanted = self._replies.setdefault(want.id, _Wanted(session, None, 0.0))
        wanted.session, wanted.length, wanted.is_asked_for = session, want.length, True
        wanted.heard = wanted.told = trio.current_time()
        wanted.failures = 0
        if (want.length or 0) > MAX_BODY_BYTES and wanted.streamed is None and not wanted.asking:
            self._stream(want.id, wanted)
        self._set_alarm()

    def request_settled(self, request_id: str) -> None:
        self._requests.pop(request_id, None)

    def answered(self, request_id: str) -> None:
        if request_id in self._requests:
            self._ask_for_request(request_id, self._requests.pop(request_id)[0])

    def ended(self, request_id: str, session: str, *, is_cut: bool) -> None:
        self.answered(request_id)
        if (wanted := self._replies.get(request_id)) and not wanted.is_asked_for:
            del self._replies[request_id]
        elif wanted:
            wanted.ended, wanted.session = True, session
            if wanted.streamed is not None and is_cut:
                self._tell_so_far(request_id, wanted.streamed)
                self._finish(request_id, None)
            elif wanted.streamed is not None:
                self._finish(request_id, bytes(wanted.streamed))
            elif not wanted.asking:
                self._fetch(request_id, wanted)

    def data(self, params: msgspec.Raw) -> None:
        if not self._replies:
            return
        chunk = decode(wire.DataReceived, params)
        if wanted := self._replies.get(chunk.request_id):
            wanted.heard = trio.current_time()
            wanted.received += chunk.data_length
            if wanted.streamed is not None:
                wanted.streamed += chunk.data
            self._check_size(chunk.request_id, wanted)

    async def run(self) -> None:
        while True:
            with self._alarm:
                await trio.sleep_forever()
            self._alarm = trio.CancelScope()
            self._look_at_the_quiet_ones(trio.current_time())
            if self._requests or any(wanted.is_asked_for for wanted in self._replies.values()):
                self._set_alarm()

    def _set_alarm(self) -> None:
        """Most bodies come before it rings, and then nothing has to wake."""
        if not self._replies and not self._requests:
            self._alarm.deadline = math.inf
        elif self._alarm.deadline == math.inf:
            self._alarm.deadline = trio.current_time() + _POLL_S

    def _look_at_the_quiet_ones(self, now: float) -> None:
        for request_id, (_, since) in list(self._requests.items()):
            if now - since >= 4 * _POLL_S:
                self.answered(request_id)
        held = 0
        for request_id, wanted in list(self._replies.items()):
            if wanted.asking:
                continue
            quiet = now - wanted.heard
            if not self._is_wanted(request_id):
                self._replies.pop(request_id, None)
            elif not wanted.is_asked_for:
                if wanted.streamed is None and not wanted.failures:
                    self._stream(request_id, wanted)
            elif wanted.streamed is None:
                if quiet >= _POLL_S + wanted.failures * _SETTLED_S:
                    self._stream(request_id, wanted)
            elif (held := held + len(wanted.streamed)) > MAX_STREAMED_BYTES:
                self._feed(Missed("overload", "too many unfinished replies were held, so one was not read"))
                self._finish(request_id, None)
            elif len(wanted.streamed) > wanted.told_bytes and (
                quiet >= _SETTLED_S or now - wanted.told >= _PROGRESS_S
            ):
                wanted.told, wanted.told_bytes = now, len(wanted.streamed)
                self._tell_so_far(request_id, wanted.streamed)

    def _tell_so_far(self, request_id: str, streamed: bytearray) -> None:
        self._feed(ReplyBody(request_id, bytes(streamed), complete=False, is_raw=True))

    def _ask(
        self, method: str, request_id: str, session: str, then: Callable[[Json | CdpError], None]
    ) -> None:
        def answered(result: Json | CdpError) -> None:
            self.outstanding -= 1
            then(result)

        self.outstanding += 1
        self._connection.send(raw(method, requestId=request_id), session, answered)

    def _ask_for_request(self, request_id: str, session: str) -> None:
        def got(result: Json | CdpError) -> None:
            body = (
                None if isinstance(result, CdpError) else msgspec.convert(result, wire.BodyResult).content()
            )
            self._feed(RequestBody(request_id, body if body and len(body) <= MAX_BODY_BYTES else None))

        self._ask("Network.getRequestPostData", request_id, session, got)

    def _stream(self, request_id: str, wanted: _Wanted) -> None:
        wanted.asking = True
        then = partial(self._on_streaming, request_id, wanted)
        self._ask("Network.streamResourceContent", request_id, wanted.session, then)

    def _on_streaming(self, request_id: str, wanted: _Wanted, result: Json | CdpError) -> None:
        wanted.asking = False
        if self._replies.get(request_id) is not wanted:
            return
        head = None if isinstance(result, CdpError) else b64decode(result.get("bufferedData", ""))
        # Otherwise it has finished loading, its page is gone, or Chrome has dropped its start.
        if head is not None and len(head) >= wanted.received and not wanted.ended:
            wanted.streamed = bytearray(head)
            wanted.heard = wanted.told = trio.current_time()
            self._check_size(request_id, wanted)
        elif wanted.is_asked_for:
            self._fetch(request_id, wanted)
        else:
            wanted.failures += 1

    def _fetch(self, request_id: str, wanted: _Wanted) -> None:
        wanted.asking = True
        then = partial(self._on_fetched, request_id, wanted, wanted.ended)
        self._ask("Network.getResponseBody", request_id, wanted.session, then)

    def _on_fetched(self, request_id: str, wanted: _Wanted, had_ended: bool, result: Json | CdpError) -> None:
        wanted.asking = False
        if not isinstance(result, CdpError):
            given = msgspec.convert(result, wire.BodyResult)
            self._finish(request_id, given.content(), is_raw=given.base64_encoded)
        elif self._replies.get(request_id) is not wanted or (
            result.target_gone and self._ask_another_tab(request_id, wanted)
        ):
            return
        elif wanted.at_rest:
            del self._replies[request_id]
            self._tell_so_far(request_id, wanted.at_rest)
        elif wanted.ended and not had_ended:
            self._fetch(request_id, wanted)
        elif wanted.ended or wanted.failures >= _MAX_FAILURES:
            self._finish(request_id, None)
        else:
            wanted.failures += 1
            wanted.heard = trio.current_time()

    def _ask_another_tab(self, request_id: str, wanted: _Wanted) -> bool:
        tabs = (each for each, info in self._followed.items() if info.type == "page")
        other = next((each for each in tabs if each != wanted.session), None)
        if other is None or wanted.is_orphan:
            return False
        orphan = self._replies[request_id] = _Wanted(other, None, wanted.heard, ended=True, is_orphan=True)
        if wanted.streamed:
            self._tell_so_far(request_id, wanted.streamed)
            if wanted.length is None and trio.current_time() - wanted.heard >= _SETTLED_S:
                orphan.at_rest = wanted.streamed
        self._fetch(request_id, orphan)
        return True

    def _check_size(self, request_id: str, wanted: _Wanted) -> None:
        streamed = wanted.streamed
        if not wanted.is_asked_for:
            return
        if streamed is not None and (len(streamed) > MAX_BODY_BYTES or len(streamed) == wanted.length):
            self._finish(request_id, bytes(streamed))
        elif streamed is None and wanted.received > MAX_BODY_BYTES and not (wanted.asking or wanted.failures):
            self._stream(request_id, wanted)  # Chrome will not keep it whole, so take its head now.

    def _finish(self, request_id: str, body: bytes | None, *, is_raw: bool = True) -> None:
        if self._replies.pop(request_id, None):
            self._set_alarm()
            self._feed(ReplyBody.of(request_id, body, is_raw=is_raw))
