"""Running a contract's checks against one call, in order and until they hold, and the record of it."""

import inspect
import time
from collections.abc import Callable
from functools import partial
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from truefact.base.effects import Answer, Block, Invoke, Logic, describe
from truefact.base.time_limit import call_on_helper
from truefact.checks.contracts.files import look_at
from truefact.checks.contracts.results import Context
from truefact.checks.polling import poll
from truefact.log.records import AgentClaim, ContractEvidence, Evidence, WriteRecord
from truefact_rules.base.masking import Mask
from truefact_rules.base.values import ABSENT, Reach, as_data, shortened
from truefact_rules.checks.contracts import correction, findings, model, templates
from truefact_rules.checks.contracts.model import Check, Contract, Finding, Predicate, Shell, Unverifiable
from truefact_rules.checks.contracts.templates import Scope, fill_text, fill_value

_CONTEXT_NAMES = ("tool", "args", "result", "before")


class ToolCall(Struct, frozen=True):
    """`context` is for predicates, and `scope` is the same call as data, for templates."""

    context: Context
    scope: Scope
    mask: Mask


def tool_call(
    tool: str, args: Any, result: Any, before: Any, is_masked: Callable[[str], bool], args_data: Any = ABSENT
) -> ToolCall:
    """`result` and `before` may be ABSENT. `args_data` is a copy taken before the tool could change them."""
    scope = {
        "tool": tool,
        "args": data_of(args) if args_data is ABSENT else args_data,
        "result": data_of(result),
        "before": data_of(before),
    }
    context = Context(tool, args, *(None if value is ABSENT else value for value in (result, before)))
    return ToolCall(context, scope, Mask(is_masked, scope))


def data_of(value: Any) -> Any:
    """ABSENT for what cannot be converted, which leaves a check that needs it unverified."""
    try:
        return value if value is ABSENT else as_data(value, Reach.ATTRIBUTES)
    except Exception:  # A model's own conversion code may raise anything.
        return ABSENT


def evaluate(contract: Contract, call: ToolCall) -> Logic[Finding]:
    """The first check that does not hold, or else all of them together."""
    _, finding = yield from poll(
        lambda _: _check_once(contract, call),
        contract.wait_ms / 1000,
        is_awaited=lambda seen: seen[0],
        is_blind=lambda seen: seen[1].holds is None,
    )
    return finding


def _check_once(contract: Contract, call: ToolCall) -> Logic[tuple[bool, Finding]]:
    """With whether the finding is final: what the tool returned does not change with time."""
    deadline = time.monotonic() + contract.timeout_ms / 1000
    held = []
    for check in contract.checks:
        answer = yield from _answer(check, call, deadline)
        finding = answer.value
        if not isinstance(finding, Finding):
            named = check.describe if isinstance(check, Predicate) else "a check that can be made"
            finding = Finding(None, contract.description or named, problem_in(answer, contract, call.mask))
        if not finding.holds:
            return isinstance(check, model.Result | model.Schema), finding
        held.append(finding)
    expected, actual = "; ".join(one.expected for one in held), "; ".join(one.actual for one in held)
    return True, Finding(True, expected, actual)


def contract_record(
    contract: Contract,
    call: ToolCall,
    finding: Finding,
    *,
    claim: AgentClaim | None,
    began: float | None = None,
) -> WriteRecord:
    tool = call.context.tool
    message = correction.message(tool, finding)
    seen = ContractEvidence(tool=tool, expected=finding.expected, actual=finding.actual, message=message)
    judgement = correction.judgement(contract, finding)
    return WriteRecord.of(tool, judgement, Evidence(contract=seen), began=began, agent_claim=claim)


def problem_in(answer: Answer, contract: Contract, mask: Mask) -> str:
    if answer.error is None:
        return f"it timed out after {contract.timeout_ms:,.0f} ms"
    problem = str(answer.error) if isinstance(answer.error, Unverifiable) else describe(answer.error)
    return shortened(" ".join(mask.text(problem).split()), 300)


def _answer(check: Check, call: ToolCall, deadline: float) -> Logic[Answer]:
    if (left_s := deadline - time.monotonic()) <= 0:
        return Answer(overdue=True)
    if isinstance(check, Predicate):
        answer = yield Invoke(
            partial(_ask, check.verify, call.context), left_s, doubted=lambda held: not held
        )
        return answer if answer.failed else _predicate_finding(check, answer.value)
    if isinstance(check, Shell):
        answer = yield Block(partial(_run_shell, check, call.scope, deadline))
        if answer.failed:
            return answer
        # A pattern can backtrack for ever on what a command printed.
        return (yield Invoke(partial(_shell_finding, check, call, answer.value), left_s))
    if isinstance(
        check, model.FileExists | model.Http
    ):  # Neither a name server nor a network disk keeps to a limit.
        return (yield Block(partial(call_on_helper, partial(_observe, check, call, deadline), left_s)))
    try:
        if isinstance(check, model.Result):
            check = replace(check, equals=fill_value(check.equals, call.scope))
            return Answer(findings.result_finding(check, call.scope["result"], call.mask))
        return Answer(findings.schema_finding(check, call.scope["result"]))
    except Unverifiable as error:
        return Answer(error=error)


def _observe(check: model.FileExists | model.Http, call: ToolCall, deadline: float) -> Finding:
    scope = call.scope
    if isinstance(check, model.FileExists):
        contains = check.contains and fill_text(check.contains, scope)
        check = replace(check, path=templates.fill_path(check.path, scope), contains=contains)
        return findings.file_finding(check, look_at(check.path, contains, deadline), call.mask)
    from truefact.checks.contracts.fetch import fetch

    check = replace(check, url=templates.fill_url(check.url, scope), equals=fill_value(check.equals, scope))
    return findings.http_finding(check, fetch(check, deadline), call.mask)


def _run_shell(check: Shell, scope: Scope, deadline: float) -> findings.Exit:
    from truefact.checks.contracts.process import run_script
    from truefact_rules.checks.contracts.shell import fill_command

    return run_script(fill_command(check.cmd, scope), deadline)


def _shell_finding(check: Shell, call: ToolCall, ended: findings.Exit) -> Finding:
    scope, written = call.scope, check.stdout_matches
    shown = replace(
        check,
        cmd=templates.TEMPLATE.sub(lambda found: templates.text_at(scope, found[1]), check.cmd),
        stdout_matches=written and fill_text(written, scope),
    )
    pattern = None if written is None else templates.stdout_pattern(written, scope)
    return findings.shell_finding(shown, pattern, ended, call.mask)


def _ask(verify: Callable[..., Any], context: Context) -> Any:
    """A predicate names the parts of the call that it wants, or takes the whole as one argument."""
    try:
        parameters = inspect.signature(verify).parameters.values()
    except ValueError:
        return verify(context)
    variadic = {one.kind for one in parameters} & {
        inspect.Parameter.VAR_KEYWORD,
        inspect.Parameter.VAR_POSITIONAL,
    }
    named = [one for one in parameters if one.kind not in variadic]
    required = {one.name for one in named if one.default is one.empty}
    if inspect.Parameter.VAR_POSITIONAL in variadic or not required <= set(_CONTEXT_NAMES):
        return verify(context)
    wanted = _CONTEXT_NAMES if variadic else [one.name for one in named if one.name in _CONTEXT_NAMES]
    return verify(**{name: context[name] for name in wanted})


def _predicate_finding(check: Predicate, value: Any) -> Answer:
    if isinstance(value, Finding):  # The shipped contracts say more than yes or no.
        return Answer(value)
    try:
        holds = bool(value)
    except Exception as error:
        return Answer(error=error)
    return Answer(Finding(holds, check.describe, f"the predicate returned {str(holds).lower()}"))
