"""Calling a tool under its contract: snapshot, call, check, record."""

import inspect
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from msgspec import Struct

from truefact.base.effects import Answer, Invoke, Logic
from truefact.checks.agent_claim import agent_claim, claimed
from truefact.checks.contracts.evaluate import contract_record, data_of, evaluate, problem_in, tool_call
from truefact.checks.contracts.results import Checked, Signal, Verification
from truefact.log.outcome import Outcome, attach_outcome
from truefact.log.recorder import Recorder
from truefact_rules.base.values import ABSENT
from truefact_rules.checks.contracts.model import Contract, Finding


class Guard(Struct, frozen=True):
    contract: Contract
    snapshot: Callable[..., Any] | None
    recorder: Recorder


def guarded_call(
    guard: Guard, tool: Callable[[], Any], args: Any, corrects: Sequence[int] = ()
) -> Logic[Answer]:
    """Gives a Checked; or the tool's exception, with its `.truefact`. `corrects` are failed attempts."""
    contract, recorder = guard.contract, guard.recorder
    args_data = data_of(args)
    before, done = Answer(ABSENT), None
    if guard.snapshot is not None:
        before = yield Invoke(partial(call_with_leading, guard.snapshot, args), contract.timeout_ms / 1000)

    def record(finding: Finding) -> Outcome:
        claim = done and agent_claim(claimed(done), call.mask, raised=done.error is not None)
        entry = contract_record(contract, call, finding, claim=claim, began=began)
        return recorder.conclude(entry.correcting([*corrects[-1:], *corrects[:-1]] if finding.holds else ()))

    began = time.time()
    describe_call = partial(
        tool_call, contract.tool, args, is_masked=recorder.redactor.masks, args_data=args_data
    )
    call = describe_call(ABSENT, before.value)
    intent = contract.description or "a check that can be made"
    with recorder.writing(lambda problem: record(Finding(None, intent, problem))):
        done = yield Invoke(tool)
        call = describe_call(done.value if done.error is None else ABSENT, before.value)
        if before.failed:
            finding = Finding(None, intent, f"the snapshot failed: {problem_in(before, contract, call.mask)}")
        else:
            finding = yield from evaluate(contract, call)
        outcome = record(finding)
    if done.error is not None:
        attach_outcome(done.error, outcome)
        return done
    verification = Verification.of(contract.tool, finding)
    return Answer(Checked(verification.ok, done.value, verification.signal, outcome))


def guarded_attempts(guard: Guard, attempt: Callable[..., Any], args: Any, max_retries: int) -> Logic[Answer]:
    signal: Signal | None = None
    failed: list[int] = []
    number = 0
    while True:
        answer = yield from guarded_call(
            guard, partial(call_with_leading, attempt, number, signal), args, failed
        )
        if answer.error is not None:
            return answer
        checked: Checked = answer.value
        signal, number = checked.signal, number + 1
        # What could not be verified may have landed, and repeating it could apply it twice.
        if signal is None or signal.error or number > max_retries:
            return Answer(replace(checked, attempts=number))
        failed += [] if checked.truefact.seq is None else [checked.truefact.seq]


def arguments_of(tool: Callable[..., Any], positional: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
    """What `args` means for this call: its one mapping, or its arguments by name, defaults included."""
    if len(positional) == 1 and not keywords and isinstance(positional[0], Mapping):
        return dict(positional[0])
    try:
        signature = inspect.signature(tool)
    except ValueError:
        return dict(keywords)
    bound = signature.bind(*positional, **keywords)
    bound.apply_defaults()
    rest = {name for name, one in signature.parameters.items() if one.kind is one.VAR_KEYWORD}
    return {name: value for name, value in bound.arguments.items() if name not in rest} | keywords


def call_with_leading(function: Callable[..., Any], *values: Any) -> Any:
    """Pass as many of the values as the function takes, as JavaScript would."""
    try:
        kinds = [one.kind for one in inspect.signature(function).parameters.values()]
    except ValueError:
        return function(*values)
    taken = sum(kind < inspect.Parameter.VAR_POSITIONAL for kind in kinds)
    return function(*(values if inspect.Parameter.VAR_POSITIONAL in kinds else values[:taken]))
