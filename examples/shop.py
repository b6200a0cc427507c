"""A shop for the examples. Its page says "Order placed" at once, but its first order fails with a 503."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

PAGE = """<!doctype html><title>Shop</title>
<label>Name <input id=name></label>
<button id=pay onclick="fetch('/orders', {method: 'POST', body: '{}'}); said.textContent = 'Order placed'">
  Place order</button>
<button id=login onclick="fetch('/login', {method: 'POST', body: '{}'}); said.textContent = 'Welcome back'">
  Sign in</button>
<p id=said role=status></p>"""


class Shop(BaseHTTPRequestHandler):
    orders = 0

    def do_GET(self):
        if self.path == "/me":
            self.answer(200, '{"user": "ada"}' if "user=" in self.headers.get("Cookie", "") else "{}")
        else:
            self.answer(200, PAGE, "text/html")

    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        if self.path == "/login":
            self.answer(200)  # The bug: it sets no cookie.
        else:
            Shop.orders += 1
            self.answer(503 if Shop.orders == 1 else 201)

    def answer(self, status, body="{}", media_type="application/json"):
        self.send_response(status)
        self.send_header("Content-Type", media_type)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *_):
        pass


server = ThreadingHTTPServer(("127.0.0.1", 0), Shop)
threading.Thread(target=server.serve_forever, daemon=True).start()
URL = f"http://127.0.0.1:{server.server_port}/"
