"""Every request that a page's script or a navigation makes, reads too, for telling what a step set off."""

from collections.abc import Collection

import msgspec

from truefact.chrome import wire
from truefact.chrome.decoding import decode
from truefact.chrome.translate import MAX_URL
from truefact_rules.base.recent import Recent
from truefact_rules.base.urls import origin_of
from truefact_rules.steps.causes import shape_of
from truefact_rules.steps.step import SeenRequest
from truefact_rules.traffic.events import READ_METHODS

_EARLIER = 200
_FOLLOWED = ("Fetch", "XHR", "Document")


class Traffic:
    def __init__(self) -> None:
        self.authorizations: Recent[tuple[str, str], str] = Recent(256)
        """What each tab last sent to each origin, for a probe to reuse. Tabs may be different users'."""
        self._requests: Recent[object, SeenRequest] = Recent(1500)
        self._epoch = 0.0

    def around(self, began: float, tabs: Collection[str] | None = None) -> tuple[SeenRequest, ...]:
        """Those since then, and enough before to show a page's habits. A shared worker's are every tab's."""
        found = [each for each in self._requests.values() if tabs is None or each.tab in ("", *tabs)]
        return tuple(found[max(0, sum(each.began < began for each in found) - _EARLIER) :])

    def hear(self, method: str, tab: str, params: msgspec.Raw, now: float) -> None:
        if method == "Network.requestWillBeSent":
            self._on_request(tab, params)
        elif method == "Network.webSocketFrameSent":
            frame = decode(wire.SocketMessage, params).response
            began = decode(wire.About, params).timestamp + self._epoch if self._epoch else now
            if frame.opcode in (1, 2):
                shape = shape_of("WS", "", frame.payload_data if frame.opcode == 1 else "")
                self._requests.put(object(), SeenRequest("WS", "", shape, began, tab, ended=began))
        elif method in ("Network.responseReceived", "Network.loadingFinished", "Network.loadingFailed"):
            about = decode(wire.About, params)
            if request := self._requests.get(about.request_id):
                request.ended = about.timestamp + self._epoch
                if method == "Network.responseReceived":
                    request.status = decode(wire.ResponseReceived, params).response.status
                elif method == "Network.loadingFailed" and not request.status:
                    request.error = decode(wire.LoadingFailed, params).error_text.removeprefix("net::")

    def _on_request(self, tab: str, params: msgspec.Raw) -> None:
        head = decode(wire.RequestHead, params)
        self._epoch = head.wall_time - head.timestamp
        is_read = head.request.method in READ_METHODS
        if head.request_id in self._requests or (is_read and head.type not in _FOLLOWED):
            return
        sent = decode(wire.RequestWillBeSent, params).request
        method, url = sent.method.upper(), sent.url[:MAX_URL]
        if url.startswith("http"):
            shape, frame = (
                shape_of(method, url, sent.post_data or ""),
                head.frame_id * (head.type == "Document"),
            )
            self._requests.put(head.request_id, SeenRequest(method, url, shape, head.wall_time, tab, frame))
        token = next(
            (str(text) for name, text in sent.headers.items() if name.lower() == "authorization"), ""
        )
        if token or not is_read:  # After a write with none, such as a sign-in, the old one is another's.
            self.authorizations.put((tab, origin_of(url)), token)
