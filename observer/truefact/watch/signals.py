"""Ending and suspending on signals without leaving a write unrecorded or a tab frozen."""

import os
import signal
from collections.abc import Callable

import trio

from truefact.watch.watcher import Watcher

_ENDING = ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK")
_PASSED_ON = ("SIGQUIT", "SIGUSR1", "SIGUSR2")


async def handle_signals(
    watcher: Watcher,
    forward: Callable[[int], None] | None = None,
    *,
    task_status: trio.TaskStatus[None] = trio.TASK_STATUS_IGNORED,
) -> None:
    """With `forward`, signals go to the user's command, and it is the command's end that ends the watch."""
    names = (*_ENDING, "SIGTSTP", *(_PASSED_ON if forward else ()))
    numbers = [getattr(signal, name) for name in names if hasattr(signal, name)]
    if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) == signal.SIG_IGN:
        numbers.remove(signal.SIGHUP)  # Under nohup.
    with trio.open_signal_receiver(*numbers) as received:
        task_status.started()
        async for number in received:
            if number == getattr(signal, "SIGTSTP", None):
                await watcher.suspend(lambda: os.kill(os.getpid(), signal.SIGSTOP))
            elif forward:
                forward(number)
            else:
                watcher.stop()
