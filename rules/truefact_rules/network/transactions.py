"""Grouping attempts into writes, each with exactly one last word.

Theory of operation. Every judged attempt has a key: its Idempotency-Key, its upload, or the fingerprint
of its method, URL and body. An attempt joins the transaction that is open under its key, or opens one.

1. A landed attempt closes its transaction, and is reported at once.
2. Any other waits a moment for a retry, and for as long as one is in flight. Once reported, it stays open
   for a minute more; a retry or a late answer then reports it again under the same number, and that
   supersedes the earlier word.
"""

from bisect import insort
from dataclasses import dataclass, field
from itertools import count

from msgspec import Struct
from msgspec.structs import replace

from truefact_rules.network.corrections import Corrections, Resubmission
from truefact_rules.network.dialects.interface import Call
from truefact_rules.network.outputs import Attempt, Emit, Sent, Write
from truefact_rules.network.timers import Timers
from truefact_rules.recent import Recent
from truefact_rules.verdict import Judgement, Reason, Verdict

RETRY_WAIT_S = 1.2
RETRY_WINDOW_S = 60.0
UPLOAD_WAIT_S = 30.0
MAX_HOLD_S = 30.0
_KEPT_ATTEMPTS = 20
_MAY_HAVE_RUN = (Reason.ABORTED, Reason.NO_ANSWER, Reason.CUT_SHORT, Reason.UNREADABLE_REPLY)


class Links(Struct, frozen=True, kw_only=True):
    """How an attempt relates to others."""

    key: bytes | None = None
    fingerprint: bytes | None = None
    is_idempotent: bool = False
    retry_after: float = 0.0
    part: Call | None = None
    """For one step of an upload: the call, without its bodies."""
    next_key: bytes | None = None
    resubmission: Resubmission | None = None


@dataclass(slots=True, eq=False)
class _Transaction:
    number: int
    links: Links
    attempts: list[Attempt] = field(default_factory=list)
    parts: list[Call] = field(default_factory=list)
    attempt_count: int = 0
    possible_duplicate: bool = False
    open_until: float = 0.0
    due: float = 0.0
    held_since: float = 0.0
    corrects: tuple[int, ...] = ()
    said: object = None
    overruled: Judgement | None = None


class Transactions:
    def __init__(self, timers: Timers, emit: Emit, corrections: Corrections) -> None:
        self._timers = timers
        self._emit = emit
        self._corrections = corrections
        self._numbers = count()
        self._by_key: Recent[bytes, _Transaction] = Recent(2048)
        self._revisable: Recent[str, _Transaction] = Recent(4096)
        self._reported: Recent[int, _Transaction] = Recent(512)
        self._waiting: dict[int, _Transaction] = {}
        self._in_flight: dict[bytes, int] = {}
        self._landed_posts: Recent[bytes, None] = Recent(8192)

    def begin(self, key: bytes) -> None:
        self._in_flight[key] = self._in_flight.get(key, 0) + 1

    def end(self, key: bytes) -> None:
        if (remaining := self._in_flight.pop(key, 1) - 1) > 0:
            self._in_flight[key] = remaining

    def is_open(self, key: bytes | None, time: float) -> bool:
        transaction = self._by_key.get(key) if key else None
        return transaction is not None and time <= transaction.open_until

    def parts(self, key: bytes | None) -> list[Call]:
        transaction = self._by_key.get(key) if key else None
        return transaction.parts if transaction and transaction.open_until else []

    def waiting(self) -> list[Sent]:
        return [transaction.attempts[0].sent for transaction in self._waiting.values()]

    def add(self, attempt: Attempt, links: Links, *, revisable: bool = False) -> None:
        """A second attempt with the same id replaces the first, if that one was `revisable`."""
        transaction = self._revisable.pop(attempt.id, None)
        if transaction:
            kept = transaction.attempts
            kept[next((i for i, old in enumerate(kept) if old.id == attempt.id), -1)] = attempt
        else:
            transaction = self._join(attempt, links)
        if revisable:
            self._revisable.put(attempt.id, transaction)
        transaction.links, transaction.overruled = links, None
        self._settle(transaction, attempt)

    def revise(self, number: int, judgement: Judgement) -> None:
        """Other evidence has the last word on a write that was reported lately."""
        if transaction := self._reported.get(number):
            transaction.overruled = judgement
            self._settle(transaction, transaction.attempts[-1])
            self._report(transaction)

    def hurry(self) -> None:
        """Report every write that is waiting for a retry."""
        for transaction in list(self._waiting.values()):
            self._report(transaction)

    def _join(self, attempt: Attempt, links: Links) -> _Transaction:
        transaction = self._by_key.get(links.key) if links.key else None
        if transaction and not _continues(transaction, attempt, links):
            transaction = None
        if transaction is None:
            transaction = _Transaction(next(self._numbers), links)
            transaction.possible_duplicate = (
                _can_duplicate(attempt, links) and links.key in self._landed_posts
            )
        insort(transaction.attempts, attempt, key=lambda each: each.sent.began)
        if _can_duplicate(attempt, links) and any(map(_may_have_run, transaction.attempts[:-1])):
            transaction.possible_duplicate = True
        transaction.attempt_count += 1
        del transaction.attempts[1:-_KEPT_ATTEMPTS]
        if links.part:
            transaction.parts.append(links.part)
            del transaction.parts[1:-4]
        return transaction

    def _settle(self, transaction: _Transaction, attempt: Attempt) -> None:
        links, judgement, now = transaction.links, _judgement(transaction), self._timers.now
        landed = judgement.verdict is Verdict.LANDED
        transaction.open_until = (
            0.0 if landed else now + max(RETRY_WINDOW_S, links.retry_after + RETRY_WAIT_S)
        )
        if links.key and self._by_key.get(links.key) is transaction:
            del self._by_key[links.key]
        key = links.next_key or links.key
        if key and (not landed or links.is_idempotent or key in self._in_flight):
            self._by_key.put(key, transaction)
        if landed:
            if links.key and _can_duplicate(attempt, links):
                self._landed_posts.put(links.key, None)
            transaction.corrects += self._corrections.corrected_by(
                transaction.number, attempt, links.resubmission
            )
            for (
                number
            ) in transaction.corrects:  # A correction names the failure's record, so that comes first.
                if number in self._waiting:
                    self._report(self._waiting[number])
            self._report(transaction)
            return
        if judgement.verdict is Verdict.DID_NOT_LAND:
            self._corrections.failed(transaction.number, attempt, links.resubmission)
        uploading = judgement.reason is Reason.UPLOAD_UNFINISHED
        if transaction.number not in self._waiting or uploading:
            transaction.held_since = now
        self._waiting[transaction.number] = transaction
        self._wait(transaction, UPLOAD_WAIT_S if uploading else RETRY_WAIT_S)

    def _wait(self, transaction: _Transaction, seconds: float) -> None:
        transaction.due = min(self._timers.now + seconds, transaction.held_since + MAX_HOLD_S + RETRY_WAIT_S)
        self._timers.after(transaction.due - self._timers.now, self._on_due, transaction.number)

    def _on_due(self, number: int) -> None:
        transaction, now = self._waiting.get(number), self._timers.now
        if transaction is None or now < transaction.due - 1e-4:
            return
        links = transaction.links
        if (links.next_key or links.key) in self._in_flight and now < transaction.held_since + MAX_HOLD_S:
            self._wait(transaction, 0.25)
        else:
            self._report(transaction)

    def _report(self, transaction: _Transaction) -> None:
        self._waiting.pop(transaction.number, None)
        judgement = _judgement(transaction)
        news = (judgement.reason, transaction.attempt_count, transaction.attempts[-1].status)
        if news == transaction.said:
            return
        transaction.said = news
        self._reported.put(transaction.number, transaction)
        self._emit(
            Write(
                number=transaction.number,
                judgement=judgement,
                attempts=tuple(transaction.attempts),
                attempt_count=transaction.attempt_count,
                possible_duplicate=transaction.possible_duplicate,
                corrects=transaction.corrects,
            )
        )


def _continues(transaction: _Transaction, attempt: Attempt, links: Links) -> bool:
    if transaction.open_until:
        return links.is_idempotent or attempt.sent.began <= transaction.open_until
    if (
        links.is_idempotent
    ):  # It has landed. A replay under its key is still that write; other content is not.
        return links.fingerprint == transaction.links.fingerprint
    # The page retried without waiting, and the first attempt's failure came in after the retry's success.
    return (
        attempt.judgement.verdict is not Verdict.LANDED
        and attempt.sent.began < transaction.attempts[-1].sent.began
    )


def _can_duplicate(attempt: Attempt, links: Links) -> bool:
    return attempt.sent.method in ("POST", "WS") and not links.is_idempotent and links.part is None


def _may_have_run(attempt: Attempt) -> bool:
    return attempt.judgement.may_have_applied or attempt.judgement.reason in _MAY_HAVE_RUN


def _judgement(transaction: _Transaction) -> Judgement:
    if transaction.overruled:
        return transaction.overruled
    *earlier, last = transaction.attempts
    if not earlier:
        return last.judgement
    if landed := next(
        (each for each in transaction.attempts if each.judgement.verdict is Verdict.LANDED), None
    ):
        return landed.judgement
    doubt = next(filter(_may_have_run, earlier), None)
    if doubt is None or last.judgement.verdict is not Verdict.DID_NOT_LAND or last.judgement.may_have_applied:
        return last.judgement
    if last.status == 409 or (last.status in (404, 410) and last.sent.method == "DELETE"):
        return Judgement(Reason.CONFLICT_AFTER_RETRY, f"HTTP {last.status}", last.judgement.message)
    # The retry failed cleanly, which leaves the earlier attempt's doubt standing.
    retry = f"its retry failed too ({last.status or last.error or last.judgement.reason.code})"
    return replace(doubt.judgement, detail=", and ".join(filter(None, (doubt.judgement.detail, retry))))
