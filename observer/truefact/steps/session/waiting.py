"""Waiting for the session's thread, from plain code, asyncio or trio."""

import asyncio
from collections.abc import Callable, Generator
from concurrent.futures import Future, wait
from typing import Any, Generic, TypeVar

import sniffio
import trio

T = TypeVar("T")


def in_async_code() -> bool:
    """Playwright's sync API leaves an event loop marked as running, but no task."""
    try:
        return bool(sniffio.current_async_library())
    except sniffio.AsyncLibraryNotFoundError:
        return False


async def awaited(future: "Future[T]") -> T:
    if sniffio.current_async_library() == "trio":
        await trio.to_thread.run_sync(wait, [future], abandon_on_cancel=True)
        return future.result()
    return await asyncio.wrap_future(future)


class PendingResult(Generic[T]):
    """A result on its way, in async code. Await it; used without, as in a notebook, it blocks instead."""

    def __init__(self, future: "Future[T]") -> None:
        self._future = future

    def __await__(self) -> Generator[Any, None, T]:
        return awaited(self._future).__await__()

    def __getattr__(self, name: str) -> Any:
        return getattr(self._future.result(), name)

    def __getitem__(self, key: Any) -> Any:
        result: Any = self._future.result()
        return result[key]

    def __repr__(self) -> str:
        return repr(self._future.result())


def then(
    future: "Future[Any]", convert: Callable[[Any], T], fallback: Callable[[Exception], T] | None = None
) -> "Future[T]":
    """Its result converted. With `fallback`, that gives the result in place of an error."""
    converted: Future[T] = Future()
    converted.set_running_or_notify_cancel()

    def finish(_: object) -> None:
        try:
            converted.set_result(convert(future.result()))
        except Exception as error:
            converted.set_result(fallback(error)) if fallback else converted.set_exception(error)

    future.add_done_callback(finish)
    return converted
