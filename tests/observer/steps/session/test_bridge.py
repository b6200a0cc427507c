"""`serve --cdp-fd`, relayed by a Playwright whose browser has no port."""

import asyncio
import json
import socket
from contextlib import asynccontextmanager
from subprocess import PIPE

from playwright.async_api import Error, async_playwright

from tests.support.commands import TRUEFACT, truefact
from truefact.chrome.find import find_browser
from truefact.log.reader import read_records


async def relay(session, reader, writer):
    def say(**line):
        writer.write(json.dumps(line).encode() + b"\n")

    async def forward(command):
        try:
            say(i=command["i"], r=await session.send(command["m"], command["p"]))
        except Error as error:
            say(i=command["i"], x=error.message)

    session.on("event", lambda event: say(e=event["method"], p=event.get("params")))
    async with asyncio.TaskGroup() as commands:
        async for line in reader:
            commands.create_task(forward(json.loads(line)))


@asynccontextmanager
async def serving(page, log):
    ours, theirs = socket.socketpair()
    command = [*TRUEFACT, "serve", "--cdp-fd", str(theirs.fileno()), "--jsonl", log]
    serve = await asyncio.create_subprocess_exec(
        *command, pass_fds=[theirs.fileno()], stdin=PIPE, stdout=PIPE
    )
    theirs.close()
    streams = await asyncio.open_connection(sock=ours, limit=1 << 24)
    relaying = asyncio.create_task(relay(await page.context.new_cdp_session(page), *streams))

    async def ask(**request):
        serve.stdin.write(json.dumps(request).encode() + b"\n")
        return json.loads(await serve.stdout.readline())

    assert json.loads(await serve.stdout.readline()) == {"ok": True, "ready": True}
    yield ask
    assert await ask(op="close") == {"ok": True} and await serve.wait() == 0
    relaying.cancel()


def test_the_page_its_workers_and_its_frames_are_judged_and_a_popup_is_a_gap(site, log):
    def post(query):
        return f"fetch('{site.url}/api/{query}', {{method: 'POST', body: 'tea'}}).then(r => r.text())"

    site.page("/worker.js", f"onmessage = () => {post('worker?status=422')}", "text/javascript")
    site.page("/frame", f'<button id=frame onclick="{post("frame?cors&status=500")}">Save</button>')
    url = site.page(
        "/page",
        f'<button id=page onclick="{post("page?status=201")}">Save</button>'
        "<script>worker = new Worker('/worker.js')</script>"
        "<button id=work onclick='worker.postMessage(1)'>Save</button>"
        f"<a id=popup href=/ target=_blank>Help</a><iframe src={site.other_site}/frame></iframe>",
    )

    async def drive():
        async with async_playwright() as playwright:
            browser = await playwright.chromium.launch(executable_path=find_browser())
            page, reasons = await browser.new_page(), []
            async with serving(page, log) as ask:
                await page.goto(url, wait_until="load")
                for frame, button in ((page, "#page"), (page, "#work"), (page.frames[1], "#frame")):
                    await ask(op="before", action={"selector": button, "method": "click"})
                    await frame.click(button)
                    reasons.append((await ask(op="after"))["step"]["reason"])
                async with page.expect_popup():
                    await page.click("#popup")
            return reasons

    assert asyncio.run(drive()) == ["accepted", "rejected", "server-error"]
    assert [each["reason"] for each in read_records(log) if each["kind"] == "gap"] == ["tab-out-of-reach"]


def test_a_descriptor_that_is_no_socket_is_refused_with_the_fix():
    refused = truefact("serve", "--cdp-fd", "77", input="")

    assert refused.returncode == 2 and "socket pair" in refused.stderr
