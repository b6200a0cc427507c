"""What a layout changed, against the same app on one origin with no tracker."""

from msgspec import Struct

from bench.corpus.runs import Run
from bench.corpus.score import Scored, Write, stray_failures
from bench.corpus.split.layouts import TRACKER_HOST


class Comparison(Struct, frozen=True):
    cases: int
    changed: list[tuple[Scored, Scored]]
    """Each as it was before and after."""
    false_alarms: list[Write]
    """Failures outside any failing case, and every failure of the tracker's."""
    tracker_writes: list[Write]
    added_gaps: int


def compare(plain: Run, split: Run) -> Comparison:
    pairs = list(zip(plain.scored, split.scored, strict=True))
    trackers = [write for write in split.writes if f"//{TRACKER_HOST}/" in write.url]
    accused = [write for write in trackers if write.verdict == "did-not-land"]
    return Comparison(
        len(pairs),
        [(old, new) for old, new in pairs if (old.verdict, old.case.truth) != (new.verdict, new.case.truth)],
        list(dict.fromkeys(stray_failures(split.cases, split.writes) + accused)),
        trackers,
        max(0, split.gaps - plain.gaps),
    )
