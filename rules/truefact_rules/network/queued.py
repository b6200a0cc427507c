"""Writes answered 202, and the page's own polls that may show their jobs to have failed."""

import re

from msgspec import Struct
from msgspec.structs import replace

from truefact_rules.network.dialects.interface import Call
from truefact_rules.network.dialects.jobs import job_id, job_urls, read_poll
from truefact_rules.network.http import Reply
from truefact_rules.network.outputs import Attempt
from truefact_rules.network.timers import Timers
from truefact_rules.network.transactions import Links, Transactions
from truefact_rules.network.urls import origin_of, path_of, query_of
from truefact_rules.recent import Recent
from truefact_rules.verdict import Verdict

FOLLOW_S = 600.0


class _Job(Struct, frozen=True):
    attempt: Attempt
    links: Links
    urls: tuple[str, ...]
    id: str | None

    def is_polled_by(self, url: str) -> bool:
        if any(url == own or url.startswith((f"{own}?", f"{own}&", f"{own}/status")) for own in self.urls):
            return True
        if self.urls or not self.id or origin_of(url) != origin_of(self.attempt.sent.url):
            return False
        # A short id such as 7 could be any resource's, so the URL must speak of a job too.
        place = f"{path_of(url)}?{query_of(url)}"
        distinct = len(self.id) >= 8 or re.search(r"job|task|operation|status", place, re.IGNORECASE)
        return bool(distinct) and self.id in re.split(r"[/?&=]", place)


class QueuedWrites:
    def __init__(self, timers: Timers, transactions: Transactions) -> None:
        self._timers = timers
        self._transactions = transactions
        self._jobs: Recent[str, _Job] = Recent(128)
        self._early_polls: Recent[str, Reply] = Recent(8)
        self.unread: set[str] = set()
        """202s whose bodies, which may name their jobs, have yet to come."""

    def __bool__(self) -> bool:
        return bool(self._jobs or self.unread)

    def follow(self, attempt: Attempt, links: Links, call: Call) -> None:
        job = _Job(attempt, links, tuple(job_urls(call)), job_id(call))
        if job.urls or job.id:
            self._jobs.put(attempt.id, job)
            self._timers.after(FOLLOW_S, self._forget, attempt.id)
        for url in [url for url in self._early_polls if job.is_polled_by(url)]:
            self.polled(url, self._early_polls.pop(url))
        if not self.unread:
            self._early_polls.clear()

    def may_be_poll(self, url: str) -> bool:
        return bool(self.unread) or any(job.is_polled_by(url) for job in self._jobs.values())

    def polled(self, url: str, reply: Reply) -> None:
        jobs = [job for job in self._jobs.values() if job.is_polled_by(url)]
        if not jobs and self.unread:  # A page can poll before we have read the 202 that names the job.
            self._early_polls.put(url, reply)
        if not jobs or not (judgement := read_poll(reply)):
            return
        self._forget(jobs[-1].attempt.id)
        if judgement.verdict is not Verdict.LANDED:
            self._transactions.add(replace(jobs[-1].attempt, judgement=judgement), jobs[-1].links)

    def _forget(self, attempt_id: str) -> None:
        self._jobs.pop(attempt_id, None)
