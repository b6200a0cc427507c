"""WebSocket frames the cheap way. Through trio-websocket, a message costs more than its decoding does.

Messages are cut out and commands are framed here. trio-websocket has the handshake and the control frames.
"""

import os
from typing import Protocol

import trio

from truefact.chrome.channel import Channel

MAX_MESSAGE_BYTES = 512 << 20
_WHOLE_TEXT_FRAME = 0x81
_LAST_PART = 0x80
_CLOSE_FRAME = 0x88
_CONTROL_BIT = 0x08
_MASKED = 0x80


class Framing(Protocol):
    has_ended: bool
    """No more messages can come, though the channel may still be open."""

    def cut(self, data: bytes) -> list[bytes]:
        """The messages that these bytes complete."""

    def frame(self, payload: bytes) -> bytes: ...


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


class WebSocketFraming(trio.abc.Stream):
    """As a stream it is the library's, which gets every byte until `is_open` is set."""

    frame = staticmethod(text_frame)

    def __init__(self, channel: Channel) -> None:
        self.is_open = self.has_ended = False
        self._channel = channel
        self._loop = trio.lowlevel.current_trio_token()
        self._to_library, self._for_library = trio.open_memory_channel[bytes](1024)
        self._unfinished = bytearray()
        self._needed = 0
        self._parts = bytearray()

    def cut(self, data: bytes) -> list[bytes]:
        if not self.is_open or not data:
            self._loop.run_sync_soon(self._pass_on, data)
            return []
        if self._unfinished:
            self._unfinished += data
            if len(self._unfinished) < self._needed:
                return []
            data = bytes(self._unfinished)
        messages: list[bytes] = []
        at, size, self._needed = 0, len(data), 0
        while size - at >= 2:
            kind, length, start = data[at], data[at + 1], at + 2
            if length == 126 or length == 127:
                start += 2 if length == 126 else 8
                length = int.from_bytes(data[at + 2 : start])
            elif length > 127:  # Masked, which no server may send.
                length = MAX_MESSAGE_BYTES + 1
            if kind == _CLOSE_FRAME or length + len(self._parts) > MAX_MESSAGE_BYTES:
                self.has_ended = True
                break
            if (end := start + length) > size:
                self._needed = end - at
                break
            if kind == _WHOLE_TEXT_FRAME:
                messages.append(data[start:end])
            elif kind & _CONTROL_BIT:
                self._loop.run_sync_soon(self._pass_on, data[at:end])
            else:  # Chrome does not split a message, but a relay may.
                self._parts += data[start:end]
                if kind & _LAST_PART:
                    messages.append(bytes(self._parts))
                    self._parts.clear()
            at = end
        self._unfinished = bytearray(data[at:])
        return messages

    def _pass_on(self, data: bytes) -> None:
        try:
            self._to_library.send_nowait(data)
        except trio.WouldBlock:  # No browser floods us with pings.
            self.has_ended = True

    async def send_all(self, data: bytes | bytearray | memoryview) -> None:
        self._channel.post(bytes(data))
        await trio.lowlevel.checkpoint()

    async def receive_some(self, max_bytes: int | None = None) -> bytes:
        return await self._for_library.receive()

    async def wait_send_all_might_not_block(self) -> None:
        await trio.lowlevel.checkpoint()

    async def aclose(self) -> None:
        self.has_ended = True
        await trio.lowlevel.checkpoint()
