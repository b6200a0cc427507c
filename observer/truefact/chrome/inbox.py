"""Reading the browser's messages, so that no work on the loop can keep a new target waiting.

The loop does the reading, since handing each batch over from a thread would double the wake-ups. A stand-in
thread sees only that data is waiting. When the loop leaves it there, the stand-in reads in its place. Either
way a target is greeted as soon as it is read, ahead of all that is waiting to be judged.
"""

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
from truefact.chrome.pace import Pace
from truefact.chrome.wire import UNREADABLE

MAX_READ_AHEAD_BYTES = 4 << 20
"""Past this the stand-in leaves messages with Chrome, which loses none and keeps new targets paused."""
_PATIENCE_S = 0.05
_STAND_IN_NAP_S = 0.002
_MESSAGES_IN_A_TURN = 512
_NO_PARAMS = msgspec.Raw(b"{}")


class Message(msgspec.Struct, rename="camel", gc=False):
    id: int = 0
    method: str = ""
    session_id: str = ""
    params: msgspec.Raw = _NO_PARAMS
    result: msgspec.Raw = _NO_PARAMS
    error: Json | None = None


class Inbox:
    def __init__(self, channel: Channel, framing: Framing) -> None:
        self.pace = Pace()
        self._channel, self._framing = channel, framing
        self._sift: Callable[[Message], Iterable[Message]] = lambda message: (message,)
        self._waiting: deque[Message] = deque()
        self._reading = threading.Lock()
        self._turns = 0
        self._has_ended = False
        self._wait = trio.CancelScope()
        self._loop = trio.lowlevel.current_trio_token()

    def sift_with(self, sift: Callable[[Message], Iterable[Message]]) -> None:
        """It gets each message as it is read, in turn and on either thread, and gives what to dispatch."""
        self._sift = sift
        threading.Thread(target=self._stand_in, name="truefact-stand-in", daemon=True).start()

    async def run(self, dispatch: Callable[[Message], None]) -> None:
        """Until the connection ends."""
        try:
            while not self._has_ended or self._waiting:
                with trio.CancelScope() as self._wait:
                    while not self._has_ended or self._waiting:
                        await self._fill()
                        self._turns += 1
                        for _ in range(min(len(self._waiting), _MESSAGES_IN_A_TURN)):
                            self.pace.messages_heard += 1
                            dispatch(self._waiting.popleft())
        finally:
            with self._reading:
                self._has_ended = True

    async def _fill(self) -> None:
        if self._waiting:
            await trio.lowlevel.cancel_shielded_checkpoint()
            return
        if nap := self.pace.nap(trio.current_time()):
            await trio.sleep(nap)
            if self._read():
                return
        await trio.lowlevel.wait_readable(self._channel)
        self._read()

    def _read(self) -> int:
        with self._reading:
            if self._has_ended or (data := self._channel.read()) is None:
                return 0
            for text in self._framing.cut(data):
                try:
                    message = decode(Message, text)
                except (ValueError, RecursionError):
                    message = Message(method=UNREADABLE if text.startswith(b"{") else "")
                if message.method == "Target.attachedToTarget":
                    self.pace.expect_targets()
                self._waiting.extend(self._sift(message))
            self._has_ended = not data or self._framing.has_ended
            self.pace.last_read = len(data)
            return len(data) or 1

    def _stand_in(self) -> None:
        # Each of these errors means that the connection, or the loop, has just ended.
        with suppress(OSError, ValueError, trio.RunFinishedError), selectors.DefaultSelector() as selector:
            selector.register(self._channel, selectors.EVENT_READ)
            stuck_at, ahead = -1, 0
            while not self._has_ended:
                if not selector.select(1):
                    continue
                turn = self._turns
                time.sleep(_STAND_IN_NAP_S if turn == stuck_at else _PATIENCE_S)
                ahead = ahead if self._waiting else 0
                if self._turns == turn and ahead < MAX_READ_AHEAD_BYTES:
                    ahead += self._read()
                    stuck_at = turn if ahead < MAX_READ_AHEAD_BYTES else -1
                    self._loop.run_sync_soon(self._wake, idempotent=True)

    def _wake(self) -> None:
        self._wait.cancel()
