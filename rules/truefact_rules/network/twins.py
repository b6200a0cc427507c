"""A page and its service worker report the same write under different ids. Only one may speak for it."""

from truefact_rules.network.events import Responder
from truefact_rules.network.exchange import Exchange


class Twins:
    """Pairs open exchanges by method and URL, whichever side is heard first."""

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
        exchange.twin, other.twin = other, exchange
        return True


def speakers(page: Exchange, worker: Exchange) -> list[Exchange]:
    """Which of a finished pair to judge."""
    responder = page.answer.responder if page.answer else None
    if page.redirects or responder is Responder.WORKER_RELAY:
        return [page]
    if responder is Responder.SERVER:
        return [page, worker]  # The worker never handled the page's request: they only look alike.
    worker.source, worker.user_action, worker.began = page.source, page.user_action, page.began
    worker.earlier, worker.moment = page.earlier, page.moment
    return [worker]


def _slot(exchange: Exchange) -> tuple[bool, str, str]:
    return exchange.source.is_service_worker, exchange.request.method, exchange.request.url
