"""The trio side of a session: one browser, watched from a thread of its own, and its steps."""

import threading
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from contextlib import AbstractAsyncContextManager, nullcontext, suppress
from pathlib import Path
from typing import Any, TypeVar

import trio
from msgspec.structs import replace

from truefact.base.errors import TrueFactError
from truefact.chrome.connection import CdpError, sole_error
from truefact.chrome.endpoint import Endpoint
from truefact.log.records import AgentClaim, Evidence, JudgedRecord, WriteRecord
from truefact.steps.engine.bracket import Plan
from truefact.steps.engine.calls import CalledSteps
from truefact.steps.engine.records import StepRecords
from truefact.steps.page.act import perform
from truefact.watch.observer import Observer
from truefact.watch.transcriber import FindingSink, Transcriber
from truefact.watch.watcher import Watcher
from truefact_rules.base.verdict import Judgement, Reason
from truefact_rules.steps.reading import PlannedAction
from truefact_rules.traffic.settings import Settings

T = TypeVar("T")

_CLOSING_WAIT_S = 5.0


class Driver:
    """Calls run one at a time, in the order in which they were submitted."""

    def __init__(
        self, source: str, settings: Settings, transcriber: Transcriber, screenshots: Path | None
    ) -> None:
        self._transcriber, self._screenshots = transcriber, screenshots
        self.watcher = Watcher(settings, transcriber, source=source, companion=self._companion)
        self._steps: CalledSteps | None = None
        self._started: Future[None] = Future()
        self._calls, self._queue = trio.open_memory_channel[Callable[[], Awaitable[None]]](1000)
        self._detached = trio.Event()
        self._token: trio.lowlevel.TrioToken | None = None
        self._is_closed = False

    def start(self, endpoint: Endpoint) -> None:
        """Blocks until every open tab is attached."""
        threading.Thread(target=trio.run, args=(self._main, endpoint), name="truefact", daemon=True).start()
        self._started.result()

    def submit(self, function: Callable[..., Awaitable[T]], *arguments: Any) -> "Future[T]":
        """From any thread. The call runs to its end even if nobody waits for it any more."""
        future: Future[T] = Future()
        future.set_running_or_notify_cancel()

        async def call() -> None:
            try:
                if self._is_closed:
                    raise _closed()
                with sole_error():
                    future.set_result(await function(*arguments))
            except Exception as error:
                future.set_exception(error)

        def enqueue() -> None:
            try:
                self._calls.send_nowait(call)
            except (trio.WouldBlock, trio.ClosedResourceError):
                future.set_exception(_closed())

        assert self._token is not None
        try:
            self._token.run_sync_soon(enqueue)
        except trio.RunFinishedError:
            future.set_exception(_closed())
        return future

    async def begin(self, plan: Plan) -> None:
        steps = self._attached()
        if steps.open:
            raise TrueFactError(
                f"the step {steps.open.plan.name!r} is still open", "Finish it before the next."
            )
        await steps.begin(plan)

    async def finish(
        self, learned: PlannedAction | None, claim: AgentClaim | None, wait: bool = True
    ) -> JudgedRecord:
        if not (self._steps and self._steps.open):
            raise TrueFactError("no step is open", "Begin one first.")
        if learned:
            self._steps.open.plan = replace(self._steps.open.plan, action=learned)
        try:
            return await self._steps.finish(claim, wait=wait)
        except Exception as error:
            self._steps.close()
            self.watcher.gap("step-failed", f"TrueFact failed while judging a step: {type(error).__name__}")
            raise

    async def act(self, plan: Plan) -> JudgedRecord:
        """Within an open step it is a part of that step, and gets no record of its own."""
        steps = self._attached()
        if steps.open:
            if plan.expect:
                raise TrueFactError("an act within a step takes no expect", "Give it to the step.")
            await perform(steps.reader, await steps.reader.tab_in_use(), plan.action)
            within = Judgement(Reason.UNCLEAR_CHANGE, "it is judged with the step that it ran within")
            return WriteRecord.of(plan.name, within, Evidence())
        await perform(steps.reader, (await steps.begin(plan)).tab, plan.action)
        return await self.finish(None, None)

    async def evaluate(self, expression: str) -> Any:
        """In the isolated world of the tab in use."""
        reader = self._attached().reader
        try:
            return await (await reader.top_world(await reader.tab_in_use())).value(expression)
        except CdpError as error:
            raise TrueFactError(
                f"cannot read the page: {error}", "Close any dialog, and let it load."
            ) from None

    async def close(self) -> None:
        """An open step is finished, and pending writes get a moment to be answered."""
        try:
            if self._steps and self._steps.open:
                await self.finish(None, None)
            await self.watcher.settle(_CLOSING_WAIT_S)
        finally:
            self.watcher.stop()
            await self._detached.wait()
            self._is_closed = True
            self._calls.close()

    def _attached(self) -> CalledSteps:
        if self._steps is None or self._detached.is_set() or self._steps.reader.connection.closed.is_set():
            raise TrueFactError("the browser is gone", "Close this session, and attach to a running browser.")
        return self._steps

    def _companion(self, observer: Observer, sink: FindingSink) -> AbstractAsyncContextManager[object]:
        self._steps = CalledSteps(observer, StepRecords(self._transcriber, sink), self._screenshots)
        return nullcontext()

    async def _main(self, endpoint: Endpoint) -> None:
        self._token = trio.lowlevel.current_trio_token()
        async with trio.open_nursery() as nursery:
            nursery.start_soon(self._watch, endpoint, nursery.cancel_scope)
            await self.watcher.attached.wait()
            self._started.set_result(None)
            async for call in self._queue:
                await call()

    async def _watch(self, endpoint: Endpoint, everything: trio.CancelScope) -> None:
        failure: Exception = TrueFactError(
            "the browser closed while it was being attached", "Start it again."
        )
        try:
            await self.watcher.watch(endpoint)
        except Exception as error:
            failure = error
            if self.watcher.has_begun:
                with suppress(TrueFactError):
                    self.watcher.gap("watch-failed", f"observation ended on {type(error).__name__}")
        self._detached.set()
        if not self.watcher.attached.is_set():
            self._started.set_exception(failure)
            everything.cancel()


def _closed() -> TrueFactError:
    return TrueFactError("this session is closed", "Attach again.")
