"""The reads that bear on writes: the pages that forms come from, and polls of queued jobs."""

from dataclasses import dataclass

from msgspec.structs import replace

from truefact_rules.network.corrections import Corrections
from truefact_rules.network.events import Answered, Failed, PageShown, ReplyBody, RequestEvent, RequestSent
from truefact_rules.network.html.forms import is_html
from truefact_rules.network.html.history import History, Shown
from truefact_rules.network.http import Reply
from truefact_rules.network.outputs import Emit, WantReplyBody
from truefact_rules.network.payload import MAX_BODY_BYTES
from truefact_rules.network.queued import QueuedWrites
from truefact_rules.recent import Recent

_UNREADABLE_TYPES = ("image/", "video/", "audio/", "font/", "application/pdf", "application/zip")


def is_worth_reading(reply: Reply) -> bool:
    length = reply.headers.get("content-length", "")
    too_large = length.isdecimal() and (len(length) > 9 or int(length) > MAX_BODY_BYTES)
    return not too_large and not reply.media_type.startswith(_UNREADABLE_TYPES)


def want_body(request_id: str, reply: Reply) -> WantReplyBody:
    length = reply.headers.get("content-length", "")
    plain = length.isdecimal() and "content-encoding" not in reply.headers
    return WantReplyBody(request_id, int(length) if plain else None)


@dataclass(slots=True)
class _Read:
    sent: RequestSent
    reply: Reply | None = None
    shown: Shown | None = None


class Surroundings:
    def __init__(
        self,
        history: History,
        queued: QueuedWrites,
        corrections: Corrections,
        emit: Emit,
        *,
        read_bodies: bool,
    ) -> None:
        self._history = history
        self._queued = queued
        self._corrections = corrections
        self._emit = emit
        self._read_bodies = read_bodies
        self._reads: Recent[str, _Read] = Recent(512)

    def __contains__(self, request_id: str) -> bool:
        return request_id in self._reads

    def sent(self, event: RequestSent) -> None:
        if event.request.method == "GET" and event.id not in self._reads:
            self._reads.put(event.id, _Read(event))

    def live_page(self, event: PageShown) -> None:
        if not self._history.knows(event.frame):
            reply = Reply(url=event.url, status=200, body=event.html)
            self._history.fill(self._history.navigated(event.frame), reply)

    def take(self, event: RequestEvent) -> str | None:
        """Gives the frame, when this event is its move to a new document."""
        read = self._reads[event.id]
        if isinstance(event, Answered) and read.reply is None:
            return self._answered(read, event.reply)
        if isinstance(event, ReplyBody) and read.reply is not None:
            reply = replace(read.reply, body=event.body)
            if read.shown and event.body is not None:
                self._history.fill(read.shown, reply)
            if read.sent.request.resource_type != "Document" and event.body is not None:
                self._queued.polled(read.sent.request.url, reply)
            if event.complete:
                del self._reads[event.id]
        elif isinstance(event, Failed) and read.reply is None:
            del self._reads[event.id]
        return None

    def _answered(self, read: _Read, reply: Reply) -> str | None:
        request, frame = read.sent.request, read.sent.source.frame
        is_document = request.resource_type == "Document" and is_html(reply)
        read.reply = reply
        if is_document:
            read.shown = self._history.navigated(frame)
            self._corrections.left_page(frame)
        elif is_html(reply) and reply.ok:
            read.shown = self._history.swapped(frame)
        wanted = read.shown is not None or self._queued.may_be_poll(request.url)
        if wanted and self._read_bodies and is_worth_reading(reply):
            self._emit(want_body(read.sent.id, reply))
        else:
            del self._reads[read.sent.id]
        return frame if is_document else None
