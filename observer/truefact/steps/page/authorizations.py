"""The Authorization that each origin last got from a page's script, held in memory for a probe to reuse."""

from contextlib import suppress

import msgspec

from truefact.chrome import wire
from truefact.chrome.decoding import decode
from truefact.chrome.places import Places
from truefact_rules.base.recent import Recent
from truefact_rules.base.urls import origin_of
from truefact_rules.traffic.events import READ_METHODS


class Authorizations:
    """Each is kept for one tab, since two tabs may be signed in as different users."""

    def __init__(self, places: Places) -> None:
        self._places = places
        self._last: Recent[tuple[str, str], str] = Recent(256)

    def sent_to(self, url: str, tab: str) -> str:
        return self._last.get((tab, origin_of(url)), "")

    def on_event(self, method: str, session: str, params: msgspec.Raw) -> None:
        if method == "Network.requestWillBeSent" and (target := self._places.sessions.get(session)):
            with suppress(ValueError):
                self._note(target.tab.id, decode(wire.RequestWillBeSent, params).request)

    def _note(self, tab: str, request: wire.WireRequest) -> None:
        place = tab, origin_of(request.url)
        sent = [value for name, value in request.headers.items() if name.lower() == "authorization"]
        if sent:
            self._last.put(place, str(sent[0]))
        elif request.method not in READ_METHODS:  # Such as a sign-in, after which the old one is another's.
            self._last.pop(place, None)
