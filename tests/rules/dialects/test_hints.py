"""JSON that is no known envelope, and has a sign of failure, is neither landed nor accused."""

import pytest

from tests.support.traffic import Traffic

SENT = {"title": "Groceries", "quantity": 2}


def verdict(answer, url="/api/bookings", sent=None):
    traffic = Traffic()
    traffic.answer(traffic.begin(url, sent or SENT), 200, answer, media_type="application/json")
    (write,) = traffic.end()
    return write.judgement.verdict


SIGNS = [
    {"quotaExceeded": True, "limit": 5},
    {"ErrorInfo": {"Code": 5}},
    {"invalidFields": ["quantity"]},
    {"fault": {"faultstring": "x"}},
    {"accepted": [], "rejected": ["ann@example.test"]},
    {"conflict": True, "current": {"id": 1, "version": 4}},
    {"values": SENT, "violations": {"quantity": "max"}},
    {"fehler": "x"},
    {"ошибка": "x"},
    {"_tag": "Left", "left": {"_tag": "NotFound"}},
    {"key": "errors.too_long", "params": {"most": 5}},
    {"resourceType": "OperationOutcome", "issue": [{"severity": "error"}]},
    {"meta": {"httpStatus": 409}},
    {"d": '{"success": false}'},
    {"results": [{"success": False}]},
    {"success": True, "results": [{"success": True}, {"success": False}]},
    {**SENT, "isValid": False},
    {"token": None},
    {"committed": False},
    {"maintenance": True},
    {"exec": 'app.show("Levy on täynnä", "error");'},
    {"warning": "Nothing was saved"},
    {"loginRequired": True},
    ["error", "Taken"],
    [False, "no"],
    [{"field": "quantity", "message": "At most 1"}],
]


@pytest.mark.parametrize("answer", SIGNS, ids=str)
def test_a_sign_of_failure_withholds_landed(answer):
    assert verdict(answer) == "inconclusive"


def test_it_does_so_in_a_protocols_result_too():
    call = {"jsonrpc": "2.0", "id": 1, "method": "book", "params": SENT}
    assert (
        verdict({"jsonrpc": "2.0", "id": 1, "result": {"limitReached": True}}, "/rpc", call) == "inconclusive"
    )
    assert verdict({"jsonrpc": "2.0", "id": 1, "result": {"limitReached": False}}, "/rpc", call) == "landed"


@pytest.mark.parametrize(
    "answer",
    [
        {"reference": "X7K2", "paid": False},
        {"revision": 3, "conflicts": [], "validation": {"valid": True}},
        {"issueKey": "PRJ-17", "problemId": 12, "errorUrl": "/oops", "blockedUsers": ["bob"]},
        {"reference": "X7K2", "lastError": "timeout", "maxErrors": 3},
        {"postalCode": 500, "city": "Bergen"},
        {"id": 7, "number": 3, "locked": True, "valid": False},
        {**SENT, "locked": True, "logLevel": "error"},
        {"ok": True, "checks": [{"name": "lint", "ok": False}]},
        {"changed": True, "restartRequired": False},
        {"reload": True},
        {"hasErrors": False},
        {"sucesso": True},
        ["ok", {"n": 1}],
    ],
    ids=str,
)
def test_data_that_only_sounds_like_failure_lands(answer):
    assert verdict(answer) == "landed"


@pytest.mark.parametrize(
    ("url", "answer"),
    [
        ("/api/posts/1/like", {"liked": False}),
        ("/api/posts/1/unpublish", {"published": False}),
        ("/api/todos/1/toggle", {"done": False}),
        ("/api/files/1/lock", {"locked": True, "lockedBy": "ann"}),
        ("/api/pages/1/duplicate", {"duplicate": {"slug": "plan-2"}}),
        ("/api/issues", {"issues": [3, 4]}),
        ("/api/logout", {"token": None}),
    ],
    ids=str,
)
def test_what_the_request_asked_for_is_no_sign(url, answer):
    assert verdict(answer, url) == "landed"


def test_a_success_flag_in_another_language_is_one():
    assert verdict({"sucesso": False, "mensagem": "x"}) == "did-not-land"


@pytest.mark.parametrize("code", ["X7K2-ERR9", "B4KO", "7-NOK"])
def test_a_bookings_code_accuses_nobody_whatever_it_spells(code):
    assert verdict({"code": code}) != "did-not-land"
