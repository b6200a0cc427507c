"""The rules' findings as the log holds them."""

from collections.abc import Callable
from typing import TypeVar

from msgspec.structs import replace

from truefact.log.records import (
    NOT_JUDGED,
    AttemptEvidence,
    BackgroundRecord,
    Evidence,
    GapRecord,
    NetworkEvidence,
    RedirectEvidence,
    UnjudgedRecord,
    WriteRecord,
    timestamp,
)
from truefact.log.wording import request_name
from truefact_rules.base.blanks import Address
from truefact_rules.base.urls import path_of
from truefact_rules.network.outputs import Attempt, Background, Finding, Gap, Sent, Write

Judged = TypeVar("Judged", WriteRecord, BackgroundRecord)


def write_record(write: Write, *, keep_messages: bool) -> WriteRecord:
    return _judged(WriteRecord, write, network_evidence(write, keep_messages=keep_messages))


def background_record(finding: Background, network: NetworkEvidence) -> BackgroundRecord:
    """`network` covers all the calls that the record will stand for."""
    return replace(_judged(BackgroundRecord, finding.call, network), routine=finding.routine.value)


def unjudged_record(address: Address, rule: str, began: float) -> UnjudgedRecord:
    network = NetworkEvidence(method=address.method, url=address.url, operation=address.operation or None)
    return UnjudgedRecord(timestamp=timestamp(began), rule=rule, evidence=Evidence(network=network))


def gap_record(gap: Gap) -> GapRecord:
    record = GapRecord.of(gap.reason, gap.why, target=gap.target)
    if not gap.sent or gap.reason != NOT_JUDGED:
        return record
    network = sent_evidence(gap.sent)
    return replace(
        record,
        timestamp=timestamp(gap.sent.began),
        action=_action(network),
        evidence=Evidence(network=network),
    )


def network_evidence(write: Write, *, keep_messages: bool) -> NetworkEvidence:
    first, last = write.attempts[0], write.attempts[-1]
    deciding = next((each for each in reversed(write.attempts) if each.judgement is write.judgement), last)
    return replace(
        sent_evidence(first.sent),
        status=deciding.status,
        duration_ms=_millis(first.sent.began, last.ended),
        attempts=[_attempt(attempt, first.sent) for attempt in write.attempts],
        attempt_count=write.attempt_count if write.attempt_count > len(write.attempts) else None,
        dialect=last.dialect or None,
        message=(write.judgement.message or None) if keep_messages else None,
    )


def transaction_evidence(write: Write, *, keep_messages: bool) -> NetworkEvidence:
    """As one of a step's."""
    network, judgement = network_evidence(write, keep_messages=keep_messages), write.judgement
    return replace(network, verdict=judgement.verdict, reason=judgement.reason.code, why=judgement.why)


def unanswered_evidence(sent: Sent) -> NetworkEvidence:
    return replace(sent_evidence(sent), status=None, attempts=[])


def sent_evidence(sent: Sent, scrub: Callable[[str], str] = str) -> NetworkEvidence:
    """`scrub` is for what is shown without having been through the log."""
    return NetworkEvidence(
        method=scrub(sent.method),
        url=scrub(sent.url),
        # Chrome's whole target id looks like a token, and its start tells tabs apart well enough.
        tab=sent.source.tab[:8],
        page=scrub(sent.source.page_url) if sent.source.page_url else None,
        operation=scrub(sent.operation) if sent.operation else None,
    )


def server_message(finding: Finding | None, scrub: Callable[[str], str]) -> str | None:
    """It may be shown even when it is not stored."""
    call = finding.call if isinstance(finding, Background) else finding
    return scrub(call.judgement.message) if isinstance(call, Write) and call.judgement.message else None


def _judged(kind: type[Judged], write: Write, network: NetworkEvidence) -> Judged:
    return kind.of(
        _action(network),
        write.judgement,
        Evidence(network=network),
        began=write.sent.began,
        user_action=any(attempt.sent.user_action for attempt in write.attempts),
        possible_duplicate=write.possible_duplicate,
    )


def _action(network: NetworkEvidence) -> str:
    return request_name(network, path_of(network.url))


def _attempt(attempt: Attempt, first: Sent) -> AttemptEvidence:
    sent = attempt.sent
    moved = (sent.method, sent.url) != (first.method, first.url)
    return AttemptEvidence(
        started_at=timestamp(sent.began),
        duration_ms=_millis(sent.began, attempt.ended),
        status=attempt.status,
        reason=attempt.judgement.reason.code,
        redirects=[RedirectEvidence(status, url) for status, url in attempt.redirects],
        error=attempt.error or None,
        method=sent.method if moved else None,
        url=sent.url if moved else None,
    )


def _millis(began: float, ended: float) -> int:
    return max(0, round((ended - began) * 1000))
