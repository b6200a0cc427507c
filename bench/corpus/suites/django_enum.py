"""The Playwright tests of django-enum, from its sdist. They add, change and delete rows in Django's admin."""

from pathlib import Path

from bench.apps.install import from_pypi
from bench.corpus.suites.runner.install import from_sdist
from bench.corpus.suites.runner.suite import Command, Refused, Suite


def install(home: Path) -> None:
    from_sdist(home, "django-enum==2.5.0")
    plugins = "pytest-cov", "pytest-django", "pytest-env", "pytest-playwright==0.10.0"
    imported = "beautifulsoup4", "django-test-migrations", "python-dateutil"
    from_pypi(home, "django-enum==2.5.0", "django==5.2.20", "playwright==1.66.1", *plugins, *imported)


def commands(home: Path) -> list[Command]:
    words = home / "venv/bin/python", "-m", "pytest", "-v", "--no-cov", "-m", "ui", "tests/test_admin.py"
    return [Command(words, home / "source")]


SUITE = Suite(
    app="django-enum",
    install=install,
    commands=commands,
    negative={"test_500_error$": Refused("/add/")},
    sign_ins=("^POST /admin/login/",),
)
