"""One connection to the browser, carrying every target's session."""

import json
import threading
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager, contextmanager
from typing import Any, Generic, TypeVar
from urllib.parse import urlsplit

import msgspec
import trio
import trio_websocket

from truefact.base.http import credentials
from truefact.chrome.channel import Channel, open_channel
from truefact.chrome.commands import Command, Json
from truefact.chrome.decoding import decode
from truefact.chrome.endpoint import Endpoint, NoBrowser
from truefact.chrome.framing import Framing, WebSocketFraming
from truefact.chrome.inbox import Inbox, Message

T = TypeVar("T")
Listener = Callable[[str, str, msgspec.Raw], None]
"""Called with an event's method, its session ("" for the browser's own) and its undecoded params."""


class CdpError(Exception):
    """Chrome refused a command, or its session or the connection ended before it answered."""

    @property
    def target_gone(self) -> bool:
        return any(
            sign in str(self).lower() for sign in ("gone", "closed", "crashed", "session with given id")
        )


class Connection:
    """Events and answers are handed over synchronously, on the loop, in the order that Chrome sent them."""

    def __init__(self, channel: Channel, framing: Framing) -> None:
        self.closed = trio.Event()
        self.listeners: list[Listener] = []
        self.inbox = Inbox(channel, framing)
        self._channel, self._framing = channel, framing
        self._awaited: dict[int, tuple[str, Command[Any], Callable[[Any], None]]] = {}
        self.messages_heard = self._last_id = 0
        self._sending = threading.RLock()
        self._gathered: list[bytes] | None = None

    def send(
        self, command: Command[T], session: str = "", then: Callable[[T | CdpError], None] | None = None
    ) -> int:
        """Queue a command, from any thread. `then` is called exactly once, with its result or its error."""
        if self.closed.is_set():
            if then:
                then(CdpError("the connection is closed"))
            return 0
        message = next(command)
        if session:
            message["sessionId"] = session
        with self._sending:
            message["id"] = command_id = self._last_id = self._last_id + 1
            if then:
                self._awaited[command_id] = (session, command, then)
            frame = self._framing.frame(json.dumps(message).encode())
            if self._gathered is None:
                self._channel.post(frame)
            else:
                self._gathered.append(frame)
        return command_id

    @contextmanager
    def together(self) -> Iterator[None]:
        """What is sent inside leaves in one write."""
        with self._sending:
            gathered = self._gathered = list[bytes]()
            try:
                yield
            finally:
                self._gathered = None
                if gathered:
                    self._channel.post(b"".join(gathered))

    async def call(self, command: Command[T], session: str = "", *, timeout: float = 10) -> T:
        question = Question(self, command, session, timeout)
        try:
            answer = await question.answer()
        finally:
            self._awaited.pop(question.id, None)
        if isinstance(answer, CdpError):
            raise answer
        return answer

    def abandon(self, session: str | None = None) -> None:
        """Fail the commands that one session, or every session, will now never answer."""
        for command_id, (owner, _, then) in self._awaited.copy().items():
            if session in (None, owner) and command_id in self._awaited:
                del self._awaited[command_id]
                then(CdpError("its target is gone"))

    async def _read(self) -> None:
        await self.inbox.run(self._dispatch)
        self.closed.set()
        self.abandon()

    def _dispatch(self, message: Message) -> None:
        self.messages_heard += 1
        if message.method:
            for listener in self.listeners:
                listener(message.method, message.session_id, message.params)
            if message.method == "Target.detachedFromTarget":
                self.abandon(decode(Json, message.params).get("sessionId", "?"))
        elif awaited := self._awaited.pop(message.id, None):
            _, command, then = awaited
            then(_result(command, message))


class Question(Generic[T]):
    """A command that goes out at once, so that several can be asked before any is awaited."""

    def __init__(self, connection: Connection, command: Command[T], session: str, timeout: float) -> None:
        self._timeout = timeout
        self._done = trio.Event()
        self.id = connection.send(command, session, self._keep)

    def _keep(self, result: T | CdpError) -> None:
        self._result = result
        self._done.set()

    async def answer(self) -> T | CdpError:
        with trio.move_on_after(self._timeout):
            await self._done.wait()
        return self._result if self._done.is_set() else CdpError(f"no answer in {self._timeout:g} s")


def _result(command: Command[T], message: Message) -> T | CdpError:
    if message.error is not None:
        return CdpError(str(message.error.get("message")))
    try:
        command.send(decode(Json, message.result))
    except StopIteration as finished:
        result: T = finished.value
        return result
    except (KeyError, ValueError, RecursionError) as error:
        return CdpError(f"unexpected answer: {error!r}")
    return CdpError("the command did not finish")


@contextmanager
def sole_error() -> Iterator[None]:
    """Let a lone exception out of its nurseries as itself, so that callers can catch it by type."""
    try:
        yield
    except BaseExceptionGroup as group:
        error: BaseException = group
        while isinstance(error, BaseExceptionGroup) and len(error.exceptions) == 1:
            error = error.exceptions[0]
        raise error from error.__cause__


@asynccontextmanager
async def running(channel: Channel, framing: Framing) -> AsyncIterator[Connection]:
    """Closes the channel on leaving."""
    connection = Connection(channel, framing)
    try:
        with sole_error():
            async with trio.open_nursery() as nursery:
                nursery.start_soon(connection._read)
                nursery.start_soon(channel.send_posted)
                try:
                    yield connection
                finally:
                    nursery.cancel_scope.cancel()
    finally:
        connection.closed.set()
        channel.close()


def connect(
    endpoint: Endpoint, *, timeout: float, give_up: trio.Event
) -> AbstractAsyncContextManager[Connection]:
    if endpoint.shared_pipe:
        return endpoint.shared_pipe()  # type: ignore[no-any-return]
    if endpoint.bridge is None:
        return open_connection(endpoint.url, timeout=timeout, give_up=give_up)
    from truefact.chrome.bridge import BridgeFraming, bridge_channel

    return running(bridge_channel(endpoint.bridge), BridgeFraming())


@asynccontextmanager
async def open_connection(
    url: str, *, timeout: float = 10, give_up: trio.Event | None = None
) -> AsyncIterator[Connection]:
    """Connect to a browser's ws(s) URL, or raise NoBrowser, at once if `give_up` is set meanwhile."""
    parts, deadline = urlsplit(url), trio.current_time() + timeout
    is_secure = parts.scheme == "wss"
    async with _patience(url, deadline, give_up):
        port = parts.port or (443 if is_secure else 80)
        channel = await open_channel(parts.hostname or "", port, is_secure=is_secure)
    framing = WebSocketFraming(channel)
    with _explained_refusal(url), sole_error():
        async with running(channel, framing) as connection, trio.open_nursery() as nursery:
            async with _patience(url, deadline, give_up):
                await trio_websocket.wrap_client_stream(
                    nursery,
                    framing,  # type: ignore[arg-type]  # It uses no more than a stream has.
                    Endpoint(url).place,
                    (parts.path or "/") + (f"?{parts.query}" if parts.query else ""),
                    extra_headers=[(name.encode(), text.encode()) for name, text in credentials(url).items()],
                )
            framing.is_open = True
            try:
                yield connection
            finally:
                nursery.cancel_scope.cancel()


@asynccontextmanager
async def _patience(url: str, deadline: float, give_up: trio.Event | None) -> AsyncIterator[None]:
    async def cancel_on(event: trio.Event) -> None:
        await event.wait()
        nursery.cancel_scope.cancel()

    problem = "it did not answer"
    async with trio.open_nursery() as nursery:
        nursery.cancel_scope.deadline = deadline
        if give_up is not None:
            nursery.start_soon(cancel_on, give_up)
        try:
            yield
            problem = ""
        except (OSError, trio_websocket.ConnectionClosed):
            problem = "it cannot be reached"
        nursery.cancel_scope.cancel()
    if problem:
        raise _no_connection(url, problem)


@contextmanager
def _explained_refusal(url: str) -> Iterator[None]:
    """trio-websocket raises a refused handshake from its reader task, so it comes out of the nursery."""
    try:
        yield
    except trio_websocket.ConnectionRejected as refusal:
        raise _no_connection(url, f"it refused with HTTP {refusal.status_code}") from None


def _no_connection(url: str, problem: str) -> NoBrowser:
    return NoBrowser(
        f"cannot open a debugging connection to {Endpoint(url).place}: {problem}",
        "Check that the browser is still running with its debugging port open, and the URL if you gave one.",
    )
