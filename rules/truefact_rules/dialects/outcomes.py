"""The few judgements that dialects give, so that each is worded once."""

from collections.abc import Iterable

from truefact_rules.base.verdict import Judgement, Reason, Verdict
from truefact_rules.dialects.interface import Reading
from truefact_rules.web.messages import message_in

CONFIRMED = Judgement(Reason.CONFIRMED)
ACCEPTED = Judgement(Reason.ACCEPTED)


def failed(detail: str, error: object = None) -> Judgement:
    """`detail` is our wording. The server's is looked for in `error`."""
    return Judgement(Reason.ERROR_REPLY, detail, message_in(error))


def unclear(detail: str, error: object = None) -> Judgement:
    return Judgement(Reason.UNCLEAR_REPLY, detail, message_in(error))


def unreadable(detail: str) -> Judgement:
    return Judgement(Reason.UNREADABLE_REPLY, detail)


def by_inner_status(status: int, error: object = None) -> Judgement:
    """For an HTTP status that travels inside a reply."""
    if status == 202:
        return Judgement(Reason.AWAITING_COMPLETION, "status 202 inside the reply")
    if status < 200 or status == 207 or 300 <= status < 400:
        return unclear(f"status {status} inside the reply", error)
    if status < 400:
        return CONFIRMED
    return Judgement(reason_for(status), f"status {status} inside the reply", message_in(error))


def reason_for(status: int) -> Reason:
    """For a 4xx or 5xx."""
    if status < 500:
        return Reason.DENIED if status in (401, 403) else Reason.REJECTED
    return Reason.UNAVAILABLE if status in (501, 503) else Reason.SERVER_ERROR


def one(judgement: Judgement | None) -> Reading | None:
    return None if judgement is None else Reading(items=(judgement,))


def as_one(judgements: Iterable[Judgement]) -> Judgement:
    """One judgement for a call with several writes, where the interface has room for only one."""
    by_verdict = {judgement.verdict: judgement for judgement in reversed(list(judgements))}
    failure = by_verdict.get(Verdict.DID_NOT_LAND)
    if failure and Verdict.LANDED in by_verdict:
        return Judgement(Reason.PARTLY_FAILED, failure.detail, failure.message)
    return by_verdict.get(Verdict.INCONCLUSIVE) or failure or by_verdict.get(Verdict.LANDED, ACCEPTED)
