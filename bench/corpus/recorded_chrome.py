"""A recording in Chrome's place: it sends the recorded events in their time, and answers commands from them.

So the real observer runs on it unchanged, and asks for bodies and looks at the page as it would live.
A question about the page gets the recorder's answer that was on its way just then, or else its latest one.
"""

import base64
import bisect
import heapq
import itertools
import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

import msgspec
import trio
from selectolax.lexbor import LexborHTMLParser

from bench.corpus.recorded_dom import RecordedDom
from bench.corpus.recorder import POINTER, PSEUDO_CLASSES, SNAPSHOT, STREAM, TEST_BEGAN
from truefact.chrome.connection import Connection
from truefact.chrome.inbox import Message

# Events this close together are sent in one turn, as one read of the socket would bring them.
_BATCH_S = 0.005
# The observer and the recorder heard the same event, and asked at nearly the same time.
_SAME_MOMENT_S = 0.02
_PSEUDO_CLASS = re.compile(f":({'|'.join(PSEUDO_CLASSES)})")
_ABOUT_NODES = tuple(
    f"DOM.{each}"
    for each in "performSearch getSearchResults pushNodesByBackendIdsToFrontend describeNode getContentQuads"
    " getNodesForSubtreeByStyle".split()
)
_NOTHING = msgspec.Raw(b"{}")


class Line(msgspec.Struct, rename="camel", gc=False):
    t: float
    method: str
    session_id: str = ""
    params: msgspec.Raw = _NOTHING
    result: msgspec.Raw = _NOTHING
    asked: float = 0.0


class _About(msgspec.Struct, rename="camel"):
    request_id: str = ""
    data_length: int = 0
    data: bytes | None = None


class _Refused(Exception):
    pass


@dataclass
class _Reply:
    whole: msgspec.Raw | None = None
    """The answer to `getResponseBody`."""
    streamed: bytes = b""
    received: int = 0
    session: str = ""
    has_ended: bool = False
    is_streaming: bool = False

    def content(self) -> bytes:
        if self.streamed or self.whole is None:
            return self.streamed
        given = msgspec.json.decode(self.whole)
        return base64.b64decode(given["body"]) if given.get("base64Encoded") else given["body"].encode()


@dataclass
class _Views:
    """One page's snapshots, or its states at presses, in order."""

    lines: list[Line] = field(default_factory=list)

    def at(self, now: float) -> Line | None:
        index = bisect.bisect_left(self.lines, now, key=lambda line: line.t)
        if index < len(self.lines) and self.lines[index].asked <= now + _SAME_MOMENT_S:
            return self.lines[index]
        return self.lines[index - 1] if index else None


class RecordedChrome:
    """To `Connection` it is the channel, the framing and the inbox."""

    def __init__(self, lines: Iterable[Line]) -> None:
        self._events: list[Line] = []
        self._replies: dict[str, _Reply] = defaultdict(_Reply)
        self._request_bodies: dict[str, msgspec.Raw] = {}
        self._views: dict[tuple[str, str], _Views] = defaultdict(_Views)
        self._copies: set[str] = set()
        for line in lines:
            self._file(line)
        self.began = self._events[0].t if self._events else 0.0
        self._answers: list[tuple[float, int, Message]] = []
        self._order = itertools.count()
        self._wait = trio.CancelScope()
        self.sift: Callable[[Message], Iterable[Message]] = lambda message: (message,)
        self._hear_dialogs: set[str] = set()
        self._documents: dict[str, Line | None] = {}
        self._doms: dict[str, tuple[Line, RecordedDom]] = {}
        self.connection = Connection(self, self)
        self.connection.inbox = self

    def _file(self, line: Line) -> None:
        if line.method == "Target.attachedToTarget":
            line = self._as_attached(line)
        if line.session_id in self._copies and line.method != "Network.getResponseBody":
            return
        if line.method in (SNAPSHOT, POINTER):
            self._views[line.method, line.session_id].lines.append(line)
        elif line.method == "Network.getRequestPostData":
            self._request_bodies[_about(line).request_id] = line.result
        elif line.method == "Network.getResponseBody":
            self._replies[_about(line).request_id].whole = line.result
        elif line.method == STREAM:
            reply, head = self._replies[_about(line).request_id], msgspec.json.decode(line.result)
            reply.streamed = base64.b64decode(head["bufferedData"]) + reply.streamed
        else:
            if line.method == "Network.dataReceived" and (chunk := _about(line)).data:
                self._replies[chunk.request_id].streamed += chunk.data
            self._events.append(line)

    def _as_attached(self, line: Line) -> Line:
        """Each target is heard from its start. Watch asks for no tab's own copy of a service worker."""
        params = msgspec.json.decode(line.params)
        if params["targetInfo"]["type"] == "service_worker" and line.session_id:
            self._copies.add(params["sessionId"])
            return msgspec.structs.replace(line, session_id=params["sessionId"])
        params["waitingForDebugger"] = True
        return msgspec.structs.replace(line, params=msgspec.Raw(msgspec.json.encode(params)))

    def frame(self, command: bytes) -> bytes:
        return command + b"\n"

    def post(self, commands: bytes) -> None:
        for command in map(json.loads, commands.splitlines()):
            session = command.get("sessionId", "")
            try:
                due, result = self._answer(command["method"], command.get("params", {}), session)
                encoded = result if isinstance(result, msgspec.Raw) else msgspec.Raw(json.dumps(result))
                answer = Message(id=command["id"], session_id=session, result=encoded)
            except _Refused as refusal:
                due, answer = 0.0, Message(id=command["id"], error={"message": str(refusal)})
            heapq.heappush(self._answers, (max(due, self._now), next(self._order), answer))
            self._wait.cancel()

    @property
    def _now(self) -> float:
        return self.began + trio.current_time()

    async def answer_commands(self) -> None:
        while True:
            while self._answers and self._answers[0][0] <= self._now + _BATCH_S:
                self._send(heapq.heappop(self._answers)[2])
            deadline = self._answers[0][0] - self.began if self._answers else float("inf")
            with trio.CancelScope(deadline=deadline) as self._wait:
                await trio.sleep_forever()

    async def play(self, on_test: Callable[[], None]) -> None:
        """Call it under a clock that starts at 0 and skips all waiting."""
        for line in self._events:
            if line.t > self._now + _BATCH_S:
                await trio.sleep_until(line.t - self.began)
            while self._answers and self._answers[0][0] <= line.t:
                self._send(heapq.heappop(self._answers)[2])
            if line.method == TEST_BEGAN:
                on_test()
            elif not line.method.startswith("Page.") or line.session_id in self._hear_dialogs:
                self._send(Message(method=line.method, session_id=line.session_id, params=self._note(line)))

    def _send(self, message: Message) -> None:
        for each in self.sift(message):
            self.connection._dispatch(each)

    def _note(self, line: Line) -> msgspec.Raw:
        """Follows how much of each reply has come. Gives the params as this client would get them."""
        if line.method in ("Network.loadingFinished", "Network.loadingFailed"):
            if reply := self._replies.get(_about(line).request_id):
                reply.has_ended = True
        elif line.method == "Network.dataReceived":
            chunk = _about(line)
            reply = self._replies[chunk.request_id]
            reply.session = line.session_id
            start, reply.received = reply.received, reply.received + chunk.data_length
            data = reply.content()[start : reply.received] if reply.is_streaming else b""
            return msgspec.Raw(msgspec.json.encode(msgspec.structs.replace(chunk, data=data)))
        return line.params

    def _answer(self, method: str, params: dict, session: str) -> tuple[float, object]:
        """When the answer comes, and its result. A command that only switches something on gets `{}`."""
        if method.startswith("Network.") and "requestId" in params:
            return 0.0, self._body(method, params["requestId"], session)
        if method in ("Performance.getMetrics", SNAPSHOT):
            return self._look(method, params, session)
        if method == "DOM.getDocument":
            self._documents[session] = self._views[POINTER, session].at(self._now)
            url = self._dom(session)[1].url if self._views[SNAPSHOT, session].at(self._now) else ""
            return 0.0, {"root": {"nodeId": 1, "backendNodeId": 1, "documentURL": url}}
        if method == "DOM.querySelector":
            pressed = self._documents.get(session)
            return pressed.t if pressed else 0.0, {"nodeId": int(self._matches(params["selector"], session))}
        if method in _ABOUT_NODES:
            shown, dom = self._doms.get(session, (None, None))
            if not dom or (answer := dom.answer(method, params)) is None:
                raise _Refused("Could not find node with given id")
            return shown.t, answer
        if method in ("DOM.getOuterHTML", "Log.stopViolationsReport"):
            raise _Refused("the recording cannot answer that")
        if method == "Page.enable":
            self._hear_dialogs.add(session)
        return 0.0, _NOTHING

    def _body(self, method: str, request_id: str, session: str) -> object:
        reply = self._replies[request_id]
        if method == "Network.getRequestPostData" and request_id in self._request_bodies:
            return self._request_bodies[request_id]
        is_over = reply.has_ended or reply.session not in ("", session)  # Or its tab has closed.
        if method == "Network.getResponseBody" and is_over and reply.whole is not None:
            return reply.whole
        if method == STREAM and not reply.has_ended and (reply.streamed or reply.whole is not None):
            reply.is_streaming = True
            return {"bufferedData": base64.b64encode(reply.content()[: reply.received]).decode()}
        raise _Refused("No data found for resource with given identifier")

    def _look(self, method: str, params: dict, session: str) -> tuple[float, object]:
        shown = self._views[SNAPSHOT, session].at(self._now)
        if method != SNAPSHOT:
            # The counters move only when the page does. They are read before the snapshot, and so are early.
            nodes = _count_nodes(shown) if shown else 0
            metrics = {"Nodes": nodes, "LayoutCount": shown.t if shown else 0}
            return 0.0, {"metrics": [{"name": name, "value": value} for name, value in metrics.items()]}
        if shown is None:
            return 0.0, {"documents": [], "strings": []}
        recorded = msgspec.json.decode(shown.params)["computedStyles"]
        if params["computedStyles"] == recorded[: len(params["computedStyles"])]:
            return shown.t, shown.result
        return shown.t, _with_styles(
            shown.result, [recorded.index(each) for each in params["computedStyles"]]
        )

    def _dom(self, session: str) -> tuple[Line, RecordedDom]:
        shown = self._views[SNAPSHOT, session].at(self._now)
        if self._doms.get(session, (None,))[0] is not shown:
            self._doms[session] = (
                shown,
                RecordedDom(shown.result, msgspec.json.decode(shown.params)["computedStyles"]),
            )
        return self._doms[session]

    def _matches(self, selector: str, session: str) -> bool:
        if (pressed := self._documents.get(session)) is None:
            return False
        document = LexborHTMLParser(msgspec.json.decode(pressed.result)["html"])
        selector = selector.replace(":has(:is(", ":has(*:is(")  # lexbor finds nothing with the first form.
        return document.css_first(_PSEUDO_CLASS.sub(r"[is-\1]", selector)) is not None


def _about(line: Line) -> _About:
    return msgspec.json.decode(line.params, type=_About)


def _count_nodes(snapshot: Line) -> int:
    lists = re.findall(rb'"parentIndex":\[([^\]]*)', snapshot.result)
    return sum(each.count(b",") + 1 for each in lists)


def _with_styles(snapshot: msgspec.Raw, columns: list[int]) -> dict:
    result = msgspec.json.decode(snapshot)
    for document in result["documents"]:
        layout = document["layout"]
        layout["styles"] = [[row[each] for each in columns] if row else [] for row in layout["styles"]]
    return result
