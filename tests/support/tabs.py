"""Driving Chrome through its tabs, which leaves prerendering on as a person's use does."""

import json
from contextlib import asynccontextmanager

import trio

from truefact.chrome.commands import raw
from truefact.chrome.connection import open_connection


class Driver:
    def __init__(self, connection):
        self.connection = connection
        self.pages = []
        """The sessions of the newest tab's pages that are still there, oldest first."""
        connection.listeners.append(self._on_event)

    async def ask(self, method, session="", **params):
        return await self.connection.call(raw(method, **params), session, timeout=60)

    async def new_tab(self):
        tab = (await self.ask("Target.createTarget", url="about:blank", forTab=True))["targetId"]
        session = (await self.ask("Target.attachToTarget", targetId=tab, flatten=True))["sessionId"]
        self.pages.clear()
        await self.ask(
            "Target.setAutoAttach", session, autoAttach=True, waitForDebuggerOnStart=False, flatten=True
        )
        await self.run("0")
        return tab

    async def run(self, script):
        options = {"awaitPromise": True, "returnByValue": True, "userGesture": True}
        answer = await self.ask("Runtime.evaluate", self.pages[0], expression=script, **options)
        return answer["result"].get("value")

    def leave(self, script):
        """Runs a script that navigates. Its page may be gone before it can answer."""
        self.connection.send(raw("Runtime.evaluate", expression=script, userGesture=True), self.pages[0])

    def _on_event(self, method, session, params):
        child = json.loads(bytes(params)).get("sessionId")
        if method == "Target.attachedToTarget" and session:
            self.pages.append(child)
        elif method == "Target.detachedFromTarget" and child in self.pages:
            self.pages.remove(child)


@asynccontextmanager
async def driving(chrome):
    async with open_connection(chrome.url) as connection:
        yield Driver(connection)


async def until(condition):
    with trio.fail_after(50):
        while not condition():
            await trio.sleep(0.01)
