"""Whether a request that looks like a write is to be judged, as far as the request alone tells."""

from truefact_rules.base.urls import hostname_of, origin_of
from truefact_rules.base.verdict import Exclusion
from truefact_rules.dialects.registry import recognise
from truefact_rules.network import reads
from truefact_rules.network.content import content_of
from truefact_rules.network.exchange import Exchange, Traits
from truefact_rules.network.outputs import Excluded
from truefact_rules.network.purpose import Weight
from truefact_rules.network.scope import in_scope, is_named
from truefact_rules.network.settings import Settings, rule_for
from truefact_rules.network.surroundings import Surroundings
from truefact_rules.network.telemetry import background_rule
from truefact_rules.network.third_parties import Trade, trade_in_name, trade_of
from truefact_rules.network.transactions import Transactions
from truefact_rules.web.identity import digest, fingerprint, idempotency_key


def part_key(context: str, part_of: str) -> bytes:
    return digest("part of", context, part_of)


class Admission:
    def __init__(self, settings: Settings, transactions: Transactions, around: Surroundings) -> None:
        self._settings = settings
        self._transactions = transactions
        self._used_frames = around.used_frames

    def traits_of(self, exchange: Exchange) -> Traits:
        request, context = exchange.request, exchange.source.context
        recognised = recognise(request)
        intent = recognised.intent if recognised else None
        operation = intent.operation if intent else None
        content = fingerprint(request, intent.identity if intent else None)
        key: bytes | None
        if intent and intent.part_of:
            key = part_key(context, intent.part_of)
        elif named := idempotency_key(request):
            key = digest("idempotent", context, origin_of(request.url), request.path, named)
        else:
            key = digest(context, operation, content=content) if content else None
        rule = rule_for(self._settings.rules, request.method, request.url, operation)
        is_own = rule is not None or self._in_scope(exchange)
        dialect = recognised.dialect.name if recognised else None
        kept = content_of(request, dialect) if self._settings.keeps_content else None
        return Traits(
            recognised=recognised, rule=rule, key=key, fingerprint=content, is_own=is_own, content=kept
        )

    def refusal(self, exchange: Exchange) -> Excluded | None:
        """None admits it."""
        request = exchange.request
        if rule := exchange.traits.rule:
            return Excluded(exchange.sent, Exclusion.IGNORED) if rule.ignore else None
        if exclusion := self._not_a_write(exchange):
            is_beacon = request.resource_type == "Ping" and exclusion is Exclusion.TELEMETRY
            return Excluded(exchange.sent, Exclusion.BEACON if is_beacon else exclusion)
        is_retry = self._transactions.is_open(exchange.traits.key, exchange.began)
        # A worker never has a gesture, so its twin's decides.
        prompted = exchange.user_action or is_retry or (exchange.twin and exchange.twin.user_action)
        if self._settings.only_user_actions and not prompted:
            return Excluded(exchange.sent, Exclusion.NO_USER_ACTION)
        return None

    def _not_a_write(self, exchange: Exchange) -> Exclusion | None:
        request = exchange.request
        if exclusion := background_rule(request):
            return exclusion
        if exchange.traits.recognised and exchange.traits.recognised.intent.excluded:
            return exchange.traits.recognised.intent.excluded
        if self._goes_to_a_tracker(exchange):
            return Exclusion.TELEMETRY
        return Exclusion.READ if reads.says_it_reads(request) else None

    def _goes_to_a_tracker(self, exchange: Exchange) -> bool:
        """A site may keep its tracker on a host of its own, such as metrics.shop.example."""
        request, host = exchange.request, hostname_of(exchange.request.url)
        if host == hostname_of(exchange.source.page_url) or is_named(request.url, self._settings.api_origins):
            return False
        if not exchange.traits.is_own and trade_of(host):
            return trade_of(host) is Trade.TRACKER
        label = f"{host.partition('.')[0]}." if exchange.traits.is_own else host
        if exchange.is_form or request.method != "POST" or trade_in_name(label) is not Trade.TRACKER:
            return False
        return exchange.purpose.weight < Weight.DELIBERATE

    def _in_scope(self, exchange: Exchange) -> bool:
        if exchange.twin and exchange.twin.is_admitted and exchange.twin.traits.is_own:
            return True
        return in_scope(
            exchange.request.url,
            exchange.source,
            self._settings.api_origins,
            is_form=exchange.is_form,
            frame_was_used=exchange.source.frame in self._used_frames,
        )
