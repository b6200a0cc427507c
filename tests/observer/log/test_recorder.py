import base64
import errno
import hashlib
import json
import os
import stat
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
import rfc8785

from fixtures.log_builder import chain_by_hand, cli, record_run, typescript_log, write
from truefact.base.errors import TrueFactError
from truefact.log import file as log_file
from truefact.log.keys import load_public_key, write_key_pair
from truefact.log.reader import read_records
from truefact.log.recorder import Recorder


@pytest.fixture
def log(tmp_path):
    return tmp_path / "run.jsonl"


def kinds(log):
    return [
        record.get("reason") if record["kind"] == "gap" else record["kind"] for record in read_records(log)
    ]


def test_the_chain_and_signatures_hold_for_a_reader_that_shares_no_code_with_ours(log):
    write_key_pair(f"{log}.key")
    record_run(log, write(action="é 😀", network={"took": 0.5}), signing_key=f"{log}.key")
    previous = ""
    for seq, line in enumerate(log.read_bytes().splitlines()):
        record = json.loads(line)
        digest, signature = record.pop("hash"), record.pop("sig")
        assert (record["seq"], record["prevHash"]) == (seq, previous)
        assert hashlib.sha256(rfc8785.dumps(record)).hexdigest() == digest
        load_public_key(f"{log}.key.pub").verify(base64.b64decode(signature), digest.encode())
        previous = digest
    assert seq == 2
    assert stat.S_IMODE(log.stat().st_mode) == 0o600


def test_each_record_is_on_disk_at_once_and_the_seal_counts_last_words(log):
    recorder = Recorder(log)
    recorder.begin("watch")
    failed = recorder.append(write(status=500))
    assert read_records(log)[-1] == failed.json
    recorder.append(write(supersedes=failed.seq))
    recorder.seal(excluded={"beacon": 2})
    seal = read_records(log)[-1]
    assert (seal["verdict"], seal["excluded"]) == ("landed", {"beacon": 2})
    assert seal["counts"] == {"landed": 1, "did-not-land": 0, "inconclusive": 0}
    with pytest.raises(TrueFactError, match="already sealed"):
        recorder.append(write())


@pytest.mark.parametrize(
    "resave",
    [
        lambda data: data,
        lambda data: data.rstrip(),
        lambda data: b"\xef\xbb\xbf" + data.replace(b"\n", b"\r\n") + b"\r\n",
    ],
)
def test_an_existing_log_is_continued(log, resave):
    log.write_bytes(resave(record_run(log, write()).read_bytes()))
    assert kinds(record_run(log, write())) == ["run", "write", "seal"] * 2


@pytest.mark.parametrize("content", [b"\xef\xbb\xbf", b"\xef\xbb\xbf\r\n"])
def test_an_empty_file_from_an_editor_becomes_a_log(log, content):
    log.write_bytes(content)
    assert kinds(record_run(log, write())) == ["run", "write", "seal"]


def test_a_log_of_the_typescript_tool_is_continued(log):
    assert [record["seq"] for record in read_records(record_run(typescript_log(log)))[4:]] == [4, 5]


def test_a_run_after_an_unsealed_one_says_so(log):
    record_run(log, write(), seal=False)
    assert kinds(record_run(log)) == ["run", "write", "run", "unsealed-run", "seal"]


@pytest.mark.parametrize(("keep", "before"), [(-30, ["run", "write"]), (5, [])])
def test_half_a_last_line_is_set_aside_and_not_lost(log, keep, before):
    torn = record_run(log, write()).read_bytes()[:keep]
    log.write_bytes(torn)
    assert kinds(record_run(log)) == [*before, "run", "torn-log", "seal"]
    assert log.with_suffix(".jsonl.torn").read_bytes() == torn.rpartition(b"\n")[2]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"my notes\n", "something other than"),
        (b"my notes", "something other than"),
        (b'{"name":"app"}\n', "something other than"),
        ("{}".encode("utf-16"), "is UTF-16"),
        (b'{"prevHash":"","hash":"00"}\n', "does not match its hash"),
    ],
)
def test_a_file_that_holds_something_else_is_refused_and_untouched(log, content, cause):
    log.write_bytes(content)
    with pytest.raises(TrueFactError, match=cause):
        Recorder(log)
    assert log.read_bytes() == content


def test_a_log_in_a_newer_format_is_not_continued(log):
    with pytest.raises(TrueFactError, match="log format 2"):
        Recorder(chain_by_hand(log, [{"kind": "run", "seq": 0, "format": 2}]))


def test_a_second_writer_is_refused_and_an_unused_log_leaves_no_file(log):
    first = Recorder(log)
    with pytest.raises(TrueFactError, match="another process is writing"):
        Recorder(log)
    first.close()
    assert not log.exists()


def test_a_waiting_writer_loses_nothing_when_the_one_before_removes_its_empty_file(log, monkeypatch):
    first, waiting = Recorder(log), threading.Event()
    monkeypatch.setattr(log_file.time, "sleep", lambda _: waiting.set())
    with ThreadPoolExecutor() as pool:
        second = pool.submit(record_run, log, write(), wait_s=60)
        assert waiting.wait(60)
        first.close()
        assert kinds(second.result()) == ["run", "write", "seal"]


def test_writers_that_take_turns_keep_one_chain(log):
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda _: record_run(log, write(), wait_s=60), range(12)))
    assert kinds(log) == ["run", "write", "seal"] * 12


def test_a_failed_write_that_a_full_disk_swallowed_still_fails_the_gate(log, monkeypatch):
    recorder = Recorder(log)
    recorder.begin("watch")
    recorder.append(write())
    real_write = os.write

    def write_half(fd, data):
        real_write(fd, data[:20])
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as full:
        full.setattr(log_file.os, "write", write_half)
        assert recorder.append(write(status=500)).seq is None
    recorder.seal()
    assert kinds(log) == ["run", "write", "log-write-failed", "seal"]
    result = cli("assert", log)
    assert result.exit_code == 1
    assert "that write's record is missing" in result.stdout
