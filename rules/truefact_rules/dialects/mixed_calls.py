"""Protocols that send reads and writes alike, and may put both in one request."""

from collections.abc import Iterable, Sequence

from truefact_rules.base.evidence import Evidence, Seen, Side
from truefact_rules.dialects.envelope import judge_result
from truefact_rules.dialects.outcomes import CONFIRMED
from truefact_rules.web.names import background_by_name, is_named_as_read, operation_name


def batch_name(names: Iterable[str]) -> str | None:
    """A batch is named for its writes, if it has any."""
    meant = [name for name in names if not background_by_name(name)]
    return operation_name([name for name in meant if not is_named_as_read(name)] or meant)


def judge_return(value: object, sent: object, name: str) -> Evidence:
    """For a call that its protocol reports as a success. To `exists`, false is an answer."""
    return CONFIRMED if value is False and is_named_as_read(name) else judge_result(value, sent, name)


def without_reads(calls: Sequence[tuple[str, Evidence]]) -> list[Evidence]:
    """The items of a batch's writes. A failure under a reading name beside them only casts doubt."""
    meant = [(name, found) for name, found in calls if not background_by_name(name)]
    writes = [found for name, found in meant if not is_named_as_read(name)]
    reads = [found for name, found in meant if is_named_as_read(name)]
    failure = next((read for read in reads if read.side is Side.FAILURE), None)
    if failure and writes and all(write.side is Side.SUCCESS for write in writes):
        return [*writes, Evidence(Seen.REPLY_HINTS_FAILURE, "another call in the batch", failure.message)]
    return writes or reads
