"""One driver for any app in bench/apps. It knows nothing of the app, and takes the truth from its store."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

from bench.apps import APPS, load
from bench.apps.browser import chromium
from bench.apps.harness import running
from bench.corpus.explorer.storage import stored_under
from bench.corpus.explorer.truth import Action, cases_of
from bench.corpus.explorer.user import Place, User
from bench.corpus.explorer.walk import Walk
from bench.corpus.store import Source

NAMES = APPS
_SECONDS, _MOST_SAVES = 270, 70
_MOST_LOADS, _LOADS_OF_A_PAGE = 16, 2


def record(name: str, source: Source) -> None:
    with walking(name, source) as walk:
        walk.run(_SECONDS, _MOST_SAVES)
    cases, unclear = cases_of(name, worth_keeping(walk.user.actions))
    source.cases += cases
    source.left_out += unclear


@contextmanager
def walking(name: str, source: Source) -> Iterator[Walk]:
    """The app on fresh data, in a recorded browser that is signed in."""
    module = load(name)
    with chromium() as port, source.recording(port), running(name, port) as app:
        if hasattr(module, "sign_in"):
            module.sign_in(app, app.page)

        def stored() -> bytes:
            return module.stored(app) if hasattr(module, "stored") else stored_under(app.data)

        user = User(app.page, app.url, stored, seed=name, avoid=getattr(module, "AVOID", ""))
        urls = [app.url + path for path in getattr(module, "PAGES", ("/",))]
        if app.page.url.startswith(app.url):  # where signing in led
            urls.append(app.page.url)
        starts = [Place(url) for url in dict.fromkeys(urls)]
        yield Walk(user, app.data, starts, may_refuse=not getattr(module, "STAYS_LOCKED", False))


def worth_keeping(actions: list[Action]) -> list[Action]:
    """Without the steps that sent nothing, and with only the first few of the many page loads."""
    kept, loads = [], Counter[str]()
    for action in actions:
        writes = action.changed or any(sent.may_write for sent in action.window.sent)
        if action.kind == "load" and not action.changed:
            if loads[action.page] >= _LOADS_OF_A_PAGE or loads.total() >= _MOST_LOADS:
                continue
            loads[action.page] += 1
        if writes or action.kind not in ("prepare", "delete"):  # A delete button may only ask.
            kept.append(action)
    return kept
