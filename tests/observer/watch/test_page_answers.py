"""Plain watch asks the page what came of a write. Every case runs in a tab of its own, under one watch."""

import json

import pytest

from fixtures.adapters.socket_server import echo_socket
from fixtures.traps.site import TrapSite
from tests.support.commands import Watch, last_words
from tests.support.pages import api
from truefact.watch.page.looks import LARGE_ELEMENTS

PAGE = """<!doctype html><link rel=icon href="data:,"><body>%s<button id=go>Go</button><script>
const pause = ms => new Promise(resume => setTimeout(resume, ms));
const body = '{"title":"Build failed again"}';
const send = () => fetch(%s, {method: 'POST', body}).then(each => each.text());
function toast(markup, root = document.body) {
  const box = document.createElement('div');
  box.style = 'position:fixed;top:9px;right:9px';
  box.innerHTML = markup;
  root.append(box);
  setTimeout(() => box.remove(), 1500);
}
go.onclick = async () => { %s; window.done = true };
</script>"""
ERROR = "toast('<p class=toast-error>Could not save the note</p>')"
ICON = "<svg width=9 height=9><circle r=9 fill=#e5484d /></svg>"
FAILED, UNSURE = ("did-not-land", "page-error"), ("inconclusive", "unclear-change")
LANDED = ("landed", "accepted")
CASES = {
    "toast": ("", f"await send(); {ERROR}", FAILED),
    "late": ("", f"await send(); await pause(1500); {ERROR}", FAILED),
    "shadow": (
        "<div id=host></div>",
        "await send(); toast('<p role=status data-type=error>Ekki tókst að vista</p>',"
        " host.attachShadow({mode: 'closed'}))",
        UNSURE,
    ),
    "icon": ("", f"await send(); toast('{ICON}<p role=status>Ekki tókst að vista</p>')", UNSURE),
    "inline": (
        "<div id=note></div>",
        "await send(); note.innerHTML = '<span style=color:red>The name is too long</span>'",
        UNSURE,
    ),
    "inline-words": (
        "<div id=note></div>",
        "await send(); note.innerHTML = '<span style=color:red>Could not save the note</span>'",
        FAILED,
    ),
    "named": ("<p id=no hidden class=form-error>Ekki tókst</p>", "await send(); no.hidden = false", UNSURE),
    "sign": ("", "await send(); toast('<p role=status>❌ Ekki tókst að vista</p>')", UNSURE),
    "status": ("", "await send(); toast('<p class=ui-alert data-status=error>Ekki tókst</p>')", UNSURE),
    "chat": (
        "<div id=talk></div>",
        "await send(); talk.innerHTML = '<div class=message>Sorry, I could not find that order.</div>'",
        UNSURE,
    ),
    "optimism": ("", f"toast('<p class=toast-success>Saved</p>'); await send(); {ERROR}", FAILED),
    "rival": ("", f"await send(); await fetch('/api/list?status=500'); {ERROR}", UNSURE),
    "banner": ("<p role=alert class=error>Your last payment failed</p>", "await send()", LANDED),
    "redrawn": (
        "<div id=top_><p role=alert class=error>Your last payment failed</p></div>",
        "await send(); top_.innerHTML += ''",
        LANDED,
    ),
    "red": ("", "await send(); toast('<p class=toast-error>The note was deleted</p>')", LANDED),
    "echo": ("", "await send(); toast('<p role=status>Build failed again</p>')", LANDED),
    "reminder": ("", "await send(); toast('<p role=alert class=error>It is not saved yet</p>')", LANDED),
}


@pytest.fixture(scope="module")
def watched(chrome, browser, tmp_path_factory):
    folder = tmp_path_factory.mktemp("answers")
    watch = Watch(folder / "run.jsonl", "--port", chrome.port, cwd=folder).attached()
    context = browser.new_context()
    try:
        with TrapSite() as site:
            yield watch, context, site
    finally:
        context.close()
        watch.process.kill()


def said(watch, name):
    records = last_words(watch.records())
    return [(each["verdict"], each["reason"]) for each in records if each["action"].endswith(f"/{name}")]


@pytest.mark.parametrize("rows", [0, LARGE_ELEMENTS])
def test_a_message_overrules_a_bare_status_only_if_it_answers_the_write(watched, rows):
    watch, context, site = watched
    cases = {f"{name}-{rows}": case for name, case in CASES.items()}
    listing = f"<ul style='height:99px;overflow:auto'>{'<li>Row' * rows}</ul>"
    for name, (markup, script, wanted) in cases.items():
        page, url = context.new_page(), json.dumps(api(name, hold=1, status=204))
        page.goto(site.page(f"/{name}", PAGE % (listing + markup, url, script)))
        page.click("#go")
        site.wait_for(name)
        page.evaluate("pause(150)")
        site.release(name)
        page.wait_for_function("window.done")
        watch.until(lambda name=name, wanted=wanted: said(watch, name) == [wanted])
    assert {name: said(watch, name) for name in cases} == {name: [case[2]] for name, case in cases.items()}
    assert "Could not save" not in watch.log.read_text()


def test_an_alert_that_says_it_failed_fails_the_write_and_is_left_for_the_driver(watched):
    watch, context, site = watched
    page, dialogs = context.new_page(), []
    page.on("dialog", lambda dialog: dialogs.append(dialog))
    script = "await send(); alert('Could not save')"
    page.goto(site.page("/alerting", PAGE % ("", json.dumps(api("alerted", body="")), script)))
    with page.expect_event("dialog"):
        page.evaluate("void setTimeout(() => go.click())")
    watch.until(lambda: said(watch, "alerted") == [FAILED])
    dialogs[0].accept()  # Chrome refuses this if the dialog has been answered.
    page.wait_for_function("window.done")
    assert [each.message for each in dialogs] == ["Could not save"]


def test_an_action_link_gets_its_verdict_from_the_flash_that_follows(watched):
    watch, context, site = watched
    page = context.new_page()
    flashes = {"delete": "class=alert-danger>Could not delete it", "approve": "class=alert-success>Approved"}
    for verb, flash in flashes.items():
        site.page(f"/after-{len(verb)}", f"<p role=alert {flash}</p>")
        page.goto(site.page("/list", f"<a href='{api(verb, status=302, to=f'/after-{len(verb)}')}'>Do</a>"))
        page.click("a")
        watch.until(lambda verb=verb: said(watch, verb))
    assert said(watch, "delete") + said(watch, "approve") == [FAILED, ("landed", "page-confirmed")]


def test_a_link_that_only_leads_to_a_page_with_an_error_is_no_write(watched):
    watch, context, site = watched
    page = context.new_page()
    site.page("/broken-feed", "<p role=alert class=alert-danger>Could not fetch this feed</p>")
    page.goto(site.page("/feeds", "<a href=/broken-feed>Edit</a>"))
    page.click("a")
    page.wait_for_selector("p")
    page.evaluate("new Promise(resume => setTimeout(resume, 600))")
    page.evaluate("url => fetch(url, {method: 'PUT', body: '{}'})", api("after-feed", status=204))
    watch.write("after-feed")
    assert said(watch, "broken-feed") == []


def test_a_sign_in_form_that_a_script_draws_again_is_a_failed_sign_in(watched):
    watch, context, site = watched
    form = f"<form method=post action={api('enter', status=303, to='/shell')!r}><input name=user>"
    form += "<input type=password name=password><button>Go</button></form>"
    site.page("/form.js", f"document.body.innerHTML = {json.dumps(form)}", "text/javascript")
    site.page("/shell", "<body><script src=/form.js></script>")
    page = context.new_page()
    page.goto(site.page("/login", "<body><script src=/form.js></script>"))
    page.fill("[type=password]", "wrong")
    page.click("button")
    watch.until(lambda: said(watch, "enter") == [("did-not-land", "sign-in-failed")])


@pytest.mark.parametrize(
    ("name", "field", "check"),
    [("by-browser", "required", "true"), ("by-script", "", "note.value || !(said.textContent = 'Vantar')")],
)
def test_a_submit_that_the_page_refuses_fails_until_it_is_sent(watched, name, field, check):
    watch, context, site = watched
    page = context.new_page()
    form = f'<form method=post action={api("fixed-" + name, status=204)} onsubmit="return !!({check})">'
    form += f"<input id=note aria-invalid=true {field}><p id=said class=text-danger></p><button>Go</button>"
    page.goto(site.page(f"/{name}", form))
    page.click("button")
    refusal = watch.write(f"SUBMIT /{name}")
    page.fill("#note", "milk")
    page.click("button", no_wait_after=True)
    assert (refusal["reason"], watch.write(f"fixed-{name}")["corrects"]) == (
        "validation-error",
        refusal["seq"],
    )


def test_the_browsers_refusal_is_seen_without_a_click_handler_and_a_right_click_is_none(watched):
    watch, context, site = watched
    form = """<form method=post><button style="position:fixed;inset:0 auto auto 0;height:40px">Go</button>
        <input type=email><input type=search></form>
        <script>onmousedown = onmouseup = () => document.body.offsetTop</script>"""
    for button in ("right", "left"):
        page = context.new_page()
        page.goto(site.page(f"/{button}-click", form))
        page.keyboard.press("Tab")
        page.keyboard.press("Tab")
        page.keyboard.type("ann")
        page.mouse.click(9, 9, button=button)
    assert watch.write("SUBMIT /left-click")["reason"] == "validation-error"
    assert said(watch, "right-click") == []


def test_a_shortcut_and_a_checkbox_on_a_socket_are_judged_by_the_page(watched):
    watch, context, site = watched
    page = context.new_page()
    with echo_socket() as port:
        markup = f"""<input type=checkbox onchange="socket.send('echo 0')">Notify me<div id=view></div>
            <script>const socket = new WebSocket("ws://127.0.0.1:{port}/live");
            const answers = ["<p role=status>Setting saved", "<p role=alert>Could not save"];
            socket.onmessage = (message) => setTimeout(() => view.innerHTML = answers[message.data], 500);
            onkeydown = (event) => event.key === "s" && socket.send("echo 1");
            </script>"""
        page.goto(site.page("/socket", markup))
        page.wait_for_function("socket.readyState === 1")
        page.click("input")
        watch.until(lambda: said(watch, "live"))
        page.keyboard.press("Control+s")
        watch.until(lambda: said(watch, "live")[1:])
    assert said(watch, "live") == [("landed", "page-confirmed"), FAILED]
