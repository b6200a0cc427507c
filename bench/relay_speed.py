"""Run as `python -m bench.relay_speed`: the time that `truefact mcp -- COMMAND` adds to a tool call.

Each real server runs twice at once, alone and behind the relay, and the two take turns at each call.
"""

import statistics
import tempfile
import time
from functools import partial
from pathlib import Path

from fixtures.relay.servers import DevtoolsMcp, PlaywrightMcp
from fixtures.traps.site import TrapSite

CALLS = 20
PAGE = """<!doctype html><title>Shop</title><p id=said></p>
<button onclick="said.textContent = ++clicks">Count</button>
<button onclick="save(201)">Save</button> <button onclick="save(422)">Refuse</button>
<script>
let clicks = 0;
const save = (status) =>
  fetch(`/api/orders?status=${status}`, {method: 'POST', body: ++clicks}).then((reply) => reply.text());
</script>"""
CASES = [  # The name, the button, and what the relay must add.
    ("a snapshot", None, ""),
    ("a click that writes nothing", "Count", ""),
    ("a write that lands", "Save", "has landed"),
    ("a write that is refused", "Refuse", "did NOT land"),
]


def timed_ms(call, expected: str) -> float:
    began = time.perf_counter()
    parts = call()
    took = 1000 * (time.perf_counter() - began)
    assert expected in parts[-1] if expected else len(parts) == 1, parts
    return took


def measure(server, folder: Path, url: str) -> None:
    with server.start(folder, through=[]) as alone, server.start(folder) as relayed:
        for agent in (alone, relayed):
            agent.open(url)
        for name, button, expected in CASES:
            plain, watched = (
                partial(agent.click, agent.find(button)) if button else agent.snapshot
                for agent in (alone, relayed)
            )
            pairs = [(timed_ms(plain, ""), timed_ms(watched, expected)) for _ in range(CALLS)]
            base = statistics.median(first for first, _ in pairs)
            added = sorted(second - first for first, second in pairs)
            print(
                f"{server.__name__:<14} {name:<28} {base:5.0f} ms alone, {statistics.median(added):+6.0f} ms "
                f"(median of {CALLS}; 90th percentile {added[CALLS * 9 // 10 - 1]:+.0f} ms)"
            )


def main() -> None:
    with TrapSite() as site, tempfile.TemporaryDirectory() as scratch:
        for server in (PlaywrightMcp, DevtoolsMcp):
            measure(server, Path(scratch), site.page("/shop", PAGE))


if __name__ == "__main__":
    main()
