"""Printing that never makes the observer wait, and so never makes a tab wait."""

import os
import threading
from queue import SimpleQueue
from typing import TextIO

MAX_QUEUED_BYTES = 8 << 20
_PATIENCE_S = 3.0
_BATCH_S = 0.2
_END = b""


class Printer:
    """A thread does the writing. If nobody reads, lines queue up to a limit, then are dropped."""

    def __init__(self, stream: TextIO | None) -> None:
        self.dropped = 0
        self._stream = stream
        self._queue: SimpleQueue[bytes] = SimpleQueue()
        self._accepted = self._written = 0
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._write_all, daemon=True)
        self._thread.start()

    def __call__(self, line: str) -> None:
        if (stream := self._stream) is None:
            return
        if self._accepted - self._written > MAX_QUEUED_BYTES:
            self.dropped += 1
            return
        data = f"{line}\n".encode(stream.encoding or "utf-8", "backslashreplace")
        self._accepted += len(data)
        self._queue.put(data)

    def close(self) -> None:
        """Waits for as long as the reader keeps reading."""
        self._closing.set()
        self._queue.put(_END)
        written = -1
        while self._thread.is_alive() and written != self._written:
            written = self._written
            self._thread.join(_PATIENCE_S)

    def _write_all(self) -> None:
        while True:
            lines = [self._queue.get() for _ in range(self._queue.qsize() or 1)]
            if not self._write(b"".join(lines)) or _END in lines:
                return
            self._closing.wait(_BATCH_S)  # Waking this thread for every line costs more than judging it.

    def _write(self, batch: bytes) -> bool:
        stream, rest = self._stream, memoryview(batch)
        try:
            while stream and rest:
                if os.name == "nt" and stream.isatty():  # Its console takes text, not bytes.
                    stream.write(batch.decode(stream.encoding))
                    stream.flush()
                    self._written += len(batch)
                    break
                # Not through the stream: a thread stuck in its lock would hang the interpreter's exit.
                count = os.write(stream.fileno(), rest[: 1 << 14])
                rest = rest[count:]
                self._written += count
        except (OSError, ValueError):  # The reader has gone. The log goes on without it.
            self._stream = None
        return self._stream is not None
