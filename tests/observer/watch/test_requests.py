"""What real Chromium sends for each awkward request, and the verdict that it must get."""

import json

import pytest

from tests.support.commands import free_port, last_words
from tests.support.pages import api, fire, form, send, submit

REFUSAL = json.dumps({"ok": False, "error": "Out of stock"})


def test_the_status_decides_when_nothing_says_otherwise(start_watch, page, site):
    watch = start_watch()
    for status in (200, 201, 202, 204, 403, 422, 500, 503):
        send(page, api(f"s{status}", status=status))
    for method in ("PUT", "PATCH", "DELETE", "MKCOL"):
        send(page, api("item"), method=method)
    page.evaluate("fetch('/api/only-read')")
    assert watch.verdicts() == [
        ("DELETE /api/item", "landed", "accepted"),
        ("MKCOL /api/item", "landed", "accepted"),
        ("PATCH /api/item", "landed", "accepted"),
        ("POST /api/s200", "landed", "accepted"),
        ("POST /api/s201", "landed", "accepted"),
        ("POST /api/s202", "landed", "queued"),
        ("POST /api/s204", "landed", "accepted"),
        ("POST /api/s403", "did-not-land", "denied"),
        ("POST /api/s422", "did-not-land", "rejected"),
        ("POST /api/s500", "did-not-land", "server-error"),
        ("POST /api/s503", "did-not-land", "unavailable"),
        ("PUT /api/item", "landed", "accepted"),
    ]
    writes = watch.records("write")
    assert [each["action"] for each in writes if each["mayHaveApplied"]] == ["POST /api/s500"]
    assert len(site.stored) == sum(each["verdict"] == "landed" for each in writes)
    assert watch.process.returncode == 1


def test_a_redirect_chain_is_one_write(start_watch, page, site):
    watch = start_watch()
    site.page("/thanks", "<h1>Thanks</h1>")
    site.page("/login", "<form method=post><input name=user><input type=password name=pw></form>")
    send(page, api("kept", status=307, to=api("moved", status=500)))
    for name, status, to in (
        ("found", 302, "/thanks"),
        ("other", 303, "/thanks"),
        ("expired", 302, "/login"),
    ):
        page.goto(site.page("/form", form(api(name, status=status, to=to))))
        submit(page)
    assert watch.verdicts() == [
        ("POST /api/expired", "did-not-land", "sign-in-required"),
        ("POST /api/found", "landed", "redirected"),
        ("POST /api/kept", "did-not-land", "server-error"),
        ("POST /api/other", "landed", "redirected"),
    ]
    network = watch.write("/found")["evidence"]["network"]
    assert (network["status"], network["attempts"][0]["redirects"]) == (
        302,
        [{"status": 200, "url": f"{site.url}/thanks"}],
    )


def test_a_form_answered_204_has_landed(start_watch, page, site):
    watch = start_watch()
    page.goto(site.page("/form", form(api("quiet", status=204))))
    page.click("#save", no_wait_after=True)
    assert watch.write("/quiet")["verdict"] == "landed"


def test_a_reply_hidden_by_cors_is_judged_by_its_real_status(start_watch, page, site):
    watch = start_watch("--api-origins", "localhost")
    assert send(page, site.other_site + api("saved", status=201)) == "failed"
    assert send(page, site.other_site + api("refused", status=422)) == "failed"
    assert send(page, site.other_site + api("opaque"), mode="no-cors") == 0
    assert send(page, site.other_site + api("unsent", preflight="no"), method="PUT") == "failed"
    assert send(page, site.other_site + api("allowed", cors=1), method="PUT") == 200
    assert site.stored == ["saved", "opaque", "allowed"]
    assert watch.verdicts() == [
        ("POST /api/opaque", "landed", "accepted"),
        ("POST /api/refused", "did-not-land", "rejected"),
        ("POST /api/saved", "landed", "accepted"),
        ("PUT /api/allowed", "landed", "accepted"),
        ("PUT /api/unsent", "did-not-land", "never-sent"),
    ]


def test_a_write_that_never_left_is_told_from_one_that_broke(start_watch, page, site):
    watch = start_watch("--api-origins", "*")
    send(page, f"http://127.0.0.1:{free_port()}/refused")
    send(page, site.url.replace("http:", "https:") + "/no-tls")
    send(page, api("dropped", drop=1))
    assert watch.verdicts() == [
        ("POST /api/dropped", "did-not-land", "connection-lost"),
        ("POST /no-tls", "did-not-land", "never-sent"),
        ("POST /refused", "did-not-land", "never-sent"),
    ]
    assert "dropped" in site.stored
    assert [each["action"] for each in watch.records("write") if each["mayHaveApplied"]] == [
        "POST /api/dropped"
    ]


def test_an_aborted_write_is_not_accused_since_the_server_got_it(start_watch, page, site):
    watch = start_watch()
    page.evaluate(
        "url => { window.stopper = new AbortController;"
        "fetch(url, {method: 'POST', signal: stopper.signal}) }",
        api("aborted", hold=1),
    )
    site.wait_for("aborted")
    page.evaluate("stopper.abort()")
    record = watch.write("/aborted")
    assert (record["verdict"], record["reason"], site.stored) == ("inconclusive", "aborted", ["aborted"])


def test_a_keepalive_write_is_judged_after_its_page_has_gone(start_watch, page, site):
    watch = start_watch()
    fire(page, api("parting", hold=1, status=500), keepalive=True)
    site.wait_for("parting")
    page.goto(site.page("/next", "<p>next"))
    site.release("parting")
    assert watch.write("/parting")["reason"] == "server-error"


def test_a_closing_tab_leaves_no_write_without_a_record(start_watch, page, site):
    watch = start_watch()
    fire(page, api("unanswered", hold=1))
    page.evaluate(
        "url => fetch(url, {method: 'POST'}).then(() => {})",
        api("answered", status=201, chunked=1, body="{", rest="}"),
    )
    site.wait_for("unanswered")
    page.close()
    assert watch.write("/unanswered")["verdict"] == "inconclusive"
    assert watch.write("/answered")["reason"] == "unreadable-reply"


def test_beacons_are_counted_and_listed_but_never_judged(start_watch, page, site):
    watch = start_watch("--show-excluded")
    page.evaluate("url => navigator.sendBeacon(url, 'x')", api("beacon", status=500))
    site.wait_for("beacon")
    assert watch.verdicts() == []
    assert watch.records("seal")[0]["excluded"] == {"beacon": 1}
    assert "excluded" in watch.out and "/api/beacon" in watch.out
    assert "No writes seen" in watch.out and watch.process.returncode == 0


@pytest.mark.parametrize(
    "body",
    ["new Blob([text])", "text.repeat(40000)", "(data => (data.set('a', text), data))(new FormData)"],
    ids=["blob", "large", "multipart"],
)
def test_retries_collapse_when_the_body_has_to_be_asked_for(start_watch, page, body):
    watch = start_watch()
    post = f"([url, text]) => fetch(url, {{method: 'POST', body: {body}}}).then(reply => reply.text())"
    for name, texts in (("same", ["one", "one"]), ("different", ["one", "two"])):
        for text in texts:
            page.evaluate(post, [api(name, status="503,200"), text])
    assert watch.verdicts() == [
        ("POST /api/different", "did-not-land", "unavailable"),
        ("POST /api/different", "landed", "accepted"),
        ("POST /api/same", "landed", "accepted"),
    ]


def test_a_late_retry_supersedes_and_a_repeat_is_a_possible_duplicate(start_watch, page):
    watch = start_watch()
    url = api("order", status="503,200")
    send(page, url)
    failure = watch.write("/order")
    send(page, url)
    send(page, url)
    assert watch.stop() == 0
    retry, repeat = last_words(watch.records())
    assert (retry["supersedes"], retry["possibleDuplicate"], repeat["possibleDuplicate"]) == (
        failure["seq"],
        False,
        True,
    )
    assert [attempt["status"] for attempt in retry["evidence"]["network"]["attempts"]] == [503, 200]


def test_a_missing_gesture_hides_no_write_unless_the_user_asks(start_watch, context, site, tmp_path):
    everything, prompted = start_watch(), start_watch("--only-user-actions", log=tmp_path / "prompted.jsonl")
    script = "<button id=go onclick=\"fetch('/api/clicked', {method: 'POST'})\">Go</button>"
    script += "<script>setTimeout(() => fetch('/api/unprompted', {method: 'POST'}), 1500)</script>"
    page = context.new_page()
    page.goto(site.page("/busy", script))
    assert everything.write("/unprompted")["userAction"] is False
    page.click("#go")
    assert everything.write("/clicked")["userAction"] is True
    assert prompted.verdicts() == [("POST /api/clicked", "landed", "accepted")]
    assert prompted.records("seal")[0]["excluded"] == {"no-user-action": 1}


def test_a_form_sent_to_another_site_is_judged(start_watch, page, site):
    watch = start_watch()
    page.goto(site.page("/form", form(site.other_site + api("checkout", status=303, to="/"))))
    submit(page)
    assert watch.verdicts() == [("POST /api/checkout", "landed", "redirected")]


@pytest.mark.parametrize("framing", [{}, {"chunked": 1}], ids=["sized", "chunked"])
def test_a_reply_that_the_page_never_reads_is_still_read(start_watch, page, framing):
    watch = start_watch()
    fire(page, api("unread", body=REFUSAL, header="Cache-Control:no-store", **framing))
    assert watch.write("/unread")["reason"] == "error-reply"


def test_a_body_that_trails_its_status_is_waited_for(start_watch, page, site):
    watch = start_watch()
    fire(page, api("slow", chunked=1, body='{"ok":', rest="false}"))
    watch.until(lambda: "pending" in watch.err)
    assert watch.records("write") == []
    site.release("slow")
    assert watch.write("/slow")["reason"] == "error-reply"


def test_bodies_survive_a_page_that_navigates_at_once(start_watch, page, site):
    watch = start_watch()
    for number in range(6):
        with page.expect_navigation():
            page.evaluate(
                "([url, next]) => { fetch(url, {method: 'POST'})"
                ".then(reply => reply.json()).then(() => location = next) }",
                [api(f"hasty{number}", body=REFUSAL), (site.url, site.other_site)[number % 2 == 0]],
            )
    assert [reason for _, _, reason in watch.verdicts()] == ["error-reply"] * 6


def test_the_servers_message_is_shown_and_stored_unless_declined(start_watch, page, tmp_path):
    plain, keeping = start_watch("--no-keep-messages"), start_watch(log=tmp_path / "kept.jsonl")
    blind = start_watch("--no-body-errors", log=tmp_path / "blind.jsonl")
    send(page, api("cart", body=REFUSAL))
    assert plain.verdicts() == [("POST /api/cart", "did-not-land", "error-reply")]
    assert '"Out of stock"' in plain.out and "message" not in plain.write("/cart")["evidence"]["network"]
    assert keeping.write("/cart")["evidence"]["network"]["message"] == "Out of stock"
    assert blind.verdicts() == [("POST /api/cart", "landed", "accepted")]


def test_a_message_in_another_charset_reads_the_same_however_its_body_was_had(start_watch, page, site):
    watch = start_watch("--keep-messages")
    refusal = {"type": "text/html;charset=windows-1251", "body": "<p class=field-error>Имя занято</p>"}
    send(page, api("fetched", **refusal))
    fire(page, api("streamed", header="Cache-Control:no-store", **refusal))
    watch.write("/streamed")
    page.goto(site.page("/form", form(api("form", **refusal))))
    submit(page)
    names = ("/fetched", "/streamed", "/form")
    assert [watch.write(name)["evidence"]["network"].get("message") for name in names] == ["Имя занято"] * 3


def test_a_queued_job_that_fails_supersedes_its_202(start_watch, page):
    watch = start_watch()
    job = api("job", body=json.dumps({"status": "failed"}))
    page.evaluate(
        "url => fetch(url, {method: 'POST'})"
        ".then(reply => fetch(reply.headers.get('Location'))).then(poll => poll.text())",
        api("export", status=202, to=job),
    )
    assert watch.verdicts() == [("POST /api/export", "did-not-land", "job-failed")]


def test_a_form_is_compared_with_the_page_that_it_came_from(start_watch, context, page, site):
    banner = "<div class='alert alert-danger'>Wartung am Freitag</div>"
    back = banner + form("/api/again?status=303&to=/list", "<p class=field-error>Titel ist vergeben</p>")
    site.page("/list", banner + "<h1>Liste</h1>")
    opened_early = context.new_page()
    opened_early.goto(site.page("/early", banner + form(api("early", status=303, to="/list"))))
    watch = start_watch()
    submit(opened_early)
    page.goto(site.page("/new", banner + form(api("first", type="text/html", body=back, store="no"))))
    submit(page)
    page.fill("[name=title]", "Another plan")
    submit(page)
    assert watch.verdicts() == [
        ("POST /api/again", "landed", "redirected"),
        ("POST /api/early", "landed", "redirected"),
        ("POST /api/first", "did-not-land", "form-error"),
    ]
    assert watch.write("/again")["corrects"] == watch.write("/first")["seq"]
    assert watch.process.returncode == 0 and "[corrected]" in watch.out


def test_a_large_refusal_is_judged_by_its_head_while_the_rest_is_still_to_come(start_watch, page):
    watch = start_watch()
    order = api("order", chunked=1, body='{"success":false,"log":"', pad=1100 << 10, rest='"}')
    page.evaluate("url => { fetch(url, {method: 'POST', body: '{}'}).then(reply => reply.text()) }", order)
    written = watch.write("/order")
    assert (written["verdict"], written["reason"]) == ("did-not-land", "error-reply")
