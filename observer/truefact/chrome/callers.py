"""Our end of hook.cjs. It calls once for each browser, with a line of JSON as its greeting.

On a call it asks "attach" or "closing", and waits until we say "done". When we say "relay", it dials again,
and that connection carries the browser's CDP, a message to a line. It hangs up on a watcher that says nothing
for ten seconds, and then dials once more to tell of that.
"""

import hmac
import socket
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from typing import Literal

import msgspec
import trio

from truefact.base.lines import Lines
from truefact.chrome.bridge import LineFraming
from truefact.chrome.channel import Channel
from truefact.chrome.connection import Connection, running
from truefact.chrome.endpoint import NoBrowser
from truefact.chrome.hook import HookDoor

_MAX_LINE_BYTES = 16 << 10
_RELAY_WAIT_S = 20


class _Greeting(msgspec.Struct):
    key: str
    op: Literal["call", "relay", "stalled"] = "call"
    pid: int = 0
    url: str = ""


class Call:
    """About a Chrome that the driver started on a pipe, with its `pid`, or a `url` that it connected to."""

    def __init__(self, stream: trio.SocketStream, questions: Lines, greeting: _Greeting) -> None:
        self.pid, self.url, self.questions = greeting.pid, greeting.url, questions
        self.arrivals, self._relays = trio.open_memory_channel[socket.socket](1)
        self._stream, self._saying = stream, trio.Lock()

    async def say(self, line: str) -> None:
        async with self._saying:
            with suppress(trio.BrokenResourceError, trio.ClosedResourceError):
                await self._stream.send_all(f"{line}\n".encode())

    async def keep_alive(self) -> None:
        while True:
            await self.say("")
            await trio.sleep(1)

    @asynccontextmanager
    async def connect(self) -> AsyncIterator[Connection]:
        await self.say("relay")
        relay = None
        with trio.move_on_after(_RELAY_WAIT_S):
            relay = await anext(self._relays, None)
        if not relay:
            raise NoBrowser("its driver did not share its pipe")
        async with running(Channel(relay), LineFraming()) as connection:
            yield connection


async def answer_calls(
    door: HookDoor, on_call: Callable[[Call], Awaitable[None]], on_stalled: Callable[[], None]
) -> None:
    calls: dict[int, Call] = {}

    async def answer(stream: trio.SocketStream) -> None:
        lines = Lines(stream, _MAX_LINE_BYTES)
        with suppress(trio.BrokenResourceError, ValueError):
            greeting = msgspec.json.decode(await anext(lines, b""), type=_Greeting)
            if not hmac.compare_digest(greeting.key.encode(), door.key.encode()):
                return
            call = Call(stream, lines, greeting)
            await call.say(door.answer)
            if greeting.op == "stalled":
                on_stalled()
            elif greeting.op == "call":
                await attend(call)
            elif call.pid in calls:
                await calls[call.pid].arrivals.send(socket.socket(fileno=stream.socket.detach()))

    async def attend(call: Call) -> None:
        calls[call.pid] = call
        async with trio.open_nursery() as nursery:
            nursery.start_soon(call.keep_alive)
            with call.arrivals, suppress(trio.BrokenResourceError, ValueError):
                await on_call(call)
            calls.pop(call.pid, None)
            nursery.cancel_scope.cancel()

    await trio.serve_listeners(answer, [trio.SocketListener(trio.socket.from_stdlib_socket(door.socket))])
