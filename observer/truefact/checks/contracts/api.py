"""The public functions for tool contracts. Await their results if a function given to them is async."""

import functools
import inspect
from collections.abc import Callable, Mapping
from typing import Any

from truefact.base.effects import Answer, Logic, perform, perform_async
from truefact.checks.contracts.evaluate import evaluate, tool_call
from truefact.checks.contracts.guard import Guard, arguments_of, guarded_attempts, guarded_call
from truefact.checks.contracts.results import Context, Verification
from truefact.checks.readback.run import recorder_of
from truefact.log.recorder import Recorder
from truefact.log.redact import Redactor
from truefact_rules.base.values import ABSENT
from truefact_rules.checks.contracts.model import Contract, Predicate
from truefact_rules.checks.contracts.parse import InvalidContract, parse_contract

_JSON_NAMES = {"timeout_ms": "timeoutMs", "wait_ms": "waitMs"}


def contract(source: Mapping[str, Any] | None = None, /, **fields: Any) -> dict[str, Any]:
    """A valid contract as a dict, from `tool`, `post`, `description`, `timeoutMs` and `waitMs`.

    Raises ValueError.
    """
    fields = {_JSON_NAMES.get(name, name): value for name, value in fields.items()}
    written = {**source, **fields} if isinstance(source, Mapping) else fields if source is None else source
    parse_contract(written)
    return written


def validate_contract(contract: object) -> list[str]:
    """Every fault of a contract; empty when it is valid."""
    try:
        parse_contract(contract)
    except InvalidContract as error:
        return list(error.args[0])
    return []


def run_contract(contract: Mapping[str, Any], context: Any = None, **call: Any) -> Any:
    """Check a call already made. Its `tool`, `args`, `result` and `before` are a mapping or keywords."""
    return perform(_verify(parse_contract(contract), _call_fields(context, call)))


def run_check(check: Mapping[str, Any], context: Any = None, **call: Any) -> Any:
    """As `run_contract`, for one check."""
    return run_contract({"tool": "the tool", "post": check}, context, **call)


def wrap_tool(
    contract: Mapping[str, Any],
    fn: Callable[..., Any],
    *,
    snapshot: Callable[..., Any] | None = None,
    run: object = None,
) -> Callable[..., Any]:
    """`fn`, checked after each call. It gives `.ok`, `.value`, `.signal` and `.truefact`.

    `args` is its one mapping, or its arguments by name. `snapshot(args)` runs first, and its result is
    `before`. With `run`, each call is recorded there.
    """
    guard = _guard(contract, fn, snapshot, run)

    def logic(positional: tuple[Any, ...], keywords: dict[str, Any]) -> Logic[Answer]:
        args = arguments_of(fn, positional, keywords)
        return guarded_call(guard, functools.partial(fn, *positional, **keywords), args)

    def checked(*positional: Any, **keywords: Any) -> Any:
        return perform(logic(positional, keywords))

    async def checked_async(*positional: Any, **keywords: Any) -> Any:
        return await perform_async(logic(positional, keywords))

    # Frameworks ask a tool whether it is async before they call it.
    predicates = [check.verify for check in guard.contract.checks if isinstance(check, Predicate)]
    is_async = any(map(inspect.iscoroutinefunction, [fn, snapshot, *predicates]))
    return functools.wraps(fn)(checked_async if is_async else checked)


def verify_with_retry(
    contract: Mapping[str, Any],
    attempt: Callable[..., Any],
    *,
    args: Mapping[str, Any] | None = None,
    max_retries: int = 2,
    snapshot: Callable[..., Any] | None = None,
    run: object = None,
) -> Any:
    """Call `attempt(number, last_signal)` until the contract holds. It also gives `.attempts`.

    `number` counts from 0. Only a call that did not land and did not raise is repeated, and one that lands
    corrects the earlier ones.
    """
    if type(max_retries) is not int or max_retries < 0:
        raise ValueError(f"max_retries must be a whole number from 0 up, not {max_retries!r}.")
    guard = _guard(contract, attempt, snapshot, run)
    return perform(guarded_attempts(guard, attempt, {} if args is None else args, max_retries))


def _guard(contract: object, tool: object, snapshot: Callable[..., Any] | None, run: object) -> Guard:
    parsed = parse_contract(contract)
    if not callable(tool) or not (snapshot is None or callable(snapshot)):
        raise TypeError("the tool and its snapshot must be functions.")
    return Guard(parsed, snapshot, Recorder(chained=False) if run is None else recorder_of(run))


def _call_fields(context: Any, keywords: dict[str, Any]) -> dict[str, Any]:
    given = {**(vars(context) if isinstance(context, Context) else context or {}), **keywords}
    if unknown := given.keys() - {"tool", "args", "result", "before"}:
        raise TypeError(f"a call has tool, args, result and before, but no {min(map(str, unknown))}.")
    return given


def _verify(contract: Contract, given: dict[str, Any]) -> Logic[Verification]:
    tool = given.get("tool") or contract.tool
    result, before = given.get("result", ABSENT), given.get("before", ABSENT)
    call = tool_call(tool, given.get("args") or {}, result, before, Redactor().masks)
    return Verification.of(tool, (yield from evaluate(contract, call)))
