"""Record sources of the corpus anew, one at a time, such as `scripted/trac` or `suite/nbclassic`."""

from collections import Counter
from functools import partial
from importlib import import_module

import click

from bench.corpus.live import compare_with_watch
from bench.corpus.store import renewing

_MODULES = {"scripted": "scripted", "explored": "explorer", "suite": "suites", "planted": "planted"}


@click.command(help=__doc__)
@click.argument("sources", nargs=-1, required=True, metavar="KIND/NAME...")
@click.option("--beside-watch", is_flag=True, help="Keep nothing, and compare a live watch with the replay.")
def main(sources: tuple[str, ...], beside_watch: bool) -> None:
    for source_name in sources:
        kind, _, name = source_name.partition("/")
        if kind not in _MODULES:
            raise click.UsageError(f"{source_name}: the kind must be one of {', '.join(_MODULES)}.")
        module = import_module(f"bench.corpus.{_MODULES[kind]}")
        if name not in module.NAMES:
            raise click.UsageError(f"{source_name}: the name must be one of {', '.join(module.NAMES)}.")
        if beside_watch:
            compare_with_watch(source_name, partial(module.record, name))
            continue
        with renewing(source_name) as source:
            module.record(name, source)
        truths = Counter(case.truth for case in source.cases)
        click.echo(
            f"{source_name}: {', '.join(f'{count} {truth}' for truth, count in sorted(truths.items()))}"
        )


if __name__ == "__main__":
    main()
