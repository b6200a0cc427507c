import json

import truefact
from fixtures.ladder.rung import SAVED_PROBE, Rung, button, form
from fixtures.ladder.site import Ladder
from tests.support.commands import wait_until
from truefact.steps.session.api import open_session
from truefact_rules.steps import waits

CLICK = {"selector": "#go", "method": "click"}


def test_a_step_holds_its_tree_diff_forms_addresses_and_transactions(tr, show):
    script = "await post('presence'); await post('save'); $('f').reset();"
    script += "$('h').textContent = 'Thanks'; location.hash = 1"
    url = show("<h1 id=h>Checkout</h1><p hidden>Unseen</p>" + form("<input name=city>", script))
    tr.page.fill("[name=city]", "Oslo")
    evidence = tr.act(CLICK, expect=[{"kind": "url", "matches": "#1$"}]).evidence
    assert evidence["page"] == {
        "urlBefore": url,
        "urlAfter": url + "#1",
        "treeAdded": ["heading: Thanks"],
        "treeRemoved": ["heading: Checkout"],
        "formsBefore": {"city": "Oslo"},
        "formsAfter": {"city": ""},
        "tabsOpened": 0,
        "tabsClosed": 0,
        "expectations": [{"kind": "url", "met": True, "detail": "url /#1$/"}],
    }
    assert [(each["url"], each["verdict"]) for each in evidence["transactions"]] == [
        (url + "presence", "landed"),
        (url + "save", "landed"),
    ]
    assert evidence["network"]["status"] == 200


def test_frames_in_other_processes_and_shadow_roots_are_read(tr, show):
    html = """<iframe id=i></iframe><div id=open></div><x-shut id=shut></x-shut><script>
      $('i').src = `http://localhost:PORT${location.pathname}inner`;
      const roots = [$('open').attachShadow({mode: 'open'}), $('shut').attachShadow({mode: 'closed'})];
      roots[0].innerHTML = '<input name=inside value=one>';
      fill = () => roots.forEach((root, n) => root.append(Object.assign(new Image, {alt: 'root ' + n})));
    </script>"""
    show(html, inner="<input name=far value=two><p id=out></p>")
    far = tr.page.frame_locator("#i")
    far.locator("[name=far]").wait_for()
    expect = [{"kind": "text", "matches": "From afar"}, {"kind": "element", "selector": "[alt='root 1']"}]
    with tr.step("change all", expect=expect) as step:
        tr.page.evaluate("fill()")
        far.locator("#out").evaluate("out => out.textContent = 'From afar'")
    assert step.reason == "expectation-met"
    assert step.evidence["page"]["treeAdded"] == ["img: root 0", "img: root 1", "text: From afar"]
    assert step.evidence["page"]["formsAfter"] == {"inside": "one", "far": "two"}


def test_a_popup_is_read_and_its_failed_write_is_the_steps(tr, show):
    url = show(button("open('pay')"), pay="<h1>Paid</h1><script>post('refuse')</script>")
    with tr.step("pay") as step, tr.page.expect_popup() as opened:
        tr.page.click("#go")
    opened.value.close()
    page = step.evidence["page"]
    assert (step.reason, page["tabsOpened"], page["popups"]) == ("rejected", 1, [url + "pay"])
    assert page["treeAdded"] == ["heading: Paid"]


def test_a_tab_that_closes_itself_after_its_write_has_landed(tr, show):
    show(button("open('pay')"), pay=button("await (await post('save-quietly')).text(); close()"))
    with tr.page.expect_popup() as opened:
        tr.page.click("#go")
    opened.value.wait_for_selector("#go")
    with tr.step("pay") as step, opened.value.expect_event("close"):
        opened.value.evaluate("$('go').click()")
    assert (step.verdict, step.evidence["page"]["tabsClosed"]) == ("landed", 1), step.why


def test_passwords_and_named_fields_are_masked_even_where_a_later_page_repeats_them(tr, show):
    fields = "<input id=word type=password><input name=ssn><input name=iban_main><input name=city>"
    echo = "$('word').type = 'text'; say([...$('f')].map((each) => each.value).join(' ')); post('save')"
    show(form(fields, echo))
    with tr.step("type hunter-two") as typed:
        for selector, value in {
            "#word": "hunter-two",
            "[name=ssn]": "078-05-1120",
            "[name=iban_main]": "NO93 8601",
            "[name=city]": "Oslo",
        }.items():
            tr.page.fill(selector, value)
        tr.page.click("#go")
    assert typed.evidence["page"]["formsAfter"] == {
        "word": "*" * 10,
        "ssn": "*" * 11,
        "iban_main": "*" * 9,
        "city": "Oslo",
    }
    assert typed.evidence["page"]["treeAdded"] == ["text: ********** *********** ********* Oslo"]
    show(button("say('On file: 078-05-1120'); post('save')"))
    later = tr.act(CLICK)
    assert later.evidence["page"]["treeAdded"] == ["text: On file: ***********"]
    assert "hunter" not in json.dumps(typed.record)


def test_a_password_that_did_not_take_is_not_in_the_record(tr, show):
    show("<input id=go type=password maxlength=4>")
    outcome = tr.act({"selector": "#go", "method": "fill", "arguments": ["open-sesame"]})
    assert (outcome.reason, outcome.retryable) == ("value-not-set", True)
    assert outcome.evidence["page"]["formsAfter"] == {"go": "****"}
    assert "open" not in json.dumps(outcome.record).replace("tabsOpened", "")


def test_the_page_sees_nothing_of_the_bracket(tr, show):
    show(button("post('save')"))
    look = "[Object.getOwnPropertyNames(window).filter((n) => /truefact/i.test(n)), document.body.outerHTML]"
    before = tr.page.evaluate(look)
    assert tr.act(CLICK).verdict == "landed"
    assert tr.page.evaluate(look) == before == [[], before[1]]


def test_a_toast_that_left_before_the_step_ended_meets_its_expectation(tr, show):
    show(button("add('<div id=t role=status>Order 41 placed</div>')"))
    with tr.step("order", expect=[{"kind": "text", "matches": r"Order \d+", "role": "status"}]) as step:
        tr.page.click("#go")
        tr.page.evaluate("$('t').remove()")
    assert step.reason == "expectation-met"


def test_a_probe_carries_the_pages_cookies(tr, show):
    show(form("<input name=user value=ada>", to="sign-in"))
    assert (
        tr.act(CLICK, expect=[{"kind": "probe", "get": "account", "text": "Hello"}]).reason
        == "expectation-met"
    )
    tr.page.context.clear_cookies()


def test_an_unmet_probe_accuses_a_write_that_the_server_accepted(tr, show, monkeypatch):
    monkeypatch.setattr(waits, "EXPECT_S", 0)
    show(button("await post('forget'); say('Signed in')"))
    outcome = tr.act(CLICK, expect=SAVED_PROBE)
    assert (outcome.reason, outcome.retryable) == ("expectation-unmet", False)
    assert "without that text" in outcome.why


def test_a_probe_that_is_broken_or_out_of_scope_is_inconclusive_and_the_latter_is_never_sent(
    tr, show, monkeypatch
):
    monkeypatch.setattr(waits, "EXPECT_S", 0)
    show(button("post('save')"))
    with Ladder() as elsewhere:
        outcome = tr.act(
            CLICK,
            expect=[{"kind": "probe", "get": get} for get in ("broken", elsewhere.origin + "/v1/state")],
        )
    assert (outcome.reason, elsewhere.requests) == ("probe-failed", [])
    broken, foreign = (each["detail"] for each in outcome.evidence["page"]["expectations"])
    assert "HTTP 500" in broken and f"add --api-origins 127.0.0.1:{elsewhere.server_port}" in foreign


def test_act_leaves_an_older_tab_alone_though_only_it_has_the_target(tr, show, ladder):
    older = tr.page.context.new_page()
    older.goto(url := ladder.visit(Rung("", "", button("post('save')"), "")))
    show("<h1>Home</h1>")
    assert (tr.act(CLICK).reason, ladder.has_stored(url)) == ("target-missing", False)


def test_a_short_toast_that_comes_after_the_step_has_ended_supersedes_it(chrome, tr, show):
    toast = "add('<div id=t role=alert class=toast-error style=position:fixed;top:0>Could not save</div>')"
    show(button(f"await post('forget'); fail = () => {{ {toast}; setTimeout(() => $('t').remove(), 1500) }}"))
    heard = []
    with open_session("attach", port=chrome.port, listener=lambda _, record: heard.append(record)) as own:
        outcome = own.act(CLICK)
        assert outcome.reason == "accepted", outcome.why
        tr.page.wait_for_function("!!globalThis.fail")
        tr.page.evaluate("fail()")
        later = wait_until(lambda: [each for each in heard if each and each.supersedes == outcome.seq])
    assert (later[0].action, later[0].reason) == ("click #go", "page-error")


def test_a_reminder_that_the_text_is_not_saved_yet_accuses_nothing(tr, show):
    notice = "say('This is a preview of your text. Remember: it is not saved yet!', 'error')"
    show(form("<textarea>Draft</textarea>", f"await post('save'); {notice}"))
    assert tr.act(CLICK).reason == "accepted"


def test_a_confirmation_does_not_settle_a_write_that_a_mock_answered(tr, show):
    url = show(button("await post('save'); say('Order placed', 'success')"))
    tr.page.route(url + "save", lambda route: route.fulfill(json={"id": 7}), times=1)
    assert tr.act(CLICK, expect=[{"kind": "text", "matches": "Order placed"}]).reason == "mocked"


def test_an_ignored_element_casts_no_doubt_on_a_step(chrome, show, tmp_path):
    (config := tmp_path / "truefact.toml").write_text('ignore-element = [".sync"]')
    show(button("say('Saved'); add('<div class=sync><p role=alert class=error>Sync failed</div>')"))
    with truefact.attach(port=chrome.port, config=config) as own:
        outcome = own.act(CLICK)
    assert (outcome.reason, outcome.evidence["outcome"]["found"][0]["element"]) == ("page-confirmed", "p")
