"""What a suite's run left in its folder: each test's result, and the requests in its recordings."""

import base64
from collections.abc import Iterable
from pathlib import Path
from urllib.parse import urlsplit

import msgspec

from bench.corpus.store import read_lines

_RESULTS = "tests.jsonl"


class Request(msgspec.Struct):
    began: float
    method: str
    url: str
    type: str
    body: str = ""
    status: int = 0
    """Of the first reply, before any redirect is followed. 0 if none came."""
    reply: str = ""

    @property
    def path(self) -> str:
        return urlsplit(self.url).path

    @property
    def text(self) -> str:
        """What a suite's patterns are searched in."""
        query = urlsplit(self.url).query
        return f"{self.method} {self.path}{'?' * bool(query)}{query} {self.body}"


class Result(msgspec.Struct, frozen=True):
    name: str
    t0: float
    t1: float
    outcome: str

    def holds(self, request: Request) -> bool:
        return self.t0 <= request.began < self.t1


def save_results(folder: Path, results: list[Result]) -> None:
    (folder / _RESULTS).write_bytes(msgspec.json.Encoder().encode_lines(results))


def read_results(folder: Path) -> list[Result]:
    return msgspec.json.Decoder(Result).decode_lines((folder / _RESULTS).read_bytes())


def read_traffic(folder: Path) -> list[Request]:
    requests = [one for path in folder.glob("*.cdp.jsonl.gz") for one in requests_in(read_lines(path))]
    return sorted(requests, key=lambda request: request.began)


def requests_in(lines: Iterable[dict]) -> list[Request]:
    """Each page load, each request that may write, and each frame sent on a WebSocket."""
    requests: dict[str, Request] = {}
    frames: list[Request] = []
    sockets: dict[str, str] = {}
    clock_offset = 0.0
    for line in lines:
        event, params = line["method"], line["params"]
        request_id = params.get("requestId", "")
        if request := requests.get(request_id):
            _add(request, line)
        elif event == "Network.requestWillBeSent":
            sent, kind = params["request"], params.get("type", "")
            if kind == "Document" or sent["method"] not in ("GET", "HEAD", "OPTIONS"):
                body = sent.get("postData", "")
                requests[request_id] = Request(params["wallTime"], sent["method"], sent["url"], kind, body)
        elif event == "Network.webSocketCreated":
            sockets[request_id] = params["url"]
        elif event == "Network.webSocketWillSendHandshakeRequest":
            clock_offset = params["wallTime"] - params["timestamp"]
        elif event == "Network.webSocketFrameSent" and request_id in sockets:
            began, payload = params["timestamp"] + clock_offset, params["response"]["payloadData"]
            frames.append(Request(began, "WS", sockets[request_id], "WebSocket", payload, status=101))
    return [*requests.values(), *frames]


def _add(request: Request, line: dict) -> None:
    params, result = line["params"], line.get("result", {})
    match line["method"]:
        case "Network.requestWillBeSent" if "redirectResponse" in params:
            request.status = request.status or params["redirectResponse"]["status"]
        case "Network.responseReceived":
            request.status = request.status or params["response"]["status"]
        case "Network.responseReceivedExtraInfo":
            request.status = request.status or params["statusCode"]
        case "Network.getRequestPostData":
            request.body = _text(result["postData"], result)
        case "Network.getResponseBody":
            request.reply = _text(result["body"], result)


def _text(data: str, result: dict) -> str:
    return base64.b64decode(data).decode(errors="replace") if result.get("base64Encoded") else data
