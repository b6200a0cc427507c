"""The cheap way out for commands. Through trio-websocket, each costs several turns of the event loop."""

import os
import socket
from contextlib import suppress

import trio

WHOLE_TEXT_FRAME = 0x81
_MASKED = 0x80


def text_frame(payload: bytes) -> bytes:
    """As a client must send it (RFC 6455, 5.2)."""
    size, mask = len(payload), os.urandom(4)
    if size < 126:
        length = bytes([_MASKED | size])
    elif size < 1 << 16:
        length = bytes([_MASKED | 126]) + size.to_bytes(2)
    else:
        length = bytes([_MASKED | 127]) + size.to_bytes(8)
    masked = int.from_bytes(payload) ^ int.from_bytes((mask * (size // 4 + 1))[:size])
    return bytes([WHOLE_TEXT_FRAME]) + length + mask + masked.to_bytes(size)


class Outbound:
    """Bytes leave in order: at once if `plain` takes them, and otherwise when `run` gets its turn."""

    def __init__(self, stream: trio.abc.SendStream, plain: socket.socket | None) -> None:
        self._stream, self._plain = stream, plain
        self._unsent = bytearray()
        self._has_mail = trio.Event()
        self._sending = trio.Lock()

    def post(self, data: bytes) -> None:
        if self._plain and not self._unsent and not self._sending.locked():
            with suppress(OSError):  # A full socket is waited for, and a broken one is the reader's news.
                data = data[self._plain.send(data) :]
        if data:
            self._unsent += data
            self._has_mail.set()

    async def send_all(self, data: bytes | bytearray | memoryview) -> None:
        self._unsent += data
        async with self._sending:
            batch, self._unsent = self._unsent, bytearray()
            await self._stream.send_all(batch)

    async def run(self) -> None:
        with suppress(trio.BrokenResourceError, trio.ClosedResourceError):
            while True:
                await self._has_mail.wait()
                self._has_mail = trio.Event()
                await self.send_all(b"")
