"""python -m bench.page_truth [ladder] [apps] [speed]"""

import sys
from fnmatch import fnmatch

import click

import truefact
from bench.page_truth import overhead, score
from bench.page_truth.apps import APPS, run_app
from bench.page_truth.climb import WAYS, Result, climb
from fixtures.ladder import RUNGS
from fixtures.ladder.site import Ladder
from truefact.base.errors import TrueFactError

_PARTS = ("ladder", "apps", "speed")


@click.command()
@click.argument("parts", nargs=-1, type=click.Choice(_PARTS))
@click.option("--way", "ways", multiple=True, type=click.Choice(list(WAYS)), help="Climb only in this way.")
@click.option("--only", multiple=True, metavar="PATTERN", help="Only rungs, groups or apps of this name.")
@click.option("--verbose", "-v", is_flag=True, help="Print every step.")
def main(parts: tuple[str, ...], ways: tuple[str, ...], only: tuple[str, ...], verbose: bool) -> None:
    """Score page truth, and exit 1 if it misses a target. Rates come with 95% Wilson bounds."""

    def is_chosen(*names: str) -> bool:
        return not only or any(fnmatch(name, pattern) for name in names for pattern in only)

    def shown(result: Result) -> Result:
        if verbose:
            truth = "stored" if result.landed else "-"
            print(
                f"{result.name:<40}{truth:<8}{result.verdict:<14}{result.reason:<20}{result.why}", flush=True
            )
        return result

    parts, passed = parts or _PARTS, True
    if "ladder" in parts:
        rungs = [rung for rung in RUNGS.values() if is_chosen(rung.name, rung.group)]
        with Ladder() as ladder, truefact.launch() as tr:
            for way in ways or WAYS:
                results = [shown(climb(tr, tr.page, ladder, rung, way)) for rung in rungs]
                print(score.summary(f"Ladder, {len(rungs)} pages: {WAYS[way]}", results), flush=True)
                passed &= score.meets_targets(results)
    if "apps" in parts:
        results, ran = [], []
        for name in filter(is_chosen, APPS):
            try:
                results += map(shown, run_app(name))
                ran.append(name)
            except TrueFactError as error:
                print(f"{name} was not run: {error}", file=sys.stderr)
                passed = False
        print(score.summary(f"Real apps: {', '.join(ran)}", results), flush=True)
        passed &= score.meets_targets(results)
    if "speed" in parts:
        print("Time added to a step, on a page of 2,000 elements")
        with Ladder() as ladder, truefact.launch() as tr:
            for kind, (typical, first) in overhead.measure(tr, tr.page, ladder).items():
                print(f"  {kind:<28}median {typical:.0f} ms, first time {first:.0f} ms")
                passed &= typical < score.MOST_ADDED_MS
    sys.exit(not passed)


if __name__ == "__main__":
    main()
