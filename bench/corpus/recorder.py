"""A CDP recorder that shares no code with the observer, so that a recording is a second witness.

It keeps more than any rule asks for: each network event, the bodies of documents and of script calls, handled
input, dialogs, and the page whenever it changes. Each line has `t`, the time at which it was heard.
"""

import gzip
import itertools
import json
import threading
import time
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO
from urllib.request import ProxyHandler, build_opener

import msgspec
import trio
from trio_websocket import ConnectionClosed, WebSocketConnection, open_websocket_url

SNAPSHOT = "DOMSnapshot.captureSnapshot"
POINTER = "Corpus.pointerState"
"""The document at a press, with the attributes `is-hover`, `is-focus`, `is-user-invalid` and so on."""
TEST_BEGAN = "Corpus.testBegan"
STREAM = "Network.streamResourceContent"
STYLES = (
    *("visibility", "opacity", "position", "overflow-y", "display", "color", "background-color", "fill"),
    "border-left-color",
)
PSEUDO_CLASSES = "hover", "focus-within", "focus", "user-invalid"

_AUTO_ATTACH = {"autoAttach": True, "waitForDebuggerOnStart": True, "flatten": True}
_BUFFERS = {"maxTotalBufferSize": 60 << 20, "maxResourceBufferSize": 8 << 20}
# In milliseconds. Every event handler takes longer, so Chrome tells of each handled click and key.
_EVERY_HANDLER = {"config": [{"name": "handler", "threshold": 0.001}]}
_REPORT = "Log.startViolationsReport"
_KEPT = "Target.", "Network.", "Inspector.", "Page.frameNavigated", "Page.javascriptDialog"
_WITH_BODIES = {"Document", "XHR", "Fetch"}
_ASSETS = "image/", "font/", "audio/", "video/", "application/wasm", "text/css"
_FRAMES = {"page", "iframe"}
_PRESSES = "'click'", "'submit'", "'mouseup'", "'pointerup'"
_INPUTS = *_PRESSES, "'input'", "'change'", "'keydown'"
_COUNTERS = "Nodes", "LayoutCount", "RecalcStyleCount"
_ACTIVE_S, _ACTIVE_PAUSE_S, _IDLE_PAUSE_S = 3.0, 0.08, 0.3
_UNFINISHED_S = 0.05
_ANSWER_S = 30
# The copy belongs to an inert document, so that it loads nothing and runs nothing.
# In quirks mode a bare `:hover` finds only links.
_POINTER_SCRIPT = f"""(() => {{
  const copy = document.implementation.createHTMLDocument().importNode(document.documentElement, true);
  const live = [...document.documentElement.querySelectorAll("*")], copies = copy.querySelectorAll("*");
  for (const state of {json.dumps(PSEUDO_CLASSES)})
    for (const node of document.querySelectorAll(":not(html):" + state))
      copies[live.indexOf(node)]?.setAttribute("is-" + state, "");
  for (const node of copy.querySelectorAll("head, script, style, svg > *")) node.remove();
  return copy.outerHTML;
}})()"""


class _Message(msgspec.Struct, rename="camel"):
    id: int = 0
    method: str = ""
    session_id: str = ""
    params: msgspec.Raw = msgspec.Raw()
    result: msgspec.Raw = msgspec.Raw()


@dataclass
class _Page:
    look_now: trio.Event = field(default_factory=trio.Event)
    pressed: trio.Event = field(default_factory=trio.Event)
    active_until: float = 0.0
    tasks: trio.CancelScope = field(default_factory=trio.CancelScope)


@contextmanager
def recording(cdp_port: int, path: Path) -> Iterator["Recorder"]:
    """Writes what the browser says to `path`, until the block ends or the browser closes."""
    with build_opener(ProxyHandler({})).open(f"http://127.0.0.1:{cdp_port}/json/version") as reply:
        url = json.load(reply)["webSocketDebuggerUrl"]
    with gzip.open(path, "wb", compresslevel=3) as file, ThreadPoolExecutor(1) as pool:
        recorder, stop = Recorder(file), threading.Event()
        running = pool.submit(trio.run, recorder.run, url, stop)
        try:
            recorder.attached.result(120)
            yield recorder
        finally:
            stop.set()
            running.result()


class Recorder:
    def __init__(self, file: BinaryIO) -> None:
        self.attached: Future[None] = Future()
        self._file, self._writing = file, threading.Lock()
        self._ids = itertools.count(1)
        self._awaited: dict[int, trio.MemorySendChannel] = {}
        self._unfinished: set[str] = set()
        self._documents_to_come: dict[str, str] = {}
        """The session of each document whose body is not kept yet."""
        self._pages: dict[str, _Page] = {}
        self._targets: dict[str, str] = {}

    def begin_test(self, name: str) -> None:
        self._write(TEST_BEGAN, "", {"name": name})

    async def run(self, url: str, stop: threading.Event) -> None:
        async with (
            open_websocket_url(
                url, max_message_size=256 << 20, message_queue_size=4096, receive_buffer_size=256 << 10
            ) as self._socket,
            trio.open_nursery() as self._tasks,
        ):
            self._tasks.start_soon(self._listen, self._socket)
            await self._call("Target.setAutoAttach", _AUTO_ATTACH)
            self.attached.set_result(None)
            await trio.to_thread.run_sync(stop.wait, abandon_on_cancel=True)
            self._tasks.cancel_scope.cancel()

    async def _listen(self, socket: WebSocketConnection) -> None:
        with suppress(ConnectionClosed):
            while True:
                message = _decoded(await socket.get_message())
                if message.method:
                    await self._on_event(message.method, message.session_id, message.params)
                elif asker := self._awaited.pop(message.id, None):
                    asker.send_nowait((message.result, time.time()))

    async def _on_event(self, method: str, session: str, raw: msgspec.Raw) -> None:
        if not method.startswith((*_KEPT, "Log.entryAdded")):
            return
        params = {} if method.endswith("ExtraInfo") else json.loads(bytes(raw))
        if method == "Log.entryAdded" and params["entry"]["source"] != "violation":
            return
        if method == "Network.dataReceived" and params["requestId"] not in self._unfinished:
            return
        if method == "Target.attachedToTarget":
            if self._targets.get(session) == params["targetInfo"]["targetId"]:
                return  # Our own side session.
            self._targets[params["sessionId"]] = params["targetInfo"]["targetId"]
            self._tasks.start_soon(self._follow, params["sessionId"], params["targetInfo"])
        elif method == "Target.detachedFromTarget" and (page := self._pages.pop(params["sessionId"], None)):
            page.tasks.cancel()
            await self._keep_through_another_tab(params["sessionId"])
        self._write(method, session, raw)
        await self._ask_for_bodies(method, session, params)
        if page := self._pages.get(session):
            _wake(page, method, params)

    async def _ask_for_bodies(self, method: str, session: str, params: dict) -> None:
        request_id = params.get("requestId", "")
        if method == "Network.requestWillBeSent":
            if params.get("type") in _WITH_BODIES:
                self._unfinished.add(request_id)
            if params["request"].get("hasPostData") and "postData" not in params["request"]:
                await self._keep("Network.getRequestPostData", session, request_id)
        elif request_id not in self._unfinished:
            return
        elif method == "Network.responseReceived":
            if params["response"]["mimeType"].startswith(_ASSETS):
                self._unfinished.discard(request_id)
            elif params["type"] != "Document":
                self._tasks.start_soon(self._stream_if_unfinished, session, request_id)
            else:
                self._documents_to_come[request_id] = session
        elif method in ("Network.loadingFinished", "Network.loadingFailed"):
            self._unfinished.discard(request_id)
            await self._keep("Network.getResponseBody", session, request_id)

    async def _keep_through_another_tab(self, closed: str) -> None:
        """A popup may close as its reply runs. The body outlives it, and any other tab can give it."""
        lost = [each for each, session in self._documents_to_come.items() if session == closed]
        for request_id, other in itertools.product(lost, list(self._pages)[:1]):
            await self._keep("Network.getResponseBody", other, request_id)

    async def _stream_if_unfinished(self, session: str, request_id: str) -> None:
        """A reply that the page never reads never finishes."""
        await trio.sleep(_UNFINISHED_S)
        if request_id in self._unfinished:
            await self._keep(STREAM, session, request_id)

    async def _keep(self, method: str, session: str, request_id: str) -> None:
        params = {"requestId": request_id}
        answer = await self._send(method, params, session)

        async def write_answer() -> None:
            result, _ = await answer.receive()
            if result:
                if method == "Network.getResponseBody":
                    self._documents_to_come.pop(request_id, None)
                self._write(method, session, params, result=result)

        self._tasks.start_soon(write_answer)

    async def _follow(self, session: str, info: dict) -> None:
        if info["type"] in _FRAMES or info["type"].endswith("worker"):
            await self._send("Network.enable", _BUFFERS, session)
            await self._send("Target.setAutoAttach", _AUTO_ATTACH, session)
        if info["type"] not in _FRAMES:
            await self._send("Runtime.runIfWaitingForDebugger", {}, session)
            return
        page = self._pages[session] = _Page()
        for method in "Page.enable", "Log.enable", "Performance.enable":
            await self._send(method, {}, session)
        await self._send(_REPORT, _EVERY_HANDLER, session)
        self._write(_REPORT, session, {})  # From here on, a page that reports no input had none.
        # Durable messages keep a body whose page navigates. The session that asks loses unfinished ones.
        side, _ = await self._call(
            "Target.attachToTarget", {"targetId": info["targetId"], "flatten": True}, session
        )
        if side:
            await self._send(
                "Network.configureDurableMessages", _BUFFERS, json.loads(bytes(side))["sessionId"]
            )
        if info.get("canAccessOpener"):
            await trio.sleep(0.2)  # The first client to resume a popup does so for its driver too.
        await self._send("Runtime.runIfWaitingForDebugger", {}, session)
        with page.tasks:
            async with trio.open_nursery() as tasks:
                tasks.start_soon(self._keep_looking, session, page)
                tasks.start_soon(self._keep_presses, session, page)

    async def _keep_looking(self, session: str, page: _Page) -> None:
        counters, shown, took = None, b"", 0.0
        while True:
            pause = _ACTIVE_PAUSE_S if time.time() < page.active_until else _IDLE_PAUSE_S
            with trio.move_on_after(max(pause, took)):
                await page.look_now.wait()
            asked, took = time.time(), 0.0
            if page.look_now.is_set():
                page.look_now = trio.Event()
            else:
                metrics, _ = await self._call("Performance.getMetrics", {}, session)
                values = json.loads(bytes(metrics))["metrics"] if metrics else []
                before, counters = counters, [each["value"] for each in values if each["name"] in _COUNTERS]
                if counters == before:
                    continue
            params = {"computedStyles": STYLES}
            snapshot, answered = await self._call(SNAPSHOT, params, session)
            took = min(answered - asked, 1.0)
            if snapshot and bytes(snapshot) != shown:
                shown = bytes(snapshot)
                self._write(SNAPSHOT, session, params, t=answered, asked=asked, result=snapshot)

    async def _keep_presses(self, session: str, page: _Page) -> None:
        while True:
            await page.pressed.wait()
            asked, page.pressed = time.time(), trio.Event()
            command = {"expression": _POINTER_SCRIPT, "returnByValue": True, "silent": True}
            result, answered = await self._call("Runtime.evaluate", command, session)
            html = json.loads(bytes(result))["result"].get("value") if result else None
            if isinstance(html, str):
                self._write(POINTER, session, {}, t=answered, asked=asked, result={"html": html})

    async def _call(self, method: str, params: dict, session: str = "") -> tuple[msgspec.Raw, float]:
        """The result, which is empty for an error, and the time at which it came."""
        with trio.move_on_after(_ANSWER_S):
            return await (await self._send(method, params, session)).receive()
        return msgspec.Raw(), time.time()

    async def _send(self, method: str, params: dict, session: str = "") -> trio.MemoryReceiveChannel:
        command = {"id": next(self._ids), "method": method, "params": params}
        self._awaited[command["id"]], answer = trio.open_memory_channel(1)
        with suppress(ConnectionClosed):
            await self._socket.send_message(json.dumps(command | ({"sessionId": session} if session else {})))
        return answer

    def _write(self, method: str, session: str, params: object, **more: object) -> None:
        line = {"t": time.time(), "method": method, "sessionId": session, "params": params, **more}
        with self._writing:
            self._file.write(msgspec.json.encode(line) + b"\n")


def _wake(page: _Page, method: str, params: dict) -> None:
    """A look just as a write or a press happens shows the page as it was before the answer."""
    handler = params["entry"]["text"] if method == "Log.entryAdded" else ""
    is_write = method == "Network.requestWillBeSent" and params["request"]["method"] != "GET"
    is_press = handler.startswith(_PRESSES)
    loads = method == "Page.frameNavigated" or (
        method == "Network.responseReceived" and params["type"] == "Document"
    )
    if is_press:
        page.pressed.set()
    if is_write or is_press or loads:
        page.look_now.set()
    if is_write or loads or handler.startswith(_INPUTS) or method == "Network.webSocketFrameSent":
        page.active_until = time.time() + _ACTIVE_S


def _decoded(text: str) -> _Message:
    try:
        return msgspec.json.decode(text, type=_Message)
    except msgspec.DecodeError:  # A lone surrogate, which only the standard library reads.
        mended = json.dumps(json.loads(text), ensure_ascii=False).encode(errors="replace")
        return msgspec.json.decode(mended, type=_Message)
