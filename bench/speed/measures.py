"""Each measure gives rows of (what, result)."""

import json
import re
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import ExitStack, nullcontext
from statistics import median, quantiles
from urllib.request import ProxyHandler, build_opener

from bench.speed.contenders import NAMES, attached
from bench.speed.page_cost import large_page, typing
from bench.speed.stage import open_stage


def _all(stack, stage):
    return {name: stack.enter_context(attached(name, stage.port)) for name in NAMES}


def _each(values, form):
    return ", ".join(f"{name} {form.format(value)}" for name, value in values.items())


def cpu(stage, requests=10_000):
    """All hear the same traffic at the same time, after a warm-up that lets V8 compile."""
    loads = {
        "flat out": (requests, {}),
        "one every 10 ms": (requests // 40 * 10, {"lanes": 1, "pause_ms": 10}),
    }
    with ExitStack() as stack:
        contenders = _all(stack, stage)
        timed = contenders | {"floor": stack.enter_context(attached("floor", stage.port))}
        stage.load(3000)
        writes = 300
        for label, (total, pace) in loads.items():
            for contender in contenders.values():
                contender.wait_for(writes)
            before = {name: each.cpu_s() for name, each in timed.items()}
            stage.load(total, **pace)
            writes += total // 10
            for contender in contenders.values():
                contender.wait_for(writes)
            micros = {name: (each.cpu_s() - before[name]) / total * 1e6 for name, each in timed.items()}
            ratio = micros["truefact"] / micros["puppeteer"]
            yield f"CPU per request, {label}", f"{_each(micros, '{:.0f} µs')}: {ratio:.2f}x Puppeteer"


def memory(stage, most=1_000_000):
    per_request = stage.events_per_request()
    with attached("truefact", stage.port) as observer:
        readings, sent = {}, 0
        for events in (most * tenths // 10 for tenths in (1, 4, 7, 10)):
            more = round(events / per_request / 10) * 10 - sent
            stage.load(more)
            sent += more
            observer.wait_for(sent // 10)
            readings[f"{events // 1000:,}k events"] = observer.memory_mb()
        yield "Memory", f"{_each(readings, '{:.1f} MB')}; peak {observer.peak_mb():.1f} MB"


def tabs(stage, most=2000):
    with attached("truefact", stage.port) as observer:
        readings, opened = {}, 0
        for total in (most // 10, most // 2, most):
            stage.open_and_close_tabs(range(opened, total))
            opened = total
            seen = observer.wait_for(total)
            readings[f"{total:,} tabs"] = observer.memory_mb()
        yield "Memory, a write in each tab", f"{_each(readings, '{:.1f} MB')}; {total - seen} writes missed"


def chrome_memory(_stage, tabs=4):
    """In a browser of its own each time, since Chrome gives little back."""
    grown = {}
    for name in (None, "truefact"):
        with open_stage() as stage, attached(name, stage.port) if name else nullcontext():
            grown[name] = stage.growth_from_large_replies_mb(tabs) / tabs
    yield "Chrome's memory for a tab that fetched 40 MB", f"{grown['truefact'] - grown[None]:+.1f} MB"


def burst(stage, writes=10_000):
    with ExitStack() as stack:
        contenders = _all(stack, stage)
        stage.load(writes, lanes=1000, write_every=1)
        missed = {name: writes - each.wait_for(writes) for name, each in contenders.items()}
        peak = contenders["truefact"].peak_mb()
        yield (
            f"Writes missed in a burst of {writes:,}",
            f"{_each(missed, '{}')}; truefact's peak {peak:.1f} MB",
        )


def latency(stage, writes=300):
    """From the server ending a reply to the line showing in the log, which is read every millisecond."""
    with ExitStack() as stack:
        contenders = _all(stack, stage)
        arrived = {name: {} for name in contenders}
        done = threading.Event()

        def tail():
            logs = {name: stack.enter_context(each.log.open("rb")) for name, each in contenders.items()}
            while not done.wait(0.001):
                for name, log in logs.items():
                    for number in re.findall(rb"/timed/(\d+)", log.read()):
                        arrived[name].setdefault(number.decode(), time.time())

        reader = threading.Thread(target=tail)
        reader.start()
        stage.load(10 * writes, lanes=1, route="timed", pause_ms=5)
        for contender in contenders.values():
            contender.wait_for(writes)
        done.set()
        reader.join()
    ended = json.load(build_opener(ProxyHandler({})).open(f"{stage.site}/ended"))
    delays = {name: [(at - ended[n]) * 1000 for n, at in times.items()] for name, times in arrived.items()}
    p95 = {name: quantiles(each, n=20)[-1] for name, each in delays.items()}
    yield "Reply to line on disk, p95", _each(p95, "{:.0f} ms")


def page_workload(stage, rounds=7):
    """Here each is attached alone, in turn."""
    loads = {"flat out": (2000, {}), "one every 10 ms": (200, {"lanes": 1, "pause_ms": 10})}
    taken = {label: {name: [] for name in (None, *NAMES, "floor")} for label in loads}
    for _ in range(rounds):
        for name in (None, *NAMES, "floor"):
            with attached(name, stage.port) if name else nullcontext():
                stage.load(500)
                for label, (total, pace) in loads.items():
                    taken[label][name].append(stage.load(total, **pace))
    for label, times in taken.items():
        alone = median(times.pop(None))
        slower = {name: median(each) / alone - 1 for name, each in times.items()}
        yield f"Page workload, {label}", f"{alone:.0f} ms alone; {_each(slower, '{:+.0%}')}"


def _cpu_for_clicks(stage, options, times, pause_s):
    """The observer's CPU seconds and the page's, with time for the last looks."""
    with attached("truefact", stage.port, *options) as observer:
        before = observer.cpu_s()
        busy = stage.click(times, pause_s=pause_s)
        if (seen := observer.wait_for(times)) < times:
            sys.exit(f"only {seen} of {times} clicks were logged as writes")
        time.sleep(3)
        return observer.cpu_s() - before, busy


def clicks(stage):
    stage.show_form(100)
    for options in ((), ("--page",)):
        spent = {f"{n} clicks": _cpu_for_clicks(stage, options, n, 0.02)[0] / n * 1000 for n in (50, 500)}
        yield " ".join(("CPU per quick click, watch", *options)), _each(spent, "{:.1f} ms")
    stage.show_form(0)


def verify_start(_stage, rounds=41):
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(
            [sys.executable, "-m", "truefact", "demo"], cwd=folder, check=True, capture_output=True
        )
        commands = {
            "verify": [sys.executable, "-m", "truefact", "verify", "truefact-demo.jsonl"],
            "bare imports": [sys.executable, "-c", "import click, msgspec"],
        }
        taken = {name: [] for name in commands}
        for _ in range(rounds):
            for name, command in commands.items():
                began = time.perf_counter()
                subprocess.run(command, cwd=folder, check=True, capture_output=True)
                taken[name].append((time.perf_counter() - began) * 1000)
    millis = {name: median(each) for name, each in taken.items()}
    yield (
        "`verify` of a small log",
        f"{_each(millis, '{:.0f} ms')}: {millis['verify'] / millis['bare imports']:.2f}x",
    )


MEASURES = {
    each.__name__: each
    for each in (
        cpu,
        memory,
        tabs,
        chrome_memory,
        burst,
        latency,
        page_workload,
        clicks,
        large_page,
        typing,
        verify_start,
    )
}
