"""Score `truefact watch` on real apps, beside the status-only rule on the same traffic."""

import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import click

from bench.accuracy import recordings
from bench.accuracy.runs import Run, replayed, unwatched, watched
from bench.accuracy.score import MEASURES, measure, score, stray_failures
from bench.accuracy.scrub import scrub
from bench.accuracy.status_only import judge_by_status
from bench.apps import GROUPS, HELD_OUT_APPS, SCORED_APPS
from truefact.errors import TrueFactError
from truefact_rules.wilson import rate_text


@click.command(help=__doc__)
@click.argument("apps", nargs=-1, type=click.Choice(SCORED_APPS + HELD_OUT_APPS), metavar="[APP]...")
@click.option("--recorded", is_flag=True, help="Replay the recordings instead of running the apps.")
@click.option("--record", is_flag=True, help="Renew the recordings from this run.")
@click.option("--record-only", is_flag=True, help="Renew the recordings, and judge nothing.")
def main(apps: tuple[str, ...], recorded: bool, record: bool, record_only: bool) -> None:
    if recorded and (record or record_only):
        raise click.UsageError("Recording needs the live apps, so it cannot go with --recorded.")
    apps = apps or SCORED_APPS
    if record_only:
        for app in apps:
            _record(app)
        return
    if held_out := [app for app in apps if app in HELD_OUT_APPS]:
        raise click.UsageError(
            f"{', '.join(held_out)}: held out. Use --record-only, or list the batch in SCORED_BATCHES."
        )
    if recorded:
        apps = tuple(app for app in apps if recordings.capture_path(app).exists())
        with ThreadPoolExecutor(2) as pool:
            runs = dict(zip(apps, pool.map(replayed, apps), strict=True))
    else:
        runs = {app: run for app in apps if (run := _live(app, record))}
    for title, group in GROUPS.items():
        if present := {app: runs[app] for app in group if app in runs}:
            _report(title, present)
    if missing := [app for app in apps if app not in runs]:
        sys.exit(f"Not in these figures, because they did not run: {', '.join(missing)}")


def _record(app: str) -> None:
    run = unwatched(app)
    recordings.save(app, scrub(run.traffic), run.cases)
    for case in run.cases:
        click.echo(f"{app} {case.case:44}truth: {case.truth}{' (hidden)' * case.hidden}")


def _live(app: str, record: bool) -> Run | None:
    from playwright.sync_api import Error as PlaywrightError

    click.echo(f"running {app}", err=True)
    try:
        run = watched(app)
    except (TrueFactError, AssertionError, PlaywrightError) as error:
        click.echo(f"{app}: {error}", err=True)
        return None
    with tempfile.TemporaryDirectory() as scratch:
        folder = recordings.FOLDER if record else Path(scratch)
        recordings.save(app, scrub(run.traffic), run.cases, folder)
        again = score(run.cases, replayed(app, folder).writes)
    for live, replay in zip(score(run.cases, run.writes), again, strict=True):
        if live.verdict != replay.verdict:
            click.echo(f"{app} {live.case.case}: {live.verdict} live, {replay.verdict} replayed", err=True)
    return run


def _report(title: str, runs: dict[str, Run]) -> None:
    ours = [one for run in runs.values() for one in score(run.cases, run.writes)]
    baseline = [one for run in runs.values() for one in score(run.cases, judge_by_status(run.traffic))]
    click.echo(f"{title}, {len(ours)} cases: {', '.join(runs)}\n")
    click.echo(f"  {'x/n (rate, 95% Wilson bounds)':34}{'truefact':30}status only")
    for name in MEASURES:
        click.echo(f"  {name:34}{rate_text(*measure(name, ours)):30}{rate_text(*measure(name, baseline))}")
    click.echo()
    for one in ours:
        if not one.right:
            label = f"{one.case.app} {one.case.case}"
            click.echo(
                f"  {label:48}{one.case.truth:13}called {one.verdict} {' '.join(one.reasons)}".rstrip()
            )
    for app, run in runs.items():
        for write in stray_failures(run.cases, run.writes):
            click.echo(
                f"  {app}: did-not-land outside any failing case: {write.method} {write.url} {write.reason}"
            )
    click.echo()


if __name__ == "__main__":
    main()
