"""Real applications with ground truth. Each package here has `install(home)` and `drive(app, page)`."""

import re
from importlib import import_module
from pathlib import Path
from types import ModuleType

# The rules were written with these in view.
DESIGN_APPS = ("django-admin", "drf", "trac", "strawberry", "gitea", "dokuwiki", "tiddlywiki", "nextjs")
# Each of these was scored once before any rule was adapted to it.
ADDED_APPS = ("wordpress", "mediawiki", "redmine", "roundup", "flask-admin", "jupyter", "wagtail", "adminer")
APPS = DESIGN_APPS + ADDED_APPS
# These answer in protocols of their own, and the general readers were written with them in view.
OWN_PROTOCOL_APPS = ("oscar", "gradio", "roundcube")
# A batch that is not listed here can be recorded but not scored, so that its first sight stays a first sight.
SCORED_BATCHES: tuple[int, ...] = (1, 2)


def _batches() -> dict[int, tuple[str, ...]]:
    """The packages that say `BATCH = n`. Read as text, since importing one needs Playwright."""
    batches: dict[int, tuple[str, ...]] = {}
    for source in sorted(Path(__file__).parent.glob("*/__init__.py")):
        if found := re.search(r"^BATCH = (\d+)\b", source.read_text(encoding="utf-8"), re.M):
            number = int(found[1])
            batches[number] = (*batches.get(number, ()), source.parent.name.replace("_", "-"))
    return dict(sorted(batches.items()))


BATCHES = _batches()
GROUPS = {
    "Design apps": DESIGN_APPS,
    "Added apps": ADDED_APPS,
    "Own-protocol apps": OWN_PROTOCOL_APPS,
    **{f"Batch {number}": apps for number, apps in BATCHES.items() if number in SCORED_BATCHES},
}
SCORED_APPS = tuple(app for group in GROUPS.values() for app in group)
HELD_OUT_APPS = tuple(app for batch in BATCHES.values() for app in batch if app not in SCORED_APPS)


def load(name: str) -> ModuleType:
    return import_module(f"{__name__}.{name.replace('-', '_')}")
