"""Replay the corpus offline, print its figures, and list each verdict that differs from the baseline.

A SOURCE is a name such as `explored/trac`, or a kind such as `suite`. The default is all that are scored.
"""

import sys
from pathlib import Path

import click

from bench.corpus import baseline, store
from bench.corpus.evidence import report_evidence
from bench.corpus.report import report_measures, report_wrong
from bench.corpus.run import Run, run_all
from bench.corpus.split.layouts import LAYOUTS

_LOGS = Path(__file__).resolve().parents[2] / ".cache" / "corpus-logs"


@click.command(help=__doc__)
@click.argument("chosen", nargs=-1, metavar="[SOURCE]...")
@click.option("--wrong", is_flag=True, help="List each case whose verdict is not its truth.")
@click.option("--update", is_flag=True, help="Take these verdicts as the baseline.")
@click.option(
    "--set-aside", is_flag=True, help="Score the sources that are set aside. Their first sight is once."
)
@click.option(
    "--split", type=click.Choice(LAYOUTS), help="Move the API to another origin, and add a tracker."
)
def main(chosen: tuple[str, ...], wrong: bool, update: bool, set_aside: bool, split: str | None) -> None:
    if update and (split or set_aside):
        raise click.UsageError("The baseline holds only the scored sources, as they were recorded.")
    recordings = {source: store.recordings(source) for source in _sources(chosen, set_aside)}
    missing = [source for source, paths in recordings.items() if not paths]
    runs = run_all(
        {source: paths for source, paths in recordings.items() if paths}, _LOGS, LAYOUTS.get(split)
    )
    _report(runs)
    report_evidence(runs, _LOGS)
    if wrong:
        report_wrong(runs)
    if missing:
        click.echo(f"Not in these figures, for want of their recordings: {' '.join(missing)}")
        click.echo("To record one: .venv/bin/python -m bench.corpus.record SOURCE")
    if update:
        baseline.update(runs)
    before = baseline.read()
    changes = [] if set_aside else [each for run in runs for each in _changes(run, before)]
    click.echo("\n".join([f"Verdicts that differ from the baseline: {len(changes)}", *changes]))
    click.echo(f"The logs are in {_LOGS}")
    sys.exit(bool(changes) or not runs)


def _sources(chosen: tuple[str, ...], set_aside: bool) -> list[str]:
    known = [source for source in store.sources() if (source in store.SET_ASIDE) == set_aside]
    named = {name: [each for each in known if name in (each, each.partition("/")[0])] for name in chosen}
    if unknown := [name for name, found in named.items() if not found]:
        raise click.UsageError(f"No such source: {' '.join(unknown)}. There are: {' '.join(known)}")
    return [source for found in named.values() for source in found] or known


def _changes(run: Run, before: dict[str, baseline.Verdicts]) -> list[str]:
    if run.source not in before:
        return [f"{run.source}: not in the baseline"]
    return baseline.differences(run, before[run.source])


def _report(runs: list[Run]) -> None:
    """Planted bugs are counted apart, since we chose how many there are."""
    groups = {
        "The corpus": [run for run in runs if not run.source.startswith("planted/")],
        "Of those, the apps' scripted cases": [run for run in runs if run.source.startswith("scripted/")],
        "Planted losses and their healthy twins": [run for run in runs if run.source.startswith("planted/")],
    }
    shown: list[list[Run]] = []
    for title, group in groups.items():
        if group and group not in shown:
            report_measures(title, group)
            shown.append(group)


if __name__ == "__main__":
    main()
