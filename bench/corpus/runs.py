"""Running the real `truefact` command over one app: live, or on its recording."""

import signal
import subprocess
import sys
import tempfile
from contextlib import nullcontext
from pathlib import Path

from msgspec import Struct

from bench.apps.browser import chromium
from bench.apps.install import environment
from bench.corpus import recordings
from bench.corpus.case import Case
from bench.corpus.recorder import recording
from bench.corpus.score import Aside, Scored, Write, asides, last_words, score
from bench.corpus.split import proxy
from bench.corpus.split.layouts import Layout
from bench.corpus.split.rewrite import rewritten
from truefact.base.errors import TrueFactError

_TRUEFACT = sys.executable, "-m", "truefact"


class Run(Struct, frozen=True):
    cases: list[Case]
    traffic: list[dict]
    writes: list[Write]
    asides: list[Aside]

    @property
    def scored(self) -> list[Scored]:
        return score(self.cases, self.writes, self.asides)

    @property
    def gaps(self) -> int:
        return sum(one.kind == "gap" for one in self.asides)


def watched(app: str, layout: Layout | None = None) -> Run:
    from bench.apps.harness import run_cases  # Recordings are scored without Playwright.

    with (
        tempfile.TemporaryDirectory() as folder,
        proxy.front(layout) if layout else nullcontext() as front,
        chromium(front) as port,
        recording(port) as traffic,
    ):
        log = Path(folder, "log.jsonl")
        with _start(folder, "watch", "--port", str(port), "--jsonl", str(log)) as watch:
            try:
                if not any("watching" in line for line in watch.stderr):
                    raise TrueFactError("`truefact watch` did not attach", "Run `truefact doctor`.")
                cases = run_cases(app, port, front=front)
            finally:
                watch.send_signal(signal.SIGINT)
            _finish(watch)
        return Run(cases, traffic, last_words(log), asides(log))


def unwatched(app: str) -> Run:
    """Traffic and truth alone: TrueFact is not started."""
    from bench.apps.harness import run_cases

    with chromium() as port, recording(port) as traffic:
        cases = run_cases(app, port)
    return Run(cases, traffic, [], [])


def replayed(app: str, source: Path = recordings.FOLDER) -> Run:
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder, "log.jsonl")
        _finish(_start(folder, "replay", str(recordings.capture_path(app, source)), "--jsonl", str(log)))
        cases, traffic = recordings.read_cases(app, source), recordings.read_lines(app, source)
        return Run(cases, traffic, last_words(log), asides(log))


def replayed_under(app: str, layout: Layout) -> Run:
    with tempfile.TemporaryDirectory() as folder:
        lines = rewritten(recordings.read_lines(app), layout)
        recordings.save(app, lines, recordings.read_cases(app), Path(folder))
        return replayed(app, Path(folder))


def _start(folder: str, *arguments: str) -> subprocess.Popen:
    """In an empty folder, so that no truefact.toml changes the rules."""
    return subprocess.Popen(
        [*_TRUEFACT, *arguments],
        cwd=folder,
        env=environment(),
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
    )


def _finish(process: subprocess.Popen) -> None:
    remarks = process.communicate(timeout=120)[1]
    if process.returncode not in (0, 1) or "Traceback" in remarks:
        raise TrueFactError(f"truefact ended with status {process.returncode}", remarks)
