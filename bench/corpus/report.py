"""The corpus's figures, and each case that is not right."""

from collections import Counter

import click

from bench.corpus import store
from bench.corpus.case import within_quota
from bench.corpus.run import Run
from bench.corpus.score import MEASURES, Scored, measure
from truefact.base.printable import printable
from truefact_rules.base.wilson import rate_text


def report_measures(title: str, runs: list[Run]) -> None:
    every_case = [one.case for run in runs for one in run.scored]
    cases, over_quota = within_quota(every_case)
    counted = set(cases)
    ours = [one for run in runs for one in run.scored if one.case in counted]
    by_status = [one for run in runs for one in run.by_status if one.case in counted]
    truths = Counter("sign-in" if one.case.signs_in and one.truth == "landed" else one.truth for one in ours)
    left_out = over_quota + sum(store.left_out(run.source).total() for run in runs)
    click.echo(f"{title}: {len(ours):,} cases on {len({case.app for case in every_case})} apps")
    click.echo(
        f"  {truths['landed']} good writes, {truths['sign-in']} good sign-ins,"
        f" {truths['did-not-land']} failures, {truths['hidden']} hidden failures,"
        f" {truths['no-write']} with no write; {left_out} more left out\n"
    )
    click.echo(f"  {'x/n (rate, 95% Wilson bounds)':36}{'TrueFact':32}status only")
    for name in MEASURES:
        click.echo(f"  {name:36}{rate_text(*measure(name, ours)):32}{rate_text(*measure(name, by_status))}")
    uncounted = [one for run in runs for one in run.scored if one.case not in counted]
    strays = sum(len(run.strays) for run in runs) + measure("false alarms", uncounted)[0]
    click.echo(f"  {'false alarms outside those cases':36}{strays}")
    click.echo(f"  {'gaps':36}{sum(run.gaps for run in runs)}\n")


def report_wrong(runs: list[Run]) -> None:
    for run in runs:
        for one in run.scored:
            if not one.right:
                click.echo(printable(f"{run.source} {one.case.case}: {_mistake(one)}", 400))
        for write in run.strays:
            click.echo(printable(f"{run.source}: no case, {write.method} {write.url} {write.reason}", 400))


def _mistake(one: Scored) -> str:
    beside = f" (beside {', '.join(one.asides)})" if one.asides else ""
    return f"truth {one.truth}, called {one.called}{beside}"
