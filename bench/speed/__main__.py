"""python -m bench.speed [MEASURE...]. It needs Linux, Node.js and npm."""

import sys

from bench.speed.contenders import install_puppeteer
from bench.speed.measures import MEASURES
from bench.speed.stage import open_stage

chosen = sys.argv[1:] or list(MEASURES)
if unknown := set(chosen) - set(MEASURES):
    sys.exit(f"unknown measure {unknown.pop()}. Choose from: {', '.join(MEASURES)}")
if set(chosen) - {"clicks", "large_page"}:
    install_puppeteer()
print("| Measure | Result |\n|---|---|")
with open_stage() as stage:
    for name in chosen:
        for what, result in MEASURES[name](stage):
            print(f"| {what} | {result} |", flush=True)
