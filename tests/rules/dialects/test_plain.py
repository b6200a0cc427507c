"""A reply in no known protocol earns landed only when it is what a success of its request looks like."""

import pytest

from tests.support.traffic import Traffic
from truefact_rules.base.verdict import Verdict

LANDED, FAILED, UNSURE = Verdict.LANDED, Verdict.DID_NOT_LAND, Verdict.INCONCLUSIVE
JSON, HTML, TEXT = "application/json", "text/html", "text/plain"
NOTICE = "<br />\n<b>Notice</b>:  Undefined index: x in <b>/app/save.php</b> on line <b>3</b><br />\n"


def saved(answer, media_type=JSON, *, url="/api/notes", sent=None, status=200):
    traffic = Traffic()
    traffic.answer(traffic.begin(url, sent or {"title": "Groceries"}), status, answer, media_type=media_type)
    (write,) = traffic.end()
    return write.judgement.verdict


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
        {"errors": [{"severity": "warning", "message": "Long"}, {"severity": "error", "message": "Taken"}]},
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
        ("<r><row><ok>false</ok></row><row><ok>true</ok></row></r>", "application/xml", UNSURE),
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
        (
            'data: {"type":"text","text":"An error"}\n\ndata: {"type":"finish"}\n\ndata: [DONE]\n\n',
            "text/event-stream",
        ),
        ('{"step":1}\n{"step":2,"done":true}\n', "application/x-ndjson"),
    ],
)
def test_a_success_in_another_format_is_landed(answer, media_type):
    assert saved(answer, media_type) is LANDED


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
        ({"flash": [{"type": "error", "text": "Ei onnistu"}]}, UNSURE),
        ({"message": "Levy on täynnä"}, UNSURE),
        ({"message": "That name belongs to someone else"}, UNSURE),
        ({"message": "This note was deleted by another user"}, FAILED),
        ({"message": "Your address is not verified"}, UNSURE),
        ({"fehler": "Kein Platz"}, UNSURE),
        ({"code": 4031}, UNSURE),
        ({"code": "ERR_1001"}, UNSURE),
        ({"status": "KO"}, UNSURE),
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
        ("/charges", {"id": "ch_1", "amount": 5, "status": "declined"}, UNSURE),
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
        ('{"step":1}\n{"success":false}\n', "application/x-ndjson", UNSURE),
        ('0:"Hello"\n3:"Quota"\n', TEXT, UNSURE),
        (b"\x82\xa2ok\xc2\x01\x00", "application/msgpack", UNSURE),
        ('{"saved": tru', JSON, UNSURE),
        ("<a><b></a>", "application/xml", UNSURE),
    ],
    ids=str,
)
def test_a_stream_a_script_or_an_unreadable_payload_earns_nothing(answer, media_type, verdict):
    assert saved(answer, media_type) is verdict
