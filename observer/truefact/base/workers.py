"""Worker processes, one for each core."""

import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor
from typing import TypeVar

from truefact.base.environment import forget_signing_key
from truefact.base.errors import TrueFactError

Task = TypeVar("Task")
Result = TypeVar("Result")


def core_count() -> int:
    usable = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(usable, 61)  # The most that Windows can wait for.


def on_all_cores(work: Callable[[Task], Result], tasks: Iterable[Task]) -> Iterator[tuple[Task, Result]]:
    """In order, and drawing only a few tasks ahead, so that memory stays constant."""
    forget_signing_key()
    cores = core_count()
    try:
        pool = ProcessPoolExecutor(cores, multiprocessing.get_context("spawn"), _follow_parent)
    except (OSError, NotImplementedError):  # Some sandboxes have no shared memory for a pool's locks.
        yield from ((task, work(task)) for task in tasks)
        return
    running: deque[tuple[Task, Future[Result]]] = deque()
    try:
        for task in tasks:
            running.append((task, pool.submit(work, task)))
            if len(running) > 4 * cores:
                oldest, future = running.popleft()
                yield oldest, future.result()
        for task, future in running:
            yield task, future.result()
    except BrokenExecutor:
        raise TrueFactError("a worker process was killed", "Check for free memory, and run again.") from None
    finally:
        pool.shutdown(cancel_futures=True)


def _follow_parent() -> None:
    """Leave Ctrl-C to the parent, and do not outlive it if it is killed."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def exit_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=exit_with_parent, daemon=True).start()
