"""Grouping attempts into writes, each with exactly one last word.

Theory of operation. Every judged attempt has a key: its Idempotency-Key, its upload, or the fingerprint
of its method, URL and body, within its browser context. An attempt joins a transaction that is open under
its key and had failed before it began, or else opens one.

1. A landed attempt closes its transaction, and is reported at once.
2. Any other waits a moment for a retry, and for as long as one is in flight. Once reported, it stays open
   for a minute more; a retry or a late answer then reports it again under the same number, and that
   supersedes the earlier word.
3. A call that the page made by itself is reported at once, as background, and nothing joins it.
4. A write out of scope waits like any other, and is reported only if it fails, as a gap.
5. Evidence may be added later, as by a look at the page. The outcome table is then asked again.
"""

from bisect import insort
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import count

from msgspec import Struct
from msgspec.structs import replace

from truefact_rules.base.evidence import Decision, Evidence, Seen
from truefact_rules.base.recent import Recent
from truefact_rules.base.timers import Timers
from truefact_rules.base.urls import host_of, path_of
from truefact_rules.base.verdict import Judgement, Reason, Routine, Verdict
from truefact_rules.dialects.interface import Call
from truefact_rules.grouping.corrections import Corrections, Resubmission
from truefact_rules.outcome.table import decide_outcome
from truefact_rules.traffic.outputs import Attempt, Background, Emit, Gap, Sent, Write
from truefact_rules.traffic.settings import Settings
from truefact_rules.web.signin import is_sign_in_url
from truefact_rules.whose.table import Owner, Whose

RETRY_WAIT_S = 1.2
RETRY_WINDOW_S = 60.0
TICKET_WAIT_S = 3.0
UPLOAD_WAIT_S = 30.0
MAX_HOLD_S = 30.0
_KEPT_ATTEMPTS = 20
_KEPT_LANDED = 512
_OPEN_PER_KEY = 16
_WAITS = {Reason.UPLOAD_UNFINISHED: UPLOAD_WAIT_S, Reason.AWAITING_COMPLETION: TICKET_WAIT_S}
_MAY_HAVE_RUN = (Reason.ABORTED, Reason.NO_ANSWER, Reason.CUT_SHORT, Reason.UNREADABLE_REPLY)


class Links(Struct, frozen=True, kw_only=True):
    """How an attempt relates to others."""

    key: bytes | None = None
    fingerprint: bytes | None = None
    is_idempotent: bool = False
    is_form: bool = False
    retry_after: float = 0.0
    part: Call | None = None
    """For one step of an upload: the call, without its bodies."""
    next_key: bytes | None = None
    resubmission: Resubmission | None = None
    read_back: tuple[Evidence, ...] = ()
    """What its own reply, or its redirect's page, shows of what it entered."""
    whose: Whose = Owner.USER
    decision: Decision | None = None
    """Of whose it is."""

    @property
    def routine(self) -> Routine | None:
        return self.whose if isinstance(self.whose, Routine) else None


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
    repeats: tuple[int, ...] = ()
    """The earlier writes that it is a copy of, and corrects if it lands."""
    said: object = None
    later: dict[str, Sequence[Evidence]] = field(default_factory=dict)
    """Evidence that came after the reply, by its reader."""


class Transactions:
    def __init__(self, settings: Settings, timers: Timers, emit: Emit, corrections: Corrections) -> None:
        self._off = settings.switched_off
        self._timers = timers
        self._emit = emit
        self._corrections = corrections
        self._numbers = count()
        self._by_key: Recent[bytes, list[_Transaction]] = Recent(2048)
        self._revisable: Recent[str, _Transaction] = Recent(4096)
        self._recent: Recent[int, _Transaction] = Recent(2048)
        self._landed: deque[int] = deque()
        self._waiting: dict[int, _Transaction] = {}
        self._in_flight: dict[bytes, int] = {}
        self._forms_landed: Recent[str, float] = Recent(256)
        self._landed_posts: Recent[bytes, None] = Recent(8192)
        self._parted = -1.0

    def begin(self, key: bytes) -> None:
        self._in_flight[key] = self._in_flight.get(key, 0) + 1

    def end(self, key: bytes) -> None:
        if (remaining := self._in_flight.pop(key, 1) - 1) > 0:
            self._in_flight[key] = remaining

    def is_open(self, key: bytes | None, time: float) -> bool:
        return any(time <= transaction.open_until for transaction in self._under(key))

    def parts(self, key: bytes | None) -> list[Call]:
        return next((each.parts for each in reversed(self._under(key)) if each.open_until), [])

    def waiting(self) -> list[Sent]:
        return [transaction.attempts[0].sent for transaction in self._waiting.values()]

    def add(self, attempt: Attempt, links: Links, *, revisable: bool = False) -> int:
        """Gives its number. A second attempt with the same id replaces the first, if that was `revisable`."""
        transaction = self._revisable.pop(attempt.id, None)
        if transaction:
            kept = transaction.attempts
            kept[next((i for i, old in enumerate(kept) if old.id == attempt.id), -1)] = attempt
        else:
            transaction = self._join(attempt, links)
            transaction.later.clear()
        if revisable:
            self._revisable.put(attempt.id, transaction)
        transaction.links = links
        transaction.later["read-back"] = () if links.routine else links.read_back
        self._recent.put(transaction.number, transaction)
        self._settle(transaction, attempt)
        return transaction.number

    def adopt(self, attempt: Attempt, links: Links, shown: Sequence[Evidence]) -> int:
        """For a write that only the page shows. No retry is waited for."""
        transaction = self._join(attempt, links)
        self._recent.put(transaction.number, transaction)
        transaction.later["page"] = shown
        self._settle(transaction, attempt)
        self._report(transaction)
        return transaction.number

    def reassign(self, number: int, whose: Whose, decision: Decision) -> None:
        """A recent call has turned out to be the page's own, or a user's write."""
        if (transaction := self._recent.get(number)) and transaction.links.whose is not Owner.UNKNOWN_SITE:
            transaction.links = replace(transaction.links, whose=whose, decision=decision)
            self._settle(transaction, transaction.attempts[-1])

    def add_evidence(self, number: int, reader: str, evidence: Sequence[Evidence]) -> None:
        """It takes the place of what that reader gave before."""
        if transaction := self._recent.get(number):
            before = _gist(self._judgement(transaction)[0])
            transaction.later[reader] = evidence
            if _gist(self._judgement(transaction)[0]) != before:
                self._settle(transaction, transaction.attempts[-1])
                self._report(transaction)

    def hurry(self) -> None:
        """Report every write that is waiting for a retry."""
        for transaction in list(self._waiting.values()):
            self._report(transaction)

    def part(self) -> None:
        self._parted = self._timers.now
        self._by_key.clear()
        self._landed_posts.clear()
        self._corrections.forget()

    def _judgement(self, transaction: _Transaction) -> tuple[Judgement, int]:
        """With the place of the attempt that speaks for it."""
        place, evidence = _speaking_attempt(transaction.attempts)
        links, later = transaction.links, [each for found in transaction.later.values() for each in found]
        if links.whose is Owner.MAYBE_USER and links.decision:
            own = transaction.attempts[place].judgement
            later.append(replace(links.decision.evidence[0], detail=own.detail, message=own.message))
        if not later and evidence is transaction.attempts[place].evidence:
            return transaction.attempts[place].judgement, place
        return decide_outcome([*evidence, *later], self._off), place

    def _under(self, key: bytes | None) -> list[_Transaction]:
        return self._by_key.get(key, []) if key else []

    def _has_moved_on(self, transaction: _Transaction) -> bool:
        """Another form has landed in its frame since, so the same fields may now mean something else."""
        sent = transaction.attempts[-1].sent
        return not transaction.links.part and self._forms_landed.get(sent.source.frame, 0.0) > sent.began

    def _join(self, attempt: Attempt, links: Links) -> _Transaction:
        joinable = () if links.routine else self._under(links.key)
        transaction = next((each for each in joinable if _continues(each, attempt, links)), None)
        earlier = transaction
        if earlier and links.is_form and self._has_moved_on(earlier):
            self._under(links.key).remove(earlier)
            transaction = _Transaction(next(self._numbers), links, repeats=(*earlier.repeats, earlier.number))
        elif transaction is None:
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
        links, judgement, now = transaction.links, self._judgement(transaction)[0], self._timers.now
        landed = judgement.verdict is Verdict.LANDED
        transaction.open_until = (
            0.0 if landed else now + max(RETRY_WINDOW_S, links.retry_after + RETRY_WAIT_S)
        )
        if transaction in (siblings := self._under(links.key)):
            siblings.remove(transaction)
        if links.routine:
            self._report(transaction)
            return
        key = links.next_key or links.key
        if key and (not landed or links.is_idempotent):
            others = [each for each in self._under(key) if each is not transaction]
            self._by_key.put(key, [*others[1 - _OPEN_PER_KEY :], transaction])
        if landed:
            self._landed.append(transaction.number)
            if len(self._landed) > _KEPT_LANDED:
                self._recent.pop(self._landed.popleft(), None)
            if links.key and _can_duplicate(attempt, links) and attempt.sent.began > self._parted:
                self._landed_posts.put(links.key, None)
            if links.is_form:
                self._forms_landed.put(attempt.sent.source.frame, attempt.sent.began)
            mended = self._corrections.corrected_by(transaction.number, attempt, links.resubmission)
            transaction.corrects = tuple(
                dict.fromkeys(transaction.corrects + mended + transaction.repeats[-20:])
            )
            # A correction names the failure's record, so that comes first.
            for number in transaction.corrects:
                if number in self._waiting:
                    self._report(self._waiting[number])
            self._report(transaction)
            return
        if judgement.verdict is Verdict.DID_NOT_LAND:
            failed = replace(attempt, judgement=judgement)
            twin = self._corrections.failed(transaction.number, failed, links.resubmission)
            if twin is not None and (landed_twin := self._recent.get(twin)):
                self._report(transaction)
                landed_twin.corrects += (transaction.number,)
                self._report(landed_twin)
                return
        uploading = judgement.reason is Reason.UPLOAD_UNFINISHED
        if transaction.number not in self._waiting or uploading:
            transaction.held_since = now
        self._waiting[transaction.number] = transaction
        self._wait(transaction, _WAITS.get(judgement.reason, RETRY_WAIT_S))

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
        (judgement, deciding), links = self._judgement(transaction), transaction.links
        if links.whose is Owner.UNKNOWN_SITE:
            if transaction.attempts[-1].has_failed and not transaction.said:
                transaction.said = True
                self._emit(_not_judged(transaction.attempts[-1]))
            return
        is_landed = judgement.verdict is Verdict.LANDED
        corrects = transaction.corrects if is_landed and not links.routine else ()
        news = (
            _gist(judgement),
            transaction.attempt_count,
            transaction.attempts[-1].status,
            links.routine,
            corrects,
        )
        if news == transaction.said:
            return
        transaction.said = news
        # Signing in twice does no harm, and a suite that is watched as one command does so in each test.
        is_duplicate = transaction.possible_duplicate and not is_sign_in_url(transaction.attempts[0].sent.url)
        write = Write(
            number=transaction.number,
            judgement=judgement,
            attempts=tuple(transaction.attempts),
            attempt_count=transaction.attempt_count,
            possible_duplicate=is_duplicate and not links.routine,
            corrects=corrects,
            is_by_page=any(each.message == judgement.message for each in transaction.later.get("page", ())),
            deciding=deciding,
            whose=links.decision,
        )
        self._emit(Background(write, links.routine) if links.routine else write)


def _gist(judgement: Judgement) -> tuple[Reason, bool]:
    """A landed write that is read back is news even if its reason stays, as when the user's rule gave it."""
    found = judgement.decision.evidence if judgement.decision and judgement.verdict is Verdict.LANDED else ()
    return judgement.reason, any(each.seen is Seen.READ_BACK for each in found)


def _not_judged(attempt: Attempt) -> Gap:
    sent = attempt.sent
    how = f"HTTP {attempt.status}" if (attempt.status or 0) >= 400 else attempt.judgement.why
    what = f"{sent.method} {host_of(sent.url)}{path_of(sent.url)[:200]}"
    return Gap(
        "write-not-judged",
        f"{what} failed ({how}) and was not judged: {Seen.UNKNOWN_HOST.sentence}",
        sent.url,
        sent,
    )


def _continues(transaction: _Transaction, attempt: Attempt, links: Links) -> bool:
    if not transaction.open_until:
        # It has landed. A replay under its idempotency key is still that write; other content is not.
        return links.is_idempotent and links.fingerprint == transaction.links.fingerprint
    if links.is_idempotent:
        return True
    last = transaction.attempts[-1]
    # A second ticket is a second job.
    is_retry = last.answered_by(attempt) and last.judgement.reason is not Reason.AWAITING_COMPLETION
    return attempt.sent.began <= transaction.open_until and (links.part is not None or is_retry)


def _can_duplicate(attempt: Attempt, links: Links) -> bool:
    return attempt.sent.method in ("POST", "WS") and not links.is_idempotent and links.part is None


def _may_have_run(attempt: Attempt) -> bool:
    return attempt.judgement.may_have_applied or attempt.judgement.reason in _MAY_HAVE_RUN


def _speaking_attempt(attempts: list[Attempt]) -> tuple[int, Sequence[Evidence]]:
    """The one that landed, or else the last. A retry that failed cleanly leaves an earlier doubt standing."""
    *earlier, last = attempts
    for place, each in enumerate(attempts):
        if each.judgement.verdict is Verdict.LANDED:
            return place, each.evidence
    doubt = next((place for place, each in enumerate(earlier) if _may_have_run(each)), None)
    if doubt is None or last.judgement.verdict is not Verdict.DID_NOT_LAND or last.judgement.may_have_applied:
        return -1, last.evidence
    if last.status == 409 or (last.status in (404, 410) and last.sent.method == "DELETE"):
        return -1, [*last.evidence, Evidence(Seen.RETRY_CONFLICT, f"HTTP {last.status}")]
    first, *others = earlier[doubt].evidence
    retry = f"its retry failed too ({last.status or last.error or last.judgement.reason.code})"
    return doubt, [replace(first, detail=", and ".join(filter(None, (first.detail, retry)))), *others]
