"""The Playwright tests of uMap, a map editor, from its wheel."""

import ast
import re
from pathlib import Path

from bench.apps.harness import free_port
from bench.apps.install import from_pypi, system_packages
from bench.corpus.suites.runner.suite import Command, Refused, Suite

# The modules that write, less `websocket_sync`, which needs Redis.
_MODULES = (
    "anonymous_owned_map",
    "optimistic_merge",
    "owned_map",
    "team",
    "star",
    "dashboard",
    "save",
    "basics",
    "edit_datalayer",
    "edit_map",
    "layer_inheritance",
    "tableeditor",
    "heatmap",
    "draw_polygon",
    "draw_polyline",
    "fields",
    "filters",
)
_SENDS = re.compile(r"expect_response|expect_navigation|save_and_get_json|'Save'\)\.click")


def install(home: Path) -> None:
    system_packages("postgresql", "postgresql-postgis")
    from_pypi(home, "umap-project[sync,test]==3.7.3", "django==5.2.20", "playwright==1.66.1")


def commands(home: Path) -> list[Command]:
    folder = next(home.glob("venv/lib/*/site-packages/umap/tests"))
    tests = [test for name in _MODULES for test in _sending_tests(folder / f"integration/test_{name}.py")]
    env = {
        "DJANGO_SETTINGS_MODULE": "umap.tests.settings",
        "DJANGO_ALLOW_ASYNC_UNSAFE": 1,
        "UMAP_SETTINGS": folder / "settings.py",
        "DATABASE_URL": "postgis:///postgres",
        "PGPORT": free_port(),
        "PLAYWRIGHT_TIMEOUT": 60_000,
    }
    # pg_virtualenv makes a throwaway PostgreSQL, and removes it only if pytest is stopped before it is.
    database = "pg_virtualenv", "-t", "timeout", "--foreground", "--signal=INT", "--kill-after=60", 1100
    return [Command([*database, home / "venv/bin/pytest", "-v", "--tb=short", *tests], folder, env)]


def _sending_tests(module: Path) -> list[str]:
    """Most tests edit a map and never save it."""
    functions = [node for node in ast.parse(module.read_text()).body if isinstance(node, ast.FunctionDef)]
    sending = [one for one in functions if one.name.startswith("test_") and _SENDS.search(ast.unparse(one))]
    return [f"{module}::{test.name}" for test in sending]


SUITE = Suite(
    app="umap",
    install=install,
    commands=commands,
    negative={
        "test_email_sending_error_are_caught": Refused("/send-edit-link/"),
        "test_should_display_alert_on_conflict": Refused("/datalayer/update/", nth=(1,)),
    },
    sign_ins=(r"^POST \S*/login/",),
)
