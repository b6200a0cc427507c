"""The Selenium tests of Django's admin, from its sdist."""

from pathlib import Path

from bench.apps.install import from_pypi
from bench.corpus.suites.runner.install import from_sdist
from bench.corpus.suites.runner.suite import Command, Refused, Suite

_PACKAGES = "admin_changelist", "admin_inlines", "admin_views"


def install(home: Path) -> None:
    from_sdist(home, "django==5.2.20")
    from_pypi(home, "django==5.2.20", "selenium==4.51.0", "pillow==12.0.0")


def commands(home: Path, packages: tuple[str, ...] = _PACKAGES) -> list[Command]:
    runner = home / "venv/bin/python", "runtests.py", "--selenium=chrome", "--headless", "--parallel=1", "-v2"
    return [Command([*runner, package], home / "source/tests") for package in packages]


SUITE = Suite(
    app="django-selenium",
    install=install,
    commands=commands,
    negative={
        r"test_delete_invalid_(stacked|tabular)_inlines$": Refused("/holder4/add/", nth=(0,)),
        r"test_inline_formset_error(_input_border)?$": Refused("/holder5/add/"),
    },
    sign_ins=(r"^POST \S*/login/",),
)
