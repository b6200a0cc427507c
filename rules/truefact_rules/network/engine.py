"""Events in, findings out. The engine follows each candidate write from its first event to its verdict."""

from msgspec.structs import replace

from truefact_rules.base.recent import Recent
from truefact_rules.base.timers import Timers
from truefact_rules.base.verdict import Exclusion, Judgement, Reason, Verdict
from truefact_rules.network import events, twins
from truefact_rules.network.activity import Activity
from truefact_rules.network.admission import Admission
from truefact_rules.network.attribution import Attribution
from truefact_rules.network.backends import Backends
from truefact_rules.network.conclusion import Conclusions
from truefact_rules.network.corrections import Corrections
from truefact_rules.network.exchange import Body, Exchange
from truefact_rules.network.forms import is_html
from truefact_rules.network.history import History
from truefact_rules.network.judge import Ruling, judge
from truefact_rules.network.outputs import (
    Attempt,
    Excluded,
    Gap,
    Output,
    Pending,
    RuleFailed,
    Sent,
    WantRequestBody,
)
from truefact_rules.network.settings import Settings
from truefact_rules.network.sockets import ANSWER_WAIT_S, Sockets
from truefact_rules.network.succession import Succession
from truefact_rules.network.surroundings import Surroundings, is_readable, want_body
from truefact_rules.network.tickets import Message, Tickets
from truefact_rules.network.transactions import Links, Transactions
from truefact_rules.web.http import Reply

PENDING_AFTER_S = 1.0
LATE_ANSWER_S = 600.0
STRAGGLER_S = 0.25
"""How long an event from another of Chrome's processes may trail."""
MAX_OPEN = 12_000
MAX_OPEN_BYTES = 64 << 20


class Engine:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._outputs: list[Output] = []
        self._emit = emit = self._outputs.append
        self._timers = Timers()
        self._history = History()
        self._twins = twins.Twins()
        self._succession = Succession()
        self._next_in_turn: list[Exchange] = []
        self._activity = Activity()
        self._backends = Backends()
        self._corrections = Corrections()
        self._transactions = Transactions(self._timers, emit, self._corrections)
        self._admission = Admission(settings, self._transactions)
        self._attribution = Attribution(self._transactions, self._backends)
        self._tickets = Tickets(self._timers, self._transactions)
        self._sockets = Sockets(
            settings, self._timers, self._transactions, self._activity, self._attribution, emit
        )
        self._reads = Surroundings(
            self._history,
            self._tickets,
            emit,
            self._on_fetched,
            self._on_document,
            read_bodies=settings.read_bodies,
        )
        self._conclusions = Conclusions(self._transactions, self._attribution, self._tickets, emit)
        self._open: dict[str, Exchange] = {}
        self._open_bytes = 0
        self._closed: Recent[str, None] = Recent(4096)
        self._last_shed = -LATE_ANSWER_S

    def feed(self, event: events.Event) -> list[Output]:
        try:
            if time := getattr(event, "time", None):
                self._timers.advance(time)
            self._route(event)
            while self._next_in_turn:
                if (retry := self._next_in_turn.pop()).id in self._open and retry.is_complete:
                    self._on_complete(retry)
        except Exception as error:  # One bad exchange must not end the watch; it is shown, and recorded.
            self._emit(RuleFailed(error))
            if exchange := self._open.get(getattr(event, "id", "")):
                self._close(exchange)
                self._record(exchange, Ruling(Judgement(Reason.RULE_ERROR, type(error).__name__)))
        return self._drain()

    def hurry(self) -> list[Output]:
        """Report the failures that are waiting for a retry. A retry would still supersede them."""
        self._transactions.hurry()
        return self._drain()

    def revise(self, number: int, judgement: Judgement) -> list[Output]:
        """Supersede the verdict of a `Write` with what other evidence shows."""
        self._transactions.revise(number, judgement)
        return self._drain()

    def adopt(self, attempt: Attempt) -> list[Output]:
        """Take in a write that was found and judged by other evidence than the wire."""
        self._transactions.add(attempt, Links())
        self._transactions.hurry()
        return self._drain()

    def follows(self, request_id: str) -> bool:
        """Whether more events of this request are of any use."""
        return request_id in self._open or request_id in self._reads

    def awaits_socket(self, socket_id: str) -> bool:
        return self._sockets.has_open_calls(socket_id)

    @property
    def follows_polls(self) -> bool:
        """Whether any reply or pushed message could matter just now, as news of a ticket."""
        return bool(self._tickets or self._open)

    def in_flight(self) -> list[Sent]:
        """The writes with no verdict yet."""
        unanswered = [each.sent for each in self._open.values() if self._is_awaited(each)]
        return unanswered + self._sockets.unanswered() + self._tickets.expected_soon()

    def awaiting_retry(self) -> list[Sent]:
        """The writes that are judged, and held back in case a retry or another part follows."""
        return self._transactions.waiting()

    def _is_awaited(self, exchange: Exchange) -> bool:
        return not exchange.reported and (not exchange.admitted or self._attribution.may_be_write(exchange))

    def _drain(self) -> list[Output]:
        outputs = self._outputs.copy()
        self._outputs.clear()
        return outputs

    def _route(self, event: events.Event) -> None:
        match event:
            case events.RequestSent():
                self._on_request(event)
            case events.Tick():
                pass
            case events.Fetched():
                self._reads.fetched(event)
            case events.UserActed():
                self._activity.acted(event)
                self._attribution.heard_input()
            case events.Pushed():
                self._tickets.hear(
                    Message(event.source.context, event.time, event.text, event.name, event.url)
                )
            case events.SocketFrame():
                self._sockets.frame(event)
                if event.text and not event.sent and self.follows_polls:
                    self._tickets.hear(Message(event.source.context, event.time, event.text))
            case events.SocketClosed():
                self._sockets.close(event.id, Judgement(Reason.NO_ANSWER, "its socket closed"))
            case events.PageShown():
                self._reads.live_page(event)
            case events.JoinedLate():
                self._emit(
                    Gap(
                        "joined-late",
                        "a navigation was under way already, and may have been a write",
                        event.url,
                    )
                )
            case events.TargetGone():
                self._cut_short(f"its {event.how}", event.target)
            case events.End():
                self._cut_short(event.why, None)
                self._transactions.hurry()
                self._timers.reset()
            case _ if exchange := self._open.get(event.id):
                self._on_progress(exchange, event)
            case _ if event.id in self._reads:
                self._reads.take(event)

    def _on_fetched(self, event: events.Fetched) -> None:
        self._activity.fetched(event.source.tab, event.url, event.time, is_script=event.is_script)
        self._backends.fetched(event)

    def _on_document(self, source: events.Source, answer: events.Answered, *, by_form: bool = False) -> None:
        if source.is_top_frame:
            self._activity.arrived(source.tab, answer.reply.url, answer.time)
        else:
            self._activity.fetched(source.tab, answer.reply.url, answer.time)
        if not by_form:
            self._corrections.left_page(source.frame)
        self._on_navigation(source.frame)

    def _on_request(self, event: events.RequestSent) -> None:
        request = event.request
        if event.user_action and (request.resource_type != "Document" or request.method != "GET"):
            self._admission.saw_user_action(event.source.frame)
        if request.resource_type == "Document" and event.source.is_top_frame:
            self._activity.leaving(event)
        if request.method in events.READ_METHODS:
            self._reads.sent(event)
            return
        if event.id in self._open or event.id in self._closed:
            return
        moment = self._activity.moment(event)
        exchange = Exchange(event.id, event.time, request, event.source, event.user_action, moment)
        exchange.earlier = self._history.earlier(event.source.frame, request)
        self._open[event.id] = exchange
        self._twins.offer(exchange)
        self._timers.after(PENDING_AFTER_S, self._on_slow, event.id)
        if request.body is None:
            exchange.awaits_request_body = True
            self._emit(WantRequestBody(event.id, promptly=exchange.is_form))
        else:
            self._admit(exchange)
        while len(self._open) > MAX_OPEN or self._open_bytes > MAX_OPEN_BYTES:
            self._shed(next(iter(self._open.values())))

    def _admit(self, exchange: Exchange) -> None:
        if refusal := self._admission.refuse(exchange):
            twin = exchange.twin
            self._close(exchange)
            if exchange.is_form:  # A preview or search still leaves a page, which the next write comes from.
                request = replace(exchange.request, method="GET", body=b"")
                self._reads.sent(events.RequestSent(exchange.id, exchange.began, request, exchange.source))
            if not (twin and twin.id in self._closed and not twin.admitted):
                self._emit(refusal)
            return
        exchange.admitted = True
        self._open_bytes += len(exchange.request.body or b"")
        if exchange.key:
            self._transactions.begin(exchange.key)
            self._succession.admit(exchange)

    def _on_progress(self, exchange: Exchange, event: events.RequestEvent) -> None:
        if isinstance(event, events.ReplyBody) and not self._settings.read_bodies:
            return
        unanswered = exchange.answer is None
        exchange.take(event)
        if unanswered and exchange.answer:
            self._on_answer(exchange, exchange.answer)
        if not exchange.admitted and not exchange.awaits_request_body:
            self._admit(exchange)
        if exchange.id not in self._open:
            return
        if exchange.is_complete:
            self._on_complete(exchange)
        elif exchange.body_state is Body.PARTIAL and isinstance(event, events.ReplyBody):
            self._judge_so_far(exchange)
        elif isinstance(event, events.Failed) and exchange.awaits_wire_status:
            self._timers.after(STRAGGLER_S, self._stop_waiting, exchange.id)
        elif isinstance(event, events.AnsweredOnWire) and exchange.silence:
            self._timers.after(STRAGGLER_S, self._on_wire_only, exchange.id)

    def _on_answer(self, exchange: Exchange, answer: events.Answered) -> None:
        reply = answer.reply
        self._twins.relayed(exchange)
        if exchange.is_form and is_html(reply):
            self._on_document(exchange.source, answer, by_form=True)
        elif exchange.is_own:
            self._activity.fetched(exchange.source.tab, exchange.request.url, answer.time)
        if exchange.body is not None or not self._settings.read_bodies:
            return
        exchange.body_state = Body.UNREAD
        if _is_empty(reply):
            exchange.body, exchange.body_state = b"", Body.READ
        elif is_readable(reply):
            exchange.body_state = Body.AWAITED
            self._emit(want_body(exchange.id, reply))

    def _on_complete(self, exchange: Exchange) -> None:
        twin = exchange.twin
        if self._succession.ahead_of(exchange):
            self._timers.after(PENDING_AFTER_S, self._on_out_of_patience, exchange.id)
        elif twin and twin.id in self._open:
            if twin.is_complete:
                self._conclude(exchange)
        elif exchange.source.is_service_worker and not twin and not exchange.silence:
            self._timers.after(STRAGGLER_S, self._stop_waiting, exchange.id)  # Its page may yet be heard.
        else:
            self._conclude(exchange)

    def _on_out_of_patience(self, exchange_id: str) -> None:
        """The attempt ahead is judged as it stands; its body can still revise that."""
        if (exchange := self._open.get(exchange_id)) and (ahead := self._succession.ahead_of(exchange)):
            self._record(ahead, self._ruling(ahead))

    def _on_navigation(self, frame: str) -> None:
        """A keepalive write outlives its page, and then only the wire ever tells of its answer."""
        for exchange in self._open.values():
            if exchange.source.frame == frame and not exchange.is_form and not exchange.answer:
                exchange.silence = exchange.silence or Judgement(Reason.NO_ANSWER, "its page navigated away")
                self._timers.after(STRAGGLER_S, self._on_wire_only, exchange.id)

    def _on_wire_only(self, exchange_id: str) -> None:
        if (exchange := self._open.get(exchange_id)) and not exchange.answer and exchange.final_reply():
            self._conclude(exchange)

    def _stop_waiting(self, exchange_id: str) -> None:
        if exchange := self._open.get(exchange_id):
            exchange.silence = exchange.silence or Judgement(Reason.NO_ANSWER)
            if exchange.is_complete:
                self._on_complete(exchange)

    def _on_slow(self, exchange_id: str) -> None:
        if not (exchange := self._open.get(exchange_id)):
            return
        self._timers.after(ANSWER_WAIT_S - PENDING_AFTER_S, self._on_overdue, exchange_id)
        if exchange.admitted and self._is_awaited(exchange) and not _is_shadow(exchange):
            self._emit(Pending(exchange.sent))

    def _on_overdue(self, exchange_id: str) -> None:
        if not (exchange := self._open.get(exchange_id)):
            return
        exchange.silence = Judgement(Reason.NO_ANSWER, f"none in {ANSWER_WAIT_S:g} s")
        if exchange.twin or not exchange.admitted:
            self._conclude(exchange)
        else:
            self._timers.after(LATE_ANSWER_S, self._on_hopeless, exchange_id)
            self._record(exchange, self._ruling(exchange))

    def _on_hopeless(self, exchange_id: str) -> None:
        if exchange := self._open.get(exchange_id):
            self._close(exchange)

    def _judge_so_far(self, exchange: Exchange) -> None:
        """A reply that the page never reads is never reported finished, so one that looks whole is judged."""
        reply = exchange.final_reply()
        if not exchange.admitted or exchange.twin or reply is None:
            return
        self._conclusions.pass_on(exchange, reply)
        if "json" in reply.media_type and reply.json is None and b"\n{" not in (reply.body or b""):
            return
        ruling = self._ruling(exchange)
        if not (isinstance(ruling.outcome, Judgement) and ruling.outcome.verdict is Verdict.INCONCLUSIVE):
            self._record(exchange, ruling)

    def _cut_short(self, why: str, target: str | None) -> None:
        judgement = Judgement(Reason.CUT_SHORT, why)
        self._sockets.close_all(judgement, target)
        for exchange in list(self._open.values()):
            # A navigation may move to another process, so only the end of its whole tab ends it.
            owners = (
                (exchange.source.tab,) if exchange.is_form else (exchange.source.tab, exchange.source.target)
            )
            if exchange.id not in self._open or not (target is None or target in owners):
                continue
            if target and exchange.twin and not exchange.source.is_service_worker and not exchange.answer:
                exchange.take(
                    events.Failed(exchange.id, self._timers.now, "ERR_FAILED")
                )  # The worker goes on.
                self._on_complete(exchange)
                continue
            if not exchange.reported and (target or not exchange.failure):
                exchange.silence = judgement
            if exchange.body_state is Body.AWAITED and target:
                exchange.body_state = Body.LOST
            self._conclude(exchange)

    def _shed(self, exchange: Exchange) -> None:
        if not exchange.reported and self._timers.now > self._last_shed + 60:
            self._last_shed = self._timers.now
            self._emit(
                Gap("overload", "too many writes were open at once, so the oldest were not waited for")
            )
        exchange.silence = exchange.silence or Judgement(
            Reason.CUT_SHORT, "too many writes were open at once"
        )
        self._conclude(exchange)

    def _conclude(self, exchange: Exchange) -> None:
        twin = exchange.twin if exchange.twin and exchange.twin.id in self._open else None
        group = [exchange, twin] if twin else [exchange]
        for each in group:
            each.silence = each.silence or exchange.silence
            if not each.admitted:
                each.awaits_request_body = False
                self._admit(each)
        group = sorted((each for each in group if each.admitted), key=lambda e: e.source.is_service_worker)
        for each in group:
            self._close(each)
        for speaker in twins.speakers(*group) if len(group) == 2 else group:
            self._record(speaker, self._ruling(speaker))

    def _ruling(self, exchange: Exchange) -> Ruling:
        if self._settings.read_bodies and exchange.answer is None and exchange.body_state is Body.UNREAD:
            reply = exchange.final_reply()  # Only the wire saw it, and that shows no bodies.
            exchange.body_state = Body.READ if reply and _is_empty(reply) else Body.WITHHELD
        try:
            return judge(exchange, self._transactions.parts(exchange.key))
        except Exception as error:
            self._emit(RuleFailed(error))
            return Ruling(Judgement(Reason.RULE_ERROR, type(error).__name__))

    def _record(self, exchange: Exchange, ruling: Ruling) -> None:
        outcome = ruling.outcome
        self._remember_page(exchange, ruling)
        if isinstance(outcome, Exclusion):
            self._close(exchange)
            if outcome is Exclusion.READ:
                self._backends.read_from(exchange.source, exchange.request.url)
                self._conclusions.pass_on(exchange, exchange.final_reply())
            if not exchange.reported:
                self._emit(Excluded(exchange.sent, outcome))
                return
            outcome = Judgement(Reason.NOT_A_WRITE)
        if exchange.id in self._open:
            self._leave_flight(exchange)
        is_open = exchange.id in self._open
        self._conclusions.record(exchange, ruling, outcome, self._timers.now, is_open=is_open)
        exchange.reported = True
        if ruling.ticket:
            self._reads.look_back(exchange.began)

    def _remember_page(self, exchange: Exchange, ruling: Ruling) -> None:
        landing = ruling.call.landing if ruling.call else exchange.final_reply()
        if landing is None or not is_html(landing) or exchange.reported:
            return
        frame = exchange.source.frame
        shown = self._history.navigated(frame) if exchange.is_form else self._history.swapped(frame)
        self._history.fill(shown, landing, ruling.page.flashed if ruling.page else frozenset())

    def _close(self, exchange: Exchange) -> None:
        if self._open.pop(exchange.id, None) is None:
            return
        self._closed.put(exchange.id, None)
        self._twins.withdraw(exchange)
        if exchange.admitted:
            self._open_bytes -= len(exchange.request.body or b"")
            self._leave_flight(exchange)

    def _leave_flight(self, exchange: Exchange) -> None:
        if exchange.key and not exchange.reported:
            self._transactions.end(exchange.key)
        if retry := self._succession.release(exchange):
            self._next_in_turn.append(retry)


def _is_empty(reply: Reply) -> bool:
    return reply.status in (204, 205, 304) or reply.headers.get("content-length") == "0"


def _is_shadow(exchange: Exchange) -> bool:
    return exchange.twin is not None and exchange.source.is_service_worker
