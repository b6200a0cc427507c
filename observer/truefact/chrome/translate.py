"""CDP's events into the rules' events. No I/O: a recording goes through here as live traffic does."""

import re
from base64 import b64decode
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from truefact.chrome import wire
from truefact.chrome.decoding import Encoded, decode
from truefact.chrome.places import NOUNS, AttachedTarget, Places
from truefact_rules.base.payload import MAX_BODY_BYTES
from truefact_rules.base.recent import Recent
from truefact_rules.following.engine import Engine
from truefact_rules.page import links
from truefact_rules.traffic import events
from truefact_rules.traffic.events import READ_METHODS, Event, Responder, Trigger, Witness
from truefact_rules.web.http import Reply, Request

MAX_URL = 16_384
MAX_SOCKETS = 1024
_OUT_OF_REACH = "the page opened a tab, and --cdp-fd reaches only the page"
_TO_GET = (301, 302, 303)
_FETCHES_TOLD_EVERY_S = 0.1
_HANDLER_REPORT = re.compile(r"'(\w+)' handler took (\d+)")
_TYPING = frozenset("input beforeinput keydown keyup keypress paste cut compositionend".split())
_INPUTS = _TYPING | frozenset(
    "click dblclick auxclick contextmenu mousedown mouseup pointerdown pointerup touchstart touchend submit"
    " change drop dragend blur focusout".split()
)


class Translator:
    """Most requests are reads that no rule wants, so it asks the engine before decoding one in full.

    `now` is the latest time seen. `clock` is consulted only until an event gives the browser's own.
    """

    def __init__(self, engine: Engine, clock: Callable[[], float] | None = None) -> None:
        self.places = Places()
        self.now = 0.0
        self._engine = engine
        self._clock = clock
        self._epoch: float | None = None
        self._early_replies: Recent[str, tuple[Encoded, ...]] = Recent(1024)
        self._early_requests: Recent[str, wire.RequestExtra] = Recent(512)
        self._navigations: Recent[str, None] = Recent(256)
        self._sockets: Recent[str, str] = Recent(MAX_SOCKETS)
        self._has_forgotten_a_socket = False
        self._streams: Recent[str, str] = Recent(MAX_SOCKETS)
        self._last_authorization = ""
        self._last_fetch: tuple[object, float] = (None, 0.0)
        self._handlers: dict[str, Callable[[str, Encoded], Sequence[Event]]] = {
            "Network.requestWillBeSent": self._request,
            "Network.requestWillBeSentExtraInfo": self._request_on_wire,
            "Network.responseReceived": self._response,
            "Network.responseReceivedExtraInfo": self._response_on_wire,
            "Network.loadingFinished": self._finished,
            "Network.loadingFailed": self._failed,
            "Network.webSocketCreated": self._socket_created,
            "Network.webSocketFrameSent": partial(self._socket_frame, sent=True),
            "Network.webSocketFrameReceived": partial(self._socket_frame, sent=False),
            "Network.webSocketClosed": self._socket_closed,
            "Network.eventSourceMessageReceived": self._server_event,
            "Log.entryAdded": self._log_entry,
            "Page.javascriptDialogOpening": self._dialog,
            wire.START_REPORTS: lambda session, _: self._tells_inputs(session, True),
            wire.STOP_REPORTS: lambda session, _: self._tells_inputs(session, False),
            "Target.attachedToTarget": self._attached,
            "Target.detachedFromTarget": self._detached,
            "Target.targetInfoChanged": self._changed,
            "Inspector.targetCrashed": self._crashed,
            wire.UNREADABLE: lambda *_: [events.Missed("unreadable-event", "a message could not be read")],
            wire.OUT_OF_REACH: lambda *_: [events.Missed("tab-out-of-reach", _OUT_OF_REACH)],
        }

    def translate(self, method: str, session: str, params: Encoded) -> Sequence[Event]:
        """Feed the engine what this gives before the next call. Raises ValueError on malformed params."""
        handler = self._handlers.get(method)
        return handler(session, params) if handler else ()

    def _time(self, timestamp: float, wall_time: float = 0.0) -> float:
        if not timestamp:
            self.now = max(self.now, wall_time)
            return self.now
        # Chrome's timestamps stand still while the machine sleeps. Time is never let run backwards.
        if wall_time and (self._epoch is None or wall_time - timestamp > self._epoch + 1):
            self._epoch = wall_time - timestamp
        elif self._epoch is None and self._clock:
            self._epoch = self._clock() - timestamp
        time = timestamp + (self._epoch or 0.0)
        if time > self.now:
            self.now = time
        return time

    def _request(self, session: str, params: Encoded) -> Sequence[Event]:
        head = decode(wire.RequestHead, params)
        time = self._time(head.timestamp, head.wall_time)
        followed = self._engine.follows(head.request_id)
        told: list[Event] = []
        if (target := self.places.sessions.get(session)) and target.heard_since and not followed:
            told += _joined_late(target, head)
        if head.request.method in READ_METHODS and not followed and not self._is_useful_read(head):
            return told
        full = decode(wire.RequestWillBeSent, params)
        url, method = full.request.url[:MAX_URL], full.request.method.upper()
        redirect = full.redirect_response
        if redirect and followed:
            return [events.Redirected(head.request_id, time, _reply(redirect), method, url, redirect.is_mock)]
        if not url.startswith("http"):
            return ()
        navigates = head.type == "Document"
        # For a navigation, documentURL is where it is going, not where it came from.
        source = self.places.source(session, head.frame_id, "" if navigates else full.document_url[:MAX_URL])
        if redirect and head.request_id in self._navigations:
            return ()  # The rest of a chain that the rules have already let go.
        if redirect and navigates and method == "GET" and redirect.status in _TO_GET and not told:
            told.append(events.JoinedLate(redirect.url))
        if navigates:
            self._navigations.put(head.request_id, None)
        request = Request(
            method=method,
            url=url,
            headers=_headers(full.request.headers),
            body=_inline_body(full.request),
            resource_type=head.type,
        )
        witness, gesture = self._witness(session), head.has_user_gesture
        told.append(
            events.RequestSent(
                head.request_id, time, request, source, gesture, witness, _trigger(full.initiator, gesture)
            )
        )
        if extra := self._early_requests.pop(head.request_id, None):
            told += _sent_on_wire(extra)
        told.extend(
            _on_wire(head.request_id, early) for early in self._early_replies.pop(head.request_id, ())
        )
        return told

    def _is_useful_read(self, head: wire.RequestHead) -> bool:
        if head.type not in wire.FROM_SCRIPT:
            return head.type == "Document"
        asks = head.request.headers
        is_page = "html" in (asks.accept or asks.lower_accept) or bool(asks.htmx)
        return is_page or (head.has_user_gesture and links.names_an_action(head.request.url))

    def _request_on_wire(self, _: str, params: Encoded) -> Sequence[Event]:
        extra = decode(wire.RequestExtra, params)
        if self._engine.follows(extra.request_id):
            return _sent_on_wire(extra)
        self._early_requests.put(extra.request_id, extra)
        # A write's reply may repeat a token that only reads present.
        token = extra.headers.authorization or extra.headers.lower_authorization
        if token and token != self._last_authorization:
            self._last_authorization = token
            return [events.SentOnWire(extra.request_id, {"authorization": token})]
        return ()

    def _response(self, session: str, params: Encoded) -> Sequence[Event]:
        head = decode(wire.ResponseHead, params)
        if not self._engine.follows(head.request_id):
            if head.type == "Document":
                return self._unheard_navigation(session, head)
            return self._fetched(session, head)
        response = decode(wire.ResponseReceived, params).response
        if head.type == "Document" and response.status != 204:
            self.places.shows(session, head.frame_id, response.url[:MAX_URL])
        responder = Responder.MOCK if response.is_mock else Responder.SERVER
        if response.from_service_worker:
            relayed = response.service_worker_response_source == "network"
            responder = Responder.WORKER_RELAY if relayed else Responder.WORKER_ALONE
        return [
            events.Answered(
                head.request_id,
                self._time(head.timestamp),
                _reply(response),
                responder,
                response.from_disk_cache,
            )
        ]

    def _unheard_navigation(self, session: str, head: wire.ResponseHead) -> Sequence[Event]:
        url = head.response.url[:MAX_URL]
        is_heard = head.request_id in self._navigations or not self.places.target(session).heard_since
        return () if is_heard or not url.startswith("http") else [events.JoinedLate(url)]

    def _fetched(self, session: str, head: wire.ResponseHead) -> Sequence[Event]:
        """Of a run of like reads, the rules need to hear only now and then."""
        response, is_script = head.response, head.type == "Script"
        if head.type == "EventSource":
            self._streams.put(head.request_id, response.url[:MAX_URL])
        if not (is_script or head.type in wire.FROM_SCRIPT):
            return ()
        time, url = self._time(head.timestamp), response.url[:MAX_URL]
        kind, (last_kind, last_time) = (session, url.partition("?")[0], response.mime_type), self._last_fetch
        if (
            kind == last_kind
            and response.status < 400
            and time < last_time + _FETCHES_TOLD_EVERY_S
            and not self._engine.follows_polls
        ):
            return ()
        self._last_fetch = kind, time
        source = self.places.source(session, head.frame_id)
        began = time - (head.timestamp - response.timing.request_time) if response.timing else time
        return [
            events.Fetched(
                head.request_id,
                time,
                url,
                source,
                is_script,
                response.mime_type,
                response.status,
                session,
                began,
                response.from_disk_cache,
            )
        ]

    def _server_event(self, session: str, params: Encoded) -> Sequence[Event]:
        if not self._engine.follows_polls:
            return ()
        sent = decode(wire.ServerEvent, params)
        time, url = self._time(sent.timestamp), self._streams.get(sent.request_id, "")
        return [events.Pushed(time, self.places.source(session), sent.event_name, sent.data, url)]

    def _log_entry(self, session: str, params: Encoded) -> Sequence[Event]:
        entry = decode(wire.EntryAdded, params).entry
        report = _HANDLER_REPORT.match(entry.text) if entry.source == "violation" else None
        if not report or report[1] not in _INPUTS:
            return ()
        tab, lasted, typing = self.places.target(session).tab.id, int(report[2]) / 1000, report[1] in _TYPING
        began, source = entry.timestamp / 1000 - lasted, self.places.source(session)
        return [events.UserActed(tab, began, lasted, typing, report[1], source)]

    def _dialog(self, session: str, params: Encoded) -> Sequence[Event]:
        dialog = decode(wire.Dialog, params)
        return [events.DialogOpened(self.places.target(session).id, dialog.type, dialog.message[:MAX_URL])]

    def _tells_inputs(self, session: str, tells: bool) -> Sequence[Event]:
        if target := self.places.sessions.get(session):
            target.tells_inputs = tells
        return ()

    def _response_on_wire(self, _: str, params: Encoded) -> Sequence[Event]:
        request_id = decode(wire.About, params).request_id
        if self._engine.follows(request_id):
            return [_on_wire(request_id, params)]
        self._early_replies.put(request_id, (*self._early_replies.get(request_id, ())[-8:], params))
        return ()

    def _finished(self, _: str, params: Encoded) -> Sequence[Event]:
        about = decode(wire.About, params)
        if not self._engine.follows(about.request_id):
            self._early_replies.pop(about.request_id, None)
            return ()
        return [events.Finished(about.request_id, self._time(about.timestamp))]

    def _failed(self, _: str, params: Encoded) -> Sequence[Event]:
        about = decode(wire.About, params)
        if not self._engine.follows(about.request_id):
            return ()
        failed = decode(wire.LoadingFailed, params)
        error = failed.error_text.removeprefix("net::").partition(".")[0] or "ERR_FAILED"
        cors = failed.cors_error_status.cors_error if failed.cors_error_status else ""
        return [
            events.Failed(about.request_id, self._time(about.timestamp), error, failed.blocked_reason, cors)
        ]

    def _socket_created(self, _: str, params: Encoded) -> Sequence[Event]:
        created = decode(wire.SocketCreated, params)
        self._has_forgotten_a_socket |= len(self._sockets) == MAX_SOCKETS
        self._sockets.put(created.request_id, created.url[:MAX_URL])
        return ()

    def _socket_frame(self, session: str, params: Encoded, sent: bool) -> Sequence[Event]:
        about = decode(wire.About, params)
        if not (sent or self._engine.follows_polls or self._engine.awaits_socket(about.request_id)):
            return ()
        frame = decode(wire.SocketMessage, params).response
        if frame.opcode not in (1, 2):
            return ()
        url, told = self._sockets.get(about.request_id, ""), list[Event]()
        if url:
            self._sockets.move_to_end(about.request_id)
        elif sent and self._has_forgotten_a_socket:
            self._has_forgotten_a_socket = False
            told.append(
                events.Missed("overload", f"over {MAX_SOCKETS} sockets were open, so one's address is lost")
            )
        text = frame.payload_data if frame.opcode == 1 else None
        time, source = self._time(about.timestamp), self.places.source(session)
        witness, data = (
            self._witness(session),
            b"" if sent or text is not None else b64decode(frame.payload_data),
        )
        return [*told, events.SocketFrame(about.request_id, time, url, source, sent, text, witness, data)]

    def _witness(self, session: str) -> Witness:
        return Witness.INPUTS if self.places.target(session).tells_inputs else Witness.GESTURES

    def _socket_closed(self, _: str, params: Encoded) -> Sequence[Event]:
        about = decode(wire.About, params)
        self._sockets.pop(about.request_id, None)
        return [events.SocketClosed(about.request_id, self._time(about.timestamp))]

    def _attached(self, session: str, params: Encoded) -> Sequence[Event]:
        self.places.attach(session, decode(wire.Attached, params))
        return ()

    def _changed(self, _: str, params: Encoded) -> Sequence[Event]:
        self.places.change(decode(wire.InfoChanged, params).target_info)
        return ()

    def _detached(self, _: str, params: Encoded) -> Sequence[Event]:
        gone = self.places.detach(decode(wire.Detached, params).session_id)
        still_attached = {target.id for target in self.places.sessions.values()}
        return [
            events.TargetGone(target.id, self.now, f"{NOUNS.get(target.type, 'worker')} closed")
            for target in gone
            if target.id not in still_attached
        ]

    def _crashed(self, session: str, _: Encoded) -> Sequence[Event]:
        target = self.places.sessions.get(session)
        if target is None:
            return ()
        how = f"{NOUNS[target.type]} crashed" if target.type in NOUNS else "worker stopped"
        return [events.TargetGone(target.id, self.now, how)]


def _joined_late(target: AttachedTarget, head: wire.RequestHead) -> list[Event]:
    """A redirect turns a write into a read, so one whose request began unheard may hide a write."""
    if not (hop := head.redirect_response):
        target.heard_since = min(target.heard_since, head.timestamp)
        return []
    began_unheard = hop.timing and 0 < hop.timing.request_time < target.heard_since
    may_hide = head.type in wire.FROM_SCRIPT and hop.status in _TO_GET and head.request.method == "GET"
    return [events.JoinedLate(hop.url[:MAX_URL])] if began_unheard and may_hide else []


def _trigger(initiator: wire.Initiator | None, gesture: bool) -> Trigger:
    """While a driver's command itself runs, its frame has no name."""
    if not (frame := initiator and initiator.stack and initiator.stack.drivers_frame):
        return Trigger.UNKNOWN
    return Trigger.HANDLER if gesture and not frame.function_name else Trigger.DRIVER


def _headers(headers: dict[str, Any]) -> dict[str, str]:
    return {name.lower(): str(value) for name, value in headers.items()}


def _reply(response: wire.WireResponse) -> Reply:
    headers = _headers(response.headers)
    if response.mime_type:
        headers.setdefault("content-type", response.mime_type)
    return Reply(url=response.url[:MAX_URL], status=response.status, headers=headers, body=None)


def _sent_on_wire(extra: wire.RequestExtra) -> list[Event]:
    """Only here are cookies told, and an upload's size, which spares us asking for too large a body."""
    added = extra.headers
    credentials = {
        "cookie": added.cookie or added.lower_cookie,
        "authorization": added.authorization or added.lower_authorization,
    }
    told: list[Event] = (
        [events.SentOnWire(extra.request_id, credentials)] if any(credentials.values()) else []
    )
    if (length := added.length or added.lower_length).isdecimal() and int(length) > MAX_BODY_BYTES:
        told.append(events.RequestBody(extra.request_id, None))
    return told


def _on_wire(request_id: str, params: Encoded) -> events.AnsweredOnWire:
    extra = decode(wire.ResponseExtra, params)
    return events.AnsweredOnWire(request_id, extra.status_code, _headers(extra.headers))


def _inline_body(request: wire.WireRequest) -> bytes | None:
    """The entries hold the exact bytes; `postData` is text, and spoils any that are not."""
    chunks = [entry.data for entry in request.post_data_entries if entry.data is not None]
    if chunks and len(chunks) == len(request.post_data_entries):
        body = b"".join(chunks)
    elif request.post_data is not None and not request.post_data_entries:
        body = request.post_data.encode()
    else:
        return None if request.has_post_data else b""
    return body if len(body) <= MAX_BODY_BYTES else None
