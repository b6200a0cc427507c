import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.traffic import Traffic
from truefact_rules.web.page import Page

TITLE = {"title": "Quarterly plan"}
SIGN_IN = "<form action=/enter><input name=user><input type=password name=pw></form>"
CREDENTIALS = {"user": "someone", "pw": "hunter22"}
SIGN_OUT = "<a href=/logout>Out</a>"
DANGER = "<div class='alert alert-danger'>Nicht gespeichert</div>"
SUCCESS = "<div class='alert alert-success'>Gespeichert</div>"
WARNING = "<div class='flash warning'>Achtung</div>"


def form(inside="", value="Quarterly plan", field=""):
    return f"<form action=/new>{inside}<input name=title value='{value}' {field}><button>Save</button></form>"


def outcome(before, after, url="/new", fields=TITLE, settings=None, **options):
    traffic = Traffic(**(settings or {}))
    if before is not None:
        traffic.visit(url, before)
    traffic.submit(url, fields, after, **options)
    (reason,) = traffic.reasons() + traffic.excluded
    return reason


@pytest.mark.parametrize(
    "after",
    [
        DANGER + form(),
        form("<ul class=errorlist><li>必須です</li></ul>"),
        form("<span class=text-danger>Trop court</span>"),
        form("<p class='mt-2 text-red-600'>Taken</p>"),
        form(field="aria-invalid=true"),
        form(field="class='form-control is-invalid'"),
        form("<div id=error_explanation>No</div>"),
        "<x-alert variant=danger>No</x-alert>" + form(),
        "<div class=toast data-type=error>No</div>" + form(),
        "<div class='banner banner-critical'>No</div>" + form(),
        "<div class=conflict>Changed meanwhile</div>" + form("<p class=conflict>Yours</p>"),
    ],
)
def test_a_form_that_comes_back_with_a_new_error_in_any_language_did_not_land(after):
    assert outcome(form(value=""), after) == "form-error"


@pytest.mark.parametrize(
    "decoy",
    [
        "<div class=error hidden>No</div>",
        "<div class='error d-none'>No</div>",
        "<div style='display: none'><p class=error>No</p></div>",
        "<style>.toast-error{display:none}</style><div class=toast-error>No</div>",
        "<div class='notice notice-error hide-if-js'>Needs script</div>",
        "<template><p class=error>No</p></template>",
        "<div class=modal><div class='alert alert-danger'>Sure?</div></div>",
        "<div class='alert alert-danger'>  </div>",
        "<a class='btn btn-danger'>Delete</a>",
        "<span class=text-danger>*</span>",
        "<span class='badge bg-danger'>Overdue</span>",
        "<table><tr class=error><td class=failed>Build 7</td></tr></table>",
        "<p class=negative>-12 EUR</p>",
        "<p class=critical data-level=error>Disk alarm</p>",
        "<font color=red>Sale</font>",
        "<h2 id=error-handling>Error handling</h2>",
        "<pre><span class=err>oops</span></pre>",
        "<div class='box panel-danger'>Careful<form><button type=submit>Delete</button></form></div>",
        "<article><p>Error 500: failed, invalid, permission denied</p></article>",
        "<p class=error>Quarterly plan</p>",
        "<aside>" + SIGN_IN + "</aside>",
    ],
)
def test_a_decoy_on_the_landing_page_accuses_nothing(decoy):
    assert outcome(form(), f"<h1>Plans</h1>{decoy}", to="/plans") == "redirected"


@pytest.mark.parametrize(
    ("before", "after", "options", "reason"),
    [
        (form(), "<h1>Danke</h1>", {}, "accepted"),
        (form(), form(), {}, "form-returned"),
        (form(), form(value=""), {}, "form-returned"),
        (form(), "<form><input type=hidden name=copy value='Quarterly plan'></form>", {}, "form-returned"),
        (form(), form(value="") + "<li>Quarterly plan</li>", {}, "accepted"),
        (form(), SUCCESS + form(), {}, "confirmed"),
        (SUCCESS + form(), SUCCESS + form(), {}, "form-returned"),
        (form(), form(), {"status": 201}, "accepted"),
        (form(), SUCCESS + DANGER + form(), {}, "doubtful-mark"),
        (form(), form(), {"to": "/new"}, "redirected"),
        (form(), DANGER + form(), {"to": "/new"}, "form-error"),
        (form(), DANGER, {"to": "/plans"}, "form-error"),
        (form(), DANGER + "<h1>Quarterly plan</h1>", {"to": "/plans/1"}, "doubtful-mark"),
        (form(), WARNING, {"to": "/plans"}, "doubtful-mark"),
        (form(), "<p class=alert>Nein</p>", {"to": "/plans"}, "doubtful-mark"),
        (form(), "<x-alert type=success role=alert>Ja</x-alert>", {"to": "/plans"}, "confirmed"),
        (form(), form("<span style='color:#c00'>Gespeichert</span>"), {}, "form-returned"),
        (form(), "<font color=red>Nein</font>", {}, "doubtful-mark"),
        (form(), WARNING + "<h1>Quarterly plan</h1>", {"to": "/plans/1"}, "redirected"),
        (
            "<p class=error>3 jobs failed</p>" + form(),
            "<p class=error>4 jobs failed</p>",
            {"to": "/plans"},
            "redirected",
        ),
        (None, DANGER, {"to": "/plans"}, "doubtful-mark"),
        (None, form(field="aria-invalid=true"), {}, "form-error"),
        (None, "<h1>Plans</h1>", {"to": "/plans"}, "redirected"),
        (form(), "", {"to": "/denied", "landing": 403}, "denied"),
        (form(), "", {"to": "/gone", "landing": 404}, "unclear-reply"),
        (form(), "", {"to": "/new/", "status": 301}, "unclear-reply"),
        (form(), None, {}, "unreadable-reply"),
        (form(), None, {"to": "/plans"}, "unreadable-reply"),
        (form(), DANGER + form(), {"settings": {"read_bodies": False}}, "accepted"),
        (form(), "<div>" * 600, {}, "unreadable-reply"),
        (form(), "<span class=text-danger>Taken</span>", {"kind": "XHR"}, "doubtful-mark"),
        (form(), "<span class=text-danger>Could not save</span>", {"kind": "XHR"}, "form-error"),
        (form(), WARNING + form(), {}, "doubtful-mark"),
        (form(), "<div class=errorMessage>No</div>", {}, "doubtful-mark"),
        (form(), "<html><h1>OperationalError</h1></html>", {}, "form-error"),
        (form(), "<li>Quarterly plan <b class=text-danger>late</b></li>", {"kind": "XHR"}, "accepted"),
        (
            form(),
            f"<turbo-stream action=update><template>{DANGER}</template></turbo-stream>",
            {"kind": "Fetch"},
            "form-error",
        ),
    ],
)
def test_the_landing_page_is_read_against_the_page_before(before, after, options, reason):
    assert outcome(before, after, **options) == reason


@pytest.mark.parametrize(
    ("url", "before", "fields", "after", "options", "reason"),
    [
        ("/enter", SIGN_IN, CREDENTIALS, SIGN_IN, {}, "sign-in-failed"),
        ("/login", SIGN_IN, CREDENTIALS, SIGN_IN, {"to": "/login?again"}, "sign-in-failed"),
        ("/login", SIGN_IN, CREDENTIALS, SIGN_OUT, {"to": "/home"}, "redirected"),
        (
            "/login",
            "<form><input name=user></form>",
            {"user": "someone"},
            "<input type=password name=pw>",
            {"to": "/login/2"},
            "redirected",
        ),
        ("/new", form(), TITLE, SIGN_IN, {"to": "/anmelden"}, "sign-in-required"),
        ("/new", form(), TITLE, "<div id=app></div>", {"to": "/users/sign_in"}, "sign-in-required"),
        ("/new", form(), TITLE, SUCCESS + SIGN_IN, {"to": "/login"}, "confirmed"),
        ("/new", form(), TITLE, "<h1>Tips</h1>", {"to": "/blog/login-tips"}, "redirected"),
        ("/logout", form(), {}, SIGN_IN, {"to": "/login"}, "redirected"),
        ("/register", SIGN_IN, CREDENTIALS, SIGN_IN, {"to": "/login"}, "redirected"),
        ("/password", SIGN_IN, CREDENTIALS, SIGN_IN, {"to": "/login?next=/password"}, "sign-in-required"),
        ("/mailbox", SIGN_OUT + SIGN_IN, CREDENTIALS, SIGN_OUT + SIGN_IN, {"to": "/mailbox"}, "redirected"),
    ],
)
def test_a_password_field_means_failure_except_where_success_leads_there(
    url, before, fields, after, options, reason
):
    assert outcome(before, after, url, fields, **options) == reason


@pytest.mark.parametrize(
    ("script", "reason"),
    [
        (r"""$('#box').html('<div class=\"errors\">Can\'t save<\/div>');""", "form-error"),
        (r"""$('#box').html('<form><input name=\"title\"><\/form>'); log("error");""", "accepted"),
        ("'" + "\\'" * 5000, "accepted"),
    ],
    ids=["error", "fresh-form", "unclosed"],
)
def test_html_inside_a_script_reply_is_read_as_a_fragment(script, reason):
    traffic = Traffic()
    traffic.visit("/new", form())
    traffic.answer(traffic.begin("/new", TITLE, kind="XHR"), 200, script, media_type="text/javascript")
    assert traffic.reasons() == [reason]


@pytest.mark.parametrize(
    ("says", "reason"),
    [
        ({"html": form(DANGER)}, "form-error"),
        ([{"command": "insert", "data": DANGER}], "form-error"),
        ({"cart": DANGER + "<p>Three other things that are in the cart</p>"}, "doubtful-mark"),
        ({"html": form()}, "accepted"),
        ({"id": 7, "rendered": DANGER}, "accepted"),
    ],
)
def test_html_inside_a_json_reply_counts_only_by_its_errors(says, reason):
    traffic = Traffic()
    traffic.visit("/new", form())
    traffic.post("/new", body=TITLE, says=says)
    assert traffic.reasons() == [reason]


@pytest.mark.parametrize(
    "text", ["Order cancelled", "Only 2 left in stock", "Build failed", "Request rejected"]
)
@pytest.mark.parametrize("to", [None, "/plans"])
def test_a_red_message_that_says_nothing_against_the_write_never_accuses_it(text, to):
    red = f"<div class='alert alert-danger'>{text}</div><h1>Plans</h1>"
    assert outcome(form(), red, url="/requests/7/reject", to=to) in (
        "doubtful-mark",
        "accepted",
        "redirected",
    )


def test_labels_in_a_wrapper_whose_class_holds_errors_are_no_message():
    wrapped = (
        "<form action=/new><div class='field has-errors'><label>Title</label><input name=title></div></form>"
    )
    assert outcome(form(), wrapped + "<p>Quarterly plan</p>") == "accepted"


def test_a_standing_notice_on_the_page_that_a_sign_in_leads_to_accuses_nothing():
    home = f"{SIGN_OUT}<div class='alert alert-danger'>Your licence has expired</div>"
    assert outcome(SIGN_IN, home, "/login", CREDENTIALS, to="/home") == "redirected"


def test_a_new_error_counts_inside_the_submitted_form_though_its_dialog_is_shut():
    def dialog(inside):
        return f"<div class=modal>{form(inside)}</div>"

    assert outcome(dialog(""), dialog(DANGER)) == "form-error"
    assert outcome(dialog(DANGER), dialog(DANGER), to="/new") == "redirected"
    assert outcome(form(), dialog(DANGER), to="/plans") == "redirected"


def test_text_that_the_page_showed_already_is_no_sign_of_success():
    heading = "<h1>Quarterly plan</h1>"
    assert outcome(heading + form(), heading + DANGER) == "form-error"


def test_the_same_error_twice_fails_twice_and_one_success_corrects_both():
    traffic = Traffic()
    traffic.visit("/new", form())
    for title in ("Plan one", "Plan two"):
        traffic.submit("/new", {"title": title}, DANGER + form(value=title))
    traffic.submit("/new", {"title": "Plan three"}, "<h1>Plans</h1>", to="/plans")
    writes = sorted(traffic.end(), key=lambda write: write.number)
    assert [(write.judgement.reason.code, write.corrects) for write in writes] == [
        ("form-error", ()),
        ("form-error", ()),
        ("redirected", (1, 0)),
    ]


def test_a_form_filled_in_afresh_corrects_nothing():
    traffic = Traffic()
    traffic.visit("/new", form())
    traffic.submit("/new", TITLE, DANGER + form())
    traffic.visit("/new", form())
    traffic.submit("/new", {"title": "Another"}, "", to="/plans")
    assert [write.corrects for write in traffic.end()] == [(), ()]


def test_a_banner_on_a_page_reached_by_going_back_is_not_new():
    traffic = Traffic()
    traffic.visit("/new", DANGER + form())
    traffic.visit("/help", "<h1>Help</h1>")
    saving = traffic.begin("/save", TITLE, kind="Document", headers={"referer": "https://shop.test/new"})
    traffic.answer(saving, 200, DANGER + "<h1>Thanks</h1>", media_type="text/html")
    assert traffic.reasons() == ["accepted"]


def test_a_banner_seen_on_the_landing_page_earlier_is_not_new():
    traffic = Traffic()
    traffic.visit("/plans", DANGER)
    traffic.visit("/new", form())
    traffic.submit("/new", TITLE, DANGER, to="/plans")
    assert traffic.reasons() == ["redirected"]


PIECES = [
    *"<form> </form> <div </div> <input <style> </style> <select> <textarea> <table> <tr".split(),
    *"<p <svg> <a > < \" ' { } , \x00 é".split(),
    *(
        " class=error",
        " type=password",
        " name=title",
        " role=alert",
        " aria-invalid=true",
        " action=http://[",
        " id",
        " class",
    ),
    *(".a{display:none}", "#1>>{display:none}", "<turbo-stream>", " class=invalid-feedback", " value"),
]


@given(st.lists(st.sampled_from(PIECES), max_size=40).map("".join), st.sampled_from([None, "/plans"]))
def test_any_markup_gets_a_verdict_and_raises_nothing(html, to):
    assert Page("https://shop.test/", html).readable
    assert outcome(html, html[::-1] + html, to=to) != "rule-error"


def test_an_error_counts_after_thousands_of_other_marks():
    fields = "<input name=a required><p class=invalid-feedback>Needed</p>" * 2100
    rows = "".join(f"<p class=text-danger>{'late ' * n}order</p>" for n in range(210))
    page = f"<form method=post>{fields}</form>{rows}"
    traffic = Traffic()
    traffic.visit("/edit", page)
    traffic.submit("/edit", {"a": "1"}, page + "<p class=alert-danger>The name is already taken</p>")
    assert traffic.reasons() == ["form-error"]
