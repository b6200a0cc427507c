"""Score `truefact watch` on real apps, beside the status-only rule on the same traffic."""

import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import click

from bench.apps import GROUPS, HELD_OUT_APPS, SCORED_APPS
from bench.corpus import recordings
from bench.corpus.report import report, report_layout, report_measures
from bench.corpus.runs import Run, replayed, replayed_under, unwatched, watched
from bench.corpus.scrub import scrub
from bench.corpus.split.compare import compare
from bench.corpus.split.layouts import SPLIT, TRACKER_ONLY, Layout, layouts_for
from truefact.base.errors import TrueFactError


@click.command(help=__doc__)
@click.argument("apps", nargs=-1, type=click.Choice(SCORED_APPS + HELD_OUT_APPS), metavar="[APP]...")
@click.option("--recorded", is_flag=True, help="Replay the recordings instead of running the apps.")
@click.option("--record", is_flag=True, help="Renew the recordings from this run.")
@click.option("--record-only", is_flag=True, help="Renew the recordings, and judge nothing.")
@click.option(
    "--split/--no-split",
    default=True,
    help="Run again with the API on other origins and a tracker on the page.",
)
def main(apps: tuple[str, ...], recorded: bool, record: bool, record_only: bool, split: bool) -> None:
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
        kept = [app for app in apps if recordings.capture_path(app).exists()]
        with ThreadPoolExecutor(2) as pool:
            runs = dict(zip(kept, pool.map(replayed, kept), strict=True))
    else:
        runs = {app: run for app in apps if (run := _live_and_replayed(app, record))}
    groups = {title: group for title, group in GROUPS.items() if runs.keys() & group}
    for title, group in groups.items():
        report(title, {app: runs[app] for app in group if app in runs})
    if len(groups) > 1:
        report_measures("All apps", runs)
    missing = [app for app in apps if app not in runs]
    if split:
        missing += _split(runs, recorded)
    if missing:
        sys.exit(f"Not in these figures, because they did not run: {', '.join(missing)}")


def _record(app: str) -> None:
    run = unwatched(app)
    recordings.save(app, scrub(run.traffic), run.cases)
    for case in run.cases:
        click.echo(f"{app} {case.case:44}truth: {case.truth}{' (hidden)' * case.hidden}")


def _split(plain: dict[str, Run], recorded: bool) -> list[str]:
    """Reports on each layout, and gives the names of the runs that failed."""
    missing = []
    layouts = {app: layouts_for(run.cases, run.traffic) for app, run in plain.items()}
    for layout in (*SPLIT, TRACKER_ONLY):
        apps = [app for app in plain if layout in layouts[app]]
        if recorded:
            with ThreadPoolExecutor(2) as pool:
                runs = list(pool.map(replayed_under, apps, [layout] * len(apps)))
        else:
            runs = [_live(app, layout) for app in apps]
        compared = {app: compare(plain[app], run) for app, run in zip(apps, runs, strict=True) if run}
        if compared:
            report_layout(layout.name, compared)
        missing += [f"{app} ({layout.name})" for app in apps if app not in compared]
    return missing


def _live(app: str, layout: Layout | None = None) -> Run | None:
    from playwright.sync_api import Error as PlaywrightError

    click.echo(f"running {app}, {layout.name}" if layout else f"running {app}", err=True)
    try:
        return watched(app, layout)
    except (TrueFactError, AssertionError, PlaywrightError) as error:
        click.echo(f"{app}: {error}", err=True)
        return None


def _live_and_replayed(app: str, record: bool) -> Run | None:
    if not (run := _live(app)):
        return None
    with tempfile.TemporaryDirectory() as scratch:
        folder = recordings.FOLDER if record else Path(scratch)
        recordings.save(app, scrub(run.traffic), run.cases, folder)
        again = replayed(app, folder).scored
    for live, replay in zip(run.scored, again, strict=True):
        if live.verdict != replay.verdict:
            click.echo(f"{app} {live.case.case}: {live.verdict} live, {replay.verdict} replayed", err=True)
    return run


if __name__ == "__main__":
    main()
