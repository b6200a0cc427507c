"""A network write as the log holds it."""

from truefact.log.records import Record, step_record, timestamp
from truefact_rules.network.outputs import Attempt, Sent, Write
from truefact_rules.network.urls import path_of


def write_record(write: Write, *, keep_messages: bool) -> Record:
    sent = write.sent
    return step_record(
        " ".join(filter(None, (sent.method, path_of(sent.url), sent.operation))),
        write.judgement,
        {"network": network_evidence(write, keep_messages=keep_messages)},
        began=sent.began,
        user_action=any(attempt.sent.user_action for attempt in write.attempts),
        possible_duplicate=write.possible_duplicate,
    )


def network_evidence(write: Write, *, keep_messages: bool) -> Record:
    first, last = write.attempts[0], write.attempts[-1]
    deciding = next((each for each in reversed(write.attempts) if each.judgement is write.judgement), last)
    network = {
        **sent_evidence(first.sent),
        "status": deciding.status,
        "durationMs": _millis(first.sent.began, last.ended),
        "attempts": [_attempt(attempt, first) for attempt in write.attempts],
    }
    if write.attempt_count > len(write.attempts):
        network["attemptCount"] = write.attempt_count
    if last.dialect:
        network["dialect"] = last.dialect
    if keep_messages and write.judgement.message:
        network["message"] = write.judgement.message
    return network


def sent_evidence(sent: Sent) -> Record:
    # Chrome's whole target id looks like a token, and its start tells tabs apart well enough.
    evidence = {"method": sent.method, "url": sent.url, "tab": sent.source.tab[:8]}
    if sent.source.page_url:
        evidence["page"] = sent.source.page_url
    if sent.operation:
        evidence["operation"] = sent.operation
    return evidence


def _attempt(attempt: Attempt, first: Attempt) -> Record:
    entry: Record = {
        "startedAt": timestamp(attempt.sent.began),
        "durationMs": _millis(attempt.sent.began, attempt.ended),
        "status": attempt.status,
        "reason": attempt.judgement.reason.code,
        "redirects": [{"status": status, "url": url} for status, url in attempt.redirects],
    }
    if attempt.error:
        entry["error"] = attempt.error
    if (attempt.sent.method, attempt.sent.url) != (first.sent.method, first.sent.url):
        entry.update(method=attempt.sent.method, url=attempt.sent.url)
    return entry


def _millis(began: float, ended: float) -> int:
    return max(0, round((ended - began) * 1000))
