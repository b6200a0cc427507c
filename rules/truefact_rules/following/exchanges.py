"""From a finished HTTP exchange to what the tables and the transactions take."""

import re

from msgspec.structs import replace

from truefact_rules.base.evidence import Evidence, Seen
from truefact_rules.base.verdict import Judgement, Reason, Verdict
from truefact_rules.dialects.interface import Call
from truefact_rules.following.calls import Sending
from truefact_rules.grouping.corrections import Resubmission, values_of
from truefact_rules.grouping.transactions import Links
from truefact_rules.outcome.reply import Outcome
from truefact_rules.outcome.status import was_blocked
from truefact_rules.traffic.exchange import Exchange
from truefact_rules.traffic.outputs import Attempt
from truefact_rules.web.entries import kept
from truefact_rules.web.identity import idempotency_key, is_one_time, part_key
from truefact_rules.web.request_ids import request_ids
from truefact_rules.whose.hosts import Hosts
from truefact_rules.whose.names import gives_results, name_evidence
from truefact_rules.whose.request import declared_evidence

_MAX_RETRY_AFTER_S = 86_400
_ENVELOPE_KEY = re.compile(r'"(?:message|title|name|text)"\s*:\s*(?=")')


def sending_of(exchange: Exchange, hosts: Hosts) -> Sending:
    traits, purpose = exchange.traits, exchange.purpose
    evidence = [*traits.proofs, *name_evidence(purpose, exchange.earlier)]
    if not traits.is_own and (
        host := hosts.evidence(exchange.request, exchange.source, purpose, exchange.moment)
    ):
        evidence.append(host)
    return Sending(exchange.sent, purpose, exchange.moment, traits.key, traits.fingerprint, evidence)


def whose_by_reply(
    exchange: Exchange, sending: Sending, outcome: Outcome, attempt: Attempt
) -> list[Evidence]:
    evidence = list(declared_evidence(None, outcome.excluded))
    looks_like_a_read = any(each.seen is Seen.NAMED_AS_READ for each in sending.evidence)
    if (
        looks_like_a_read
        and outcome.call
        and not attempt.has_failed
        and gives_results(sending.purpose, outcome.call)
    ):
        evidence.append(Evidence(Seen.GIVES_RESULTS))
    elif outcome.call and outcome.call.reply.is_download and not sending.purpose.looks_meant:
        evidence.append(Evidence(Seen.GIVES_RESULTS, "it is a download"))
    if exchange.request.method != "POST" or exchange.user_action or exchange.is_form:
        return evidence
    if was_blocked(exchange.failure):
        evidence.append(Evidence(Seen.BLOCKED))
    if attempt.status in (401, 403) and not exchange.moment.is_prompted:
        is_empty = exchange.request.body is not None and not sending.purpose.leaves
        evidence.append(
            Evidence(Seen.SESSION_PROBE if is_empty else Seen.DENIED_UNASKED, f"HTTP {attempt.status}")
        )
    return evidence


def attempt_of(exchange: Exchange, outcome: Outcome, judgement: Judgement, now: float) -> Attempt:
    call, hops, request = outcome.call, exchange.redirects, exchange.request
    reply = call.reply if call else exchange.own_reply(exchange.final_reply())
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
        dialect=outcome.dialect,
        content=exchange.traits.content,
        answered=hops[0].time if hops else exchange.answer.time if exchange.answer else None,
        request_ids=request_ids(request.headers, reply.headers if reply else {}),
        entries=kept(request.entries),
    )


def links_of(exchange: Exchange, outcome: Outcome, judgement: Judgement, now: float) -> Links:
    call = outcome.call
    is_part = outcome.continues_as or (
        exchange.traits.recognised and exchange.traits.recognised.intent.part_of
    )
    return Links(
        key=exchange.traits.key,
        fingerprint=exchange.traits.fingerprint,
        is_idempotent=not is_part and idempotency_key(exchange.request) is not None,
        is_form=exchange.is_form,
        retry_after=_retry_after(call.reply.headers.get("retry-after"), now) if call else 0.0,
        part=_without_bodies(call) if call and is_part else None,
        next_key=part_key(exchange.source.context, outcome.continues_as) if outcome.continues_as else None,
        resubmission=_as_form(exchange, outcome, judgement),
    )


def _as_form(exchange: Exchange, outcome: Outcome, judgement: Judgement) -> Resubmission:
    request = exchange.request
    returned = outcome.html.returned if outcome.html else None
    names = request.json if isinstance(request.json, dict) else request.form
    refused_unread = exchange.is_form and outcome.html is None and judgement.reason is Reason.REJECTED
    # Script-driven forms keep their place on the page when the framework reports their errors.
    stays = outcome.html is None and judgement.reason in (Reason.FORM_ERROR, Reason.SIGN_IN_FAILED)
    return Resubmission(
        paths=frozenset((request.path, returned.path) if returned else (request.path,)),
        names=frozenset(name for name in names if not is_one_time(name)),
        values=values_of(exchange.purpose),
        key=exchange.traits.fingerprint,
        press=exchange.moment.last_input,
        is_upload=b"filename=" in (request.body or b"")[:4096]
        or not (request.body == b"" or exchange.purpose.keys - {""}),
        complaint=_complaint(outcome, judgement),
        came_back=returned is not None
        or refused_unread
        or stays
        or (not exchange.is_form and judgement.reason is Reason.FORM_ERROR),
    )


def _complaint(outcome: Outcome, judgement: Judgement) -> str:
    if judgement.verdict is not Verdict.DID_NOT_LAND:
        return ""
    is_json = outcome.call is not None and outcome.call.reply.json is not None
    body = outcome.call.reply.text[:2000] if outcome.call and is_json else ""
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
