import asyncio
import json
import re
import signal
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
import trio

import truefact
from truefact.checks.readback import run as run_module
from truefact.log.reader import read_records

PATIENT = {"wait_ms": 60_000}
WON = {"stage": "Won"}


@pytest.fixture
def log(tmp_path):
    return tmp_path / "run.jsonl"


@pytest.fixture
def run(log):
    with truefact.open_run(jsonl=log) as opened:
        yield opened


@pytest.fixture
def short_fuse(monkeypatch):
    monkeypatch.setattr(run_module, "_LEAST_READ_S", 0.05)


def open_database():
    database = sqlite3.connect(":memory:")
    database.row_factory = sqlite3.Row
    database.executescript("create table deals (id, stage); insert into deals values (123, 'Open')")
    return closing(database)


def close_deal(run, database, deal, **options):
    return run.write(
        "close the deal",
        lambda: database.execute("update deals set stage = 'Won' where id = ?", (deal,)) and "ok",
        read=lambda: database.execute("select * from deals where id = 123").fetchone(),
        expect=WON,
        **options,
    )


def on_another_thread(function):
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(function).result()


def directly(function):
    return function()


def under_asyncio(main):
    return asyncio.run(main(asyncio))


def under_trio(main):
    return trio.run(main, trio)


any_thread = pytest.mark.parametrize("call", [directly, on_another_thread])
any_loop = pytest.mark.parametrize("drive", [under_asyncio, under_trio])


def test_a_write_that_landed_is_recorded_with_its_diff_on_a_sealed_chain(log):
    with truefact.open_run(jsonl=log, actor={"agent": "sales"}) as run, open_database() as database:
        result = close_deal(run, database, 123)
    header, record, seal = read_records(log)
    assert (result.value, result.truefact.verdict, result.truefact.reason) == (
        "ok",
        "landed",
        "read-back-matched",
    )
    assert result.truefact.record == record
    assert record["evidence"]["record"]["changed"] == [{"path": "stage", "before": "Open", "after": "Won"}]
    assert record["agent_claim"] == {"success": True, "message": "ok"}
    assert (header["actor"], seal["verdict"], run.verdict) == ({"agent": "sales"}, "landed", "landed")
    assert run.head == seal["hash"]


@any_thread
def test_an_ok_for_a_row_that_did_not_change_did_not_land(run, call):
    def write():
        with open_database() as database:  # The connection refuses every thread but its own.
            return close_deal(run, database, 999, wait_ms=30).truefact

    outcome = call(write)
    assert outcome.verdict == run.verdict == "did-not-land"
    assert outcome.why.endswith('stage is "Open", expected "Won"')
    assert outcome.evidence["record"]["mismatches"] == [
        {"path": "stage", "expected": "Won", "actual": "Open"}
    ]
    assert outcome.agent_claim["success"] is True
    assert not outcome.retryable


@any_thread
def test_a_read_that_depends_on_its_thread_accuses_no_good_write(run, call):
    session = threading.local()

    def write():
        return run.write(
            "save",
            lambda: setattr(session, "stage", "Won"),
            read=lambda: {"stage": getattr(session, "stage", "Open")},
            expect=WON,
            wait_ms=0,
        )

    assert call(write).truefact.verdict == "landed"


def test_a_server_that_lags_is_polled_until_it_catches_up(run, crm):
    crm.lag = 3
    result = run.write("close", lambda: crm.put(123, **WON), read=lambda: crm.get(123), expect=WON, **PATIENT)
    assert result.truefact.verdict == "landed"
    assert len(crm.requests) == 5


def test_did_not_land_waits_for_a_read_begun_after_the_wait(run, crm):
    crm.drops_writes = True
    began = []

    def read():
        began.append(run_module.time.monotonic())
        return crm.get(123)

    result = run.write("close", lambda: crm.put(123, **WON), read=read, expect=WON, wait_ms=150)
    assert result.truefact.verdict == "did-not-land"
    assert began[-1] - began[0] >= 0.15


def test_a_record_that_is_not_found_until_it_is_created_lands(run, crm):
    crm.lag = 2
    result = run.write("create", lambda: crm.put(7, **WON), read=lambda: crm.get(7), expect=WON, **PATIENT)
    assert result.truefact.verdict == "landed"
    assert "404" in result.truefact.evidence["record"]["beforeError"]


def test_a_failure_that_the_action_reports_does_not_touch_the_verdict(run):
    deal = {}
    result = run.write("close", lambda: deal.update(WON) or {"ok": False}, read=lambda: deal, expect=WON)
    assert (result.truefact.verdict, result.truefact.agent_claim["success"]) == ("landed", False)
    assert result.truefact.evidence["record"]["before"] == {}


def test_none_expects_that_it_is_gone(run):
    deals = {1: WON}
    kept = run.write("delete", lambda: None, read=lambda: deals.get(1), expect=None, wait_ms=0).truefact
    gone = run.write("delete", deals.clear, read=lambda: deals.get(1), expect=None).truefact
    assert (kept.verdict, gone.verdict) == ("did-not-land", "landed")
    assert kept.why.endswith("the record is still there")


def test_an_expectation_that_held_before_is_remarked_on(run):
    outcome = run.write("close", lambda: None, read=lambda: WON, expect=WON).truefact
    assert outcome.verdict == "landed"
    assert "already held before the action" in outcome.why


def test_without_expect_it_is_inconclusive_and_the_late_change_is_recorded(run, crm):
    crm.lag = 1
    outcome = run.write("close", lambda: crm.put(123, **WON), read=lambda: crm.get(123), **PATIENT).truefact
    assert (outcome.verdict, outcome.reason) == ("inconclusive", "no-expectation")
    assert outcome.evidence["record"]["changed"] == [{"path": "stage", "before": "Open", "after": "Won"}]


@pytest.mark.parametrize("expect", [WON, None])
def test_a_read_that_raises_is_inconclusive(run, expect):
    outcome = run.write("close", lambda: None, read=lambda: 1 / 0, expect=expect, wait_ms=30).truefact
    assert (outcome.verdict, outcome.reason) == ("inconclusive", "read-failed")
    assert "ZeroDivisionError" in outcome.why


@any_thread
def test_a_read_that_hangs_is_inconclusive_and_the_action_still_runs(run, crm, short_fuse, call):
    def write():
        return run.write("close", lambda: "ran", read=crm.stopping.wait, expect=WON, wait_ms=10)

    result = call(write)
    assert (result.value, result.truefact.reason) == ("ran", "read-failed")
    assert "no answer" in result.truefact.why


@pytest.mark.parametrize(
    ("options", "error"),
    [
        ({"expect": {}}, ValueError),
        ({"wait_ms": -1}, ValueError),
        ({"wait_ms": float("nan")}, ValueError),
        ({"read": WON}, TypeError),
    ],
)
def test_bad_arguments_are_refused_before_the_action_runs(run, options, error):
    with pytest.raises(error):
        run.write("close", lambda: pytest.fail("it ran"), **{"read": dict, "expect": WON, **options})


def test_a_sealed_run_refuses_before_the_action_runs(run):
    run.close()
    with pytest.raises(truefact.TrueFactError, match="sealed"):
        run.write("close", lambda: pytest.fail("it ran"), read=dict, expect=WON)


@pytest.mark.parametrize("error", [TimeoutError("gateway"), StopIteration("gateway")])
def test_an_action_that_raises_is_read_back_and_raised_again(run, log, error):
    deal = {}

    def action():
        deal.update(WON)
        raise error

    with pytest.raises(type(error)) as raised:
        run.write("close", action, read=lambda: deal, expect=WON)
    assert raised.value is error
    assert error.truefact.verdict == "landed"
    assert read_records(log)[1]["agent_claim"] == {
        "success": False,
        "message": f"{type(error).__name__}: gateway",
    }


def test_an_interrupted_action_is_recorded_as_inconclusive(run, log):
    with pytest.raises(KeyboardInterrupt):
        run.write("close", lambda: signal.default_int_handler(2, None), read=dict, expect=WON)
    assert read_records(log)[1]["why"].endswith("interrupted by KeyboardInterrupt")


def test_a_seal_during_a_write_leaves_a_gap(run, log):
    run.write("first", lambda: None, read=lambda: WON, expect=WON)
    late = run.write("close", run.close, read=lambda: WON, expect=WON)
    *_, gap, seal = read_records(log)
    assert (gap["reason"], seal["verdict"], late.truefact.seq) == ("unfinished-write", "inconclusive", None)


@pytest.mark.parametrize("raises", [False, True])
def test_masked_fields_leak_nowhere(log, raises):
    person = {"file": [{"SSN": "111-old-111", "note": "was 111-old-111"}], "card": {"number": 4242424242}}

    def action():
        person["file"][0]["SSN"] = "222-new-222"
        if raises:
            raise ValueError("cannot store 333-want-333")
        return json.dumps({"ssn": "444-echo-444", "said": "set 222-new-222 on 4242424242"})

    expect = {"file": [{"SSN": "333-want-333"}], "card": {"number": re.compile("55555")}}
    with truefact.open_run(jsonl=log, redact_fields=["ssn", "/^card/"]) as run:
        try:
            outcome = run.write(
                "set 333-want-333", action, read=lambda: person, expect=expect, wait_ms=0
            ).truefact
        except ValueError as error:
            outcome = error.truefact
    assert 'file.0.SSN is "***********", expected "************"' in outcome.why
    stored = json.dumps([outcome.action, outcome.why, outcome.evidence, outcome.agent_claim])
    assert not re.search("-old-|-new-|-want-|-echo-|424242|55555", stored)
    assert read_records(log)[1] == outcome.record


def test_a_long_value_is_not_cut_into_something_that_redaction_misses(run):
    notes = [f"{'x ' * padding}someone@example.com and more" for padding in range(28, 40)]
    outcomes = [run.write("note", dict, read=note.strip, expect="", wait_ms=0).truefact for note in notes]
    assert not any("some" in outcome.why for outcome in outcomes)


def test_a_value_with_no_json_form_matters_only_where_it_is_expected(run):
    deal = {**WON, "lock": threading.Lock()}
    outcomes = [
        run.write("x", dict, read=deal.copy, expect=one, wait_ms=0).truefact for one in (WON, {"lock": 1})
    ]
    assert [outcome.reason for outcome in outcomes] == ["read-back-matched", "read-failed"]


def test_threads_share_a_run(run, log):
    deals = {}

    def write(deal):
        return run.write(
            f"{deal}", lambda: deals.update({deal: WON}), read=lambda: deals.get(deal), expect=WON
        )

    with ThreadPoolExecutor(8) as pool:
        results = list(pool.map(write, range(40)))
    run.close()
    assert {result.truefact.seq for result in results} == set(range(1, 41))
    assert read_records(log)[-1]["counts"]["landed"] == 40


@any_loop
@pytest.mark.parametrize(("async_action", "async_read"), [(1, 1), (1, 0), (0, 1), (0, 0)])
def test_any_mix_of_plain_and_async_functions_can_be_awaited(run, crm, drive, async_action, async_read):
    async def main(library):
        async def later(function):
            await library.sleep(0)
            return function()

        def maybe_async(is_async, function):
            return (lambda: later(function)) if is_async else function

        action = maybe_async(async_action, lambda: crm.put(123, **WON))
        read = maybe_async(async_read, lambda: crm.get(123))
        return await run.write("close", action, read=read, expect=WON, **PATIENT)

    crm.lag = 1
    result = drive(main)
    assert (result.value, result.truefact.verdict) == ({"ok": True}, "landed")


@any_loop
@any_thread
def test_an_async_read_that_hangs_is_inconclusive(run, short_fuse, drive, call):
    async def main(library):
        return await run.write("close", lambda: None, read=lambda: library.sleep(999), expect=WON, wait_ms=0)

    assert "no answer" in call(lambda: drive(main)).truefact.why


def test_a_cancelled_write_is_recorded_and_stays_cancelled(log):
    async def main():
        async def action():
            scope.cancel()
            await trio.sleep_forever()

        async with truefact.open_run(jsonl=log) as run:
            with trio.CancelScope() as scope:
                await run.write("close", action, read=dict, expect=WON)
        return scope.cancelled_caught

    assert trio.run(main)
    _, record, seal = read_records(log)
    assert (record["verdict"], seal["gaps"]) == ("inconclusive", 0)
