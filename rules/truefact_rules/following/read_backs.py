"""Following recent writes into the reads that come after them, and asking for those reads' bodies.

Idle traffic costs nothing: a JSON read is fetched only just after a write, or later if its address names the
thing. A read counts only if it began after the write was answered, and came from no cache.
"""

import re
from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass

from msgspec.structs import replace

from truefact_rules.base.evidence import Evidence, Seen
from truefact_rules.base.payload import parse_json
from truefact_rules.base.recent import Recent
from truefact_rules.base.timers import Timers
from truefact_rules.base.urls import origin_of, path_of
from truefact_rules.following.calls import Calls
from truefact_rules.grouping.transactions import Transactions
from truefact_rules.kept.entered import THING, Entered, entered_by, objects_in
from truefact_rules.kept.in_html import read_page
from truefact_rules.kept.in_json import read_json
from truefact_rules.kept.unsent import submitted_as_get
from truefact_rules.outcome.html import is_html
from truefact_rules.outcome.reply import Outcome
from truefact_rules.traffic import events
from truefact_rules.traffic.exchange import Exchange
from truefact_rules.traffic.history import Earlier, History
from truefact_rules.traffic.outputs import Emit, Sent, WantReplyBody
from truefact_rules.web.http import Reply
from truefact_rules.web.page import page_of
from truefact_rules.web.signin import is_sign_in_url

MAX_WRITES = 16
MAX_READS = 30
"""For each write."""
AT_ONCE_S = 5.0
"""How long after a write any JSON read of its site may be about it."""
MAX_GUESSES = 8
"""How many reads of one route are fetched in that time, while they show nothing of any write."""
FOLLOW_S = 600.0
_DIGITS = re.compile(r"\d+")


@dataclass(slots=True, eq=False)
class _Write:
    entered: Entered
    context: str
    origin: str
    answered: float
    paths: frozenset[str]
    """Those at which a read is surely about it."""
    number: int | None = None
    reads: int = 0


@dataclass(slots=True)
class _Read:
    url: str
    source: events.Source
    began: float
    reply: Reply | None = None
    earlier: Earlier | None = None
    """For a page that the user's own action led to."""


class ReadBacks:
    def __init__(
        self, timers: Timers, history: History, calls: Calls, transactions: Transactions, emit: Emit
    ) -> None:
        self._timers, self._history, self._emit = timers, history, emit
        self._calls, self._transactions = calls, transactions
        self._writes: deque[_Write] = deque(maxlen=MAX_WRITES)
        self._reads: Recent[str, _Read] = Recent(128)
        self._unasked: deque[events.Fetched] = deque(maxlen=16)
        self._guesses: Recent[str, deque[float]] = Recent(128)
        self.ids = self._reads.keys()

    @property
    def wants_every_read(self) -> bool:
        return bool(self._writes) and self._timers.now < self._writes[-1].answered + AT_ONCE_S

    def part(self) -> None:
        self._writes.clear()
        self._guesses.clear()

    def read_reply(self, exchange: Exchange, outcome: Outcome, typed: Mapping[str, str]) -> Entered | None:
        """What a write entered, with what its own reply or its redirect's page shows of that."""
        call, html = outcome.call, outcome.html
        if call is None or call.reply.status >= 400 or is_sign_in_url(call.request.url):
            return None
        form = html.submitted if html and exchange.is_form else None
        entered = entered_by(call, exchange.purpose, exchange.source.frame_url, form, typed)
        if not (entered.fields or (entered.deletes and (entered.ids or entered.form_values))):
            return entered
        is_echo = call.reply is call.landing
        read = "its reply" if is_echo else _name(call.landing.url)
        if html and html.page and is_html(call.landing):
            entered.earlier_lines = exchange.earlier.text()
            read_page(entered, html.page, read, is_echo=is_echo or html.has_objection)
        else:
            read_json(entered, objects_in(call.landing.json), call.landing.path, read, is_echo=is_echo)
        entered.is_first_read = is_echo
        return entered

    def follow(self, number: int, exchange: Exchange, entered: Entered, answered: float) -> None:
        """An earlier write to the same thing is followed no further, since this one may have changed it."""
        context = exchange.source.context
        for each in [each for each in self._writes if each.context == context]:
            # A new thing may take a deleted one's id, and an undo brings the thing back.
            may_be_back = each.entered.deletes and not entered.deletes
            if each.number == number or may_be_back or each.entered.is_same_thing(entered):
                self._writes.remove(each)
        if entered.fields or (entered.deletes and (entered.ids or entered.form_values)):
            paths = entered.addresses | {path_of(entered.url).rstrip("/")}
            self._writes.append(
                _Write(entered, context, origin_of(exchange.request.url), answered, paths, number)
            )
            # The page may have read it back before we had the write's own reply.
            for event in [each for each in self._unasked if each.began >= answered]:
                self._unasked.remove(event)
                self._on_fetched(event)

    def hear(self, event: events.Event) -> None:
        match event:
            case events.Fetched(is_script=False, is_cached=False):
                self._on_fetched(event)
            case events.RequestSent(request=request) if request.method == "GET":
                may_be_a_form = (
                    event.user_action and request.resource_type == "Document" and "?" in request.url
                )
                if self._writes or may_be_a_form:
                    earlier = self._history.earlier(event.source.frame, request) if may_be_a_form else None
                    self._reads.put(event.id, _Read(request.url, event.source, event.time, earlier=earlier))
            case events.Answered() if read := self._reads.get(event.id):
                self._on_answered(read, event)
            case events.ReplyBody(complete=True) if read := self._reads.pop(event.id, None):
                if event.body and not event.too_large:
                    self._on_body(read, event.body, is_raw=event.is_raw)
            case events.Failed():
                self._reads.pop(event.id, None)

    def read_by_post(self, exchange: Exchange, reply: Reply | None) -> None:
        if self._writes and reply and reply.ok and reply.body and not is_html(reply):
            self._on_body(_Read(exchange.request.url, exchange.source, exchange.began), reply.body)

    def _answerable(self, read: _Read) -> list[_Write]:
        while self._writes and self._timers.now > self._writes[0].answered + FOLLOW_S:
            self._writes.popleft()
        return [each for each in self._writes if _may_answer(read, each)]

    def _on_answered(self, read: _Read, event: events.Answered) -> None:
        reply = read.reply = event.reply
        if event.is_cached or not (is_html(reply) and reply.ok):
            del self._reads[event.id]
            kind = {"media_type": reply.media_type, "status": reply.status, "is_cached": event.is_cached}
            self.hear(
                replace(
                    events.Fetched(event.id, event.time, reply.url, read.source, began=read.began), **kind
                )
            )

    def _on_fetched(self, event: events.Fetched) -> None:
        is_json = "json" in event.media_type and event.status == 200
        if is_json:
            self._unasked.append(event)
        if not self._writes:
            return
        read = _Read(event.url, event.source, event.began)
        if event.status in (404, 410):
            self._on_gone(event.url, event.status, read)
        if is_json and self._may_show_a_write(read):
            self._unasked.pop()
            self._reads.put(event.id, read)
            self._emit(WantReplyBody(event.id, channel=event.channel))

    def _may_show_a_write(self, read: _Read) -> bool:
        path, segments = path_of(read.url).rstrip("/"), set(read.url.replace("=", "/").split("/"))
        named = (
            each for each in self._writes if path in each.paths or not each.entered.ids.isdisjoint(segments)
        )
        if any(_may_answer(read, each) for each in named):
            return True
        guesses = self._guesses.get(route := _route_of(read.url)) or deque(maxlen=MAX_GUESSES)
        if len(guesses) == MAX_GUESSES and read.began < guesses[0] + AT_ONCE_S:
            return False
        if is_soon := any(read.began < each.answered + AT_ONCE_S for each in self._answerable(read)):
            guesses.append(read.began)
            self._guesses.put(route, guesses)
        return is_soon

    def _on_gone(self, url: str, status: int, read: _Read) -> None:
        for write in self._answerable(read):
            entered = write.entered
            if path_of(url).rstrip("/") in entered.addresses and not any(
                map(entered.was_read_back, entered.fields)
            ):
                gone = Evidence(Seen.READ_BACK, "its own address is gone")
                missing = Evidence(Seen.DIFFERS_ON_READ, f"its own address answers HTTP {status}")
                entered.findings[THING] = gone if entered.deletes else missing
                self._tell(write)

    def _on_body(self, read: _Read, body: bytes, *, is_raw: bool = False) -> None:
        writes, name = self._answerable(read), _name(read.reply.url if read.reply else read.url)
        if not (writes or read.earlier):
            return
        page = (
            page_of(read.reply.url, replace(read.reply, body=body, is_raw=is_raw).text, ())
            if read.reply
            else None
        )
        objects = [] if page else list(objects_in(parse_json(body)))
        if (
            page
            and read.earlier
            and (found := submitted_as_get(read.url, read.source.frame_url, read.earlier, page))
        ):
            url = read.url.partition("?")[0]
            sent = Sent(method="GET", url=url, began=read.began, source=read.source, user_action=True)
            self._calls.adopt(sent, f"get/{read.began}", [found], (), self._timers.now, 200)
            return
        for write in writes:
            write.reads += 1
            before = write.entered.findings.copy()
            if page:
                read_page(write.entered, page, name)
            else:
                read_json(write.entered, objects, path_of(read.url), name)
            write.entered.is_first_read = False
            if write.entered.findings != before:
                self._guesses.pop(_route_of(read.url), None)
            self._tell(write)

    def _tell(self, write: _Write) -> None:
        entered = write.entered
        if any(map(entered.was_read_back, entered.fields)):
            entered.findings.pop(THING, None)
        if write.number is not None:
            self._transactions.add_evidence(write.number, "read-back", list(entered.findings.values()))
        if entered.fields and all(map(entered.was_read_back, entered.fields)):
            self._writes.remove(write)


def _may_answer(read: _Read, write: _Write) -> bool:
    is_in_time = write.answered <= read.began < write.answered + FOLLOW_S and write.reads < MAX_READS
    return is_in_time and (write.origin, write.context) == (origin_of(read.url), read.source.context)


def _route_of(url: str) -> str:
    return _DIGITS.sub("", path_of(url))


def _name(url: str) -> str:
    return f"the read of {path_of(url)[:200]}"
