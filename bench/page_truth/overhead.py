"""The time that a bracket adds to a step, on a page of 2,000 elements."""

import time
from statistics import median

from playwright.sync_api import Page

from fixtures.ladder.rung import Rung, button
from fixtures.ladder.site import Ladder

_STEPS = 21
_ROWS = "".join(f"<tr><td>Item {n}<td><a href=#{n}>Details</a><td>{n}.00" for n in range(400))
_REST = f"<input id=note><p>Saved <b id=n>0</b></p><table>{_ROWS}</table>"
_KINDS = {
    "a click that writes": ("await post('save'); $('n').textContent++", lambda page, n: page.click("#go")),
    "a client-only click": ("$('n').textContent++", lambda page, n: page.click("#go")),
    "a fill": ("", lambda page, n: page.fill("#note", f"note {n}")),
}


def measure(tr, page: Page, ladder: Ladder) -> dict[str, tuple[float, float]]:
    """For each kind of step, the milliseconds spent outside the action: the median, and the first time."""
    figures = {}
    for kind, (script, action) in _KINDS.items():
        page.goto(ladder.visit(Rung(kind, "speed", button(script, more=_REST), "")))
        assert page.locator("*").count() >= 2000
        added = []
        for number in range(_STEPS):
            began = time.perf_counter()
            with tr.step(kind) as step:
                acting = time.perf_counter()
                action(page, number)
                acted = time.perf_counter()
            added.append(1000 * (time.perf_counter() - acted + acting - began))
            assert step.verdict == "landed", step.why
        figures[kind] = median(added), added[0]
    return figures
