"""A Playwright page, sync or async, and the locators, frames and input devices that it hands out."""

import asyncio
import inspect
import re
from collections.abc import Callable, Coroutine
from functools import partial, wraps
from typing import Any, TypeVar, cast

from truefact.base.errors import TrueFactError, suggest
from truefact.chrome.processes import PIPE_ADVICE, debuggable_browsers, local_browser
from truefact.steps.adapters.attachment import Attachment
from truefact.steps.adapters.calls import ACTIONS, NAVIGATIONS, arguments_of, plan_call
from truefact.steps.adapters.subclass import handing_out, override, refuse_unless_it_has
from truefact.steps.adapters.turn import bracket, bracket_async
from truefact.steps.engine.bracket import Plan
from truefact.steps.session.plans import plan_of
from truefact.steps.session.session import Session

T = TypeVar("T")
Planning = Callable[[], Coroutine[Any, Any, Plan | None]]

_GIVE_ENDPOINT = "Pass its endpoint as port= or cdp_url=."
_HANDS_OUT = re.compile(
    r"locator|get_by_\w+|filter|nth|first|last|and_|or_|all|describe|frame_locator|content_frame|owner"
    r"|frame|frames|main_frame|child_frames|keyboard|mouse"
)
_ENGINE_ONLY = re.compile(r"internal:|>>|aria-ref=")
# An element in a frame or a shadow root has no path that is unique across the tab.
_PATHS = """elements => elements.map(element => {
  if (window !== top || element.getRootNode() !== document) return "";
  let path = "";
  for (let node = element; node; node = node.parentElement)
    path = `/*[${[...node.parentNode.children].indexOf(node) + 1}]${path}`;
  return `xpath=${path}`;
})"""
_ACT_METHODS = {
    **{name: name for name in ("click", "dblclick", "check", "uncheck", "fill", "type", "press")},
    "selectOption": "select_option",
}


class _WrappedTab:
    """What a page shares with everything that it hands out."""

    def __init__(self, page: Any, link: Attachment) -> None:
        self.page = page
        self.link = link
        self.id = ""
        self.is_async = inspect.iscoroutinefunction(page.goto)

    def attach(self) -> None:
        self.id, port = _at_once(_find_tab(self.page, with_port=self.link._must_find_browser))
        self.link._open(port=port).pump = self._pump

    def record(self, call: Callable[[], Any], planning: Planning) -> Any:
        """The call's result, to be awaited if the page is async. With no plan, it is no step."""
        if self.link._closed:
            return call()
        if self.is_async:
            return self._record_async(call, planning)
        return bracket(self.link, plan, call) if (plan := _at_once(planning())) else call()

    async def _record_async(self, call: Callable[[], Any], planning: Planning) -> Any:
        if not self.id:
            tab, port = await _find_tab(self.page, with_port=self.link._must_find_browser)
            await asyncio.to_thread(self.link._open, port=port)
            self.id = tab
        return await (bracket_async(self.link, plan, call) if (plan := await planning()) else call())

    def _pump(self) -> None:
        """Sync Playwright runs route and dialog handlers only during a call of its own."""
        self.page.wait_for_timeout(5)


def wrap(page: Any, options: dict[str, Any], session: Session | None) -> None:
    refuse_unless_it_has(page, "Playwright", "1", "goto", "close", "context.new_cdp_session", "_impl_obj")
    tab = _WrappedTab(page, Attachment("playwright", options, session))
    if not tab.is_async:
        tab.attach()
    override(page, _page_overrides, _truefact=tab, truefact=tab.link)


def _overrides(base: Any) -> dict[str, Any]:
    overrides: dict[str, Any] = {}
    for name, member in inspect.getmembers(base):
        if name in ACTIONS or name in NAVIGATIONS:
            overrides[name] = _step(name, member)
        elif _HANDS_OUT.fullmatch(name):
            overrides[name] = handing_out(member, _overrides)
    return overrides


def _page_overrides(base: Any) -> dict[str, Any]:
    def close(page: Any, **options: Any) -> Any:
        page.truefact.close()
        return base.close(page, **options)

    async def close_async(page: Any, **options: Any) -> Any:
        await page.truefact._close_async()
        return await base.close(page, **options)

    closing = close_async if inspect.iscoroutinefunction(base.close) else close
    return _overrides(base) | {"close": closing, "extract": _extract, "act": _act}


def _step(name: str, method: Callable[..., Any]) -> Callable[..., Any]:
    def recorded(self: Any, *args: Any, expect: Any = None, **kwargs: Any) -> Any:
        planning = partial(_plan, self, name, arguments_of(method, self, *args, **kwargs), expect)
        return self._truefact.record(partial(method, self, *args, **kwargs), planning)

    async def recorded_async(*args: Any, **kwargs: Any) -> Any:
        return await recorded(*args, **kwargs)

    return wraps(method)(recorded_async if inspect.iscoroutinefunction(method) else recorded)


async def _plan(subject: Any, name: str, given: dict[str, Any], expect: Any) -> Plan | None:
    if given.get("trial"):
        return None
    selector = str(given.get("selector") or getattr(subject._impl_obj, "_selector", ""))
    label = re.sub(r'"[is]\b', '"', selector.replace("internal:", ""))
    if _ENGINE_ONLY.search(selector):  # Only Playwright's own engine can read it.
        locator = subject if hasattr(subject, "evaluate_all") else subject.locator(selector)
        try:
            paths = await _answer(locator.evaluate_all(_PATHS))
        except Exception:  # The call itself will raise whatever is wrong.
            paths = []
        selector = paths[0] if len(paths) == 1 else ""
    return plan_call(name, given, selector=selector, label=label, tab=subject._truefact.id, expect=expect)


def _act(page: Any, action: dict[str, Any], *, expect: Any = None, **options: Any) -> Any:
    """Perform `{"selector", "method", "arguments"}`. `options` are Playwright's, such as `timeout`."""
    if not isinstance(action, dict) or not isinstance(action.get("selector"), str):
        raise TrueFactError(
            "a Playwright page has no model, so act() needs an action with a selector",
            'Write it as {"selector": "#pay", "method": "click"}.',
        )
    method, arguments = action.get("method", "click"), action.get("arguments") or []
    if method not in _ACT_METHODS:
        raise TrueFactError(f"act() has no method {method!r}", suggest(str(method), _ACT_METHODS))
    arguments = [arguments] if method == "selectOption" or isinstance(arguments, str) else arguments
    return getattr(page, _ACT_METHODS[method])(action["selector"], *arguments, expect=expect, **options)


def _extract(page: Any, selector: str = "body", *, expect: Any = None) -> Any:
    """The visible text of an element, as a recorded read."""

    async def planning() -> Plan:
        return plan_of(f"extract {selector}", kind="read", tab=page._truefact.id, expect=expect)

    return page._truefact.record(partial(page.inner_text, selector), planning)


async def _find_tab(page: Any, *, with_port: bool) -> tuple[str, int | None]:
    """Which tab a page is, and on which port its browser listens. Playwright tells neither."""

    async def ask(opening: Any, method: str) -> Any:
        cdp = await _answer(opening)
        try:
            return await _answer(cdp.send(method))
        finally:
            await _answer(cdp.detach())

    browser = _browser_of(page, needed=with_port)
    tab = (await ask(page.context.new_cdp_session(page), "Target.getTargetInfo"))["targetInfo"]["targetId"]
    if not with_port:
        return tab, None
    return tab, _port_of(await ask(browser.new_browser_cdp_session(), "SystemInfo.getProcessInfo"))


def _browser_of(page: Any, *, needed: bool) -> Any:
    browser = page.context.browser
    if page.is_closed():
        raise TrueFactError("the page is closed", "Wrap one that is open.")
    if browser is None and needed:
        raise TrueFactError("Playwright does not say which browser this page is in", _GIVE_ENDPOINT)
    if browser is not None and (name := browser.browser_type.name) != "chromium":
        raise TrueFactError(f"TrueFact cannot observe {name}", "Use playwright.chromium.")
    return browser


def _port_of(info: dict[str, Any]) -> int:
    pids = [each["id"] for each in info["processInfo"] if each["type"] == "browser"]
    found = debuggable_browsers(filter(None, map(local_browser, pids)))
    if not found:
        raise TrueFactError("this page's browser was not found on this machine", _GIVE_ENDPOINT)
    if found[0].port is None:
        raise TrueFactError("this page's browser talks over a pipe, which cannot be watched", PIPE_ADVICE)
    return found[0].port


async def _answer(result: Any) -> Any:
    """So that one coroutine serves both of Playwright's APIs. With the sync one it never suspends."""
    return await result if inspect.isawaitable(result) else result


def _at_once(coroutine: Coroutine[Any, Any, T]) -> T:
    try:
        coroutine.send(None)
    except StopIteration as end:
        return cast(T, end.value)
    raise AssertionError("sync Playwright gave something to await")
