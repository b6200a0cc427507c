"""The Selenium tests of django-debug-toolbar, from its sdist. They open panels, and none of them writes."""

from pathlib import Path

from bench.apps.install import from_pypi
from bench.corpus.suites.runner.install import from_sdist
from bench.corpus.suites.runner.suite import Command, Suite

# The suite asks for Firefox by name.
_DJANGO_WITH_CHROME = """
from django.core.management import execute_from_command_line
from selenium import webdriver

webdriver.Firefox = lambda options: webdriver.Chrome()
execute_from_command_line()
"""


def install(home: Path) -> None:
    from_sdist(home, "django-debug-toolbar==6.3.0")
    imported = "jinja2", "html5lib", "pygments", "django-csp", "django-template-partials"
    from_pypi(home, "django==5.2.20", "selenium==4.51.0", *imported)


def commands(home: Path) -> list[Command]:
    tests = "tests.test_integration.DebugToolbarLiveTestCase"
    words = home / "venv/bin/python", "-c", _DJANGO_WITH_CHROME, "test", "-v2", tests
    env = {"DJANGO_SELENIUM_TESTS": "true", "DJANGO_SETTINGS_MODULE": "tests.settings"}
    return [Command(words, home / "source", env)]


SUITE = Suite(
    app="django-debug-toolbar",
    install=install,
    commands=commands,
    reads=(r"^POST /__debug__/sql_(select|explain|profile)/",),
)
