"""Reading the browser's messages on a thread, so that no work on the loop can keep a new target waiting.

Waking the loop costs more than decoding, and most traffic is reads that nobody waits for. So what tells only
of reads is held for a moment, undecoded. Anything else goes to the loop at once, behind what was held.
"""

import re
import selectors
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable
from contextlib import suppress

import msgspec
import trio

from truefact.chrome.channel import Channel
from truefact.chrome.commands import Json
from truefact.chrome.decoding import decode
from truefact.chrome.framing import Framing
from truefact.chrome.wire import UNREADABLE

_HOLD_S = 0.1
_HOLD_BYTES = 256 << 10
_NAP_S = 0.002
_READ_AHEAD_BYTES = 4 << 20
"""Past this, messages are left with Chrome, which loses none and keeps new targets paused."""
_MESSAGES_IN_A_TURN = 512
_NO_PARAMS = msgspec.Raw(b"{}")
_OTHER_METHOD = re.compile(rb'method":"(?!GET|Network\.(?!webSocket))')
_REQUEST_ID = re.compile(rb'"requestId":("[^"]+")')


class Message(msgspec.Struct, rename="camel", gc=False):
    id: int = 0
    method: str = ""
    session_id: str = ""
    params: msgspec.Raw = _NO_PARAMS
    result: msgspec.Raw = _NO_PARAMS
    error: Json | None = None


class Urgency:
    """It goes by Chrome's own spelling. A wrong guess only changes how soon a message is heard."""

    def __init__(self) -> None:
        self._writes: deque[bytes] = deque(maxlen=4)

    def can_wait(self, data: bytes) -> bool:
        if other := _OTHER_METHOD.search(data):
            is_request = data[other.end() : other.end() + 2].isupper()
            if is_request and (ids := _REQUEST_ID.findall(data, 0, other.start())):
                self._writes.append(ids[-1])
            return False
        is_awaited = b'{"id":' in data or b'"Document"' in data or any(map(data.__contains__, self._writes))
        return not is_awaited and b'{"method":"Network.' in data


class Inbox:
    def __init__(self, channel: Channel, framing: Framing) -> None:
        self.sift: Callable[[Message], Iterable[Message]] = lambda message: (message,)
        """It gets each message in turn, on the thread, and gives what to dispatch."""
        self._channel, self._framing = channel, framing
        self._waiting: deque[Message] = deque()
        self._has_ended = False
        self._has_news = trio.Event()
        self._loop = trio.lowlevel.current_trio_token()

    async def run(self, dispatch: Callable[[Message], None]) -> None:
        """Until the connection ends."""
        threading.Thread(target=self._read, name="truefact-inbox", daemon=True).start()
        try:
            while not self._has_ended or self._waiting:
                await self._has_news.wait()
                for _ in range(min(len(self._waiting), _MESSAGES_IN_A_TURN)):
                    dispatch(self._waiting.popleft())
                if not self._waiting:
                    self._has_news = trio.Event()
        finally:
            self._has_ended = True

    def _read(self) -> None:
        try:
            # Each of these errors means that the connection, or the loop, has just ended.
            with (
                suppress(OSError, ValueError, trio.RunFinishedError),
                selectors.DefaultSelector() as selector,
            ):
                selector.register(self._channel, selectors.EVENT_READ)
                self._read_until_closed(selector)
        finally:
            self._has_ended = True
            self._wake()

    def _read_until_closed(self, selector: selectors.BaseSelector) -> None:
        urgency, held, due, ahead = Urgency(), bytearray(), 0.0, 0
        while not (self._has_ended or self._framing.has_ended):
            data = self._channel.read() if selector.select(due - time.monotonic() if held else 1) else None
            held += data or b""
            if data and urgency.can_wait(data) and time.monotonic() < due and len(held) < _HOLD_BYTES:
                time.sleep(_NAP_S)  # One request's events come in a run.
            elif held:
                ahead = len(held) + (ahead if self._waiting else 0)
                self._hand_over(bytes(held))
                held.clear()
                due = time.monotonic() + _HOLD_S
            if data == b"":
                self._framing.cut(data)
                return
            while ahead > _READ_AHEAD_BYTES and self._waiting and not self._has_ended:
                time.sleep(_NAP_S)

    def _hand_over(self, data: bytes) -> None:
        for text in self._framing.cut(data):
            try:
                message = decode(Message, text)
            except (ValueError, RecursionError):
                message = Message(method=UNREADABLE if text.startswith(b"{") else "")
            self._waiting.extend(self.sift(message))
        self._wake()

    def _wake(self) -> None:
        with suppress(trio.RunFinishedError):
            self._loop.run_sync_soon(lambda: self._has_news.set())
