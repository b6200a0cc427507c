"""From a log's writes and the apps' own truth to a verdict per case, and the measures."""

import json
from collections.abc import Iterable
from datetime import datetime
from pathlib import Path

from msgspec import Struct

from bench.apps.case import Case, matches

UNSEEN = "unseen"
HIDDEN = "hidden"

# Each measure: the truths it is taken over, and the verdicts that count.
MEASURES = {
    "failures caught": ({"did-not-land"}, {"did-not-land"}),
    "failures called landed or unseen": ({"did-not-land"}, {"landed", UNSEEN}),
    "hidden failures landed or unseen": ({HIDDEN}, {"landed", UNSEEN}),
    "good writes confirmed": ({"landed"}, {"landed"}),
    "false alarms": ({"landed", "no-write"}, {"did-not-land"}),
    "phantom writes": ({"no-write"}, {"landed"}),
}


class Write(Struct, frozen=True):
    began: float
    method: str
    url: str
    verdict: str
    reason: str = ""


class Scored(Struct, frozen=True):
    case: Case
    verdict: str
    reasons: tuple[str, ...]

    @property
    def right(self) -> bool:
        return self.verdict == (UNSEEN if self.case.truth == "no-write" else self.case.truth)


def last_words(log: Path) -> list[Write]:
    records = [
        record for record in map(json.loads, log.read_bytes().splitlines()) if record["kind"] == "write"
    ]
    superseded = {record.get("supersedes") for record in records}
    return [
        Write(
            datetime.fromisoformat(record["timestamp"]).timestamp(),
            record["evidence"]["network"]["method"],
            record["evidence"]["network"]["url"],
            record["verdict"],
            record["reason"],
        )
        for record in records
        if record["seq"] not in superseded
    ]


def score(cases: Iterable[Case], writes: list[Write]) -> list[Scored]:
    """A case takes the worst verdict among the writes that began in its window and match it."""
    scored = []
    for case in cases:
        own = [
            w for w in writes if _during(case, w) and matches(case.method, case.url_contains, w.method, w.url)
        ]
        verdicts = {write.verdict for write in own}
        worst = next((v for v in ("did-not-land", "inconclusive", "landed") if v in verdicts), UNSEEN)
        scored.append(Scored(case, worst, tuple(dict.fromkeys(w.reason for w in own if w.verdict == worst))))
    return scored


def stray_failures(cases: list[Case], writes: list[Write]) -> list[Write]:
    """Failures reported while nothing was meant to fail. Most have no truth, but a user would see them."""
    failing = [case for case in cases if case.truth == "did-not-land"]
    return [w for w in writes if w.verdict == "did-not-land" and not any(_during(c, w) for c in failing)]


def measure(name: str, scored: Iterable[Scored]) -> tuple[int, int]:
    truths, counted = MEASURES[name]
    verdicts = [one.verdict for one in scored if (HIDDEN if one.case.hidden else one.case.truth) in truths]
    return sum(verdict in counted for verdict in verdicts), len(verdicts)


def _during(case: Case, write: Write) -> bool:
    # The log keeps milliseconds, and the browser's clock is read apart from the harness's.
    return case.t0 - 0.01 <= write.began <= case.t1
