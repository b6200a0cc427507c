"""The requests that a record tells of, and everywhere that each was sent."""

from collections.abc import Iterator
from itertools import takewhile

from truefact.log.records import AttemptEvidence, NetworkEvidence, ObservedRecord, RedirectEvidence


def requests_of(record: ObservedRecord) -> list[NetworkEvidence]:
    """One that has no `verdict` and `reason` of its own has the record's."""
    evidence = record.evidence
    return evidence.transactions or ([evidence.network] if evidence.network else [])


def targets_of(request: NetworkEvidence) -> Iterator[tuple[str, str]]:
    """Each method and URL that a transaction was sent to. A retry or a redirect can add one."""
    if not request.attempts:
        yield request.method, request.url
    for attempt in request.attempts or ():
        method = attempt.method or request.method
        yield method, attempt.url or request.url
        yield from ((method, hop.url) for hop in _resent(attempt, method))
    yield from ((other.method, other.url) for other in request.also_sent_to or ())


def _resent(attempt: AttemptEvidence, method: str) -> list[RedirectEvidence]:
    """The redirects that sent the write on, and did not just lead to a page.

    The attempt's status is the first that did not ask for the write again.
    """
    hops = attempt.redirects
    statuses = [hop.status for hop in hops]
    if attempt.status not in ((301, 302, 303) if method == "POST" else (303,)):
        return hops[: statuses.index(303) + 1] if 303 in statuses else hops
    passed_on = len(list(takewhile(lambda status: status in (307, 308), statuses)))
    answered_there = attempt.status == 303 and statuses[passed_on : passed_on + 1] == [303]
    return hops[: passed_on + answered_there]
