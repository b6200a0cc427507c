"""What each record does to those before it: to a run's counts, and to the failures that still stand.

A failure stands until a record supersedes it or a landed write corrects it. A write that failed out of scope
stands for good, since nothing is known of what became of it. The page's own calls never stand.
"""

from collections.abc import Callable, Iterable

from msgspec import Struct

from truefact.log.records import (
    NOT_JUDGED,
    BackgroundRecord,
    GapRecord,
    LogRecord,
    ObservedRecord,
    UnjudgedRecord,
    WriteRecord,
)
from truefact_rules.base.tally import Tally
from truefact_rules.base.verdict import Verdict

STANDING_MARKS = (b'"did-not-land"', b'"supersedes"', b'"corrects"', f'"{NOT_JUDGED}"'.encode())
"""A line with none of these changes nothing that stands."""
_MAX_KEPT = 1000


def count(tally: Tally, seq: int | None, record: LogRecord) -> None:
    if type(record) is WriteRecord:
        corrected = record.corrected_seqs if record.corrects is not None or record.also_corrects else ()
        tally.add(seq, record.verdict, record.supersedes, corrected, was_read_back=record.was_read_back)
    elif isinstance(record, BackgroundRecord | UnjudgedRecord):
        verdict = record.verdict if isinstance(record, BackgroundRecord) else None
        tally.add_aside(seq, verdict, record.times, record.supersedes)
    elif isinstance(record, GapRecord):
        tally.gaps += 1


class Failure(Struct):
    """One that is not `judged` failed out of scope. `told` and `objected` say what the model has heard."""

    seq: int | None
    text: str
    told: bool = False
    objected: bool = False
    judged: bool = True
    corrected_by: int | None = None


class Standing:
    """For all that speaks to a model: the hook, the adapters and MCP."""

    def __init__(self, kept: Iterable[Failure] = ()) -> None:
        self._kept = {_key(failure.seq): failure for failure in kept}

    @property
    def kept(self) -> list[Failure]:
        """All that is needed to go on later."""
        return list(self._kept.values())

    @property
    def failures(self) -> list[Failure]:
        return [failure for failure in self.kept if failure.corrected_by is None]

    def take(self, record: LogRecord, describe: Callable[[ObservedRecord], str]) -> list[int]:
        """Gives the `seq` of each failure that this record corrects."""
        seq, superseded = record.seq, record.supersedes
        if isinstance(record, GapRecord) and record.not_judged:
            self._keep(Failure(seq, describe(record), judged=False))
        if not isinstance(record, WriteRecord | BackgroundRecord):
            return []
        replaced = self._kept.pop(superseded, None)
        if isinstance(record, BackgroundRecord):
            for failure in self._kept.values() if superseded is not None else ():
                if failure.corrected_by == superseded:  # What was no write has put nothing right.
                    failure.corrected_by = None
        elif record.verdict is Verdict.DID_NOT_LAND:
            self._keep(Failure(seq, describe(record), objected=bool(replaced and replaced.objected)))
        elif record.verdict is Verdict.LANDED:
            corrected = [each for each in record.corrected_seqs if each in self._kept]
            for each in corrected:
                self._kept[each].corrected_by = -1 if seq is None else seq
            return corrected
        return []

    def to_tell(self) -> list[Failure]:
        due = [failure for failure in self.failures if not failure.told]
        for failure in due:
            failure.told = True
        return due

    def to_object_to(self) -> list[Failure]:
        """Each is grounds for objecting once, so that one beyond mending never traps the agent."""
        due = [failure for failure in self.failures if not failure.objected]
        for failure in due:
            failure.told = failure.objected = True
        return due

    def start_new_log(self) -> None:
        """The failures stand, but a new log's numbers do not refer to them."""
        self._kept = {object(): failure for failure in self.failures}
        for failure in self._kept.values():
            failure.seq = None

    def _keep(self, failure: Failure) -> None:
        self._kept[_key(failure.seq)] = failure
        if len(self._kept) > _MAX_KEPT:
            corrected = (key for key, each in self._kept.items() if each.corrected_by is not None)
            del self._kept[next(corrected, next(iter(self._kept)))]


def _key(seq: int | None) -> object:
    return object() if seq is None else seq
