"""A HAR file as the events that Chrome would have sent for the same traffic."""

from collections.abc import Iterator
from functools import partial
from itertools import pairwise

import msgspec
from msgspec.structs import replace

from truefact.chrome.translate import MAX_URL
from truefact.watch.replay.capture import LAST_TIME, Body, Capture
from truefact.watch.replay.file import CaptureFile
from truefact.watch.replay.har_causes import Causes
from truefact.watch.replay.har_chains import Chain, chains_of, resource_type
from truefact.watch.replay.har_format import Content, Entry, Log, SocketMessage
from truefact.watch.replay.har_frames import Frames
from truefact.watch.replay.har_workers import mark_workers
from truefact_rules.base.payload import MAX_BODY_BYTES
from truefact_rules.base.urls import origin_of
from truefact_rules.network import events
from truefact_rules.network.outputs import Gap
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

_Timed = tuple[float, events.Event]


def read_har(file: CaptureFile, log_json: msgspec.Raw) -> Capture:
    log = file.parse(Log, log_json, "log")
    reader = _Reader(file)
    entries = [reader.entry(raw, f"log.entries[{index}]") for index, raw in enumerate(log.entries)]
    frames = Frames()
    timed: list[_Timed] = []
    chains = chains_of(_all_timed([entry for entry in entries if entry]))
    causes = Causes(log, chains)
    mark_workers(chains, reader.worker_origins)
    for chain in chains:
        source = frames.source_of(chain)
        if chain.type == "Script":
            last = chain.hops[-1]
            script = events.Fetched(chain.id, last.ended, last.request.url[:MAX_URL], source, is_script=True)
            timed.append((last.ended, script))
        elif chain.type == "WebSocket":
            timed.extend(reader.socket(chain, source, causes.witness))
        else:
            timed.extend(reader.http(chain, source, causes))
    timed.sort(key=lambda pair: pair[0])
    return Capture(
        format="har",
        browser=f"{log.browser.name}/{log.browser.version}" if log.browser and log.browser.name else "",
        events=lambda _: (event for _, event in timed),
        request_bodies=reader.request_bodies,
        reply_bodies=reader.reply_bodies,
        gaps=tuple(reader.gaps.values()),
        tells_user_actions=False,
    )


def _all_timed(entries: list[Entry]) -> list[Entry]:
    """An entry with no time takes that of the one before it, since exporters list them in order."""
    started = next((entry.started for entry in entries if entry.started), _NO_TIME)
    timed = []
    for entry in entries:
        started = entry.started or started
        timed.append(entry if entry.started else replace(entry, started=started))
    return timed


class _Reader:
    def __init__(self, file: CaptureFile) -> None:
        self._file = file
        self.request_bodies: dict[str, Body] = {}
        self.reply_bodies: dict[str, Body] = {}
        self.worker_origins: set[str] = set()
        self.gaps: dict[str, Gap] = {}

    def entry(self, raw: msgspec.Raw, place: str) -> Entry | None:
        """None for a style, image or the like."""
        entry = self._file.parse(Entry, raw, place)
        if entry.worker:
            self.worker_origins.add(origin_of(entry.request.url))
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
                raise self._file.damaged(f"{place}.{name}.text", "it is not base64") from None
        return entry

    def http(self, chain: Chain, source: events.Source, causes: Causes) -> Iterator[_Timed]:
        first, last = chain.hops[0], chain.hops[-1]
        headers = first.request.headers
        # Older exporters leave a body out and give its size as 0 or -1, which is also how "none" looks.
        has_body = (first.request.body_size or 0) > 0 or headers.get("content-length", "0") != "0"
        body = self._body(first.request.post_data)
        if body:
            self.request_bodies[chain.id] = body
        request = Request(
            method=first.request.method,
            url=first.request.url[:MAX_URL].partition("#")[0],
            headers=headers,
            body=None if body or has_body else b"",
            resource_type=chain.type,
        )
        user_action = headers.get("sec-fetch-user") == "?1"
        witness, trigger = causes.witness, causes.trigger_of(first)
        yield (
            first.began,
            events.RequestSent(chain.id, first.began, request, source, user_action, witness, trigger),
        )
        for hop, following in pairwise(chain.hops):
            time, to = following.began, following.request
            yield time, events.AnsweredOnWire(chain.id, hop.status, hop.reply.headers)
            yield (
                time,
                events.Redirected(chain.id, time, _reply(hop, b""), to.method, to.url[:MAX_URL], hop.is_mock),
            )
        if last.status:
            self._keep_reply_body(chain)
            yield last.answered, events.AnsweredOnWire(chain.id, last.status, last.reply.headers)
            yield (
                last.answered,
                events.Answered(chain.id, last.answered, _reply(last, None), chain.responder),
            )
        for pushed in last.server_events or ():
            time = pushed.time if last.began <= pushed.time < LAST_TIME else last.answered
            yield time, events.Pushed(time, source, pushed.event_name, pushed.data, request.url)
        error = (last.reply.devtools_error or last.reply.playwright_error or "").removeprefix("net::")
        denied = not last.status and chain.preflight and _denies(chain.preflight)
        if error or denied:
            error, cors = (
                _CHROME_ERRORS.get(error, error or "ERR_FAILED"),
                "PreflightDenied" if denied else "",
            )
            yield last.ended, events.Failed(chain.id, last.ended, error, cors=cors)
        elif last.status:
            yield last.ended, events.Finished(chain.id, last.ended)

    def socket(self, chain: Chain, source: events.Source, witness: events.Witness) -> Iterator[_Timed]:
        entry, time = chain.hops[0], chain.hops[0].began
        url = entry.request.url[:MAX_URL]
        url = "ws" + url.removeprefix("http") if url.startswith("http") else url
        messages = self._messages(entry)
        if messages is None and entry.status == 101:
            why = "the capture holds none of this socket's messages, so they are not judged"
            self.gaps.setdefault(url.partition("?")[0], Gap("socket-not-judged", why, url))
        for message in messages or ():
            time = max(time, message.seconds if message.seconds < LAST_TIME else time)
            if message.type in ("send", "receive") and message.opcode in (_TEXT_FRAME, _BINARY_FRAME):
                text = message.data if message.opcode == _TEXT_FRAME else None
                yield (
                    time,
                    events.SocketFrame(chain.id, time, url, source, message.type == "send", text, witness),
                )

    def _messages(self, entry: Entry) -> list[SocketMessage] | None:
        name = entry.reply.content and entry.reply.content.file
        if not name or (data := self._file.part(name)) is None:
            return entry.socket_messages
        lines = enumerate(data.splitlines(), 1)
        return [
            self._file.parse(SocketMessage, line, f"{name}, line {number}") for number, line in lines if line
        ]

    def _keep_reply_body(self, chain: Chain) -> None:
        reply, twin = chain.hops[-1].reply, chain.same_reply_as
        if body := self._body(reply.content) or (twin and self._body(twin.hops[-1].reply.content)):
            self.reply_bodies[chain.id] = body
        elif reply.is_empty:
            self.reply_bodies[chain.id] = b""

    def _body(self, content: Content | None) -> Body | None:
        if content and content.file and not content.text:
            return partial(self._file.attachment, content.file, MAX_BODY_BYTES + 1)
        return content.inline() if content else None


def _reply(entry: Entry, body: bytes | None) -> Reply:
    headers = entry.reply.headers
    if entry.reply.redirect_url:
        headers = {"location": entry.reply.redirect_url, **headers}
    return Reply(url=entry.request.url[:MAX_URL], status=entry.status, headers=headers, body=body)


def _denies(preflight: Entry) -> bool:
    if not preflight.status:
        return False
    allowed = preflight.reply.headers.get("access-control-allow-origin")
    origin = preflight.request.headers.get("origin", allowed)
    return not 200 <= preflight.status < 300 or not allowed or allowed not in ("*", origin)
