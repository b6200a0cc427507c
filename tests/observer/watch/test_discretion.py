"""The observer leaves no trace in the browser, and no secret in the log."""

import json
import os
import pty
import re
import stat
import subprocess

import pytest

from fixtures.traps.site import TrapSite
from tests.support.commands import TRUEFACT, last_words, truefact, wait_until
from tests.support.pages import api, form, send, submit
from tests.support.relay import Relay


def browse(browser, site):
    """Gives what the server received, and what the page could see of its own world."""
    context = browser.new_context()
    page = context.new_page()
    site.page("/w.js", "fetch('/api/worker', {method: 'POST'})", "text/javascript")
    page.goto(site.page("/form", "<link rel=icon href='data:,'>" + form(api("form", status=303, to="/form"))))
    send(page, api("failed", status=500, header="Cache-Control:no-store"))
    send(page, site.other_site + api("preflighted", cors=1), method="PUT")
    page.evaluate("() => { window.worker = new Worker('/w.js') }")
    site.wait_for("worker")
    submit(page)
    world = page.evaluate("[Object.getOwnPropertyNames(window).sort(), fetch.toString()]")
    context.close()
    port = str(site.server_port)
    requests = [
        (each.method, each.path, str(each.headers).replace(port, ""), each.body) for each in site.received
    ]
    return sorted(requests), world


def test_a_site_receives_the_same_requests_with_and_without_the_observer(start_watch, browser):
    with TrapSite() as alone, TrapSite() as watched:
        without = browse(browser, alone)
        watch = start_watch("--api-origins", "*")
        assert browse(browser, watched) == without
    assert len(watch.verdicts()) == 4


def test_only_commands_that_listen_or_read_are_ever_sent(spawn_watch, chrome, page):
    with Relay(chrome.port) as relay:
        watch = spawn_watch("--port", relay.port).attached()
        send(page, api("order"))
        watch.stop()
    sent = relay.commands()
    assert "Network.enable" in sent and sent & {"Network.getResponseBody", "Network.streamResourceContent"}
    assert sent <= {
        *(
            "Browser.getVersion",
            "SystemInfo.getProcessInfo",
            "Target.setAutoAttach",
            "Target.detachFromTarget",
            "Target.setDiscoverTargets",
            "Target.getTargetInfo",
            "Target.attachToTarget",
            "Network.configureDurableMessages",
        ),
        *("Network.enable", "Network.getResponseBody", "Network.streamResourceContent"),
        *("Runtime.runIfWaitingForDebugger", "Runtime.getIsolateId"),
        *("Log.enable", "Log.startViolationsReport", "Page.enable"),
        *("DOM.getDocument", "DOM.getOuterHTML", "DOM.querySelector", "DOM.disable"),
        *("DOM.performSearch", "DOM.getSearchResults", "DOM.describeNode", "DOM.getContentQuads"),
        *("DOM.pushNodesByBackendIdsToFrontend", "DOM.getNodesForSubtreeByStyle"),
        *(
            "DOMSnapshot.captureSnapshot",
            "Performance.enable",
            "Performance.getMetrics",
            "Performance.disable",
        ),
    }


def test_planted_secrets_are_nowhere_in_the_log(start_watch, context, page, site):
    watch = start_watch(
        "--keep-messages", "--redact-field", "nickname", "--actor", "owner=PLANTED0@example.com"
    )
    context.add_cookies([{"name": "sid", "value": "PLANTED1", "url": site.url}])
    site.page(
        "/account",
        form(api("form", status=303, to="/?code=PLANTED2"), "<input type=password name=p value=PLANTED3>"),
    )
    page.goto(f"{site.url}/account?session=PLANTED4#access_token=PLANTED5")
    secret_query = {
        "token": "PLANTED6",
        "api_key": "PLANTED7",
        "contact": "PLANTED8@example.com",
        "nickname": "PLANTED9",
    }
    headers = {"Authorization": "Bearer PLANTEDa", "X-Api-Key": "PLANTEDb", "Idempotency-Key": "PLANTEDc"}
    send(page, api("query", status=500, **secret_query), headers=headers, body='{"card":"PLANTEDd"}')
    send(page, "/api/users/PLANTEDe@example.com/eyJhbGciOiJub25lIn0.PLANTEDf.sig/sk_live_PLANTEDg1234567")
    send(page, api("echo", status=400, body='{"error":"PLANTEDh@example.com is taken","token":"PLANTEDi"}'))
    submit(page)
    assert len(watch.verdicts()) == 4
    assert re.findall("PLANTED.", watch.log.read_text() + watch.out + watch.err) == []
    assert stat.S_IMODE(watch.log.stat().st_mode) == 0o600


@pytest.mark.parametrize(("no_color", "mark"), [("", "\x1b[32m✓ landed"), ("1", "  landed        POST")])
def test_a_terminal_gets_colour_and_symbols_unless_no_color(start_watch, page, no_color, mark):
    ours, theirs = pty.openpty()
    watch = start_watch(stdout=theirs, env={"NO_COLOR": no_color, "TERM": "xterm"})
    send(page, api("order"))
    watch.stop()
    shown = bytearray()
    wait_until(lambda: shown.extend(os.read(ours, 65536)) or b"1 landed" in shown)
    os.close(ours)
    os.close(theirs)
    assert mark in shown.decode() and (b"\x1b" in shown) == (not no_color)


def test_the_demo_shows_its_five_lessons_and_leaves_a_log(tmp_path):
    demo = truefact("demo", cwd=tmp_path)
    assert (
        demo.returncode == 0 and "Try next" in demo.stderr and "teapot, rug, to go to 12 Mill" in demo.stderr
    )
    records = [json.loads(line) for line in (tmp_path / "truefact-demo.jsonl").read_text().splitlines()]
    assert [
        (
            each["action"].removeprefix("POST /api/orders/"),
            each["reason"],
            len(each["evidence"]["network"]["attempts"]),
        )
        for each in last_words(records)
    ] == [
        ("teapot", "accepted", 1),
        ("lamp", "server-error", 1),
        ("rug", "accepted", 2),
        ("clock", "error-reply", 1),
        ("POST /addresses/1", "not-kept", 1),
    ]
    assert records[-1]["excluded"] == {"beacon": 1}
    assert [
        truefact(command, "truefact-demo.jsonl", cwd=tmp_path).returncode for command in ("verify", "assert")
    ] == [0, 1]


def test_verdicts_and_remarks_keep_their_order_in_one_pipe(tmp_path):
    said = subprocess.check_output([*TRUEFACT, "demo"], cwd=tmp_path, stderr=subprocess.STDOUT, text=True)
    marks = ["orders the clock", "/api/orders/clock", "Run did-not-land", "Sealed", "Try next"]
    assert sorted(marks, key=said.index) == marks


def test_a_drivers_emulation_is_left_alone_in_a_page_and_its_popup(start_watch, browser, site):
    watch = start_watch()
    context = browser.new_context(color_scheme="dark", has_touch=True, locale="de-DE", offline=True)
    page = context.new_page()
    probe = (
        "[matchMedia('(prefers-color-scheme: dark)').matches, navigator.maxTouchPoints, navigator.language]"
    )
    assert send(page, site.url + api("offline", cors=1)) == "failed" and site.received == []
    context.set_offline(False)
    page.goto(site.url)
    with page.expect_popup() as opened:
        page.evaluate("void open()")
    assert page.evaluate(probe) == opened.value.evaluate(probe) == [True, 1, "de-DE"]
    context.close()
    watch.stop()
    assert watch.records("gap") == []
