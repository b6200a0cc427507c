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


class Invoke(Struct, frozen=True):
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
    """What an effect gave. Logic that returns one with an `error` has that raised to its caller."""

    value: Any = None
    error: Exception | None = None
    overdue: bool = False

    @property
    def failed(self) -> bool:
        return self.overdue or self.error is not None


Effect = Invoke | Block | Pause
Logic = Generator[Effect, Answer, Result]


class Ready:
    """A result that may also be awaited, so that async code need not know whether anything was async."""

    __slots__ = ()

    def __await__(self) -> Generator[Any, None, Self]:
        yield from ()
        return self


def perform(logic: Logic[Any]) -> Any:
    """The logic's result, or a coroutine that gives it."""
    effect = _advance(logic, None)
    while not isinstance(effect, Answer):
        try:
            answer = _do(effect)
        except BaseException as interruption:
            logic.throw(interruption)
            raise
        if _is_pending(answer.value):
            return _perform_rest(logic, effect, answer)
        effect = _advance(logic, answer)
    return _unwrap(effect)


async def perform_async(logic: Logic[Any]) -> Any:
    return await _perform_rest(logic, _advance(logic, None), None)


def perform_to_the_end(logic: Logic[Result]) -> Result:
    """For a thread with no event loop. A user's async functions get one of asyncio's."""
    result = perform(logic)
    if isinstance(result, Coroutine):
        import asyncio

        result = asyncio.run(result)
    return cast(Result, result)


def describe(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}".removesuffix(": ")


async def _perform_rest(logic: Logic[Any], effect: Effect | Answer, started: Answer | None) -> Any:
    while not isinstance(effect, Answer):
        began = time.monotonic()
        try:
            answer = started or await _do_async(effect)
            while _is_pending(answer.value):
                limit_s = effect.limit_s if isinstance(effect, Invoke) else None
                answer = await _finish(answer.value, None if limit_s is None else began + limit_s)
        except BaseException as interruption:
            logic.throw(interruption)
            raise
        effect, started = _advance(logic, answer), None
    return _unwrap(effect)


def _advance(logic: Logic[Any], answer: Answer | None) -> Effect | Answer:
    try:
        return next(logic) if answer is None else logic.send(answer)
    except StopIteration as end:
        return end.value if isinstance(end.value, Answer) else Answer(end.value)


def _unwrap(answer: Answer) -> Any:
    if answer.error is not None:
        raise answer.error
    return answer.value


def _is_pending(value: object) -> bool:
    return isinstance(value, Awaitable) and not isinstance(value, Ready)


def _do(effect: Effect) -> Answer:
    try:
        if isinstance(effect, Pause):
            time.sleep(effect.seconds)
            return Answer()
        if isinstance(effect, Block) or effect.limit_s is None:
            return Answer(effect.function())
        doubted = effect.doubted
        return Answer(
            call_within(
                effect.function, effect.limit_s, doubted and (lambda v: not _is_pending(v) and doubted(v))
            )
        )
    except Overdue:
        return Answer(overdue=True)
    except Exception as error:
        return Answer(error=error)


async def _do_async(effect: Effect) -> Answer:
    if isinstance(effect, Invoke):
        return _do(effect)
    if _under_trio():
        import trio

        if isinstance(effect, Block):
            return await trio.to_thread.run_sync(_do, effect, abandon_on_cancel=True)
        await trio.sleep(effect.seconds)
    else:
        import asyncio

        if isinstance(effect, Block):
            return await asyncio.to_thread(_do, effect)
        await asyncio.sleep(effect.seconds)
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
