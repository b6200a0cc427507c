"""Where the corpus lives. A source, such as `explored/trac`, is one file of labels and its recordings.

Labels are committed. Recordings are in the user's cache, and a few, scrubbed, are in fixtures/ as well.
"""

import fcntl
import gzip
import itertools
import json
import lzma
import os
import shutil
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

import msgspec

from bench.apps.install import CACHE
from bench.corpus.case import Case, within_quota
from bench.corpus.recorder import Recorder, recording

LABELS = Path(__file__).with_name("labels")
RECORDINGS = CACHE / "corpus"
COMMITTED = Path(__file__).resolve().parents[2] / "fixtures" / "corpus"

# Recorded and labelled, but not scored, so that a change of the rules can meet them at first sight.
SET_ASIDE: set[str] = set()


class _Header(msgspec.Struct):
    """The first line of a file of labels."""

    recordings: list[str]
    left_out: dict[str, int]


class Source:
    def __init__(self, name: str, folder: Path) -> None:
        self.name, self.folder = name, folder
        self.cases: list[Case] = []
        self.left_out: Counter[str] = Counter()
        self._browsers = 0

    def recording(self, cdp_port: int) -> AbstractContextManager[Recorder]:
        # The folder's name is new each time, which ties these labels to these recordings.
        self._browsers += 1
        name = f"{self.folder.name.removeprefix('.')}-{self._browsers:03}.cdp.jsonl.gz"
        return recording(cdp_port, self.folder / name)


@contextmanager
def renewing(name: str) -> Iterator[Source]:
    """What was there is replaced only if the block ends without an error."""
    folder = RECORDINGS / name
    folder.parent.mkdir(parents=True, exist_ok=True)
    source = Source(name, Path(tempfile.mkdtemp(prefix=".", dir=folder.parent)))
    try:
        with _turn():
            yield source
        shutil.rmtree(folder, ignore_errors=True)
        source.folder.rename(folder)
        save_labels(name, source.cases, source.left_out)
    finally:
        shutil.rmtree(source.folder, ignore_errors=True)


@contextmanager
def _turn() -> Iterator[None]:
    """Recordings wait for each other, two to a core. More browsers than that only slow all of them."""
    for slot in itertools.cycle(range(2 * (os.cpu_count() or 1))):
        with open(RECORDINGS / f".turn-{slot}", "w") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                time.sleep(0.5)
                continue
            yield
            return


def save_labels(name: str, cases: list[Case], left_out: Counter[str]) -> None:
    """For the recordings that the cache holds now."""
    cases, over = within_quota(cases)
    left_out = left_out + Counter({"over the quota of its endpoint": over})
    header = _Header(sorted(map(_stem, (RECORDINGS / name).glob("*.gz"))), dict(sorted(left_out.items())))
    file = LABELS / f"{name}.jsonl"
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(msgspec.json.Encoder().encode_lines([header, *cases]))


def sources() -> list[str]:
    return sorted(f"{file.parent.name}/{file.stem}" for file in LABELS.glob("*/*.jsonl"))


def read_cases(name: str) -> list[Case]:
    return [msgspec.json.decode(line, type=Case) for line in _label_lines(name)[1:]]


def left_out(name: str) -> Counter[str]:
    return Counter(_header(name).left_out)


def recordings(name: str, *, committed: bool = False) -> list[Path]:
    """Those that the labels were made for, from the cache or else from fixtures/, if either has them."""
    wanted = _header(name).recordings
    for root in (COMMITTED,) if committed else (RECORDINGS, COMMITTED):
        found = sorted((root / name).glob("*.cdp.jsonl.*"))
        if list(map(_stem, found)) == wanted:
            return found
    return []


def raw_lines(path: Path) -> list[bytes]:
    decompress = lzma.decompress if path.suffix == ".xz" else gzip.decompress
    return decompress(path.read_bytes()).splitlines()


def read_lines(path: Path) -> Iterator[dict]:
    return map(json.loads, raw_lines(path))


def _label_lines(name: str) -> list[bytes]:
    return (LABELS / f"{name}.jsonl").read_bytes().splitlines()


def _header(name: str) -> _Header:
    return msgspec.json.decode(_label_lines(name)[0], type=_Header)


def _stem(path: Path) -> str:
    return path.name.partition(".")[0]
