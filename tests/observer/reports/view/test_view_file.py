import base64
import hashlib
import os
import stat
import sys
from pathlib import Path

import pytest

from fixtures.log_builder import cli, cli_process, record_run, step, write
from truefact.base.environment import KEY_VARIABLE
from truefact.log.records import Digest
from truefact.reports.view import content
from truefact_rules.base.verdict import Reason

PNG = b"\x89PNG\r\n\x1a\n-a-picture"


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_the_page_is_written_beside_the_log_and_opened_without_the_signing_key():
    Path("browser.py").write_text(
        f"import os, sys\nprint('opened', sys.argv[1], os.environ.get({KEY_VARIABLE!r}))"
    )
    record_run("run.jsonl", write())
    environment = {**os.environ, "BROWSER": f"{sys.executable} browser.py %s", KEY_VARIABLE: "secret"}
    page = Path("run.jsonl.html").resolve()
    assert (
        f"opened {page.as_uri()} None" in cli_process("view", "run.jsonl", env=environment, text=True).stdout
    )
    assert stat.S_IMODE(page.stat().st_mode) == 0o600
    assert (
        cli_process("view", "run.jsonl", "--out", "bug.html", env=environment, text=True).stdout
        == "bug.html\n"
    )


@pytest.mark.parametrize("out", ["run.jsonl", "no/such/folder.html", "."])
def test_a_bad_out_path_is_refused_and_the_log_is_untouched(out):
    assert cli("view", record_run("run.jsonl", write()), "--out", out).exit_code == 2
    assert cli("verify", "run.jsonl").exit_code == 0


def test_a_log_too_long_for_a_page_is_refused(monkeypatch):
    monkeypatch.setattr(content, "MAX_STEPS", 2)
    result = cli("view", record_run("run.jsonl", *[write()] * 3), "--out", "page.html")
    assert (result.exit_code, Path("page.html").exists()) == (2, False)
    assert "at line 4" in result.stderr


@pytest.mark.parametrize(
    ("path", "data", "hashed", "embedded"),
    [
        ("shots/1.png", PNG, PNG, True),
        ("/on/another/machine/shots/1.png", PNG, PNG, True),
        ("shots/1.png", PNG + b"retouched", PNG, False),
        ("shots/1.png", b"a private note", b"a private note", False),
        ("shots", PNG, PNG, False),
    ],
)
def test_a_screenshot_is_embedded_only_if_it_is_the_image_that_was_logged(path, data, hashed, embedded):
    Path("logs/shots").mkdir(parents=True)
    Path("logs/shots/1.png").write_bytes(data)
    screenshot = {"path": path, "sha256": Digest(hashlib.sha256(hashed).hexdigest())}
    record_run("logs/run.jsonl", step("click", Reason.PAGE_CHANGED, page={"screenshot": screenshot}))
    assert (base64.b64encode(data).decode() in cli("view", "logs/run.jsonl", "--out", "-").stdout) == embedded
