"""Protocols that send reads and writes alike, and may put both in one request."""

from collections.abc import Iterable, Sequence

from truefact_rules.base.verdict import Judgement, Reason, Verdict
from truefact_rules.dialects.envelope import judge_result
from truefact_rules.dialects.outcomes import CONFIRMED
from truefact_rules.web.names import background_by_name, is_named_as_read, operation_name


def batch_name(names: Iterable[str]) -> str | None:
    """A batch is named for its writes, if it has any."""
    meant = [name for name in names if not background_by_name(name)]
    return operation_name([name for name in meant if not is_named_as_read(name)] or meant)


def judge_return(value: object, sent: object, name: str) -> Judgement:
    """For a call that its protocol reports as a success. To `exists`, false is an answer."""
    return CONFIRMED if value is False and is_named_as_read(name) else judge_result(value, sent, name)


def without_reads(calls: Sequence[tuple[str, Judgement]]) -> list[Judgement]:
    """The judgements of a batch's writes. A failure under a reading name beside them only casts doubt."""
    meant = [(name, judgement) for name, judgement in calls if not background_by_name(name)]
    writes = [judgement for name, judgement in meant if not is_named_as_read(name)]
    reads = [judgement for name, judgement in meant if is_named_as_read(name)]
    failure = next((read for read in reads if read.verdict is Verdict.DID_NOT_LAND), None)
    if failure and writes and all(write.verdict is Verdict.LANDED for write in writes):
        return [*writes, Judgement(Reason.FAILED_READ, "another call in the batch", failure.message)]
    return writes or reads
