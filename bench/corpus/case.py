"""One user action, and what the app's own storage says came of it."""

from collections import Counter
from typing import Literal

import msgspec

ANY_METHOD = "*"
MAX_PER_ENDPOINT = 20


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


def within_quota(cases: list[Case]) -> tuple[list[Case], int]:
    """No endpoint of an app may outweigh the others. Gives the cases, and how many were past its quota.

    A failure past the quota becomes unclear, so that its verdict is no false alarm.
    """
    counts, kept, over = Counter[tuple[str, str]](), [], 0
    for case in cases:
        key = case.app, case.endpoint or case.case
        counts[key] += case.truth != "unclear"
        if case.truth == "unclear" or counts[key] <= MAX_PER_ENDPOINT:
            kept.append(case)
            continue
        over += 1
        if case.truth == "did-not-land":
            kept.append(msgspec.structs.replace(case, truth="unclear"))
    return kept, over
