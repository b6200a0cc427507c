"""What follows from a judged exchange: whose call it was, and the attempt that transactions group."""

import re

from msgspec.structs import replace

from truefact_rules.base.recent import Recent
from truefact_rules.base.verdict import Judgement, Reason, Routine, Verdict
from truefact_rules.dialects.interface import Call
from truefact_rules.network.admission import part_key
from truefact_rules.network.attribution import Attribution, Role
from truefact_rules.network.corrections import Resubmission, values_of
from truefact_rules.network.exchange import Exchange
from truefact_rules.network.judge import Ruling
from truefact_rules.network.outputs import Attempt, Emit, Excluded, OutOfScope
from truefact_rules.network.overlaps import Overlaps
from truefact_rules.network.purpose import Weight
from truefact_rules.network.tickets import News, Tickets
from truefact_rules.network.transactions import Links, Transactions
from truefact_rules.web.entries import discreet, kept
from truefact_rules.web.http import Reply
from truefact_rules.web.identity import idempotency_key, is_one_time
from truefact_rules.web.request_ids import request_ids

_MAX_RETRY_AFTER_S = 86_400
_ENVELOPE_KEY = re.compile(r'"(?:message|title|name|text)"\s*:\s*(?=")')


class Conclusions:
    def __init__(self, transactions: Transactions, attribution: Attribution, tickets: Tickets, emit: Emit):
        self._transactions = transactions
        self._attribution = attribution
        self._tickets = tickets
        self._emit = emit
        self._overlaps = Overlaps()
        self._roles: Recent[str, Role] = Recent(4096)

    def record(
        self, exchange: Exchange, ruling: Ruling, outcome: Judgement, now: float, *, is_open: bool
    ) -> None:
        """`is_open`: more may be heard of it, and then it is recorded again."""
        attempt = _attempt_of(exchange, ruling, outcome, now)
        role = self._roles.pop(exchange.id, None) or self._role_of(exchange, ruling, attempt)
        if is_open:
            self._roles.put(exchange.id, role)
        if role.routine:
            self.pass_on(exchange, ruling.call.landing if ruling.call else None)
        if role.excluded or (role.outside and not _follows_a_user(exchange, role)):
            return
        attempt = replace(attempt, judgement=role.instead or _as_the_pages(attempt, ruling, role))
        links = _links_of(exchange, ruling, outcome, now, role)
        ticket = None if role.routine or role.outside else ruling.ticket
        number = self._transactions.add(attempt, links, revisable=is_open or ticket is not None)
        self._attribution.recorded(number, role, exchange.purpose, exchange.moment)
        if ticket:
            self._tickets.follow(attempt, links, ticket)
        if outcome.verdict is Verdict.LANDED and not (role.routine or role.outside or links.part):
            newer = self._overlaps.overtaken_by(
                number, attempt, exchange.purpose, exchange.traits.fingerprint
            )
            if newer is not None:
                self._transactions.revise(newer, Judgement(Reason.OUT_OF_ORDER))

    def pass_on(self, exchange: Exchange, reply: Reply | None) -> None:
        """A page may poll by POST."""
        if self._tickets and reply and reply.ok and reply.body:
            request = exchange.request
            self._tickets.hear(
                News(exchange.source.context, exchange.began, reply.text, "", request.url, request.text)
            )

    def _role_of(self, exchange: Exchange, ruling: Ruling, attempt: Attempt) -> Role:
        request, routine = exchange.request, ruling.routine
        if self._tickets and request.method == "POST" and not exchange.purpose.has_verb:
            asks = self._tickets.is_asked_after(exchange.source.context, request.url, request.text[:4096])
            routine = Routine.POLL if asks and not exchange.moment.is_direct else routine
        role = self._attribution.role_of(exchange, attempt, routine)
        if role.excluded or role.outside:
            self._emit(Excluded(attempt.sent, role.excluded) if role.excluded else OutOfScope(attempt.sent))
        return role


def _follows_a_user(exchange: Exchange, role: Role) -> bool:
    """A capture that tells of no user leaves that to what the call looks like."""
    moment, is_meant = exchange.moment, exchange.purpose.weight is Weight.DELIBERATE
    return role.routine is None and (moment.is_prompted if moment.tells_of_users else is_meant)


def _as_the_pages(attempt: Attempt, ruling: Ruling, role: Role) -> Judgement:
    """Doubt over whether a failed call was a write is beside the point once it is known not to be."""
    judgement = attempt.judgement
    if role.routine and judgement.reason in (Reason.UNATTRIBUTED_DENIAL, Reason.FAILED_READ):
        is_denied = attempt.status in (401, 403)
        return replace(judgement, reason=Reason.DENIED if is_denied else ruling.failure or Reason.REJECTED)
    return judgement


def _attempt_of(exchange: Exchange, ruling: Ruling, judgement: Judgement, now: float) -> Attempt:
    call, hops, request = ruling.call, exchange.redirects, exchange.request
    reply = call.reply if call else exchange.own_reply(exchange.final_reply())
    statuses = [
        *(hop.reply.status for hop in hops[1:]),
        exchange.answer.reply.status if exchange.answer else None,
    ]
    return Attempt(
        id=exchange.id,
        sent=exchange.sent,
        ended=exchange.ended or (exchange.answer.time if exchange.answer else now),
        judgement=discreet(judgement, request.entries),
        status=call.reply.status if call else None,
        error=exchange.failure.error if exchange.failure and not exchange.answer else None,
        redirects=tuple(zip(statuses, (hop.url for hop in hops), strict=False)),
        dialect=ruling.dialect,
        content=exchange.traits.content,
        answered=hops[0].time if hops else exchange.answer.time if exchange.answer else None,
        request_ids=request_ids(request.headers, reply.headers if reply else {}),
        entries=kept(request.entries),
    )


def _links_of(exchange: Exchange, ruling: Ruling, judgement: Judgement, now: float, role: Role) -> Links:
    call = ruling.call
    is_part = ruling.continues_as or (
        exchange.traits.recognised and exchange.traits.recognised.intent.part_of
    )
    return Links(
        key=exchange.traits.key,
        fingerprint=exchange.traits.fingerprint,
        is_idempotent=not is_part and idempotency_key(exchange.request) is not None,
        is_form=exchange.is_form,
        retry_after=_retry_after(call.reply.headers.get("retry-after"), now) if call else 0.0,
        part=_without_bodies(call) if call and is_part else None,
        next_key=part_key(exchange.source.context, ruling.continues_as) if ruling.continues_as else None,
        resubmission=_as_form(exchange, ruling, judgement),
        routine=role.routine,
        outside=role.outside,
    )


def _as_form(exchange: Exchange, ruling: Ruling, judgement: Judgement) -> Resubmission:
    request = exchange.request
    returned = ruling.page.returned if ruling.page else None
    names = request.json if isinstance(request.json, dict) else request.form
    refused_unread = exchange.is_form and ruling.page is None and judgement.reason is Reason.REJECTED
    # Script-driven forms keep their place on the page when the framework reports their errors.
    stays = ruling.page is None and judgement.reason in (Reason.FORM_ERROR, Reason.SIGN_IN_FAILED)
    return Resubmission(
        paths=frozenset((request.path, returned.path) if returned else (request.path,)),
        names=frozenset(name for name in names if not is_one_time(name)),
        values=values_of(exchange.purpose),
        complaint=_complaint(ruling, judgement),
        came_back=returned is not None
        or refused_unread
        or stays
        or (not exchange.is_form and judgement.reason is Reason.FORM_ERROR),
    )


def _complaint(ruling: Ruling, judgement: Judgement) -> str:
    if judgement.verdict is not Verdict.DID_NOT_LAND:
        return ""
    is_json = ruling.call is not None and ruling.call.reply.json is not None
    body = ruling.call.reply.text[:2000] if ruling.call and is_json else ""
    # An envelope's own "message" and "title" blame no field of that name.
    return f"{judgement.message or ''} {_ENVELOPE_KEY.sub('', body)}".lower()


def _without_bodies(call: Call) -> Call:
    reply = replace(call.reply, body=None)
    return Call(request=replace(call.request, body=None), reply=reply, landing=reply)


def _retry_after(header: str | None, now: float) -> float:
    if not header:
        return 0.0
    from email.utils import parsedate_to_datetime

    try:
        seconds = int(header) if header.isdecimal() else parsedate_to_datetime(header).timestamp() - now
    except (ValueError, OverflowError):
        return 0.0
    return min(seconds, _MAX_RETRY_AFTER_S)
