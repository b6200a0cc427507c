"""Run as `python -m bench.hook_speed`: what one call of `truefact hook` costs, from start to exit."""

import json
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from fixtures.log_builder import write
from truefact.base.environment import child_environment
from truefact.log.recorder import Recorder

CALLS = 15
WRITES = 100_000
HOOK = [sys.executable, "-m", "truefact", "hook", "claude-code"]


def write_watch_log(path: Path) -> None:
    recorder = Recorder(path)
    recorder.begin("watch")
    for number in range(WRITES):
        recorder.append(write(status=200 if number % 100 else 422))
    recorder.seal()


def cost_ms(folder: Path, flags: list[str], tool: str, session: str) -> tuple[float, float]:
    def children_cpu() -> float:
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    arguments = {"file_path": "note", "content": "text"}
    event = json.dumps({"session_id": session, "tool_name": tool, "tool_input": arguments}).encode()
    wall, cpu = time.perf_counter(), children_cpu()
    subprocess.run(
        HOOK + flags, input=event, cwd=folder, env=child_environment(), check=True, capture_output=True
    )
    return 1000 * (time.perf_counter() - wall), 1000 * (children_cpu() - cpu)


def main() -> None:
    watching = ["--watch-log", "watch.jsonl"]
    cases = [
        ("a tool with no contract", [], "Read", False),
        ("Write, checked and logged", ["--jsonl", "tools.jsonl"], "Write", False),
        (f"a session's first look at a watch log of {WRITES:,} writes", watching, "Read", True),
        ("each later look", watching, "Read", False),
    ]
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (folder / "note").write_text("text")
        write_watch_log(folder / "watch.jsonl")
        for name, flags, tool, is_first in cases:
            costs = [cost_ms(folder, flags, tool, str(call if is_first else 0)) for call in range(CALLS)]
            wall, cpu = map(statistics.median, zip(*costs, strict=True))
            print(f"{name:<58} {wall:4.0f} ms, {cpu:4.0f} ms of CPU (median of {CALLS})")


if __name__ == "__main__":
    main()
