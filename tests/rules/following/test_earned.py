"""A status earns landed only when the reply is what a success of that request looks like."""

import pytest

from tests.support.traffic import Traffic
from truefact_rules.base.verdict import Verdict

LANDED, FAILED, UNSURE = Verdict.LANDED, Verdict.DID_NOT_LAND, Verdict.INCONCLUSIVE
JSON, HTML, TEXT = "application/json", "text/html", "text/plain"
NOTICE = "<br />\n<b>Notice</b>:  Undefined index: x in <b>/app/save.php</b> on line <b>3</b><br />\n"
SHELL = '<!doctype html><head><script src="/app.js"></script></head><body><div id="root"></div></body>'
FIREWALL = (
    "<html><head><title>Request Rejected</title></head>"
    "<body>The requested URL was rejected. Your support ID is 4417</body></html>"
)
PORTAL = "<html><head><title>Hotel Lux</title></head><body><h1>Bienvenue au Lux</h1><p>Chambre?</p>"


def verdict_of(traffic):
    (write,) = traffic.end()
    return write.judgement.verdict


def saved(answer, media_type=JSON, *, url="/api/notes", sent=None, status=200, to=None):
    traffic = Traffic()
    request = traffic.begin(url, sent or {"title": "Groceries"})
    if to:
        traffic.redirect(request, 302, to)
    traffic.answer(request, status, answer, media_type=media_type)
    return verdict_of(traffic)


@pytest.mark.parametrize(
    "answer",
    [
        {"error": {"code": "OK", "message": ""}, "data": {"n": 1}},
        {"errors": [{"code": 0, "message": "OK"}]},
        {"errors": [{"severity": "warning", "message": "Long title"}]},
        {"errors": {"hasErrors": False, "type": "ErrorList"}},
        {"errorMessage": "Record saved successfully"},
        {"errorCode": "E0000", "errorMessage": "Success"},
        {"errno": 0, "error": "succ"},
        {"error": "N"},
        {"error": "[]"},
        {"result": "saved_without_error"},
        {"code": "ERR_0"},
        {"code": "NOK"},
        {"noteId": 9, "status": "failed", "error": "Test 3 failed"},
        {"message": "Vote counted. You cannot vote again."},
        {"message": "Token revoked and cannot be used again"},
        {"message": "If the address exists, we have sent a link. Can't find it? Check spam."},
    ],
    ids=str,
)
def test_a_success_in_the_shape_of_an_error_is_not_accused(answer):
    assert saved(answer) is not FAILED


@pytest.mark.parametrize(
    "answer",
    [
        {"error": "Your account is disabled"},
        {"error": "The payment was not successful"},
        {"error": "Only successful orders can be reviewed"},
        {"errors": [{"severity": "warning", "message": "Long"}, {"severity": "error", "message": "Taken"}]},
        {"code": "ERR_1001"},
        {"status": "KO"},
        {"success": False, "noteId": 9, "status": "failed"},
    ],
    ids=str,
)
def test_its_likeness_to_one_excuses_no_error(answer):
    assert saved(answer) is FAILED


@pytest.mark.parametrize(
    ("answer", "media_type", "verdict"),
    [
        ('done17({"success": false});', "text/javascript", FAILED),
        ('done17({"success": true});', "text/javascript", LANDED),
        ('<textarea>{"success": false}</textarea>', HTML, FAILED),
        ("success=false", TEXT, FAILED),
        ("id=7&rev=2", TEXT, LANDED),
        ("<reply><quotaExceeded>true</quotaExceeded></reply>", "application/xml", UNSURE),
        ("<ValidationException><field>title</field></ValidationException>", "application/xml", UNSURE),
        ("<boolean>false</boolean>", "application/xml", UNSURE),
        ("<boolean>true</boolean>", "application/xml", LANDED),
        ("/login?next=/notes", TEXT, UNSURE),
        ("/notes/7", TEXT, LANDED),
        ('{"step": 1}\n{"errorDetail": {"message": "x"}}\n', "application/x-ndjson", UNSURE),
    ],
)
def test_a_refusal_is_read_in_whatever_wraps_it(answer, media_type, verdict):
    assert saved(answer, media_type) is verdict


def test_a_sign_of_failure_counts_where_every_post_is_answered_201():
    assert saved({"violations": ["title"]}, status=201) is UNSURE


def page(content=""):
    return (
        '<!doctype html><html><head><link rel="stylesheet" href="/site.css"></head><body>'
        f"<h1>Files</h1>{content}<p>Everything that your team has uploaded is listed here, by folder.</p>"
        "<ul><li>budget.ods</li><li>minutes.odt</li></ul></body></html>"
    )


def submitted(answer, *, to=None, before=""):
    traffic = Traffic()
    traffic.visit("/files", page(before))
    traffic.submit("/files/copy", {"target": "archive"}, answer, to=to)
    return verdict_of(traffic)


@pytest.mark.parametrize(
    "answer",
    [
        "",
        "true",
        '"ok"',
        {},
        [],
        {"ok": True},
        {"status": "success"},
        {"code": 0, "msg": ""},
        {"code": 200, "msg": "操作成功"},
        {"title": "Groceries"},
        {"id": 7, "title": "Groceries", "status": "pending"},
        {"id": 7, "title": "Groceries", "message": "Could not find the milk"},
        {"success": True, "updated": 1},
        {"success": True, "created": 0, "updated": 2},
        {"acknowledged": True, "matchedCount": 1, "modifiedCount": 1},
        {"id": 7, "title": "Groceries", "deleted": False},
        {"message": "Note saved"},
        {"message": "Your changes have been saved."},
        {"message": "Password reset link sent"},
        {"message": "Added to cart"},
        {"message": "Login successful"},
        {"message": "Logged out"},
        {"message": "User invited"},
        {"message": "Welcome back, Ada"},
        {"status": "active"},
        {"message": "Thanks for subscribing!"},
        {"message": "Erfolgreich gespeichert"},
        {"message": "Modifications enregistrées"},
        {"message": "保存しました"},
        {"message": "Imported with no errors"},
        {"message": "Hello there", "total": 3},
        {"flash": [{"type": "success", "text": "Saved"}]},
    ],
    ids=str,
)
def test_what_a_success_looks_like_is_landed(answer):
    assert saved(answer) is LANDED


@pytest.mark.parametrize(
    ("answer", "media_type"),
    [
        ("OK", TEXT),
        ("Created", TEXT),
        ("1", HTML),
        ("/notes/7", TEXT),
        ("<li>Groceries</li>", HTML),
        ("<result><saved>1</saved></result>", "application/xml"),
        (NOTICE + '{"success": true}', HTML),
        ('data: {"type":"text","text":"An error is a mistake"}\n\ndata: [DONE]\n\n', "text/event-stream"),
        ('{"step":1}\n{"step":2,"done":true}\n', "application/x-ndjson"),
        ('toastr.success("Saved");', "text/javascript"),
        ('$("#n").on("error", function () { alert("Could not save"); });', "text/javascript"),
        ('form.clearError("title"); Turbo.visit("/notes/7");', "text/javascript"),
        ('if (bad) alert("Could not save");', "text/javascript"),
    ],
)
def test_a_success_in_another_format_is_landed(answer, media_type):
    assert saved(answer, media_type) is LANDED


@pytest.mark.parametrize("whole_page", [SHELL, FIREWALL, PORTAL], ids=["shell", "firewall", "portal"])
def test_a_whole_page_is_no_answer_to_a_json_save(whole_page):
    assert saved(whole_page, HTML) is UNSURE


@pytest.mark.parametrize(
    ("to", "answer", "verdict"),
    [
        ("/error", page(), UNSURE),
        ("/500.html", "", UNSURE),
        ("/notes?error=quota", "", UNSURE),
        ("https://gateway.test/welcome", PORTAL, UNSURE),
        ("https://login.corp.test/start?next=1", SHELL, FAILED),
        ("https://corp.test/oauth2/authorize?client_id=shop", SHELL, FAILED),
    ],
)
def test_a_json_save_that_is_led_astray_is_not_landed(to, answer, verdict):
    assert saved(answer, HTML, to=to) is verdict


def test_a_json_save_may_redirect_to_the_saved_thing():
    assert saved({"id": 7, "title": "Groceries"}, to="/api/notes/7") is LANDED


@pytest.mark.parametrize("stranger", [SHELL, FIREWALL, PORTAL], ids=["shell", "firewall", "portal"])
def test_a_form_answered_by_a_stranger_is_inconclusive(stranger):
    assert submitted(stranger) is UNSURE


def test_a_form_may_hand_the_user_to_another_site():
    assert submitted(PORTAL, to="https://hotel.test/booking/7") is LANDED


@pytest.mark.parametrize("to", [None, "/files"])
@pytest.mark.parametrize(
    "words",
    [
        "Could not copy the file",
        "Access refused",
        "Die Datei konnte nicht kopiert werden",
        "Impossible de copier le fichier",
        "No se pudo copiar el archivo",
        "Не удалось скопировать файл",
        "ファイルのコピーに失敗しました",
    ],
)
def test_a_new_message_that_says_it_failed_did_not_land(words, to):
    assert submitted(page(f'<p class="message">{words}</p>'), to=to) is FAILED


def test_an_unmarked_line_of_failure_decides_only_on_a_page_that_was_seen_before():
    answer = page("<p>Could not copy the file</p>")
    assert submitted(answer, to="/files") is FAILED
    assert submitted(answer, to="/folders") is UNSURE


@pytest.mark.parametrize("to", [None, "/files"])
@pytest.mark.parametrize(
    "content",
    [
        '<p class="message">The file was copied</p>',
        '<p class="message">Die Datei wurde kopiert</p>',
        '<p class="message">Query executed, 1 row affected</p>',
        '<p class="message">Copied "Could not sleep.txt"</p>',
        '<p class="help">You cannot undo this</p>',
        "<p>If the copy failed, ask us</p>",
        "<table><tr><td>Monday</td><td>Backup failed</td></tr></table>",
    ],
)
def test_words_that_are_not_this_writes_failure_leave_it_landed(content, to):
    assert submitted(page(content), to=to) is LANDED


@pytest.mark.parametrize("to", [None, "/files"])
@pytest.mark.parametrize(
    "content",
    [
        '<p class="message">This needs a paid plan</p>',
        '<p class="message">Ekki tókst að vista</p>',
        '<p class="message">Someone else changed it meanwhile</p>',
    ],
)
def test_a_message_that_is_all_that_changed_has_to_be_understood(content, to):
    assert submitted(page(content), to=to) is UNSURE


def test_an_unmarked_line_can_say_that_nothing_changed():
    assert submitted(page("<p>No changes were made</p>"), to="/files") is UNSURE


def test_a_message_may_be_unclear_when_the_page_shows_the_effect_or_it_names_what_was_asked():
    assert submitted(page('<p class="message">Afritað</p><h2>archive</h2>'), to="/files") is LANDED
    traffic = Traffic()
    traffic.visit("/files", page())
    traffic.submit(
        "/invitations/4/decline", {}, page('<p class="message">Invitation declined</p>'), to="/files"
    )
    assert verdict_of(traffic) is LANDED


@pytest.mark.parametrize("words", ["Algo salió mal.", "Etwas ist schiefgelaufen.", "Что-то пошло не так."])
def test_something_went_wrong_is_a_failure_in_other_languages_too(words):
    assert submitted(page(f'<p class="message">{words}</p>'), to="/files") is FAILED


def test_a_standing_line_of_failure_is_not_this_writes():
    standing = '<p class="message">Could not check for updates</p>'
    assert submitted(page(standing), to="/files", before=standing) is LANDED


def test_the_first_page_after_signing_in_may_have_troubles_of_its_own():
    traffic = Traffic()
    traffic.visit("/login", page())
    home = page('<p class="message">Could not check for updates</p>')
    traffic.submit("/login", {"user": "ada", "password": "secret"}, home, to="/home")
    assert verdict_of(traffic) is UNSURE


@pytest.mark.parametrize(("to", "verdict"), [("/", UNSURE), ("/dashboard", LANDED)])
def test_a_sign_in_that_leads_to_a_bare_shell_needs_a_sign_of_a_session(to, verdict):
    traffic = Traffic()
    traffic.submit("/login", {"user": "ada", "password": "secret"}, SHELL, to=to)
    assert verdict_of(traffic) is verdict


@pytest.mark.parametrize(
    "answer",
    [
        {"success": True, "updated": 0},
        {"ok": True, "data": {"rowsAffected": 0}},
        {"success": True, "message": "0 of 3 records were imported"},
        {"success": True, "count": 0},
        {"success": True, "message": "No changes were made"},
        {"success": True, "message": "Nothing to update"},
        {"success": True, "message": "Keine Änderungen"},
        {"success": True, "message": "Could not save the note"},
        {"result": "noop"},
    ],
    ids=str,
)
def test_a_success_that_changed_nothing_is_inconclusive(answer):
    assert saved(answer) is UNSURE


@pytest.mark.parametrize("media_type", [JSON, HTML])
@pytest.mark.parametrize(
    ("answer", "verdict"),
    [
        (NOTICE + '{"success": false}', FAILED),
        ('Warning: x in /a.php on line 3\n{"error": "Quota exceeded"}', FAILED),
        ('here 1{"success": false}', FAILED),
        ('{"success": false}<!-- 0.03s -->', FAILED),
        (NOTICE, UNSURE),
    ],
)
def test_stray_output_hides_no_failure(answer, verdict, media_type):
    assert saved(answer, media_type) is verdict


@pytest.mark.parametrize(
    ("answer", "verdict"),
    [
        ({"message": "Could not change plan: your card was declined."}, FAILED),
        ({"detail": "Speichern fehlgeschlagen"}, FAILED),
        ({"msg": "保存失败"}, FAILED),
        ('"Unable to save"', FAILED),
        ({"flash": [{"type": "error", "text": "Ei onnistu"}]}, FAILED),
        ({"message": "Levy on täynnä"}, UNSURE),
        ({"message": "That name belongs to someone else"}, UNSURE),
        ({"message": "This note was deleted by another user"}, UNSURE),
        ({"message": "Your address is not verified"}, UNSURE),
        ({"fehler": "Kein Platz"}, UNSURE),
        ({"code": 4031}, UNSURE),
    ],
    ids=str,
)
def test_a_message_alone_has_to_say_that_it_succeeded(answer, verdict):
    assert saved(answer) is verdict


@pytest.mark.parametrize(
    ("url", "answer"),
    [
        ("/invitations/7/decline", {"message": "Invitation declined"}),
        ("/products/7/sold-out", {"message": "Product sold out"}),
        ("/products/7/toggle", {"message": "The product is now unavailable"}),
        ("/jobs/retry", {"message": "Failed jobs retried"}),
        ("/cache", {"message": "Cache invalidated"}),
        ("/users/7/block", {"message": "User blocked"}),
        ("/chat", {"response": "Paris is the capital of France."}),
        ("/chat", {"message": "Paris is the capital of France."}),
    ],
)
def test_a_message_that_was_asked_for_is_not_accused(url, answer):
    assert saved(answer, url=url, sent={"message": "Well?"}) is not FAILED


@pytest.mark.parametrize(
    ("url", "answer", "verdict"),
    [
        ("/payments", {"resultCode": "Refused", "pspReference": "88"}, FAILED),
        ("/charges", {"id": "ch_1", "amount": 5, "status": "declined"}, FAILED),
        ("/payments", {"resultCode": "RedirectShopper", "action": {"url": "/3ds"}}, UNSURE),
        ("/payment_intents/7/confirm", {"id": "pi_7", "amount": 5, "status": "requires_action"}, UNSURE),
        ("/payments", {"id": "p1", "amount": 5, "status": "pending"}, UNSURE),
        ("/api/notes", {"status": "pending"}, UNSURE),
        ("/api/notes", {"success": True, "requiresConfirmation": True}, UNSURE),
        ("/payments", {"resultCode": "Authorised", "pspReference": "88"}, LANDED),
        ("/charges", {"id": "ch_1", "amount": 5, "status": "succeeded"}, LANDED),
        ("/orders/7/cancel", {"message": "Order cancelled"}, LANDED),
        ("/orders/7/cancel", {"message": "Order is already cancelled"}, UNSURE),
        ("/orders", {"id": 7, "total": 5, "status": "pending"}, LANDED),
        ("/payments/7/decline", {"id": 7, "amount": 5, "status": "declined"}, LANDED),
    ],
    ids=str,
)
def test_a_result_that_is_refused_pending_or_unfinished_is_not_landed(url, answer, verdict):
    assert saved(answer, url=url) is verdict


@pytest.mark.parametrize(
    ("answer", "media_type", "verdict"),
    [
        ('data: {"n":1}\n\ndata: {"type":"error","errorText":"Quota"}\n\n', "text/event-stream", UNSURE),
        ("event: error\ndata: Quota\n\n", "text/event-stream", UNSURE),
        ('{"step":1}\n{"error":"disk full"}\n', "application/x-ndjson", UNSURE),
        ('{"step":1}\n{"success":false}\n', "application/x-ndjson", FAILED),
        ('0:"Hello"\n3:"Quota"\n', TEXT, UNSURE),
        ('alert("Could not save the note");', "text/javascript", FAILED),
        ('toastr.error("Levy on täynnä");', "text/javascript", FAILED),
        ({"action": "save", "exec": 'this.display_message("Levy on täynnä","error",0);'}, JSON, FAILED),
        ({"action": "save", "exec": "app.quota_error(7);"}, JSON, UNSURE),
        ({"action": "save", "exec": 'app.session_error("/?_task=login");'}, JSON, FAILED),
        ('Turbo.visit("/users/sign_in");', "text/javascript", FAILED),
        (b"\x82\xa2ok\xc2\x01\x00", "application/msgpack", UNSURE),
        ('{"saved": tru', JSON, UNSURE),
        ("<a><b></a>", "application/xml", UNSURE),
    ],
    ids=str,
)
def test_a_stream_a_script_or_an_unreadable_payload_earns_nothing(answer, media_type, verdict):
    assert saved(answer, media_type) is verdict


@pytest.mark.parametrize(
    ("error", "reason"),
    [
        ("INTERNET_DISCONNECTED", "connection-lost"),
        ("ADDRESS_UNREACHABLE", "connection-lost"),
        ("NAME_NOT_RESOLVED", "never-sent"),
    ],
)
def test_losing_the_network_does_not_prove_that_nothing_was_sent(error, reason):
    traffic = Traffic()
    traffic.fail(traffic.begin("/api/notes"), f"ERR_{error}")
    assert traffic.reasons() == [reason]
