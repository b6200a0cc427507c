"""Which test each finding belongs to, and the records that each test has."""

import time
from contextlib import AbstractAsyncContextManager, nullcontext
from dataclasses import dataclass, field
from datetime import datetime
from functools import partial

from msgspec import Struct
from msgspec.structs import replace

from truefact.log.recorder import Recorder, SomeRecord
from truefact.log.records import ObservedRecord
from truefact.reports.assertions.sent_fields import is_secret
from truefact.suites.steps import Call
from truefact.watch.observer import Observer
from truefact.watch.transcriber import FindingSink, Transcriber
from truefact_rules.base.masking import Mask
from truefact_rules.base.payload import Fields
from truefact_rules.base.tally import Tally
from truefact_rules.base.verdict import Exclusion
from truefact_rules.checks.assertions import Assertions
from truefact_rules.traffic.outputs import Background, Excluded, Finding, Gap, OutOfScope, Sent, Write

NOT_WATCHED = "browser-not-watched"


class Entry(Struct, frozen=True):
    given: ObservedRecord
    """Before redaction, and with what was sent."""
    record: ObservedRecord
    finding: Finding | None
    began: float
    call: Call | None
    """The last that acted before it."""

    def stands(self, tally: Tally) -> bool:
        return self.record.seq is None or tally.is_last_word(self.record.seq)


@dataclass(eq=False)
class Test:
    name: str | None
    since: float
    """The end of the test before it."""
    is_off: bool = False
    entries: list[Entry] = field(default_factory=list)
    rules: Assertions = field(default_factory=Assertions)
    told: set[int] = field(default_factory=set)
    """The `seq` of each record that has been given as a reason to fail it."""
    calls: list[Call] = field(default_factory=list)
    sign_due_since: float = 0
    """When it first did something that a watched browser would show a sign of."""
    is_unwatched: bool = False
    has_passed: bool = False


class Ledger(Transcriber):
    """A write belongs to the test in which it was last sent, however late its verdict comes."""

    def __init__(self, recorder: Recorder, *, keep_messages: bool | None) -> None:
        super().__init__(recorder, keep_messages=keep_messages)
        self.tests = [Test(None, 0, has_passed=True)]
        self.last_end = 0.0
        self.last_heard = 0.0
        """When any watched browser last sent an event."""

    def begin_test(self, name: str, parameters: Fields, *, is_off: bool) -> None:
        """pytest writes the values of parameters into a test's id, and a password may be among them."""
        is_masked = partial(is_secret, self.recorder.redactor)
        secrets = (value for keys, value in parameters if any(map(is_masked, keys.split(" "))))
        function, bracket, values = name.partition("[")
        name = function + bracket + Mask.of_values(secrets).text(values)
        self.tests.append(Test(name, self.last_end, is_off))

    def note_call(self, call: Call, *, has_browser: bool) -> None:
        """A click may cause no event in a browser that is watched already, but a navigation does."""
        if call.acts:
            test = self.tests[-1]
            test.calls.append(call)
            if not test.sign_due_since and (call.navigates or not has_browser):
                test.sign_due_since = call.time

    def append(self, record: SomeRecord, finding: Finding | None = None) -> SomeRecord:
        if not isinstance(record, ObservedRecord):
            return super().append(record, finding)
        sent = _last_sent(finding)
        began = sent.began if sent else datetime.fromisoformat(record.timestamp).timestamp()
        test = self._test_at(began)
        call = next((call for call in reversed(test.calls) if call.time <= began), None) if sent else None
        record = replace(record, test=test.name, step=call and call.described(with_code=False))
        stored = super().append(record, finding)
        test.entries.append(Entry(record, stored, finding, began, call))
        return stored

    def companion(self, observer: Observer, sink: FindingSink) -> AbstractAsyncContextManager[object]:
        """What a test that is off sends is logged as an ignored request is."""

        def pass_on(finding: Finding) -> None:
            sent = _last_sent(finding)
            is_off = sent and self._test_at(sent.began).is_off
            sink(Excluded(sent, Exclusion.IGNORED) if sent and is_off else finding)

        def hear(*_: object) -> None:
            self.last_heard = time.time()

        observer.subscribe(pass_on)
        observer.connection.listeners.append(hear)
        return nullcontext()

    def _test_at(self, moment: float) -> Test:
        return next((test for test in reversed(self.tests) if test.since <= moment), self.tests[0])


def _last_sent(finding: Finding | None) -> Sent | None:
    call = finding.call if isinstance(finding, Background) else finding
    if isinstance(call, Write):
        return call.attempts[-1].sent
    return call.sent if isinstance(call, Excluded | OutOfScope | Gap) else None
