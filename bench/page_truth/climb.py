"""Taking one rung of the ladder, in each of the ways in which a step reaches TrueFact."""

from contextlib import suppress

from msgspec import Struct
from playwright.sync_api import Error, Page

from fixtures.ladder.rung import Rung
from fixtures.ladder.site import Ladder

WAYS = {
    "act": "tr.act performs the action",
    "declared": "Playwright acts without checking first, and the step names its target, as with serve",
    "blind": "the same, and the step is told nothing",
}
_METHODS = {"selectOption": "select_option"}


class Result(Struct, frozen=True):
    name: str
    group: str
    landed: bool
    verdict: str
    reason: str
    why: str


def climb(tr, page: Page, ladder: Ladder, rung: Rung, way: str) -> Result:
    """The step begins the moment the page has loaded, which leaves the least time to learn its habits."""
    url = ladder.visit(rung)
    page.goto(url)
    if way == "act":
        for action in rung.actions:
            outcome = tr.act(action, expect=rung.expect)
    else:
        declared = rung.actions[-1] if way == "declared" else None
        with tr.step(rung.name, expect=rung.expect, action=declared) as outcome:
            for action in rung.actions:
                _force(page, **action)
    page.evaluate("async () => { if (globalThis.kept?.()) await post('save') }")
    for popup in page.context.pages:
        if popup.opener():
            popup.close()
    return Result(rung.name, rung.group, ladder.has_stored(url), outcome.verdict, outcome.reason, outcome.why)


def _force(page: Page, selector: str, method: str, arguments: list[str]) -> None:
    """As an agent does: it clicks where the target is, whatever lies there."""
    frame = next((frame for frame in page.frames if frame.locator(selector).count()), None)
    if frame:
        perform = getattr(frame.locator(selector), _METHODS.get(method, method))
        with suppress(Error):
            perform(*arguments, timeout=10_000, **({} if method == "press" else {"force": True}))
