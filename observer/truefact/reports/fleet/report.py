"""A survey as JSON, and that JSON as text."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from truefact.base.printable import counted, printable
from truefact.log.records import Json
from truefact.reports.fleet.rollup import Rollup, Write
from truefact.reports.fleet.survey import Survey
from truefact.reports.runs import worst
from truefact_rules.base.verdict import Verdict
from truefact_rules.base.wilson import rate_text, wilson_bounds

OWN_GROUPINGS = ("day", "endpoint", "test")
_VERDICTS = [verdict.value for verdict in Verdict]


def json_report(survey: Survey, by: str | None, since: str) -> Json:
    runs = survey.runs
    writes: Counter[Write] = Counter()
    calls: Counter[tuple[str, str]] = Counter()
    for run in runs:
        writes.update(run.writes)
        calls.update(run.background)
    sent, failed, repeated, verdicts = (Counter[str]() for _ in range(4))
    reasons: Counter[tuple[str, str]] = Counter()
    for write, number in writes.items():
        sent[write.endpoint] += number
        verdicts[write.verdict] += number
        failed[write.endpoint] += number * (write.verdict == Verdict.DID_NOT_LAND)
        repeated[write.endpoint] += number * write.is_duplicate
        if write.verdict != Verdict.LANDED:
            reasons[write.verdict, write.reason] += number

    def endpoints(counts: Counter[str]) -> list[Json]:
        ranked = sorted(+counts, key=lambda name: (-counts[name], sent[name], name))
        return [{"endpoint": name, **_rate(counts[name], sent[name])} for name in ranked]

    review = sorted(
        filter(None, map(_review, runs)),
        key=lambda run: (run["verdict"] != Verdict.DID_NOT_LAND, run["log"], run["line"]),
    )
    claims, claimed = Counter(run["claim"] for run in review), sum(bool(_claimed(run)) for run in runs)
    groups = _groups(runs, by) if by else []
    if by == "endpoint":
        groups.sort(key=lambda each: (-failed[each["group"]], -sent[each["group"]]))
    failed_calls = {name: n for (name, verdict), n in calls.most_common() if verdict == Verdict.DID_NOT_LAND}
    return {
        "logs": survey.logs,
        **_counts(Counter(run.totals.verdict for run in runs), verdicts),
        "corrected": sum(number for write, number in writes.items() if write.is_corrected),
        "since": since or None,
        "by": by,
        "groups": groups,
        "endpoints": endpoints(failed),
        "reasons": [
            {"reason": reason, "verdict": verdict, **_rate(reasons[verdict, reason], sent.total())}
            for verdict, reason in sorted(reasons, key=lambda key: (key[0], -reasons[key], key[1]))
        ],
        "duplicates": {**_rate(repeated.total(), sent.total()), "endpoints": endpoints(repeated)},
        "claimedSuccess": {kind: _rate(claims[kind], claimed) for kind in ("contradicted", "unconfirmed")},
        "notJudged": [each for run in runs for each in run.not_judged],
        "background": {
            **_rate(sum(failed_calls.values()), calls.total()),
            "endpoints": [{"endpoint": name, "count": number} for name, number in failed_calls.items()],
        },
        "needsReview": review,
        "skipped": [{"log": log, "problem": problem} for log, problem in survey.skipped.items()],
    }


def _groups(runs: list[Rollup], by: str) -> list[Json]:
    """Where writes are grouped, a run is in each group that it wrote in, with the verdict of those writes."""
    of_runs, of_writes = defaultdict[str, Counter[str]](Counter), defaultdict[str, Counter[str]](Counter)
    for run in runs:
        own = str((run.started[:10] if by == "day" else run.actor.get(by)) or "(none)")
        outcomes: defaultdict[str, set[str]] = defaultdict(set)
        for write, number in run.writes.items():
            group = (write.endpoint if by == "endpoint" else write.test) or own
            of_writes[group][write.verdict] += number
            outcomes[group].add(write.outcome)
        if by != "endpoint" and outcomes.keys() <= {own}:
            outcomes = defaultdict(set, {own: {run.totals.verdict}})
        for group, seen in outcomes.items():
            of_runs[group][worst(seen)] += 1
    return [{"group": group, **_counts(of_runs[group], of_writes[group])} for group in sorted(of_runs)]


def _claimed(run: Rollup) -> set[str]:
    """The verdicts on what the agent called a success: the run if it spoke of that, else its steps."""
    if run.final_claim is not None:
        return {run.totals.verdict} if run.final_claim else set()
    return {write.outcome for write in run.writes if write.is_claimed}


def _review(run: Rollup) -> Json | None:
    totals, not_judged, claimed = run.totals, len(run.not_judged), _claimed(run)
    failed, unsure = totals[Verdict.DID_NOT_LAND] - totals["corrected"], totals[Verdict.INCONCLUSIVE]
    duplicates = sum(number for write, number in run.writes.items() if write.is_duplicate)
    doubts = {
        f"{failed:,} did-not-land": failed,
        "a failed write's record is missing": totals["lostFailure"],
        f"{unsure:,} inconclusive": unsure,
        counted(duplicates, "possible duplicate"): duplicates,
        f"{counted(not_judged, 'failed write')} not judged": not_judged,
        counted(totals["gaps"] - not_judged, "gap"): totals["gaps"] - not_judged,
        "no seal": totals["open"],
        "no writes": not totals.writes,
    }
    why = ", ".join(doubt for doubt, holds in doubts.items() if holds)
    claim = (
        {"did-not-land": "contradicted", "inconclusive": "unconfirmed"}.get(worst(claimed))
        if claimed
        else None
    )
    place = {"log": run.log, "line": run.line, "run": run.run, "started": run.started}
    return place | {"verdict": totals.verdict, "why": why, "claim": claim} if why else None


def text_lines(report: Json, top: int) -> Iterator[str]:
    runs, writes = counted(report["runs"], "run"), counted(report["writes"], "write")
    logs = counted(report["logs"], "log") + (f" since {report['since'][:19]}Z" if report["since"] else "")
    yield f"{runs} and {writes} in {logs}. Rates are x/n with 95% Wilson bounds."
    yield from _table(
        ["Verdict", "runs", "writes"],
        [
            [name, _text(report["runVerdicts"][name]), _text(report["writeVerdicts"][name])]
            for name in _VERDICTS
        ],
    )
    if report["corrected"]:
        yield f"  {counted(report['corrected'], 'failed write')} corrected by a later one"
    yield from _table(
        [f"By {report['by']}", "runs that landed", "writes that did not land", "writes inconclusive"],
        [
            [group["group"], _text(group["runVerdicts"]["landed"])]
            + [_text(group["writeVerdicts"][name]) for name in _VERDICTS[1:]]
            for group in report["groups"]
        ],
        top if report["by"] == "endpoint" else None,
    )
    yield from _table(["Endpoints that fail most", "did not land"], _endpoint_rows(report), top)
    for verdict, words in (("did-not-land", "did not land"), ("inconclusive", "were inconclusive")):
        reasons = (row for row in report["reasons"] if row["verdict"] == verdict)
        rows = [[row["reason"] or "(none given)", _text(row)] for row in reasons]
        yield from _table([f"Why writes {words}", "of all writes"], rows, top)
    duplicates = report["duplicates"]
    yield from _table(["Possible duplicates", _text(duplicates)], _endpoint_rows(duplicates), top)
    yield from _table(
        [f"Writes that failed out of scope, and were not judged: {len(report['notJudged']):,}"],
        [[f"{row['log']}:{row['line']}", row["why"]] for row in report["notJudged"]],
        top,
    )
    background = report["background"]
    yield from _table(
        ["Background calls that failed", _text(background)],
        [[row["endpoint"], f"{row['count']:,}"] for row in background["endpoints"]],
        top,
    )
    review = report["needsReview"]
    for claim, words in (("contradicted", "it did not land"), ("unconfirmed", "nothing confirms it")):
        title = f"The agent claimed success, and {words}: {_text(report['claimedSuccess'][claim])}"
        yield from _table([title], [_run_row(run) for run in review if run["claim"] == claim], top)
    title = f"Runs that need review: {len(review):,} of {report['runs']:,}"
    yield from _table([title], [_run_row(run) for run in review], top)
    yield from _table(["Not counted"], [[row["log"], row["problem"]] for row in report["skipped"]])


def _counts(runs: Counter[str], writes: Counter[str]) -> Json:
    counts: Json = {}
    for noun, numbers in (("run", runs), ("write", writes)):
        counts[f"{noun}s"] = numbers.total()
        counts[f"{noun}Verdicts"] = {each: _rate(numbers[each], numbers.total()) for each in _VERDICTS}
    return counts


def _rate(count: int, whole: int) -> Json:
    low, high = wilson_bounds(count, whole)
    return {"count": count, "of": whole, "rate": count / whole if whole else None, "low": low, "high": high}


def _text(rate: Json) -> str:
    return rate_text(rate["count"], rate["of"])


def _endpoint_rows(holder: Json) -> list[list[str]]:
    return [[row["endpoint"], _text(row)] for row in holder["endpoints"]]


def _run_row(run: Json) -> list[str]:
    return [f"{run['log']}:{run['line']}", run["started"][:16].replace("T", " "), run["why"]]


def _table(header: list[str], rows: list[list[str]], top: int | None = None) -> Iterator[str]:
    """A header of one cell is a title over all columns."""
    if not rows:
        return
    body = [["  " + printable(first), *map(printable, rest)] for first, *rest in rows[:top]]
    header = [printable(cell) for cell in header]
    measured = [header, *body] if len(header) > 1 else body
    widths = [min(70, max(map(len, column))) for column in zip(*measured, strict=True)]
    yield ""
    for row in (header, *body):
        yield "  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=False)).rstrip()
    if len(rows) > len(body):
        yield f"  and {len(rows) - len(body):,} more; --top or --json shows them"
