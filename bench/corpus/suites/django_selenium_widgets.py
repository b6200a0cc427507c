"""The Selenium tests of Django's widgets. They are slow, so they are a source of their own."""

from functools import partial

from msgspec.structs import replace

from bench.corpus.suites import django_selenium
from bench.corpus.suites.runner.suite import Refused

SUITE = replace(
    django_selenium.SUITE,
    commands=partial(django_selenium.commands, packages=("admin_widgets", "forms_tests")),
    negative={r"test_clearablefileinput_widget_(invalid_file|preserve_clear_checkbox)$": Refused("/change/")},
)
