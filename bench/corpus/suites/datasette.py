"""The Playwright tests of Datasette, from its sdist. Its dialogs write through a JSON API."""

from pathlib import Path

from bench.apps.install import from_pypi
from bench.corpus.suites.runner.install import from_sdist
from bench.corpus.suites.runner.suite import Command, Suite


def install(home: Path) -> None:
    from_sdist(home, "datasette==1.0a41")
    from_pypi(home, "datasette==1.0a41", "playwright==1.66.1", "pytest-playwright==0.10.0")


def commands(home: Path) -> list[Command]:
    return [Command([home / "venv/bin/pytest", "-v", "tests/test_playwright.py"], home / "source")]


SUITE = Suite(
    app="datasette",
    install=install,
    commands=commands,
    reads=(r"^POST \S*/-/count\?",),
)
