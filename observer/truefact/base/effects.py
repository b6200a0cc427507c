"""One piece of logic for plain, asyncio and trio callers.

The logic is a generator that yields what it needs done. `perform` does it in the caller's stride until a
user's function returns an awaitable, and from there on hands back a coroutine that does the rest. Nothing
else can tell that `lambda: client.get(1)` is asynchronous.
"""

import time
from collections.abc import Awaitable, Callable, Coroutine, Generator
from typing import Any, Self, TypeVar, cast

from msgspec import Struct

from truefact.base.time_limit import Overdue, call_within

Result = TypeVar("Result")


class Call(Struct, frozen=True):
    """Call a user's function, plain or async. `doubted` is as `call_within` has it."""

    function: Callable[[], Any]
    limit_s: float | None = None
    doubted: Callable[[Any], bool] | None = None


class Block(Struct, frozen=True):
    """Call a blocking function of ours, which keeps its own time, without stalling an event loop."""

    function: Callable[[], Any]


class Pause(Struct, frozen=True):
    seconds: float


class Answer(Struct, frozen=True):
    """What a step gave. Logic that returns one with an `error` has that raised to its caller."""

    value: Any = None
    error: Exception | None = None
    overdue: bool = False

    @property
    def failed(self) -> bool:
        return self.overdue or self.error is not None


Step = Call | Block | Pause
Steps = Generator[Step, Answer, Result]


class Ready:
    """A result that may also be awaited, so that async code need not know whether anything was async."""

    __slots__ = ()

    def __await__(self) -> Generator[Any, None, Self]:
        yield from ()
        return self


def perform(steps: Steps[Any]) -> Any:
    """The logic's result, or a coroutine that gives it."""
    step = _advance(steps, None)
    while not isinstance(step, Answer):
        try:
            answer = _do(step)
        except BaseException as interruption:
            steps.throw(interruption)
            raise
        if _is_pending(answer.value):
            return _perform_rest(steps, step, answer)
        step = _advance(steps, answer)
    return _unwrap(step)


async def perform_async(steps: Steps[Any]) -> Any:
    return await _perform_rest(steps, _advance(steps, None), None)


def perform_to_the_end(steps: Steps[Result]) -> Result:
    """For a thread with no event loop. A user's async functions get one of asyncio's."""
    result = perform(steps)
    if isinstance(result, Coroutine):
        import asyncio

        result = asyncio.run(result)
    return cast(Result, result)


def describe(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}".removesuffix(": ")


async def _perform_rest(steps: Steps[Any], step: Step | Answer, started: Answer | None) -> Any:
    while not isinstance(step, Answer):
        began = time.monotonic()
        try:
            answer = started or await _do_async(step)
            while _is_pending(answer.value):
                limit_s = step.limit_s if isinstance(step, Call) else None
                answer = await _finish(answer.value, None if limit_s is None else began + limit_s)
        except BaseException as interruption:
            steps.throw(interruption)
            raise
        step, started = _advance(steps, answer), None
    return _unwrap(step)


def _advance(steps: Steps[Any], answer: Answer | None) -> Step | Answer:
    try:
        return next(steps) if answer is None else steps.send(answer)
    except StopIteration as end:
        return end.value if isinstance(end.value, Answer) else Answer(end.value)


def _unwrap(answer: Answer) -> Any:
    if answer.error is not None:
        raise answer.error
    return answer.value


def _is_pending(value: object) -> bool:
    return isinstance(value, Awaitable) and not isinstance(value, Ready)


def _do(step: Step) -> Answer:
    try:
        if isinstance(step, Pause):
            time.sleep(step.seconds)
            return Answer()
        if isinstance(step, Block) or step.limit_s is None:
            return Answer(step.function())
        doubted = step.doubted
        return Answer(
            call_within(
                step.function, step.limit_s, doubted and (lambda v: not _is_pending(v) and doubted(v))
            )
        )
    except Overdue:
        return Answer(overdue=True)
    except Exception as error:
        return Answer(error=error)


async def _do_async(step: Step) -> Answer:
    if isinstance(step, Call):
        return _do(step)
    if _under_trio():
        import trio

        if isinstance(step, Block):
            return await trio.to_thread.run_sync(_do, step, abandon_on_cancel=True)
        await trio.sleep(step.seconds)
    else:
        import asyncio

        if isinstance(step, Block):
            return await asyncio.to_thread(_do, step)
        await asyncio.sleep(step.seconds)
    return Answer()


async def _finish(pending: Awaitable[Any], deadline: float | None) -> Answer:
    async def answer() -> Answer:
        try:
            return Answer(await pending)
        except Exception as error:
            return Answer(error=error)

    if deadline is None:
        return await answer()
    left_s = max(0, deadline - time.monotonic())
    if _under_trio():
        import trio

        with trio.move_on_after(left_s):
            return await answer()
        return Answer(overdue=True)
    import asyncio

    try:
        async with asyncio.timeout(left_s):
            return await answer()
    except TimeoutError:
        return Answer(overdue=True)


def _under_trio() -> bool:
    import sniffio

    return sniffio.current_async_library() == "trio"
