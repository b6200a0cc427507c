"""Whose call it was: the user's, the page's own, or none of the app's. Asked once its outcome is known."""

from collections import deque

from msgspec import Struct

from truefact_rules.base.verdict import Exclusion, Judgement, Reason, Routine, Verdict
from truefact_rules.network import routines
from truefact_rules.network.activity import Moment
from truefact_rules.network.backends import Backends
from truefact_rules.network.exchange import Exchange
from truefact_rules.network.outputs import Attempt
from truefact_rules.network.purpose import Purpose, Weight
from truefact_rules.network.rhythms import Rhythm, Rhythms, is_poll
from truefact_rules.network.telemetry import is_measurement
from truefact_rules.network.transactions import Transactions

_NOT_SERVED = (401, 403, 404, 405, 501)


class Role(Struct, frozen=True, kw_only=True):
    """With nothing set, it is a user's write."""

    routine: Routine | None = None
    excluded: Exclusion | None = None
    outside: str = ""
    """Why its host is out of scope."""
    instead: Judgement | None = None
    """What is said of it in place of its failure."""
    rhythm: Rhythm | None = None


class Attribution:
    def __init__(self, transactions: Transactions, backends: Backends) -> None:
        self._transactions = transactions
        self._backends = backends
        self._rhythms = Rhythms()
        self._latest: deque[tuple[int, Purpose, Moment]] = deque(maxlen=8)

    def role_of(self, exchange: Exchange, attempt: Attempt, routine: Routine | None = None) -> Role:
        """`routine` is given when the reply has shown it."""
        if exchange.traits.rule or (exchange.is_form and exchange.traits.is_own):
            return Role(routine=None if exchange.traits.rule else routine)
        purpose, moment, failed = exchange.purpose, exchange.moment, attempt.has_failed
        is_beacon = exchange.request.resource_type == "Ping"
        is_the_apps = exchange.traits.is_own or self._backends.is_trusted(exchange.request, exchange.source)
        if not exchange.traits.recognised and is_measurement(
            purpose, moment, is_own=is_the_apps, is_beacon=is_beacon
        ):
            return Role(excluded=Exclusion.BEACON if is_beacon else Exclusion.TELEMETRY)
        role = Role(routine=routine) if routine else self.role_in_page(attempt, purpose, moment, exchange)
        if is_beacon and (role.routine or not (failed or purpose.weight is Weight.DELIBERATE)):
            return Role(excluded=Exclusion.BEACON)
        if exchange.traits.is_own:
            return role
        asked = None if role.routine or role.instead else moment
        why = self._backends.why_outside(exchange.request, exchange.source, purpose, asked)
        return Role(outside=why, routine=Routine.START_UP if role.instead else role.routine) if why else role

    def role_in_page(
        self, attempt: Attempt, purpose: Purpose, moment: Moment, exchange: Exchange | None = None
    ) -> Role:
        """For a call to the app itself. A socket's has no exchange, and no stack to show a driver by."""
        sent = attempt.sent
        content = exchange.traits.fingerprint if exchange else repr(purpose.sent).encode()[:4096]
        rhythm = self._rhythms.count(attempt, purpose, content, moment)
        is_retry = exchange is not None and self._transactions.is_open(exchange.traits.key, sent.began)
        routine = None if is_retry else routines.routine_of(purpose, moment, is_worker=sent.source.is_worker)
        if routine is Routine.START_UP and not (exchange or purpose.is_opening):
            routine = None
        if routine in (None, Routine.START_UP) and is_poll(rhythm, purpose, moment, is_retry=is_retry):
            routine = Routine.POLL if rhythm.repeats or not routine else routine
            if purpose.weight < Weight.DELIBERATE:
                for number in rhythm.taken_for_writes:
                    self._transactions.reassign(number, Routine.POLL)
            rhythm.taken_for_writes.clear()
        elif routine is Routine.START_UP and (errand := _as_errand(attempt, purpose, moment, rhythm)):
            return errand
        elif routine is None and exchange and not sent.source.is_worker and not is_retry:
            routine = (
                Routine.POLL if routines.is_unattended(purpose, moment, failed=attempt.has_failed) else None
            )
        rhythm.own_calls += routine is not None
        return Role(routine=routine, rhythm=rhythm)

    def recorded(self, number: int, role: Role, purpose: Purpose, moment: Moment) -> None:
        if role.routine in (Routine.START_UP, Routine.POLL) and not moment.is_direct:
            self._latest.append((number, purpose, moment))
        elif role.rhythm and not role.routine:
            if moment.is_direct and role.rhythm.taken_for_writes:
                role.rhythm.taken_for_writes.clear()  # The user keeps asking for it.
            else:
                role.rhythm.note_write(number)

    def heard_input(self) -> None:
        """A handler that waits for its reply is told after that reply."""
        for number, purpose, moment in self._latest:
            if moment.is_direct and purpose.weight > Weight.PLAIN:
                self._transactions.reassign(number, None)
        self._latest.clear()

    def may_be_write(self, exchange: Exchange) -> bool:
        """For a call with no outcome yet, so that nobody waits for a long poll."""
        if exchange.traits.rule or (exchange.is_form and exchange.traits.is_own):
            return True
        purpose, moment = exchange.purpose, exchange.moment
        if exchange.request.resource_type == "Ping" or not exchange.traits.is_own:
            return purpose.weight is Weight.DELIBERATE or moment.is_direct
        if routine := routines.routine_of(purpose, moment, is_worker=exchange.source.is_worker):
            return routine is Routine.START_UP and routines.errand_signs(purpose, moment.visit.url) > 0
        is_known = self._rhythms.is_own(
            exchange.source.tab, exchange.request.url, purpose, exchange.traits.fingerprint
        )
        return moment.is_direct or not (is_known or routines.is_unattended(purpose, moment, failed=True))


def _as_errand(attempt: Attempt, purpose: Purpose, moment: Moment, rhythm: Rhythm) -> Role | None:
    """A page that the user's action led to may finish that action as it loads."""
    signs, failed = routines.errand_signs(purpose, moment.visit.url), attempt.has_failed
    is_unsure = attempt.judgement.verdict is Verdict.INCONCLUSIVE
    is_late = moment.pause > routines.SHORT_PAUSE_S and purpose.weight > Weight.PLAIN and not rhythm.own_calls
    if signs > 1 or (signs and is_unsure) or (failed and (signs or is_late)):
        return Role(rhythm=rhythm)
    if routines.is_a_programs(purpose) or rhythm.own_calls:
        return None
    if attempt.sent.source.is_popup and not moment.visit.has_scripts:
        return Role(rhythm=rhythm)  # A page so slight was opened to make this call.
    if not (moment.visit.was_led_to or attempt.sent.source.is_popup):
        return None
    if purpose.weight is Weight.DELIBERATE and purpose.method != "PUT" and (failed or is_unsure):
        return Role(rhythm=rhythm)
    if not failed or attempt.status in _NOT_SERVED:
        return None
    return Role(instead=Judgement(Reason.FAILED_ON_ARRIVAL, attempt.judgement.detail), rhythm=rhythm)
