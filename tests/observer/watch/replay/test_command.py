import json
import os
import subprocess
import sys

from click.testing import CliRunner

from tests.observer.watch.replay.captures import REFUSAL, entry, har
from truefact.cli.main import truefact

REFUSED = har(entry("POST", "/api/orders?token=hunter2hunter2", text=REFUSAL, asks={"Cookie": "id=crumbs"}))


def run(*arguments):
    return CliRunner().invoke(truefact, [str(argument) for argument in arguments])


def test_it_writes_an_ordinary_signed_log(replay):
    run("keygen", "key")
    replayed = replay(REFUSED, "--signing-key", "key", "--actor", "agent=shopper")
    opening = replayed.records[0]
    assert [record["kind"] for record in replayed.records] == ["run", "write", "seal"]
    assert (opening["source"], opening["actor"]) == ("replay", {"agent": "shopper"})
    assert opening["settings"]["capture"] == {"name": "capture", "format": "har"}
    assert run("verify", replayed.log, "--pubkey", "key.pub").exit_code == 0
    assert (replayed.status, run("assert", replayed.log).exit_code) == (1, 1)


def test_the_servers_message_is_shown_and_stored_unless_declined(replay):
    replayed = replay(REFUSED)
    assert "Out of stock" in replayed.out
    assert not any(secret in replayed.log.read_text() for secret in ("hunter2", "crumbs"))
    assert "Out of stock" in replayed.log.read_text()
    assert "Out of stock" not in replay(REFUSED, "--no-keep-messages").log.read_text()


def test_no_body_errors_leaves_it_to_the_status(replay):
    replayed = replay(REFUSED, "--no-body-errors")
    assert (replayed.status, replayed.reasons) == (0, ["accepted"])


def test_the_users_rules_apply(replay, tmp_path):
    (tmp_path / "truefact.toml").write_text('[[rule]]\nurl = "*/api/orders*"\nignore = true\n')
    replayed = replay(REFUSED, "--show-excluded")
    assert (replayed.status, replayed.writes) == (0, [])
    assert "excluded      POST   /api/orders" in replayed.out


def test_a_capture_without_writes_fails_only_under_strict(replay):
    assert "No writes seen" in replay(har()).out
    assert (replay(har()).status, replay(har(), "--strict").status) == (0, 1)


def test_json_prints_the_logs_records_and_nothing_else(replay):
    replayed = replay(REFUSED, "--json")
    assert [json.loads(line) for line in replayed.out.splitlines()] == replayed.records


def test_a_captures_text_cannot_drive_the_terminal(replay):
    hostile = entry("POST\x1b[2J", "/a\x1b]0;x\x07", 400, text='{"error": "\\u001b[31m"}')
    replayed = replay(har(hostile))
    assert replayed.reasons == ["rejected"]
    assert "\x1b" not in replayed.out + replayed.err


def test_the_capture_is_not_harmed_by_being_named_as_the_log(tmp_path):
    capture = tmp_path / "shop.har"
    capture.write_text(json.dumps(REFUSED))
    assert run("replay", capture, "--jsonl", capture).exit_code == 2
    assert json.loads(capture.read_text()) == REFUSED


def test_a_piped_capture_and_a_reader_that_has_gone_still_give_a_sealed_log(tmp_path):
    gone, stdout = os.pipe()
    os.close(gone)
    command = [sys.executable, "-m", "truefact", "replay", "/dev/stdin", "--jsonl", "run.jsonl"]
    done = subprocess.run(
        command, input=json.dumps(REFUSED).encode(), stdout=stdout, stderr=subprocess.PIPE, cwd=tmp_path
    )
    os.close(stdout)
    assert done.returncode == 1
    assert done.stderr.startswith(b"Sealed")
