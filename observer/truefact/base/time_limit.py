"""A time limit on a user's blocking function.

SQLite connections, Playwright pages and ORM sessions belong to one thread, so the function stays on the
caller's wherever a signal can interrupt it there: on the main thread of a POSIX system. Elsewhere it runs
on a helper thread that can be abandoned, and returns to the caller's if it shows that it minds.
"""

import contextvars
import math
import re
import signal
import threading
import time
from collections.abc import Callable
from typing import Any

_REPEAT_S = 0.1
_WRONG_THREAD = re.compile("thread|event loop|async context", re.IGNORECASE)
# Of the call that the main thread is in.
_deadline = math.inf


class Overdue(BaseException):
    """Not an Exception, so that the function's own retry loops let it through."""


def call_within(
    function: Callable[[], Any], limit_s: float, doubted: Callable[[Any], bool] | None = None
) -> Any:
    """Raises Overdue. A helper thread's answer that is `doubted` is asked for again on the caller's."""
    if _can_interrupt():
        return _call_interruptibly(function, limit_s)
    try:
        value = call_on_helper(function, limit_s)
    except Exception as error:
        if not _WRONG_THREAD.search(str(error)):
            raise
        return function()
    return function() if doubted and doubted(value) else value


def call_on_helper(function: Callable[[], Any], limit_s: float) -> Any:
    """Raises Overdue, and leaves the function to finish unheard."""
    values: list[Any] = []
    errors: list[BaseException] = []

    def work() -> None:
        try:
            values.append(function())
        except BaseException as error:
            errors.append(error)

    helper = threading.Thread(target=contextvars.copy_context().run, args=(work,), daemon=True)
    helper.start()
    helper.join(limit_s)
    if errors:
        raise errors[0]
    if not values:
        raise Overdue
    return values[0]


def _can_interrupt() -> bool:
    return (
        hasattr(signal, "pthread_kill")
        and threading.current_thread() is threading.main_thread()
        and signal.getsignal(signal.SIGVTALRM) is signal.SIG_DFL
    )


def _interrupt(*_: object) -> None:
    if time.monotonic() >= _deadline:
        raise Overdue


def _call_interruptibly(function: Callable[[], Any], limit_s: float) -> Any:
    global _deadline
    caller = threading.get_ident()
    finished = threading.Event()

    def keep_time() -> None:
        pause = limit_s
        while not finished.wait(pause):  # Again and again, since a bare `except` may swallow it.
            signal.pthread_kill(caller, signal.SIGVTALRM)
            pause = _REPEAT_S

    keeper = threading.Thread(target=keep_time, daemon=True)
    signal.signal(signal.SIGVTALRM, _interrupt)
    try:
        # A regular expression holds the GIL, so no thread can time it; this timer counts processor time.
        signal.setitimer(signal.ITIMER_VIRTUAL, limit_s, _REPEAT_S)
        keeper.start()
        _deadline = time.monotonic() + limit_s
        return function()
    finally:
        _deadline = math.inf
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        finished.set()
        if keeper.is_alive():
            keeper.join()
        # Ignoring it discards one that is still on its way, which by default would end the process.
        signal.signal(signal.SIGVTALRM, signal.SIG_IGN)
        signal.signal(signal.SIGVTALRM, signal.SIG_DFL)
