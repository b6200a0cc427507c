"""A run of writes, each judged by reading its record back."""

import os
import re
import time
import warnings
from collections.abc import Awaitable, Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Self

import msgspec

from truefact.base.effects import Answer, Invoke, Logic, Ready, describe, perform
from truefact.checks.agent_claim import agent_claim, claimed
from truefact.checks.polling import poll
from truefact.log.keys import KeySource
from truefact.log.outcome import Outcome, attach_outcome
from truefact.log.recorder import Recorder
from truefact.log.records import Evidence, ReadBackEvidence, WriteRecord
from truefact_rules.base.masking import Mask
from truefact_rules.base.values import ABSENT, as_data
from truefact_rules.checks.readback.compare import expectation
from truefact_rules.checks.readback.judge import ReadBack, judge

MAX_WAIT_MS = 86_400_000
# However short the wait, a read gets this long before it counts as hung.
_LEAST_READ_S = 2.0


@dataclass(eq=False)
class Written(Ready):
    """`value` is what the action returned, and `truefact` is what reading back showed."""

    value: Any
    truefact: Outcome


class ReadBackRun:
    """Writes on the chain of a Recorder that has begun. Threads and tasks may share one."""

    def __init__(self, recorder: Recorder) -> None:
        self._recorder = recorder

    def write(
        self,
        name: str,
        action: Callable[[], Any],
        *,
        read: Callable[[], Any],
        expect: object = ABSENT,
        wait_ms: float = 5000,
    ) -> Any:
        """Run `action`, and judge it by whether `read` comes to show `expect` within `wait_ms`.

        Gives `.value` and `.truefact`; await it if either function is async.
        """
        for role, function in (("action", action), ("read", read)):
            if not callable(function):
                raise TypeError(f"{role} must be a function of no arguments, such as `lambda: ...`.")
        if (
            isinstance(wait_ms, bool)
            or not isinstance(wait_ms, int | float)
            or not 0 <= wait_ms <= MAX_WAIT_MS
        ):
            raise ValueError(f"wait_ms must be a number from 0 to {MAX_WAIT_MS:,}, not {wait_ms!r}.")
        wanted = expect if expect is ABSENT else expectation(expect)
        self._recorder.refuse_if_sealed()
        return perform(self._write(str(name), action, read, wanted, wait_ms / 1000))

    @property
    def verdict(self) -> str:
        """The run's verdict so far."""
        return self._recorder.tally.verdict(sealed=not self._recorder.lost).value

    @property
    def head(self) -> str:
        """The last hash, for `truefact verify --head`."""
        return self._recorder.head

    def close(self) -> None:
        """Seal the run. Closing twice is harmless."""
        if not self._recorder.closed:
            self._recorder.seal()
        if problem := self._recorder.write_error:
            warnings.warn(f"the log {self._recorder.path} is incomplete: {problem}", stacklevel=2)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        self.close()

    def _write(
        self, name: str, action: Callable[[], Any], read: Callable[[], Any], expect: Any, wait_s: float
    ) -> Logic[Answer]:
        def record(after: ReadBack) -> Outcome:
            said = claimed(done) if done else None
            mask = Mask(self._recorder.redactor.masks, expect, said, after.data, before.data)
            judgement, evidence = judge(expect, before, after, mask)
            claim = agent_claim(said, mask, raised=done.error is not None) if done else None
            seen = Evidence(record=msgspec.convert(evidence, ReadBackEvidence))
            return self._recorder.conclude(
                WriteRecord.of(mask.text(name), judgement, seen, began=began, agent_claim=claim)
            )

        before = yield from _read(read, max(wait_s, _LEAST_READ_S))
        began, done = time.time(), None
        with self._recorder.writing(lambda problem: record(ReadBack(problem=problem))):
            done = yield Invoke(action)
            outcome = record((yield from _poll(read, expect, before, wait_s)))
        if done.error is not None:
            attach_outcome(done.error, outcome)
            return done
        return Answer(Written(done.value, outcome))


def open_run(
    jsonl: str | os.PathLike[str] | None = None,
    *,
    signing_key: KeySource | None = None,
    actor: Mapping[str, str] | None = None,
    redact_fields: Iterable[str | re.Pattern[str]] = (),
) -> ReadBackRun:
    """Begin a run with no browser. Use it in `with` or `async with`, or `close()` it, to seal the log."""
    recorder = Recorder(jsonl, signing_key=signing_key, actor=actor, redact_fields=redact_fields)
    recorder.begin("open_run")
    return ReadBackRun(recorder)


def recorder_of(run: object) -> Recorder:
    """For a read-back run, or a browser session, which keeps its own as `_run`."""
    run = getattr(run, "_run", run)
    if not isinstance(run, ReadBackRun):
        raise TypeError("run must come from truefact.open_run(), attach() or launch().")
    return run._recorder


def _poll(read: Callable[[], Any], expect: Any, before: ReadBack, wait_s: float) -> Logic[ReadBack]:
    """The first reading that shows `expect` (with none, a change), or one begun after the wait was spent."""
    slowest_s = 0.0

    def look(left_s: float) -> Logic[ReadBack]:
        nonlocal slowest_s
        began = time.monotonic()
        limit_s = max(left_s, _LEAST_READ_S, 2 * slowest_s)
        reading = yield from _read(read, limit_s, ABSENT if left_s else expect)
        slowest_s = max(slowest_s, time.monotonic() - began)
        return reading

    def is_awaited(reading: ReadBack) -> bool:
        return reading.differs_from(before) if expect is ABSENT else reading.shows(expect)

    return poll(look, wait_s, is_awaited=is_awaited, is_blind=lambda reading: bool(reading.problem))


def _read(read: Callable[[], Any], limit_s: float, accusing: Any = ABSENT) -> Logic[ReadBack]:
    """`accusing` is the expectation, when failing it now would make the write did-not-land."""

    async def convert_later(pending: Awaitable[Any]) -> Any:
        return as_data(await pending)

    def read_data() -> Any:  # Converted at once: a cursor is read here, and a live object may change later.
        value = read()
        return convert_later(value) if isinstance(value, Awaitable) else as_data(value)

    doubted = None if accusing is ABSENT else lambda data: not ReadBack(data).shows(accusing)
    answer = yield Invoke(read_data, limit_s, doubted)
    if answer.overdue:
        return ReadBack(problem=f"the read gave no answer in {limit_s:.1f} s")
    return ReadBack(answer.value) if answer.error is None else ReadBack(problem=describe(answer.error))
