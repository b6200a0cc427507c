"""What watching costs the page's own main thread. Its CPU time is used, which other load moves little."""

import json
import time
from contextlib import nullcontext
from statistics import median

import trio

from bench.speed.contenders import attached
from truefact.chrome.commands import raw

# A table of nine nodes a row, under a form. A save is answered with a toast, which stays for 3 s.
_PAGE = """(nodes, said) => {
  const cells = n => `<td class="cell px-2">Item ${n}</td>`.repeat(4);
  const rows = Array.from({length: nodes / 9}, (_, n) => `<tr class=row>${cells(n)}</tr>`).join("");
  document.body.innerHTML = `<style>.box {position: fixed; top: 0; right: 0}</style><main>
    <button id=save style="position:fixed;top:0;left:0;padding:20px">Save</button>
    <textarea id=note></textarea><table>${rows}</table></main>`;
  const send = () => {
    const id = (window.serial = (window.serial ?? 0) + 1);
    return fetch(`/orders/${id}`, {method: "POST", body: JSON.stringify({note: note.value})});
  };
  save.onclick = async () => {
    await (await send()).text();
    const toast = Object.assign(document.createElement("div"), {className: "box", textContent: said});
    document.body.append(toast);
    setTimeout(() => toast.remove(), 3000);
  };
  note.oninput = () => note.value.length % 8 || send().then(reply => reply.text());
}"""
_GAPS = """(window.longest = 0, window.last = performance.now(), clearInterval(window.ticks),
  window.ticks = setInterval(() => {
    const now = performance.now();
    [longest, last] = [Math.max(longest, now - last), now];
  }, 4))"""


def show_table(stage, nodes, said="Saved"):
    stage.evaluate(f"({_PAGE})({nodes}, {json.dumps(said)})")
    stage.click(1, pause_s=4)  # The first layout and paint are no part of any write.


def _millis_for_a_click(stage, times):
    """The median, since a collection of garbage falls on one click or another."""
    return median(stage.click(1, pause_s=4) for _ in range(times)) * 1000


def large_page(stage, times=5):
    for nodes in (2000, 20_000, 100_000):
        show_table(stage, nodes, "Could not save the order")
        alone = _millis_for_a_click(stage, times)
        with attached("truefact", stage.port) as observer:
            time.sleep(2)
            before = observer.cpu_s()
            added = _millis_for_a_click(stage, times) - alone
            spent, caught = (
                (observer.cpu_s() - before) / times * 1000,
                observer.log.read_text().count('"page-error"'),
            )
        yield (
            f"The page's main thread, for a write on {nodes:,} nodes",
            f"{alone:.0f} ms alone, {added:+.0f} ms watched; watch's own CPU {spent:.0f} ms;"
            f" {caught} of {times} toasts caught",
        )
    stage.evaluate("document.body.innerHTML = ''")


def typing(stage, keys=120):
    """A timer asks to run every 4 ms, and the longest gap between two runs is the stall."""

    async def type_keys(connection, session):
        for number in range(keys):
            key = raw("Input.dispatchKeyEvent", type="keyDown", text="autosave "[number % 9])
            await connection.call(key, session, timeout=60)
            await trio.sleep(0.1)

    show_table(stage, 20_000)
    stalls = {}
    for name in (None, "truefact"):
        with attached(name, stage.port) if name else nullcontext():
            time.sleep(2)
            stage.evaluate(f"note.focus(), {_GAPS}")
            stage.in_tab(type_keys)
            stalls[name] = stage.evaluate("clearInterval(ticks), longest")
    stage.evaluate("document.body.innerHTML = ''")
    yield (
        "Longest stall while typing with autosave, on 20,000 nodes",
        f"{stalls[None]:.0f} ms alone, {stalls['truefact']:.0f} ms watched",
    )
