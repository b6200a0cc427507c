"""Events in, findings out. Each event goes to one part, and from there only onwards:

a write's request   flights --+
a socket's frame    sockets --+-> calls (whose, and what came of it) -> transactions
a read, an input    surroundings, which the others consult
a look, a dialog    answers, which add evidence to a transaction
a later read        read_backs, which do too
"""

from collections.abc import Callable, Mapping

from truefact_rules.base.evidence import Evidence, Seen
from truefact_rules.base.timers import Timers
from truefact_rules.following.answers import Answers
from truefact_rules.following.calls import Calls
from truefact_rules.following.flights import Flights
from truefact_rules.following.presses import Presses
from truefact_rules.following.read_backs import ReadBacks
from truefact_rules.following.sockets import Sockets
from truefact_rules.following.surroundings import Surroundings
from truefact_rules.following.tickets import News, Tickets
from truefact_rules.grouping.corrections import Corrections
from truefact_rules.grouping.transactions import Transactions
from truefact_rules.traffic import events
from truefact_rules.traffic.outputs import Confided, Gap, Output, RuleFailed, Sent
from truefact_rules.traffic.settings import Settings
from truefact_rules.web.credentials import credentials_in
from truefact_rules.web.entries import secrets_among


class Engine:
    def __init__(self, settings: Settings) -> None:
        self._outputs: list[Output] = []
        self._emit = emit = self._outputs.append
        self._timers = timers = Timers()
        self.settings = settings
        corrections = Corrections()
        self._transactions = transactions = Transactions(settings, timers, emit, corrections)
        self._tickets = Tickets(timers, transactions, emit)
        self._reads = reads = Surroundings(self._tickets, corrections, emit, read_bodies=settings.read_bodies)
        self._calls = calls = Calls(settings, transactions, emit)
        self._answers = answers = Answers(settings, timers, calls, transactions, emit)
        self._presses = Presses(timers, calls, answers, emit)
        self._sockets = Sockets(settings, timers, transactions, reads.activity, calls, answers, emit)
        self._read_backs = read_backs = ReadBacks(timers, reads.history, calls, transactions, emit)
        self._flights = Flights(
            settings, timers, reads, transactions, calls, answers, self._tickets, read_backs, emit
        )

    def feed(self, event: events.Event) -> list[Output]:
        try:
            if time := getattr(event, "time", None):
                self._timers.advance(time)
            if self.settings.reads_pages:
                self._presses.hear(event)
                self._answers.hear(event)
            if self.settings.read_bodies:
                self._read_backs.hear(event)
            self._route(event)
            self._flights.judge_those_in_turn()
        except Exception as error:  # One bad exchange must not end the watch; it is shown, and recorded.
            self._emit(RuleFailed(error))
            self._flights.abandon(getattr(event, "id", ""), Evidence(Seen.FAULT, type(error).__name__))
        return self._drain()

    def hurry(self) -> list[Output]:
        """Report the failures that are waiting for a retry. A retry would still supersede them."""
        self._transactions.hurry()
        return self._drain()

    def judge_presses(self) -> list[Output]:
        """Those that have sent nothing so far, by the last look."""
        self._presses.judge_all()
        return self._drain()

    def driver_clicked(self, source: events.Source, since: float, time: float) -> list[Output]:
        """In that tab, between those times."""
        self._presses.driver_clicked(source, since, time)
        return self._drain()

    def leave_presses(self, on_unknown_frame: Callable[[Sent], None]) -> None:
        """A script in the page tells more of those that send only frames, or nothing."""
        self._presses.is_on, self._answers.takes_frames = False, on_unknown_frame

    def part(self) -> None:
        """What is sent from now on is no retry, copy or correction of what came before, as in a new test."""
        self._transactions.part()
        self._presses.part()
        self._read_backs.part()

    def follows(self, request_id: str) -> bool:
        """Whether more events of this request are of any use."""
        return (
            request_id in self._flights.ids
            or request_id in self._reads.ids
            or request_id in self._read_backs.ids
        )

    def awaits_socket(self, socket_id: str) -> bool:
        return self._sockets.has_open_calls(socket_id) or self._answers.awaits(socket_id)

    @property
    def follows_polls(self) -> bool:
        """Whether any reply or pushed message could matter just now, as news of a write."""
        return bool(self._flights.ids or self._tickets) or self._read_backs.wants_every_read

    def in_flight(self) -> list[Sent]:
        """The writes with no verdict yet."""
        return self._flights.unanswered() + self._sockets.unanswered() + self._tickets.expected_soon()

    def awaiting_retry(self) -> list[Sent]:
        """The writes that are judged, and held back in case a retry or another part follows."""
        return self._transactions.waiting()

    def awaiting_send(self) -> list[Sent]:
        """The presses that seem refused by the last look, and are held back in case the page still sends."""
        return self._presses.seem_refused()

    def _drain(self) -> list[Output]:
        outputs = self._outputs.copy()
        self._outputs.clear()
        return outputs

    def _route(self, event: events.Event) -> None:
        match event:
            case events.Fetched():
                self._reads.fetched(event)
            case events.RequestSent():
                if secrets := secrets_among(event.request.query.items()):
                    self._emit(Confided(secrets))
                self._confide_credentials(event.request.headers)
                self._reads.sent(event)
                if event.request.method not in events.READ_METHODS:
                    self._flights.sent(event)
            case events.SentOnWire():
                self._confide_credentials(event.headers)
            case events.Tick() | events.PageLooked() | events.DialogOpened() | events.PressFound():
                pass
            case events.UserActed(event="step"):
                pass
            case events.UserActed():
                self._reads.activity.acted(event)
                self._calls.heard_input()
            case events.Pushed():
                self._tickets.hear(News(event.source.context, event.time, event.text, event.name, event.url))
            case events.SocketFrame():
                self._sockets.frame(event)
                if event.text and not event.sent and self.follows_polls:
                    self._tickets.hear(News(event.source.context, event.time, event.text))
            case events.SocketClosed():
                self._sockets.close(event.id, Evidence(Seen.NO_ANSWER, "its socket closed"))
            case events.PageShown():
                self._reads.live_page(event)
            case events.JoinedLate():
                why = "a request was under way already, and may have been a write"
                self._emit(Gap("joined-late", why, event.url))
            case events.Missed():
                self._emit(Gap(event.reason, event.why))
            case events.TargetGone():
                self._cut_short(f"its {event.how}", event.target)
                self._reads.activity.closed(event.target)
            case events.End():
                self._cut_short(event.why, None)
                self._transactions.hurry()
                self._timers.reset()
            case _ if event.id in self._flights.ids:
                self._flights.take(event)
            case _ if event.id in self._reads.ids:
                if (frame := self._reads.take(event)) is not None:
                    self._flights.navigated(frame)

    def _confide_credentials(self, headers: Mapping[str, str]) -> None:
        if credentials := credentials_in(headers):
            self._emit(Confided(credentials, are_credentials=True))

    def _cut_short(self, why: str, target: str | None) -> None:
        evidence = Evidence(Seen.CUT_SHORT, why)
        self._sockets.close_all(evidence, target)
        self._flights.cut_short(evidence, target)
        self._answers.close(target)
