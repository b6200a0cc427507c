"""One user action, and what the app's own storage says came of it."""

from typing import Literal

import msgspec

ANY_METHOD = "*"


class Case(msgspec.Struct, frozen=True, omit_defaults=True):
    app: str
    case: str
    method: str
    url_contains: str
    t0: float
    t1: float
    truth: Literal["landed", "did-not-land", "no-write", "unclear"]
    """An unclear case is not scored. It only keeps a failure in its window from counting as a false alarm."""
    hidden: bool = False
    """A failure that neither the wire nor the page shows."""
    endpoint: str = ""
    signs_in: bool = False


def matches(method: str, url_contains: str, sent_method: str, sent_url: str) -> bool:
    return method in (ANY_METHOD, sent_method) and url_contains in sent_url
