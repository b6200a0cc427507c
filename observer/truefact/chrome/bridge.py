"""One page's CDP session, relayed by its owner over a socket, and shown to us as a browser with one tab.

Each line is a JSON object. We send {"i": id, "m": method, "p": params}, and get {"i": id, "r": result},
{"i": id, "x": error} or {"e": event, "p": params}. That has no room for a session, so the page's frames and
workers are reached through `Target.sendMessageToTarget`. Other tabs are out of reach.
"""

import json
import socket
from contextlib import suppress

from truefact.base.errors import TrueFactError
from truefact.chrome import wire
from truefact.chrome.channel import Channel
from truefact.chrome.commands import Json
from truefact.chrome.framing import MAX_MESSAGE_BYTES

_PAGE = "bridged-page"


def bridge_channel(fd: int) -> Channel:
    try:
        return Channel(socket.socket(fileno=fd))
    except OSError:
        raise TrueFactError(
            f"file descriptor {fd} is not an open socket",
            "Let serve inherit one end of a socket pair: pass_fds in Python, or 'pipe' in Node's stdio.",
        ) from None


class LineFraming:
    """A message to a line."""

    def __init__(self) -> None:
        self.has_ended = False
        self._unfinished = bytearray()

    def frame(self, payload: bytes) -> bytes:
        return payload + b"\n"

    def cut(self, data: bytes) -> list[bytes]:
        self._unfinished += data
        self.has_ended |= len(self._unfinished) > MAX_MESSAGE_BYTES
        if b"\n" not in data:
            return []
        *lines, rest = bytes(self._unfinished).split(b"\n")
        self._unfinished = bytearray(rest)
        return lines


class BridgeFraming(LineFraming):
    def __init__(self) -> None:
        super().__init__()
        self._parents: dict[str, str] = {}
        self._introduction: int | None = None
        self._tab = ""

    def frame(self, payload: bytes) -> bytes:
        command = json.loads(payload)
        number, method, params = command["id"], command["method"], command.get("params", {})
        session = command.get("sessionId")
        if method == "Target.setAutoAttach" and session is None:
            self._introduction, method, params = number, "Target.getTargetInfo", {}
        elif method == "Target.setAutoAttach":  # With one tab, its copy of a service worker is the only one.
            params = {"autoAttach": True, "waitForDebuggerOnStart": True, "flatten": False}
        elif method == "Target.attachToTarget":  # Its session could not be reached, so let Chrome refuse.
            params = {}
        elif method == "Target.setDiscoverTargets":
            params = {"discover": True, "filter": [{"type": "page"}]}
        while session not in (None, _PAGE):  # A wrapper takes the negative of the id.
            inner = json.dumps({"id": number, "method": method, "params": params})
            number, method = -abs(number), "Target.sendMessageToTarget"
            params, session = {"sessionId": session, "message": inner}, self._parents.get(session)
        return json.dumps({"i": number, "m": method, "p": params}).encode() + b"\n"

    def cut(self, data: bytes) -> list[bytes]:
        lines = filter(bytes.strip, super().cut(data))
        return [json.dumps(each).encode() for line in lines for each in self._read(line)]

    def _read(self, line: bytes) -> list[Json]:
        with suppress(ValueError, LookupError, TypeError, AttributeError, RecursionError):
            told = json.loads(line)
            if "e" in told:
                return self._on_event(_PAGE, told["e"], told.get("p") or {})
            error = {"error": {"message": str(told["x"])}} if "x" in told else {}
            return self._on_answer({"id": told["i"], "result": told.get("r") or {}, **error})
        return [{"method": wire.UNREADABLE}]

    def _on_answer(self, answer: Json) -> list[Json]:
        if answer["id"] < 0:
            return [{**answer, "id": -answer["id"]}] if "error" in answer else []
        if answer["id"] != self._introduction or "error" in answer:
            return [answer]
        info = answer["result"]["targetInfo"]
        self._tab = info["targetId"]
        attached = {"sessionId": _PAGE, "targetInfo": info, "waitingForDebugger": False}
        return [{"method": "Target.attachedToTarget", "params": attached}, answer]

    def _on_event(self, session: str, method: str, params: Json) -> list[Json]:
        if method == "Target.receivedMessageFromTarget":
            inner = json.loads(params["message"])
            if "id" in inner:
                return self._on_answer(inner)
            return self._on_event(params["sessionId"], inner["method"], inner.get("params", {}))
        if method == "Target.targetCreated":
            is_popup = self._tab and params["targetInfo"].get("openerId") == self._tab
            return [{"method": wire.OUT_OF_REACH}] if is_popup else []
        if method == "Target.attachedToTarget":
            self._parents[params["sessionId"]] = session
        elif method == "Target.detachedFromTarget":
            self._parents.pop(params["sessionId"], None)
        return [{"method": method, "params": params, "sessionId": session}]
