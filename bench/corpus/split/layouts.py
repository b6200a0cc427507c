"""Where the page, its API and the tracker are."""

from msgspec import Struct

PAGE_HOST = "app.shop.test"
PAGE_SITE = "shop.test"
# On no list of known trackers, so that only its behaviour gives it away.
TRACKER_HOST = "in.footfall.test"
TRACKER_SECONDS = 2
# What the tracker answers, in turn. 0 drops the connection.
TRACKER_STATUSES = 200, 500, 204, 403, 0


class Layout(Struct, frozen=True):
    api_host: str
    fetch_site: str
    """What Chrome sends the API as Sec-Fetch-Site. Cookies do not cross sites, so there a token stands in."""

    @property
    def uses_token(self) -> bool:
        return self.fetch_site == "cross-site"


LAYOUTS = {
    "sibling-host": Layout(f"api.{PAGE_SITE}", "same-site"),
    "another-port": Layout(f"{PAGE_HOST}:8000", "same-site"),
    "own-domain": Layout("x7k2.backend.test", "cross-site"),
}


def is_script_call(line: dict) -> bool:
    return line["method"] == "Network.requestWillBeSent" and line["params"].get("type") in ("Fetch", "XHR")
