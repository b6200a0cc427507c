"""Real applications with ground truth. Each package here has `install(home)` and `drive(app, page)`."""

from importlib import import_module
from types import ModuleType

# The rules were written with these in view.
DESIGN_APPS = ("django-admin", "drf", "trac", "strawberry", "gitea", "dokuwiki", "tiddlywiki", "nextjs")
# Each of these was scored once before any rule was adapted to it.
ADDED_APPS = ("wordpress", "mediawiki", "redmine", "roundup", "flask-admin", "jupyter", "wagtail", "adminer")
APPS = DESIGN_APPS + ADDED_APPS


def load(name: str) -> ModuleType:
    return import_module(f"{__name__}.{name.replace('-', '_')}")
