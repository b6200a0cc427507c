"""A page retries as soon as it sees a status, while we may still be reading that attempt's body.

So a retry can be ready to judge before the attempt that it repeats, and has to wait its turn.
"""

from truefact_rules.network.exchange import Exchange


class Succession:
    def __init__(self) -> None:
        self._latest: dict[bytes, Exchange] = {}
        self._before: dict[str, Exchange] = {}
        self._after: dict[str, Exchange] = {}

    def admit(self, exchange: Exchange) -> None:
        if exchange.key is None:
            return
        previous = self._latest.get(exchange.key)
        self._latest[exchange.key] = exchange
        if previous and previous is not exchange.twin and (previous.answer or previous.failure):
            self._before[exchange.id], self._after[previous.id] = previous, exchange

    def ahead_of(self, exchange: Exchange) -> Exchange | None:
        return self._before.get(exchange.id)

    def release(self, exchange: Exchange) -> Exchange | None:
        """It has been judged or dropped. Gives the retry that was behind it."""
        if exchange.key and self._latest.get(exchange.key) is exchange:
            del self._latest[exchange.key]
        if previous := self._before.pop(exchange.id, None):
            del self._after[previous.id]
        if retry := self._after.pop(exchange.id, None):
            del self._before[retry.id]
        return retry
