import json

import pytest

SEND = "fetch('/api/NAME', {method: 'POST', body: '{}'})"
MARK = "email.setAttribute('aria-invalid', true); said.textContent = 'Adresse unbekannt'"


def form(on_submit="", *, field="", button="", more=""):
    return f"""<!doctype html><meta charset=utf-8><h1>Sign up</h1>
    <form onsubmit="event.preventDefault(); {on_submit}">
    <label>Email <input id=email {field}></label> <button id=go {button}>Go</button></form>
    <p id=said role=status></p> <button id=last onclick="{send("last")}">Last</button> {more}"""


def send(name):
    return SEND.replace("NAME", name)


@pytest.fixture(scope="module")
def sensor_options():
    return "--redact-field", "ssn"


@pytest.fixture
def show(sensed, context, site):
    def show(html):
        page = context.new_page()
        page.goto(site.page("/form", html))
        return page

    return show


def middle(page, selector):
    box = page.locator(selector).bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def test_a_write_keeps_the_wires_verdict_and_gains_what_the_page_showed(show, sensed, site):
    page = show(form(send("order?status=500") + "; said.textContent = 'Order placed'"))
    page.fill("#email", "Ada")
    page.click("#go")

    (record,) = sensed.records(1)
    assert (record["action"], record["reason"]) == ("POST /api/order", "server-error")
    assert record["evidence"]["network"]["status"] == 500
    shown = record["evidence"]["page"]
    assert (shown["treeAdded"], shown["treeRemoved"]) == (["status: Order placed"], [])
    assert (shown["formsBefore"], shown["urlAfter"]) == ({"email": "Ada"}, f"{site.url}/form")


def test_a_form_that_loads_another_page_shows_both(show, sensed, site):
    site.page("/thanks", "<h1>Thank you</h1>")
    page = show("<form method=post action='/api/join?status=303&to=/thanks'><button>Join</button></form>")
    page.click("button")

    (record,) = sensed.records(1)
    shown = record["evidence"]["page"]
    assert record["reason"] == "redirected"
    assert (shown["treeRemoved"], shown["treeAdded"]) == (["button: Join"], ["heading: Thank you"])


def test_a_write_that_nobody_pressed_for_has_the_page_as_it_stood(show, sensed):
    show(form(field="value=Ada")).evaluate(send("auto"))

    shown = sensed.records(1)[0]["evidence"]["page"]
    assert (shown["urlBefore"], shown["formsAfter"]) == (None, {"email": "Ada"})


def test_refusals_by_the_browser_are_reported_and_a_landed_resubmit_corrects_them(show, sensed):
    page = show(form(send("join"), field="required"))
    page.click("#go")
    page.press("#email", "Enter")
    page.fill("#email", "Ada")
    page.click("#go")

    assert sensed.told(3) == [
        ('click button "Go"', "validation-error"),
        ('press Enter in field "Email"', "validation-error"),
        ("POST /api/join", "accepted"),
    ]
    clicked, entered, landed = sensed.records()
    assert (landed["corrects"], landed["alsoCorrects"]) == (clicked["seq"], [entered["seq"]])


@pytest.mark.parametrize("leave", ["type", "goto"])
def test_a_refusal_by_script_is_seen_though_the_agent_moves_on_at_once(show, sensed, site, leave):
    page = show(form(MARK, field="oninput=\"said.textContent = ''; this.ariaInvalid = null\""))
    page.evaluate("go.click(); new Promise(later => setTimeout(later))")
    page.fill("#email", "Ada") if leave == "type" else page.goto(site.url)

    (record,) = sensed.records(1)
    assert record["reason"] == "validation-error" and "Adresse unbekannt" in record["why"]


def test_a_button_with_no_form_can_be_refused_too(show, sensed):
    show(f'<meta charset=utf-8><input id=email><button onclick="{MARK}">Go</button><p id=said>').click(
        "button"
    )

    assert sensed.told(1) == [('click button "Go"', "validation-error")]


def test_a_submit_that_did_nothing_is_inconclusive_whatever_telemetry_it_sent(show, sensed):
    show(form("navigator.sendBeacon('/api/clicked')")).click("#go")

    (record,) = sensed.records(1)
    assert (record["action"], record["verdict"]) == ('click button "Go"', "inconclusive")
    assert "expect" not in record["why"]


@pytest.mark.parametrize(
    ("html", "reason"),
    [
        (form(button="disabled"), "target-disabled"),
        (form(more="<div style='position: fixed; inset: 0'>We use cookies</div>"), "target-covered"),
    ],
    ids=["disabled", "covered"],
)
def test_a_submit_button_that_could_not_be_pressed_is_reported(show, sensed, html, reason):
    page = show(html)
    page.mouse.click(*middle(page, "#go"))

    assert sensed.told(1) == [('click button "Go"', reason)]


def test_a_form_in_another_sites_frame_and_one_in_a_shadow_root_are_sensed(show, sensed, site):
    site.page("/inner", form(field="required"))
    shadow = (
        "<div><template shadowrootmode=open><form><input required><button>Send</button></form></template>"
    )
    page = show(f"<iframe src='{site.other_site}/inner'></iframe>{shadow}")
    page.frame_locator("iframe").locator("#go").click()
    page.get_by_text("Send").click()

    assert sorted(sensed.told(2)) == [
        ('click button "Go"', "validation-error"),
        ('click button "Send"', "validation-error"),
    ]


def test_what_is_no_failed_submit_gets_no_record(show, sensed, site):
    """The dead submit at the end takes the longest to be reported, so any other record would come first."""
    page = show(
        form(
            send("join") + "; go.disabled = true",
            more="""<button id=dead>Copy</button> <a href=#top>Top</a>
            <form role=search onsubmit="return false"><input required><button id=find>Find</button></form>
            <form onsubmit="list.innerHTML += '<li>Milk'; return false"><button id=add>Add</button></form>
            <ul id=list></ul> <form onsubmit="return false"><button id=end>End</button></form>""",
        )
    )
    page.mouse.dblclick(*middle(page, "#go"))
    for selector in "#dead", "a", "h1", "#find", "#add", "#end":
        page.click(selector)

    assert sensed.told(2) == [("POST /api/join", "accepted"), ('click button "End"', "no-change")]


def test_secrets_stay_out_of_the_log_on_this_page_and_the_next(show, sensed, site):
    site.page(
        "/confirm", f'<p>Is 078-05-1120 right?</p><button onclick="{send("yes")}; document.body.remove()">'
    )
    page = show(
        """<form method=post action='/api/apply?status=303&to=/confirm'>
        <input name=ssn><input type=password name=word><button>Apply</button></form>"""
    )
    page.fill("[name=ssn]", "078-05-1120")
    page.fill("[name=word]", "correct horse")
    page.click("button")
    sensed.records(1)
    page.click("button")

    applied, confirmed = sensed.records(2)
    assert applied["evidence"]["page"]["formsBefore"] == {"ssn": "*" * 11, "word": "*" * 13}
    assert "text: Is *********** right?" in confirmed["evidence"]["page"]["treeRemoved"]
    assert "078-05" not in json.dumps([applied, confirmed]) + sensed.watch.out


def test_the_page_cannot_see_the_sensor(show):
    page = show(form())
    page.click("h1")

    assert (
        page.evaluate("Object.getOwnPropertyNames(window).filter(name => /truefact|sensed/i.test(name))")
        == []
    )


def test_a_page_too_large_to_read_beforehand_still_has_its_writes_judged(show, sensed):
    show(form(send("big"), more="<div hidden>" + "<i></i>" * 16000)).click("#go")

    (record,) = sensed.records(1)
    assert (record["reason"], record["evidence"]["page"]["urlBefore"]) == ("accepted", None)


def test_a_flood_of_writes_loses_none(show, sensed):
    show(form()).evaluate("for (let n = 0; n < 60; n++) fetch(`/api/item${n}`, {method: 'POST', body: n})")

    assert sorted(sensed.told(60)) == sorted((f"POST /api/item{n}", "accepted") for n in range(60))


def test_a_reminder_that_the_text_is_not_saved_yet_accuses_no_write(show, sensed):
    notice = "said.className = 'error'; said.textContent = 'This is a preview. It is not saved yet!'"
    show(form(f"{send('draft')}.then(() => {{ {notice} }})")).click("#go")

    (record,) = sensed.records(1)
    assert (record["reason"], len(record["evidence"]["page"]["treeAdded"])) == ("accepted", 1)
