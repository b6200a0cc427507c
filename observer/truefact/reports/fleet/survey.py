"""Reading many logs, on all cores when there is enough to read."""

import os
import sys
import time
from collections.abc import Iterable, Iterator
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
    for path, rollup in _with_progress(_rollups(paths, roll_up), len(paths)):
        if rollup.problem:
            skipped[path] = rollup.problem
        elif rollup.head in by_head:
            copies[path] = by_head[rollup.head]
        else:
            by_head[rollup.head] = path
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


def _with_progress(rollups: Iterable[tuple[str, LogRollup]], total: int) -> Iterator[tuple[str, LogRollup]]:
    """One line that rewrites itself in a terminal; elsewhere a line now and then."""
    in_terminal = sys.stderr.isatty()
    shown_at, text = time.monotonic(), ""

    def show(done: int) -> None:
        nonlocal shown_at, text
        shown_at, text = time.monotonic(), f"read {done:,} of {total:,} logs"
        click.echo(f"\r{text}" if in_terminal else text, err=True, nl=not in_terminal)

    if in_terminal:
        show(0)
    for done, result in enumerate(rollups, 1):
        if time.monotonic() - shown_at > (0.1 if in_terminal else 2):
            show(done)
        yield result
    if in_terminal:
        click.echo(f"\r{' ' * len(text)}\r", err=True, nl=False)
