import os

import pytest
from msgspec.structs import replace

from fixtures.log_builder import chain_by_hand, cli, record_run, typescript_log, write
from truefact.base import workers
from truefact.base.environment import KEY_VARIABLE
from truefact.base.errors import TrueFactError
from truefact.log import reader as reader_module
from truefact.log.keys import write_key_pair
from truefact.log.reader import Entry, Flaw, LogReader, Run, read_records


@pytest.fixture
def log(tmp_path):
    return tmp_path / "run.jsonl"


def items(kind, reader):
    return [item for item in reader if isinstance(item, kind)]


def test_each_run_is_judged_by_its_own_last_words(log):
    record_run(log, write(status=500), write(supersedes=1))
    record_run(log, write(status=422), write(status=422), write(corrects=5, alsoCorrects=[6]))
    record_run(log, write(status=500))
    record_run(log, write(supersedes=10), seal=False)
    runs = items(Run, LogReader(log))
    assert [run.verdict for run in runs] == ["landed", "landed", "did-not-land", "inconclusive"]
    assert [run.tally.corrected for run in runs] == [0, 2, 0, 0]


def test_the_typescript_tools_records_come_in_our_shape(log):
    *_, gap, failed = read_records(typescript_log(log))
    assert gap["kind"] == "gap"
    assert (failed["reason"], failed["why"]) == ("network-error", "network error")
    assert failed["evidence"]["network"]["status"] == 500
    assert failed["evidence"]["page"]["treeAdded"] == ["Order placed ✅"]


def test_unknown_kinds_and_fields_are_taken_inside_a_run_and_after_it(log):
    within = [{"kind": "note", "new": [1]}, write(new={"a": 1}).json]
    records = [{"kind": "run"}, *within, {"kind": "seal"}, {"kind": "countersign"}]
    chain_by_hand(log, [{**record, "seq": seq} for seq, record in enumerate(records)])
    assert read_records(log)[2]["new"] == {"a": 1}
    assert [run.verdict for run in items(Run, LogReader(log))] == ["landed"]


def test_after_a_flaw_the_chain_is_picked_up_and_references_still_hold(log):
    lines = (
        record_run(log, write(), write(), write(status=500), write(supersedes=3))
        .read_bytes()
        .splitlines(True)
    )
    for damaged in ([], [b"oops\n"]):
        log.write_bytes(b"".join([lines[0], *damaged, *lines[2:]]))
        assert [flaw.line for flaw in items(Flaw, LogReader(log))] == [2]
        assert items(Run, LogReader(log))[0].tally.counts["did-not-land"] == 0


def test_it_makes_no_difference_where_reads_end(log):
    data = record_run(log, write(action="é 😀")).read_text(encoding="utf-8").encode("utf-16")
    reader = LogReader("-", chunks=(data[at : at + 1] for at in range(len(data))))
    assert [(entry.line, entry.record.json) for entry in items(Entry, reader)] == list(
        enumerate(read_records(log), 1)
    )


@pytest.mark.parametrize("odd", [None, 7, "text", [[], 1], {"a": {}}, True])
def test_no_shape_of_a_soundly_chained_record_crashes_a_reader(log, odd):
    fields = [
        "action",
        "verdict",
        "reason",
        "why",
        "timestamp",
        "supersedes",
        "corrects",
        "alsoCorrects",
        "agent_claim",
    ]
    request = dict.fromkeys(["method", "url", "status", "operation", "attempts", "durationMs", "page"], odd)
    inner = dict.fromkeys(["treeAdded", "formsAfter", "screenshot", "mismatches"], odd)
    records = [
        {"kind": "run", "actor": odd, "timestamp": odd, "run": odd},
        {"kind": odd},
        {"kind": "write", **dict.fromkeys([*fields, "evidence"], odd)},
        {
            "kind": "write",
            "evidence": {"network": request, "transactions": odd, "page": inner, "record": inner},
        },
        {
            "kind": "write",
            "evidence": {"transactions": [request, odd], "page": {"screenshot": {"path": odd}}},
        },
        {"kind": "gap", "target": odd},
        {"kind": "seal", "verdict": odd, "excluded": odd},
    ]
    chain_by_hand(log, [{**record, "seq": seq} for seq, record in enumerate(records)])
    rules = log.with_suffix(".toml")
    rules.write_text('[[forbid]]\nurl = "*"\n')
    commands = [["verify"], ["tail", "--no-follow"], ["fleet", "--by", "a"], ["view", "--out", "-"]]
    assert [cli(*command, log).exit_code for command in commands] == [0, 0, 0, 0]
    assert cli("assert", log, "--strict", "--with", rules).exit_code == 1


def test_workers_find_just_what_one_process_finds_even_as_keys_change(log, monkeypatch):
    for name in ("first", "second"):
        write_key_pair(f"{log}.{name}")
        record_run(log, *[write()] * 14, signing_key=f"{log}.{name}")
    lines = log.read_bytes().splitlines(keepends=True)
    lines[5] = lines[5].replace(b"orders", b"ordERS")
    for spoilt in (9, 17, 30):
        lines[spoilt] = lines[spoilt][:-91] + lines[0][-91:]
    del lines[28]
    monkeypatch.setattr(reader_module, "_BYTES_BEFORE_WORKERS", 0)
    monkeypatch.setattr(workers, "core_count", lambda: 2)

    flaws = items(Flaw, LogReader(log, parallel=True, chunks=iter(lines)))
    assert [flaw.line for flaw in flaws] == [6, 10, 18, 29, 30]
    assert flaws == items(Flaw, LogReader(log, chunks=iter(lines)))


def test_skimming_finds_every_flaw_wherever_the_blocks_end(log, monkeypatch):
    write_key_pair(f"{log}.key")
    record_run(log, *[write()] * 8, signing_key=f"{log}.key")
    sound = record_run(log, *[write()] * 8).read_bytes().splitlines(keepends=True)
    monkeypatch.setattr(reader_module, "_BYTES_BEFORE_WORKERS", 0)
    monkeypatch.setattr(workers, "core_count", lambda: 2)
    monkeypatch.setattr(workers, "on_all_cores", lambda work, tasks: ((task, work(task)) for task in tasks))

    def findings(read, lines, size):
        reader = LogReader(
            log,
            parallel=size > 0,
            chunks=(b"".join(lines[at : at + (size or 99)]) for at in range(0, len(lines), size or 99)),
        )
        return items(Flaw, read(reader)), reader.records, reader.signed, reader.head

    for at, line in enumerate(sound):
        stripped = line.partition(b',"sig"')[0].rstrip(b"}\n") + b"}\n"
        for changed in (
            [],
            [line, b"\n", line],
            [stripped],
            [line.replace(b"seq", b"Seq")],
            [sound[3], line],
        ):
            lines = [*sound[:at], *changed, *sound[at + 1 :]]
            for size in (1, 3):
                assert findings(LogReader.skim, lines, size) == findings(iter, lines, 0)
    assert len(items(Entry, LogReader(log, parallel=True, chunks=iter(sound)).skim())) == 4


def test_a_stretch_that_workers_vouch_for_gives_the_same_entries(log, monkeypatch):
    odd = [{"kind": "note"}, {"kind": "write", "verdict": "did-not-land", "why": 7}, {"kind": "gap"}]
    records = [
        {"kind": "run"},
        write(status=500).json,
        *odd,
        write(corrects=1, new=0.5).json,
        {"kind": "seal"},
    ]
    chain_by_hand(log, [{**record, "seq": seq} for seq, record in enumerate(records)])
    first, *middle, last = log.read_bytes().splitlines(keepends=True)
    monkeypatch.setattr(reader_module, "_BYTES_BEFORE_WORKERS", 0)
    monkeypatch.setattr(workers, "core_count", lambda: 2)
    monkeypatch.setattr(workers, "on_all_cores", lambda work, tasks: ((task, work(task)) for task in tasks))

    def read(parallel):
        *entries, run = LogReader(log, parallel=parallel, chunks=iter([first, b"\r\n".join(middle), last]))
        told = [
            (each.line, each.seq, each.record.json, replace(each.record, as_stored=0)) for each in entries
        ]
        return told, run.tally.counts, run.tally.corrected, run.tally.gaps

    assert read(True) == read(False)
    assert read(True)[1:] == ({"landed": 1, "did-not-land": 2, "inconclusive": 0}, 1, 1)


def test_workers_do_not_get_the_signing_key(monkeypatch):
    monkeypatch.setenv(KEY_VARIABLE, "secret")
    assert list(workers.on_all_cores(os.getenv, [KEY_VARIABLE])) == [(KEY_VARIABLE, None)]


def test_a_killed_worker_is_an_error_and_never_a_pass():
    with pytest.raises(TrueFactError, match="worker process was killed"):
        list(workers.on_all_cores(os._exit, [1]))
