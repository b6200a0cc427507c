"""Taking values from a record that was read. A sound hash says nothing of shape, so any value may be odd."""

from collections.abc import Iterator
from itertools import takewhile
from typing import Any

from truefact.log.records import NOT_JUDGED, Record


def mapping_at(value: Any, *path: str) -> Record:
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, dict) else {}


def list_at(record: Record, key: str) -> list[Any]:
    value = record.get(key)
    return value if isinstance(value, list) else []


def mappings_at(record: Record, key: str) -> list[Record]:
    return [item for item in list_at(record, key) if isinstance(item, dict)]


def text_at(record: Record, key: str) -> str:
    value = record.get(key)
    return value if isinstance(value, str) else ""


def verdict_of(record: Record) -> str:
    """A verdict that this release does not know counts as inconclusive."""
    verdict = record.get("verdict")
    return str(verdict) if verdict in ("landed", "did-not-land") else "inconclusive"


def count_of(record: Record) -> int:
    """How many requests it stands for."""
    count = record.get("count")
    return count if type(count) is int and count >= 0 else 1


def is_not_judged(record: Record) -> bool:
    """Whether it is the gap for a user's write that failed out of scope."""
    return record.get("kind") == "gap" and record.get("reason") == NOT_JUDGED


def is_failed_background(record: Record) -> bool:
    failed = record.get("kind") == "background" and record.get("verdict") == "did-not-land"
    return failed and count_of(record) > 0


def requests_of(record: Record) -> list[Record]:
    """Each transaction of a step, shaped as `evidence.network`, with its own `verdict`."""
    evidence = mapping_at(record, "evidence")
    network = mapping_at(evidence, "network")
    requests = mappings_at(evidence, "transactions") or ([network] if network else [])
    return [{"verdict": record.get("verdict"), **request} for request in requests]


def targets_of(request: Record) -> Iterator[tuple[str, str]]:
    """Each method and URL that a transaction was sent to. A retry or a redirect can add one."""
    for attempt in mappings_at(request, "attempts") or [request]:
        method, url = (text_at(attempt, key) or text_at(request, key) for key in ("method", "url"))
        yield method, url
        yield from ((method, text_at(hop, "url")) for hop in _resent(attempt, method))
    for other in mappings_at(request, "alsoSentTo"):
        yield text_at(other, "method"), text_at(other, "url")


def _resent(attempt: Record, method: str) -> list[Record]:
    """The redirects that sent the write on, and did not just lead to a page.

    A hop's `status` is the one found there. The attempt's is the first that did not ask for the write again.
    """
    hops = mappings_at(attempt, "redirects")
    to_a_page = (301, 302, 303) if method == "POST" else (303,)
    answer = attempt.get("status", 303)
    statuses = [hop.get("status") for hop in hops]
    if answer not in to_a_page:
        return hops[: statuses.index(303) + 1] if 303 in statuses else hops
    passed_on = len(list(takewhile(lambda status: status in (307, 308), statuses)))
    answered_there = "status" in attempt and answer == 303 and statuses[passed_on : passed_on + 1] == [303]
    return hops[: passed_on + answered_there]
