"""A Browser-Use action, as the step that it is."""

from typing import Any

from truefact.log.records import Json
from truefact.steps.adapters.calls import key_kind, key_name
from truefact.steps.adapters.turn import strings_in
from truefact.steps.engine.bracket import Plan
from truefact.steps.session.plans import plan_of

# These leave the page alone. Whatever it sends meanwhile is still judged, as a write of its own.
_NOT_STEPS = frozenset(
    "done wait switch close scroll find_text search_page find_elements dropdown_options screenshot "
    "save_as_pdf write_file replace_file read_file".split()
)
_NAVIGATIONS = ("navigate", "search", "go_back")
_METHODS = {"click": "click", "input": "fill", "select_dropdown": "selectOption", "send_keys": "press"}
_MAX_LABEL = 60


async def plan_for(action: Any, agent: Any) -> Plan | None:
    """Only a button or Enter is a write whatever comes of it: an agent also clicks to look around."""
    asked = {
        name: given for name, given in action.model_dump(exclude_unset=True).items() if given is not None
    }
    name, given = next(iter(asked.items()), ("done", {}))
    given = given if isinstance(given, dict) else {}
    if name in _NOT_STEPS:
        return None
    browser, secrets = agent.browser_session, strings_in(agent.sensitive_data)
    tab = browser.agent_focus_target_id
    if name in _NAVIGATIONS:
        url = given.get("url")
        tab = None if given.get("new_tab") else tab
        return plan_of(f"{name} {url or ''}".strip(), kind="nav", url=url, tab=tab, secrets=secrets)
    index = given.get("index")
    node = await browser.get_element_by_index(index) if isinstance(index, int) else None
    label, kind = _label(node) if node else "", "auto"
    if name == "extract":
        kind = "read"
    elif name == "click" and node and _is_button(node):
        kind = "write"
    elif name == "send_keys":
        label, kind = key_name(given["keys"]), key_kind(given["keys"])
    return plan_of(
        f"{name} {label}".strip(), kind=kind, action=_action(name, given), tab=tab, secrets=secrets
    )


def _action(name: str, given: Json) -> Json | None:
    if name not in _METHODS:
        return None
    text = given.get("keys", given.get("text"))
    method = "type" if given.get("clear") is False else _METHODS[name]
    # A placeholder is not what the field will hold.
    return {"method": method, "arguments": [] if text is None or "<secret>" in text else [text]}


def _label(node: Any) -> str:
    role, name = (node.ax_node.role, node.ax_node.name) if node.ax_node else (None, None)
    name = " ".join((name or node.attributes.get("name") or node.attributes.get("id") or "").split())
    return f'{role or node.tag_name} "{name[:_MAX_LABEL]}"' if name else str(role or node.tag_name)


def _is_button(node: Any) -> bool:
    opens = "aria-haspopup" in node.attributes or "aria-expanded" in node.attributes
    return not opens and (node.ax_node.role if node.ax_node else node.tag_name) == "button"
