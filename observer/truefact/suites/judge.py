"""One worker's judge. It watches the browsers that the worker starts, and answers JSON lines on stdin:

ready    its reply says that browsers are being looked for
begin    a test starts. It has no reply
writes   the test's writes so far
check    what fails the test, now that its body has ended
end      what else does, now that its fixtures have
close    seal the log, and sum up
"""

import os
import time
from collections.abc import Sequence
from contextlib import closing
from functools import partial
from typing import Any, BinaryIO, Literal, TextIO

import msgspec
import trio
from msgspec.structs import replace

from truefact.base.errors import TrueFactError
from truefact.base.printable import json_line, printable
from truefact.chrome.connection import sole_error
from truefact.chrome.hook import HookDoor
from truefact.log.recorder import Recorder
from truefact.log.records import Json, WriteRecord
from truefact.reports.assertions.rule_file import load_assertions
from truefact.reports.assertions.sent_fields import with_sent_fields
from truefact.suites.ledger import Ledger, Test
from truefact.suites.settling import ANSWER_WAIT_S, Settling
from truefact.suites.steps import Call
from truefact.suites.trial import Trial
from truefact.watch.launches import Launches
from truefact.watch.watcher import Watcher
from truefact_rules.traffic.settings import Settings


class Request(msgspec.Struct, frozen=True):
    op: Literal["ready", "begin", "writes", "check", "end", "close"]
    test: str = ""
    parameters: tuple[tuple[str, str], ...] = ()
    off: bool = False
    rules: Json = {}
    calls: list[Call] = []
    hint: str = ""
    """How this runner's tests say that they want a refusal."""


class Judge:
    def __init__(self, door: HookDoor, settings: Settings, ledger: Ledger, trial: Trial) -> None:
        self._ledger, self._trial, self._settling = ledger, trial, Settling()
        self._remarks: list[str] = []
        self._watcher = Watcher(
            settings,
            ledger,
            source="suite",
            remark=self._remarks.append,
            companion=ledger.companion,
            more_settings={"strict": trial.strict},
        )
        self._launches = Launches(self._watcher, door, self._settling.answers, joins=False)
        self._last_end = 0.0

    async def run(self, pid: int, requests: BinaryIO, replies: TextIO) -> None:
        """Until `close`, or until the worker is gone."""
        is_awaited = False
        with sole_error():
            async with self._launches.below(pid):
                while line := await trio.to_thread.run_sync(requests.readline, abandon_on_cancel=True):
                    request = msgspec.json.decode(line, type=Request)
                    if is_awaited := request.op == "close":
                        break
                    if (reply := await self._answer(request)) is not None:
                        try:
                            print(json_line(reply), file=replies, flush=True)
                        except BrokenPipeError:
                            break
        if self._watcher.has_begun:
            self._ledger.seal()
        if is_awaited:
            print(json_line(self._summary()), file=replies, flush=True)

    async def _answer(self, request: Request) -> Json | None:
        ledger = self._ledger
        if request.op == "ready":
            return {}
        if request.op == "begin":
            ledger.begin_test(request.test, request.parameters, self._last_end, is_off=request.off)
            return None
        test = ledger.tests[-1]
        await self._settle(test)
        if request.op == "writes":
            return {"writes": [record.json for record in self._last_words(test)]}
        if request.op == "check":
            problems = self._trial.check(test, request.rules, request.calls, request.hint)
            problems += self._unanswered(test) if self._trial.strict and not test.is_off else []
        else:
            problems = self._trial.conclude(test, request.calls, request.hint)
            self._last_end = time.time()
            for observer in self._watcher.observers:
                observer.part()
        return {"problem": "\n".join(problems) or None}

    def _unanswered(self, test: Test) -> list[str]:
        return [
            f"{self._trial.name_of(sent)}: it had no answer {ANSWER_WAIT_S:g} s after the test"
            for observer in self._watcher.observers
            for sent in observer.engine.in_flight()
            if sent.began >= test.since
        ]

    async def _settle(self, test: Test) -> None:
        if not test.is_off:
            async with trio.open_nursery() as nursery:
                for observer in self._watcher.observers:
                    nursery.start_soon(self._settling.verdicts, observer)

    def _last_words(self, test: Test) -> list[WriteRecord]:
        tally = self._ledger.recorder.tally
        return [
            entry.record
            for entry in sorted(test.entries, key=lambda entry: entry.began)
            if type(entry.record) is WriteRecord
            and (entry.record.seq is None or tally.is_last_word(entry.record.seq))
        ]

    def _summary(self) -> Json:
        recorder = self._ledger.recorder
        problems = []
        for test in self._ledger.tests:
            if test.entries and (late := self._trial.conclude(test)):
                problems += [f"After {printable(test.name or 'an earlier test', 200)} had ended:", *late]
        warnings = self._trial.doubts
        if self._watcher.lost:
            problems.append("A browser could not be watched to its end.")
        if recorder.lost:
            problems.append(f"error: the log could not be written: {recorder.write_error}")
        warnings += [remark for remark in self._remarks if not remark.startswith("watching ")]
        has_log = recorder.path and self._watcher.has_begun and not recorder.lost
        return {
            "counts": recorder.tally.counts,
            "readBack": recorder.tally.read_back,
            "sawBrowser": self._launches.has_seen_any,
            "problems": problems,
            "warnings": warnings,
            "log": recorder.path if has_log else None,
            "head": recorder.head,
        }


def judge_suite(
    door: HookDoor,
    settings: Settings,
    requests: BinaryIO,
    replies: TextIO,
    *,
    pid: int,
    folder: str | None,
    rule_files: Sequence[str],
    strict: bool,
    keep_messages: bool | None,
    **log_options: Any,
) -> None:
    shared = load_assertions(list(rule_files))
    with closing(Recorder(_log_in(folder) if folder else None, **log_options)) as recorder:
        ledger = Ledger(recorder, keep_messages=keep_messages)
        ledger.before_storing = partial(with_sent_fields, shared, recorder.redactor)
        settings = replace(settings, keeps_content=True)  # A test may say what it expects after the write.
        judge = Judge(door, settings, ledger, Trial(recorder, shared, strict=strict))
        trio.run(judge.run, pid, requests, replies)


def _log_in(folder: str) -> str:
    try:
        os.makedirs(folder, exist_ok=True)
    except OSError as error:
        raise TrueFactError(f"cannot make the folder {folder}: {error.strerror}", "Name another.") from None
    return os.path.join(folder, f"{time.strftime('%Y%m%d-%H%M%S')}-{os.urandom(3).hex()}.jsonl")
