import xmlrpc.client

import pytest

from tests.rules.dialects.wire import judgement, reply, request, verdict
from truefact_rules.base.verdict import Reason
from truefact_rules.web.messages import server_message

NOTE = request(body={"title": "Groceries"})


@pytest.mark.parametrize(
    "body",
    [
        {"ok": False, "error": "channel_not_found"},
        {"success": False},
        {"success": "false"},
        {"success": 0, "msg": "Taken"},
        {"Success": False, "Message": "Taken"},
        {"isSuccess": False, "data": None},
        {"success": False, "id": None, "title": "Groceries"},
        {"success": False, "error": "Out of stock", "requestId": "r1"},
        {"success": False, "error": "Out of stock", "id": "r1"},
        {"status": "fail", "data": {"title": "required"}},
        {"status": "error", "message": "Taken"},
        {"status": "ERROR"},
        {"status": "validation_failed", "message": "Taken", "into": "#form"},
        {"result": "failure", "messages": "<ul>no</ul>", "refresh": False},
        {"error": "Not allowed"},
        {"error": True},
        {"error": 1, "message": "Taken"},
        {"error": {"code": 17, "message": "Taken"}},
        {"error": "Insufficient funds", "balance": 5},
        {"errors": [{"message": "Taken"}]},
        {"errors": {"title": ["is blank"], "body": []}, "values": {"title": ""}},
        {"errorMessage": "Taken"},
        {"hasErrors": True},
        "ERROR: no such note",
        "<error><message>Taken</message></error>",
        {"status": "declined", "message": "Card declined"},
        {"errcode": 40001, "errmsg": "invalid credential"},
        {"code": 500, "msg": "Taken", "data": None},
        {"statusCode": 422, "message": "Taken"},
        {"d": {"success": False, "message": "Taken"}},
        {"result": {"success": False, "error": "Taken"}},
        [{"success": False, "errors": ["Taken"]}],
        {"redirect": "/login?next=/api/notes"},
        ')]}\',\n{"ok": false}',
        'for (;;);{"error": 1357004}',
        '\ufeff{"ok": false}',
    ],
    ids=str,
)
def test_a_refusal_under_200_did_not_land(body):
    assert verdict(NOTE, reply(body)) == "did-not-land"


@pytest.mark.parametrize(
    "body",
    [
        {},
        [],
        "saved",
        {"ok": True, "warning": "superfluous_charset"},
        {"success": True, "error": None, "errors": []},
        {"success": 1},
        {"error": False},
        {"error": 0, "message": "Error report saved"},
        {"error": ""},
        {"error": "none"},
        {"error": "0"},
        {"error": {"code": 0, "message": "fine"}},
        {"error": {"code": None, "message": None}},
        {"errors": {"title": []}},
        {"errors": 0},
        {"errcode": 0, "errmsg": "ok"},
        {"errno": 0, "errmsg": "成功"},
        {"errorCode": "OK"},
        {"errorCode": "0000", "errorMessage": "No error."},
        {"code": 0, "msg": "done"},
        {"code": 1, "msg": "success"},
        {"code": 200, "message": "done"},
        {"code": 20000, "message": "done", "data": None},
        {"code": 1234, "discount": 10},
        {"status": 1, "message": "done"},
        {"liked": False, "count": 3},
        {"matchedCount": 1, "modifiedCount": 0},
        {"matchedCount": 0, "upsertedId": "a1"},
        {"imported": 5, "failed": 0, "errors": []},
        {"redirect": "/notes/1"},
        {"success": True, "redirect": "/login"},
        [{"success": True}, {"success": True}],
    ],
    ids=str,
)
def test_the_many_spellings_of_success_landed(body):
    assert verdict(NOTE, reply(body)) == "landed"


@pytest.mark.parametrize(
    "body",
    [
        {"id": 7, "last_run": {"success": False, "error": "timeout"}},
        [{"id": 7, "name": "a", "status": "error"}],
    ],
    ids=str,
)
def test_a_failure_deep_in_a_saved_thing_or_in_a_list_of_them_is_data(body):
    assert verdict(NOTE, reply(body)) == "landed"


@pytest.mark.parametrize(
    "body",
    [
        {"id": 7, "title": "Groceries", "status": "error"},
        {"id": 7, "title": "Groceries", "success": False},
        {"id": 7, "title": "Groceries", "error": "The last sync failed"},
        {"id": 7, "name": "nightly", "status": "failed"},
        {"id": 7, "title": "Groceries", "status": "failed", "message": "exit 1"},
        {"uuid": "a", "created_at": "2026-01-01", "ok": False, "error": "timeout"},
        {"data": {"id": 7, "status": "error"}},
        {"ok": True, "build": {"status": "failed", "error": "exit 1"}},
        {"success": True, "data": {"name": "nightly", "status": "failed"}},
        {"job": {"id": 7, "success": False}},
        {"monitor": {"name": "db", "status": "error"}},
        [{"id": 7, "title": "Groceries", "success": False}],
    ],
    ids=str,
)
def test_a_thing_that_comes_back_failed_is_neither_accused_nor_landed(body):
    assert verdict(NOTE, reply(body)) == "inconclusive"


def test_an_edit_gives_back_whatever_state_the_thing_was_in():
    sent = request("/builds/7", {"name": "nightly"}, method="PATCH")
    assert verdict(sent, reply({"id": 7, "name": "nightly", "status": "failed"})) == "landed"


@pytest.mark.parametrize(
    "saved",
    [{"status": "failed"}, {"success": False}, {"error": "boom"}, {"errors": ["a"]}, {"type": "error"}],
    ids=str,
)
def test_a_reply_that_repeats_the_request_is_data(saved):
    assert verdict(request(body=saved), reply(saved)) == "landed"
    assert verdict(request(body={"run": saved}), reply(saved)) == "landed"


def test_a_bare_word_that_repeats_the_request_is_data():
    assert verdict(request(form={"title": "Error handling"}), reply("Error handling")) == "landed"


def test_an_xml_rpc_fault_did_not_land():
    said = judgement(NOTE, reply(xmlrpc.client.dumps(xmlrpc.client.Fault(1, "Taken"))))
    assert (said.reason, said.message) == (Reason.ERROR_REPLY, "Taken")


def test_a_form_field_that_comes_back_is_data():
    assert verdict(request(form={"build[status]": "failed"}), reply({"status": "failed"})) == "landed"


def test_asking_for_a_failed_state_gets_one():
    assert verdict(request("/jobs/7/fail"), reply({"status": "failed"})) == "landed"
    assert verdict(request(body={"action": "reject"}), reply({"status": "rejected"})) == "landed"


def test_201_with_an_id_is_not_accused():
    assert verdict(NOTE, reply({"id": 7, "success": False}, 201)) == "inconclusive"


def test_a_plain_refusal_under_201_did_not_land():
    assert verdict(NOTE, reply({"success": False, "message": "Taken"}, 201)) == "did-not-land"


@pytest.mark.parametrize(
    "body",
    [
        False,
        {"success": True, "errors": ["row 3"]},
        {"imported": 5, "errors": ["row 3"]},
        {"data": {"id": 7}, "error": "The mail was not sent"},
        {"code": 40013, "msg": "Taken"},
        {"status": False, "message": "Removed from wishlist"},
        {"saved": False},
        {"imported": 0, "skipped": 3},
        {"id": 3, "title": "Groceries", "errors": {"title": ["is taken"]}},
        {"acknowledged": True, "deletedCount": 0},
        {"status": "no_error"},
        {"status": "rejected", "title": "Groceries"},
        {"id": 7, "title": "Groceries", "success": False, "message": "Taken"},
        {"id": 7, "name": "nightly", "status": "error", "message": "Taken"},
        {"success": False, "error": "Stale", "updated_at": "2026-01-01"},
        [{"error": False, "data": 1}, {"error": True}],
        {"status": "not_found"},
        {"status": 0, "message": "Taken"},
        {"status": 500},
        {"succeeded": 3, "failed": 2},
        {"id": 7, "status": "failed"},
        {"name": "nightly", "status": "failed"},
        {"success": True, "data": {"success": False, "message": "Taken"}},
        {"ocs": {"meta": {"status": "failure", "statuscode": 997}, "data": []}},
        {"url": "/api/auth/error?error=CredentialsSignin"},
        [{"ok": True, "id": "a"}, {"id": "b", "error": "conflict"}],
    ],
    ids=str,
)
def test_a_mark_that_goes_both_ways_is_inconclusive(body):
    assert verdict(NOTE, reply(body)) == "inconclusive"


def test_the_servers_words_stay_out_of_the_detail():
    said = judgement(
        NOTE, reply({"secretKeyErrors": ["hunter2"], "status": "hunter2_failed", "error": "hunter2"})
    )
    assert said.message == "hunter2"
    assert "hunter2" not in said.why
    assert "secret" not in said.why


def test_ok_under_202_leaves_the_write_queued():
    assert judgement(NOTE, reply({"ok": True}, 202)) is None


def test_problem_details_are_an_error_under_any_status():
    said = judgement(
        NOTE, reply('{"title": "No credit"}', headers={"content-type": "application/problem+json"})
    )
    assert (said.reason, said.message) == (Reason.ERROR_REPLY, "No credit")


@pytest.mark.parametrize(
    "body", [{"results": [{"status": 201}, {"status": 409}]}, {"done": 3}, None], ids=str
)
def test_207_in_a_format_of_the_apps_own_is_inconclusive(body):
    assert verdict(NOTE, reply(body, 207)) == "inconclusive"


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ({"detail": "Not found."}, "Not found."),
        ({"title": ["This field is required."]}, "This field is required."),
        ({"email": ["is taken"]}, "email: is taken"),
        ({"error": {"message": "two\n  lines"}}, "two lines"),
        ({"detail": [{"loc": ["body"], "msg": "Field required"}]}, "Field required"),
        ("Quota exceeded\nat line 3", "Quota exceeded"),
        ("x" * 500, "x" * 199 + "…"),
        ("<html>Bad gateway</html>", None),
        ({"count": 3}, None),
        (None, None),
    ],
)
def test_the_servers_message_is_found_and_kept_short(body, message):
    assert server_message(reply(body, 400)) == message


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ('<b>Warning</b>: x{"success":false}', "did-not-land"),
        ('{"ok":false,"x":' + "[" * 5000 + "]" * 5000 + "}", "inconclusive"),
        ('<b>Warning</b>: x{"success":true}', "landed"),
    ],
    ids=["after a warning", "too deep", "healthy"],
)
def test_broken_json_that_speaks_of_failure_is_not_landed(body, expected):
    assert verdict(NOTE, reply(body, headers={"content-type": "application/json"})) == expected


def test_a_batch_too_long_to_read_is_not_landed():
    assert verdict(NOTE, reply([{"ok": True}] * 1000 + [{"ok": False}])) == "inconclusive"


@pytest.mark.parametrize(
    ("body", "media_type", "expected"),
    [
        ("<reply><success>false</success><message>Taken</message></reply>", "text/xml", "did-not-land"),
        ('<?xml version="1.0"?><rsp status="error"/>', "text/plain", "did-not-land"),
        ("<reply><success>true</success></reply>", "application/xml", "landed"),
        ("<note><title>error</title></note>", "application/xml", "landed"),
        ("event: error\ndata: overloaded\n\n", "text/event-stream", "inconclusive"),
        ("event: delta\ndata: event: error\n\n", "text/event-stream", "landed"),
        ("<br />\n<b>Fatal error</b>:  Uncaught PDOException", "text/plain", "inconclusive"),
    ],
)
def test_a_reply_that_is_not_json_can_tell_of_failure(body, media_type, expected):
    assert verdict(NOTE, reply(body, headers={"content-type": media_type})) == expected
