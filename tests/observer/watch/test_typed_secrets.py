"""A record explains itself, and holds nothing that the user confided to the page."""

import json
import re

from tests.support.commands import truefact
from tests.support.pages import api, send, submit

TRACE = "00-4bf92f3577b34da6a3ce929d0e0e4736-00f067aa0ba902b7-01"
REQUEST_ID = "9f86d081884c7d659a2feaa0c55ad015"


def test_every_reader_shows_the_servers_message_and_id(start_watch, page, tmp_path):
    watch = start_watch()
    refusal = json.dumps({"error": "Customer ZOE QUILL has no billing address"})
    url = api("invoices", status=422, body=refusal, header=f"X-Request-Id:{REQUEST_ID}")
    send(page, url, headers={"traceparent": TRACE}, body='{"type": "customer", "name": "Zoë Quill"}')
    watch.stop()
    network = watch.write("/invoices")["evidence"]["network"]
    assert network["message"] == "Customer ********* has no billing address"
    assert network["requestIds"] == {"x-request-id": REQUEST_ID, "traceparent": TRACE}

    junit, view = tmp_path / "junit.xml", tmp_path / "view.html"
    gate = truefact("assert", watch.log, "--junit", junit).stdout
    truefact("view", watch.log, "--out", view)
    tail = truefact("tail", watch.log, "--no-follow").stdout
    for shown in watch.out, tail, gate, junit.read_text(), view.read_text():
        assert network["message"] in shown and REQUEST_ID in shown and "QUILL" not in shown
    assert TRACE in gate


def test_a_session_cookie_that_no_script_can_read_is_masked_in_a_message(start_watch, context, page, site):
    watch, session = start_watch(), "k3j2h4g5f6d7s8a9"
    context.add_cookies([{"name": "shop", "value": session, "url": site.url, "httpOnly": True}])
    send(page, api("orders", status=409, body=json.dumps({"error": f"Session {session} is locked"})))
    watch.stop()
    assert watch.write("/orders")["evidence"]["network"]["message"] == f"Session {'*' * 16} is locked"
    assert session not in watch.log.read_text() + watch.out


def test_a_token_that_only_a_read_presented_is_masked_in_a_writes_message(start_watch, page):
    watch, token = start_watch(), "k3j2h4g5f6d7s8a9"
    send(page, api("me"), method="GET", body=None, headers={"Authorization": f"Bearer {token}"})
    send(page, api("orders", status=409, body=json.dumps({"error": f"Client {token} is locked"})))
    watch.stop()
    assert watch.write("/orders")["evidence"]["network"]["message"] == f"Client {'*' * 16} is locked"


def test_a_cookie_that_only_a_page_load_presented_is_masked(start_watch, context, page, site):
    watch, session = start_watch(), "k3j2h4g5f6d7s8a9"
    context.add_cookies([{"name": "sid", "value": session, "domain": "127.0.0.1", "path": "/live"}])
    page.goto(site.page("/live", "<h1>Live</h1>"))
    send(page, api("orders", status=409, body=json.dumps({"error": f"Client {session} is locked"})))
    watch.stop()
    assert watch.write("/orders")["evidence"]["network"]["message"] == f"Client {'*' * 16} is locked"


def test_a_word_that_the_page_showed_before_it_was_typed_stays_in_a_later_path(start_watch, page, site):
    watch = start_watch()
    page.goto(site.page("/shop", "<p>A blue teapot</p><input type=password>"))
    send(page, api("visits"))
    watch.write("/visits")
    page.fill("input", "teapot")
    send(page, api("in"), body='{"password": "teapot"}', headers={"Content-Type": "application/json"})
    send(page, api("orders/teapot"))
    watch.stop()
    assert watch.records("write")[-1]["action"] == "POST /api/orders/teapot"


def test_what_was_typed_is_masked_on_later_pages_and_in_later_requests(start_watch, page, site, tmp_path):
    plain, sensed = start_watch(), start_watch("--page", log=tmp_path / "sensed.jsonl")
    echoes = "TULIP-HARBOUR, 4000 0000 0000 0001, 078-05-1120, DE89 3704 0044 0532 0130 00"
    site.page("/review", f"<p>We have {echoes}</p><button onclick='document.body.remove()'>Yes</button>")
    fields = {
        "<input type=password name=a>": "tulip harbour",
        "<input autocomplete=cc-number name=b>": "4000000000000001",
        "<label>National ID <input name=c></label>": "078051120",
    }
    action = api("apply", status=303, to="/review?id=078.05.1120")
    page.goto(site.page("/apply", f"<form method=post action='{action}'>{''.join(fields)}<button id=save>Go"))
    for name, value in zip("abc", fields.values(), strict=True):
        page.fill(f"[name={name}]", value)
    submit(page)
    page.click("button")
    send(page, api("people/Tulip%20Harbour/078051120", status=409, body=json.dumps({"error": echoes})))
    for watch in plain, sensed:
        watch.stop()
        stored = watch.log.read_text()
        assert re.findall(r"(?i)tulip|harbour|4000.?0000|078.?05.?1120|DE89", stored + watch.out) == []
        assert f"POST /api/people/{'*' * 15}/{'*' * 9}" in stored
    assert "text: We have *************, " in sensed.log.read_text()
