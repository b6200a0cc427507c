"""The lines of a stream."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import trio


class Lines:
    """Without their ends. One beyond `limit` bytes is a ValueError, and an unfinished last one is dropped."""

    def __init__(self, stream: "trio.abc.ReceiveStream", limit: int) -> None:
        self._stream, self._limit = stream, limit
        self._buffer = bytearray()

    def __aiter__(self) -> "Lines":
        return self

    async def __anext__(self) -> bytes:
        searched = 0
        while (end := self._buffer.find(b"\n", searched)) < 0:
            if (searched := len(self._buffer)) > self._limit:
                raise ValueError(f"a line is longer than {self._limit:,} bytes")
            if not (data := await self._stream.receive_some()):
                raise StopAsyncIteration
            self._buffer += data
        line = bytes(self._buffer[:end])
        del self._buffer[: end + 1]
        return line
