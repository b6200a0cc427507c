import json
from itertools import count

import pytest
from click.testing import CliRunner

from truefact.cli.main import truefact


class Replayed:
    def __init__(self, result, log):
        assert isinstance(result.exception, SystemExit | None), result.exception
        self.status, self.out, self.err, self.log = result.exit_code, result.stdout, result.stderr, log
        self.records = [json.loads(line) for line in log.read_bytes().splitlines()] if log.exists() else []
        self.writes = sorted((r for r in self.records if r["kind"] == "write"), key=lambda r: r["timestamp"])
        self.reasons = [write["reason"] for write in self.writes]
        self.gaps = [record["reason"] for record in self.records if record["kind"] == "gap"]


@pytest.fixture
def replay(tmp_path, monkeypatch):
    """Runs `truefact replay` on a path, on bytes, or on a value to be saved as JSON."""
    monkeypatch.chdir(tmp_path)
    runs = count()

    def run(capture, *options):
        if not hasattr(capture, "exists"):
            data = capture if isinstance(capture, bytes) else json.dumps(capture).encode()
            capture = tmp_path / "capture"
            capture.write_bytes(data)
        log = tmp_path / f"log-{next(runs)}.jsonl"
        return Replayed(
            CliRunner().invoke(truefact, ["replay", str(capture), "--jsonl", str(log), *options]), log
        )

    return run
