"""Calls over a WebSocket that get their reply by id."""

from dataclasses import dataclass, field

from truefact_rules.base.evidence import Evidence, Seen
from truefact_rules.base.payload import MAX_BODY_BYTES, Fields
from truefact_rules.base.recent import Recent
from truefact_rules.base.timers import Timers
from truefact_rules.base.urls import hostname_of, origin_of
from truefact_rules.base.verdict import Exclusion
from truefact_rules.dialects.interface import SocketCall, SocketDialect
from truefact_rules.dialects.sockets import SOCKET_DIALECTS, is_keepalive
from truefact_rules.following.answers import Answers
from truefact_rules.following.calls import Calls, Sending
from truefact_rules.grouping.corrections import Resubmission, values_of
from truefact_rules.grouping.transactions import Links, Transactions
from truefact_rules.outcome.table import decide_outcome
from truefact_rules.traffic.activity import Activity
from truefact_rules.traffic.content import Content, socket_content
from truefact_rules.traffic.events import SocketFrame, Source
from truefact_rules.traffic.outputs import (
    Attempt,
    Confided,
    Emit,
    Gap,
    OutOfScope,
    RuleFailed,
    Sent,
)
from truefact_rules.traffic.purpose import Purpose
from truefact_rules.traffic.scope import in_scope
from truefact_rules.traffic.settings import Settings, rule_for
from truefact_rules.web.entries import entries_in, kept, secrets_among
from truefact_rules.web.identity import digest
from truefact_rules.web.resources import Asked
from truefact_rules.whose.hosts import kind_of_host
from truefact_rules.whose.names import name_evidence
from truefact_rules.whose.request import declared_evidence
from truefact_rules.whose.table import Owner

ANSWER_WAIT_S = 30.0
MAX_OPEN_CALLS = 20_000


@dataclass(slots=True)
class _Open:
    sending: Sending
    entries: Fields
    content: Content | None
    reported: bool = False

    @property
    def sent(self) -> Sent:
        return self.sending.sent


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
        calls: Calls,
        answers: Answers,
        emit: Emit,
    ) -> None:
        self._activity = activity
        self._calls, self._answers = calls, answers
        self._settings = settings
        self._timers = timers
        self._transactions = transactions
        self._emit = emit
        self._sockets: dict[str, _Socket] = {}
        self._named: Recent[str, None] = Recent(1024)

    def unanswered(self) -> list[Sent]:
        calls = (each for socket in self._sockets.values() for each in socket.calls.values())
        return [each.sent for each in calls if not each.reported and self._calls.may_be_write(each.sending)]

    def has_open_calls(self, socket_id: str) -> bool:
        return socket_id in self._sockets and bool(self._sockets[socket_id].calls)

    def frame(self, frame: SocketFrame) -> None:
        try:
            if frame.sent:
                self._on_sent(frame)
            elif (socket := self._sockets.get(frame.id)) and socket.calls:
                self._on_received(frame, socket)
        except Exception as error:  # A dialect's fault costs this socket's open calls, and nothing else.
            self._emit(RuleFailed(error))
            self.close(frame.id, Evidence(Seen.FAULT, type(error).__name__))
            self._not_judged(frame)

    def close(self, socket_id: str, found: Evidence) -> None:
        if socket := self._sockets.get(socket_id):
            for call_id in list(socket.calls):
                self._give_up(socket_id, call_id, found)
            del self._sockets[socket_id]

    def close_all(self, found: Evidence, target: str | None = None) -> None:
        for socket_id, socket in list(self._sockets.items()):
            if target in (None, socket.source.target, socket.source.tab):
                self.close(socket_id, found)

    def _on_sent(self, frame: SocketFrame) -> None:
        socket = self._sockets.setdefault(frame.id, _Socket(frame.source))
        text = frame.text if frame.text is not None and len(frame.text) <= MAX_BODY_BYTES else None
        for dialect in () if text is None else (socket.dialect,) if socket.dialect else SOCKET_DIALECTS:
            if text is not None and (calls := dialect.calls(text)) is not None:
                socket.dialect = dialect
                for call in calls:
                    self._on_call(frame, socket, call)
                return
        if text is None or not (is_keepalive(text) or (socket.dialect and socket.dialect.splits_messages)):
            self._not_judged(frame)

    def _on_call(self, frame: SocketFrame, socket: _Socket, call: SocketCall) -> None:
        url = _url(frame)
        sent = Sent(method="WS", url=url, began=frame.time, source=frame.source, operation=call.operation)
        rule = rule_for(self._settings.rules, "WS", url, call.operation)
        can_be_judged = call.id is not None and call.excluded in (None, Exclusion.READ)
        proofs = list(
            declared_evidence(rule if rule and (rule.ignore or can_be_judged) else None, call.excluded)
        )
        if self._calls.excludes(sent, proofs):
            return
        if not (rule or self._is_the_apps(url, frame.source)):
            self._emit(OutOfScope(sent))
        elif call.id is None:
            self._not_judged(frame)
        elif not (call.id in socket.calls and socket.calls[call.id].sent == sent):
            if call.id in socket.calls:
                self._give_up(frame.id, call.id, Evidence(Seen.NO_ANSWER))
            elif len(socket.calls) >= MAX_OPEN_CALLS:
                self._shed(frame.id, socket, url)
            socket.calls[call.id], socket.asked[call.id] = self._opened(frame, sent, call, proofs), call
            self._timers.after(ANSWER_WAIT_S, self._on_overdue, (frame.id, call.id, frame.time))

    def _opened(self, frame: SocketFrame, sent: Sent, call: SocketCall, proofs: list[Evidence]) -> _Open:
        identity, name = call.identity, call.operation or ""
        key = None if identity is None else digest("WS", frame.source.context, sent.url, name, identity)
        purpose = Purpose(method="WS", name=name, sent=identity, is_write=call.is_write)
        entries = entries_in(identity)
        if secrets := secrets_among(entries):
            self._emit(Confided(secrets))
        moment = self._activity.moment_in(frame.source.tab, frame.time, frame.witness)
        sending = Sending(sent, purpose, moment, key, key, [*proofs, *name_evidence(purpose)])
        if key:
            self._transactions.begin(key)
        self._answers.expect(_attempt_id(frame.id, call.id or "", sent), sent, Asked(identity, name))
        return _Open(sending, entries, socket_content(call) if self._settings.keeps_content else None)

    def _shed(self, socket_id: str, socket: _Socket, url: str) -> None:
        why = f"over {MAX_OPEN_CALLS:,} calls were open on one socket"
        if not socket.has_overflowed:
            socket.has_overflowed = True
            self._emit(Gap("overload", f"{why}, so the oldest were not waited for", url))
        self._give_up(socket_id, next(iter(socket.calls)), Evidence(Seen.CUT_SHORT, why))

    def _is_the_apps(self, url: str, source: Source) -> bool:
        """A page that makes calls over a socket treats its host as a backend, unless that is a vendor's."""
        if in_scope(url, source, self._settings.api_origins, is_form=False, frame_was_used=True):
            return True
        kind = kind_of_host(hostname_of(url))
        return kind == "backends" or (kind is None and (source.is_top_frame or source.is_worker))

    def _on_received(self, frame: SocketFrame, socket: _Socket) -> None:
        if frame.text is None or len(frame.text) > MAX_BODY_BYTES or socket.dialect is None:
            return
        for answer in socket.dialect.answers(frame.text, socket.asked):
            if answer.id in socket.calls:
                self._report(frame.id, answer.id, answer.found, final=True)

    def _on_overdue(self, key: tuple[str, str, float]) -> None:
        socket_id, call_id, began = key
        socket = self._sockets.get(socket_id)
        if socket and call_id in socket.calls and socket.calls[call_id].sent.began == began:
            self._report(socket_id, call_id, Evidence(Seen.NO_ANSWER, "none in 30 s"), final=False)

    def _give_up(self, socket_id: str, call_id: str, found: Evidence) -> None:
        calls = self._sockets[socket_id].calls
        if calls[call_id].reported:
            del calls[call_id], self._sockets[socket_id].asked[call_id]
        else:
            self._report(socket_id, call_id, found, final=True)

    def _report(self, socket_id: str, call_id: str, found: Evidence, *, final: bool) -> None:
        socket = self._sockets[socket_id]
        call = socket.calls[call_id]
        if final:
            del socket.calls[call_id], socket.asked[call_id]
        sending = call.sending
        if sending.key and not call.reported:
            self._transactions.end(sending.key)
        call.reported = True
        attempt = Attempt(
            id=_attempt_id(socket_id, call_id, call.sent),
            sent=call.sent,
            ended=self._timers.now,
            judgement=decide_outcome([found], self._settings.switched_off),
            entries=kept(call.entries),
            dialect=socket.dialect.name if socket.dialect else None,
            content=call.content,
        )
        if not attempt.has_failed and any(each.seen is Seen.NAMED_AS_READ for each in sending.evidence):
            sending.evidence.append(Evidence(Seen.GIVES_RESULTS))
        values = values_of(sending.purpose)
        form = Resubmission(
            paths=frozenset([call.sent.url]),
            names=frozenset(key for key, _ in values),
            values=values,
            complaint=(found.message or "").lower(),
        )
        links = Links(key=sending.key, resubmission=form)
        whose, number = self._calls.conclude(sending, attempt, links, is_open=not final)
        self._answers.concluded(
            attempt.id, attempt, number if whose in (Owner.USER, Owner.MAYBE_USER) else None
        )

    def _not_judged(self, frame: SocketFrame) -> None:
        url = _url(frame)
        place = url.partition("?")[0]
        rule = rule_for(self._settings.rules, "WS", url, None)
        if rule and rule.ignore:
            return
        # Another site's socket may be a session recorder, which sends a frame for every click.
        if in_scope(url, frame.source, self._settings.api_origins, is_form=False, frame_was_used=True):
            self._answers.unknown_frame(frame, url)
        if place not in self._named:
            self._named.put(place, None)
            why = f"{frame.source.page_url or 'a page'} talks over a socket whose messages are not judged"
            self._emit(Gap("socket-not-judged", why, url))


def _attempt_id(socket_id: str, call_id: str, sent: Sent) -> str:
    return f"{socket_id}/{call_id}/{sent.began}"


def _url(frame: SocketFrame) -> str:
    """A socket that was open before observation began never tells its URL, so its page's origin stands in."""
    return frame.url or origin_of(frame.source.page_url).replace("http", "ws", 1) + "/"
