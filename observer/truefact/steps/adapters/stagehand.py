"""A Stagehand, and the pages and locators that it hands out."""

import inspect
from collections.abc import Callable
from functools import partial, wraps
from typing import Any

from truefact.base.errors import TrueFactError
from truefact.log.records import AgentClaim, Json
from truefact.steps.adapters.attachment import Attachment
from truefact.steps.adapters.calls import ACTIONS, NAVIGATIONS, arguments_of, plan_call
from truefact.steps.adapters.subclass import handing_out, override, refuse_unless_it_has
from truefact.steps.adapters.turn import Tell, Told, bracket_async, returned, strings_in
from truefact.steps.engine.bracket import Plan
from truefact.steps.session.plans import plan_of
from truefact.steps.session.session import Session

_HANDS_OUT = ("pages", "new_page", "active_page", "locator", "first", "nth")


def wrap(stagehand: Any, options: dict[str, Any], session: Session | None) -> None:
    if not getattr(stagehand, "initialized", True):
        raise TrueFactError("this Stagehand is closed", "Wrap what `await Stagehand.create(...)` returns.")
    refuse_unless_it_has(
        stagehand, "Stagehand", "4", "initialized", "act", "extract", "close", "browser.context"
    )
    link = Attachment("stagehand", options, session)
    link._open(cdp_url=_endpoint(stagehand) if link._must_find_browser else None)
    override(stagehand, _stagehand_overrides, _truefact=link, truefact=link)
    override(stagehand.browser.context, _overrides, _truefact=link)


def _endpoint(stagehand: Any) -> str:
    try:  # Nothing public gives it.
        return str(stagehand.browser._attachment.cdp_client.web_socket_debugger_url)
    except AttributeError:
        raise TrueFactError(
            "this version of Stagehand does not show where its browser is",
            "Pass the browser's endpoint as port= or cdp_url=.",
        ) from None


def _stagehand_overrides(base: Any) -> dict[str, Any]:
    @wraps(base.act)
    async def act(self: Any, instruction: Any, *, expect: Any = None, **options: Any) -> Any:
        variables = _variables(options)
        is_text = isinstance(instruction, str)
        given = {} if is_text else _fields(instruction)
        plan = plan_of(
            instruction if is_text else str(given.get("description") or given.get("selector") or "act"),
            action=None if is_text else _action(given, variables),
            tab=await _tab(self, options),
            expect=expect,
            secrets=strings_in(variables),
        )

        def tell(result: Any) -> Told:
            done = result.data.actions
            return Told(
                claim=AgentClaim(result.data.success, result.data.message),
                action=_action(_fields(done[-1]), variables) if done else None,
            )

        return await _recorded(self._truefact, plan, partial(base.act, self, instruction, **options), tell)

    @wraps(base.extract)
    async def extract(self: Any, instruction: str, *args: Any, expect: Any = None, **options: Any) -> Any:
        plan = plan_of(f"extract {instruction}", kind="read", tab=await _tab(self, options), expect=expect)
        return await _recorded(
            self._truefact, plan, partial(base.extract, self, instruction, *args, **options)
        )

    @wraps(base.close)
    async def close(self: Any) -> None:
        await self._truefact._close_async()
        await base.close(self)

    return {"act": act, "extract": extract, "close": close}


def _overrides(base: Any) -> dict[str, Any]:
    """For a context, a page or a locator."""
    members = dict(inspect.getmembers(base))
    steps = {name: _step(name, members[name]) for name in (*ACTIONS, *NAVIGATIONS) if name in members}
    return steps | {name: handing_out(members[name], _overrides) for name in _HANDS_OUT if name in members}


def _step(name: str, method: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(method)
    async def recorded(self: Any, *args: Any, expect: Any = None, **kwargs: Any) -> Any:
        given = arguments_of(method, self, *args, **kwargs)
        label = getattr(self, "selector", "")
        selector = "" if getattr(self, "nth_index", None) else label
        plan = plan_call(name, given, selector=selector, label=label, tab=self.page_id, expect=expect)
        return await _recorded(self._truefact, plan, partial(method, self, *args, **kwargs))

    return recorded


async def _recorded(link: Attachment, plan: Plan, call: Callable[[], Any], tell: Tell = returned) -> Any:
    return await (call() if link._closed else bracket_async(link, plan, call, tell))


async def _tab(stagehand: Any, options: dict[str, Any]) -> str | None:
    page = options.get("page") or await stagehand.browser.context.active_page()
    return page.page_id if page else None


def _variables(options: dict[str, Any]) -> dict[str, str]:
    given = options.get("variables") or {}
    return {name: str(each["value"] if isinstance(each, dict) else each) for name, each in given.items()}


def _fields(action: Any) -> Json:
    fields: Json = action if isinstance(action, dict) else action.model_dump()
    return fields


def _action(fields: Json, variables: dict[str, str]) -> Json:
    arguments = list(fields.get("arguments") or [])
    for name, value in variables.items():
        arguments = [argument.replace(f"%{name}%", value) for argument in arguments]
    return {
        "selector": fields.get("selector") or "",
        "method": fields.get("method") or "",
        "arguments": arguments,
    }
