"""One call of a framework, bracketed as a step."""

import asyncio
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from typing import Any, TypeVar

from msgspec import Struct
from msgspec.structs import replace

from truefact.base.effects import describe
from truefact.base.errors import TrueFactError
from truefact.checks.readback.run import Written
from truefact.log.outcome import Outcome, attach_outcome
from truefact.log.records import GapRecord, Record, step_record
from truefact.log.wording import brief
from truefact.steps.adapters.link import Attachment, Hold
from truefact.steps.session.plans import plan_of
from truefact_rules.base.verdict import Judgement, Reason

T = TypeVar("T")

_QUEUE_S = 3.0


class Step(Struct, frozen=True, kw_only=True):
    """What is about to be done. `kind` may be `auto`: a write only if it sends one or fails."""

    name: str
    kind: str = "write"
    action: Record | None = None
    url: str | None = None
    tab: str | None = None
    expect: Any = None
    secrets: tuple[str, ...] = ()


class Told(Struct, frozen=True, kw_only=True):
    """What a framework's result says: its claim, and the action if that was not known beforehand."""

    claim: Record | None = None
    action: Record | None = None


Tell = Callable[[Any], Told]


def returned(_: object) -> Told:
    return Told(claim={"success": True, "message": ""})


class _Turn:
    """One call's step. Whatever goes wrong on our side, the call is still made and its result delivered."""

    def __init__(self, link: Attachment, step: Step) -> None:
        self._link, self.session = link, link._open()
        self._begun: Future[None] | None = None
        self._place = Hold()
        self._known_gaps: list[GapRecord] = []
        plan = plan_of(
            step.name, kind=step.kind, action=step.action, url=step.url, expect=step.expect, tab=step.tab
        )
        self._plan = replace(plan, kind="write") if plan.kind == "auto" and plan.expect else plan
        self.session.transcriber.recorder.redactor.hide(step.secrets)

    def begin(self) -> Future[None]:
        if not self._link._place.left.is_set():
            return _done(None)
        self._link._place = self._place
        self._known_gaps = self._link._not_judged()
        self._begun = self.session.begin_plan(self._plan)
        return _or_else(self._begun, lambda _: None)

    def finish(self, told: Told, *, wait: bool = True) -> Future[Outcome]:
        if self._begun is None:
            return _done(self._unjudged("it ran within another step"))
        self._place.called.set()
        if self._begun.done() and (error := self._begun.exception()):
            self._place.left.set()
            return _done(self._unjudged(_cause(error)))
        finished = self.session.finish(action=told.action, claim=told.claim, wait=wait)
        finished.add_done_callback(self._add_gaps)
        if wait:
            finished.add_done_callback(lambda _: self._place.left.set())
        else:
            self._place.left.set()
        return _or_else(finished, lambda error: self._unjudged(_cause(error)))

    def _add_gaps(self, finished: Future[Outcome]) -> None:
        if not finished.cancelled() and not finished.exception():
            gaps = (gap for gap in self._link._not_judged() if gap not in self._known_gaps)
            finished.result().not_judged = tuple(map(brief, gaps))

    def _unjudged(self, why: str) -> Outcome:
        """Not stored: the log has the step that it ran within, or a gap."""
        return Outcome(step_record(self._plan.name, Judgement(Reason.PAGE_UNREADABLE, why), {}))


def bracket(link: Attachment, step: Step, call: Callable[[], Any], tell: Tell = returned) -> Any:
    """The call's result or exception, with its `.truefact`."""
    turn = _Turn(link, step)
    try:
        turn.session.wait(turn.begin())
        result = call()
    except BaseException as error:
        finished = turn.finish(_raised(error), wait=isinstance(error, Exception))
        attach_outcome(error, turn.session.wait(finished))
        raise
    return _with_outcome(result, turn.session.wait(turn.finish(tell(result))))


async def bracket_async(
    link: Attachment, step: Step, call: Callable[[], Awaitable[Any]], tell: Tell = returned
) -> Any:
    turn = _Turn(link, step)
    await _queue(link)
    try:
        await asyncio.wrap_future(turn.begin())
        result = await call()
    except Exception as error:
        attach_outcome(error, await asyncio.wrap_future(turn.finish(_raised(error))))
        raise
    except BaseException as error:  # Cancelled: the step gets its record, but nobody is kept waiting.
        turn.finish(_raised(error), wait=False)
        raise
    return _with_outcome(result, await asyncio.wrap_future(turn.finish(tell(result))))


async def _queue(link: Attachment) -> None:
    """Concurrent calls take turns, unless the open step's call may be waiting for this one, its handler."""
    while not (place := link._place).left.is_set():
        if not await asyncio.to_thread(place.called.wait, _QUEUE_S):
            return
        await asyncio.to_thread(place.left.wait)


def strings_in(data: object) -> tuple[str, ...]:
    """The values of a framework's table of secrets, at any depth."""
    if isinstance(data, dict):
        return tuple(text for value in data.values() for text in strings_in(value))
    return (data,) if isinstance(data, str) and data else ()


def _done(value: T) -> Future[T]:
    future: Future[T] = Future()
    future.set_result(value)
    return future


def _or_else(future: Future[T], fallback: Callable[[BaseException], T]) -> Future[T]:
    safe: Future[T] = Future()
    safe.set_running_or_notify_cancel()
    future.add_done_callback(
        lambda done: safe.set_result(fallback(error) if (error := done.exception()) else done.result())
    )
    return safe


def _cause(error: BaseException) -> str:
    return error.cause if isinstance(error, TrueFactError) else f"TrueFact failed with {type(error).__name__}"


def _raised(error: BaseException) -> Told:
    # Playwright's further lines are a call log, which repeats what was typed.
    return Told(claim={"success": False, "message": describe(error).partition("\n")[0][:500]})


class _Text(str):
    pass


class _Items(list[Any]):
    pass


def _with_outcome(result: Any, outcome: Outcome) -> Any:
    if isinstance(result, str):
        result = _Text(result)
    elif isinstance(result, list):
        result = _Items(result)
    elif not hasattr(result, "__dict__"):
        return Written(result, outcome)
    vars(result)["truefact"] = outcome  # Past pydantic's guard, and left out of what a model dumps.
    return result
