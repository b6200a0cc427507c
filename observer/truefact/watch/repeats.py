"""Records that each stand for any number of like requests, so that a chatty page leaves a small log.

The first of a kind is stored at once. Later ones are counted, and a record that supersedes it carries the
count each time that has grown tenfold, and before the seal.
"""

from collections.abc import Callable, Hashable
from dataclasses import dataclass

from msgspec.structs import replace

from truefact.log.records import ObservedRecord, timestamp
from truefact_rules.traffic.outputs import Finding

_GROWTH = 10


@dataclass(slots=True, eq=False)
class Series:
    record: ObservedRecord
    count: int = 1
    latest: float | None = None
    stored_count: int = 0
    seq: int | None = None


class Repeats:
    """The caller bounds the number of keys."""

    def __init__(self, append: Callable[[ObservedRecord, Finding | None], ObservedRecord]) -> None:
        self._append = append
        self._series: dict[Hashable, Series] = {}

    def count(self, key: Hashable, began: float, *, at_once: bool = False) -> Series | None:
        """None if nothing like it has been seen."""
        series = self._series.get(key)
        if series is None or not series.count:
            return None
        series.count, series.latest = series.count + 1, began
        if at_once or series.count >= _GROWTH * series.stored_count:
            self.store(series)
        return series

    def begin(
        self, key: Hashable, record: ObservedRecord, finding: Finding, supersedes: int | None = None
    ) -> Series:
        if (earlier := self._series.get(key)) and earlier.count != earlier.stored_count:
            self.store(earlier)
        series = self._series[key] = Series(record, seq=supersedes)
        self.store(series, finding)
        return series

    def withdraw(self, series: Series, superseded: int | None) -> None:
        """One of its requests has a new record, which supersedes the one numbered `superseded`."""
        series.count -= 1
        if superseded is not None and superseded == series.seq:
            series.stored_count = series.count
        elif series.count < series.stored_count:
            self.store(series)

    def flush(self) -> None:
        for series in self._series.values():
            if series.count != series.stored_count:
                self.store(series)

    def store(self, series: Series, finding: Finding | None = None) -> None:
        until = None if series.latest is None else timestamp(series.latest)
        record = replace(series.record, count=series.count, until=until, supersedes=series.seq)
        if (seq := self._append(record, finding).seq) is not None:
            series.seq = seq
        series.stored_count = series.count
