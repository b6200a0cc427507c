"""Which tab a Playwright page is, and on which port its browser listens. Playwright tells neither."""

from typing import Any

from truefact.base.errors import TrueFactError
from truefact.chrome.processes import PIPE_ADVICE, debuggable_browsers, local_browser

_GIVE_ENDPOINT = "Pass its endpoint as port= or cdp_url=."


def find_place(page: Any, *, with_port: bool) -> tuple[str, int | None]:
    def ask(cdp: Any, method: str) -> Any:
        try:
            return cdp.send(method)
        finally:
            cdp.detach()

    browser = _browser_of(page, needed=with_port)
    tab = ask(page.context.new_cdp_session(page), "Target.getTargetInfo")["targetInfo"]["targetId"]
    if not with_port:
        return tab, None
    return tab, _port_of(ask(browser.new_browser_cdp_session(), "SystemInfo.getProcessInfo"))


async def find_place_async(page: Any, *, with_port: bool) -> tuple[str, int | None]:
    async def ask(cdp: Any, method: str) -> Any:
        try:
            return await cdp.send(method)
        finally:
            await cdp.detach()

    browser = _browser_of(page, needed=with_port)
    tab = (await ask(await page.context.new_cdp_session(page), "Target.getTargetInfo"))["targetInfo"][
        "targetId"
    ]
    if not with_port:
        return tab, None
    return tab, _port_of(await ask(await browser.new_browser_cdp_session(), "SystemInfo.getProcessInfo"))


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
