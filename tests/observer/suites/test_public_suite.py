"""A team's first day, on django-enum's own browser tests. No test is edited."""

import shutil
import subprocess
import tomllib

import pytest

from bench.corpus.suites import django_enum
from bench.corpus.suites.runner.drivers import link_for_playwright
from bench.corpus.suites.runner.install import installed
from fixtures.adapters.environments import python_of

NEGATIVE = "tests/test_admin.py::TestBug53AdminBehavior::test_500_error"
CHOSEN = "TestBug53AdminBehavior or TestNullableStrAdminBehavior"
# The tests look at the database straight after each save, and so see neither.
FAULTS = """
from django.http import HttpResponseServerError


class CrashesAfterDeleting(admin.ModelAdmin):
    def response_delete(self, request, *_):
        return HttpResponseServerError("Internal Server Error")


class LosesAField(admin.ModelAdmin):
    old = None

    def save_model(self, request, obj, form, change):
        self.old = form.initial.get("required")
        obj.save()

    def get_object(self, request, object_id, from_field=None):
        if self.old and request.method == "GET":
            self.model.objects.update(required=self.old)
        return super().get_object(request, object_id, from_field)


admin.site.unregister([Bug53Tester, NullableStrFormTester])
admin.site.register(Bug53Tester, CrashesAfterDeleting)
admin.site.register(NullableStrFormTester, LosesAField)
"""


@pytest.mark.framework
def test_from_a_report_to_a_green_gate_that_catches_a_500_and_a_lost_field(stage, tmp_path):
    python = python_of("django-enum")
    project = shutil.copytree(installed("django-enum", django_enum.install) / "source", tmp_path / "project")
    link_for_playwright(python.with_name("playwright"), tmp_path / "browsers", stage["CHROME"])
    environment = stage | {
        "PLAYWRIGHT_BROWSERS_PATH": str(tmp_path / "browsers"),
        "PYTHONDONTWRITEBYTECODE": "",
    }
    del environment["PYTEST_DISABLE_PLUGIN_AUTOLOAD"]

    def suite(*options):
        command = [python, "-m", "pytest", "--no-cov", "tests/test_admin.py", "-k", CHOSEN, *options]
        ran = subprocess.run(command, cwd=project, env=environment, capture_output=True, text=True)
        print(ran.stdout, ran.stderr)
        return ran.returncode, ran.stdout

    status, said = suite("--truefact-report", "--truefact-jsonl=logs")
    assert status == 0 and f"1 test would have failed:\n  {NEGATIVE}\n" in said

    known = "--truefact-baseline=known.toml"
    assert suite(known, "--truefact-update-baseline")[0] == 0
    failures = tomllib.loads((project / "known.toml").read_text())["failures"]
    assert failures == {NEGATIVE: ["POST /admin/tests_djenum/bug53tester/add/ 500"]}
    # These forms hold only short values, such as "str1", whose loss is inconclusive.
    assert suite(known, "--truefact-strict")[0] == 0

    with (project / "tests/djenum/admin.py").open("a") as app:
        app.write(FAULTS)
    status, said = suite(known, "--truefact-strict")
    assert status == 1 and "2 failed, 1 passed" in said and "AssertionError" not in said
    assert "HTTP 500" in said and "`required` came back with its old value" in said
