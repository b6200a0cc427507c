"""Writes whose outcome is told later: in a poll, an event stream or a socket's frame that has their ticket.

A page can hear the outcome before we have read the reply that names the ticket. So while any write is
unanswered, the latest messages are kept, and a new ticket is tried against them.
"""

from collections import deque
from dataclasses import dataclass

from msgspec import Struct

from truefact_rules.base.evidence import Evidence, Side
from truefact_rules.base.payload import MAX_BODY_BYTES
from truefact_rules.base.recent import Recent
from truefact_rules.base.timers import Timers
from truefact_rules.dialects.jobs import Ticket, read_message
from truefact_rules.dialects.plain import messages_in
from truefact_rules.grouping.transactions import TICKET_WAIT_S, Transactions
from truefact_rules.traffic.outputs import Emit, Gap, Sent

FOLLOW_S = 600.0
MAX_TICKETS = 2000
_KEPT_MESSAGES = 32
_KEPT_MESSAGE_BYTES = 64 << 10


class News(Struct, frozen=True):
    """`asked` is the URL and body of the request that it answers, if any."""

    context: str
    time: float
    text: str
    name: str = ""
    url: str = ""
    asked: str = ""


@dataclass(slots=True)
class _Job:
    number: int
    sent: Sent
    ticket: Ticket
    since: float
    warning: Evidence | None = None

    def is_named_in(self, url: str, body: str) -> bool:
        is_in_body = self.ticket.id is not None and _quotes(body, self.ticket.id)
        return is_in_body or (bool(url) and self.ticket.is_polled_at(url))


class Tickets:
    def __init__(self, timers: Timers, transactions: Transactions, emit: Emit) -> None:
        self._emit = emit
        self._has_overflowed = False
        self._timers = timers
        self._transactions = transactions
        self._jobs: Recent[int, _Job] = Recent(MAX_TICKETS)
        self._messages: deque[News] = deque(maxlen=_KEPT_MESSAGES)

    def __bool__(self) -> bool:
        return bool(self._jobs)

    def expected_soon(self) -> list[Sent]:
        since = self._timers.now - TICKET_WAIT_S
        return [job.sent for job in self._jobs.values() if job.since > since]

    def follow(self, number: int, sent: Sent, ticket: Ticket) -> None:
        job = _Job(number, sent, ticket, self._timers.now)
        if len(self._jobs) >= MAX_TICKETS and not self._has_overflowed:
            self._has_overflowed = True
            self._emit(
                Gap("overload", f"over {MAX_TICKETS:,} jobs were open, so the oldest were not followed")
            )
        self._jobs.put(number, job)
        self._timers.after(FOLLOW_S, self._forget, number)
        for message in [each for each in self._messages if each.time >= sent.began]:
            if self._read(job, message):
                break

    def is_asked_after(self, context: str, url: str, body: str = "") -> bool:
        """Whether a request names an open ticket."""
        return any(job.is_named_in(url, body) for job in self._in(context))

    def is_waiting_in(self, context: str) -> bool:
        """While it is, any reply may be a long poll's."""
        return any(job.sent.source.context == context for job in self._jobs.values())

    def hear(self, message: News) -> None:
        if len(message.text) <= _KEPT_MESSAGE_BYTES:
            self._messages.append(message)
        if len(message.text) <= MAX_BODY_BYTES:
            for job in self._in(message.context):
                self._read(job, message)

    def _in(self, context: str) -> list[_Job]:
        return [job for job in self._jobs.values() if job.sent.source.context == context]

    def _read(self, job: _Job, message: News) -> bool:
        """Whether it settles the job."""
        is_about_it = job.is_named_in(message.url, message.asked)
        is_mentioned = job.ticket.id is not None and job.ticket.id in message.text
        if message.context != job.sent.source.context or not (is_about_it or is_mentioned):
            return False
        for name, value in messages_in(message.text):
            said = read_message(value, name or message.name, job.ticket, is_about_it=is_about_it)
            if said and said.side is Side.DOUBT:
                job.warning = said
            elif said:
                self._settle(job, said)
                return True
        return False

    def _settle(self, job: _Job, said: Evidence) -> None:
        self._forget(job.number)
        self._transactions.add_evidence(job.number, "job", [said, *filter(None, [job.warning])])

    def _forget(self, number: int) -> None:
        self._jobs.pop(number, None)


def _quotes(body: str, ticket: str) -> bool:
    return ticket in body if len(ticket) >= 8 else f'"{ticket}"' in body
