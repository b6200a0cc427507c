"""MCP between the client on our stdio and a server that we start: one JSON-RPC message, or batch, a line.

A line goes on as it came, unless it is a result that gains something.
"""

import json
import os
import shutil
import time
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from subprocess import PIPE, Popen
from typing import IO, Any, cast

import psutil
import trio

from truefact.base.errors import TrueFactError
from truefact.chrome.processes import descendants, is_running
from truefact.cli.mcp.calls import Call
from truefact.log.records import Json

OwnTools = Mapping[str, tuple[Json, Callable[[Json], Awaitable[Json]]]]
"""By name, each tool's entry in `tools/list`, and what runs it on its arguments."""

_EXIT_WAIT_S = 5.0
_KILL_WAIT_S = 0.6  # A client kills us 2 s after its own SIGTERM.
_in_thread = partial(trio.to_thread.run_sync, abandon_on_cancel=True)


class Relay:
    def __init__(
        self,
        command: Sequence[str],
        environment: Mapping[str, str],
        on_call: Callable[[Call], None],
        news_for: Callable[[Call], Awaitable[str]],
    ) -> None:
        program = shutil.which(command[0]) or command[0]  # On Windows, npx is npx.cmd.
        try:
            self.server = Popen([program, *command[1:]], stdin=PIPE, stdout=PIPE, env=environment)
        except OSError as error:
            problem = f"cannot run {command[0]}: {error.strerror}"
            raise TrueFactError(problem, "Check the command after --.") from None
        self.status = 0
        self.own_tools: OwnTools = {}
        self._on_call, self._news_for = on_call, news_for
        self._calls: dict[str, Call] = {}
        self._root = psutil.Process(self.server.pid)
        self._family = {self._root}
        self._running, self._sending = trio.CancelScope(), trio.Lock()

    def end(self, wait_s: float = 0) -> None:
        """The server has that long to leave by itself. Its browser is noted while it is still its child."""
        self._family.update(descendants(self._root))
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
        """The server is asked first, so that it can close its browser and save the profile."""
        terminate, kill = psutil.Process.terminate, psutil.Process.kill
        for stop, members in ((terminate, {self._root}), (terminate, self._family), (kill, self._family)):
            for member in members:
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
                if (name := str(_fields(sent, "params").get("name"))) in self.own_tools:
                    nursery.start_soon(self._run_own_tool, sent, name)
                    continue
                for message in _messages(sent):
                    self._note(message)
                await _in_thread(_write, server.fileno(), line)
        self.end(_EXIT_WAIT_S)
        server.close()

    def _note(self, message: Json) -> None:
        method, params = message.get("method"), _fields(message, "params")
        if method in ("tools/call", "tasks/result") and "id" in message:
            self._calls[repr(message["id"])] = call = Call(f"{params.get('name', method)} #{message['id']}")
            self._on_call(call)
        elif method == "notifications/cancelled" and (key := repr(params.get("requestId"))) in self._calls:
            call = self._calls.pop(key)
            call.ended, call.is_over = min(call.ended, time.time()), True

    async def _from_server(self, nursery: trio.Nursery) -> None:
        while line := await _in_thread(cast(IO[bytes], self.server.stdout).readline):
            sent = _parsed(line) if self._calls or self.own_tools else None
            # The server numbers its own requests, and may use the client's numbers.
            answers = {repr(each.get("id")): each for each in _messages(sent) if "method" not in each}
            for key, answer in answers.items():
                result = _fields(answer, "result")
                if key in self._calls:
                    self._calls[key].ended = time.time()
                elif self.own_tools and type(result.get("tools")) is list and not result.get("nextCursor"):
                    result["tools"] += [entry for entry, _ in self.own_tools.values()]
                    line = _encoded(sent)
            if answers.keys() & self._calls:
                nursery.start_soon(self._pass_on, line, sent, answers)
            else:
                await self._send(line)

    async def _pass_on(self, line: bytes, sent: object, answers: dict[str, Json]) -> None:
        """An error, a task and a request for input have no content. Their news goes with the next result."""
        for key, answer in answers.items():
            if call := self._calls.get(key):
                content = _fields(answer, "result").get("content")
                if isinstance(content, list) and (news := await self._news_for(call)):
                    content.append({"type": "text", "text": news})
                    line = _encoded(sent)
                call.is_over = True
                self._calls.pop(key, None)
        await self._send(line)

    async def _run_own_tool(self, request: Json, name: str) -> None:
        result = await self.own_tools[name][1](_fields(request["params"], "arguments"))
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


def _fields(parent: object, name: str) -> Json:
    return found if isinstance(parent, dict) and isinstance(found := parent.get(name), dict) else {}
