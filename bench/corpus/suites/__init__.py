"""Other projects' browser tests as a source of truth. Each file in this folder defines one `SUITE`."""

import pkgutil
from importlib import import_module

from bench.corpus.store import Source
from bench.corpus.suites.runner.labelling import label
from bench.corpus.suites.runner.run import run_suite
from bench.corpus.suites.runner.suite import Suite
from bench.corpus.suites.runner.traffic import read_results, read_traffic

NAMES = sorted(
    module.name.replace("_", "-")
    for module in pkgutil.iter_modules(__path__)
    if not module.ispkg and module.name != "__main__"
)


def suite_named(name: str) -> Suite:
    return import_module(f"{__name__}.{name.replace('-', '_')}").SUITE


def record(name: str, source: Source) -> None:
    suite = suite_named(name)
    run_suite(name, suite, source)
    labels = label(suite, read_results(source.folder), read_traffic(source.folder))
    source.cases += labels.cases
    source.left_out += labels.left_out
