"""From a log's writes and the apps' own truth to a verdict per case, and the measures."""

import json
from collections.abc import Iterable, Sequence
from datetime import datetime
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from bench.corpus.case import Case, matches

UNSEEN = "unseen"
HIDDEN = "hidden"
_WORST_FIRST = "did-not-land", "inconclusive", "landed"
# The log keeps milliseconds, and the browser's clock is read apart from the harness's.
_SKEW = 0.05

# Each measure: the truths it is taken over, and the verdicts that count.
MEASURES = {
    "false alarms": ({"landed", "no-write"}, {"did-not-land"}),
    "failures called landed or unseen": ({"did-not-land"}, {"landed", UNSEEN}),
    "hidden failures landed or unseen": ({HIDDEN}, {"landed", UNSEEN}),
    "failures called did-not-land": ({"did-not-land"}, {"did-not-land"}),
    "good writes called landed": ({"landed"}, {"landed"}),
    "phantom writes": ({"no-write"}, set(_WORST_FIRST)),
}


class Write(Struct, frozen=True):
    began: float
    method: str
    url: str
    verdict: str
    reason: str = ""
    stages: tuple["Write", ...] = ()
    """Each record of this write in turn, timed by its latest attempt."""
    is_corrected: bool = False


class Aside(Struct, frozen=True):
    """A gap or a `background` record. Neither is a verdict on a write, and neither is silence."""

    kind: str
    began: float
    until: float
    reason: str


class Scored(Struct, frozen=True):
    case: Case
    verdict: str
    reasons: tuple[str, ...]
    asides: tuple[str, ...] = ()

    @property
    def truth(self) -> str:
        return HIDDEN if self.case.hidden else self.case.truth

    @property
    def called(self) -> str:
        return " ".join((self.verdict, *self.reasons))

    @property
    def right(self) -> bool:
        return self.verdict == (UNSEEN if self.case.truth == "no-write" else self.case.truth)


def last_words(log: Path) -> list[Write]:
    writes: dict[int, Write] = {}
    for record in _records(log):
        before = writes.pop(record.get("supersedes"), None)
        if record["kind"] == "write":
            network = record["evidence"].get("network") or {}
            method, url = network.get("method", ""), network.get("url", "")
            write = Write(_seconds(record["timestamp"]), method, url, record["verdict"], record["reason"])
            starts = [_seconds(attempt["startedAt"]) for attempt in network.get("attempts", ())]
            stage = replace(write, began=max(starts, default=write.began))
            writes[record["seq"]] = replace(write, stages=(*(before.stages if before else ()), stage))
        for seq in writes.keys() & {record.get("corrects"), *record.get("alsoCorrects", ())}:
            writes[seq] = replace(writes[seq], is_corrected=True)
    return list(writes.values())


def asides(log: Path) -> list[Aside]:
    return [
        Aside(
            record["kind"],
            _seconds(record["timestamp"]),
            _seconds(record.get("until") or record["timestamp"]),
            record["reason"],
        )
        for record in _standing(log, "gap", "background")
    ]


def _records(log: Path) -> list[dict]:
    return [json.loads(line) for line in log.read_bytes().splitlines()]


def _standing(log: Path, *kinds: str) -> list[dict]:
    records = _records(log)
    superseded = {record.get("supersedes") for record in records}
    return [record for record in records if record["kind"] in kinds and record["seq"] not in superseded]


def _seconds(timestamp: str) -> float:
    return datetime.fromisoformat(timestamp).timestamp()


def score(cases: Sequence[Case], writes: list[Write], beside: Sequence[Aside] = ()) -> list[Scored]:
    """A case takes the worst verdict among its own writes that began in its window."""
    writes = [part for write in writes for part in _per_case(write, cases)]
    scored = []
    for case in (case for case in cases if case.truth != "unclear"):
        own = [write for write in writes if _during(case, write) and _is_own(case, write)]
        verdicts = {write.verdict for write in own}
        worst = next((verdict for verdict in _WORST_FIRST if verdict in verdicts), UNSEEN)
        reasons = dict.fromkeys(write.reason for write in own if write.verdict == worst)
        said = dict.fromkeys(
            f"{one.kind} {one.reason}"
            for one in beside
            if one.began <= case.t1 and one.until >= case.t0 - _SKEW
        )
        scored.append(Scored(case, worst, tuple(reasons), tuple(said)))
    return scored


def _per_case(write: Write, cases: Sequence[Case]) -> list[Write]:
    """A case that repeats an earlier one's request is logged as its retry. Each keeps what was said of it."""
    if len(write.stages) < 2:
        return [write]
    last = {
        case: stage
        for stage in write.stages
        for case in cases
        if case.truth != "no-write" and _during(case, stage) and _is_own(case, stage)
    }
    return list(last.values()) if len(last) > 1 else [write]


def _is_own(case: Case, write: Write) -> bool:
    """Where nothing was to be written, any write is a phantom. One read from the page alone has no URL."""
    if case.truth == "no-write" or not write.url:
        return True
    return matches(case.method, case.url_contains, write.method, write.url)


def stray_failures(cases: list[Case], writes: list[Write]) -> list[Write]:
    """False alarms that no case counts: failures of no case's own write, while nothing was meant to fail.

    A refusal that the app went on from, as when it first asks for a password, is corrected and fails no run.
    """

    def is_accounted_for(write: Write) -> bool:
        return any(
            _during(case, stage) and (case.truth in ("did-not-land", "unclear") or _is_own(case, stage))
            for stage in (write, *write.stages)
            for case in cases
        )

    failures = (write for write in writes if write.verdict == "did-not-land" and not write.is_corrected)
    return [write for write in failures if not is_accounted_for(write)]


def measure(name: str, scored: Iterable[Scored]) -> tuple[int, int]:
    truths, counted = MEASURES[name]
    verdicts = [one.verdict for one in scored if one.truth in truths]
    return sum(verdict in counted for verdict in verdicts), len(verdicts)


def _during(case: Case, write: Write) -> bool:
    """A no-write case may begin just after a sign-in, which is not its own."""
    return case.t0 - (0 if case.truth == "no-write" else _SKEW) <= write.began <= case.t1
