"""Calls over a WebSocket that get their reply by id."""

from dataclasses import dataclass, field

from msgspec.structs import replace

from truefact_rules.base.payload import MAX_BODY_BYTES, Fields
from truefact_rules.base.recent import Recent
from truefact_rules.base.timers import Timers
from truefact_rules.base.urls import hostname_of, origin_of
from truefact_rules.base.verdict import Exclusion, Judgement, Reason, Verdict
from truefact_rules.dialects.interface import SocketCall, SocketDialect
from truefact_rules.dialects.sockets import SOCKET_DIALECTS, is_keepalive
from truefact_rules.network import reads
from truefact_rules.network.activity import Activity, Moment
from truefact_rules.network.attribution import Attribution, Role
from truefact_rules.network.content import Content, socket_content
from truefact_rules.network.corrections import Resubmission, values_of
from truefact_rules.network.events import SocketFrame, Source
from truefact_rules.network.outputs import (
    Attempt,
    Confided,
    Emit,
    Excluded,
    Gap,
    OutOfScope,
    RuleFailed,
    Sent,
)
from truefact_rules.network.purpose import Purpose
from truefact_rules.network.scope import in_scope
from truefact_rules.network.settings import Settings, rule_for
from truefact_rules.network.third_parties import Trade, trade_in_name, trade_of
from truefact_rules.network.transactions import Links, Transactions
from truefact_rules.web.entries import discreet, entries_in, kept, secrets_among
from truefact_rules.web.identity import digest

ANSWER_WAIT_S = 30.0
MAX_OPEN_CALLS = 20_000


@dataclass(slots=True)
class _Open:
    sent: Sent
    key: bytes | None
    purpose: Purpose
    moment: Moment
    is_declared: bool
    entries: Fields
    content: Content | None
    role: Role | None = None
    reported: bool = False

    @property
    def is_named_read(self) -> bool:
        return not self.is_declared and reads.is_named_read(self.purpose)


@dataclass(slots=True)
class _Socket:
    source: Source
    dialect: SocketDialect | None = None
    calls: dict[str, _Open] = field(default_factory=dict)
    asked: dict[str, SocketCall] = field(default_factory=dict)
    """The same calls, as their dialect read them."""
    has_overflowed: bool = False


class Sockets:
    def __init__(
        self,
        settings: Settings,
        timers: Timers,
        transactions: Transactions,
        activity: Activity,
        attribution: Attribution,
        emit: Emit,
    ) -> None:
        self._activity = activity
        self._attribution = attribution
        self._settings = settings
        self._timers = timers
        self._transactions = transactions
        self._emit = emit
        self._sockets: dict[str, _Socket] = {}
        self._named: Recent[str, None] = Recent(1024)

    def unanswered(self) -> list[Sent]:
        calls = (each for socket in self._sockets.values() for each in socket.calls.values())
        return [each.sent for each in calls if not (each.reported or each.is_named_read)]

    def has_open_calls(self, socket_id: str) -> bool:
        return socket_id in self._sockets and bool(self._sockets[socket_id].calls)

    def is_unjudged(self, url: str) -> bool:
        return url.partition("?")[0] in self._named

    def frame(self, frame: SocketFrame) -> None:
        try:
            if frame.sent:
                self._on_sent(frame)
            elif (socket := self._sockets.get(frame.id)) and socket.calls:
                self._on_received(frame, socket)
        except Exception as error:  # A dialect's fault costs this socket's open calls, and nothing else.
            self._emit(RuleFailed(error))
            self.close(frame.id, Judgement(Reason.RULE_ERROR, type(error).__name__))
            self._not_judged(frame)

    def close(self, socket_id: str, judgement: Judgement) -> None:
        if socket := self._sockets.get(socket_id):
            for call_id in list(socket.calls):
                self._give_up(socket_id, call_id, judgement)
            del self._sockets[socket_id]

    def close_all(self, judgement: Judgement, target: str | None = None) -> None:
        for socket_id, socket in list(self._sockets.items()):
            if target in (None, socket.source.target, socket.source.tab):
                self.close(socket_id, judgement)

    def _on_sent(self, frame: SocketFrame) -> None:
        socket = self._sockets.setdefault(frame.id, _Socket(frame.source))
        text = frame.text if frame.text is not None and len(frame.text) <= MAX_BODY_BYTES else None
        for dialect in () if text is None else (socket.dialect,) if socket.dialect else SOCKET_DIALECTS:
            if text is not None and (calls := dialect.calls(text)) is not None:
                socket.dialect = dialect
                for call in calls:
                    self._on_call(frame, socket, call)
                return
        if text is None or not is_keepalive(text):
            self._not_judged(frame)

    def _on_call(self, frame: SocketFrame, socket: _Socket, call: SocketCall) -> None:
        url = _url(frame)
        sent = Sent(method="WS", url=url, began=frame.time, source=frame.source, operation=call.operation)
        rule = rule_for(self._settings.rules, "WS", url, call.operation)
        forced = rule is not None and call.id is not None and call.excluded in (None, Exclusion.READ)
        if rule and rule.ignore:
            self._emit(Excluded(sent, Exclusion.IGNORED))
        elif call.excluded and not forced:
            self._emit(Excluded(sent, call.excluded))
        elif not (rule or self._is_the_apps(url, frame.source)):
            self._emit(OutOfScope(sent))
        elif call.id is None:
            self._not_judged(frame)
        elif not (call.id in socket.calls and socket.calls[call.id].sent == sent):
            if call.id in socket.calls:
                self._give_up(frame.id, call.id, Judgement(Reason.NO_ANSWER))
            elif len(socket.calls) >= MAX_OPEN_CALLS:
                self._shed(frame.id, socket, url)
            key = (
                None
                if call.identity is None
                else digest("WS", frame.source.context, url, call.operation, call.identity)
            )
            purpose = Purpose(
                method="WS", name=call.operation or "", sent=call.identity, is_write=call.is_write
            )
            entries = entries_in(call.identity)
            if secrets := secrets_among(entries):
                self._emit(Confided(secrets))
            moment = self._activity.moment_in(frame.source.tab, frame.time, frame.witness)
            content = socket_content(call) if self._settings.keeps_content else None
            socket.calls[call.id] = _Open(sent, key, purpose, moment, rule is not None, entries, content)
            socket.asked[call.id] = call
            if key:
                self._transactions.begin(key)
            self._timers.after(ANSWER_WAIT_S, self._on_overdue, (frame.id, call.id, frame.time))

    def _shed(self, socket_id: str, socket: _Socket, url: str) -> None:
        why = f"over {MAX_OPEN_CALLS:,} calls were open on one socket"
        if not socket.has_overflowed:
            socket.has_overflowed = True
            self._emit(Gap("overload", f"{why}, so the oldest were not waited for", url))
        self._give_up(socket_id, next(iter(socket.calls)), Judgement(Reason.CUT_SHORT, why))

    def _is_the_apps(self, url: str, source: Source) -> bool:
        """A page that makes calls over a socket treats its host as a backend, unless that is a vendor's."""
        if in_scope(url, source, self._settings.api_origins, is_form=False, frame_was_used=True):
            return True
        trade = trade_of(hostname_of(url)) or trade_in_name(hostname_of(url))
        return trade is Trade.BACKEND or (trade is None and (source.is_top_frame or source.is_worker))

    def _on_received(self, frame: SocketFrame, socket: _Socket) -> None:
        if frame.text is None or len(frame.text) > MAX_BODY_BYTES or socket.dialect is None:
            return
        for answer in socket.dialect.answers(frame.text, socket.asked):
            if answer.id in socket.calls:
                self._report(frame.id, answer.id, answer.judgement, final=True)

    def _on_overdue(self, key: tuple[str, str, float]) -> None:
        socket_id, call_id, began = key
        socket = self._sockets.get(socket_id)
        if socket and call_id in socket.calls and socket.calls[call_id].sent.began == began:
            self._report(socket_id, call_id, Judgement(Reason.NO_ANSWER, "none in 30 s"), final=False)

    def _give_up(self, socket_id: str, call_id: str, judgement: Judgement) -> None:
        calls = self._sockets[socket_id].calls
        if calls[call_id].reported:
            del calls[call_id], self._sockets[socket_id].asked[call_id]
        else:
            self._report(socket_id, call_id, judgement, final=True)

    def _report(self, socket_id: str, call_id: str, judgement: Judgement, *, final: bool) -> None:
        socket = self._sockets[socket_id]
        call = socket.calls[call_id]
        if final:
            del socket.calls[call_id], socket.asked[call_id]
        if call.key and not call.reported:
            self._transactions.end(call.key)
        was_reported, call.reported = call.reported, True
        if call.is_named_read and judgement.verdict is Verdict.DID_NOT_LAND:
            judgement = replace(judgement, reason=Reason.FAILED_READ)
        elif call.is_named_read:
            if not was_reported:
                self._emit(Excluded(call.sent, Exclusion.READ))
            return
        attempt = Attempt(
            id=f"{socket_id}/{call_id}/{call.sent.began}",
            sent=call.sent,
            ended=self._timers.now,
            judgement=discreet(judgement, call.entries),
            entries=kept(call.entries),
            dialect=socket.dialect.name if socket.dialect else None,
            content=call.content,
        )
        if call.role is None and not call.is_declared:
            call.role = self._attribution.role_in_page(attempt, call.purpose, call.moment)
        role = call.role or Role()
        values = values_of(call.purpose)
        form = Resubmission(
            paths=frozenset([call.sent.url]),
            names=frozenset(key for key, _ in values),
            values=values,
            complaint=(judgement.message or "").lower(),
        )
        links = Links(key=call.key, routine=role.routine, resubmission=form)
        number = self._transactions.add(attempt, links, revisable=not final)
        self._attribution.recorded(number, role, call.purpose, call.moment)

    def _not_judged(self, frame: SocketFrame) -> None:
        url = _url(frame)
        place = url.partition("?")[0]
        rule = rule_for(self._settings.rules, "WS", url, None)
        if place not in self._named and not (rule and rule.ignore):
            self._named.put(place, None)
            why = f"{frame.source.page_url or 'a page'} talks over a socket whose messages are not judged"
            self._emit(Gap("socket-not-judged", why, url))


def _url(frame: SocketFrame) -> str:
    """A socket that was open before observation began never tells its URL, so its page's origin stands in."""
    return frame.url or origin_of(frame.source.page_url).replace("http", "ws", 1) + "/"
