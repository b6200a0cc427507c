"""A site that tours its own writes as soon as it is opened, so that any browser's recorder can capture it.

The captures in fixtures/recordings/tour/ were made from it, those named `worker` with a service worker
in front of four of its writes.
"""

import json
import socket
import threading
from contextlib import ExitStack, contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from wsproto import ConnectionType, WSConnection
from wsproto.events import AcceptConnection, TextMessage

# Each write's path and verdict, when every origin is in scope.
VERDICTS = [
    ("/api/created", "landed"),
    ("/api/envelope", "did-not-land"),
    ("/api/broken", "did-not-land"),
    ("/api/deleted", "landed"),
    ("/api/moved", "landed"),
    ("/api/flaky", "landed"),
    ("/api/upload", "landed"),
    ("/api/refused", "did-not-land"),
    ("/api/denied", "did-not-land"),
    ("/socket", "did-not-land"),
    ("/form/invalid", "inconclusive"),
    ("/form/saved", "landed"),
    ("/form/expired", "did-not-land"),
]

_START = """<iframe src="OTHER/frame"></iframe><script>onload = async () => {
const send = (method, url, body = '{"title":"café"}') => fetch(url, {method, body, headers:
  body.length ? {"content-type": "application/json"} : {}}).then(reply => reply.text(), () => {});
const upload = new FormData(); upload.set("title", "Lamp");
await send("POST", "/api/created"); await send("POST", "/api/envelope"); await send("PUT", "/api/broken");
await send("DELETE", "/api/deleted"); await send("POST", "/api/moved");
await send("POST", "/api/flaky"); await send("POST", "/api/flaky"); await send("POST", "/api/upload", upload);
await send("POST", "CLOSED/api/refused"); await send("PUT", "OTHER/api/denied");
navigator.sendBeacon("/api/seen", "1");
const socket = new WebSocket(`ws://${location.host}/socket`);
socket.onopen = () => socket.send('{"jsonrpc":"2.0","id":1,"method":"createNote","params":{"title":"x"}}');
socket.onmessage = () => ONWARD(() => location = "/form");
}</script>"""


def _form(action, above=""):
    return (
        f'{above}<form method="post" action="{action}"><input name="title" value="Note {len(action)}">'
        "<button>Save</button></form>"
        "<script>onload = () => ONWARD(() => document.forms[0].submit())</script>"
    )


_REPLIES = {
    "/": (200, _START),
    "/frame": (200, "<p>An advertisement"),
    "/api/created": (201, {"id": 1}),
    "/api/envelope": (200, {"ok": False, "error": "Out of stock"}),
    "/api/broken": (500, {}),
    "/api/deleted": (204, ""),
    "/api/moved": (307, "/api/created"),
    "/api/flaky": (200, {"id": 2}),
    "/api/upload": (200, {"id": 3}),
    "/api/seen": (204, ""),
    "/form": (200, _form("/form/invalid")),
    "/form/invalid": (200, _form("/form/saved", '<p class="error">That title is taken.</p>')),
    "/form/saved": (303, "/thanks"),
    "/thanks": (200, _form("/form/expired", '<p class="success">Saved.</p>')),
    "/form/expired": (302, "/login?next=/form"),
    "/login": (200, '<form method="post"><input name="user"><input type="password" name="word"></form>'),
}


class _Handler(BaseHTTPRequestHandler):
    def answer(self):
        self.rfile.read(int(self.headers.get("content-length", 0)))
        path = self.path.partition("?")[0]
        if path == "/socket":
            return self.refuse_one_call()
        status, body = _REPLIES.get(path, (404, ""))
        if path == "/api/flaky" and path not in self.server.seen:
            status = 503
        self.server.seen.add(path)
        self.send_response(status)
        if 300 <= status < 400:
            self.send_header("Location", body)
            body = ""
        is_json = isinstance(body, dict)
        text = json.dumps(body) if is_json else body
        for name, value in self.server.names.items():
            text = text.replace(name, value)
        self.send_header("Content-Type", "application/json" if is_json else "text/html; charset=utf-8")
        self.send_header("Content-Length", str(len(text.encode())))
        self.end_headers()
        return self.wfile.write(text.encode())

    do_GET = do_POST = do_PUT = do_DELETE = do_OPTIONS = answer

    def refuse_one_call(self):
        peer = WSConnection(ConnectionType.SERVER)
        peer.initiate_upgrade_connection([(k.encode(), v.encode()) for k, v in self.headers.items()], b"/")
        self.wfile.write(peer.send(AcceptConnection()))
        self.connection.recv(4096)
        refusal = {"jsonrpc": "2.0", "id": 1, "error": {"code": -32000, "message": "Too short"}}
        self.wfile.write(peer.send(TextMessage(json.dumps(refusal))))
        self.connection.recv(4096)  # until the page leaves

    def log_message(self, *_):
        pass


@contextmanager
def serving(pause_ms=0):
    """Yields the URL to open. Without a pause, each of the four pages waits for a call of `window.go`."""
    with ExitStack() as stack:
        closed = stack.enter_context(socket.socket())
        closed.bind(("127.0.0.1", 0))
        site, other = (stack.enter_context(ThreadingHTTPServer(("127.0.0.1", 0), _Handler)) for _ in "ab")
        for server in site, other:
            server.seen = set()
            server.names = {
                "OTHER": f"http://127.0.0.1:{other.server_port}",
                "CLOSED": f"http://127.0.0.1:{closed.getsockname()[1]}",
                "ONWARD": f"(go => setTimeout(go, {pause_ms}))" if pause_ms else "(go => window.go = go)",
            }
            threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
            stack.callback(server.shutdown)
        yield f"http://127.0.0.1:{site.server_port}/"
