"""The recordings under fixtures/: each app's traffic, and beside it the truth of its cases."""

import gzip
import json
from pathlib import Path

import msgspec

from bench.corpus.case import Case

FOLDER = Path(__file__).resolve().parents[2] / "fixtures" / "recordings"


def capture_path(app: str, folder: Path = FOLDER) -> Path:
    return folder / f"{app}.cdp.jsonl.gz"


def read_lines(app: str, folder: Path = FOLDER) -> list[dict]:
    return [json.loads(line) for line in gzip.decompress(capture_path(app, folder).read_bytes()).splitlines()]


def read_cases(app: str, folder: Path = FOLDER) -> list[Case]:
    return msgspec.json.Decoder(Case).decode_lines((folder / f"{app}.cases.jsonl").read_bytes())


def save(app: str, lines: list[dict], cases: list[Case], folder: Path = FOLDER) -> None:
    text = "".join(json.dumps(line, separators=(",", ":")) + "\n" for line in lines)
    capture_path(app, folder).write_bytes(gzip.compress(text.encode(), mtime=0))
    (folder / f"{app}.cases.jsonl").write_bytes(msgspec.json.Encoder().encode_lines(cases))
