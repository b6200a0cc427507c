"""WebSocket frames the cheap way. Through trio-websocket, a message costs more than its decoding does.

Chrome sends each message as one plain text frame; those are cut out and delivered here, and commands are
framed and sent here. trio-websocket, which runs on this stream, has the handshake and every other frame.
"""

import os
import socket
from collections.abc import Callable
from contextlib import suppress

import trio

from truefact.chrome.pace import Pace

MAX_MESSAGE_BYTES = 512 << 20
_READ_BYTES = 256 << 10
_WHOLE_TEXT_FRAME = 0x81
_CONTROL_BIT = 0x08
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
    return bytes([_WHOLE_TEXT_FRAME]) + length + mask + masked.to_bytes(size)


class FramedStream(trio.abc.Stream):
    """Passes everything through until `deliver` is set."""

    def __init__(self, stream: trio.abc.Stream) -> None:
        self.deliver: Callable[[bytes | bytearray], None] | None = None
        self.pace = Pace()
        self._stream = stream
        self._buffer = bytearray()
        self._plain = _plain_socket(stream)
        self._unsent = bytearray()
        self._has_mail = trio.Event()
        self._sending = trio.Lock()

    def post(self, data: bytes) -> None:
        """Bytes leave in order: at once if the socket takes them, or else when `send_posted` has its turn."""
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

    async def send_posted(self) -> None:
        with suppress(trio.BrokenResourceError, trio.ClosedResourceError):
            while True:
                await self._has_mail.wait()
                self._has_mail = trio.Event()
                await self.send_all(b"")

    async def receive_some(self, max_bytes: int | None = None) -> bytes | bytearray:
        while True:
            data = await self._read()
            if self.deliver is None or not data:
                return data
            self._buffer += data
            if others := self._cut_frames(self.deliver):
                return others

    async def wait_send_all_might_not_block(self) -> None:
        await self._stream.wait_send_all_might_not_block()

    async def aclose(self) -> None:
        if self._plain:
            self._plain.close()
        await self._stream.aclose()

    async def _read(self) -> bytes | bytearray:
        if not self._buffer and (nap := self.pace.nap(trio.current_time())):
            await trio.sleep(nap)
            if self._plain:
                with suppress(OSError):  # The stream waits for more, or says what is wrong.
                    return self._plain.recv(_READ_BYTES)
        return await self._stream.receive_some(_READ_BYTES)

    def _cut_frames(self, deliver: Callable[[bytes | bytearray], None]) -> bytearray:
        buffer, others, at = self._buffer, bytearray(), 0
        size = len(buffer)
        while size - at >= 2:
            kind, length, start = buffer[at], buffer[at + 1], at + 2
            if length in (126, 127):
                start += 2 if length == 126 else 8
                length = int.from_bytes(buffer[at + 2 : start])
            elif length > 127:  # Masked, which no server may send.
                length = MAX_MESSAGE_BYTES + 1
            if length > MAX_MESSAGE_BYTES or not (kind == _WHOLE_TEXT_FRAME or kind & _CONTROL_BIT):
                # A relay that splits messages, say. To keep their order, the library takes over for good.
                self.deliver = None
                others += buffer[at:]
                at = size
            elif start + length > size:
                break
            else:
                if kind == _WHOLE_TEXT_FRAME:
                    deliver(buffer[start : start + length])
                else:
                    others += buffer[at : start + length]
                at = start + length
        del buffer[:at]
        return others


def _plain_socket(stream: trio.abc.Stream) -> socket.socket | None:
    """A second handle on an unencrypted stream, whose calls cost no turn of the event loop."""
    if not isinstance(stream, trio.SocketStream):
        return None
    plain = socket.fromfd(stream.socket.fileno(), stream.socket.family, stream.socket.type)
    plain.setblocking(False)
    return plain
