"""The whole of `truefact watch`: claim the log, watch, seal and summarise."""

import gc
import os
import sys
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager

import trio

from truefact.base.printable import counted, wants_colour
from truefact.base.printer import Printer
from truefact.chrome.connection import sole_error
from truefact.log.recorder import Recorder
from truefact.watch.report import Report
from truefact.watch.signals import handle_signals
from truefact.watch.watcher import Watcher

_LOOK_AT_LOG_EVERY_S = 1


@contextmanager
def live_report(
    *, as_json: bool = False, show_excluded: bool = False, has_command: bool = False
) -> Iterator[Report]:
    """A command's stdout is its own, unless the records are asked for."""
    stream = sys.stderr if has_command and not as_json else sys.stdout
    out = Printer(stream)
    # A single queue keeps verdicts and remarks in order.
    err = out if stream is sys.stderr or _go_to_one_place() else Printer(sys.stderr)
    colour = wants_colour(sys.stderr if as_json else stream)
    try:
        yield Report(out, err, colour=colour, as_json=as_json, show_excluded=show_excluded)
    finally:
        out.close()
        if out.dropped:
            err(f"note: stdout was not being read, so {counted(out.dropped, 'line')} went unprinted")
        err.close()


def _go_to_one_place() -> bool:
    """Whether stdout and stderr do: a terminal, or a file or pipe after `2>&1`."""
    try:
        out, err = sys.stdout.fileno(), sys.stderr.fileno()
        is_one_file = os.fstat(out).st_ino != 0 and os.path.sameopenfile(out, err)  # Windows' pipes have 0.
    except (AttributeError, OSError, ValueError):  # One of them is absent or closed.
        return False
    return is_one_file or (os.isatty(out) and os.isatty(err))


def run_watch(
    watcher: Watcher,
    report: Report,
    watch: Callable[[], Awaitable[None]],
    *,
    forward: Callable[[int], None] | None = None,
) -> None:
    """Seals whatever run has begun, even when `watch` raises. `forward` takes signals for a command."""

    async def main() -> None:
        with sole_error():
            async with trio.open_nursery() as nursery:
                await nursery.start(handle_signals, watcher, forward)
                nursery.start_soon(_look_after_log, recorder)
                try:
                    await watch()
                    watcher.begin()
                except Exception:
                    if watcher.has_begun and not recorder.closed:
                        watcher.gap("watch-failed", "watch ended on an error")
                    raise
                finally:
                    # Signals are still ours here, so a second Ctrl-C cannot cut the seal short.
                    if watcher.has_begun and not recorder.closed:
                        watcher.transcriber.seal()
                        report.summarise(watcher.transcriber)
                nursery.cancel_scope.cancel()

    recorder = watcher.transcriber.recorder
    gc.freeze()  # All that is loaded stays, so no collection need look at it.
    trio.run(main)


async def _look_after_log(recorder: Recorder) -> None:
    while True:
        await trio.sleep(_LOOK_AT_LOG_EVERY_S)
        recorder.look_after_log()
