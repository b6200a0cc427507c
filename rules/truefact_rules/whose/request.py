"""What a request alone tells of whose it is: its dialect, the user's rule for it, and the proofs in it."""

from collections.abc import Iterator

from truefact_rules.base.evidence import Evidence, Seen
from truefact_rules.base.urls import hostname_of, origin_of
from truefact_rules.base.verdict import Exclusion
from truefact_rules.dialects.registry import recognise
from truefact_rules.traffic.content import content_of
from truefact_rules.traffic.exchange import Exchange, Traits
from truefact_rules.traffic.scope import in_scope
from truefact_rules.traffic.settings import Settings, UserRule, rule_for
from truefact_rules.web.identity import digest, fingerprint, idempotency_key, part_key
from truefact_rules.whose.hosts import kind_of_host
from truefact_rules.whose.vendors import request_evidence

_BY_PROTOCOL = {
    Exclusion.READ: Seen.PROTOCOL_READ,
    Exclusion.NEGOTIATION: Seen.PROTOCOL_HANDSHAKE,
    Exclusion.HEARTBEAT: Seen.PROTOCOL_HEARTBEAT,
    Exclusion.TOKEN_REFRESH: Seen.TOKEN_REFRESH,
    Exclusion.TELEMETRY: Seen.VENDOR_PAYLOAD,
}


def traits_of(exchange: Exchange, settings: Settings, *, frame_was_used: bool) -> Traits:
    request, source, twin = exchange.request, exchange.source, exchange.twin
    recognised = recognise(request)
    intent = recognised.intent if recognised else None
    operation = intent.operation if intent else None
    content = fingerprint(request, intent.identity if intent else None)
    key: bytes | None
    if intent and intent.part_of:
        key = part_key(source.context, intent.part_of)
    elif named := idempotency_key(request):
        key = digest("idempotent", source.context, origin_of(request.url), request.path, named)
    else:
        key = digest(source.context, operation, content=content) if content else None
    rule = rule_for(settings.rules, request.method, request.url, operation)
    is_own = bool(rule or (twin and twin.is_admitted and twin.traits.is_own)) or in_scope(
        request.url, source, settings.api_origins, is_form=exchange.is_form, frame_was_used=frame_was_used
    )
    proofs = [*declared_evidence(rule, intent.excluded if intent else None), *request_evidence(request)]
    if not is_own and kind_of_host(hostname_of(request.url)) == "trackers":
        proofs.append(Evidence(Seen.TRACKER_HOST))
    dialect = recognised.dialect.name if recognised else None
    return Traits(
        recognised=recognised,
        rule=rule,
        key=key,
        fingerprint=content,
        is_own=is_own,
        proofs=tuple(proofs),
        content=content_of(request, dialect) if settings.keeps_content else None,
    )


def declared_evidence(rule: UserRule | None, by_protocol: Exclusion | None) -> Iterator[Evidence]:
    if rule:
        yield Evidence(Seen.RULE_IGNORES if rule.ignore else Seen.RULE_JUDGES, rule.url)
    if by_protocol:
        yield Evidence(_BY_PROTOCOL[by_protocol])
