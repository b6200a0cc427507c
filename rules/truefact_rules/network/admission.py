"""Whether a request that looks like a write is to be judged, as far as the request alone tells."""

from truefact_rules.base.recent import Recent
from truefact_rules.base.urls import hostname_of, origin_of
from truefact_rules.base.verdict import Exclusion
from truefact_rules.dialects.registry import recognise
from truefact_rules.network import reads
from truefact_rules.network.exchange import Exchange
from truefact_rules.network.outputs import Excluded
from truefact_rules.network.purpose import Weight
from truefact_rules.network.scope import in_scope, is_named
from truefact_rules.network.settings import Settings
from truefact_rules.network.telemetry import background_rule
from truefact_rules.network.third_parties import Trade, trade_in_name, trade_of
from truefact_rules.network.transactions import Transactions
from truefact_rules.network.user_rules import rule_for
from truefact_rules.web.identity import digest, fingerprint, idempotency_key


def part_key(context: str, part_of: str) -> bytes:
    return digest("part of", context, part_of)


class Admission:
    def __init__(self, settings: Settings, transactions: Transactions) -> None:
        self._settings = settings
        self._transactions = transactions
        self._used_frames: Recent[str, None] = Recent(256)

    def saw_user_action(self, frame: str) -> None:
        self._used_frames.put(frame, None)

    def refuse(self, exchange: Exchange) -> Excluded | None:
        """None admits it. Either way the exchange learns its dialect, rule and key."""
        request = exchange.request
        exchange.recognised = recognise(request)
        sent = exchange.sent
        rule = exchange.rule = rule_for(self._settings.rules, request.method, request.url, sent.operation)
        self._identify(exchange)
        if rule:
            return Excluded(sent, Exclusion.IGNORED) if rule.ignore else None
        exchange.is_own = self._in_scope(exchange)
        if exclusion := self._not_a_write(exchange):
            is_beacon = request.resource_type == "Ping" and exclusion is Exclusion.TELEMETRY
            return Excluded(sent, Exclusion.BEACON if is_beacon else exclusion)
        is_retry = self._transactions.is_open(exchange.key, exchange.began)
        # A worker never has a gesture, so its twin's decides.
        prompted = exchange.user_action or is_retry or (exchange.twin and exchange.twin.user_action)
        if self._settings.only_user_actions and not prompted:
            return Excluded(sent, Exclusion.NO_USER_ACTION)
        return None

    def _identify(self, exchange: Exchange) -> None:
        intent = exchange.recognised.intent if exchange.recognised else None
        exchange.fingerprint = fingerprint(exchange.request, intent.identity if intent else None)
        request, context = exchange.request, exchange.source.context
        if intent and intent.part_of:
            exchange.key = part_key(context, intent.part_of)
        elif key := idempotency_key(request):
            exchange.key = digest("idempotent", context, origin_of(request.url), request.path, key)
        elif exchange.fingerprint:
            exchange.key = digest(context, intent.operation if intent else None, content=exchange.fingerprint)

    def _not_a_write(self, exchange: Exchange) -> Exclusion | None:
        request = exchange.request
        if exclusion := background_rule(request):
            return exclusion
        if exchange.recognised and exchange.recognised.intent.excluded:
            return exchange.recognised.intent.excluded
        if self._goes_to_a_tracker(exchange):
            return Exclusion.TELEMETRY
        return Exclusion.READ if reads.is_dry_run(request) else None

    def _goes_to_a_tracker(self, exchange: Exchange) -> bool:
        """A site may keep its tracker on a host of its own, such as metrics.shop.example."""
        request, host = exchange.request, hostname_of(exchange.request.url)
        if host == hostname_of(exchange.source.page_url) or is_named(request.url, self._settings.api_origins):
            return False
        if not exchange.is_own and trade_of(host):
            return trade_of(host) is Trade.TRACKER
        label = f"{host.partition('.')[0]}." if exchange.is_own else host
        if exchange.is_form or request.method != "POST" or trade_in_name(label) is not Trade.TRACKER:
            return False
        return exchange.purpose.weight < Weight.DELIBERATE

    def _in_scope(self, exchange: Exchange) -> bool:
        if exchange.twin and exchange.twin.admitted and exchange.twin.is_own:
            return True
        return in_scope(
            exchange.request.url,
            exchange.source,
            self._settings.api_origins,
            is_form=exchange.is_form,
            frame_was_used=exchange.source.frame in self._used_frames,
        )
