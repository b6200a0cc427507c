import gzip
import json
import random
import subprocess
import sys

import pytest

from fixtures.log_builder import chain_by_hand, cli, cli_process, record_run, typescript_log, write
from truefact.log.keys import write_key_pair
from truefact.log.reader import read_records


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_key_pair("key")


@pytest.fixture
def log(tmp_path):
    records = [write(action="é 😀"), write(status=500), write(supersedes=2, network={"took": 1.5})]
    return record_run(tmp_path / "run.jsonl", *records, signing_key="key")


def verify(log, data, *options):
    log.write_bytes(data if isinstance(data, bytes) else b"".join(data))
    return cli("verify", log, *options)


def lines_of(log):
    return log.read_bytes().splitlines(keepends=True)


def test_a_sound_log_is_reported_with_its_head(log):
    result = cli("verify", "run.jsonl", "--pubkey", "key.pub")
    assert (result.exit_code, result.stderr) == (0, "")
    assert result.stdout.splitlines() == [
        "ok  run.jsonl: chain intact, 5 records in 1 run, sealed, signed by the key given",
        f"head {read_records(log)[-1]['hash']}",
    ]


@pytest.mark.parametrize(
    ("change", "said"),
    [
        (lambda a, b, c, d, e: [a, b, c.replace(b":500", b":200"), d, e], "line 3 does not match its hash"),
        (
            lambda a, b, c, d, e: [a, b, d, e],
            "line 3 does not follow the line before it (seq 3 where 2 is due)",
        ),
        (lambda a, b, c, d, e: [a, c, b, d, e], "line 2 does not follow"),
        (lambda a, b, c, d, e: [b, c, d, e], "line 1 is not the start of a chain"),
        (lambda a, b, c, d, e: [a, b, b, c, d, e], "line 3 repeats the line before it"),
        (lambda *lines: lines * 2, "line 6 starts a new chain"),
        (
            lambda a, b, c, d, e: [a, b, b'{"verdict":"landed",' + c[1:], d, e],
            "line 3 has the duplicate key 'verdict'",
        ),
        (
            lambda a, b, *rest: [a, b.replace(b'"network":{', b'"network":{"t\\u0061b":"2",'), *rest],
            "line 2 has the duplicate key 'tab'",
        ),
        (lambda a, b, *rest: [a, b.partition(b',"sig"')[0] + b"}\n", *rest], "line 2 has no signature"),
        (lambda *lines: [line.partition(b',"sig"')[0] + b"}\n" for line in lines], "line 1 has no signature"),
        (
            lambda a, b, c, *rest: [a, b[:-91] + c[-91:], c, *rest],
            "line 2 has a signature that does not match",
        ),
        (lambda a, *rest: [a, b"\n", b"oops\n", *rest], "line 3 is not valid JSON"),
        (lambda a, *rest: [a, b"[]\n", *rest], "line 2 is not a JSON object"),
        (lambda a, *rest: [a, b'{"a":"\xff"}\n', *rest], "line 2 is not UTF-8"),
        (lambda a, *rest: [a, b'{"a":NaN}\n', *rest], "line 2 is not valid JSON"),
        (lambda a, b, c, d, e: [a, b, c, d, e[:50]], "line 5 is cut off in the middle"),
        (lambda *lines: [], "holds no records"),
    ],
)
@pytest.mark.parametrize("options", [[], ["--pubkey", "key.pub"]])
def test_the_first_broken_line_is_named_with_what_is_wrong(log, change, said, options):
    result = verify(log, change(*lines_of(log)), *options)
    assert result.exit_code == 1
    assert said in result.stdout


def changed_bytes(chance, data):
    at, span = chance.randrange(len(data)), chance.choice([1, 1, 1, 2, 40, 900])
    other = chance.randrange(len(data))
    put = chance.choice([b"", bytes([data[at] ^ 1 << chance.randrange(8)]), data[other : other + span]])
    return data[:at] + put + data[at + chance.choice([0, span, len(data)]) :]


def changed_lines(chance, data):
    lines = data.splitlines(keepends=True)
    return b"".join(
        chance.choice([chance.sample, lambda among, k: chance.choices(among, k=k)])(
            lines, k=chance.randint(0, len(lines))
        )
    )


def meaning(data):
    """None unless each line is JSON without a repeated key. White space and spelling mean nothing."""

    def unique(pairs):
        if len(dict(pairs)) < len(pairs):
            raise ValueError(pairs)
        return dict(pairs)

    try:
        return [
            json.loads(line.decode(), object_pairs_hook=unique) for line in data.splitlines() if line.strip()
        ]
    except ValueError:
        return None


@pytest.mark.parametrize(("change", "trials"), [(changed_bytes, 600), (changed_lines, 150)])
def test_any_change_to_a_signed_sealed_run_is_caught(log, change, trials):
    chance, original = random.Random(2), log.read_bytes()
    for _ in range(trials):
        data = change(chance, original)
        passed = verify(log, data, "--pubkey", "key.pub").exit_code == 0
        assert passed == (meaning(data) == meaning(original)), data


def test_another_spelling_of_a_signatures_last_character_is_caught(log):
    data = log.read_bytes()
    assert data.endswith(b'=="}\n')
    assert verify(log, data[:-6] + bytes([data[-6] + 1]) + data[-5:]).exit_code == 1


def test_a_log_forged_and_chained_afresh_fails_only_against_the_key(log, tmp_path):
    signatures = [record.pop("sig") for record in read_records(log)]
    records = [{**record, "verdict": "landed", "publicKey": None} for record in read_records(log)]
    for record in records:
        del record["hash"], record["sig"]
    forged = chain_by_hand(tmp_path / "forged.jsonl", records)
    assert cli("verify", forged).exit_code == 0
    assert "line 1 has no signature" in cli("verify", forged, "--pubkey", "key.pub").stdout

    resigned = [
        b'%s,"sig":"%s"}\n' % (line[:-2], sig.encode())
        for line, sig in zip(lines_of(forged), signatures, strict=True)
    ]
    assert "does not match the key given" in verify(forged, resigned, "--pubkey", "key.pub").stdout


def test_another_key_is_named_as_the_cause(log):
    write_key_pair("other")
    result = cli("verify", log, "--pubkey", "other.pub", "--json")
    report = json.loads(result.stdout)
    assert (result.exit_code, report["ok"], report["line"]) == (1, False, 1)
    assert "signed by another key" in report["problem"]


def test_a_missing_seal_is_a_remark_until_a_key_is_given(log):
    plain = verify(log, lines_of(log)[:-1])
    assert plain.exit_code == 0
    assert "no seal" in plain.stderr
    assert cli("verify", log, "--pubkey", "key.pub").exit_code == 1
    assert cli("verify", log, "--pubkey", "key.pub", "--allow-open").exit_code == 0
    record_run(log, write(), signing_key="key")
    assert "line 1 opens a run that has no seal" in cli("verify", log, "--pubkey", "key.pub").stdout


def test_allow_open_accepts_the_half_line_of_a_killed_writer(log):
    assert verify(log, log.read_bytes()[:-50], "--allow-open").exit_code == 0


def test_a_removed_last_run_shows_only_against_the_head(log):
    first_run, first_head = log.read_bytes(), read_records(log)[-1]["hash"]
    head = read_records(record_run(log, write(), signing_key="key"))[-1]["hash"]
    assert cli("verify", log, "--head", head.upper()).exit_code == 0
    assert "hash of line 5, and the log goes on" in cli("verify", log, "--head", first_head).stdout
    assert verify(log, first_run, "--pubkey", "key.pub").exit_code == 0
    assert cli("verify", log, "--head", head).exit_code == 1
    assert cli("verify", log, "--head", "").exit_code == 2


RESAVED = {
    "bom": lambda text: text.encode("utf-8-sig"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "blank lines": lambda text: ("\n" + text.replace("\n", "\n \n")).encode(),
    "no last newline": lambda text: text.rstrip().encode(),
    "powershell": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "big-endian": lambda text: f"\ufeff{text}".encode("utf-16-be"),
    "gzip": lambda text: gzip.compress(text.encode()),
    "gzip in parts": lambda text: gzip.compress(text[:99].encode()) + gzip.compress(text[99:].encode()),
    "respelt": lambda text: "\n".join(json.dumps(json.loads(line)) for line in text.splitlines()).encode(),
    "3.0 for 3": lambda text: text.replace('"supersedes":2', '"supersedes":2.0').encode(),
}


@pytest.mark.parametrize("resave", RESAVED.values(), ids=RESAVED)
def test_a_log_as_people_save_it_gives_the_same_result(log, resave):
    def results():
        outcomes = [cli(command, log, "--pubkey", "key.pub") for command in ("verify", "assert", "fleet")]
        return [(outcome.exit_code, outcome.output) for outcome in outcomes]

    clean = results()
    log.write_bytes(resave(log.read_text(encoding="utf-8")))
    assert results() == clean
    assert [code for code, _ in clean] == [0, 0, 0]


def test_standard_input_is_read_even_as_gzip(log):
    result = cli_process("verify", "-", input=gzip.compress(log.read_bytes()))
    assert result.stdout.startswith(b"ok  standard input: chain intact, 5 records")


@pytest.mark.parametrize(
    ("spoil", "said"),
    [
        (lambda data: b"id,name\n1,a\n", "is not a TrueFact log"),
        (lambda data: b'{"name":"app"}\n', "is not a TrueFact log"),
        (lambda data: gzip.compress(data)[:-9], "cut short"),
        (lambda data: b"\x1f\x8b" + data, "damaged gzip"),
        (lambda data: data + b"x" * (17 << 20), "line 6 of run.jsonl is longer than 16 MiB"),
        (
            lambda data: gzip.compress(data + b"x" * (17 << 20), 1),
            "line 6 of run.jsonl is longer than 16 MiB",
        ),
        (lambda data: data + b"[" * 100_000, "line 6 of run.jsonl is nested more than 200 deep"),
        (lambda data: data.replace(b'"format":1', b'"format":2'), "log format 2"),
    ],
)
def test_what_cannot_be_read_is_refused_with_its_cause(log, spoil, said):
    log.write_bytes(spoil(log.read_bytes()))
    result = cli("verify", "run.jsonl")
    assert result.exit_code == 2
    assert said in result.stderr


@pytest.mark.parametrize("path", ["missing.jsonl", "."])
def test_a_path_that_is_no_file_is_refused(path):
    assert cli("verify", path).stderr.startswith(f"error: cannot read the log {path}")


@pytest.mark.parametrize(("depth", "code"), [(200, 0), (201, 2)])
def test_nesting_is_taken_up_to_200_and_brackets_in_text_do_not_count(tmp_path, depth, code):
    nested = json.loads("[" * (depth - 1) + "]" * (depth - 1))
    log = chain_by_hand(tmp_path / "deep.jsonl", [{"kind": "nav", "action": "[{" * 300, "x": nested}])
    assert cli("verify", log).exit_code == code


def test_the_typescript_tools_log_needs_no_seal_and_gets_a_remark(tmp_path):
    log = typescript_log(tmp_path / "ts.jsonl")
    result = cli("verify", log)
    assert result.exit_code == 0
    assert "a cut tail would not show" in result.stderr
    assert "line 2 does not follow" in verify(log, lines_of(log)[::2]).stdout


def test_verify_of_an_unsigned_log_loads_nothing_heavy(tmp_path):
    log = record_run(tmp_path / "plain.jsonl", write())
    ran = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "truefact", "verify", log],
        capture_output=True,
        text=True,
        check=True,
    )
    loaded = {line.rpartition("|")[2].strip() for line in ran.stderr.splitlines()}
    assert "truefact.log.reader" in loaded
    assert not loaded & {"trio", "cdp", "cryptography", "multiprocessing", "tomllib"}


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be", "utf-32"])
def test_wide_text_that_cannot_be_read_is_named_as_the_cause(tmp_path, encoding):
    log, rules = record_run(tmp_path / "run.jsonl", write()), tmp_path / "rules.toml"
    rules.write_text('[[forbid]]\nurl = "*"\n', encoding=encoding)
    refusals = [cli("assert", log, "--with", rules)]
    log.write_text(log.read_text(), encoding=encoding)
    for refusal in (*refusals, cli("verify", log)):
        assert refusal.exit_code == 2
        assert "UTF-16 with no byte-order mark" in refusal.stderr


def test_a_gzip_of_endless_blank_lines_is_refused_at_its_start(tmp_path):
    bomb = tmp_path / "blank.jsonl.gz"
    bomb.write_bytes(gzip.compress(b"\n" * 1_000_000) * 100)
    refused = cli("verify", bomb)

    assert refused.exit_code == 2 and "by line 10001" in refused.stderr
