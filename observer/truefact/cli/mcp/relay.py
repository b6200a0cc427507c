"""MCP between the client on our stdio and a server that we start: one JSON-RPC message, or batch, a line.

A line goes on as it came, unless it is a result that gains something.
"""

import json
import os
import shutil
import subprocess
import time
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import IO, Any, cast

import psutil
import trio

from truefact.base.errors import TrueFactError
from truefact.base.printable import printable
from truefact.chrome.processes import is_running
from truefact.cli.mcp.calls import Call
from truefact.log.records import Json

OwnTools = Mapping[str, tuple[Json, Callable[[Any], Awaitable[Json]]]]
"""By name, each tool's entry in `tools/list`, and what runs it on its arguments."""

_EXIT_WAIT_S = 5.0
_KILL_WAIT_S = 1.0
_in_thread = partial(trio.to_thread.run_sync, abandon_on_cancel=True)


class Relay:
    def __init__(
        self,
        command: Sequence[str],
        environment: Mapping[str, str],
        before_call: Callable[[Call], Awaitable[None]],
        news_for: Callable[[Call], Awaitable[str]],
    ) -> None:
        program = shutil.which(command[0]) or command[0]  # On Windows, npx is npx.cmd.
        try:
            self.server = subprocess.Popen(
                [program, *command[1:]], stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment
            )
        except OSError as error:
            raise TrueFactError(
                f"cannot run {command[0]}: {error.strerror}", "Check the command after --."
            ) from None
        self.status = 0
        self.own_tools: OwnTools = {}
        self._before_call, self._news_for = before_call, news_for
        self._calls: dict[str, Call] = {}
        self._listings: set[str] = set()
        self._family = {psutil.Process(self.server.pid)}
        self._running, self._sending = trio.CancelScope(), trio.Lock()

    def end(self, wait_s: float = 0) -> None:
        """The server has that long to leave by itself. Its browser is noted while it is still its child."""
        for member in list(self._family):
            with suppress(psutil.Error):
                self._family.update(member.children(recursive=True))
        self._running.deadline = min(self._running.deadline, trio.current_time() + wait_s)

    async def run(self) -> None:
        """Until either side has gone."""
        with self._running:
            async with trio.open_nursery() as nursery:
                nursery.start_soon(self._from_client, nursery)
                async with trio.open_nursery() as answering:
                    answering.start_soon(self._from_server, answering)
                    status = await _in_thread(self.server.wait)
                    self.status = status if status >= 0 else 128 - status
                    self.end(_EXIT_WAIT_S)  # A process that it left behind may hold its stdout open.
                nursery.cancel_scope.cancel()

    async def end_leftovers(self) -> None:
        for stop in (psutil.Process.terminate, psutil.Process.kill):
            for member in self._family:
                with suppress(psutil.Error):
                    stop(member)
            with trio.move_on_after(_KILL_WAIT_S):
                while any(map(is_running, self._family)):
                    await trio.sleep(0.01)

    async def _from_client(self, nursery: trio.Nursery) -> None:
        # Not sys.stdin: a thread that is left in its lock would abort the interpreter's exit.
        client, server = os.fdopen(0, "rb", closefd=False), cast(IO[bytes], self.server.stdin)
        with suppress(OSError):
            while line := await _in_thread(client.readline):
                sent = _parsed(line)
                if _method(sent) == "tools/call" and (tool := self.own_tools.get(str(_param(sent, "name")))):
                    nursery.start_soon(self._run_own_tool, sent, tool[1])
                    continue
                for message in _messages(sent):
                    await self._note(message)
                await _in_thread(_write, server.fileno(), line)
        self.end(_EXIT_WAIT_S)
        server.close()

    async def _note(self, message: Json) -> None:
        method, key = _method(message), repr(message.get("id"))
        if method in ("tools/call", "tasks/result") and "id" in message:
            call = self._calls[key] = Call(printable(f"{_param(message, 'name') or method} #{message['id']}"))
            await self._before_call(call)
        elif method == "tools/list" and self.own_tools:
            self._listings.add(key)
        elif method == "notifications/cancelled" and repr(_param(message, "requestId")) in self._calls:
            call = self._calls.pop(repr(_param(message, "requestId")))
            call.ended, call.is_over = min(call.ended, time.time()), True

    async def _from_server(self, nursery: trio.Nursery) -> None:
        while line := await _in_thread(cast(IO[bytes], self.server.stdout).readline):
            sent = _parsed(line) if self._calls or self._listings else None
            # The server numbers its own requests, and may use the client's numbers.
            answers = {repr(each.get("id")): each for each in _messages(sent) if "method" not in each}
            for key in answers.keys() & self._calls:
                self._calls[key].ended = time.time()
            if answers.keys() & {*self._calls, *self._listings}:
                nursery.start_soon(self._pass_on, line, sent, answers)
            else:
                await self._send(line)

    async def _pass_on(self, line: bytes, sent: object, answers: dict[str, Json]) -> None:
        gains = [await self._add_to(key, answer.get("result")) for key, answer in answers.items()]
        await self._send(_encoded(sent) if any(gains) else line)

    async def _add_to(self, key: str, result: Any) -> bool:
        """An error, a task and a request for input have no content. Their news goes with the next result."""
        fields, news = result if isinstance(result, dict) else {}, ""
        if key in self._listings:
            self._listings.remove(key)
            if is_last_page := isinstance(fields.get("tools"), list) and not fields.get("nextCursor"):
                fields["tools"] += [entry for entry, _ in self.own_tools.values()]
            return is_last_page
        if call := self._calls.get(key):
            if isinstance(fields.get("content"), list) and (news := await self._news_for(call)):
                fields["content"].append({"type": "text", "text": news})
            call.is_over = True
            self._calls.pop(key, None)
        return bool(news)

    async def _run_own_tool(self, request: Json, run: Callable[[Any], Awaitable[Json]]) -> None:
        result = await run(_param(request, "arguments"))
        await self._send(_encoded({"jsonrpc": "2.0", "id": request.get("id"), "result": result}))

    async def _send(self, line: bytes) -> None:
        async with self._sending:
            try:
                await _in_thread(_write, 1, line)
            except OSError:
                self.end()


def _write(descriptor: int, data: bytes) -> None:
    rest = memoryview(data)
    while rest:
        rest = rest[os.write(descriptor, rest) :]


def _parsed(line: bytes) -> Any:
    """None for what is not JSON. A page's text can hold lone surrogates, which msgspec would refuse."""
    with suppress(ValueError, RecursionError):
        return json.loads(line.decode(errors="replace"))


def _encoded(message: object) -> bytes:
    return json.dumps(message, separators=(",", ":")).encode() + b"\n"


def _messages(sent: object) -> list[Json]:
    return [each for each in (sent if isinstance(sent, list) else [sent]) if isinstance(each, dict)]


def _method(message: object) -> object:
    return message.get("method") if isinstance(message, dict) else None


def _param(message: Json, name: str) -> Any:
    return params.get(name) if isinstance(params := message.get("params"), dict) else None
