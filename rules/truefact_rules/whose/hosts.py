"""Whether a host outside the page's site is the app's backend, by its name and by how the page treats it."""

import re
from dataclasses import dataclass
from functools import lru_cache

from truefact_rules.base.evidence import Evidence, Seen
from truefact_rules.base.recent import Recent
from truefact_rules.base.urls import hostname_of, origin_of
from truefact_rules.base.vocabulary import words
from truefact_rules.traffic.activity import Moment
from truefact_rules.traffic.events import Fetched, Source
from truefact_rules.traffic.purpose import COLLECTORS, CURSOR_KEYS, Purpose, is_clock
from truefact_rules.web.http import Request
from truefact_rules.web.names import words_of

_KINDS = {name: kind for kind in ("trackers", "widgets", "backends") for name in words("hosts", kind)}
_CREDENTIAL = re.compile(r"authorization|api-?key|csrf|xsrf|-(?:token|jwt|session|project|application-id)$")


@lru_cache(maxsize=256)
def kind_of_host(hostname: str) -> str | None:
    """Its entry in data/hosts.toml. The longest name wins, so that maps.googleapis.com is no backend."""
    labels = hostname.split(".")[-8:]
    return next(
        filter(None, (_KINDS.get(".".join(labels[start:])) for start in range(len(labels) - 1))), None
    )


@dataclass(slots=True)
class _Dealings:
    """Of the pages of one host with another host."""

    serves_data: bool = False
    serves_scripts: bool = False
    is_told_unasked: bool = False
    is_backend: bool = False


class Hosts:
    def __init__(self) -> None:
        self._dealings: Recent[tuple[str, str], _Dealings] = Recent(2048)

    def fetched(self, event: Fetched) -> None:
        if event.is_script:
            self._with(event.source, _domain(hostname_of(event.url))).serves_scripts = True
        elif event.url.startswith(f"{origin_of(event.source.page_url)}/"):
            pass  # Nothing is asked about the page's own origin, and most reads go there.
        elif "json" in event.media_type and event.status == 200:
            self.read_from(event.source, event.url)

    def read_from(self, source: Source, url: str) -> None:
        if source.is_top_frame or source.is_worker:
            self._with(source, hostname_of(url)).serves_data = True

    def evidence(self, request: Request, source: Source, purpose: Purpose, moment: Moment) -> Evidence | None:
        """For a request that leaves the page's site. None if its host is the app's backend."""
        host = hostname_of(request.url)
        dealings, kind = self._with(source, host), kind_of_host(host)
        if dealings.is_backend or kind == "backends":
            return None
        is_asked_for = moment.is_prompted or not moment.tells_of_users
        sends_users_text = is_asked_for and purpose.carries_text
        if kind or not (source.is_top_frame or source.is_worker):
            seen = Seen.UNKNOWN_HOST if sends_users_text else Seen.THIRD_PARTY
            return Evidence(seen, "it is a widget's" if kind else "a frame of another site sent it")
        # Whoever supplies a script also answers that script's calls, credentials and all.
        is_supplier = self._with(source, _domain(host)).serves_scripts
        has_credentials = any(map(_CREDENTIAL.search, request.headers))
        if sends_users_text or (not is_supplier and (purpose.is_write or has_credentials)):
            dealings.is_backend = True
            return None
        dealings.is_told_unasked |= not is_asked_for and not dealings.serves_data
        if is_supplier or dealings.is_told_unasked or _reports_on_the_page(purpose, host, source):
            return Evidence(
                Seen.THIRD_PARTY, "it supplies a script" if is_supplier else "the page reports to it"
            )
        has_data = bool(purpose.keys - CURSOR_KEYS)
        return None if is_asked_for and (has_data or dealings.serves_data) else Evidence(Seen.UNKNOWN_HOST)

    def _with(self, source: Source, host: str) -> _Dealings:
        key = hostname_of(source.page_url), host
        dealings = self._dealings.get(key) or _Dealings()
        self._dealings.put(key, dealings)
        return dealings


def _reports_on_the_page(purpose: Purpose, host: str, source: Source) -> bool:
    """A tracker follows a click as promptly as a save, but tells of the browser, the page or the time."""
    is_named = not COLLECTORS.isdisjoint([*purpose.path_words, *words_of(host.partition(".")[0])])
    tells_of_it = any(value == source.page_url or is_clock(value) for _, value in purpose.leaves)
    return not purpose.has_verb and (is_named or tells_of_it or purpose.browser_facts > 0)


def _domain(hostname: str) -> str:
    """Near enough to a site to tell that cdn.vendor.com and api.vendor.com are one supplier."""
    return "*." + (hostname.partition(".")[2] if hostname.count(".") > 1 else hostname)
