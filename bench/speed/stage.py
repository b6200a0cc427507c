"""A browser with one tab on the bench's site, driven without enabling any CDP domain."""

import subprocess
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import psutil
import trio

from truefact.chrome.commands import raw
from truefact.chrome.connection import open_connection
from truefact.chrome.launch import launch_chrome

# `lanes` requests at a time, every `writeEvery`th a POST; gives the milliseconds taken.
_LOAD = """async (total, lanes, writeEvery, route, pauseMs) => {
  let next = 0;
  const began = performance.now();
  const lane = async () => {
    for (let n; (n = next++) < total; ) {
      const id = (window.serial = (window.serial ?? 0) + 1);
      const headers = {"Content-Type": "application/json"};
      const body = JSON.stringify({title: `Order ${id}`, count: 2});
      const reply = await (n % writeEvery
        ? fetch(`/items/${id}`)
        : fetch(`/${route}/${id}`, {method: "POST", headers, body}));
      await reply.text();
      if (pauseMs) await new Promise(resume => setTimeout(resume, pauseMs));
    }
  };
  await Promise.all(Array.from({length: lanes}, lane));
  return performance.now() - began;
}"""

_SAVE = (
    """id => fetch(`/orders/${id}`, {method: "POST", body: JSON.stringify({item: id})}).then(r => r.text())"""
)
_FETCH_LARGE = "async () => { for (let n = 0; n < 40; n++) await (await fetch(`/large/${n}`)).text() }"

# Rows of two nodes each, under a button that writes and then shows a toast.
_FORM = """nodes => {
  const rows = Array.from({length: nodes / 2}, (_, n) => `<li>Item ${n}</li>`).join("");
  document.body.innerHTML = `<button id=save style="position:fixed;top:0;left:0;padding:20px">Save</button>
    <input value=milk><p id=said role=status style="position:fixed;top:0;right:0"></p><ul>${rows}</ul>`;
  save.onclick = async () => {
    const id = (window.serial = (window.serial ?? 0) + 1);
    await (await fetch(`/orders/${id}`, {method: "POST", body: JSON.stringify({item: id})})).text();
    said.textContent = `Order ${id} saved`;
  };
}"""


@dataclass
class Stage:
    port: int
    browser_url: str
    site: str
    browser_pid: int

    def load(self, total, *, lanes=6, write_every=10, route="orders", pause_ms=0):
        return self.evaluate(f"({_LOAD})({total}, {lanes}, {write_every}, '{route}', {pause_ms})")

    def show_form(self, nodes):
        self.evaluate(f"({_FORM})({nodes})")

    def click(self, times, *, pause_s):
        """With real input events. Gives the seconds that the page's main thread was busy."""

        async def act(connection, session):
            async def busy():
                metrics = (await connection.call(raw("Performance.getMetrics"), session))["metrics"]
                return next(each["value"] for each in metrics if each["name"] == "ThreadTime")

            await connection.call(raw("Performance.enable", timeDomain="threadTicks"), session)
            before = await busy()
            for _ in range(times):
                for kind in ("mousePressed", "mouseReleased"):
                    press = raw(
                        "Input.dispatchMouseEvent", type=kind, x=10, y=10, button="left", clickCount=1
                    )
                    await connection.call(press, session, timeout=60)
                await trio.sleep(pause_s)
            return await busy() - before

        return self.in_tab(act)

    def open_and_close_tabs(self, numbers):
        async def act(connection, _):
            for number in numbers:
                tab, session = await self._new_tab(connection)
                await _evaluate(connection, session, f"({_SAVE})({number})")
                await connection.call(raw("Target.closeTarget", targetId=tab), timeout=60)

        self.in_tab(act)

    def growth_from_large_replies_mb(self, tabs):
        """Of the memory that is Chrome's alone, over all its processes."""

        async def settled_mb(connection, sessions):
            for _ in range(3):
                for session in sessions:
                    await connection.call(raw("HeapProfiler.collectGarbage"), session, timeout=60)
                await trio.sleep(3)
            browser = psutil.Process(self.browser_pid)
            return sum(each.memory_full_info().uss for each in (browser, *browser.children(True))) / 1e6

        async def act(connection, _):
            sessions = [(await self._new_tab(connection))[1] for _ in range(tabs)]
            before = await settled_mb(connection, sessions)
            for session in sessions:
                await _evaluate(connection, session, f"({_FETCH_LARGE})()")
            return await settled_mb(connection, sessions) - before

        return self.in_tab(act)

    async def _new_tab(self, connection):
        tab = (await connection.call(raw("Target.createTarget", url="about:blank"), timeout=60))["targetId"]
        session = (await connection.call(raw("Target.attachToTarget", targetId=tab, flatten=True)))[
            "sessionId"
        ]
        await connection.call(raw("Page.navigate", url=self.site), session, timeout=60)
        return tab, session

    def events_per_request(self):
        async def count(connection, session):
            await connection.call(raw("Network.enable"), session)
            heard = connection.messages_heard
            await _evaluate(connection, session, f"({_LOAD})(500, 6, 10, 'orders', 0)")
            return (connection.messages_heard - heard) / 500

        return self.in_tab(count)

    def evaluate(self, expression):
        return self.in_tab(lambda connection, session: _evaluate(connection, session, expression))

    def in_tab(self, act):
        async def attach():
            async with open_connection(self.browser_url) as connection:
                targets = (await connection.call(raw("Target.getTargets")))["targetInfos"]
                tab = next(each["targetId"] for each in targets if each["type"] == "page")
                attached = await connection.call(raw("Target.attachToTarget", targetId=tab, flatten=True))
                return await act(connection, attached["sessionId"])

        return trio.run(attach)


async def _evaluate(connection, session, expression):
    command = raw("Runtime.evaluate", expression=expression, awaitPromise=True, returnByValue=True)
    answer = await connection.call(command, session, timeout=1800)
    assert "exceptionDetails" not in answer, answer
    return answer["result"].get("value")


@contextmanager
def open_stage():
    server = subprocess.Popen(["node", Path(__file__).with_name("server.mjs")], stdout=subprocess.PIPE)
    try:
        site = f"http://127.0.0.1:{int(server.stdout.readline())}"
        with launch_chrome() as chrome:
            stage = Stage(chrome.port, chrome.url, site, chrome.process.pid)
            stage.in_tab(
                lambda connection, tab: connection.call(raw("Page.navigate", url=site), tab, timeout=60)
            )
            while stage.evaluate("document.title") != "bench":
                time.sleep(0.05)
            yield stage
    finally:
        server.kill()
        server.wait()
