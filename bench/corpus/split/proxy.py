"""One server that is the page's host, the API's and the tracker's. The app behind it sees its own address."""

import base64
import http.client
import itertools
import json
import re
import select
import socket
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import quote

from bench.apps.browser import HOST, Front
from bench.corpus.split.layouts import (
    PAGE_HOST,
    PAGE_SITE,
    TRACKER_HOST,
    TRACKER_SECONDS,
    TRACKER_STATUSES,
    Layout,
)

_PAGE = f"http://{PAGE_HOST}"
_TOKEN = "Bearer jar."
_TEXT = re.compile("text/(?!event-stream)|json|javascript|xml")
_NOT_PASSED_ON = {
    "connection",
    "keep-alive",
    "transfer-encoding",
    "content-length",
    "content-security-policy",
}

Headers = list[tuple[str, str]]


@contextmanager
def front(layout: Layout) -> Iterator[Front]:
    with _Proxy(layout) as proxy:
        threading.Thread(target=proxy.serve_forever, daemon=True).start()
        hosts = PAGE_HOST, layout.api_host, TRACKER_HOST
        places = {"page": _PAGE, "api": f"http://{layout.api_host}", "tracker": f"http://{TRACKER_HOST}"}
        script = _called("reroute.js", {**places, "usesToken": layout.uses_token})
        try:
            yield Front(hosts, proxy.server_port, script, proxy.stand_before)
        finally:
            proxy.shutdown()


def _called(script: str, argument: object) -> str:
    return f"({Path(__file__).with_name(script).read_text()})({json.dumps(argument)})"


class _Proxy(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, layout: Layout) -> None:
        super().__init__((HOST, 0), _Handler)
        self.layout = layout
        self.app_port = 0
        self.tracker_statuses = itertools.cycle(TRACKER_STATUSES)

    def stand_before(self, port: int) -> None:
        self.app_port = port


class _Handler(BaseHTTPRequestHandler):
    server: _Proxy
    protocol_version = "HTTP/1.1"

    def handle(self) -> None:
        with suppress(ConnectionError):  # The page moved on.
            self.handle_one_request()

    def log_message(self, *_: object) -> None:
        pass

    def _serve(self) -> None:
        self._app = f"{HOST}:{self.server.app_port}"
        self._host = self.headers["Host"]
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if asked := self.headers.get("Access-Control-Request-Method"):
            wanted = self.headers.get("Access-Control-Request-Headers", "")
            self._answer(
                204, [("Access-Control-Allow-Methods", asked), ("Access-Control-Allow-Headers", wanted)]
            )
        elif self._host == TRACKER_HOST:
            self._track()
        elif self.headers.get("Upgrade"):
            self._tunnel()
        else:
            self._relay(body)

    do_GET = do_HEAD = do_POST = do_PUT = do_PATCH = do_DELETE = do_OPTIONS = _serve

    def _track(self) -> None:
        if self.command == "GET":
            cookie = "Set-Cookie", "visitor=5f0c2a91; Path=/; SameSite=None; Secure; Partitioned"
            script = _called("tracker.js", TRACKER_SECONDS).encode()
            self._answer(200, [("Content-Type", "text/javascript"), cookie], script)
        elif status := next(self.server.tracker_statuses):
            body = b"" if status == 204 else json.dumps({"success": status == 200}).encode()
            self._answer(status, [("Content-Type", "application/json")], body)

    def _relay(self, body: bytes) -> None:
        with closing(http.client.HTTPConnection(HOST, self.server.app_port)) as app:
            try:
                app.request(self.command, self.path, body or None, self._request_headers())
                reply = app.getresponse()
            except ConnectionError:
                self._answer(503, [])
                return
            headers = self._reply_headers(reply.getheaders())
            is_text = _TEXT.search(reply.getheader("Content-Type", ""))
            if is_text or reply.length is not None:
                content = reply.read()
                if is_text:
                    content = _renamed(content.decode("latin-1"), self._app, PAGE_HOST).encode("latin-1")
                self._answer(reply.status, headers, content)
            else:
                self._answer(reply.status, headers, None)
                with suppress(http.client.IncompleteRead):  # The app was stopped.
                    while chunk := reply.read1():
                        self.wfile.write(chunk)

    def _tunnel(self) -> None:
        fields = "".join(f"{name}: {value}\r\n" for name, value in self._request_headers().items())
        with socket.create_connection((HOST, self.server.app_port)) as app:
            app.sendall(f"{self.requestline}\r\n{fields}\r\n".encode("latin-1"))
            other = {app: self.connection, self.connection: app}
            while True:
                for end in select.select(list(other), [], [])[0]:
                    if not (data := end.recv(1 << 16)):
                        return
                    other[end].sendall(data)

    def _request_headers(self) -> dict[str, str]:
        """As if the page had asked the app itself."""
        headers = {name.title(): value for name, value in self.headers.items()}
        headers |= {"Host": self._app, "Accept-Encoding": "identity"}
        for name in headers.keys() & {"Origin", "Referer"}:
            headers[name] = headers[name].replace(PAGE_HOST, self._app, 1)
        if self._host != PAGE_HOST:
            headers["Sec-Fetch-Site"] = "same-origin"
        for name in "Authorization", "X-Session":
            if headers.get(name, "").startswith(_TOKEN):
                headers["Cookie"] = base64.b64decode(headers.pop(name).removeprefix(_TOKEN)).decode("latin-1")
        return headers

    def _reply_headers(self, given: Headers) -> Headers:
        headers, cookies = [], []
        for name, value in given:
            key = name.lower()
            if key == "set-cookie":
                cookies.append(self._shared(value))
            elif key == "location":  # A call's redirect stays with the API.
                headers.append(
                    (name, _renamed(value.replace(self._app, self._host, 1), self._app, PAGE_HOST))
                )
            elif key not in _NOT_PASSED_ON and not key.startswith("access-control-"):
                headers.append((name, _renamed(value, self._app, PAGE_HOST)))
        if self._host != PAGE_HOST:
            headers.append(("X-Set-Session", json.dumps(cookies if self.server.layout.uses_token else [])))
        return headers + [("Set-Cookie", cookie) for cookie in cookies]

    def _shared(self, cookie: str) -> str:
        """A cookie that the API gets too: by its domain, or by the script that makes a token of it."""
        cookie = re.sub(r";\s*domain=[^;]*", "", cookie, flags=re.I)
        if self.server.layout.uses_token:
            return re.sub(r";\s*(httponly|path=[^;]*)", "", cookie, flags=re.I) + "; Path=/"
        return f"{cookie}; Domain={PAGE_SITE}"

    def _answer(self, status: int, headers: Headers, body: bytes | None = b"") -> None:
        """With no body, what is written next is the body, until the connection closes."""
        self.send_response_only(status)
        for name, value in headers:
            self.send_header(name, value)
        if self._host != PAGE_HOST:
            self.send_header("Access-Control-Allow-Origin", _PAGE)
            self.send_header("Access-Control-Allow-Credentials", "true")
            self.send_header("Access-Control-Expose-Headers", ", ".join(name for name, _ in headers))
        if body is not None:
            self.send_header("Content-Length", str(len(body)))
        self.send_header("Connection", "close")
        self.end_headers()
        self.wfile.write(body or b"")


def _renamed(text: str, old: str, new: str) -> str:
    return text.replace(old, new).replace(quote(old), quote(new))
