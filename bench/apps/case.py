"""One user action, and what the app's own storage says came of it."""

from typing import Literal

import msgspec


class Case(msgspec.Struct, frozen=True):
    app: str
    case: str
    method: str
    url_contains: str
    t0: float
    t1: float
    truth: Literal["landed", "did-not-land", "no-write"]
