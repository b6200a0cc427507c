"""Replaying sources and scoring them, a recording to each core."""

import json
import shutil
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import msgspec

from bench.corpus import store
from bench.corpus.replay import replay
from bench.corpus.score import Aside, Scored, Write, asides, last_words, score, stray_failures
from bench.corpus.split.layouts import Layout
from bench.corpus.split.rewrite import rewritten
from bench.corpus.status_only import judge_by_status


class Run(msgspec.Struct, frozen=True):
    source: str
    scored: list[Scored]
    by_status: list[Scored]
    strays: list[Write]
    gaps: int


class _Judged(msgspec.Struct, frozen=True):
    writes: list[Write]
    asides: list[Aside]
    by_status: list[Write]


def run_all(recordings: dict[str, list[Path]], logs: Path, layout: Layout | None = None) -> list[Run]:
    """Each source's logs are left in its folder under `logs`."""
    jobs = [(source, path) for source, paths in recordings.items() for path in paths]
    jobs.sort(key=lambda job: -job[1].stat().st_size)  # So that no long one is left for last.
    for source in recordings:
        shutil.rmtree(logs / source, ignore_errors=True)
    with ProcessPoolExecutor() as pool:
        judged = dict(zip(jobs, pool.map(partial(_judge, logs, layout), jobs), strict=True))
    return [_scored(source, [judged[source, path] for path in paths]) for source, paths in recordings.items()]


def run_one(source: str, paths: Sequence[Path], logs: Path, layout: Layout | None = None) -> Run:
    return _scored(source, [_judge(logs, layout, (source, path)) for path in paths])


def _judge(logs: Path, layout: Layout | None, job: tuple[str, Path]) -> _Judged:
    source, path = job
    lines, log = store.raw_lines(path), logs / source / f"{path.name.partition('.')[0]}.jsonl"
    if layout:
        lines = list(map(msgspec.json.encode, rewritten(list(map(json.loads, lines)), layout)))
    log.parent.mkdir(parents=True, exist_ok=True)
    replay(lines, log, keep_messages=True)
    return _Judged(last_words(log), asides(log), judge_by_status(lines))


def _scored(source: str, parts: list[_Judged]) -> Run:
    cases = store.read_cases(source)
    writes = [write for part in parts for write in part.writes]
    beside = [aside for part in parts for aside in part.asides]
    by_status = score(cases, [write for part in parts for write in part.by_status])
    gaps = sum(aside.kind == "gap" for aside in beside)
    return Run(source, score(cases, writes, beside), by_status, stray_failures(cases, writes), gaps)
