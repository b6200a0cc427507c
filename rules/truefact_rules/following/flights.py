"""Following each candidate write from its request to its verdict: what to wait for, and for how long."""

from msgspec.structs import replace

from truefact_rules.base.evidence import Evidence, Seen
from truefact_rules.base.recent import Recent
from truefact_rules.base.timers import Timers
from truefact_rules.base.verdict import Exclusion, Routine, Verdict
from truefact_rules.following.answers import Answers
from truefact_rules.following.calls import Calls
from truefact_rules.following.exchanges import attempt_of, links_of, sending_of, whose_by_reply
from truefact_rules.following.pairing import Succession, Twins, speakers
from truefact_rules.following.read_backs import ReadBacks
from truefact_rules.following.sockets import ANSWER_WAIT_S
from truefact_rules.following.surroundings import Surroundings, is_readable, want_body
from truefact_rules.following.tickets import News, Tickets
from truefact_rules.grouping.overlaps import Overlaps
from truefact_rules.grouping.transactions import Transactions
from truefact_rules.outcome.html import is_html
from truefact_rules.outcome.reply import Outcome, read_outcome
from truefact_rules.outcome.table import decide_outcome
from truefact_rules.traffic import events
from truefact_rules.traffic.exchange import Body, Exchange, Stage
from truefact_rules.traffic.outputs import (
    Confided,
    Emit,
    Gap,
    Pending,
    RuleFailed,
    Sent,
    WantRequestBody,
)
from truefact_rules.traffic.settings import Settings
from truefact_rules.web.entries import secrets_among
from truefact_rules.web.http import Reply
from truefact_rules.whose.request import traits_of
from truefact_rules.whose.table import Owner

PENDING_AFTER_S = 1.0
LATE_ANSWER_S = 600.0
STRAGGLER_S = 0.25
"""How long an event from another of Chrome's processes may trail."""
MAX_OPEN = 12_000
MAX_OPEN_BYTES = 64 << 20


class Flights:
    def __init__(
        self,
        settings: Settings,
        timers: Timers,
        reads: Surroundings,
        transactions: Transactions,
        calls: Calls,
        answers: Answers,
        tickets: Tickets,
        read_backs: ReadBacks,
        emit: Emit,
    ) -> None:
        self._settings, self._timers, self._reads, self._emit = settings, timers, reads, emit
        self._transactions, self._calls, self._answers, self._tickets = transactions, calls, answers, tickets
        self._read_backs = read_backs
        self._twins, self._succession, self._overlaps = Twins(), Succession(), Overlaps()
        self._next_in_turn: list[Exchange] = []
        self._open: dict[str, Exchange] = {}
        self._open_bytes = 0
        self._closed: Recent[str, None] = Recent(4096)
        self._last_shed = -LATE_ANSWER_S
        self.ids = self._open.keys()

    def unanswered(self) -> list[Sent]:
        return [each.sent for each in self._open.values() if self._is_awaited(each)]

    def sent(self, event: events.RequestSent) -> None:
        if event.id in self._open or event.id in self._closed:
            return
        request, source = event.request, event.source
        moment = self._reads.activity.moment(event)
        earlier = self._reads.history.earlier(source.frame, request)
        exchange = Exchange(event.id, event.time, request, source, event.user_action, moment, earlier)
        self._open[event.id] = exchange
        self._twins.offer(exchange)
        self._timers.after(PENDING_AFTER_S, self._on_slow, event.id)
        if exchange.stage is Stage.FETCHING:
            self._emit(WantRequestBody(event.id, promptly=exchange.is_form))
        else:
            self._admit(exchange)
        while len(self._open) > MAX_OPEN or self._open_bytes > MAX_OPEN_BYTES:
            self._shed(next(iter(self._open.values())))

    def judge_those_in_turn(self) -> None:
        while self._next_in_turn:
            if (retry := self._next_in_turn.pop()).id in self._open and retry.is_complete:
                self._on_complete(retry)

    def abandon(self, request_id: str, found: Evidence) -> None:
        if exchange := self._open.get(request_id):
            self._close(exchange)
            self._record(exchange, Outcome((found,)))

    def _is_awaited(self, exchange: Exchange) -> bool:
        if exchange.stage is Stage.ADMITTED:
            return self._calls.may_be_write(sending_of(exchange, self._reads.hosts))
        return not exchange.is_reported

    def _admit(self, exchange: Exchange) -> None:
        is_used, twin = exchange.source.frame in self._reads.used_frames, exchange.twin
        exchange.identify(traits_of(exchange, self._settings, frame_was_used=is_used))
        proofs = list(exchange.traits.proofs)
        # A worker never has a gesture, so its twin's decides.
        is_asked_for = exchange.user_action or (twin and twin.user_action)
        if self._settings.only_user_actions and not is_asked_for:
            is_retry = self._transactions.is_open(exchange.traits.key, exchange.began)
            proofs += [] if is_retry else [Evidence(Seen.NO_USER_ACTION)]
        is_told = twin is not None and twin.stage is Stage.EXCLUDED
        may_be_typed = (
            exchange.is_form
            or exchange.user_action
            or not self._calls.excludes(exchange.sent, proofs, is_silent=True)
        )
        if may_be_typed and (secrets := secrets_among(exchange.request.entries)):
            action = exchange.request.url if exchange.is_form else ""  # It stood in the form's HTML.
            source = exchange.source
            earlier = (source.page_url, source.frame_url, action, *self._answers.shown_in(source))
            self._emit(Confided(secrets, earlier))
        if self._calls.excludes(exchange.sent, proofs, is_silent=is_told):
            exchange.move(Stage.EXCLUDED)
            self._close(exchange)
            if exchange.is_form:  # A preview or search still leaves a page, which the next write comes from.
                self._reads.follow(exchange.id, exchange.request, exchange.source)
            return
        exchange.move(Stage.ADMITTED)
        if self._settings.reads_pages and self._is_awaited(exchange):
            self._answers.expect_request(exchange.id, exchange.sent, exchange.request)
        self._open_bytes += len(exchange.request.body or b"")
        if exchange.traits.key:
            self._transactions.begin(exchange.traits.key)
            self._succession.admit(exchange)

    def take(self, event: events.RequestEvent) -> None:
        exchange = self._open[event.id]
        if isinstance(event, events.ReplyBody) and not self._settings.read_bodies:
            return
        unanswered = exchange.answer is None
        exchange.take(event)
        if unanswered and exchange.answer:
            self._on_answer(exchange, exchange.answer)
        if exchange.stage is Stage.READY:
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
            self._reads.arrived(exchange.source, answer, by_form=True)
            self.navigated(exchange.source.frame)
        elif exchange.traits.is_own:
            self._reads.activity.fetched(exchange.source.tab, exchange.request.url, answer.time)
        if exchange.body is not None or not self._settings.read_bodies:
            return
        exchange.move_body(Body.UNREAD)
        if _is_empty(reply):
            exchange.move_body(Body.READ, b"")
        elif is_readable(reply):
            exchange.move_body(Body.AWAITED)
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
            self._record(ahead, self._outcome(ahead))

    def navigated(self, frame: str) -> None:
        """A keepalive write outlives its page, and then only the wire ever tells of its answer."""
        for exchange in self._open.values():
            if exchange.source.frame == frame and not exchange.is_form and not exchange.answer:
                exchange.stop_waiting(Evidence(Seen.NO_ANSWER, "its page navigated away"))
                self._timers.after(STRAGGLER_S, self._on_wire_only, exchange.id)

    def _on_wire_only(self, exchange_id: str) -> None:
        if (exchange := self._open.get(exchange_id)) and not exchange.answer and exchange.final_reply():
            self._conclude(exchange)

    def _stop_waiting(self, exchange_id: str) -> None:
        if exchange := self._open.get(exchange_id):
            exchange.stop_waiting(Evidence(Seen.NO_ANSWER))
            if exchange.is_complete:
                self._on_complete(exchange)

    def _on_slow(self, exchange_id: str) -> None:
        if not (exchange := self._open.get(exchange_id)):
            return
        self._timers.after(ANSWER_WAIT_S - PENDING_AFTER_S, self._on_overdue, exchange_id)
        if exchange.is_admitted and self._is_awaited(exchange) and not _is_shadow(exchange):
            self._emit(Pending(exchange.sent))

    def _on_overdue(self, exchange_id: str) -> None:
        if not (exchange := self._open.get(exchange_id)):
            return
        exchange.stop_waiting(Evidence(Seen.NO_ANSWER, f"none in {ANSWER_WAIT_S:g} s"), is_later_news=True)
        if exchange.twin or not exchange.is_admitted:
            self._conclude(exchange)
        else:
            self._timers.after(LATE_ANSWER_S, self._on_hopeless, exchange_id)
            self._record(exchange, self._outcome(exchange))

    def _on_hopeless(self, exchange_id: str) -> None:
        if exchange := self._open.get(exchange_id):
            self._close(exchange)

    def _judge_so_far(self, exchange: Exchange) -> None:
        """A reply that the page never reads is never reported finished, so one that looks whole is judged."""
        reply = exchange.final_reply()
        if not exchange.is_admitted or exchange.twin or reply is None:
            return
        self._pass_on(exchange, reply)
        if "json" in reply.media_type and reply.json is None and b"\n{" not in (reply.body or b""):
            return
        outcome = self._outcome(exchange)
        if outcome.excluded or decide_outcome(outcome.evidence).verdict is not Verdict.INCONCLUSIVE:
            self._record(exchange, outcome)

    def cut_short(self, found: Evidence, target: str | None) -> None:
        """Those of one tab, frame or worker, or with None, all."""
        for exchange in list(self._open.values()):
            # A navigation may move to another process, so only the end of its whole tab ends it.
            owners = (
                (exchange.source.tab,) if exchange.is_form else (exchange.source.tab, exchange.source.target)
            )
            if exchange.id not in self._open or not (target is None or target in owners):
                continue
            if target and exchange.twin and not exchange.source.is_service_worker and not exchange.answer:
                # The worker goes on.
                exchange.take(events.Failed(exchange.id, self._timers.now, "ERR_FAILED"))
                self._on_complete(exchange)
                continue
            if not exchange.is_reported and (target or not exchange.failure):
                exchange.stop_waiting(found, is_later_news=True)
            if exchange.body_state is Body.AWAITED and target:
                exchange.move_body(Body.LOST)
            self._conclude(exchange)

    def _shed(self, exchange: Exchange) -> None:
        if not exchange.is_reported and self._timers.now > self._last_shed + 60:
            self._last_shed = self._timers.now
            self._emit(
                Gap("overload", "too many writes were open at once, so the oldest were not waited for")
            )
        exchange.stop_waiting(Evidence(Seen.CUT_SHORT, "too many writes were open at once"))
        self._conclude(exchange)

    def _conclude(self, exchange: Exchange) -> None:
        twin = exchange.twin if exchange.twin and exchange.twin.id in self._open else None
        group = [exchange, twin] if twin else [exchange]
        for each in group:
            each.stop_waiting(exchange.silence)
            if not each.is_admitted:
                self._admit(each)
        group = sorted((each for each in group if each.is_admitted), key=lambda e: e.source.is_service_worker)
        for each in group:
            self._close(each)
        for speaker in speakers(*group) if len(group) == 2 else group:
            self._record(speaker, self._outcome(speaker))

    def _outcome(self, exchange: Exchange) -> Outcome:
        if self._settings.read_bodies and exchange.answer is None and exchange.body_state is Body.UNREAD:
            reply = exchange.final_reply()  # Only the wire saw it, and that shows no bodies.
            exchange.move_body(Body.READ if reply and _is_empty(reply) else Body.WITHHELD)
        try:
            return read_outcome(exchange, self._transactions.parts(exchange.traits.key), self._settings)
        except Exception as error:
            self._emit(RuleFailed(error))
            return Outcome((Evidence(Seen.FAULT, type(error).__name__),))

    def _record(self, exchange: Exchange, outcome: Outcome) -> None:
        self._remember_page(exchange, outcome)
        if exchange.id in self._open:
            self._leave_flight(exchange)
        judgement, now = decide_outcome(outcome.evidence, self._settings.switched_off), self._timers.now
        attempt, links = (
            attempt_of(exchange, outcome, judgement, now),
            links_of(exchange, outcome, judgement, now),
        )
        sending = sending_of(exchange, self._reads.hosts)
        sending.evidence += whose_by_reply(exchange, sending, outcome, attempt)
        if self._asks_after_a_ticket(exchange):
            sending.evidence.append(Evidence(Seen.REPEATS, "it asks after a job"))
        entered = None
        if self._settings.read_bodies and not attempt.has_failed:
            entered = self._read_backs.read_reply(exchange, outcome, self._answers.typed_before(exchange.id))
            links = replace(links, read_back=tuple(entered.findings.values()) if entered else ())
        whose, number = self._calls.conclude(sending, attempt, links, is_open=exchange.id in self._open)
        exchange.move(Stage.REPORTED)
        is_write = number is not None and whose in (Owner.USER, Owner.MAYBE_USER)
        self._answers.concluded(exchange.id, attempt, number if is_write else None)
        if whose is Exclusion.READ:
            self._reads.hosts.read_from(exchange.source, exchange.request.url)
        if whose is Exclusion.READ or isinstance(whose, Routine):
            self._pass_on(exchange, exchange.final_reply())
            self._read_backs.read_by_post(exchange, exchange.final_reply())
        if entered and is_write and number is not None:
            self._read_backs.follow(number, exchange, entered, attempt.answered or attempt.ended)
        if number is None:
            self._close(exchange)
        elif is_write and outcome.ticket:
            self._tickets.follow(number, attempt.sent, outcome.ticket)
            self._reads.look_back(exchange.began)
        elif is_write and judgement.verdict is Verdict.LANDED and not links.part:
            newer = self._overlaps.overtaken_by(
                number, attempt, exchange.purpose, exchange.traits.fingerprint
            )
            if newer is not None:
                self._transactions.add_evidence(newer, "order", [Evidence(Seen.OUT_OF_ORDER)])

    def _asks_after_a_ticket(self, exchange: Exchange) -> bool:
        request = exchange.request
        if (
            not self._tickets
            or request.method != "POST"
            or exchange.purpose.has_verb
            or exchange.moment.is_direct
        ):
            return False
        return self._tickets.is_asked_after(exchange.source.context, request.url, request.text[:4096])

    def _pass_on(self, exchange: Exchange, reply: Reply | None) -> None:
        """A page may poll by POST."""
        if self._tickets and reply and reply.ok and reply.body:
            request, context = exchange.request, exchange.source.context
            self._tickets.hear(News(context, exchange.began, reply.text, "", request.url, request.text))

    def _remember_page(self, exchange: Exchange, outcome: Outcome) -> None:
        landing = outcome.call.landing if outcome.call else exchange.final_reply()
        if landing is None or not is_html(landing) or exchange.is_reported:
            return
        frame, history = exchange.source.frame, self._reads.history
        shown = history.navigated(frame) if exchange.is_form else history.swapped(frame)
        history.fill(shown, landing, outcome.html.caused if outcome.html else frozenset())

    def _close(self, exchange: Exchange) -> None:
        if self._open.pop(exchange.id, None) is None:
            return
        self._closed.put(exchange.id, None)
        self._twins.withdraw(exchange)
        if exchange.is_admitted:
            self._open_bytes -= len(exchange.request.body or b"")
            self._leave_flight(exchange)

    def _leave_flight(self, exchange: Exchange) -> None:
        if exchange.traits.key and not exchange.is_reported:
            self._transactions.end(exchange.traits.key)
        if retry := self._succession.release(exchange):
            self._next_in_turn.append(retry)


def _is_empty(reply: Reply) -> bool:
    return reply.status in (204, 205, 304) or reply.headers.get("content-length") == "0"


def _is_shadow(exchange: Exchange) -> bool:
    return exchange.twin is not None and exchange.source.is_service_worker
