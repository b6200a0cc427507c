"""A real HTTP API whose reads lag behind its writes."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.error import HTTPError
from urllib.parse import parse_qs, urlsplit
from urllib.request import ProxyHandler, Request, build_opener


class Crm(ThreadingHTTPServer):
    """A write shows only after `lag` more reads. With `drops_writes` it answers ok and saves nothing."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.deals = {"123": {"stage": "Open"}}
        self.lag = 0
        self.drops_writes = False
        self.queued = []
        self.requests = []
        self.stopping = threading.Event()

    def get(self, deal):
        try:
            return self._ask(Request(f"{self.url}/deals/{deal}"))
        except HTTPError as error:
            error.close()
            raise

    def put(self, deal, **fields):
        return self._ask(Request(f"{self.url}/deals/{deal}", json.dumps(fields).encode(), method="PUT"))

    def _ask(self, request):
        with build_opener(ProxyHandler({})).open(request) as response:
            return json.load(response)


class Handler(BaseHTTPRequestHandler):
    def do_PUT(self):
        fields = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if not self.server.drops_writes:
            self.server.queued.append((self.path.rpartition("/")[2], fields))
        self.answer(200, '{"ok": true}')

    def do_GET(self):
        crm, url = self.server, urlsplit(self.path)
        crm.requests.append((self.path, self.headers.get("Authorization")))
        query = {name: values[0] for name, values in parse_qs(url.query).items()}
        if url.path == "/hang":
            crm.stopping.wait()
        elif url.path == "/answer":
            self.answer(int(query["status"]), query.get("body", ""), query.get("to"))
        elif url.path == "/login":
            self.answer(200, "<form>")
        else:
            if crm.queued and crm.lag:
                crm.lag -= 1
            else:
                crm.deals.update(crm.queued)
                crm.queued.clear()
            deal = crm.deals.get(url.path.removeprefix("/deals/"))
            self.answer(200 if deal else 404, json.dumps(deal))

    def answer(self, status, body, location=None):
        self.send_response(status)
        self.send_header("Content-Length", str(len(body.encode())))
        if location:
            self.send_header("Location", location)
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *_):
        pass


@contextmanager
def serve_crm():
    with Crm() as crm:
        threading.Thread(target=crm.serve_forever, args=(0.01,), daemon=True).start()
        yield crm
        crm.stopping.set()
        crm.shutdown()
