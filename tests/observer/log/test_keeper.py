"""A log that is deleted, moved or rotated while it is written."""

import gzip
import shutil

import pytest

from fixtures.log_builder import cli, record_run, write
from truefact.log.keys import write_key_pair
from truefact.log.reader import read_records
from truefact.log.recorder import Recorder


@pytest.fixture
def log(tmp_path):
    return tmp_path / "logs" / "run.jsonl"


@pytest.fixture
def run_with(log, tmp_path):
    """A signed run, with something done to its log between /b and /c. Gives the recorder."""
    log.parent.mkdir()
    write_key_pair(key := str(tmp_path / "key"))

    def run(meddle):
        recorder = Recorder(log, signing_key=key)
        recorder.begin("watch")
        recorder.append(write("/a", 500))
        meddle(lambda: recorder.append(write("/b", 500)))
        failed = recorder.append(write("/c", 500))
        recorder.append(write("/d", supersedes=failed.seq))
        recorder.seal()
        recorder.close()
        assert cli("verify", recorder.path, "--head", recorder.head).exit_code == 0
        return recorder

    return run


def actions(log):
    return "".join(each["action"][-1] for each in read_records(log) if each["kind"] == "write")


@pytest.mark.parametrize("harm", [lambda log: log.unlink(), lambda log: shutil.rmtree(log.parent)])
def test_a_deleted_log_is_written_again_with_its_earlier_runs(log, run_with, harm):
    record_run(log, write("/0"))
    recorder = run_with(lambda write_b: (write_b(), harm(log)))

    assert (actions(log), recorder.lost) == ("0abcd", 0)


def test_a_file_put_in_the_logs_place_is_left_alone(log, run_with):
    recorder = run_with(lambda write_b: (write_b(), log.unlink(), log.write_text("mine")))

    assert (log.read_text(), actions(recorder.path), recorder.lost) == ("mine", "abcd", 0)


def test_a_moved_log_is_followed_and_named(log, run_with):
    moved = log.with_name("old.jsonl")
    recorder = run_with(lambda write_b: (write_b(), log.rename(moved)))

    assert (recorder.path, actions(moved), log.exists()) == (str(moved), "abcd", False)


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_copy_and_truncate_loses_nothing_not_even_a_record_between_the_two(log, run_with, pack):
    copy = log.with_name("run.jsonl.1")
    recorder = run_with(
        lambda write_b: (copy.write_bytes(pack(log.read_bytes())), write_b(), log.write_text(""))
    )

    assert (actions(copy), actions(log), recorder.lost) == ("a", "bcd", 0)
    _, gap, _, third, fourth, _ = read_records(log)
    assert (gap["reason"], fourth["supersedes"]) == ("log-rotated", third["seq"])


def test_a_second_rotation_takes_the_later_copy_though_it_is_the_shorter(log, run_with):
    def rotate(name):
        log.with_name(name).write_bytes(log.read_bytes())
        log.write_text("")

    record_run(log, write("/0"), write("/1"))
    recorder = run_with(lambda write_b: (rotate("first"), write_b(), rotate("second")))

    held = [actions(log.with_name(name)) for name in ("first", "second", log.name)]
    assert (held, recorder.lost) == (["01a", "b", "cd"], 0)


def test_move_and_create_goes_on_in_the_new_file(log, run_with):
    moved = log.with_name("run.jsonl.1")
    recorder = run_with(lambda write_b: (write_b(), log.rename(moved), log.touch()))

    assert (actions(moved), actions(log), recorder.lost) == ("ab", "cd", 0)


def test_an_emptied_log_gets_this_run_back_and_earlier_runs_count_as_lost(log, run_with):
    record_run(log, write("/0"))
    recorder = run_with(lambda write_b: (write_b(), log.write_text("")))

    assert (actions(log), recorder.lost) == ("abcd", 3)
    assert "emptied" in recorder.write_error
