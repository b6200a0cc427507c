"""Each request of a HAR as its events, and the bodies that go with them."""

from collections.abc import Iterable, Iterator
from itertools import count, pairwise
from typing import Any

import msgspec
from msgspec.structs import replace

from truefact.watch.replay.file import LAST_TIME, CaptureFile
from truefact.watch.replay.har.chains import Chain, chains_of, resource_type
from truefact.watch.replay.har.format import HarContent, HarEntry, HarLog, HarSocketMessage
from truefact.watch.replay.har.senders import Senders
from truefact.watch.replay.player import Capture, StoredBody
from truefact_rules.base.urls import origin_of
from truefact_rules.following.engine import Engine
from truefact_rules.traffic import events
from truefact_rules.traffic.events import Event, RequestSent, SocketFrame, Source
from truefact_rules.traffic.outputs import Gap
from truefact_rules.web.http import Reply, Request

# Firefox's and WebKit's errors, as Playwright passes them on.
_CHROME_ERRORS = {
    "NS_BINDING_ABORTED": "ERR_ABORTED",
    "NS_ERROR_CONNECTION_REFUSED": "ERR_CONNECTION_REFUSED",
    "NS_ERROR_NET_RESET": "ERR_CONNECTION_RESET",
    "NS_ERROR_OFFLINE": "ERR_INTERNET_DISCONNECTED",
    "NS_ERROR_UNKNOWN_HOST": "ERR_NAME_NOT_RESOLVED",
    "cancelled": "ERR_ABORTED",
}
_TEXT_FRAME, _BINARY_FRAME = 1, 2
_NO_TIME = "1970-01-02T00:00:00Z"

_Timed = tuple[float, Event]


class HarCapture(Capture):
    format = "har"

    def __init__(self, file: CaptureFile, log: HarLog, places: Iterable[str] | None = None) -> None:
        """`places` says where each entry is, for errors."""
        super().__init__(file)
        places = (f"log.entries[{index}]" for index in count()) if places is None else places
        if log.browser and log.browser.name:
            self.browser = f"{log.browser.name}/{log.browser.version}"
        self._worker_origins: set[str] = set()
        entries = list(map(self._entry, log.entries, places))
        self._chains = chains_of(_all_timed([entry for entry in entries if entry]), self._worker_origins)
        self._senders = Senders(log, self._chains)

    def events(self, engine: Engine) -> Iterator[Event]:
        return (event for _, event in self._timed_events())

    def _timed_events(self) -> list[_Timed]:
        told = (each for chain in self._chains for each in self._told_of(chain))
        return sorted(told, key=lambda pair: pair[0])

    def _told_of(self, chain: Chain) -> Iterator[_Timed]:
        source, last = self._senders.source_of(chain), chain.hops[-1]
        if chain.type == "Script":
            yield _timed(events.Fetched(chain.id, last.ended, last.url, source, is_script=True))
        elif chain.type == "WebSocket":
            yield from map(_timed, self._socket(chain, source))
        else:
            yield _timed(self._request(chain, source))
            yield from self._answers(chain, source)

    def _entry(self, raw: msgspec.Raw, place: str) -> HarEntry | None:
        """None for a style, image or the like."""
        entry = self.file.parse(HarEntry, raw, place)
        if entry.worker:
            self._worker_origins.add(origin_of(entry.request.url))
        is_asset = entry.request.method == "GET" and resource_type(entry) == "Other"
        if is_asset or not entry.request.url.lower().startswith(("http", "ws")):
            return None
        for name, content in (
            ("request.postData", entry.request.post_data),
            ("response.content", entry.reply.content),
        ):
            try:
                if content and content.encoding:
                    content.inline()
            except ValueError:
                raise self.file.damaged(f"{place}.{name}.text", "it is not base64") from None
        return entry

    def _request(self, chain: Chain, source: Source) -> RequestSent:
        first = chain.hops[0]
        headers = first.request.headers
        # Older exporters leave a body out and give its size as 0 or -1, which is also how "none" looks.
        has_body = (first.request.body_size or 0) > 0 or headers.get("content-length", "0") != "0"
        if body := _stored(first.request.post_data):
            self.request_bodies[chain.id] = body
        request = Request(
            method=first.request.method,
            url=first.url,
            headers=headers,
            body=None if body or has_body else b"",
            resource_type=chain.type,
        )
        user_action, trigger = headers.get("sec-fetch-user") == "?1", self._senders.trigger_of(first)
        return RequestSent(
            chain.id, first.began, request, source, user_action, self._senders.witness, trigger
        )

    def _answers(self, chain: Chain, source: Source) -> Iterator[_Timed]:
        last = chain.hops[-1]
        for hop, to in pairwise(chain.hops):
            yield to.began, events.AnsweredOnWire(chain.id, hop.status, hop.reply.headers)
            yield to.began, events.SentOnWire(chain.id, to.request.headers)
            reply = _reply(hop, b"")
            yield _timed(events.Redirected(chain.id, to.began, reply, to.request.method, to.url, hop.is_mock))
        if last.status:
            self._keep_reply_body(chain)
            yield last.answered, events.AnsweredOnWire(chain.id, last.status, last.reply.headers)
            yield _timed(events.Answered(chain.id, last.answered, _reply(last, None), chain.responder))
        for pushed in last.server_events or ():
            time = pushed.time if last.began <= pushed.time < LAST_TIME else last.answered
            yield _timed(events.Pushed(time, source, pushed.event_name, pushed.data, chain.hops[0].url))
        error = (last.reply.devtools_error or last.reply.playwright_error or "").removeprefix("net::")
        cors = "PreflightDenied" if not last.status and chain.preflight and _denies(chain.preflight) else ""
        if error or cors:
            error = _CHROME_ERRORS.get(error, error or "ERR_FAILED")
            yield _timed(events.Failed(chain.id, last.ended, error, cors=cors))
        elif last.status:
            yield _timed(events.Finished(chain.id, last.ended))

    def _socket(self, chain: Chain, source: Source) -> Iterator[SocketFrame]:
        entry, time = chain.hops[0], chain.hops[0].began
        url = "ws" + entry.url.removeprefix("http") if entry.url.startswith("http") else entry.url
        messages = self._messages(entry)
        if messages is None and entry.status == 101:
            why = "the capture holds none of this socket's messages, so they are not judged"
            self.gaps.setdefault(url.partition("?")[0], Gap("socket-not-judged", why, url, time=time))
        for message in messages or ():
            time = max(time, message.seconds if message.seconds < LAST_TIME else time)
            if message.type in ("send", "receive") and message.opcode in (_TEXT_FRAME, _BINARY_FRAME):
                text = message.data if message.opcode == _TEXT_FRAME else None
                is_sent = message.type == "send"
                yield SocketFrame(chain.id, time, url, source, is_sent, text, self._senders.witness)

    def _messages(self, entry: HarEntry) -> list[HarSocketMessage] | None:
        name = entry.reply.content and entry.reply.content.attachment
        if not name or (data := self.file.part(name)) is None:
            return entry.socket_messages
        lines = enumerate(data.splitlines(), 1)
        return [
            self.file.parse(HarSocketMessage, line, f"{name}, line {number}")
            for number, line in lines
            if line
        ]

    def _keep_reply_body(self, chain: Chain) -> None:
        reply, twin = chain.hops[-1].reply, chain.same_reply_as
        if body := _stored(reply.content) or (twin and _stored(twin.hops[-1].reply.content)):
            self.reply_bodies[chain.id] = body
        elif reply.is_empty:
            self.reply_bodies[chain.id] = StoredBody()


def _timed(event: Any) -> _Timed:
    return event.time, event


def _all_timed(entries: list[HarEntry]) -> list[HarEntry]:
    """An entry with no time takes that of the one before it, since exporters list them in order."""
    started = next((entry.started for entry in entries if entry.started), _NO_TIME)
    timed = []
    for entry in entries:
        started = entry.started or started
        timed.append(entry if entry.started else replace(entry, started=started))
    return timed


def _stored(content: HarContent | None) -> StoredBody | None:
    if content and content.attachment and not content.text:
        return StoredBody(attachment=content.attachment)
    return StoredBody(data, content.encoding == "base64") if content and (data := content.inline()) else None


def _reply(entry: HarEntry, body: bytes | None) -> Reply:
    headers = entry.reply.headers
    if entry.reply.redirect_url:
        headers = {"location": entry.reply.redirect_url, **headers}
    return Reply(url=entry.url, status=entry.status, headers=headers, body=body)


def _denies(preflight: HarEntry) -> bool:
    if not preflight.status:
        return False
    allowed = preflight.reply.headers.get("access-control-allow-origin")
    origin = preflight.request.headers.get("origin", allowed)
    return not 200 <= preflight.status < 300 or not allowed or allowed not in ("*", origin)
