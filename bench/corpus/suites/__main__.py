"""Label a suite's recordings again, after a change to the lists in its file."""

from collections import Counter

import click

from bench.corpus.store import RECORDINGS, save_labels
from bench.corpus.suites import NAMES, suite_named
from bench.corpus.suites.runner.labelling import label
from bench.corpus.suites.runner.traffic import Request, Result, read_results, read_traffic
from truefact.base.printable import printable


@click.command(help=__doc__)
@click.argument("name", type=click.Choice(NAMES))
@click.option("--show", is_flag=True, help="List each test with its requests and their replies.")
def main(name: str, show: bool) -> None:
    folder = RECORDINGS / "suite" / name
    if not folder.exists():
        raise click.UsageError(f"Record it first: python -m bench.corpus.record suite/{name}")
    results, requests = read_results(folder), read_traffic(folder)
    labels = label(suite_named(name), results, requests)
    save_labels(f"suite/{name}", labels.cases, labels.left_out)
    if show:
        for result in results:
            _show(result, requests)
    for test in labels.to_read:
        click.echo(f"Read this test, and list it as negative, unclear or healthy: {printable(test)}")
    click.echo(f"tests: {dict(Counter(result.outcome for result in results))}")
    click.echo(f"cases, before the quota: {dict(Counter(case.truth for case in labels.cases))}")
    click.echo(f"left out: {dict(labels.left_out)}")


def _show(result: Result, requests: list[Request]) -> None:
    click.echo(f"{result.outcome} {printable(result.name)}")
    for request in requests:
        if request.method != "GET" and result.holds(request):
            click.echo(f"    {request.status} {request.text[:160]!r} -> {request.reply[:120]!r}")


if __name__ == "__main__":
    main()
