"""Lose nothing and disturb nothing, whatever becomes of the browser, the connection, the disk or watch."""

import json
import os
import resource
import signal
from contextlib import suppress

import psutil
import pytest
from playwright.sync_api import Error

from fixtures.log_builder import record_run, write
from tests.support.commands import truefact, wait_until
from tests.support.pages import api, fire, form, send
from tests.support.relay import Relay
from truefact.chrome.launch import launch_chrome


def gaps(watch):
    return [gap["reason"] for gap in watch.records("gap")]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_reads_what_was_sent_settles_the_rest_and_seals(start_watch, page, site, number):
    watch = start_watch()
    fire(page, api("open", hold=1))
    site.wait_for("open")
    send(page, api("last", status=422))
    assert watch.stop(number) == 1
    assert (watch.write("/open")["reason"], watch.write("/last")["reason"]) == ("cut-short", "rejected")
    seal = watch.records()[-1]
    assert seal["counts"] == {"landed": 0, "did-not-land": 1, "inconclusive": 1}
    assert seal["hash"] in watch.err


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_a_browser_that_dies_with_a_write_in_flight_leaves_a_sealed_log(spawn_watch, driver, site, number):
    with launch_chrome() as chrome:
        watch = spawn_watch("--port", chrome.port).attached()
        page = driver.connect_over_cdp(chrome.url).contexts[0].new_page()
        page.goto(site.url)
        fire(page, api("doomed", hold=1))
        watch.until(lambda: "pending" in watch.err)
        chrome.process.send_signal(number)
        assert watch.wait() == 0
    assert [each["kind"] for each in watch.records()] == ["run", "write", "seal"]
    assert watch.write("/doomed")["verdict"] == "inconclusive"


def test_a_crashed_tabs_write_is_inconclusive_and_the_next_is_seen(start_watch, context, page, site):
    watch = start_watch()
    fire(page, api("doomed", hold=1))
    watch.until(lambda: "pending" in watch.err)
    with suppress(Error):
        page.goto("chrome://crash")
    assert watch.write("/doomed")["verdict"] == "inconclusive"
    survivor = context.new_page()
    survivor.goto(site.url)
    send(survivor, api("next"))
    assert watch.write("/next")["verdict"] == "landed"


@pytest.mark.parametrize("fault", ["broke", "went silent"])
def test_a_lost_connection_is_a_gap_and_exit_1(spawn_watch, chrome, page, fault):
    with Relay(chrome.port) as relay:
        watch = spawn_watch("--port", relay.port).attached()
        send(page, api("before"))
        watch.write("/before")
        relay.silent = True
        if fault == "broke":
            relay.cut()
        assert watch.wait() == 1
    assert gaps(watch) == ["connection-lost"] and fault in watch.records("gap")[0]["why"]
    assert watch.records()[-1]["verdict"] == "inconclusive"


def test_a_killed_watch_keeps_its_records_and_the_next_run_mends_the_log(start_watch, page, tmp_path):
    first = start_watch()
    send(page, api("kept"))
    first.write("/kept")
    first.process.kill()
    first.process.wait()
    with first.log.open("ab") as log:
        log.write(b'{"action":"POST /api/to')
    second = start_watch()
    send(page, api("later"))
    assert second.stop() == 0
    assert [each["kind"] for each in second.records()] == ["run", "write", "run", "gap", "write", "seal"]
    assert (tmp_path / "run.jsonl.torn").read_bytes() == b'{"action":"POST /api/to'
    assert truefact("verify", second.log).returncode == 0


def test_a_second_writer_is_refused(start_watch, spawn_watch, chrome):
    first = start_watch()
    second = spawn_watch("--port", chrome.port)
    assert second.wait() == 2 and "another process is writing" in second.err
    assert first.stop() == 0 and len(first.records()) == 2


def test_a_full_disk_is_said_and_verdicts_go_on(start_watch, page):
    watch = start_watch()
    psutil.Process(watch.process.pid).rlimit(resource.RLIMIT_FSIZE, (2500, 2500))
    for number in range(8):
        send(page, api(f"w{number}"))
    assert watch.stop() == 1
    assert watch.out.count("landed        POST") == 8 and "disk full" in watch.err
    assert 0 < len(watch.records("write")) < 8
    assert truefact("verify", watch.log).returncode == 0


@pytest.mark.parametrize("fault", ["blocked", "closed"])
def test_logging_goes_on_and_no_tab_waits_when_stdout_is_not_read(start_watch, context, page, site, fault):
    reading, writing = os.pipe()
    watch = start_watch("--json", stdout=writing)
    os.close(writing)
    if fault == "closed":
        os.close(reading)
    page.evaluate("async () => { for (let n = 0; n < 200; n++) await fetch('/api/w' + n, {method: 'POST'}) }")
    late = context.new_page()
    late.goto(site.url)
    send(late, api("late"))
    watch.write("/late")
    assert watch.stop() == 0 and watch.records()[-1]["counts"]["landed"] == 201
    if fault == "blocked":
        os.close(reading)


def test_ctrl_z_detaches_first_and_resuming_records_a_gap(start_watch, context, site):
    watch = start_watch()
    watch.process.send_signal(signal.SIGTSTP)
    wait_until(lambda: psutil.Process(watch.process.pid).status() == psutil.STATUS_STOPPED)
    page = context.new_page()
    page.goto(site.url)
    send(page, api("unseen"))
    watch.process.send_signal(signal.SIGCONT)
    watch.attached(times=2)
    send(page, api("order"))
    assert watch.verdicts() == [("POST /api/order", "landed", "accepted")]
    assert gaps(watch) == ["suspended"]


def test_huge_and_malformed_traffic_gets_its_verdict_and_the_next_write_is_seen(start_watch, page, site):
    watch = start_watch()
    for name, body in (("blob", "new Blob([new Uint8Array(30 << 20)])"), ("text", "'x'.repeat(30 << 20)")):
        page.evaluate(f"fetch('/api/{name}', {{method: 'POST', body: {body}}}).then(reply => reply.text())")
    send(page, api("huge", size=100 << 20))
    send(page, api("stream", size=20 << 20, chunked=1, status=500))
    page.evaluate(
        "fetch('data:text/plain,' + 'x'.repeat(10 << 20)).then(reply => reply.text()).then(() => {})"
    )
    page.evaluate("() => { document.title = '\\ud83d' }")
    send(page, api("surrogate", body='{"ok":false,"error":"\\ud83d \\u001b[2J\\u009b"}'))
    send(page, api("nested", body="[" * 5000))
    send(page, "/api/binary?body=%C3%BF%00%C3%BE&type=text/plain;charset=latin1")
    send(page, api("next"))
    reasons = {action[10:]: reason for action, _, reason in watch.verdicts()}
    assert reasons.pop("huge") in ("unclear-reply", "unreadable-reply")  # Chrome may drop its head first.
    assert reasons == {
        **dict.fromkeys(("blob", "text", "next"), "accepted"),
        **dict.fromkeys(("nested", "binary"), "unreadable-reply"),
        "stream": "server-error",
        "surrogate": "error-reply",
    }
    assert "\x1b" not in watch.out and "\x9b" not in watch.out and gaps(watch) == []


@pytest.mark.parametrize(
    ("status", "written", "missed"), [(307, ["server-error"], []), (303, [], ["joined-late"])]
)
def test_attaching_in_mid_redirect_misses_nothing_silently(
    spawn_watch, chrome, page, site, status, written, missed
):
    page.goto(site.page("/form", form(api("first", hold=1, status=status, to=api("second", status=500)))))
    page.click("#save", no_wait_after=True)
    site.wait_for("first")
    watch = spawn_watch("--port", chrome.port)
    watch.until(lambda: "watching" in watch.err)
    with page.expect_navigation():
        site.release("first")
    page.goto(site.url)
    send(page, api("next"))
    assert [reason for _, _, reason in watch.verdicts()] == ["accepted", *written]
    assert [reason for reason in gaps(watch) if reason != "unresponsive-target"] == missed


def test_fifty_tabs_with_endless_streams_are_all_followed(start_watch, page, site):
    watch = start_watch()
    site.page("/tab", "<script>fetch('/api/tab' + location.search.slice(1), {method: 'POST'})</script>")
    for number in range(3):
        fire(page, api(f"stream{number}", chunked=1, type="text/event-stream", body="data: 1\n\n", rest="x"))
    for number in range(50):
        page.evaluate(f"() => {{ open('/tab?{number}') }}")
    watch.until(lambda: len(watch.records("write")) == 53)
    assert watch.stop() == 0 and gaps(watch) == []
    assert watch.records()[-1]["counts"] == {"landed": 50, "did-not-land": 0, "inconclusive": 3}


def test_a_burst_of_writes_loses_none(start_watch, page):
    watch = start_watch("--json")
    page.evaluate(
        "Promise.all(Array.from({length: 500}, (_, n) => fetch('/api/w', {method: 'POST', body: n})))"
    )
    assert watch.stop() == 0
    assert [json.loads(line) for line in watch.out.splitlines()] == watch.records()
    assert watch.records()[-1]["counts"] == {"landed": 500, "did-not-land": 0, "inconclusive": 0}


def test_attaching_after_a_forms_redirect_or_before_a_scripts_is_a_gap(
    spawn_watch, chrome, context, page, site
):
    fire(page, api("script", hold=1, status=303, to="/"))
    other = context.new_page()
    other.goto(site.page("/form", form(api("form", status=303, to=api("next", hold=1, type="text/html")))))
    other.click("#save", no_wait_after=True)
    site.wait_for("script")
    site.wait_for("next")
    watch = spawn_watch("--port", chrome.port).attached()
    with other.expect_navigation():
        site.release("next")
    with page.expect_response(site.url + "/"):
        site.release("script")
    page.evaluate("url => fetch(url).then(reply => reply.text())", api("read", status=302, to="/"))
    watch.stop()
    late = [gap["target"] for gap in watch.records("gap") if gap["reason"] == "joined-late"]
    assert sorted(url.split("?")[0] for url in late) == [f"{site.url}/api/next", f"{site.url}/api/script"]


def test_a_deleted_log_comes_back_while_nothing_is_written(start_watch, page):
    watch = start_watch()
    send(page, api("kept", status=201))
    watch.write("/kept")
    watch.log.unlink()

    assert watch.write("/kept")["verdict"] == "landed"
    assert watch.stop() == 0 and "was deleted" in watch.err and "Sealed" in watch.err


def test_a_record_that_is_lost_with_its_log_is_exit_1(start_watch, page, tmp_path):
    record_run(tmp_path / "run.jsonl", write())
    watch = start_watch()
    watch.log.write_text("")

    assert watch.stop() == 1 and "lacks 3 records" in watch.err and "Sealed" not in watch.err


def test_ctrl_c_ends_the_watch_of_a_page_that_never_stops_writing(start_watch, page, site):
    watch = start_watch()
    page.evaluate(
        "() => { for (const n of [1, 2, 3]) (async () => { for (let i = 0; ; i++) "
        "await (await fetch('/api/w', {method: 'POST', body: `{\"n\":${n}${i}}`})).text() })() }"
    )
    site.wait_for("w", 50)
    watch.stop()

    assert watch.records()[-1]["kind"] == "seal" and gaps(watch) == []
    assert sum(each["reason"] == "cut-short" for each in watch.records("write")) <= 3
