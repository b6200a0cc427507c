import json
import os
import signal
import subprocess

import pytest

from fixtures.log_builder import COMMAND, cli, record_run, typescript_log, write
from truefact.log.follow import Replaced, followed_chunks
from truefact.log.keys import write_key_pair
from truefact.log.reader import read_records
from truefact.log.recorder import Recorder
from truefact.log.typed import typed_record
from truefact.log.wording import record_line


@pytest.fixture
def log(tmp_path):
    return tmp_path / "run.jsonl"


@pytest.fixture
def follow(log):
    """Starts `tail`, and gives it with a function that reads up to and including a line with some text."""
    started = []

    def start(*options, path=log):
        process = subprocess.Popen(
            [*COMMAND, "tail", path, *options],
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
        )
        started.append(process)

        def until(text):
            seen = ""
            for line in process.stdout:
                seen += line
                if text in line:
                    return seen
            pytest.fail(f"tail ended before {text!r}: {seen}")

        return process, until

    yield start
    for process in started:
        process.kill()
        process.communicate()


def append(log, data):
    with log.open("ab") as file:
        file.write(data)


def test_the_last_words_are_shown_in_watchs_format(log):
    records = read_records(
        record_run(log, write("/a"), write("/b"), write("/c", 500), write("/c", supersedes=3))
    )
    result = cli("tail", log, "--no-follow", "-n", 2)
    assert result.stdout.splitlines() == [
        record_line(typed_record(records[seq]), colour=False) for seq in (2, 4)
    ]
    assert result.stderr == "run sealed as landed: 3 landed\n"


def test_only_reaches_back_past_other_verdicts(log):
    record_run(log, write("/lost", 500), *[write()] * 20)
    result = cli("tail", log, "--no-follow", "--only", "did-not-land", "--json")
    assert json.loads(result.stdout)["action"] == "POST /lost"


def test_the_typescript_tools_records_are_shown(log):
    result = cli("tail", typescript_log(log), "--no-follow")
    assert [line.split()[1] for line in result.stdout.splitlines()] == [
        "inconclusive",
        "landed",
        "gap",
        "did-not-land",
    ]
    assert "a cut tail would not show" in result.stderr


def test_it_waits_for_the_log_follows_it_and_takes_back_a_superseded_failure(log, follow):
    process, until = follow("--only", "did-not-land")
    until("waiting for")
    recorder = Recorder(log)
    recorder.begin("watch")
    recorder.append(write("/fine"))
    failed = recorder.append(write("/flaky", 500))
    assert "/fine" not in until("/flaky")
    recorder.append(write("/flaky", supersedes=failed.seq))
    recorder.seal()
    assert "replaces the earlier verdict" in until("run sealed as landed")
    process.send_signal(signal.SIGINT)
    assert process.wait() == 0


def test_half_lines_and_a_replaced_file_raise_no_alarm_and_a_break_does(log, follow):
    whole = record_run(log, write("/one"), write("/two"), write("/three"), seal=False).read_bytes()
    in_two, in_three = (whole.index(path) for path in (b"/two", b"/three"))
    log.write_bytes(whole[:in_two])
    process, until = follow()
    seen = until("following")
    append(log, whole[in_two:in_three])
    seen += until("/two")
    record_run(log, write("/four"))
    seen += until("run sealed")
    assert "was replaced" not in seen

    copy = log.with_name("copy")
    copy.write_bytes(log.read_bytes())
    os.replace(record_run(copy, write("/five")), log)
    seen += until("following")
    os.replace(record_run(copy, write("/six")), log)
    seen += until("/six")
    assert [seen.count(f" /{path} ") for path in ("one", "two", "three", "four", "five", "six")] == [
        1,
        1,
        0,
        1,
        1,
        1,
    ]
    assert "BROKEN" not in seen

    append(log, whole.splitlines(keepends=True)[2])
    assert "line 4 does not follow" in until("CHAIN BROKEN")
    process.send_signal(signal.SIGINT)
    assert process.wait() == 1


def test_a_file_written_over_in_place_is_noticed_even_when_it_grew(log):
    chunks = followed_chunks(str(record_run(log, write())), on_idle=pytest.fail)
    next(chunks)
    log.write_bytes(record_run(log.with_name("other"), write(), write()).read_bytes())
    with pytest.raises(Replaced):
        next(chunks)


def test_a_whole_last_record_is_not_kept_waiting_for_its_newline(log):
    whole = record_run(log, write()).read_bytes()
    log.write_bytes(whole.rstrip())
    chunks = followed_chunks(str(log), on_idle=pytest.fail)
    assert next(chunks) + next(chunks) == whole
    record_run(log, write())
    assert next(chunks) == log.read_bytes()[len(whole) :]


def test_a_stretch_of_bad_lines_is_shouted_about_once(log):
    write_key_pair(f"{log}.key")
    result = cli("tail", record_run(log, write(), write()), "--no-follow", "--pubkey", f"{log}.key.pub")
    assert (result.exit_code, result.stderr.count("CHAIN BROKEN")) == (1, 1)


def test_a_folders_logs_are_followed_as_they_appear_and_each_line_names_its_own(follow, tmp_path):
    record_run(tmp_path / "old.jsonl", write("/earlier"))
    _, until = follow(path=tmp_path)
    assert "/earlier" in until("following 1 log")
    (tmp_path / "deep").mkdir()
    record_run(tmp_path / "deep" / "new.jsonl", write("/fresh", 500))
    assert until("/fresh").splitlines()[-1].startswith(os.path.join("deep", "new.jsonl"))
    record_run(tmp_path / "old.jsonl", write("/later"))

    assert "/earlier" not in until("/later")


def test_a_folders_last_verdicts_are_in_the_order_of_time(tmp_path):
    record_run(tmp_path / "a.jsonl", write("/first", at=1), write("/third", at=3))
    record_run(tmp_path / "b.jsonl", write("/second", at=2))
    shown = map(json.loads, cli("tail", tmp_path, "--no-follow", "--json", "-n", "2").stdout.splitlines())

    assert [(each["log"], each["action"]) for each in shown] == [
        ("b.jsonl", "POST /second"),
        ("a.jsonl", "POST /third"),
    ]
