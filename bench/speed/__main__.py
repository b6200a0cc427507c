"""python -m bench.speed [MEASURE[=SIZE]...], such as `cpu=2000 typing`. It needs Linux, Node.js and npm.

A smaller SIZE makes a measure brief: it is the number of requests, writes, keys or rounds.
"""

import sys

from bench.speed.contenders import install_puppeteer
from bench.speed.measures import MEASURES
from bench.speed.stage import open_stage

chosen = [each.split("=") for each in sys.argv[1:] or MEASURES]
names = {name for name, *_ in chosen}
if unknown := names - set(MEASURES):
    sys.exit(f"unknown measure {unknown.pop()}. Choose from: {', '.join(MEASURES)}")
if names & {"cpu", "burst", "latency", "page_workload"}:
    install_puppeteer()
print("| Measure | Result |\n|---|---|")
with open_stage() as stage:
    for name, *size in chosen:
        for what, result in MEASURES[name](stage, *map(int, size)):
            print(f"| {what} | {result} |", flush=True)
