"""The cheap way in for Chrome's events. Their cost lies in waking up and in framing, not in decoding.

Under steady traffic the socket is read every 20 ms, not at every packet. Chrome sends each message as one
plain text frame; those are cut out and delivered here. trio-websocket, which reads from this stream, gets
the handshake and every other frame.
"""

from collections.abc import Callable

import trio

MAX_MESSAGE_BYTES = 512 << 20
_READ_BYTES = 256 << 10
_NAP_S = 0.02
_SHORT_NAP_S = 0.002
_WINDOW_S = 0.25
_BUSY_MESSAGES = 20
_WHOLE_TEXT_FRAME = 0x81
_CONTROL_BIT = 0x08


class Inbound(trio.abc.Stream):
    """Passes everything through until `deliver` is set."""

    def __init__(self, stream: trio.abc.Stream) -> None:
        self.deliver: Callable[[bytes | bytearray], None] | None = None
        self.awaits_answer: Callable[[], bool] = lambda: False
        self._stream = stream
        self._buffer = bytearray()
        self._has_more = False
        self._alert_until = 0.0
        self._window_ends = 0.0
        self._in_window = 0
        self._was_busy = False

    def stay_alert(self, seconds: float) -> None:
        """No naps for a while. Targets come in groups, and each is paused until it is heard of."""
        self._alert_until = trio.current_time() + seconds

    async def receive_some(self, max_bytes: int | None = None) -> bytes | bytearray:
        while True:
            if nap := self._nap():
                await trio.sleep(nap)
            data = await self._stream.receive_some(_READ_BYTES)
            if self.deliver is None or not data:
                return data
            self._buffer += data
            others = self._cut_frames(self.deliver)
            self._has_more = bool(self._buffer)
            if others:
                return others

    async def send_all(self, data: bytes | bytearray | memoryview) -> None:
        await self._stream.send_all(data)

    async def wait_send_all_might_not_block(self) -> None:
        await self._stream.wait_send_all_might_not_block()

    async def aclose(self) -> None:
        await self._stream.aclose()

    def _nap(self) -> float:
        now = trio.current_time()
        if now >= self._window_ends:
            self._was_busy = self._in_window >= _BUSY_MESSAGES and now < self._window_ends + _WINDOW_S
            self._window_ends, self._in_window = now + _WINDOW_S, 0
        if self._has_more or not self._was_busy or now < self._alert_until:
            return 0.0
        return _SHORT_NAP_S if self.awaits_answer() else _NAP_S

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
                    self._in_window += 1
                    deliver(buffer[start : start + length])
                else:
                    others += buffer[at : start + length]
                at = start + length
        del buffer[:at]
        return others
