"""The rules' findings as the log holds them."""

from collections.abc import Callable
from typing import TypeVar

from msgspec.structs import replace

from truefact.log.parameters import is_harmless
from truefact.log.records import (
    NOT_JUDGED,
    AttemptEvidence,
    BackgroundRecord,
    DecisionEvidence,
    Evidence,
    GapRecord,
    NetworkEvidence,
    RedirectEvidence,
    RequestId,
    UnjudgedRecord,
    WriteRecord,
    timestamp,
)
from truefact.log.wording import request_name
from truefact_rules.base.blanks import Address
from truefact_rules.base.echoes import without_echoes
from truefact_rules.base.payload import parse_query
from truefact_rules.base.urls import path_of, query_of
from truefact_rules.traffic.outputs import (
    Attempt,
    Background,
    Excluded,
    Finding,
    Gap,
    OutOfScope,
    Sent,
    Write,
)

Judged = TypeVar("Judged", WriteRecord, BackgroundRecord)


def write_record(write: Write, *, keep_messages: bool | None) -> WriteRecord:
    return _judged(WriteRecord, write, network_evidence(write, keep_messages=keep_messages))


def background_record(finding: Background, network: NetworkEvidence) -> BackgroundRecord:
    """`network` covers all the calls that the record will stand for."""
    return replace(_judged(BackgroundRecord, finding.call, network), routine=finding.routine.value)


def unjudged_record(address: Address, rule: str, finding: Excluded | OutOfScope) -> UnjudgedRecord:
    network = NetworkEvidence(method=address.method, url=address.url, operation=address.operation or None)
    evidence = Evidence(network=network, whose=DecisionEvidence.of(finding.whose))
    return UnjudgedRecord(timestamp=timestamp(finding.sent.began), rule=rule, evidence=evidence)


def gap_record(gap: Gap) -> GapRecord:
    record = GapRecord.of(gap.reason, gap.why, target=gap.target)
    if gap.time:
        record = replace(record, timestamp=timestamp(gap.time))
    if not gap.sent or gap.reason != NOT_JUDGED:
        return record
    network = sent_evidence(gap.sent)
    return replace(
        record,
        timestamp=timestamp(gap.sent.began),
        action=_action(network),
        evidence=Evidence(network=network),
    )


def network_evidence(write: Write, *, keep_messages: bool | None) -> NetworkEvidence:
    """With `keep_messages` left at None, a server's message is kept and a page's is not."""
    keeps_message = not write.is_by_page if keep_messages is None else keep_messages
    first, last = write.attempts[0], write.attempts[-1]
    deciding = write.attempts[write.deciding]
    return replace(
        sent_evidence(first.sent),
        status=deciding.status,
        duration_ms=_millis(first.sent.began, last.ended),
        attempts=[_attempt(attempt, first.sent, deciding) for attempt in write.attempts],
        attempt_count=write.attempt_count if write.attempt_count > len(write.attempts) else None,
        dialect=last.dialect or None,
        message=_message(write) if keeps_message else None,
        request_ids=_request_ids(deciding),
        content=deciding.content,
    )


def transaction_evidence(write: Write, *, keep_messages: bool | None) -> NetworkEvidence:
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
    message = _message(call) if isinstance(call, Write) else None
    return message and scrub(message)


def _message(write: Write) -> str | None:
    """Without what the user sent, wherever it repeats that."""
    if not write.judgement.message:
        return None
    sent = (value for attempt in write.attempts for _, value in attempt.entries)
    in_url = (value for name, value in parse_query(query_of(write.sent.url)) if not is_harmless(name, value))
    return without_echoes(write.judgement.message, sent, in_url)


def _request_ids(attempt: Attempt) -> dict[str, str] | None:
    return {name: RequestId(value) for name, value in attempt.request_ids} or None


def _judged(kind: type[Judged], write: Write, network: NetworkEvidence) -> Judged:
    return kind.of(
        _action(network),
        write.judgement,
        Evidence(network=network, whose=DecisionEvidence.of(write.whose)),
        began=write.sent.began,
        user_action=any(attempt.sent.user_action for attempt in write.attempts),
        possible_duplicate=write.possible_duplicate,
    )


def _action(network: NetworkEvidence) -> str:
    return request_name(network, path_of(network.url))


def _attempt(attempt: Attempt, first: Sent, deciding: Attempt) -> AttemptEvidence:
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
        request_ids=None if attempt is deciding else _request_ids(attempt),
    )


def _millis(began: float, ended: float) -> int:
    return max(0, round((ended - began) * 1000))
