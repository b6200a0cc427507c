"""A survey as JSON, and that JSON as text."""

from collections import Counter
from collections.abc import Iterator

import msgspec

from truefact.base.printable import counted, printable
from truefact.log.records import Json
from truefact.reports.fleet.survey import Survey
from truefact_rules.base.verdict import Verdict
from truefact_rules.base.wilson import rate_text, wilson_bounds

_VERDICTS = [verdict.value for verdict in Verdict]


def json_report(survey: Survey, by: str | None, since: str) -> Json:
    total = survey.total
    sent: Counter[str] = Counter()
    failed: Counter[str] = Counter()
    repeated: Counter[str] = Counter()
    reasons: Counter[tuple[str, str]] = Counter()
    for write, number in total.writes.items():
        sent[write.endpoint] += number
        if write.verdict == Verdict.DID_NOT_LAND:
            failed[write.endpoint] += number
        if write.verdict != Verdict.LANDED:
            reasons[write.verdict, write.reason] += number
        if write.duplicate:
            repeated[write.endpoint] += number

    def endpoints(counts: Counter[str]) -> list[Json]:
        ranked = sorted(counts, key=lambda name: (-counts[name], sent[name], name))
        return [{"endpoint": name, **_rate(counts[name], sent[name])} for name in ranked]

    noted = sorted(total.noted, key=lambda run: (run.verdict != Verdict.DID_NOT_LAND, run.log, run.line))
    claims = Counter(run.claim for run in noted)
    groups = sorted({group for group, _ in total.runs}) if by else []
    if by == "endpoint":
        groups.sort(key=lambda name: (-failed[name], -sent[name]))
    return {
        "logs": survey.logs,
        **_counts(survey, None),
        "corrected": total.corrected,
        "since": since or None,
        "by": by,
        "groups": [{"group": group, **_counts(survey, group)} for group in groups],
        "endpoints": endpoints(failed),
        "reasons": [
            {"reason": reason, "verdict": verdict, **_rate(reasons[verdict, reason], sent.total())}
            for verdict, reason in sorted(reasons, key=lambda key: (key[0], -reasons[key], key[1]))
        ],
        "duplicates": {**_rate(repeated.total(), sent.total()), "endpoints": endpoints(repeated)},
        "claimedSuccess": {
            kind: _rate(claims[kind], total.claims) for kind in ("contradicted", "unconfirmed")
        },
        "notJudged": msgspec.to_builtins(total.not_judged),
        "background": {
            **_rate(total.background[Verdict.DID_NOT_LAND], total.background.total()),
            "endpoints": [
                {"endpoint": name, "count": calls} for name, calls in total.background_failures.most_common()
            ],
        },
        "needsReview": msgspec.to_builtins(noted),
        "skipped": [{"log": log, "problem": problem} for log, problem in survey.skipped.items()],
    }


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
    yield from _table(
        ["Endpoints that fail most", "did not land"],
        [[row["endpoint"], _text(row)] for row in report["endpoints"]],
        top,
    )
    for verdict, title in zip(
        _VERDICTS[1:], ("Why writes did not land", "Why writes were inconclusive"), strict=True
    ):
        rows = [
            [row["reason"] or "(none given)", _text(row)]
            for row in report["reasons"]
            if row["verdict"] == verdict
        ]
        yield from _table([title, "of all writes"], rows, top)
    duplicates = report["duplicates"]
    yield from _table(
        ["Possible duplicates", _text(duplicates)],
        [[row["endpoint"], _text(row)] for row in duplicates["endpoints"]],
        top,
    )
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


def _counts(survey: Survey, only_group: str | None) -> Json:
    counts: Json = {}
    for noun, counter in (("run", survey.total.runs), ("write", survey.total.verdicts)):
        groups = {group for group, _ in counter} if only_group is None else {only_group}
        numbers = {verdict: sum(counter[group, verdict] for group in groups) for verdict in _VERDICTS}
        if noun == "run" and only_group is None:  # A run may be in several groups.
            numbers = {verdict: survey.total.whole_runs[verdict] for verdict in _VERDICTS}
        counts[f"{noun}s"] = whole = sum(numbers.values())
        counts[f"{noun}Verdicts"] = {verdict: _rate(number, whole) for verdict, number in numbers.items()}
    return counts


def _rate(count: int, whole: int) -> Json:
    low, high = wilson_bounds(count, whole)
    return {"count": count, "of": whole, "rate": count / whole if whole else None, "low": low, "high": high}


def _text(rate: Json) -> str:
    return rate_text(rate["count"], rate["of"])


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
