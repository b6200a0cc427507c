"""Taking a finished call to the two tables, and on to its transaction. HTTP and sockets share this path."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from truefact_rules.base.evidence import Evidence, Seen
from truefact_rules.base.recent import Recent
from truefact_rules.base.verdict import Exclusion, Routine
from truefact_rules.grouping.transactions import Links, Transactions
from truefact_rules.outcome.table import decide_outcome
from truefact_rules.traffic.activity import Moment
from truefact_rules.traffic.outputs import Attempt, Emit, Excluded, OutOfScope, Sent
from truefact_rules.traffic.purpose import Purpose
from truefact_rules.traffic.settings import Settings
from truefact_rules.whose.repeats import Repeats, Series
from truefact_rules.whose.table import Owner, Whose, decide_whose
from truefact_rules.whose.timing import timing_evidence

_MAX_TAKEN_BACK = 4


@dataclass(slots=True, eq=False)
class Sending:
    """One call as its request tells it. `evidence` is of whose it is, apart from its timing."""

    sent: Sent
    purpose: Purpose
    moment: Moment
    key: bytes | None
    content: bytes | None
    evidence: list[Evidence]


class Calls:
    def __init__(self, settings: Settings, transactions: Transactions, emit: Emit) -> None:
        self._off, self._transactions, self._emit = settings.switched_off, transactions, emit
        self._repeats = Repeats()
        self._unasked: deque[tuple[int, Sending]] = deque(maxlen=8)
        self._taken_for_writes: Recent[int, Sending] = Recent(256)
        self._open: Recent[str, Whose] = Recent(4096)

    def excludes(self, sent: Sent, proofs: Sequence[Evidence], *, is_silent: bool = False) -> bool:
        """Whether these proofs alone show that a request need not be followed."""
        whose, decision = decide_whose([each for each in proofs if each.seen is not Seen.BEACON], self._off)
        if isinstance(whose, Exclusion) and not is_silent:
            self._emit(Excluded(sent, whose, decision))
        return isinstance(whose, Exclusion)

    def may_be_write(self, call: Sending) -> bool:
        """For a call with no outcome yet, so that nobody waits for a long poll."""
        series = self._repeats.series_of(call.sent, call.purpose, call.content)
        evidence = [*call.evidence, *self._history(call, series), Evidence(Seen.CALL_FAILED)]
        whose, _ = decide_whose([*evidence, *_timing(call)], self._off)
        return whose is Owner.USER or (whose is Owner.MAYBE_USER and call.moment.is_direct)

    def conclude(
        self, call: Sending, attempt: Attempt, links: Links, *, is_open: bool
    ) -> tuple[Whose, int | None]:
        """Gives whose it is, and its number if it has a record. `is_open`: it may be concluded again."""
        series = self._repeats.series_of(call.sent, call.purpose, call.content)
        before = self._open.pop(attempt.id, None)
        series.count(call.moment, attempt.ended)
        call.evidence += self._history(call, series) if before is None else ()
        if attempt.has_failed:
            call.evidence.append(Evidence(Seen.CALL_FAILED))
        whose, decision = decide_whose([*call.evidence, *_timing(call)], self._off)
        if is_open:
            self._open.put(attempt.id, whose)
        if before is None and isinstance(whose, Exclusion):
            self._emit(Excluded(call.sent, whose, decision))
        elif before is None and whose in (Owner.OTHER_SITE, Owner.UNKNOWN_SITE):
            self._emit(OutOfScope(call.sent, decision))
        if whose is Owner.OTHER_SITE or (isinstance(whose, Exclusion) and before is None):
            return whose, None
        whose = Routine.LOOK_UP if isinstance(whose, Exclusion) else whose  # It has a record already.
        number = self._transactions.add(
            attempt, replace(links, whose=whose, decision=decision), revisable=is_open
        )
        if before is None:
            self._remember(number, call, whose, series)
        return whose, number

    def adopt(
        self,
        sent: Sent,
        name: str,
        own: Sequence[Evidence],
        shown: Sequence[Evidence],
        ended: float,
        status: int | None,
    ) -> int:
        """A write that no request looks like, and that only the page shows. Gives its number."""
        whose, decision = decide_whose([Evidence(Seen.PRESSED)], self._off)
        judgement = decide_outcome(own, self._off)
        attempt = Attempt(id=name, sent=sent, ended=ended, judgement=judgement, status=status)
        return self._transactions.adopt(attempt, Links(whose=whose, decision=decision), shown)

    def heard_input(self) -> None:
        """Chrome tells of a handler once it has run, which is after the reply if it waits for that."""
        for number, call in self._unasked:
            if call.moment.is_direct and call.purpose.leaves:
                call.evidence[:] = [each for each in call.evidence if each.seen is not Seen.REPEATS]
                self._decide_again(number, call)
        self._unasked.clear()

    def _history(self, call: Sending, series: Series) -> list[Evidence]:
        is_retry = self._transactions.is_open(call.key, call.sent.began)
        is_form = any(each.seen is Seen.FORM_SUBMITTED for each in call.evidence)
        if not is_form and series.is_the_pages(call.purpose, call.moment, is_retry=is_retry):
            return [Evidence(Seen.REPEATS)]
        return [Evidence(Seen.RETRY)] if is_retry and (series.was_pressed or call.purpose.looks_meant) else []

    def _remember(self, number: int, call: Sending, whose: Whose, series: Series) -> None:
        if not isinstance(whose, Routine):
            if call.moment.is_direct or call.purpose.looks_meant:
                series.taken_for_writes.clear()
            else:
                series.taken_for_writes[:] = [*series.taken_for_writes[1 - _MAX_TAKEN_BACK :], number]
                self._taken_for_writes.put(number, call)
            return
        series.own_calls += 1
        if not call.moment.is_direct:
            self._unasked.append((number, call))
        while series.taken_for_writes:  # The first calls of a poll looked like any other.
            if earlier := self._taken_for_writes.pop(first := series.taken_for_writes.pop(0), None):
                earlier.evidence.append(Evidence(Seen.REPEATS))
                self._decide_again(first, earlier)

    def _decide_again(self, number: int, call: Sending) -> None:
        whose, decision = decide_whose([*call.evidence, *_timing(call)], self._off)
        if isinstance(whose, Routine) or whose in (Owner.USER, Owner.MAYBE_USER):
            self._transactions.reassign(number, whose, decision)


def _timing(call: Sending) -> list[Evidence]:
    timing = list(timing_evidence(call.purpose, call.moment, call.sent.source))
    found = {each.seen for each in call.evidence}
    if Seen.NAMED_AS_READ in found and call.moment.is_typing and Seen.FORM_SUBMITTED not in found:
        timing.append(Evidence(Seen.WHILE_TYPING))
    return timing
