"""Real applications with ground truth, one to a package. A package has:

- `install(home)`, which leaves the app's first data in `home / "seed"`.
- `start(app)`, which starts its servers on a copy of that data.
- `sign_in(app, page)`, if it has users: leaves the tab signed in as one who may change things.
- `stored(app)`, if its store is not SQLite or plain files under `app.data`: all that the store holds.
- `drive(app, page)`, if it has scripted cases.
- `PAGES`, the paths that the explorer starts from, and `AVOID`, a pattern of what it must not press.
- `STAYS_LOCKED`, if it keeps SQLite's write lock after an error. Its store is then never made to refuse.
"""

from importlib import import_module
from pathlib import Path
from types import ModuleType

# Read as text, since importing one needs Playwright.
_SOURCES = {
    file.parent.name.replace("_", "-"): file.read_text(encoding="utf-8")
    for file in sorted(Path(__file__).parent.glob("*/__init__.py"))
}
APPS = tuple(_SOURCES)
SCRIPTED_APPS = tuple(name for name, source in _SOURCES.items() if "\ndef drive(" in source)


def load(name: str) -> ModuleType:
    return import_module(f"{__name__}.{name.replace('-', '_')}")
