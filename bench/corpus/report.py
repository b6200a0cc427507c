"""The benchmark's figures, and each case that is not right."""

import click

from bench.corpus.runs import Run
from bench.corpus.score import HIDDEN, MEASURES, UNSEEN, Scored, measure, score, stray_failures
from bench.corpus.split.compare import Comparison
from bench.corpus.status_only import judge_by_status
from truefact_rules.base.wilson import rate_text


def report(title: str, runs: dict[str, Run]) -> None:
    report_measures(title, runs)
    for one in (one for run in runs.values() for one in run.scored):
        if not one.right:
            truth = HIDDEN if one.case.hidden else one.case.truth
            click.echo(f"  {_label(one):48}{truth:13}called {_called(one)}")
    for app, run in runs.items():
        for write in stray_failures(run.cases, run.writes):
            click.echo(
                f"  {app}: did-not-land outside any failing case: {write.method} {write.url} {write.reason}"
            )
    click.echo()


def report_measures(title: str, runs: dict[str, Run]) -> None:
    ours = [one for run in runs.values() for one in run.scored]
    baseline = [one for run in runs.values() for one in score(run.cases, judge_by_status(run.traffic))]
    click.echo(f"{title}, {len(ours)} cases: {', '.join(runs)}\n")
    click.echo(f"  {'x/n (rate, 95% Wilson bounds)':34}{'truefact':30}status only")
    for name in MEASURES:
        click.echo(f"  {name:34}{rate_text(*measure(name, ours)):30}{rate_text(*measure(name, baseline))}")
    click.echo(f"  {'gaps':34}{sum(run.gaps for run in runs.values())}\n")


def report_layout(name: str, apps: dict[str, Comparison]) -> None:
    cases, changed = sum(one.cases for one in apps.values()), sum(len(one.changed) for one in apps.values())
    click.echo(f"Split origin, {name}: {', '.join(apps)}\n")
    click.echo(f"  {'same verdict':34}{rate_text(cases - changed, cases)}")
    click.echo(f"  {'false alarms':34}{sum(len(one.false_alarms) for one in apps.values())}")
    click.echo(
        f"  {'tracker calls taken for writes':34}{sum(len(one.tracker_writes) for one in apps.values())}"
    )
    click.echo(f"  {'more gaps':34}{sum(one.added_gaps for one in apps.values())}\n")
    for app, comparison in apps.items():
        for old, new in comparison.changed:
            truths = f"; its truth changed to {new.case.truth}" if old.case.truth != new.case.truth else ""
            click.echo(f"  {_label(new):48}{old.verdict} became {_called(new)}{truths}")
        for write in comparison.false_alarms:
            click.echo(f"  {app}: false alarm: {write.method} {write.url} {write.reason}")
    click.echo()


def _label(one: Scored) -> str:
    return f"{one.case.app} {one.case.case}"


def _called(one: Scored) -> str:
    called = " ".join((one.verdict, *one.reasons))
    if not one.asides:
        return called
    return f"{called} ({'not silent' if one.verdict == UNSEEN else 'with'}: {', '.join(one.asides)})"
