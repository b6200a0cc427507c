"""A network write as the log holds it."""

from msgspec.structs import replace

from truefact.log.records import NOT_JUDGED, Record, gap_record, step_record, timestamp
from truefact_rules.base.blanks import Address
from truefact_rules.base.urls import path_of
from truefact_rules.network.outputs import Attempt, Background, Gap, Sent, Write


def write_record(write: Write, *, keep_messages: bool) -> Record:
    sent = write.sent
    return step_record(
        _action(sent),
        write.judgement,
        {"network": network_evidence(write, keep_messages=keep_messages)},
        began=sent.began,
        user_action=any(attempt.sent.user_action for attempt in write.attempts),
        possible_duplicate=write.possible_duplicate,
    )


def background_record(finding: Background, address: Address, *, keep_messages: bool) -> Record:
    """`address` covers those of all the calls that the record will stand for."""
    record = write_record(finding.call, keep_messages=keep_messages)
    sent = _sent_to(address, finding.call.sent)
    record["evidence"]["network"] |= sent_evidence(sent)
    return record | {"kind": "background", "action": _action(sent), "routine": finding.routine.value}


def unjudged_record(address: Address, rule: str, began: float) -> Record:
    network = {key: value for key, value in address._asdict().items() if value}
    return {"kind": "unjudged", "timestamp": timestamp(began), "rule": rule, "evidence": {"network": network}}


def gap_evidence(gap: Gap) -> Record:
    record = gap_record(gap.reason, gap.why, target=gap.target)
    if gap.sent and gap.reason == NOT_JUDGED:
        evidence = {"network": sent_evidence(gap.sent)}
        record |= {"timestamp": timestamp(gap.sent.began), "action": _action(gap.sent), "evidence": evidence}
    return record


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


def _sent_to(address: Address, sent: Sent) -> Sent:
    return replace(sent, method=address.method, url=address.url, operation=address.operation or None)


def _action(sent: Sent) -> str:
    return " ".join(filter(None, (sent.method, path_of(sent.url), sent.operation)))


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
