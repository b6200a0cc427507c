"""The committed verdict of each case, so that a change to the rules shows what it does."""

from collections import Counter
from pathlib import Path
from urllib.parse import urlsplit

from bench.corpus.run import Run

FILE = Path(__file__).with_name("baseline.tsv")

Verdicts = dict[str, tuple[str, str]]
"""The truth and the verdict, by case."""


def verdicts_of(run: Run) -> Verdicts:
    verdicts = {" ".join(one.case.case.split()): (one.truth, one.verdict) for one in run.scored}
    counts = Counter[str]()
    for write in run.strays:
        name = f"(no case) {write.method} {urlsplit(write.url).path}"
        counts[name] += 1
        verdicts[f"{name} #{counts[name]}"] = "none", write.verdict
    return verdicts


def read() -> dict[str, Verdicts]:
    baseline: dict[str, Verdicts] = {}
    for line in FILE.read_text(encoding="utf-8").splitlines():
        source, case, truth, verdict = line.split("\t")
        baseline.setdefault(source, {})[case] = truth, verdict
    return baseline


def update(runs: list[Run]) -> None:
    """Sources that were not run keep their rows."""
    baseline = read() | {run.source: verdicts_of(run) for run in runs}
    rows = ((source, case, *row) for source, cases in baseline.items() for case, row in cases.items())
    FILE.write_text("".join("\t".join(row) + "\n" for row in sorted(rows)), encoding="utf-8")


def differences(run: Run, before: Verdicts) -> list[str]:
    now, absent = verdicts_of(run), ("none", "absent")
    return [
        f"{run.source} {case}: truth {(now.get(case) or before[case])[0]},"
        f" was {before.get(case, absent)[1]}, now {now.get(case, absent)[1]}"
        for case in dict.fromkeys([*before, *now])
        if before.get(case) != now.get(case)
    ]
