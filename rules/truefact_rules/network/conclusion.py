"""From a judged exchange to the attempt that transactions group."""

from msgspec.structs import replace

from truefact_rules.network.admission import part_key
from truefact_rules.network.corrections import Resubmission
from truefact_rules.network.dialects.interface import Call
from truefact_rules.network.exchange import Exchange
from truefact_rules.network.identity import idempotency_key, is_one_time
from truefact_rules.network.judge import Ruling
from truefact_rules.network.outputs import Attempt
from truefact_rules.network.transactions import Links
from truefact_rules.verdict import Judgement, Reason

_MAX_RETRY_AFTER_S = 86_400


def attempt_of(exchange: Exchange, ruling: Ruling, judgement: Judgement, now: float) -> Attempt:
    call, hops = ruling.call, exchange.redirects
    statuses = [
        *(hop.reply.status for hop in hops[1:]),
        exchange.answer.reply.status if exchange.answer else None,
    ]
    return Attempt(
        id=exchange.id,
        sent=exchange.sent,
        ended=exchange.ended or (exchange.answer.time if exchange.answer else now),
        judgement=judgement,
        status=call.reply.status if call else None,
        error=exchange.failure.error if exchange.failure and not exchange.answer else None,
        redirects=tuple(zip(statuses, (hop.url for hop in hops), strict=False)),
        dialect=ruling.dialect,
    )


def links_of(exchange: Exchange, ruling: Ruling, judgement: Judgement, now: float) -> Links:
    call = ruling.call
    is_part = ruling.continues_as or (exchange.recognised and exchange.recognised.intent.part_of)
    return Links(
        key=exchange.key,
        fingerprint=exchange.fingerprint,
        is_idempotent=not is_part and idempotency_key(exchange.request) is not None,
        retry_after=_retry_after(call.reply.headers.get("retry-after"), now) if call else 0.0,
        part=_without_bodies(call) if call and is_part else None,
        next_key=part_key(ruling.continues_as) if ruling.continues_as else None,
        resubmission=_as_form(exchange, ruling, judgement),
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
        came_back=returned is not None
        or refused_unread
        or stays
        or (not exchange.is_form and judgement.reason is Reason.FORM_ERROR),
    )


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
