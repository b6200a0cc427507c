import os
import socket
import threading
from dataclasses import dataclass

import psutil
import pytest

import truefact

PASS, FAIL, UNSURE = (True, False), (False, False), (False, True)


def check(post, timeout_ms=60_000, **call):
    return truefact.run_contract({"tool": "save", "post": post, "timeoutMs": timeout_ms}, **call)


def state(verification):
    return verification.ok, verification.error


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def polled(answers, wait_ms, *more, **call):
    def verify():
        if isinstance(answer := answers.pop(0) if len(answers) > 1 else answers[0], Exception):
            raise answer
        return answer

    post = [{"verify": verify, "describe": "the row"}, *more]
    return state(truefact.run_contract(truefact.contract(tool="save", post=post, wait_ms=wait_ms), **call))


def test_a_contract_with_a_wait_looks_until_it_holds_and_the_last_look_decides():
    assert polled([False, True], 0) == FAIL
    assert polled([False, OSError(), True], 60_000) == PASS
    assert polled([OSError(), False], 100) == FAIL
    assert polled([False, OSError()], 100) == UNSURE


def test_a_wrong_result_is_not_waited_for():
    assert polled([True], 86_400_000, {"check": "result", "path": "id"}, result={}) == FAIL


def test_a_wait_must_be_a_number():
    contract = {"tool": "save", "post": {"check": "result", "path": ""}, "waitMs": "5s"}
    assert truefact.validate_contract(contract) == ["waitMs must be a number from 0 to 86,400,000"]


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"path": "{{args.path}}", "minSize": 12, "contains": "é\n{{args.word}}"}, PASS),
        ({"path": "."}, PASS),
        ({"path": "a.txt", "minSize": 13}, FAIL),
        ({"path": "a.txt", "contains": "tea"}, FAIL),
        ({"path": "b.txt"}, FAIL),
        ({"path": "a.txt/b"}, FAIL),
        ({"path": "{{args.other}}"}, UNSURE),
        ({"path": "pipe", "contains": "x"}, UNSURE),
        ({"path": "a\0"}, UNSURE),
    ],
)
def test_file_exists(tmp_path, fields, expected):
    (tmp_path / "a.txt").write_bytes("café\r\nnoir\n".encode())
    os.mkfifo("pipe")
    assert (
        state(check({"check": "file_exists", **fields}, args={"path": "a.txt", "word": "noir"})) == expected
    )


def test_text_is_found_in_a_file_that_powershell_wrote(tmp_path):
    (tmp_path / "a.txt").write_bytes("café\r\nnoir".encode("utf-16"))
    assert check({"check": "file_exists", "path": "a.txt", "contains": "é\nnoir"})


def test_text_is_found_across_the_chunks_of_a_large_file(tmp_path):
    (tmp_path / "big").write_bytes(b"\xff" * ((1 << 20) - 3) + b"needle")
    assert check({"check": "file_exists", "path": "big", "contains": "needle"})


@pytest.mark.parametrize(
    ("path", "fields", "expected"),
    [
        ("/deals/{{result.id}}", {"status": 200, "jsonPath": "stage", "equals": "{{args.stage}}"}, PASS),
        ("/deals/123", {"jsonPath": "stage"}, PASS),
        ("/deals/9", {"status": 404}, PASS),
        ("/answer?status=302&to=/deals/123", {"jsonPath": "stage", "equals": "Open"}, PASS),
        ("/answer?status=302&to=/login", {"status": 302}, PASS),
        ("/deals/123", {"jsonPath": "stage", "equals": "Won"}, FAIL),
        ("/deals/123", {"jsonPath": "owner.name", "equals": None}, FAIL),
        ("/deals/9", {}, FAIL),
        ("/answer?status=200&body=[1]", {"jsonPath": "0", "equals": True}, FAIL),
        ("/answer?status=503", {"status": 200}, UNSURE),
        ("/answer?status=401", {}, UNSURE),
        ("/answer?status=200&body=<html>", {"jsonPath": "a", "equals": 1}, UNSURE),
        ("/answer?status=302&to=/login", {"status": 200}, UNSURE),
        ("/answer?status=302&to=%23again", {}, UNSURE),
    ],
)
def test_http(crm, path, fields, expected):
    post = {"check": "http", "url": crm.url + path, **fields}
    assert state(check(post, args={"stage": "Open"}, result={"id": 123})) == expected


def test_a_redirect_to_another_host_is_not_followed(crm):
    elsewhere = f"http://localhost:{crm.server_port}/deals/123"
    assert (
        "another host"
        in check({"check": "http", "url": f"{crm.url}/answer?status=302&to={elsewhere}"}).actual
    )
    assert len(crm.requests) == 1


def test_a_value_reaches_the_server_as_one_segment(crm):
    url = crm.url.replace("//", "//me:pw@") + "/deals/{{args.id}}"
    assert state(check({"check": "http", "url": url}, args={"id": "123?x=#"})) == FAIL
    assert crm.requests == [("/deals/123%3Fx%3D%23", "Basic bWU6cHc=")]


def test_a_server_that_hangs_or_refuses_cannot_be_verified(crm):
    hung = check({"check": "http", "url": f"{crm.url}/hang"}, timeout_ms=100)
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        refused = check({"check": "http", "url": f"http://127.0.0.1:{unheard.getsockname()[1]}/"})
    assert state(hung) == state(refused) == UNSURE
    assert hung.message == "could not verify save: it timed out after 100 ms"


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"cmd": "true"}, PASS),
        ({"cmd": "exit 3", "exitCode": 3}, PASS),
        ({"cmd": "echo 3 rows; exit 1", "stdoutMatches": r"^\d rows$"}, PASS),
        ({"cmd": "echo '{{.State}}{{end}}'", "stdoutMatches": "State"}, PASS),
        ({"cmd": 'test -z "$TRUEFACT_SIGNING_KEY"'}, PASS),
        ({"cmd": "false"}, FAIL),
        ({"cmd": "echo ok; exit 1", "stdoutMatches": "ok", "exitCode": 0}, FAIL),
        ({"cmd": "echo no", "stdoutMatches": "yes"}, FAIL),
        ({"cmd": "./no-such-program"}, UNSURE),
        ({"cmd": "kill -9 $$"}, UNSURE),
        ({"cmd": "head -c 5000000 /dev/zero; echo end", "stdoutMatches": "end"}, UNSURE),
    ],
)
def test_shell(monkeypatch, fields, expected):
    monkeypatch.setenv("TRUEFACT_SIGNING_KEY", "secret")
    assert state(check({"check": "shell", **fields})) == expected


AWKWARD = "a  b'; touch x; '\"; touch x; \" $(touch x) `touch x` * \\ $HOME\n{{args.v}} é"


@pytest.mark.parametrize(
    ("word", "printed"),
    [
        ("{{args.v}}", "%s"),
        ("'<{{args.v}}>'", "<%s>"),
        ('"<{{args.v}}>"', "<%s>"),
        ('"it\'s {{args.v}}"', "it's %s"),
        ("'\"{{args.v}}\"'", '"%s"'),
        ('"\\"{{args.v}}"', '"%s'),
        ("\\'{{args.v}}", "'%s"),
        ('"${{args.v}}"', "$%s"),
        ('"\\{{args.v}}"', "\\%s"),
        ("\"$(printf %s '{{args.v}}')\"", "%s"),
        ('"$(printf %s "{{args.v}}"){{args.v}}"', "%s%s"),
        ('"`printf %s {{args.v}}`"', "%s"),
        ('"$(# it\'s\nprintf %s {{args.v}})"', "%s"),
        ('"$(sh -c \'printf %s "$1"\' sh {{args.v}})"', "%s"),
    ],
)
def test_a_value_stays_text_whatever_quotes_surround_it(tmp_path, word, printed):
    assert check({"check": "shell", "cmd": f"printf '[%s]' {word} > out"}, args={"v": AWKWARD})
    assert (tmp_path / "out").read_text() == f"[{printed.replace('%s', AWKWARD)}]"
    assert os.listdir() == ["out"]


@pytest.mark.parametrize(
    "cmd",
    [
        "sh -c 'echo {{args.v}}'",
        'bash -ec "echo {{args.v}}"',
        "eval echo {{args.v}}",
        "echo echo {{args.v}} | sh",
        "echo $(( {{args.v}} + 0 ))",
        "cat <<'END'\n{{args.v}}\nEND",
    ],
)
def test_a_command_that_parses_a_value_again_takes_only_plain_words(cmd):
    post = {"check": "shell", "cmd": cmd, "stdoutMatches": "^42$"}
    assert check(post, args={"v": 42})
    assert state(check(post, args={"v": AWKWARD})) == UNSURE
    assert os.listdir() == []


def test_a_value_is_not_read_as_an_option(tmp_path):
    (tmp_path / "list").write_text("- milk\n")
    assert state(check({"check": "shell", "cmd": "grep -q {{args.v}} list"}, args={"v": "--help"})) == UNSURE
    assert check({"check": "shell", "cmd": "grep -q -- {{args.v}} list"}, args={"v": "- milk"})


@pytest.mark.parametrize(("ending", "timeout_ms"), [("wait", 1000), ("true", 60_000)])
def test_a_command_leaves_no_process_running(tmp_path, ending, timeout_ms):
    cmd = (
        "sleep 600 & echo $! >> pids; (setsid sh -c 'echo $$ >> pids; exec sleep 600' &); "
        f"until [ $(wc -l < pids) = 2 ]; do :; done; {ending}"
    )
    assert state(check({"check": "shell", "cmd": cmd}, timeout_ms)) == (UNSURE if ending == "wait" else PASS)
    pids = tmp_path / "pids"
    for pid in map(int, pids.read_text().split() if pids.exists() else []):
        while is_running(pid):  # A killed process takes a moment to go; one that was missed never does.
            os.sched_yield()


def is_running(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@dataclass
class Saved:
    id: int
    data: dict


@pytest.mark.parametrize(
    ("post", "expected"),
    [
        ({"check": "result", "path": "id", "exists": True}, PASS),
        ({"check": "result", "path": "data.tags", "equals": ["a"]}, PASS),
        ({"check": "result", "path": "error", "exists": False}, PASS),
        ({"check": "result", "path": "data.none", "equals": None}, PASS),
        ({"check": "result", "path": "data.none", "exists": True}, FAIL),
        ({"check": "result", "path": "error"}, FAIL),
        ({"check": "result", "path": "id", "equals": True}, FAIL),
        ({"check": "result", "path": "data", "equals": {"ok": True}}, FAIL),
        ({"check": "result", "path": "id", "equals": "{{args.id}}"}, UNSURE),
        ({"check": "schema", "shape": {"id": "number", "data": "object"}}, PASS),
        ({"check": "schema", "path": "data", "shape": {"ok": "boolean", "tags": "array"}}, PASS),
        ({"check": "schema", "path": "data", "shape": {"ok": "number"}}, FAIL),
        ({"check": "schema", "path": "data", "shape": {"tags": "object"}}, FAIL),
        ({"check": "schema", "path": "data", "shape": {"none": "present"}}, FAIL),
        ({"check": "schema", "path": "id", "shape": {}}, FAIL),
    ],
)
def test_result_and_schema(post, expected):
    assert state(check(post, result=Saved(1, {"ok": True, "tags": ["a"], "none": None}))) == expected


@pytest.mark.parametrize(
    ("verify", "expected"),
    [
        (lambda call: (call.tool, call["args"], call.result, call.before) == ("save", {"n": 1}, 3, 2), PASS),
        (lambda tool, args, result, before: before + args["n"] == result, PASS),
        (lambda result, **rest: sorted(rest) == ["args", "before", "tool"], PASS),
        (lambda: True, PASS),
        (lambda call: None, FAIL),
        (lambda call: 1 / 0, UNSURE),
    ],
)
def test_a_predicate(verify, expected):
    verification = check({"verify": verify, "describe": "one more row"}, args={"n": 1}, result=3, before=2)
    assert (state(verification), verification.expected) == (expected, "one more row")


def test_a_predicate_or_pattern_that_never_ends_cannot_be_verified():
    hung = {"verify": lambda: threading.Event().wait(), "describe": "x"}
    backtracking = {"check": "shell", "cmd": f"echo {'a' * 60}!", "stdoutMatches": "(a+)+b"}
    assert state(check(hung, 50)) == state(check(backtracking, 200)) == UNSURE


def test_the_first_check_that_fails_gives_the_signal():
    never = {"verify": lambda: pytest.fail("it ran"), "describe": "x"}
    verification = check(
        [{"check": "file_exists", "path": "."}, {"check": "file_exists", "path": "a"}, never]
    )
    assert not verification
    assert str(verification.signal) == (
        "save did not land: expected a file at a, but no file exists at a. "
        "Do not report success. Fix the cause and call save again."
    )


def test_one_check_runs_alone():
    post = {"check": "result", "path": "id", "equals": 1}
    assert truefact.run_check(post, {"tool": "save", "args": {}, "result": {"id": 1}}).passed
    assert truefact.run_check(post, result={"id": 2}).actual == "result.id is 2"
    with pytest.raises(ValueError, match=r"post\.path is required"):
        truefact.run_check({"check": "result"})
