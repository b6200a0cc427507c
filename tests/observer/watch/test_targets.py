"""Every kind of target is followed, and none is held up."""

import signal

import pytest

from tests.support.pages import api, fire, form, send

JS = "text/javascript"


def post(name):
    return f"fetch('/api/{name}', {{method: 'POST'}})"


def controlled_page(context, site, on_fetch):
    site.page(
        "/sw.js",
        "self.onactivate = event => event.waitUntil(clients.claim());"
        f"self.onfetch = event => {{ if (event.request.method == 'POST') event.respondWith({on_fetch}) }}",
        JS,
    )
    page = context.new_page()
    page.goto(site.url)
    page.evaluate("navigator.serviceWorker.register('/sw.js')")
    page.wait_for_function("navigator.serviceWorker.controller")
    return page


def test_a_popups_first_write_is_never_missed(start_watch, page, site):
    watch = start_watch()
    for number in range(6):
        origin, features = (site.url, site.other_site)[number % 2], ("", "noopener")[number // 3]
        site.page(f"/popup{number}", f"<script>{post(f'popup{number}')}</script>")
        page.evaluate(
            "([url, features]) => { open(url, '', features) }", [f"{origin}/popup{number}", features]
        )
        assert watch.write(f"/popup{number}")["verdict"] == "landed"
    assert len(watch.verdicts()) == 6 and watch.records("gap") == []


def test_a_form_that_opens_a_new_tab_is_judged(start_watch, page, site):
    watch = start_watch()
    page.goto(site.page("/form", form(api("blank", status=303, to="/"), attributes="target=_blank")))
    page.click("#save")
    assert watch.write("/blank")["reason"] == "redirected"
    assert len(watch.verdicts()) == 1 and watch.records("gap") == []


def test_tabs_of_the_default_and_incognito_contexts_are_followed(start_watch, browser, page, site):
    watch = start_watch()
    later = browser.contexts[0].new_page()
    later.goto(site.url)
    send(later, api("default"))
    send(page, api("incognito"))
    tabs = {watch.write(name)["evidence"]["network"]["tab"] for name in ("/default", "/incognito")}
    later.close()
    assert len(tabs) == 2


def test_a_frames_write_is_told_from_its_start_up_call(start_watch, context, site):
    watch = start_watch()
    site.page("/widget", f'<button onclick="{post("paid")}">Pay</button><script>{post("advert")}</script>')
    site.page("/own", f"<script>{post('own')}</script>")
    page = context.new_page()
    page.goto(
        site.page("/host", f"<iframe id=w src={site.other_site}/widget></iframe><iframe src=/own></iframe>")
    )
    watch.until(lambda: len(watch.records("background")) == 2)
    page.frame_locator("#w").locator("button").click()
    watch.write("/paid")
    assert watch.verdicts() == [("POST /api/paid", "landed", "accepted")]


def test_dedicated_nested_and_shared_workers_are_followed(start_watch, page, site):
    watch = start_watch()
    site.page("/outer.js", f"{post('dedicated')}; new Worker('/inner.js')", JS)
    site.page("/inner.js", "fetch('/api/nested?status=500', {method: 'POST'})", JS)
    site.page("/shared.js", post("shared"), JS)
    page.evaluate("() => { window.kept = [new Worker('/outer.js'), new SharedWorker('/shared.js')] }")
    for name in ("/dedicated", "/nested", "/shared"):
        watch.write(name)
    assert [verdict for _, verdict, _ in watch.verdicts()] == ["landed", "did-not-land", "landed"]


@pytest.mark.parametrize(
    ("on_fetch", "status", "expected"),
    [
        ("fetch(event.request)", 200, ("landed", "accepted")),
        ("fetch(event.request)", 500, ("did-not-land", "server-error")),
        ("fetch(event.request).then(() => new Response('{}'))", 500, ("did-not-land", "server-error")),
        ("new Response('{}')", 200, ("inconclusive", "service-worker-only")),
    ],
    ids=["relayed", "relayed-failure", "masked-failure", "alone"],
)
def test_a_service_workers_twin_is_one_write_however_many_tabs(
    start_watch, context, site, on_fetch, status, expected
):
    watch = start_watch()
    page = controlled_page(context, site, on_fetch)
    for _ in range(3):
        context.new_page().goto(site.url)
    send(page, api("order", status=status))
    assert watch.verdicts() == [("POST /api/order", *expected)]
    assert len(watch.write("/order")["evidence"]["network"]["attempts"]) == 1


def test_a_service_worker_that_ran_before_watch_is_followed_across_a_restart(start_watch, context, site):
    page = controlled_page(context, site, "fetch(event.request).then(() => new Response('{}'))")
    watch = start_watch()
    send(page, api("before", status=500))
    watch.write("/before")
    control = context.new_cdp_session(page)
    control.send("ServiceWorker.enable")
    control.send("ServiceWorker.stopAllWorkers")
    assert send(page, api("after", status=500)) == 200
    assert [reason for _, _, reason in watch.verdicts()] == ["server-error"] * 2


def test_a_tab_that_never_answers_is_a_gap_and_holds_up_no_other(start_watch, browser, page, site):
    apart = browser.new_context()
    stuck = apart.new_page()
    stuck.goto(site.page("/stuck", "<p>stuck"))
    stuck.evaluate(
        "() => { setTimeout(() => { const x = new XMLHttpRequest; x.open('GET', '/api/freeze?hold', false);"
        "x.send(); for (;;); }) }"
    )
    site.wait_for("freeze")
    site.release("freeze")
    watch = start_watch()
    send(page, api("unaffected"))
    assert watch.verdicts() == [("POST /api/unaffected", "landed", "accepted")]
    apart.close()
    assert [(gap["reason"], gap["target"]) for gap in watch.records("gap")] == [
        ("unresponsive-target", f"{site.url}/stuck")
    ]
    assert watch.records("seal")[0]["verdict"] == "inconclusive"


def test_the_reply_of_a_tab_that_has_closed_is_read_through_another(start_watch, context, page, site):
    watch = start_watch()
    tab = context.new_page()
    tab.goto(site.url)
    send(tab, api("first"))
    watch.write("/first")
    watch.process.send_signal(signal.SIGSTOP)
    send(tab, api("last", body='{"success": false}'))
    tab.close()
    watch.process.send_signal(signal.SIGCONT)

    assert watch.write("/last")["reason"] == "error-reply"


@pytest.mark.parametrize(
    "leave", [lambda tab: tab.close(), lambda tab: tab.reload()], ids=["close", "reload"]
)
def test_a_reply_that_never_finished_keeps_its_verdict_when_its_tab_is_left(
    start_watch, context, page, site, leave
):
    watch = start_watch()
    tab = context.new_page()
    tab.goto(site.url)
    fire(tab, api("unread", chunked=1, type="text/plain", body="OK", header="Cache-Control:no-store"))
    watch.write("/unread")
    for _ in range(8):  # Chrome forgets the body.
        page.evaluate("url => fetch(url).then(reply => reply.text()).then(() => 0)", api("big", size=1 << 20))
    leave(tab)
    send(page, api("later"))
    watch.write("/later")

    assert [verdict for _, verdict, _ in watch.verdicts()] == ["landed", "landed"]
