"""The Selenium tests of django-nested-admin, from its wheel."""

from pathlib import Path

from bench.apps.install import from_pypi
from bench.corpus.suites.runner.suite import Command, Refused, Suite

# Those that save, less `nested_polymorphic`, whose tests fail here. The tabular twin of the last
# would only repeat it.
_TESTS = (
    "three_deep/tests.py",
    "nested_delete_validationerrors/tests.py",
    "mixed_permissions_min_num_bug/tests.py",
    "identical_prefixes/tests.py",
    "gfk/tests.py",
    "two_deep/tests.py::TestSortablesWithExtra",
    "two_deep/tests.py::TestStackedInlineAdmin",
)


def install(home: Path) -> None:
    django = "django==5.2.20", "django-nested-admin==4.1.6", "django-polymorphic==4.11.7", "pillow==13.0.0"
    tools = "pytest==9.2.0", "pytest-django==4.14.0", "django-selenosis==2.1.2", "selenium==4.51.0"
    from_pypi(home, *django, *tools, "dj-database-url==3.2.0")


def commands(home: Path) -> list[Command]:
    tests = next(home.glob("venv/lib/*/site-packages/nested_admin/tests"))
    options = "-v --tb=short -p corpus_long_waits --selenosis-driver=chrome-headless"
    env = {"DJANGO_SETTINGS_MODULE": "nested_admin.tests.settings"}
    return [Command([home / "venv/bin/pytest", *options.split(), *_TESTS], tests, env, timeout_s=1000)]


SUITE = Suite(
    app="django-nested-admin",
    install=install,
    commands=commands,
    negative={
        "test_validationerror_on_empty_extra_parent_form": Refused("^POST"),
        "test_drag_item_create_invalid_new_item": Refused("^POST", nth=(0,)),
    },
)
