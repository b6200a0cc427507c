"""The cheap way in for Chrome's events, whose framing costs more than their decoding.

Chrome sends each message as one plain text frame; those are cut out and delivered here. trio-websocket,
which reads from this stream, gets the handshake and every other frame.
"""

from collections.abc import Callable

import trio

from truefact.chrome.pace import Pace

MAX_MESSAGE_BYTES = 512 << 20
_READ_BYTES = 256 << 10
_WHOLE_TEXT_FRAME = 0x81
_CONTROL_BIT = 0x08


class Inbound(trio.abc.Stream):
    """Passes everything through until `deliver` is set."""

    def __init__(self, stream: trio.abc.Stream) -> None:
        self.deliver: Callable[[bytes | bytearray], None] | None = None
        self.pace = Pace()
        self._stream = stream
        self._buffer = bytearray()

    async def receive_some(self, max_bytes: int | None = None) -> bytes | bytearray:
        while True:
            if not self._buffer and (nap := self.pace.nap(trio.current_time())):
                await trio.sleep(nap)
            data = await self._stream.receive_some(_READ_BYTES)
            if self.deliver is None or not data:
                return data
            self._buffer += data
            if others := self._cut_frames(self.deliver):
                return others

    async def send_all(self, data: bytes | bytearray | memoryview) -> None:
        await self._stream.send_all(data)

    async def wait_send_all_might_not_block(self) -> None:
        await self._stream.wait_send_all_might_not_block()

    async def aclose(self) -> None:
        await self._stream.aclose()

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
