"""One worker's judge. It watches the browsers that the worker starts, and answers JSON lines on stdin:

ready    its reply says that browsers are being looked for, and where hook.cjs is to call
begin    a test starts. It has no reply
call     the test calls its driver. It has no reply
writes   the test's writes so far, or null if its browser is not watched
check    what fails the test, now that its body has ended
end      what else does, now that its fixtures have
close    seal the log, and sum up
"""

import os
import time
from contextlib import closing, suppress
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
from truefact.log.wording import request_subject
from truefact.reports.assertions.gate import SUITE, Gate
from truefact.reports.assertions.sent_fields import with_sent_fields
from truefact.suites.ledger import NOT_WATCHED, Ledger, Test
from truefact.suites.settling import Settling
from truefact.suites.steps import Call
from truefact.suites.trial import Options, Trial
from truefact.watch.evidence import sent_evidence
from truefact.watch.launches import Launches
from truefact.watch.watcher import Watcher
from truefact_rules.traffic.settings import Settings


class Request(msgspec.Struct, frozen=True):
    op: Literal["ready", "begin", "call", "writes", "check", "end", "close"]
    id: str = ""
    test: str = ""
    parameters: tuple[tuple[str, str], ...] = ()
    off: bool = False
    call: Call | None = None
    rules: Json = {}
    passed: bool = False
    """Whether the test ran to its end, whatever we said of it."""


class Judge:
    def __init__(self, settings: Settings, ledger: Ledger, trial: Trial) -> None:
        self._door, self._ledger, self._trial, self._settling = HookDoor(), ledger, trial, Settling()
        self._remarks: list[str] = []
        self._watcher = Watcher(
            settings,
            ledger,
            source=SUITE,
            remark=self._remarks.append,
            companion=ledger.companion,
            more_settings={"strict": trial.strict, "suite": trial.options.suite},
        )
        self._launches = Launches(self._watcher, self._door, self._settling.answers, joins=False)

    async def run(self, pid: int, requests: BinaryIO, replies: TextIO) -> None:
        """Until `close`, or until the worker is gone."""

        def send(reply: Json) -> None:
            with suppress(BrokenPipeError):
                print(json_line({"id": request.id, **reply}), file=replies, flush=True)

        with sole_error():
            async with self._launches.below(pid):
                while line := await trio.to_thread.run_sync(requests.readline, abandon_on_cancel=True):
                    request = msgspec.json.decode(line, type=Request)
                    if request.op == "close":
                        break
                    if (reply := await self._answer(request)) is not None:
                        send(reply)
        if self._watcher.has_begun:
            self._ledger.seal()
        if line and request.id:
            send(self._summed_up())

    async def _answer(self, request: Request) -> Json | None:
        ledger, test = self._ledger, self._ledger.tests[-1]
        if request.op == "ready":
            return {"address": self._door.address}
        if request.op == "begin":
            ledger.begin_test(request.test, request.parameters, is_off=request.off)
            return None
        if request.call:
            ledger.note_call(request.call, has_browser=bool(self._watcher.observers))
            return None
        await self._settle(test)
        if request.op == "writes":
            entries = sorted(test.entries, key=lambda entry: entry.began)
            writes = [each for each in entries if type(each.record) is WriteRecord]
            last_words = [each.record.json for each in writes if each.stands(ledger.recorder.tally)]
            return {"writes": None if test.is_unwatched else last_words}
        if request.op == "check":
            return {"problem": self._trial.check(test, request.rules, self._unanswered(test))}
        test.has_passed, ledger.last_end = request.passed, time.time()
        for observer in self._watcher.observers:
            observer.part()
        return {"problem": self._trial.conclude(test)}

    def _unanswered(self, test: Test) -> list[str]:
        return [
            request_subject(sent_evidence(sent, self._ledger.recorder.redactor.scrub))
            for observer in self._watcher.observers
            for sent in observer.engine.in_flight()
            if self._trial.strict and not test.is_off and sent.began >= test.since
        ]

    async def _settle(self, test: Test) -> None:
        if test.is_off:
            return
        async with trio.open_nursery() as nursery:
            for observer in self._watcher.observers:
                nursery.start_soon(self._settling.verdicts, observer)
        if not test.is_unwatched and test.sign_due_since > self._ledger.last_heard:
            test.is_unwatched = True
            why = "the test drove a browser that was not watched, since it is no Chrome that was started here"
            self._watcher.gap(NOT_WATCHED, why)

    def _summed_up(self) -> Json:
        recorder, part = self._ledger.recorder, self._trial.summed_up(self._ledger.tests)
        part.saw_browser = self._launches.has_seen_any
        part.lists["remarks"] = [remark for remark in self._remarks if not remark.startswith("watching ")]
        if recorder.lost:
            part.problems.append(f"error: the log could not be written: {recorder.write_error}")
        elif recorder.path and self._watcher.has_begun:
            part.log = recorder.path
            if not self._trial.options.temporary:
                part.lists["logs"] = [f"{printable(recorder.path)}, head {recorder.head}"]
        return msgspec.structs.asdict(part)


def judge_suite(
    settings: Settings,
    gate: Gate,
    options: Options,
    requests: BinaryIO,
    replies: TextIO,
    *,
    pid: int,
    folder: str | None,
    keep_messages: bool | None,
    **log_options: Any,
) -> None:
    with closing(Recorder(_log_in(folder) if folder else None, **log_options)) as recorder:
        ledger = Ledger(recorder, keep_messages=keep_messages)
        ledger.before_storing = partial(with_sent_fields, gate.assertions, recorder.redactor)
        settings = replace(settings, keeps_content=True)  # A test may say what it expects after the write.
        trial = Trial(recorder, replace(gate, redactor=recorder.redactor), options)
        trio.run(Judge(settings, ledger, trial).run, pid, requests, replies)


def _log_in(folder: str) -> str:
    try:
        os.makedirs(folder, exist_ok=True)
    except OSError as error:
        raise TrueFactError(f"cannot make the folder {folder}: {error.strerror}", "Name another.") from None
    return os.path.join(folder, f"{time.strftime('%Y%m%d-%H%M%S')}-{os.urandom(3).hex()}.jsonl")
