"""One WebSocket to the browser, carrying every target's session."""

import json
import math
import ssl
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from typing import Any, Generic, TypeVar
from urllib.parse import urlsplit

import msgspec
import trio
import trio_websocket

from truefact.base.http import credentials
from truefact.chrome.commands import Command, Json
from truefact.chrome.decoding import decode
from truefact.chrome.endpoint import Endpoint, NoBrowser
from truefact.chrome.framing import MAX_MESSAGE_BYTES, FramedStream, text_frame

T = TypeVar("T")
Listener = Callable[[str, str, msgspec.Raw], None]
"""Called with an event's method, its session ("" for the browser's own) and its undecoded params."""

_NO_PARAMS = msgspec.Raw(b"{}")


class CdpError(Exception):
    """Chrome refused a command, or its session or the connection ended before it answered."""

    @property
    def target_gone(self) -> bool:
        return any(
            sign in str(self).lower() for sign in ("gone", "closed", "crashed", "session with given id")
        )


class _Envelope(msgspec.Struct, rename="camel", gc=False):
    id: int = 0
    method: str = ""
    session_id: str = ""
    params: msgspec.Raw = _NO_PARAMS
    result: msgspec.Raw = _NO_PARAMS
    error: Json | None = None


class Connection:
    """Events and answers are handed over synchronously, in the order that Chrome sent them."""

    def __init__(self, socket: trio_websocket.WebSocketConnection, stream: FramedStream) -> None:
        self.closed = trio.Event()
        self.listeners: list[Listener] = []
        self._socket = socket
        self._stream = stream
        self._awaited: dict[int, tuple[str, Command[Any], Callable[[Any], None]]] = {}
        self._pace = stream.pace
        self._pace.unanswered = self._awaited
        stream.deliver = self._dispatch

    @property
    def messages_heard(self) -> int:
        return self._pace.messages_heard

    def send(
        self, command: Command[T], session: str = "", then: Callable[[T | CdpError], None] | None = None
    ) -> int:
        """Queue a command without waiting. `then` is called exactly once, with its result or its error."""
        command_id = self._pace.last_command = self._pace.last_command + 1
        if self.closed.is_set():
            if then:
                then(CdpError("the connection is closed"))
            return command_id
        message = {**next(command), "id": command_id}
        if session:
            message["sessionId"] = session
        if then:
            self._awaited[command_id] = (session, command, then)
        self._stream.post(text_frame(json.dumps(message).encode()))
        return command_id

    async def call(self, command: Command[T], session: str = "", *, timeout: float = 10) -> T:
        question = Question(self, command, session, timeout)
        self._pace.stay_alert(trio.current_time() + 0.1)
        try:
            answer = await question.answer()
        finally:
            self._awaited.pop(question.id, None)
        if isinstance(answer, CdpError):
            raise answer
        return answer

    def abandon(self, session: str | None = None) -> None:
        """Fail the commands that one session, or every session, will now never answer."""
        for command_id, (owner, _, then) in list(self._awaited.items()):
            if session in (None, owner) and command_id in self._awaited:
                del self._awaited[command_id]
                then(CdpError("its target is gone"))

    async def _read(self) -> None:
        with suppress(trio_websocket.ConnectionClosed):
            while True:
                self._dispatch(await self._socket.get_message())
        self.closed.set()
        self.abandon()

    def _dispatch(self, text: str | bytes | bytearray) -> None:
        self._pace.messages_heard += 1
        try:
            message = decode(_Envelope, text)
        except (ValueError, RecursionError):
            return  # Not CDP. A peer that sends only this fails the first command by its deadline.
        if message.method:
            for listener in self.listeners:
                listener(message.method, message.session_id, message.params)
            if message.method == "Target.attachedToTarget":
                # Targets come in groups, and each is paused until it is heard of.
                self._pace.stay_alert(trio.current_time() + 1)
            elif message.method == "Target.detachedFromTarget":
                self.abandon(decode(Json, message.params).get("sessionId", "?"))
        elif awaited := self._awaited.pop(message.id, None):
            _, command, then = awaited
            then(_result(command, message))


class Question(Generic[T]):
    """A command that goes out at once, and whose answer is timed in its place among the events."""

    def __init__(self, connection: Connection, command: Command[T], session: str, timeout: float) -> None:
        self.answered = math.inf
        self._timeout = timeout
        self._done = trio.Event()
        self.id = connection.send(command, session, self._keep)

    def _keep(self, result: T | CdpError) -> None:
        self._result, self.answered = result, trio.current_time()
        self._done.set()

    async def answer(self) -> T | CdpError:
        with trio.move_on_after(self._timeout):
            await self._done.wait()
        return self._result if self._done.is_set() else CdpError(f"no answer in {self._timeout:g} s")


def _result(command: Command[T], message: _Envelope) -> T | CdpError:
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
async def open_connection(
    url: str, *, timeout: float = 10, give_up: trio.Event | None = None
) -> AsyncIterator[Connection]:
    """Connect to a browser's ws(s) URL, or raise NoBrowser, at once if `give_up` is set meanwhile."""
    with _explained_refusal(url), sole_error():
        async with trio.open_nursery() as nursery:
            patience = trio.move_on_after(timeout)
            if give_up is not None:
                nursery.start_soon(_cancel_on, give_up, patience)
            stream, socket = await _handshake(nursery, url, patience)
            connection = Connection(socket, stream)
            nursery.start_soon(connection._read)
            nursery.start_soon(stream.send_posted)
            try:
                yield connection
            finally:
                nursery.cancel_scope.cancel()
                connection.closed.set()
                await _discard(stream)


async def _cancel_on(event: trio.Event, scope: trio.CancelScope) -> None:
    await event.wait()
    scope.cancel()


async def _handshake(
    nursery: trio.Nursery, url: str, patience: trio.CancelScope
) -> tuple[FramedStream, trio_websocket.WebSocketConnection]:
    parts = urlsplit(url)
    secure = parts.scheme == "wss"
    stream: Any = None
    try:
        with patience:
            stream = await trio.open_tcp_stream(parts.hostname or "", parts.port or (443 if secure else 80))
            if secure:
                stream = trio.SSLStream(
                    stream,
                    ssl.create_default_context(),
                    server_hostname=parts.hostname,
                    https_compatible=True,
                )
            stream = FramedStream(stream)
            return stream, await trio_websocket.wrap_client_stream(
                nursery,
                stream,
                Endpoint(url).place,
                (parts.path or "/") + (f"?{parts.query}" if parts.query else ""),
                max_message_size=MAX_MESSAGE_BYTES,
                extra_headers=[(name.encode(), value.encode()) for name, value in credentials(url).items()],
            )
        problem = "it did not answer"
    except (OSError, trio_websocket.ConnectionClosed):
        problem = "it cannot be reached"
    except BaseException:
        await _discard(stream)
        raise
    await _discard(stream)
    raise _no_connection(url, problem)


async def _discard(stream: trio.abc.Stream | None) -> None:
    if stream is not None:
        with trio.CancelScope(shield=True):  # A cancellation here would swallow the error on its way out.
            await trio.aclose_forcefully(stream)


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
