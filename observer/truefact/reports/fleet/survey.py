"""Reading many logs, on all cores when there is enough to read."""

import os
import sys
from collections.abc import Iterator
from functools import partial

import click
from msgspec import Struct

from truefact.reports.fleet.rollup import LogRollup, Rollup, roll_up_log

_BYTES_BEFORE_WORKERS = 2 << 20


class Survey(Struct, frozen=True):
    """`skipped` maps a log to what is wrong with it, and `copies` to the log that it repeats."""

    runs: list[Rollup]
    logs: int
    skipped: dict[str, str]
    copies: dict[str, str]


def survey(paths: list[str], by: str | None, since: str, public_key: str | None) -> Survey:
    runs: dict[object, Rollup] = {}
    skipped: dict[str, str] = {}
    copies: dict[str, str] = {}
    by_head: dict[str, str] = {}
    roll_up = partial(roll_up_log, by_test=by == "test", since=since, public_key=public_key)
    rollups, is_hidden = _rollups(paths, roll_up), not sys.stderr.isatty()
    with click.progressbar(rollups, len(paths), "Reading logs", hidden=is_hidden, file=sys.stderr) as read:
        for path, rollup in read:
            if rollup.problem:
                skipped[path] = rollup.problem
            elif by_head.setdefault(rollup.head, path) != path:
                copies[path] = by_head[rollup.head]
            else:
                for run in rollup.runs:
                    if (first := runs.setdefault(run.suite or object(), run)) is not run:
                        first.join(run)
    return Survey(list(runs.values()), len(by_head), skipped, copies)


def _rollups(paths: list[str], roll_up: partial[LogRollup]) -> Iterator[tuple[str, LogRollup]]:
    sizes = {path: os.path.getsize(path) for path in paths if path != "-" and os.path.isfile(path)}
    # A log that outweighs all the others would leave every core but one idle, so it is split instead.
    whole = sum(sizes.values())
    shared_out = {path: size for path, size in sizes.items() if size * 2 <= whole}
    if sum(shared_out.values()) > _BYTES_BEFORE_WORKERS:
        from truefact.base.workers import on_all_cores

        yield from on_all_cores(roll_up, shared_out)
        paths = [path for path in paths if path not in shared_out]
    for path in paths:
        yield path, roll_up(path, parallel=True)
