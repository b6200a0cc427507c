"""A socket, plain or TLS, that any thread may read and write without waiting."""

import socket
import ssl
import threading
from contextlib import suppress

import trio

_READ_BYTES = 256 << 10
_NOT_NOW = (BlockingIOError, ssl.SSLWantReadError, ssl.SSLWantWriteError)


class Channel:
    def __init__(self, connected: socket.socket) -> None:
        connected.setblocking(False)
        self._socket = connected
        self._lock = threading.Lock()
        self._unsent = bytearray()
        self._is_full = trio.Event()
        self._loop = trio.lowlevel.current_trio_token()

    def fileno(self) -> int:
        return self._socket.fileno()

    def read(self) -> bytes | None:
        """What has arrived: None for nothing yet, and no bytes once it has ended."""
        with self._lock:
            try:
                data = self._socket.recv(_READ_BYTES)
            except _NOT_NOW:
                return None
            except OSError:
                return b""
            if isinstance(self._socket, ssl.SSLSocket):  # TLS gives one small record at a time.
                with suppress(OSError):
                    while len(data) < _READ_BYTES and (more := self._socket.recv(_READ_BYTES)):
                        data += more
            return data

    def post(self, data: bytes) -> None:
        """Bytes leave in order: at once if the socket takes them, or else when `send_posted` has its turn."""
        with self._lock:
            self._unsent += data
            self._send()
            if self._unsent:
                self._loop.run_sync_soon(lambda: self._is_full.set())

    async def send_posted(self) -> None:
        while True:
            await self._is_full.wait()
            self._is_full = trio.Event()
            while self._unsent:
                await trio.lowlevel.wait_writable(self)
                with self._lock:
                    self._send()

    def close(self) -> None:
        with self._lock:
            with suppress(OSError):  # A process that was forked meanwhile would keep it open.
                self._socket.shutdown(socket.SHUT_RDWR)
            self._socket.close()

    def _send(self) -> None:
        try:
            del self._unsent[: self._socket.send(self._unsent)]
        except _NOT_NOW:
            pass
        except OSError:  # That it is broken is the reader's news.
            self._unsent.clear()


async def open_channel(host: str, port: int, *, is_secure: bool) -> Channel:
    """Raises OSError."""
    async with await trio.open_tcp_stream(host, port) as stream:
        connected = socket.fromfd(stream.socket.fileno(), stream.socket.family, stream.socket.type)
    if not is_secure:
        return Channel(connected)
    connected.setblocking(False)
    context = ssl.create_default_context()
    secured = context.wrap_socket(connected, server_hostname=host, do_handshake_on_connect=False)
    try:
        while True:
            try:
                secured.do_handshake()
                return Channel(secured)
            except ssl.SSLWantReadError:
                await trio.lowlevel.wait_readable(secured)
            except ssl.SSLWantWriteError:
                await trio.lowlevel.wait_writable(secured)
    except BaseException:
        secured.close()
        raise
