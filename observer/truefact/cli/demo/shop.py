"""The shop's server. `orders` is the truth that the verdicts can be held against."""

import json
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from importlib.resources import files


class Shop(ThreadingHTTPServer):
    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/"
        self.orders: list[str] = []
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
        self._send(200, "text/html", files("truefact.cli.demo").joinpath("shop.html").read_bytes())

    def do_POST(self) -> None:
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        folder, _, item = self.path.rpartition("/")
        status, reply = self.server.order(item) if folder == "/api/orders" else (500, {})
        self._send(status, "application/json", json.dumps(reply).encode())

    def log_message(self, format: str, *args: object) -> None:
        """The terminal belongs to the verdicts."""

    def _send(self, status: int, media_type: str, body: bytes) -> None:
        self.send_response(status)
        self.send_header("Content-Type", media_type)
        self.send_header("Content-Length", str(len(body)))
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
