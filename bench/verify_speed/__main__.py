"""Run as `python -m bench.verify_speed`. Needs Linux and node. Exits 1 if a target is missed."""

import argparse
import os
import random
import resource
import statistics
import subprocess
import sys
import threading
import time
from pathlib import Path
from typing import NamedTuple

import psutil

from fixtures.log_builder import write
from truefact.base.environment import child_environment
from truefact.log.keys import write_key_pair
from truefact.log.recorder import Recorder

CACHE = Path(__file__).parents[2] / ".cache" / "verify_speed"
VERIFY = [str(Path(sys.executable).with_name("truefact")), "verify"]
NODE = ["node", str(Path(__file__).with_name("verify.mjs"))]


class Cost(NamedTuple):
    wall_s: float
    cpu_s: float
    peak_mib: float


def made_log(records, key=None):
    """Written once by the real recorder, and kept."""
    path = CACHE / f"{records}{'-signed' if key else ''}.jsonl"
    if not path.exists():
        print(f"writing {path.name}", file=sys.stderr)
        chance, unfinished = random.Random(records), path.with_suffix(".part")
        unfinished.unlink(missing_ok=True)
        recorder = Recorder(unfinished, signing_key=key)
        recorder.begin("watch")
        for number in range(records - 2):
            status = chance.choices([200, 201, 422, 500, None], [70, 20, 5, 3, 2])[0]
            took = {"took": chance.randrange(5, 900)}
            recorder.append(write(f"/api/orders/{number}", status, at=number / 3, network=took))
        recorder.seal()
        unfinished.rename(path)
    return path


def cost_of(command, *, one_core=False, sample_memory=False):
    """Of the whole process and its workers."""
    cores = os.sched_getaffinity(0)
    environment = {
        name: value for name, value in child_environment().items() if name != "PYTHONDONTWRITEBYTECODE"
    }
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    os.sched_setaffinity(0, {min(cores)} if one_core else cores)
    began = time.perf_counter()
    process = psutil.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, env=environment)
    os.sched_setaffinity(0, cores)
    samples, ended = [0], threading.Event()

    def sample():
        while not ended.wait(0.2):
            try:
                samples.append(sum(part.memory_info().rss for part in [process, *process.children()]))
            except psutil.NoSuchProcess:
                continue

    if sample_memory:
        threading.Thread(target=sample, daemon=True).start()
    output = process.communicate()[0]
    wall_s = time.perf_counter() - began
    ended.set()
    if process.returncode:
        sys.exit(f"{command} failed: {output.decode()}")
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return Cost(wall_s, sum(after[:2]) - sum(before[:2]), max(samples) / 2**20)


def compare(title, contenders, rounds, *, sample_memory=True):
    """They take turns, so that a busy moment falls on all alike. Gives each median time over the first's."""
    costs = {name: [] for name in contenders}
    for _ in range(rounds):
        for name, (command, one_core) in contenders.items():
            costs[name].append(cost_of(command, one_core=one_core, sample_memory=sample_memory))
    medians = {name: Cost(*map(statistics.median, zip(*runs, strict=True))) for name, runs in costs.items()}
    base = next(iter(medians.values()))
    print(f"\n{title}, median of {rounds}")
    for name, cost in medians.items():
        wall = f"{cost.wall_s:7.3f} s ({cost.wall_s / base.wall_s:.2f}x)"
        cpu = f"CPU {cost.cpu_s:7.3f} s ({cost.cpu_s / base.cpu_s:.2f}x)"
        print(
            f"  {name:<28}{wall}   {cpu}" + (f"   {cost.peak_mib:.0f} MiB" if cost.peak_mib else ""),
            flush=True,
        )
    return [cost.wall_s / base.wall_s for cost in medians.values()]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--records", type=int, default=1_000_000)
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    CACHE.mkdir(parents=True, exist_ok=True)
    if not (key := CACHE / "key").exists():
        write_key_pair(str(key))
    log, tenth, small = (made_log(size) for size in (options.records, options.records // 10, 20))
    signed = [*VERIFY, made_log(options.records // 10, key), "--pubkey", f"{key}.pub"]
    print(f"{len(os.sched_getaffinity(0))} cores; memory is the resident total of a process and its workers")

    against_node = compare(
        f"{options.records:,} records, {log.stat().st_size / 1e6:.0f} MB",
        {
            "node": ([*NODE, log], False),
            "verify": ([*VERIFY, log], False),
            "verify, one core": ([*VERIFY, log], True),
            "verify, a tenth of the log": ([*VERIFY, tenth], False),
        },
        options.rounds,
    )[1]
    compare(
        f"{options.records // 10:,} signed records",
        {"verify --pubkey, one core": (signed, True), "verify --pubkey": (signed, False)},
        options.rounds,
    )
    against_imports = compare(
        "20 records",
        {
            "import click, msgspec": ([sys.executable, "-c", "import click, msgspec"], False),
            "verify": ([*VERIFY, small], False),
        },
        21,
        sample_memory=False,
    )[1]
    print(f"\n{against_node:.2f}x Node (target 0.50x); start-up {against_imports:.2f}x (target 1.50x)")
    sys.exit(against_node > 0.5 or against_imports > 1.5)


if __name__ == "__main__":
    main()
