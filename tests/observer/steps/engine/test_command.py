import hashlib
from pathlib import Path

from tests.support.commands import truefact

FORM = """<form onsubmit="fetch('/api/join', {method: 'POST', body: '{}'}); return false">
<input required><button id=go>Go</button></form>
<form onsubmit="return false"><button id=dead>Dead</button></form>"""


def test_a_page_that_was_open_already_is_sensed_and_stopping_loses_nothing(start_watch, page, site, tmp_path):
    page.goto(site.page("/form", FORM))
    watch = start_watch("--page", "--screenshots", tmp_path / "pictures")
    page.click("#go")
    watch.write('"Go"')
    page.click("#dead")

    assert watch.stop() == 1
    refused, dead = watch.records("write")
    assert (refused["reason"], dead["reason"]) == ("validation-error", "no-change")
    assert 'click button "Go"' in watch.out
    picture = refused["evidence"]["page"]["screenshot"]
    assert hashlib.sha256(Path(picture["path"]).read_bytes()).hexdigest() == picture["sha256"]


def test_a_corrected_refusal_does_not_fail_the_run(start_watch, page, site, tmp_path):
    watch = start_watch("--page", "--screenshots", tmp_path / "pictures")
    page.goto(site.page("/form", FORM))
    page.click("#go")
    page.fill("input", "Ada")
    page.click("#go")

    assert Path(watch.write("/api/join")["evidence"]["page"]["screenshot"]["path"]).exists()
    assert watch.stop() == 0 and "1 corrected" in watch.out


def test_without_the_flag_no_code_that_runs_in_a_page_is_loaded(start_watch, page, site):
    watch = start_watch(env={"PYTHONPROFILEIMPORTTIME": "1"})
    page.goto(site.page("/form", FORM))

    assert watch.verdicts() == []
    assert "truefact.watch.observer" in watch.err
    assert "truefact.steps" not in watch.err


def test_a_folder_that_cannot_hold_screenshots_is_refused(tmp_path):
    (tmp_path / "file").touch()

    done = truefact("watch", "--page", "--screenshots", tmp_path / "file")

    assert done.returncode == 2 and "cannot keep screenshots" in done.stderr
