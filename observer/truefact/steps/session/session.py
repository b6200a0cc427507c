"""A run on one browser. Its methods work from plain code and from async code alike."""

import asyncio
import atexit
import warnings
from collections.abc import Awaitable, Callable, Generator, Iterable, Mapping
from concurrent.futures import Future, wait
from contextlib import ExitStack, suppress
from functools import partial
from typing import Any, Self, TypeVar

import sniffio
import trio

from truefact.base.effects import Ready, describe
from truefact.base.errors import TrueFactError
from truefact.checks.readback.run import ReadBackRun
from truefact.log.outcome import Outcome, attach_outcome
from truefact.log.records import AgentClaim
from truefact.steps.engine.bracket import Plan
from truefact.steps.page.act import refuse_unless_doable
from truefact.steps.session.driver import Driver
from truefact.steps.session.own_page import open_async_page, open_page
from truefact.steps.session.plans import action_of, failure_claim, plan_of
from truefact.steps.session.waiting import PendingResult, awaited, in_async_code, then

T = TypeVar("T")


class Session:
    """Public: `step`, `act`, `write`, `check_claims`, `verdict`, `head`, `page`, `cdp_url` and `close`."""

    def __init__(self, driver: Driver, cdp_url: str, owned: ExitStack, *, launched: bool) -> None:
        self.cdp_url = cdp_url
        self.transcriber = driver.watcher.transcriber
        self.pump: Callable[[], object] | None = None
        """Called over and over while plain code waits, so that sync Playwright's handlers can run."""
        self._driver, self._owned, self._launched = driver, owned, launched
        self._run = ReadBackRun(self.transcriber.recorder)
        self.write = self._run.write
        self._page: Any = None
        self._stop_playwright: Callable[[], None] | None = None
        self._stop_async_playwright: Callable[[], Awaitable[None]] | None = None
        self._closing: Future[None] | None = None
        atexit.register(self._close_at_exit)

    def step(
        self,
        name: str,
        *,
        expect: object = None,
        action: Mapping[str, Any] | None = None,
        kind: str = "write",
    ) -> "Step":
        """Bracket the block of a `with` or `async with`. `action` says what the block is about to do."""
        return Step(self, plan_of(name, kind=kind, action=action, expect=expect))

    def act(self, action: Mapping[str, Any], *, expect: object = None) -> Any:
        """Perform an action and give its outcome. Await it in async code."""
        plan = plan_of(action=action, expect=expect)
        refuse_unless_doable(plan.action)
        return self._result(then(self._driver.submit(self._driver.act, plan), Acted))

    def check_claims(self, claims: str | Iterable[str], *, models: Any = None) -> Any:
        """Check claims against the page as it stands, and record each. Await it in async code."""
        from truefact.checks.claims.api import check_page
        from truefact.checks.claims.browser import SNAPSHOT_SCRIPT, document_of

        async def check() -> Any:
            document = document_of(await self._driver.evaluate(SNAPSHOT_SCRIPT))
            checking = partial(check_page, recorder=self.transcriber.recorder, models=models)
            return await trio.to_thread.run_sync(checking, document.html, document.url, claims)

        return self._result(self._driver.submit(check))

    @property
    def verdict(self) -> str:
        """The run's verdict so far."""
        return self._run.verdict

    @property
    def head(self) -> str:
        """The last hash, for `truefact verify --head`."""
        return self._run.head

    @property
    def page(self) -> Any:
        """A Playwright page: an async one after `async with` or `await` on `launch`, else a sync one."""
        if self._page is None:
            if self._closing:
                raise TrueFactError("this session is closed", "Attach again.")
            self._page, self._stop_playwright = open_page(self.cdp_url)
            self.pump = partial(self._page.wait_for_timeout, 5)
        return self._page

    def close(self) -> Any:
        """Wait for pending writes, seal the run and let go of the browser. Closing twice is harmless."""
        if self._stop_async_playwright and in_async_code():
            return asyncio.ensure_future(self._aclose())  # It runs whether or not it is awaited.
        try:
            self.wait(self.closing())
        finally:
            self._release()
        return Ready()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __await__(self) -> Generator[Any, None, Self]:
        return self.__aenter__().__await__()

    async def __aenter__(self) -> Self:
        if self._launched and self._page is None and sniffio.current_async_library() == "asyncio":
            with suppress(TrueFactError):  # Without Playwright, only `page` is out of reach, and it says so.
                self._page, self._stop_async_playwright = await open_async_page(self.cdp_url)
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._aclose()

    # What follows is for the adapters and `serve`. None of it blocks but `wait`.

    def begin(self, plan: Plan) -> "Future[None]":
        return self._driver.submit(self._driver.begin, plan)

    def finish(
        self, *, action: object = None, claim: AgentClaim | None = None, wait: bool = True
    ) -> "Future[Outcome]":
        """`action` is for one that was learned only by acting."""
        learned = action_of(action) if action else None
        return then(self._driver.submit(self._driver.finish, learned, claim, wait), Outcome)

    def settle(self, timeout: float) -> "Future[bool]":
        return self._driver.submit(self._driver.watcher.settle, timeout)

    def closing(self) -> "Future[None]":
        if self._closing is None:
            atexit.unregister(self._close_at_exit)
            self._closing = self._driver.submit(self._seal)
        return self._closing

    @property
    def was_cut_short(self) -> bool:
        """The browser was lost, or the log refused a record."""
        return self._driver.watcher.lost or bool(self.transcriber.recorder.lost)

    def wait(self, future: "Future[T]") -> T:
        while self.pump and not wait([future], timeout=0.002).done:
            try:
                self.pump()
            except Exception:  # Its page has closed, or this is another thread: there is nothing to run.
                break
        return future.result()

    def _result(self, future: "Future[Any]") -> Any:
        return PendingResult(future) if in_async_code() else self.wait(future)

    async def _seal(self) -> None:
        try:
            await self._driver.close()
        finally:
            self.transcriber.seal()

    async def _aclose(self) -> None:
        try:
            await awaited(self.closing())
        finally:
            stop, self._stop_async_playwright = self._stop_async_playwright, None
            try:
                if stop:
                    await stop()
            finally:
                self._release()

    def _release(self) -> None:
        stop, self._stop_playwright, self.pump = self._stop_playwright, None, None
        with self._owned:
            if stop:
                stop()
        if problem := self.transcriber.recorder.write_error:
            warnings.warn(f"the log {self.transcriber.recorder.path} is incomplete: {problem}", stacklevel=3)

    def _close_at_exit(self) -> None:
        self.pump = self._stop_playwright = self._stop_async_playwright = None
        self.close()


class Step:
    """Use it in `with` or `async with`. Afterwards it reads as its outcome: `.verdict`, `.why` and so on."""

    def __init__(self, session: Session, plan: Plan) -> None:
        self._session = session
        self._plan = plan
        self._outcome: Outcome | None = None

    @property
    def truefact(self) -> Outcome:
        if self._outcome is None:
            raise TrueFactError("this step has no verdict yet", "Read it after its `with` block.")
        return self._outcome

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(f"a step has no attribute {name!r}")
        return getattr(self.truefact, name)

    def __getitem__(self, field: str) -> Any:
        return self.truefact[field]

    def __repr__(self) -> str:
        return f"Step({self._plan.name!r}, {self._outcome!r})"

    def __enter__(self) -> Self:
        self._session.wait(self._begin())
        return self

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        self._keep(self._session.wait(self._finish(error)), error)

    async def __aenter__(self) -> Self:
        try:
            await awaited(self._begin())
        except TrueFactError:
            raise
        except BaseException as cancelled:  # The step opens all the same, and nobody else would end it.
            self._finish(cancelled)
            raise
        return self

    async def __aexit__(self, _: object, error: BaseException | None, __: object) -> None:
        self._keep(await awaited(self._finish(error)), error)

    def _begin(self) -> "Future[None]":
        return self._session.begin(self._plan)

    def _end(self, claim: AgentClaim | None, *, wait: bool) -> "Future[Outcome]":
        return self._session.finish(claim=claim, wait=wait)

    def _finish(self, error: BaseException | None) -> "Future[Outcome]":
        claim = None if error is None else failure_claim(describe(error))
        # Ctrl-C and cancellation leave no time to look.
        return self._end(claim, wait=error is None or isinstance(error, Exception))

    def _keep(self, outcome: Outcome, error: BaseException | None) -> None:
        self._outcome = outcome
        if error is not None:
            attach_outcome(error, outcome)


class Acted(Outcome):
    """An outcome that is also its own `.truefact`, as every other result has one."""

    __slots__ = ()

    @property
    def truefact(self) -> Outcome:
        return self
