import asyncio
import inspect
import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
import trio

import truefact
from truefact.log.reader import read_records

SAVED = truefact.contract(
    tool="save", description="the file exists", post={"check": "file_exists", "path": "{{args.path}}"}
)


@pytest.fixture
def path(tmp_path):
    return str(tmp_path / "note")


def test_a_contract_is_json_and_an_invalid_one_is_refused():
    assert truefact.validate_contract(json.loads(json.dumps(SAVED))) == []
    assert truefact.contract(SAVED, timeout_ms=5)["timeoutMs"] == 5
    assert truefact.validate_contract({"tool": "save"}) == ["post is required"]
    with pytest.raises(ValueError, match="tool is required; post is required"):
        truefact.contract(description="x")


def test_a_wrapped_tool_takes_the_same_arguments(path):
    def by_keyword(text, path=path, **more):
        """Save a note."""
        return Path(path).write_text(text)

    wrapped = truefact.wrap_tool(SAVED, by_keyword)
    by_mapping = truefact.wrap_tool(SAVED, lambda args: Path(args.pop("path")).write_text("abc"))
    results = [wrapped("a"), wrapped(text="ab", path=path, mode=1), by_mapping({"path": path})]
    assert [(one.ok, one.value, one.signal) for one in results] == [(True, n, None) for n in (1, 2, 3)]
    assert (inspect.signature(wrapped), wrapped.__doc__) == (inspect.signature(by_keyword), "Save a note.")


def test_a_silent_failure_gives_a_signal_and_a_record(tmp_path, path):
    with truefact.open_run(jsonl=tmp_path / "log") as run:
        result = truefact.wrap_tool(SAVED, lambda path: {"status": "saved"}, run=run)(path=path)
    assert (result.ok, result.value, result.signal.error) == (False, {"status": "saved"}, False)
    assert result.signal and not result
    assert result.signal.actual == f"no file exists at {path}"
    record = read_records(tmp_path / "log")[1]
    assert (record["action"], record["reason"], run.verdict) == ("save", "contract-broken", "did-not-land")
    assert record["evidence"]["contract"].keys() == {"tool", "expected", "actual", "message"}
    assert record["agent_claim"] == {"success": True, "message": '{"status": "saved"}'}


def test_a_snapshot_lets_a_predicate_see_a_change_in_sqlite():
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute("create table users (name unique)")

        def count():
            return database.execute("select count(*) from users").fetchone()[0]

        post = {"verify": lambda before: count() == before + 1, "describe": "one more user"}
        add = truefact.wrap_tool(
            {"tool": "add", "post": post},
            lambda name: database.execute("insert or ignore into users values (?)", (name,)),
            snapshot=lambda args: count(),
        )
        assert [add(name="a").ok, add(name="a").ok] == [True, False]


def test_a_snapshot_that_fails_lets_the_tool_run_unverified(path):
    result = truefact.wrap_tool(SAVED, lambda path: Path(path).touch(), snapshot=lambda: 1 / 0)(path)
    assert Path(path).exists()
    assert (result.ok, result.signal.error, result.truefact.verdict) == (False, True, "inconclusive")


def test_a_tool_that_raises_is_checked_and_raises_again(path):
    def save(path):
        Path(path).touch()
        raise TimeoutError

    with pytest.raises(TimeoutError) as landed:
        truefact.wrap_tool(SAVED, save)(path)
    with pytest.raises(TimeoutError) as unknown:
        truefact.wrap_tool({"tool": "save", "post": {"check": "result", "path": "id"}}, save)(path)
    assert (landed.value.truefact.verdict, unknown.value.truefact.verdict) == ("landed", "inconclusive")


@pytest.mark.parametrize(
    "post",
    [
        {"check": "result", "path": "user.ssn", "equals": "{{args.ssn}}"},
        {"check": "result", "path": "user", "equals": {"ssn": "literal-hush"}},
        {"check": "shell", "cmd": "echo {{args.ssn}} >&2; echo {{result.user.ssn}}; false"},
        {"check": "file_exists", "path": "{{args.ssn}}", "contains": "x" * 70 + "{{args.ssn}}"},
    ],
)
def test_masked_fields_stay_out_of_the_record(post):
    with truefact.open_run(redact_fields=["ssn"]) as run:
        tool = truefact.wrap_tool(
            {"tool": "set", "post": post}, lambda ssn: {"user": {"ssn": "hush-2"}}, run=run
        )
        outcome = tool(ssn="hush 'one' of many").truefact
    assert outcome.verdict == "did-not-land"
    assert "hush" not in json.dumps(outcome.record)


@pytest.mark.parametrize("library", [asyncio, trio])
def test_async_tools_and_predicates(crm, library):
    async def close(deal):
        await library.sleep(0)
        return crm.put(deal, stage="Won")

    async def hang():
        await library.sleep(999)

    async def main():
        won = {"check": "http", "url": crm.url + "/deals/{{args.deal}}", "jsonPath": "stage", "equals": "Won"}
        wrapped = truefact.wrap_tool({"tool": "close", "post": won, "timeoutMs": 60_000}, close)
        assert inspect.iscoroutinefunction(wrapped)
        hung = {"tool": "close", "post": {"verify": hang, "describe": "x"}, "timeoutMs": 20}
        return await wrapped(deal=123), await truefact.run_contract(hung)

    result, hung = asyncio.run(main()) if library is asyncio else trio.run(main)
    assert (result.ok, result.value, hung.error) == (True, {"ok": True}, True)


def test_a_retry_gets_the_signal_and_corrects_the_failures(path):
    seen = []

    def attempt(number, signal):
        seen.append(signal and signal.actual)
        return number == 2 and Path(path).write_text("x")

    with truefact.open_run() as run:
        result = truefact.verify_with_retry(SAVED, attempt, args={"path": path}, run=run)
    assert (result.ok, result.attempts, result.value, run.verdict) == (True, 3, 1, "landed")
    assert seen == [None, *[f"no file exists at {path}"] * 2]


def test_retries_run_out(path):
    result = truefact.verify_with_retry(SAVED, lambda: "ok", args={"path": path}, max_retries=1)
    assert (result.ok, result.attempts, result.signal.error) == (False, 2, False)


def test_a_call_that_could_not_be_verified_is_never_repeated():
    calls = []
    result = truefact.verify_with_retry(SAVED, lambda number: calls.append(number), args={})
    assert (result.ok, result.signal.error, calls) == (False, True, [0])
