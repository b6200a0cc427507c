"""python -m bench.speed [PART[=SIZE]...], such as `cpu=2000 suite=1`. It needs Linux, Node.js and npm.

A smaller SIZE makes a part brief: it is the number of requests, writes, keys or rounds.
"""

import subprocess
import sys

from bench.speed.contenders import install_puppeteer
from bench.speed.measures import MEASURES
from bench.speed.stage import open_stage

PROGRAMS = ("readers", "verify", "hook", "relay", "suite")

parts = [*MEASURES, *PROGRAMS]
chosen = {name: size for name, *size in (each.split("=") for each in sys.argv[1:] or parts)}
if unknown := chosen.keys() - parts:
    sys.exit(f"unknown part {unknown.pop()}. Choose from: {', '.join(parts)}")
if chosen.keys() & {"cpu", "burst", "latency", "page_workload"}:
    install_puppeteer()
if measures := [name for name in chosen if name in MEASURES]:
    print("| Measure | Result |\n|---|---|")
    with open_stage() as stage:
        for name in measures:
            for what, result in MEASURES[name](stage, *map(int, chosen[name])):
                print(f"| {what} | {result} |", flush=True)
for name in filter(chosen.__contains__, PROGRAMS):
    subprocess.run([sys.executable, "-m", f"bench.{name}_speed", *chosen[name]], check=True)
