"""Running the observer over one recording, with no flags, on a clock that skips all waiting."""

from collections.abc import Callable, Iterable
from contextlib import closing
from pathlib import Path
from unittest.mock import patch

import msgspec
import trio
from trio.testing import MockClock

from bench.corpus.recorded_chrome import Line, RecordedChrome
from truefact.chrome.popups import Popups
from truefact.log.recorder import Recorder
from truefact.watch.observer import Observer
from truefact.watch.transcriber import FindingSink, Transcriber
from truefact_rules.traffic.outputs import Finding, RuleFailed
from truefact_rules.traffic.settings import Settings

_decode_line = msgspec.json.Decoder(Line).decode


def replay(lines: Iterable[bytes], log: Path, *, keep_messages: bool | None = None) -> None:
    """Writes the log that `watch` would have written."""
    with (
        closing(Recorder(str(log))) as recorder,
        patch("trio.to_thread.run_sync", _on_this_thread),
        patch.object(Popups, "resume_later"),  # It keeps real time, and a recorded window waits for nobody.
    ):
        transcriber = Transcriber(recorder, keep_messages=keep_messages)
        recorder.begin("replay")
        trio.run(_observe, lines, transcriber, clock=MockClock(autojump_threshold=0))
        transcriber.seal()


async def _observe(lines: Iterable[bytes], transcriber: Transcriber) -> None:
    chrome = RecordedChrome(map(_decode_line, lines))
    observer = Observer(chrome.connection, Settings())
    faults: list[Exception] = []

    def note_fault(finding: Finding) -> None:
        if isinstance(finding, RuleFailed):
            faults.append(finding.error)

    def begin_test() -> None:
        observer.hurry()
        observer.part()

    observer.subscribe(FindingSink(transcriber))
    observer.subscribe(note_fault)
    async with trio.open_nursery() as nursery:
        nursery.start_soon(chrome.answer_commands)
        await observer.start(nursery)
        await chrome.play(begin_test)
        await observer.wind_down()
        observer.end("the recording ended")
        nursery.cancel_scope.cancel()
    if faults:  # Live, a fault in the rules costs one verdict. Here it must not pass as one.
        raise faults[0]


async def _on_this_thread(function: Callable[..., object], *arguments: object) -> object:
    """The clock would skip ahead while another thread worked."""
    return function(*arguments)
