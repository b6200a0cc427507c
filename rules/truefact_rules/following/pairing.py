"""Open exchanges that belong together, and so cannot be judged as each becomes ready."""

from truefact_rules.traffic.events import Responder
from truefact_rules.traffic.exchange import Exchange


class Twins:
    """A page and its service worker report the same write under different ids. Only one may speak for it.

    They are paired by method and URL, whichever side is heard first.
    """

    def __init__(self) -> None:
        self._single: dict[tuple[bool, str, str], dict[str, Exchange]] = {}

    def offer(self, exchange: Exchange) -> None:
        if not self._pair(exchange, exchange.request.url):
            self._single.setdefault(_slot(exchange), {})[exchange.id] = exchange

    def relayed(self, exchange: Exchange) -> None:
        """A worker may send the write to another URL, which shows only in the reply that it passes on."""
        answer = exchange.answer
        if not exchange.twin and answer and answer.responder is Responder.WORKER_RELAY:
            self._pair(exchange, answer.reply.url)

    def withdraw(self, exchange: Exchange) -> None:
        slot = _slot(exchange)
        if (waiting := self._single.get(slot)) and waiting.pop(exchange.id, None) and not waiting:
            del self._single[slot]

    def _pair(self, exchange: Exchange, url: str) -> bool:
        others = self._single.get((not exchange.source.is_service_worker, exchange.request.method, url))
        if not others:
            return False
        alike = (other for other in others.values() if other.request.body == exchange.request.body)
        other = next(alike, None) or next(iter(others.values()))
        self.withdraw(other)
        self.withdraw(exchange)
        exchange.pair(other)
        return True


def speakers(page: Exchange, worker: Exchange) -> list[Exchange]:
    """Which of a finished pair to judge."""
    responder = page.answer.responder if page.answer else None
    if page.redirects or responder is Responder.WORKER_RELAY:
        return [page]
    if responder is Responder.SERVER:
        return [page, worker]  # The worker never handled the page's request: they only look alike.
    worker.speak_for(page)
    return [worker]


def _slot(exchange: Exchange) -> tuple[bool, str, str]:
    return exchange.source.is_service_worker, exchange.request.method, exchange.request.url


class Succession:
    """A page retries as soon as it sees a status, while we may still be reading that attempt's body.

    So a retry can be ready to judge before the attempt that it repeats, and has to wait its turn.
    """

    def __init__(self) -> None:
        self._latest: dict[bytes, Exchange] = {}
        self._before: dict[str, Exchange] = {}
        self._after: dict[str, Exchange] = {}

    def admit(self, exchange: Exchange) -> None:
        if exchange.traits.key is None:
            return
        previous = self._latest.get(exchange.traits.key)
        self._latest[exchange.traits.key] = exchange
        if previous and previous is not exchange.twin and (previous.answer or previous.failure):
            self._before[exchange.id], self._after[previous.id] = previous, exchange

    def ahead_of(self, exchange: Exchange) -> Exchange | None:
        return self._before.get(exchange.id)

    def release(self, exchange: Exchange) -> Exchange | None:
        """It has been judged or dropped. Gives the retry that was behind it."""
        if exchange.traits.key and self._latest.get(exchange.traits.key) is exchange:
            del self._latest[exchange.traits.key]
        if previous := self._before.pop(exchange.id, None):
            del self._after[previous.id]
        if retry := self._after.pop(exchange.id, None):
            del self._before[retry.id]
        return retry
