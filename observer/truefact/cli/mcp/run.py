"""One run of `truefact mcp`: its log and watcher, and the relay that they stand beside."""

import sys
import traceback
from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import AbstractAsyncContextManager, closing, contextmanager
from functools import partial
from typing import Any

import trio

from truefact.base.environment import child_environment
from truefact.base.errors import TrueFactError
from truefact.base.printable import printable_lines, wants_colour
from truefact.base.printer import Printer
from truefact.chrome.connection import sole_error
from truefact.chrome.hook import HookDoor, hook_variables
from truefact.cli.mcp.calls import Call, Calls
from truefact.cli.mcp.history import WriteHistory
from truefact.cli.mcp.relay import OwnTools, Relay
from truefact.log.advice import inert
from truefact.log.recorder import Recorder
from truefact.log.records import GapRecord, LogRecord
from truefact.watch.evidence import server_message
from truefact.watch.launches import Launches
from truefact.watch.locate import Locate
from truefact.watch.report import Report
from truefact.watch.run import run_watch
from truefact.watch.transcriber import Transcriber
from truefact.watch.watcher import Watcher
from truefact_rules.traffic.outputs import Finding
from truefact_rules.traffic.settings import Settings

_ATTACH_WAIT_S = 2
_BLIND = ("connection-lost", "browser-on-pipe", "other-browser")
_SEE = "see every write, so its silence is no sign of success"


class Run:
    """`log` are the keywords of Recorder. A relay goes on without a log that it cannot have."""

    def __init__(self, settings: Settings, keep_messages: bool | None, log: dict[str, Any], *, relays: bool):
        self.history, self._calls, self.has_failed = WriteHistory(), Calls(), False
        self.say = say = Printer(sys.stderr)  # A client that never reads stderr must not stall us.
        self.report = report = Report(say, say, colour=wants_colour(sys.stderr))
        self._troubles: dict[str, str] = {}
        open_log = partial(Recorder, **log, on_record=report.on_record, on_remark=report.note)
        try:
            self.recorder = open_log()
        except TrueFactError as error:
            if not relays:
                raise
            self.recorder = open_log(jsonl=None)
            say(printable_lines(f"error: {error}"))
            self._cannot("keep a log", error.cause)
        report.redact_with(self.recorder.redactor.scrub)
        transcriber = Transcriber(self.recorder, keep_messages=keep_messages, listener=self._hear)
        transcriber.before_storing = self._calls.with_step
        self.watcher = Watcher(
            settings, transcriber, source="mcp", remark=say, companion=self._calls.companion
        )

    def until_sealed(
        self, work: Callable[[], Awaitable[None]], forward: Callable[[int], None] | None = None
    ) -> None:
        with closing(self.say), closing(self.recorder):
            run_watch(self.watcher, self.report, work, forward=forward)

    @contextmanager
    def going_on(self) -> Iterator[None]:
        """The agent's work must not end on a fault of ours."""
        try:
            with sole_error():
                yield
        except Exception as error:
            if not self.has_failed:
                self.has_failed, is_known = True, isinstance(error, TrueFactError)
                self.say(printable_lines(f"error: {error}" if is_known else traceback.format_exc()))
                self._cannot(_SEE, "it stopped on an error")
                if not self.recorder.closed:
                    self.watcher.gap("watch-failed", "watching ended on an error")

    def relay(
        self, command: Sequence[str], locate: Locate | None, tools: AbstractAsyncContextManager[OwnTools]
    ) -> int:
        """Gives the server's exit status. Without `locate`, each browser that it drives is watched."""
        watcher, door, ended = self.watcher, HookDoor(), trio.Event()

        async def observe() -> None:
            with self.going_on(), door.socket:
                watcher.begin()
                if locate:
                    await watcher.follow(locate)
                else:
                    async with Launches(watcher, door).below(relay.server.pid):
                        await ended.wait()
                if self._calls.recent and not watcher.attached.is_set():
                    watcher.gap("no-browser", "no Chrome was seen; name it with --port or --cdp-url")

        async def work() -> None:
            async with trio.open_nursery() as nursery, tools as relay.own_tools:
                nursery.start_soon(observe)
                with trio.move_on_after(_ATTACH_WAIT_S if locate else 0):
                    await watcher.attached.wait()
                await relay.run()
                watcher.stop()
                ended.set()
                await relay.end_leftovers()

        environment = child_environment()
        environment |= {} if locate else hook_variables(door.address, environment)
        with closing(self.recorder):
            relay = Relay(command, environment, self._calls.recent.append, self._news_for)
            self.until_sealed(work, lambda _: relay.end())
        return relay.status

    async def _news_for(self, call: Call) -> str:
        news = ""
        with self.going_on():
            news = await self._calls.news_for(call, self.watcher)
        if call.is_over:
            return ""
        troubles, self._troubles = self._troubles, dict.fromkeys(self._troubles, "")
        return "\n".join(filter(None, [*troubles.values(), news]))

    def _cannot(self, what: str, why: str) -> None:
        """The model is told, once, since few clients show a server's stderr."""
        self._troubles.setdefault(what, inert(f"TrueFact cannot {what}: {why}. Next: tell the user.", 500))

    def _hear(self, finding: Finding | None, record: LogRecord | None) -> None:
        self.report.on_finding(finding, record)
        if record is not None:
            message = server_message(finding, self.recorder.redactor.scrub)
            self.history.add(record, message)
            self._calls.briefing.hear(record, message)
        if isinstance(record, GapRecord) and record.reason in _BLIND:
            self._cannot(_SEE, record.why)
