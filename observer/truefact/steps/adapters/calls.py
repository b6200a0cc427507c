"""A driver's method call, as the step that it is. Playwright and Stagehand name these alike."""

import inspect
from collections.abc import Callable
from typing import Any

from truefact.steps.engine.bracket import Plan
from truefact.steps.session.plans import plan_of

NAVIGATIONS = ("goto", "reload", "go_back", "go_forward")
# Each method's name in an action, and the parameter that holds its argument.
ACTIONS = {
    "click": ("click", ""),
    "dblclick": ("dblclick", ""),
    "tap": ("click", ""),
    "check": ("check", ""),
    "uncheck": ("uncheck", ""),
    "set_checked": ("check", ""),
    "clear": ("fill", ""),
    "fill": ("fill", "value"),
    "type": ("type", "text"),
    "press_sequentially": ("type", "text"),
    "press": ("press", "key"),
    "key_press": ("press", "key"),
    "select_option": ("selectOption", "value values label"),
    "set_input_files": ("setInputFiles", ""),
    "drag_to": ("drag", ""),
    "drag_and_drop": ("drag", ""),
}


def arguments_of(method: Callable[..., Any], *args: Any, **kwargs: Any) -> dict[str, Any]:
    """By name. Raises the TypeError that the call itself would, before any step has begun."""
    return dict(inspect.signature(method).bind(*args, **kwargs).arguments)


def plan_call(name: str, given: dict[str, Any], *, selector: str, label: str, tab: str, expect: Any) -> Plan:
    """`selector` finds the target for the bracket, if anything can; `label` names it in the record."""
    if name in NAVIGATIONS:
        url = given.get("url")
        return plan_of(f"{name} {url or ''}".strip(), kind="nav", url=url, tab=tab, expect=expect)
    method, parameters = ACTIONS[name]
    argument = next((given[each] for each in parameters.split() if given.get(each) is not None), None)
    if name == "clear":
        argument = ""
    elif name == "set_checked" and not given["checked"]:
        method = "uncheck"
    values = argument if isinstance(argument, list | tuple) else [] if argument is None else [argument]
    action: dict[str, Any] = {"method": method, "arguments": [str(each) for each in values]}
    if selector:
        action["selector"] = selector
    kind = "write"
    if method == "press":
        kind = key_kind(str(argument))
        label = f"{key_name(str(argument))} in {label}" if label else key_name(str(argument))
    return plan_of(f"{name} {label}".strip(), kind=kind, action=action, tab=tab, expect=expect)


def key_kind(keys: str) -> str:
    """Tab and the arrows are meant to change nothing, so they must not leave a run inconclusive."""
    return "write" if keys.endswith("Enter") else "auto"


def key_name(keys: str) -> str:
    """Plain characters may spell a password."""
    is_named = keys.rpartition("+")[2] in _NAMED_KEYS or keys.startswith(("Control+", "Meta+", "Alt+"))
    return keys if is_named else "a key"


_NAMED_KEYS = frozenset(
    "Enter NumpadEnter Tab Escape Space Backspace Delete Home End PageUp PageDown "
    "ArrowUp ArrowDown ArrowLeft ArrowRight".split()
)
