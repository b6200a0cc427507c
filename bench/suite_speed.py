"""python -m bench.suite_speed [ROUNDS]: how much longer a pytest-playwright suite takes with --truefact."""

import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from fixtures.suites.stage import copy_suite, open_stage

TESTS = 20
SUITE = f"""
from os import environ
import pytest
from playwright.sync_api import expect

@pytest.mark.parametrize("number", range({TESTS}))
def test_save(page, number):
    page.goto(environ["GOOD"])
    page.fill("#note", f"Note {{number}}")
    page.click("#save")
    expect(page.locator("#said")).to_have_text("Saved")
"""
PYTEST = [sys.executable, "-m", "pytest", "-q", "-pplaywright", "-ptruefact"]
WAYS = {
    "`pytest`": PYTEST,
    "`pytest --truefact`": [*PYTEST, "--truefact"],
    "`truefact watch -- pytest`": [sys.executable, "-m", "truefact", "watch", "--", *PYTEST],
}


def seconds(command, folder, environment):
    began = time.perf_counter()
    ran = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    if ran.returncode or (command is not PYTEST and f"{TESTS} writes: " not in ran.stdout + ran.stderr):
        sys.exit(ran.stdout + ran.stderr)
    return time.perf_counter() - began


def main(rounds):
    with tempfile.TemporaryDirectory() as scratch, open_stage(folder := Path(scratch)) as environment:
        copy_suite(folder, conftest="launch_options.py")
        (folder / "test_notes.py").write_text(SUITE)
        seconds(PYTEST, folder, environment)  # To fill the caches.
        times = [[seconds(command, folder, environment) for command in WAYS.values()] for _ in range(rounds)]
    print(f"| {TESTS} tests of one write each, median of {rounds} | Time | Longer by |\n|---|---|---|")
    for index, name in enumerate(WAYS):
        longer = statistics.median(each[index] / each[0] - 1 for each in times)
        shown = f"{longer:.0%}" if index else ""
        print(f"| {name} | {statistics.median(each[index] for each in times):.1f} s | {shown} |")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 5)
