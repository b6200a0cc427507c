"""Every request that a page's script or a navigation makes, reads too, for telling what a step set off."""

from collections.abc import Collection
from contextlib import suppress

import msgspec
from msgspec.structs import replace

from truefact.chrome import wire
from truefact.chrome.decoding import decode
from truefact.chrome.translate import MAX_URL
from truefact.watch.observer import Observer
from truefact_rules.base.recent import Recent
from truefact_rules.steps.causes import shape_of
from truefact_rules.steps.step import SeenRequest
from truefact_rules.traffic.events import READ_METHODS

_KEPT = 1500
_EARLIER = 40
_FOLLOWED = ("Fetch", "XHR", "Document")


class Traffic:
    def __init__(self, observer: Observer) -> None:
        self._places = observer.translator.places
        self._requests: Recent[str, SeenRequest] = Recent(_KEPT)
        self._epoch = 0.0
        self.count = 0
        """How many have been seen, which is the next one's `number`."""
        self._translator = observer.translator
        observer.connection.listeners.append(self._on_event)

    def requests(self, tabs: Collection[str] | None = None) -> list[SeenRequest]:
        """Oldest first. A shared or service worker's belong to every tab."""
        return [each for each in self._requests.values() if tabs is None or not each.tab or each.tab in tabs]

    def around(self, tab: str, began: float, ended: float) -> list[SeenRequest]:
        """The tab's in that time and the last few before it, which is enough to show a page's habits."""
        found: list[SeenRequest] = []
        room = _EARLIER
        for each in reversed(self._requests.values()):
            if each.tab in ("", tab) and each.began <= ended:
                found.append(each)
                if not (room := room - (each.began < began)):
                    break
        return found[::-1]

    def _on_event(self, method: str, session: str, params: msgspec.Raw) -> None:
        with suppress(ValueError):  # The observer has met the same event, and recorded the gap.
            if method == "Network.requestWillBeSent":
                self._on_request(session, params)
            elif method == "Network.webSocketFrameSent":
                self._on_frame(session, params)
            elif method in ("Network.responseReceived", "Network.loadingFinished", "Network.loadingFailed"):
                self._on_progress(method, params)

    def _on_request(self, session: str, params: msgspec.Raw) -> None:
        head = decode(wire.RequestHead, params)
        self._epoch = head.wall_time - head.timestamp
        is_read = head.request.method in READ_METHODS
        if head.request_id in self._requests or (is_read and head.type not in _FOLLOWED):
            return
        sent = decode(wire.RequestWillBeSent, params).request
        if sent.url.startswith("http"):
            navigates = head.frame_id if head.type == "Document" else ""
            url, body = sent.url[:MAX_URL], sent.post_data or ""
            self._add(head.request_id, session, sent.method.upper(), url, body, head.wall_time, navigates)

    def _on_frame(self, session: str, params: msgspec.Raw) -> None:
        frame = decode(wire.SocketMessage, params).response
        if frame.opcode in (1, 2):
            timestamp = decode(wire.About, params).timestamp
            began = timestamp + self._epoch if self._epoch else self._translator.now
            body = frame.payload_data if frame.opcode == 1 else ""
            self._add(f"frame {self.count}", session, "WS", "", body, began, "")

    def _add(
        self, key: str, session: str, method: str, url: str, body: str, began: float, navigates: str
    ) -> None:
        target = self._places.sessions.get(session)
        self._requests.put(
            key,
            SeenRequest(
                number=self.count,
                method=method,
                url=url,
                shape=shape_of(method, url, body),
                began=began,
                ended=began if method == "WS" else None,
                tab=target.tab.id if target and target.type in ("page", "iframe", "worker") else "",
                navigates=navigates,
            ),
        )
        self.count += 1

    def _on_progress(self, method: str, params: msgspec.Raw) -> None:
        about = decode(wire.About, params)
        if not (request := self._requests.get(about.request_id)):
            return
        request = replace(request, ended=about.timestamp + self._epoch)
        if method == "Network.responseReceived":
            request = replace(request, status=decode(wire.ResponseReceived, params).response.status)
        elif method == "Network.loadingFailed" and not request.status:
            request = replace(
                request, error=decode(wire.LoadingFailed, params).error_text.removeprefix("net::")
            )
        self._requests[about.request_id] = request
