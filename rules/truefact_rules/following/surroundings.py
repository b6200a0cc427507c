"""What goes on around the writes: the pages that they come from, and replies that may tell of a ticket."""

from collections import deque
from dataclasses import dataclass

from msgspec.structs import replace

from truefact_rules.base.payload import MAX_BODY_BYTES
from truefact_rules.base.recent import Recent
from truefact_rules.following.tickets import News, Tickets
from truefact_rules.grouping.corrections import Corrections
from truefact_rules.outcome.html import is_html
from truefact_rules.traffic.activity import Activity
from truefact_rules.traffic.events import (
    Answered,
    Failed,
    Fetched,
    PageShown,
    ReplyBody,
    RequestEvent,
    RequestSent,
    Source,
)
from truefact_rules.traffic.history import History, Shown
from truefact_rules.traffic.outputs import Emit, WantReplyBody
from truefact_rules.web.http import Reply, Request, is_stream
from truefact_rules.whose.hosts import Hosts

_UNREADABLE_TYPES = ("image/", "video/", "audio/", "font/", "application/pdf", "application/zip")


def is_readable(reply: Reply) -> bool:
    return not reply.media_type.startswith(_UNREADABLE_TYPES)


def want_body(request_id: str, reply: Reply) -> WantReplyBody:
    length = reply.headers.get("content-length", "")
    plain = length.isdecimal() and len(length) < 16 and "content-encoding" not in reply.headers
    return WantReplyBody(request_id, int(length) if plain else None)


@dataclass(slots=True)
class _Read:
    url: str
    source: Source
    is_document: bool = False
    reply: Reply | None = None
    shown: Shown | None = None
    fetched: Fetched | None = None
    """Set while its body is wanted for a ticket."""
    heard: int = 0


class Surroundings:
    def __init__(self, tickets: Tickets, corrections: Corrections, emit: Emit, *, read_bodies: bool) -> None:
        self.history, self.activity, self.hosts = History(), Activity(), Hosts()
        self.used_frames: Recent[str, None] = Recent(256)
        """Those from which a user has sent something."""
        self._corrections = corrections
        self._tickets = tickets
        self._emit = emit
        self._read_bodies = read_bodies
        self._reads: Recent[str, _Read] = Recent(512)
        self._unread: deque[Fetched] = deque(maxlen=16)
        self._unread_streams: deque[Fetched] = deque(maxlen=16)
        self.ids = self._reads.keys()

    def sent(self, event: RequestSent) -> None:
        request = event.request
        if event.user_action and (request.resource_type != "Document" or request.method != "GET"):
            self.used_frames.put(event.source.frame, None)
        if request.method == "GET":
            self.follow(event.id, request, event.source)

    def follow(self, request_id: str, request: Request, source: Source) -> None:
        if request_id not in self._reads:
            self._reads.put(request_id, _Read(request.url, source, request.resource_type == "Document"))

    def arrived(self, source: Source, answer: Answered, *, by_form: bool = False) -> None:
        if source.is_top_frame:
            self.activity.arrived(source.tab, answer.reply.url, answer.time)
        else:
            self.activity.fetched(source.tab, answer.reply.url, answer.time)
        if not by_form:
            self._corrections.left_page(source.frame)

    def live_page(self, event: PageShown) -> None:
        if not self.history.knows(event.frame):
            reply = Reply(url=event.url, status=200, body=event.html)
            self.history.fill(self.history.navigated(event.frame), reply)

    def fetched(self, event: Fetched) -> None:
        self.activity.fetched(event.source.tab, event.url, event.time, is_script=event.is_script)
        self.hosts.fetched(event)
        is_text = "json" in event.media_type or event.media_type in ("text/plain", "text/event-stream")
        if self._read_bodies and is_text and 200 <= event.status < 300 and not self._ask_if_useful(event):
            (self._unread_streams if is_stream(event.media_type) else self._unread).append(event)

    def look_back(self, since: float) -> None:
        """A ticket has come, and the page may have asked after it already, or have a stream open."""
        for unread, earliest in (self._unread, since), (self._unread_streams, 0.0):
            for event in [each for each in unread if each.time >= earliest and self._ask_if_useful(each)]:
                unread.remove(event)

    def take(self, event: RequestEvent) -> str | None:
        """Gives the frame, if one has got a new document."""
        read = self._reads[event.id]
        if isinstance(event, Answered) and read.reply is None and read.fetched is None:
            self._answered(read, event)
            return read.source.frame if read.is_document and read.shown else None
        if isinstance(event, ReplyBody) and (read.reply or read.fetched):
            if event.complete:
                del self._reads[event.id]
            if event.body is None or event.too_large:
                return None
            if read.shown and read.reply:
                self.history.fill(read.shown, replace(read.reply, body=event.body, is_raw=event.is_raw))
            if read.fetched:
                self._pass_on(read, read.fetched, event.body, is_whole=event.complete)
        elif isinstance(event, Failed) and read.reply is None and read.fetched is None:
            del self._reads[event.id]
        return None

    def _answered(self, read: _Read, event: Answered) -> None:
        frame, reply = read.source.frame, event.reply
        read.reply = reply
        if read.is_document and is_html(reply):
            read.shown = self.history.navigated(frame)
            self.arrived(read.source, event)
        elif is_html(reply) and reply.ok:
            read.shown = self.history.swapped(frame)
        want = want_body(event.id, reply)
        if read.shown and self._read_bodies and (want.length or 0) <= MAX_BODY_BYTES:
            self._emit(want)
        else:
            del self._reads[event.id]
        if not read.is_document:
            self.fetched(
                Fetched(event.id, event.time, read.url, read.source, False, reply.media_type, reply.status)
            )

    def _ask_if_useful(self, event: Fetched) -> bool:
        if not (self._tickets and self._tickets.is_waiting_in(event.source.context)):
            return False
        self._reads.put(event.id, _Read(event.url, event.source, fetched=event))
        self._emit(WantReplyBody(event.id, channel=event.channel))
        return True

    def _pass_on(self, read: _Read, fetched: Fetched, body: bytes, *, is_whole: bool) -> None:
        """Of a stream, each line once."""
        start = read.heard if is_stream(fetched.media_type) else 0
        read.heard = len(body) if is_whole or not is_stream(fetched.media_type) else body.rfind(b"\n") + 1
        if text := body[start : read.heard].decode(errors="replace"):
            time = float("inf") if is_stream(fetched.media_type) else fetched.time
            self._tickets.hear(News(read.source.context, time, text, url=read.url))
