"""The evidence that many dialects find, so that each is worded once."""

from collections.abc import Iterable, Sequence

from truefact_rules.base.evidence import Evidence, Seen, Side
from truefact_rules.dialects.interface import Reading
from truefact_rules.web.messages import message_in
from truefact_rules.web.names import is_named_as_read, operation_name

CONFIRMED = Evidence(Seen.PROTOCOL_SUCCESS)
ACCEPTED = Evidence(Seen.STATUS_OK)


def failed(detail: str, error: object = None) -> Evidence:
    """`detail` is our wording. The server's is looked for in `error`."""
    return Evidence(Seen.PROTOCOL_ERROR, detail, message_in(error))


def doubt(detail: str, error: object = None) -> Evidence:
    """Something in the reply may mean failure, so nothing that the page says can make it landed."""
    return Evidence(Seen.REPLY_HINTS_FAILURE, detail, message_in(error))


def unclear(detail: str, error: object = None) -> Evidence:
    """The reply does not tell, so the page may."""
    return Evidence(Seen.REPLY_UNCLEAR, detail, message_in(error))


def unreadable(detail: str) -> Evidence:
    return Evidence(Seen.REPLY_UNREADABLE, detail)


def by_inner_status(status: int, error: object = None) -> Evidence:
    """For an HTTP status that travels inside a reply."""
    if status == 202:
        return Evidence(Seen.PENDING, "status 202 inside the reply")
    if status < 200 or status == 207 or 300 <= status < 400:
        return doubt(f"status {status} inside the reply", error)
    if status < 400:
        return CONFIRMED
    return Evidence(status_evidence(status), f"status {status} inside the reply", message_in(error))


def status_evidence(status: int) -> Seen:
    """For a 4xx or 5xx."""
    if status < 500:
        return Seen.STATUS_DENIED if status in (401, 403) else Seen.STATUS_REJECTED
    return Seen.STATUS_UNAVAILABLE if status in (501, 503) else Seen.STATUS_SERVER_ERROR


def one(found: Evidence | None) -> Reading | None:
    return None if found is None else Reading(items=(found,))


def as_one(items: Iterable[Evidence]) -> Evidence:
    """One piece for a call with several writes."""
    pieces = list(items)
    refused = [each for each in pieces if each.side is Side.FAILURE]
    if refused and len(refused) < len(pieces):
        return Evidence(Seen.PARTLY_FAILED, f"{len(refused)} of {len(pieces)} items", refused[0].message)
    return next((each for each in pieces if each.side is not Side.SUCCESS), pieces[0] if pieces else ACCEPTED)


def batch_name(names: Sequence[str]) -> str | None:
    """Where reads and writes are sent alike, a batch is named for its writes, if it has any."""
    return operation_name([name for name in names if not is_named_as_read(name)] or names)


def without_reads(calls: Sequence[tuple[str, Evidence]]) -> list[Evidence]:
    """The items of such a batch's writes. A failure under a reading name beside them only casts doubt."""
    writes = [found for name, found in calls if not is_named_as_read(name)]
    reads = [found for name, found in calls if is_named_as_read(name)]
    failure = next((read for read in reads if read.side is Side.FAILURE), None)
    if failure and writes and all(write.side is Side.SUCCESS for write in writes):
        return [*writes, doubt("another call in the batch failed", failure.message)]
    return writes or reads
