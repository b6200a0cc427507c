"""Where the page, its API and the tracker are."""

from msgspec import Struct

from bench.corpus.case import Case

PAGE_HOST = "app.shop.test"
PAGE_SITE = "shop.test"
# On no list of known trackers, so that only its behaviour gives it away.
TRACKER_HOST = "in.footfall.test"
TRACKER_SECONDS = 2
# What the tracker answers, in turn. 0 drops the connection.
TRACKER_STATUSES = 200, 500, 204, 403, 0


class Layout(Struct, frozen=True):
    name: str
    api_host: str
    fetch_site: str
    """What Chrome sends the API as Sec-Fetch-Site. Cookies do not cross sites, so there a token stands in."""

    @property
    def uses_token(self) -> bool:
        return self.fetch_site == "cross-site"


TRACKER_ONLY = Layout("tracker only", PAGE_HOST, "same-origin")
SPLIT = (
    Layout("sibling host", f"api.{PAGE_SITE}", "same-site"),
    Layout("another port", f"{PAGE_HOST}:8000", "same-site"),
    Layout("own domain", "x7k2.backend.test", "cross-site"),
)


def layouts_for(cases: list[Case], traffic: list[dict]) -> tuple[Layout, ...]:
    """An app whose cases send only forms has no API to move."""
    calls = [
        line["params"]["wallTime"]
        for line in traffic
        if is_script_call(line) and line["params"]["request"]["method"] != "GET"
    ]
    return SPLIT if any(case.t0 <= time <= case.t1 for case in cases for time in calls) else (TRACKER_ONLY,)


def is_script_call(line: dict) -> bool:
    return line["method"] == "Network.requestWillBeSent" and line["params"].get("type") in ("Fetch", "XHR")
