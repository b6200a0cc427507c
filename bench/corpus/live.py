"""Checking the instrument: `truefact watch` runs beside the recorder, and the replay must agree with it."""

import signal
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import click

from bench.apps.install import environment
from bench.corpus.recorder import Recorder
from bench.corpus.replay import replay
from bench.corpus.score import last_words, score
from bench.corpus.store import Source, raw_lines
from truefact.base.errors import TrueFactError


@contextmanager
def watching(cdp_port: int, log: Path) -> Iterator[None]:
    """In the log's folder, so that no truefact.toml changes the rules."""
    command = [sys.executable, "-m", "truefact", "watch", "--port", str(cdp_port), "--jsonl", log.name]
    with subprocess.Popen(
        command,
        cwd=log.parent,
        env=environment(),
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
    ) as watch:
        try:
            if not any("watching" in line for line in watch.stderr):
                raise TrueFactError("`truefact watch` did not attach", "Run `truefact doctor`.")
            yield
        finally:
            watch.send_signal(signal.SIGINT)
            watch.communicate(timeout=120)


class _WatchedSource(Source):
    @contextmanager
    def recording(self, cdp_port: int) -> Iterator[Recorder]:
        with super().recording(cdp_port) as recorder, watching(cdp_port, self.folder / "live.jsonl"):
            yield recorder


def compare_with_watch(name: str, record: Callable[[Source], None]) -> None:
    with tempfile.TemporaryDirectory() as folder:
        source, replayed = _WatchedSource(name, Path(folder)), Path(folder, "replayed.jsonl")
        record(source)
        for recording in sorted(source.folder.glob("*.gz")):
            replay(raw_lines(recording), replayed)
        live, again = (
            score(source.cases, last_words(log)) for log in (source.folder / "live.jsonl", replayed)
        )
    differing = [(one, other) for one, other in zip(live, again, strict=True) if one != other]
    click.echo(f"{name}: {len(live) - len(differing)} of {len(live)} cases have the same verdict and reason")
    for one, other in differing:
        click.echo(f"  {one.case.case}: live {one.called}, replayed {other.called}")
