"""A Playwright page, sync or async, and the locators, frames and input devices that it hands out."""

import asyncio
import inspect
import re
from collections.abc import Callable
from functools import partial, wraps
from typing import Any

from truefact.base.errors import TrueFactError, suggest
from truefact.steps.adapters.calls import ACTIONS, NAVIGATIONS, arguments_of, step_of
from truefact.steps.adapters.link import Attachment
from truefact.steps.adapters.playwright_browser import find_place, find_place_async
from truefact.steps.adapters.step import Step, bracket, bracket_async
from truefact.steps.adapters.subclass import handing_out, override
from truefact.steps.session.session import Session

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

    def attach(self) -> None:
        self.id, port = find_place(self.page, with_port=self.link._must_find_browser)
        self.link._open(port=port).pump = self._pump

    async def attach_async(self) -> None:
        if not self.id:
            tab, port = await find_place_async(self.page, with_port=self.link._must_find_browser)
            await asyncio.to_thread(self.link._open, port=port)
            self.id = tab

    def _pump(self) -> None:
        """Sync Playwright runs route and dialog handlers only during a call of its own."""
        self.page.wait_for_timeout(5)


def wrap(page: Any, options: dict[str, Any], session: Session | None) -> None:
    tab = _WrappedTab(page, Attachment("playwright", options, session))
    if not inspect.iscoroutinefunction(page.goto):
        tab.attach()
    override(page, _page_overrides, _truefact=tab, truefact=tab.link)


def _overrides(base: Any) -> dict[str, Any]:
    overrides: dict[str, Any] = {}
    for name, member in inspect.getmembers(base):
        if name in ACTIONS or name in NAVIGATIONS:
            overrides[name] = (_async_step if inspect.iscoroutinefunction(member) else _step)(name, member)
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

    is_async = inspect.iscoroutinefunction(base.close)
    own = (
        {"close": close_async, "extract": _extract_async}
        if is_async
        else {"close": close, "extract": _extract}
    )
    return _overrides(base) | own | {"act": _act}


def _step(name: str, method: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(method)
    def recorded(self: Any, *args: Any, expect: Any = None, **kwargs: Any) -> Any:
        tab, call = self._truefact, partial(method, self, *args, **kwargs)
        given = arguments_of(method, self, *args, **kwargs)
        if given.get("trial") or tab.link._closed:
            return call()
        selector = _selector(self, given)
        paths = None
        if locator := _to_resolve(self, selector):
            try:
                paths = locator.evaluate_all(_PATHS)
            except Exception:  # The call itself will raise whatever is wrong.
                paths = []
        return bracket(tab.link, _describe(name, given, selector, paths, tab, expect), call)

    return recorded


def _async_step(name: str, method: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(method)
    async def recorded(self: Any, *args: Any, expect: Any = None, **kwargs: Any) -> Any:
        tab, call = self._truefact, partial(method, self, *args, **kwargs)
        given = arguments_of(method, self, *args, **kwargs)
        if given.get("trial") or tab.link._closed:
            return await call()
        await tab.attach_async()
        selector = _selector(self, given)
        paths = None
        if locator := _to_resolve(self, selector):
            try:
                paths = await locator.evaluate_all(_PATHS)
            except Exception:  # The call itself will raise whatever is wrong.
                paths = []
        return await bracket_async(tab.link, _describe(name, given, selector, paths, tab, expect), call)

    return recorded


def _selector(subject: Any, given: dict[str, Any]) -> str:
    return str(given.get("selector") or getattr(subject._impl_obj, "_selector", ""))


def _to_resolve(subject: Any, selector: str) -> Any:
    """A locator for a selector that only Playwright's own engine can read."""
    if not _ENGINE_ONLY.search(selector):
        return None
    return subject if hasattr(subject, "evaluate_all") else subject.locator(selector)


def _describe(
    name: str, given: dict[str, Any], selector: str, paths: list[str] | None, tab: _WrappedTab, expect: Any
) -> Step:
    label = re.sub(r'"[is]\b', '"', selector.replace("internal:", ""))
    if paths is not None:
        selector = paths[0] if len(paths) == 1 else ""
    return step_of(name, given, selector=selector, label=label, tab=tab.id, expect=expect)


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
    tab, call = page._truefact, partial(page.inner_text, selector)
    return call() if tab.link._closed else bracket(tab.link, _reading(tab, selector, expect), call)


async def _extract_async(page: Any, selector: str = "body", *, expect: Any = None) -> Any:
    tab, call = page._truefact, partial(page.inner_text, selector)
    if tab.link._closed:
        return await call()
    await tab.attach_async()
    return await bracket_async(tab.link, _reading(tab, selector, expect), call)


def _reading(tab: _WrappedTab, selector: str, expect: Any) -> Step:
    return Step(name=f"extract {selector}", kind="read", tab=tab.id, expect=expect)
