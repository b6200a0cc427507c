"""Whether a host outside the page's site is its backend, by how the page treats it."""

import re
from dataclasses import dataclass

from truefact_rules.base.recent import Recent
from truefact_rules.base.urls import hostname_of
from truefact_rules.network.activity import Moment
from truefact_rules.network.events import Fetched, Source
from truefact_rules.network.purpose import Purpose, Weight
from truefact_rules.network.third_parties import Trade, trade_in_name, trade_of
from truefact_rules.web.http import Request

_CREDENTIAL = re.compile(r"authorization|api-?key|csrf|xsrf|-(?:token|jwt|session|project|application-id)$")
_NO_EVIDENCE = "nothing shows that this host is the app's backend"


@dataclass(slots=True)
class _Dealings:
    """Of the pages of one host with another host."""

    serves_data: bool = False
    serves_scripts: bool = False
    is_backend: bool = False


class Backends:
    def __init__(self) -> None:
        self._dealings: Recent[tuple[str, str], _Dealings] = Recent(2048)

    def fetched(self, event: Fetched) -> None:
        if event.is_script:
            self._with(event.source, _domain(hostname_of(event.url))).serves_scripts = True
        elif "json" in event.media_type and event.status == 200:
            self.read_from(event.source, event.url)

    def read_from(self, source: Source, url: str) -> None:
        if source.is_top_frame or source.is_worker:
            self._with(source, hostname_of(url)).serves_data = True

    def is_trusted(self, request: Request, source: Source) -> bool:
        """Whether its host counts as a backend whatever is sent there."""
        host = hostname_of(request.url)
        if self._with(source, host).is_backend or trade_of(host) is Trade.BACKEND:
            return True
        is_vendor = self._with(source, _domain(host)).serves_scripts or trade_in_name(host)
        return not is_vendor and any(map(_CREDENTIAL.search, request.headers))

    def why_outside(self, request: Request, source: Source, purpose: Purpose, moment: Moment | None) -> str:
        """Empty for a backend. `moment` is None for a call that the page made by itself."""
        host = hostname_of(request.url)
        dealings = self._with(source, host)
        if dealings.is_backend:
            return ""
        trade = trade_of(host)
        if trade is Trade.WIDGET:
            return f"it went to {trade.value}"
        if not (source.is_top_frame or source.is_worker) and trade is not Trade.BACKEND:
            return "a frame of another site sent it"
        has_credentials = any(map(_CREDENTIAL.search, request.headers))
        is_vendor = self._with(source, _domain(host)).serves_scripts
        if named := trade is None and trade_in_name(host):
            if is_vendor or not (has_credentials and dealings.serves_data):
                return f"it went to what looks like {named.value}"
        elif is_vendor and trade is None:
            # Whoever supplies a script also answers that script's calls, credentials and all.
            if not (moment and _is_asked_for(moment) and purpose.is_authored):
                return "that host supplies a script of the page, and " + _NO_EVIDENCE.replace(
                    "this host", "it"
                )
            return ""
        elif not (trade or has_credentials or _is_treated_as_backend(purpose, source, moment, dealings)):
            return _NO_EVIDENCE
        dealings.is_backend = True
        return ""

    def _with(self, source: Source, host: str) -> _Dealings:
        key = hostname_of(source.page_url), host
        dealings = self._dealings.get(key) or _Dealings()
        self._dealings.put(key, dealings)
        return dealings


def _is_treated_as_backend(
    purpose: Purpose, source: Source, moment: Moment | None, dealings: _Dealings
) -> bool:
    if purpose.browser_facts >= 2:
        return False
    if purpose.method != "POST" or purpose.is_write:
        return True
    if moment is None or not _is_asked_for(moment):
        return dealings.serves_data and moment is not None and purpose.weight is Weight.DELIBERATE
    if not moment.tells_of_users:
        return purpose.weight is Weight.DELIBERATE and (purpose.is_authored or dealings.serves_data)
    carries_data = purpose.sent not in ({}, [], "") and (purpose.weight > Weight.PLAIN or moment.is_direct)
    return dealings.serves_data or (carries_data and not _may_be_measured(purpose, source))


def _may_be_measured(purpose: Purpose, source: Source) -> bool:
    """A tracker follows a click as promptly as a save does, but it tells of the browser or the page."""
    names_the_page = any(value == source.page_url for _, value in purpose.leaves)
    measures = purpose.browser_facts > 0 or names_the_page or "events" in purpose.top_keys
    return measures and not purpose.is_authored and not purpose.has_verb


def _is_asked_for(moment: Moment) -> bool:
    return moment.is_prompted or not moment.tells_of_users


def _domain(hostname: str) -> str:
    """Near enough to a site to tell that cdn.vendor.com and api.vendor.com are one supplier."""
    return "*." + (hostname.partition(".")[2] if hostname.count(".") > 1 else hostname)
