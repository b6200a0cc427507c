"""A TCP relay in front of Chrome's debugging port, which can break, fall silent or stand in for others."""

import json
import socket
import threading
from contextlib import suppress

from wsproto.connection import Connection, ConnectionType


class Relay:
    """With `websocket_only` plain HTTP gets 404, as it does behind chrome://inspect's toggle."""

    def __init__(self, target_port, *, host="127.0.0.1", websocket_only=False):
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        self._listener = socket.create_server((host, 0), family=family)
        self.port = self._listener.getsockname()[1]
        self.requests = []
        self.silent = False
        self.refusing = False
        self._target_port = target_port
        self._websocket_only = websocket_only
        self._open = []
        self._sent = bytearray()

    def __enter__(self):
        threading.Thread(target=self._accept, daemon=True).start()
        return self

    def __exit__(self, *_):
        self._open.append(self._listener)
        self.cut()

    def cut(self):
        while self._open:
            each = self._open.pop()
            with suppress(OSError):
                each.shutdown(socket.SHUT_RDWR)
            each.close()

    def commands(self):
        """The CDP methods that have been sent through it."""
        frames = Connection(ConnectionType.SERVER)
        frames.receive_data(bytes(self._sent))
        return {json.loads(message.data)["method"] for message in frames.events()}

    def _accept(self):
        with suppress(OSError):
            while True:
                threading.Thread(target=self._serve, args=(self._listener.accept()[0],), daemon=True).start()

    def _serve(self, client):
        with suppress(OSError), client:
            request = client.recv(65536)
            self.requests.append(request)
            upgrades = b"upgrade: websocket" in request.lower()
            if self.refusing or (self._websocket_only and not upgrades):
                client.sendall(b"HTTP/1.1 404 Not Found\r\nContent-Length: 0\r\n\r\n")
                return
            browser = socket.create_connection(("127.0.0.1", self._target_port))
            self._open += [client, browser]
            line, _, headers = request.partition(b"\r\n")
            browser.sendall(line.split(b"?")[0].removesuffix(b" HTTP/1.1") + b" HTTP/1.1\r\n" + headers)
            threading.Thread(target=self._pump, args=(browser, client), daemon=True).start()
            self._pump(client, browser, self._sent.extend)

    def _pump(self, source, sink, note=len):
        with suppress(OSError):
            while data := source.recv(1 << 16):
                note(data)
                if not self.silent:
                    sink.sendall(data)
            sink.shutdown(socket.SHUT_RDWR)
