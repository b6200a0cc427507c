"""One exchange's verdict. The user's rule speaks first, then the dialect, the status, and the page."""

import re
from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from truefact_rules.base.verdict import Exclusion, Judgement, Reason, Routine, Verdict
from truefact_rules.dialects.interface import Call, Reading
from truefact_rules.dialects.jobs import Ticket, ticket_in_url, ticket_of
from truefact_rules.dialects.registry import read_reply, server_message
from truefact_rules.network import reads, routines, status, success
from truefact_rules.network.exchange import Body, Exchange
from truefact_rules.network.forms import PageReading, flashed_error, read_page
from truefact_rules.network.settings import declared_judgement
from truefact_rules.network.surroundings import is_stream
from truefact_rules.web.http import Reply

_PAGE_OPENS = re.compile(r"<(?:html|body)\b", re.IGNORECASE)
_PAGE_CLOSES = re.compile(r"</(?:html|body)\b", re.IGNORECASE)
_MAY_BE_TICKETS = (Reason.ACCEPTED, Reason.CONFIRMED, Reason.QUEUED, Reason.AWAITING_COMPLETION)


class Ruling(Struct, frozen=True):
    outcome: Judgement | Exclusion
    call: Call | None = None
    dialect: str | None = None
    continues_as: str | None = None
    page: PageReading | None = None
    routine: Routine | None = None
    """Set when the reply shows it to be a call of the page's own."""
    ticket: Ticket | None = None
    failure: Reason | None = None
    """How a failed read failed."""


def judge(exchange: Exchange, earlier_parts: Sequence[Call] = ()) -> Ruling:
    landing = exchange.final_reply()
    reply = exchange.own_reply(landing)
    if exchange.answered_by_worker_alone and reply is landing:
        return Ruling(Judgement(Reason.SERVICE_WORKER_ONLY))
    if reply is None:
        silent = Ruling(_without_reply(exchange))
        return _as_read(exchange, silent) or silent
    call = Call(request=exchange.request, reply=reply, landing=landing or reply, earlier=earlier_parts)
    if exchange.is_mocked:
        is_read = not exchange.traits.rule and reads.is_named_read(exchange.purpose) and reply.ok
        return Ruling(Exclusion.READ) if is_read else Ruling(Judgement(Reason.MOCKED), call)
    if exchange.traits.rule:
        declared = declared_judgement(exchange.traits.rule, replace(reply, body=call.landing.body))
        if declared:
            return Ruling(declared, call)
    dialect, reading = read_reply(call, exchange.traits.recognised) or (None, Reading())
    if not exchange.traits.rule and (exclusion := reading.excluded or _exclusion(exchange, reply)):
        return Ruling(exclusion)
    told = combine(reading.items) if reading.items else None
    page = read_page(exchange, call)
    if told and reading.overrides_status:
        outcome = told
    elif reply.status >= 400:
        outcome = _refused(exchange, reply, told, page)
    else:
        outcome = _accepted(exchange, call, told, page)
    if outcome.verdict is Verdict.LANDED:
        outcome = _unread(exchange, call, outcome) or outcome
    name = dialect or (exchange.traits.recognised.dialect.name if exchange.traits.recognised else None)
    ruling = Ruling(outcome, call, name, reading.continues_as, page)
    return _as_read(exchange, ruling) or _with_ticket(exchange, ruling)


def _as_read(exchange: Exchange, ruling: Ruling) -> Ruling | None:
    purpose, moment, call, outcome = exchange.purpose, exchange.moment, ruling.call, ruling.outcome
    if exchange.traits.rule or not isinstance(outcome, Judgement) or purpose.method != "POST":
        return None
    is_refused = outcome.verdict is Verdict.DID_NOT_LAND or (call is not None and call.reply.status >= 400)
    if call and not is_refused and reads.only_read(exchange, call, is_typing=moment.is_typing):
        if exchange.is_form or not routines.is_completion(purpose, moment):
            return replace(ruling, outcome=Exclusion.READ)
        return replace(ruling, outcome=Judgement(Reason.ACCEPTED), routine=Routine.LOOK_UP)
    is_named, is_query = reads.is_named_read(purpose), reads.is_query(purpose)
    if (is_named and is_query) or ((is_named or is_query) and moment.is_typing and not exchange.is_form):
        return replace(ruling, routine=Routine.LOOK_UP) if is_refused or not call else None
    if is_named and outcome.verdict is Verdict.DID_NOT_LAND:
        return replace(ruling, outcome=replace(outcome, reason=Reason.FAILED_READ), failure=outcome.reason)
    return None


def _with_ticket(exchange: Exchange, ruling: Ruling) -> Ruling:
    outcome, call = ruling.outcome, ruling.call
    if not call or not isinstance(outcome, Judgement) or outcome.reason not in _MAY_BE_TICKETS:
        return ruling
    if exchange.traits.recognised and outcome.reason is Reason.CONFIRMED:
        return ruling
    ticket = ticket_of(call, exchange.purpose.path_words) or ticket_in_url(call)
    if ticket and ticket.is_all:
        outcome = Judgement(Reason.AWAITING_COMPLETION, "the reply is only a ticket")
    return replace(ruling, outcome=outcome, ticket=ticket)


def combine(items: Sequence[Judgement]) -> Judgement:
    """One verdict for a batch."""
    failed = [item for item in items if item.verdict is Verdict.DID_NOT_LAND]
    if failed and len(failed) < len(items):
        return Judgement(Reason.PARTLY_FAILED, f"{len(failed)} of {len(items)} items", failed[0].message)
    return next((item for item in items if item.verdict is not Verdict.LANDED), items[0])


def _without_reply(exchange: Exchange) -> Judgement | Exclusion:
    unprompted = exchange.request.method == "POST" and not (exchange.user_action or exchange.is_form)
    if unprompted and not exchange.traits.rule and status.was_blocked(exchange.failure):
        return Exclusion.BLOCKED_BACKGROUND
    if exchange.redirects and (bounced := status.bounce(exchange, exchange.redirects[0].reply)):
        return bounced
    return status.unanswered(exchange)


def _exclusion(exchange: Exchange, reply: Reply) -> Exclusion | None:
    if reads.is_auth_probe(exchange, reply) and not routines.errand_signs(
        exchange.purpose, exchange.moment.visit.url
    ):
        return Exclusion.AUTH_PROBE
    is_preview = reply.status == 200 and not exchange.traits.recognised and reads.pressed_preview(exchange)
    return Exclusion.READ if is_preview else None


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
    return success.earned(exchange, call, told, shown)


def _unread(exchange: Exchange, call: Call, landed: Judgement) -> Judgement | None:
    """The one gate between a body that was wanted and not read, for whatever cause, and a landed verdict."""
    state, reply = exchange.body_state, call.reply
    if state in (Body.READ, Body.UNREAD):
        return None
    if landed.reason is Reason.REDIRECTED and not exchange.redirects:
        return None  # The reply's head named the next page, and a page that goes there drops the rest.
    needs_all = exchange.traits.recognised is not None and exchange.traits.recognised.intent.needs_body
    if state is Body.WITHHELD:
        # A form that redirects has been taken. A script follows a redirect to fetch its result.
        is_sent_on = not reply.ok and (exchange.is_form or not exchange.redirects)
        tells_alone = reply.status in (201, 202, 204, 205) or is_sent_on
        return (
            None
            if tells_alone and not needs_all
            else Judgement(Reason.UNREADABLE_REPLY, "its body was not shown")
        )
    if state is Body.HEAD:
        tells_early = landed.reason is Reason.CONFIRMED or reply.status == 201
        too_large = Judgement(Reason.UNREADABLE_REPLY, "it is over 1 MiB, and its beginning does not tell")
        return None if tells_early and not needs_all else too_large
    if state is Body.PARTIAL and _looks_whole(call.landing):
        return None
    detail = "its body was lost" if state is Body.LOST else "its body had not all arrived"
    return Judgement(Reason.UNREADABLE_REPLY, detail)


def _looks_whole(reply: Reply) -> bool:
    """A reply that its page never reads is never reported finished. A stream may yet end in an error."""
    if is_stream(reply.media_type):
        return False
    if reply.json is not None or "json" in reply.media_type or reply.text.startswith(("{", "[")):
        return reply.json is not None
    return not _PAGE_OPENS.search(reply.text, 0, 2000) or _PAGE_CLOSES.search(reply.text) is not None
