"""The evidence of one exchange's outcome, from the user's rule, the status, the data and the HTML."""

import re
from collections.abc import Iterator, Sequence

from msgspec import Struct
from msgspec.structs import replace

from truefact_rules.base.evidence import Evidence, Seen, Side
from truefact_rules.base.payload import folded
from truefact_rules.base.verdict import Exclusion
from truefact_rules.dialects.interface import Call, Reading
from truefact_rules.dialects.jobs import Ticket, ticket_of
from truefact_rules.dialects.outcomes import as_one
from truefact_rules.dialects.registry import read_reply
from truefact_rules.outcome import status
from truefact_rules.outcome.html import HtmlReading, read_html
from truefact_rules.traffic.exchange import Body, Exchange
from truefact_rules.traffic.settings import Settings, rule_evidence
from truefact_rules.web.http import Reply, is_stream
from truefact_rules.web.messages import server_message
from truefact_rules.web.resources import asked_by, has_identity, own_keys

_PAGE_OPENS = re.compile(r"<(?:html|body)\b", re.IGNORECASE)
_PAGE_CLOSES = re.compile(r"</(?:html|body)\b", re.IGNORECASE)
_MAX_WRAPPERS = 3


class Outcome(Struct, frozen=True):
    evidence: tuple[Evidence, ...]
    call: Call | None = None
    dialect: str | None = None
    excluded: Exclusion | None = None
    """Set when the protocol's reply shows that it was no write."""
    continues_as: str | None = None
    html: HtmlReading | None = None
    ticket: Ticket | None = None


def read_outcome(exchange: Exchange, earlier_parts: Sequence[Call], settings: Settings) -> Outcome:
    landing, recognised = exchange.final_reply(), exchange.traits.recognised
    reply = exchange.own_reply(landing)
    if exchange.answered_by_worker_alone and reply is landing:
        return Outcome((Evidence(Seen.WORKER_ALONE),))
    if reply is None:
        return Outcome((status.unanswered(exchange),))
    call = Call(request=exchange.request, reply=reply, landing=landing or reply, earlier=earlier_parts)
    if exchange.is_mocked:
        return Outcome((Evidence(Seen.MOCK),), call)
    dialect, reading = read_reply(call, recognised) or (
        recognised.dialect.name if recognised else "",
        Reading(),
    )
    html = read_html(exchange, call, settings.ignored_elements)
    told = as_one(reading.items) if reading.items else None
    evidence = [
        *rule_evidence(exchange.traits.rule, replace(reply, body=call.landing.body)),
        *([told] if told else ()),
        *(() if _speaks_for_status(exchange, call, reading) else status.read_status(exchange, call)),
        *(html.evidence if html else ()),
        *_unread(exchange, call, told),
    ]
    if reply.status >= 400 and (message := server_message(reply)):
        evidence = [replace(each, message=each.message or message) for each in evidence]
    ticket = None
    is_confirmed = recognised and told and told.seen is Seen.PROTOCOL_SUCCESS
    if not is_confirmed and all(each.side is Side.SUCCESS or each.seen is Seen.PENDING for each in evidence):
        ticket = ticket_of(call, exchange.purpose.path_words)
    if ticket:
        evidence.insert(0, Evidence(Seen.PENDING, "the reply is only a ticket"))
    elif reply.ok and not (told and told.seen is Seen.PROTOCOL_SUCCESS) and _returns_saved_thing(call):
        evidence.append(Evidence(Seen.SAVED_THING))
    return Outcome(
        tuple(evidence), call, dialect or None, reading.excluded, reading.continues_as, html, ticket
    )


def _speaks_for_status(exchange: Exchange, call: Call, reading: Reading) -> bool:
    """The protocol has a use of its own for this status, as for a 308 that leads nowhere."""
    is_dead_end = 300 <= call.reply.status < 400 and not status.destinations(exchange, call.reply)
    return bool(reading.items) and (reading.overrides_status or is_dead_end)


def _returns_saved_thing(call: Call) -> bool:
    """An object with an id, that repeats something that was sent or comes with a 201."""
    value = call.landing.json
    for _ in range(_MAX_WRAPPERS):
        if not isinstance(value, dict):
            return False
        if has_identity(named := folded(value)):
            asked = asked_by(call.request)
            return call.reply.status == 201 or any(
                asked.is_repeated_by(key, named[key]) for key in own_keys(named)
            )
        value = next((each for each in value.values() if isinstance(each, dict)), None)
    return False


def _unread(exchange: Exchange, call: Call, told: Evidence | None) -> Iterator[Evidence]:
    """A body that was wanted and not read, for whatever cause, may have said anything."""
    state, reply, recognised = exchange.body_state, call.reply, exchange.traits.recognised
    needs_all = recognised is not None and recognised.intent.needs_body
    if state in (Body.READ, Body.UNREAD) or (state is Body.PARTIAL and _looks_whole(call.landing)):
        return
    if not exchange.redirects and (not reply.ok or (told and told.seen is Seen.STATUS_REDIRECT)):
        return  # The reply's head named the next page, and a page that goes there drops the rest.
    if state is Body.WITHHELD:
        # A form that redirects has been taken. A script follows a redirect to fetch its result.
        if needs_all or not (reply.status in (201, 202, 204, 205) or (exchange.is_form and not reply.ok)):
            yield Evidence(Seen.BODY_MISSING, "its body was not shown")
    elif state is Body.HEAD:
        if needs_all or not (reply.status == 201 or (told and told.seen is Seen.PROTOCOL_SUCCESS)):
            yield Evidence(Seen.BODY_MISSING, "it is over 1 MiB, and its beginning does not tell")
    else:
        yield Evidence(
            Seen.BODY_MISSING, "its body was lost" if state is Body.LOST else "its body had not all arrived"
        )


def _looks_whole(reply: Reply) -> bool:
    """A reply that its page never reads is never reported finished. A stream may yet end in an error."""
    if is_stream(reply.media_type):
        return False
    if reply.json is not None or "json" in reply.media_type or reply.text.startswith(("{", "[")):
        return reply.json is not None
    return not _PAGE_OPENS.search(reply.text, 0, 2000) or _PAGE_CLOSES.search(reply.text) is not None
