"""Whether a request that looks like a write is to be judged, as far as the request alone tells."""

from truefact_rules.network import reads
from truefact_rules.network.dialects.registry import recognise
from truefact_rules.network.exchange import Exchange
from truefact_rules.network.heartbeats import Heartbeats
from truefact_rules.network.identity import digest, fingerprint, idempotency_key
from truefact_rules.network.outputs import Excluded, OutOfScope
from truefact_rules.network.scope import in_scope
from truefact_rules.network.settings import Settings
from truefact_rules.network.telemetry import background_rule
from truefact_rules.network.transactions import Transactions
from truefact_rules.network.urls import origin_of
from truefact_rules.network.user_rules import rule_for
from truefact_rules.recent import Recent
from truefact_rules.verdict import Exclusion

_BY_RESOURCE_TYPE = {"Ping": Exclusion.BEACON, "CSPViolationReport": Exclusion.CSP_REPORT}


def part_key(part_of: str) -> bytes:
    return digest("part of", part_of)


class Admission:
    def __init__(self, settings: Settings, transactions: Transactions) -> None:
        self._settings = settings
        self._transactions = transactions
        self._heartbeats = Heartbeats()
        self._used_frames: Recent[str, None] = Recent(256)

    def saw_user_action(self, frame: str) -> None:
        self._used_frames.put(frame, None)

    def refuse(self, exchange: Exchange) -> Excluded | OutOfScope | None:
        """None admits it. Either way the exchange learns its dialect, rule and key."""
        request = exchange.request
        exchange.recognised = recognise(request)
        sent = exchange.sent
        rule = exchange.rule = rule_for(self._settings.rules, request.method, request.url, sent.operation)
        self._identify(exchange)
        if rule:
            return Excluded(sent, Exclusion.IGNORED) if rule.ignore else None
        if exclusion := self._not_a_write(exchange):
            return Excluded(sent, exclusion)
        if not self._in_scope(exchange):
            return OutOfScope(sent)
        is_retry = self._transactions.is_open(exchange.key, exchange.began)
        if self._heartbeats.is_beat(
            request, exchange.source.tab, exchange.began, user_action=exchange.user_action, is_retry=is_retry
        ):
            return Excluded(sent, Exclusion.HEARTBEAT)
        # A worker never has a gesture, so its twin's decides.
        prompted = exchange.user_action or is_retry or (exchange.twin and exchange.twin.user_action)
        if self._settings.only_user_actions and not prompted:
            return Excluded(sent, Exclusion.NO_USER_ACTION)
        return None

    def _identify(self, exchange: Exchange) -> None:
        intent = exchange.recognised.intent if exchange.recognised else None
        exchange.fingerprint = fingerprint(exchange.request, intent.identity if intent else None)
        if intent and intent.part_of:
            exchange.key = part_key(intent.part_of)
        elif key := idempotency_key(exchange.request):
            exchange.key = digest("idempotent", origin_of(exchange.request.url), exchange.request.path, key)
        elif exchange.fingerprint:
            exchange.key = digest(intent.operation if intent else None, content=exchange.fingerprint)

    def _not_a_write(self, exchange: Exchange) -> Exclusion | None:
        request = exchange.request
        if exclusion := _BY_RESOURCE_TYPE.get(request.resource_type) or background_rule(request):
            return exclusion
        if exchange.recognised:
            return exchange.recognised.intent.excluded
        return Exclusion.READ if reads.asks_only(request) else None

    def _in_scope(self, exchange: Exchange) -> bool:
        if exchange.twin and exchange.twin.admitted:
            return True
        return in_scope(
            exchange.request.url,
            exchange.source,
            self._settings.api_origins,
            is_form=exchange.is_form,
            frame_was_used=exchange.source.frame in self._used_frames,
        )
