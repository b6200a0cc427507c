"""A plain CDP recorder that shares no code with the observer, so that a recording is a second witness."""

import base64
import itertools
import json
import threading
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from urllib.request import ProxyHandler, build_opener

import trio
from trio_websocket import WebSocketConnection, open_websocket_url

_AUTO_ATTACH = {"autoAttach": True, "waitForDebuggerOnStart": True, "flatten": True}
_NETWORK = {"maxTotalBufferSize": 100 << 20, "enableDurableMessages": True}
# In milliseconds. Every event handler takes longer, so Chrome tells of each handled click and key.
_EVERY_HANDLER = {"config": [{"name": "handler", "threshold": 0.001}]}
_FROM_SCRIPT = {"XHR", "Fetch"}
_WITH_BODIES = {"Document", *_FROM_SCRIPT}
_FRAMES = {"page", "iframe"}
_REPORT = "Log.startViolationsReport"
_STREAM = "Network.streamResourceContent"


@contextmanager
def recording(cdp_port: int) -> Iterator[list[dict]]:
    """Yields a list that holds, once the block ends, what the browser said meanwhile."""
    with build_opener(ProxyHandler({})).open(f"http://127.0.0.1:{cdp_port}/json/version") as reply:
        url = json.load(reply)["webSocketDebuggerUrl"]
    recorder, stop = _Recorder(), threading.Event()
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(trio.run, recorder.run, url, stop)
        try:
            recorder.attached.result(60)
            yield recorder.lines
        finally:
            stop.set()
            running.result()
    recorder.lines[:] = _with_streams(
        [line for line in recorder.lines if line.get("result", True) is not None]
    )


def _with_streams(lines: list[dict]) -> list[dict]:
    """Leave data in the `dataReceived` events of event streams, and of replies that never gave a body.

    What had arrived before streaming began goes into the last event that told of it.
    """
    whole, streams, untold = set(), set(), {}
    for line in lines:
        method, params = line["method"], line["params"]
        request = line.get("sessionId"), params.get("requestId")
        if method == "Network.getResponseBody":
            whole.add(request)
        elif method == "Network.responseReceived" and params["response"]["mimeType"] == "text/event-stream":
            streams.add(request)
        elif method == "Network.dataReceived" and "data" not in params:
            untold[request] = params
    for line in lines:
        request = line.get("sessionId"), line["params"].get("requestId")
        if request in whole and request not in streams:
            if line["method"] == "Network.dataReceived":
                line["params"].pop("data", None)
        elif line["method"] == _STREAM and request in untold and (early := line["result"]["bufferedData"]):
            untold[request].update(data=early, dataLength=len(base64.b64decode(early)))
    return [line for line in lines if line["method"] != _STREAM]


class _Recorder:
    def __init__(self) -> None:
        self.lines: list[dict] = []
        self.attached: Future[None] = Future()
        self._ids = itertools.count(1)
        self._awaited: dict[int, dict] = {}
        self._wanted: set[str] = set()

    async def run(self, url: str, stop: threading.Event) -> None:
        async with (
            open_websocket_url(url, max_message_size=256 << 20) as socket,
            trio.open_nursery() as tasks,
        ):
            self._socket = socket
            first = await self._send("Target.setAutoAttach", _AUTO_ATTACH)
            tasks.start_soon(self._listen, socket, first)
            await trio.to_thread.run_sync(stop.wait, abandon_on_cancel=True)
            tasks.cancel_scope.cancel()

    async def _listen(self, socket: WebSocketConnection, first: int) -> None:
        while True:
            message = json.loads(await socket.get_message())
            if "method" in message:
                await self._on_event(message)
            elif message["id"] == first:
                self.attached.set_result(None)
            elif line := self._awaited.pop(message["id"], None):
                line["result"] = message.get("result")

    async def _on_event(self, event: dict) -> None:
        method, params = event["method"], event["params"]
        if (
            method in ("Network.loadingFinished", "Network.loadingFailed")
            and params["requestId"] in self._wanted
        ):
            await self._fetch("Network.getResponseBody", event)
        is_violation = method == "Log.entryAdded" and params["entry"]["source"] == "violation"
        if is_violation or method.startswith(("Target.", "Network.", "Page.frameNavigated")):
            self.lines.append(event)
        if method == "Network.requestWillBeSent" and params.get("type") in _WITH_BODIES:
            self._wanted.add(params["requestId"])
            if params["request"].get("hasPostData") and "postData" not in params["request"]:
                await self._fetch("Network.getRequestPostData", event)
        elif method == "Network.responseReceived" and params.get("type") in _FROM_SCRIPT:
            await self._fetch(_STREAM, event)  # It may never finish.
        elif method == "Target.attachedToTarget":
            session = params["sessionId"]
            await self._send("Network.enable", _NETWORK, session)
            await self._send("Page.enable", {}, session)
            if params["targetInfo"]["type"] in _FRAMES:
                await self._send("Log.enable", {}, session)
                await self._send(_REPORT, _EVERY_HANDLER, session)
                # From here on, a page that reports no input had none.
                self.lines.append({"method": _REPORT, "sessionId": session, "params": {}})
            await self._send("Target.setAutoAttach", _AUTO_ATTACH, session)
            await self._send("Runtime.runIfWaitingForDebugger", {}, session)

    async def _fetch(self, method: str, event: dict) -> None:
        """Ask for a body, and keep its place in the recording until the answer comes."""
        params, session = {"requestId": event["params"]["requestId"]}, event["sessionId"]
        line = {"method": method, "sessionId": session, "params": params, "result": None}
        self.lines.append(line)
        self._awaited[await self._send(method, params, session)] = line

    async def _send(self, method: str, params: dict, session: str = "") -> int:
        command = {"id": next(self._ids), "method": method, "params": params}
        await self._socket.send_message(json.dumps(command | ({"sessionId": session} if session else {})))
        return command["id"]
