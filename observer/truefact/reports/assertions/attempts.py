"""A record as the writes that rules select."""

import re
from collections.abc import Sequence

from truefact.log.records import BackgroundRecord, ObservedRecord, UnjudgedRecord, WriteRecord
from truefact.log.requests import requests_of, targets_of
from truefact.log.rule_text import text_pattern
from truefact.reports.assertions.sent_fields import sent_calls
from truefact_rules.base.verdict import Reason, Verdict
from truefact_rules.checks.assertions import Attempted

_BUILD_HASH = re.compile(r"(?<=^action )[0-9a-f]{8}$")


def attempted(
    record: ObservedRecord, seq: int, paths: Sequence[str] = (), *, is_stored: bool = True
) -> list[Attempted]:
    """`paths` are those of the sent fields that are wanted."""
    is_exact = not is_stored and record.count is None  # Repeats are folded before they are stored.
    requests, test = requests_of(record), record.test or ""
    if record.kind in ("nav", "read"):  # The page load of a `nav` is no write, though a form it sent is.
        requests = [request for request in requests if request.method not in ("", "GET")]
    elif not requests:
        order = record.timestamp, seq, 0
        return [Attempted(record.action, record.verdict, order, is_exact=is_exact, test=test)]
    return [
        Attempted(
            record.action,
            request.verdict or record.verdict,
            ((request.attempts[-1].started_at if request.attempts else "") or record.timestamp, seq, index),
            tuple(targets_of(request)),
            request.operation or "",
            record.times,
            request.http_status,
            sent_calls(request, paths, record.times) if paths else (),
            is_exact,
            request.reason == Reason.KEPT.code or (len(requests) == 1 and record.was_read_back),
            test,
        )
        for index, request in enumerate(requests)
    ]


def culprits(record: ObservedRecord, writes: list[Attempted]) -> list[Attempted]:
    """What an excuse must cover: each request that went wrong, and the step if none is its reason."""
    wrong = [write for write in writes if write.verdict != Verdict.LANDED]
    if wrong and any(request.reason in (None, record.reason) for request in requests_of(record)):
        return wrong
    return [*wrong, Attempted(record.action, record.verdict, writes[0].order, test=writes[0].test)]


def operation_pattern(name: str) -> str:
    """A Next.js action has a new id in each build."""
    return text_pattern(_BUILD_HASH.sub("*", name))


def can_be_superseded(record: ObservedRecord) -> bool:
    return isinstance(record, WriteRecord | BackgroundRecord | UnjudgedRecord)


def redacts(text: str) -> bool:
    from truefact.log.redact import is_redacted

    return is_redacted(text)
