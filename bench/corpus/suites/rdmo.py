"""The Playwright tests of RDMO, a tool for data management plans, from its sdist."""

from pathlib import Path

from bench.apps.install import from_pypi
from bench.corpus.suites.runner.install import from_sdist
from bench.corpus.suites.runner.suite import Command, Suite

# Those that write, and one that only filters. Each test loads all fixtures anew, which takes long.
_TESTS = (
    "test_frontend_management_catalog_copy.py",
    "test_frontend_import_options.py",
    "test_frontend_import_questions.py",
    "test_frontend_management_elements.py::test_management_navigation_filters",
    "test_frontend_management_elements.py::test_management_create_model",
    "test_frontend_management_elements.py::test_management_edit_model",
)


def install(home: Path) -> None:
    from_sdist(home, "rdmo==2.5.2")
    tools = "pytest==9.2.0", "pytest-django==4.14.0", "pytest-playwright==0.10.0", "playwright==1.66.1"
    from_pypi(home, "rdmo[allauth,openapi]==2.5.2", "django==5.2.20", *tools)


def commands(home: Path) -> list[Command]:
    options = "-v --tb=short -p corpus_long_waits -m e2e --nomigrations"
    tests = [f"rdmo/management/tests/e2e/{name}" for name in _TESTS]
    # Most tests run twice, for one site and for several, and do the same in both.
    words = home / "venv/bin/pytest", *options.split(), "-k", "not page_single", *tests
    return [Command(words, home / "source", timeout_s=1200)]


SUITE = Suite(
    app="rdmo",
    install=install,
    commands=commands,
    # It only previews an import, though it keeps the file for a while.
    unscored=("/management/upload/",),
)
