"""One exchange's verdict. The user's rule speaks first, then the dialect, the status, and the page."""

from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from truefact_rules.network import reads, status, success
from truefact_rules.network.dialects.interface import Call, Reading
from truefact_rules.network.dialects.registry import read_reply, server_message
from truefact_rules.network.exchange import Body, Exchange
from truefact_rules.network.html.forms import PageReading, flashed_error, is_html, read_page
from truefact_rules.network.http import Reply
from truefact_rules.network.user_rules import declared_judgement
from truefact_rules.verdict import Exclusion, Judgement, Reason, Verdict


class Ruling(Struct, frozen=True):
    outcome: Judgement | Exclusion
    call: Call | None = None
    dialect: str | None = None
    continues_as: str | None = None
    page: PageReading | None = None


def judge(exchange: Exchange, earlier_parts: Sequence[Call] = ()) -> Ruling:
    landing = exchange.final_reply()
    reply = exchange.own_reply(landing)
    if exchange.answered_by_worker_alone and reply is landing:
        return Ruling(Judgement(Reason.SERVICE_WORKER_ONLY))
    if reply is None:
        return Ruling(_without_reply(exchange))
    call = Call(request=exchange.request, reply=reply, landing=landing or reply, earlier=earlier_parts)
    if exchange.rule:
        declared = declared_judgement(exchange.rule, replace(reply, body=call.landing.body))
        if declared:
            return Ruling(declared, call)
    dialect, reading = read_reply(call, exchange.recognised) or (None, Reading())
    if not exchange.rule and (exclusion := reading.excluded or _exclusion(exchange, reply)):
        return Ruling(exclusion)
    told = combine(reading.items) if reading.items else None
    page = read_page(exchange, call)
    if told and reading.overrides_status:
        outcome = told
    elif reply.status >= 400:
        outcome = _refused(exchange, reply, told, page)
    else:
        outcome = _accepted(exchange, call, told, page)
    name = dialect or (exchange.recognised.dialect.name if exchange.recognised else None)
    return Ruling(outcome, call, name, reading.continues_as, page)


def combine(items: Sequence[Judgement]) -> Judgement:
    """One verdict for a batch."""
    failed = [item for item in items if item.verdict is Verdict.DID_NOT_LAND]
    if failed and len(failed) < len(items):
        return Judgement(Reason.PARTLY_FAILED, f"{len(failed)} of {len(items)} items", failed[0].message)
    return next((item for item in items if item.verdict is not Verdict.LANDED), items[0])


def _without_reply(exchange: Exchange) -> Judgement | Exclusion:
    unprompted = exchange.request.method == "POST" and not (exchange.user_action or exchange.is_form)
    if unprompted and not exchange.rule and status.was_blocked(exchange.failure):
        return Exclusion.BLOCKED_BACKGROUND
    if exchange.redirects and (bounced := status.bounce(exchange, exchange.redirects[0].reply)):
        return bounced
    return status.unanswered(exchange)


def _exclusion(exchange: Exchange, reply: Reply) -> Exclusion | None:
    if reads.is_auth_probe(exchange, reply):
        return Exclusion.AUTH_PROBE
    return Exclusion.READ if not exchange.recognised and reads.only_read(exchange, reply) else None


def _refused(exchange: Exchange, reply: Reply, told: Judgement | None, page: PageReading | None) -> Judgement:
    if told and told.reason in (Reason.BOT_CHALLENGE, Reason.PARTLY_FAILED):
        return told
    resent = exchange.redirects and status.bounce(exchange, exchange.redirects[0].reply)
    message = (told and told.message) or (page.message if page else server_message(reply))
    return replace(resent or status.refusal(exchange, reply), message=message)


def _accepted(exchange: Exchange, call: Call, told: Judgement | None, page: PageReading | None) -> Judgement:
    reply, shown = call.reply, page.judgement if page else None
    if told and told.verdict is Verdict.DID_NOT_LAND:
        return told
    confirmed = shown is not None and shown.reason is Reason.CONFIRMED
    if not confirmed and (bounced := status.bounce(exchange, reply)):
        return bounced
    speaks_for_redirect = told is not None and not status.destinations(exchange, reply)
    if (
        not reply.ok
        and not speaks_for_redirect
        and (astray := status.misdirected(exchange, reply, call.landing))
    ):
        return astray
    if flashed := flashed_error(exchange):
        return shown if shown and shown.verdict is Verdict.DID_NOT_LAND else flashed
    if told and told.verdict is not Verdict.LANDED:
        return told
    return (not (told or shown) and _unread(exchange, call)) or success.earned(exchange, call, told, shown)


def _unread(exchange: Exchange, call: Call) -> Judgement | None:
    """A body that should tell, and was wanted, and did not come."""
    half_json = exchange.body_state is Body.PARTIAL and call.reply.media_type == "application/json"
    if call.reply.status == 200 and (
        exchange.body_state is Body.AWAITED or (half_json and call.reply.json is None)
    ):
        return Judgement(Reason.UNREADABLE_REPLY, "its body had not all arrived")
    if exchange.body_state is not Body.LOST:
        return None
    needed = exchange.recognised is not None and exchange.recognised.intent.needs_body
    form_page = exchange.is_form and call.reply.status == 200 and is_html(call.reply)
    return Judgement(Reason.UNREADABLE_REPLY) if needed or form_page else None
