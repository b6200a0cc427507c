"""From what a caller says of a step to its plan, and to its claim."""

import json
from collections.abc import Mapping

from truefact.base.errors import TrueFactError
from truefact.log.records import AgentClaim
from truefact.steps.engine.bracket import Plan
from truefact.steps.page.checks import expectations
from truefact_rules.steps.reading import PlannedAction

_KINDS = ("write", "nav", "read", "auto")
_MAX_SELECTOR = 4000
_MAX_MESSAGE = 500
_EXAMPLE = 'For example: {"selector": "#email", "method": "fill", "arguments": ["a@example.com"]}'


def plan_of(
    name: object = None,
    *,
    kind: object = "write",
    action: object = None,
    url: object = None,
    expect: object = None,
    tab: str | None = None,
    secrets: tuple[str, ...] = (),
) -> Plan:
    if not isinstance(kind, str) or kind not in _KINDS:
        raise TrueFactError(f"the kind {str(kind)[:40]!r} is not known", "Use write, nav or read.")
    if not isinstance(url, str | None) or not isinstance(name, str | None):
        raise TrueFactError("a step's name and url must be text", "Give them as strings.")
    parsed = action_of(action)
    # A typed value is never part of the name: it may be a password.
    described = f"goto {url or ''}" if kind == "nav" else f"{parsed.method} {parsed.selector}"
    return Plan(
        name=name or described.strip() or "step",
        kind=kind,
        action=parsed,
        url=url or "",
        expect=expectations(expect),
        tab=tab or "",
        secrets=secrets,
    )


def action_of(action: object) -> PlannedAction:
    """Other keys, such as Stagehand's `description`, are passed over."""
    if action is None:
        return PlannedAction()
    if not isinstance(action, Mapping):
        raise TrueFactError("an action must be an object", _EXAMPLE)
    selector, method = action.get("selector") or "", action.get("method") or "click"
    if not isinstance(selector, str) or not isinstance(method, str) or len(selector) > _MAX_SELECTOR:
        raise TrueFactError(
            f"an action's selector and method must be text, of up to {_MAX_SELECTOR} characters", _EXAMPLE
        )
    given = action.get("arguments")
    arguments = [] if given is None else given if isinstance(given, list | tuple) else [given]
    return PlannedAction(selector, method, tuple(text for argument in arguments for text in _texts(argument)))


def failure_claim(message: str) -> AgentClaim:
    """Only its first line: Playwright's call log, which follows, repeats what was typed."""
    return AgentClaim(False, message.strip().partition("\n")[0][:_MAX_MESSAGE])


def _texts(argument: object) -> list[str]:
    """Playwright names an option by a list, or by an object with its value or label."""
    if isinstance(argument, Mapping):
        argument = argument.get("value", argument.get("label"))
    values = argument if isinstance(argument, list | tuple) else [argument]
    return [
        each if isinstance(each, str) else json.dumps(each)
        for each in values
        if isinstance(each, str | int | float)
    ]
