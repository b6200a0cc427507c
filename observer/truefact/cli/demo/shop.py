"""The shop's server. `orders` and `street` are the truth that the verdicts can be held against."""

import json
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from importlib.resources import files
from string import Template

_ADDRESS_PATH = "/addresses/1"


class Shop(ThreadingHTTPServer):
    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/"
        self.orders: list[str] = []
        self.street = "12 Mill Lane"
        self.banner = ""
        self._is_busy = True

    def order(self, item: str) -> tuple[int, dict[str, object]]:
        if item == "lamp":
            return 500, {"error": "Payment service is down"}
        if item == "clock":
            return 200, {"ok": False, "error": "Out of stock"}
        if item == "rug" and self._is_busy:
            self._is_busy = False
            return 503, {"error": "Busy, try again"}
        self.orders.append(item)
        return 201, {"id": len(self.orders)}


class _Handler(BaseHTTPRequestHandler):
    server: Shop

    def do_GET(self) -> None:
        name = "address.html" if self.path == _ADDRESS_PATH else "shop.html"
        page = Template(files("truefact.cli.demo").joinpath(name).read_text(encoding="utf-8"))
        html = page.safe_substitute(street=self.server.street, banner=self.server.banner)
        self._send(200, "text/html", html.encode())

    def do_POST(self) -> None:
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if self.path == _ADDRESS_PATH:
            self.server.banner = "Address saved"  # The bug: the new street is never stored.
            self._send(303, "text/html", b"")
            return
        folder, _, item = self.path.rpartition("/")
        status, reply = self.server.order(item) if folder == "/api/orders" else (500, {})
        self._send(status, "application/json", json.dumps(reply).encode())

    def log_message(self, format: str, *args: object) -> None:
        """The terminal belongs to the verdicts."""

    def _send(self, status: int, media_type: str, body: bytes) -> None:
        self.send_response(status)
        self.send_header("Content-Type", media_type)
        self.send_header("Content-Length", str(len(body)))
        if status == 303:
            self.send_header("Location", self.path)
        self.end_headers()
        self.wfile.write(body)


@contextmanager
def open_shop() -> Iterator[Shop]:
    with Shop() as shop:
        threading.Thread(target=shop.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield shop
        finally:
            shop.shutdown()
