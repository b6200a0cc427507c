"""What the tab sends during an action, and when it has gone quiet."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field

from playwright.sync_api import Error, Page, Request, Response, WebSocket

_READS = {"GET", "HEAD", "OPTIONS"}
_WAITED_FOR = {"document", "xhr", "fetch", "script"}
# A request that stays open for longer is taken for a long poll.
_READ_SECONDS, _WRITE_SECONDS = 5, 25


@dataclass
class Sent:
    method: str
    url: str
    body: str = ""
    navigates: bool = False
    status: int = 0
    began: float = 0
    ended: float = 0

    @property
    def may_write(self) -> bool:
        return self.method not in _READS


@dataclass
class Window:
    t0: float
    t1: float = 0
    sent: list[Sent] = field(default_factory=list)


class Traffic:
    def __init__(self, page: Page) -> None:
        self._page = page
        self._window = Window(0)
        self._requests: dict[Request, Sent] = {}
        page.on("request", self._on_request)
        page.on("response", self._on_response)
        page.on("requestfinished", self._on_end)
        page.on("requestfailed", self._on_end)
        page.on("websocket", self._on_socket)

    @contextmanager
    def window(self) -> Iterator[Window]:
        self._page.wait_for_timeout(60)  # Takes in earlier events, and keeps two windows apart.
        self._window = window = Window(round(time.time(), 3))
        self._requests.clear()
        try:
            yield window
        finally:
            window.t1 = round(time.time(), 3)
            self._window = Window(0)

    def settle(self, quiet: float) -> None:
        """Wait for open requests, and then for `quiet` seconds. Late requests are polls, and do not count."""
        with suppress(Error):  # A busy page has not handled the click until it answers, or navigates.
            self._page.evaluate("0")
        start = time.time()
        while True:
            self._page.wait_for_timeout(100)
            now, sent = time.time(), self._window.sent
            awaited = [one for one in sent if one.began < start + 3 * quiet + 1]
            busy = any(not one.ended and now < one.began + _patience(one) for one in awaited)
            if not busy and now >= max([start, *(one.ended for one in awaited)]) + quiet:
                return

    def _on_request(self, request: Request) -> None:
        if request.resource_type in _WAITED_FOR or request.method not in _READS:
            body = (request.post_data_buffer or b"").decode(errors="replace")
            sent = Sent(request.method, request.url, body, request.is_navigation_request(), began=time.time())
            self._requests[request] = sent
            self._window.sent.append(sent)

    def _on_response(self, response: Response) -> None:
        if sent := self._requests.get(response.request):
            sent.status = response.status
            if not sent.navigates:  # A reply that the page never reads never finishes.
                sent.ended = time.time()

    def _on_end(self, request: Request) -> None:
        if sent := self._requests.pop(request, None):
            sent.ended = time.time()

    def _on_socket(self, socket: WebSocket) -> None:
        def on_frame(payload: str | bytes) -> None:
            body = payload if isinstance(payload, str) else payload.decode(errors="replace")
            self._window.sent.append(Sent("WS", socket.url, body, began=time.time(), ended=time.time()))

        socket.on("framesent", on_frame)


def _patience(sent: Sent) -> float:
    return _WRITE_SECONDS if sent.may_write or sent.navigates else _READ_SECONDS
