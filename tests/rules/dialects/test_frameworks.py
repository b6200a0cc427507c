"""The framework dialects, where fixtures/ has no recording of the case."""

import json

import pytest

from tests.rules.dialects.wire import intent, judgement, reading, reply, request, verdict
from truefact_rules.base.verdict import Reason

ACTION = request("/notes", [{"title": "a"}], headers={"next-action": "40ab"})
REVALIDATED = {"x-action-revalidated": "1"}


def flight(result, headers=()):
    """The page beside the result holds a text row with a decoy, and an error key of its own."""
    decoy = '\n1:{"error":"decoy"}\n'
    rows = f'0:{{"a":"$@1","f":[{{"error":"$2"}}]}}\n2:T{len(decoy):x},{decoy}1:{result}\n'
    return reply(rows, headers=headers)


@pytest.mark.parametrize(
    ("result", "headers", "expected"),
    [
        ('"$undefined"', REVALIDATED, "landed"),
        ('"$undefined"', {}, "inconclusive"),
        ('"$undefined"', {"x-action-revalidated": "[[],0,0]"}, "inconclusive"),
        ('"$undefined"', {"x-action-revalidated": "[[],1,0]"}, "landed"),
        ('{"message":"Invalid credentials."}', {}, "did-not-land"),
        ('{"success":true,"error":"$undefined"}', {}, "landed"),
        ('{"data":{"id":7}}', {}, "landed"),
        ('{"error":"Taken"}', REVALIDATED, "did-not-land"),
        ('{"error":"$2"}', {}, "did-not-land"),
        ('{"validationErrors":{"title":{"_errors":["Taken"]}}}', {}, "did-not-land"),
        ('E{"digest":"1"}', {}, "did-not-land"),
        ('{"hits":[{"id":1}],"total":1}', {}, "inconclusive"),
        ('{"results":[{"ok":false}]}', {}, "inconclusive"),
    ],
)
def test_a_next_action_goes_by_its_result_row(result, headers, expected):
    assert verdict(ACTION, flight(result, headers)) == expected


def test_next_14_has_a_list_for_its_root():
    assert verdict(ACTION, reply('0:["$@1",["build",null]]\n1:{"error":"Taken"}\n')) == "did-not-land"


def test_the_previous_state_in_a_next_request_does_not_excuse_the_same_error():
    sent = request("/notes", [{"error": "Taken"}], headers=ACTION.headers)
    assert verdict(sent, flight('{"error":"Taken"}')) == "did-not-land"


@pytest.mark.parametrize(
    ("path", "arguments", "target", "headers", "expected"),
    [
        ("/notes", [{"title": "a"}], "/notes/1;push", {}, "landed"),
        ("/notes", [{"title": "a"}], "/login;push", {}, "did-not-land"),
        ("/notes", [{"title": "a"}], "/login;push", REVALIDATED, "inconclusive"),
        ("/notes", [{"title": "a"}], "/notes?error=taken;push", {}, "inconclusive"),
        ("/notes", [], "/login;replace", REVALIDATED, "landed"),
        ("/notes/7", [], "/login;replace", REVALIDATED, "landed"),
        ("/notes/7", [], "/login;replace", {}, "inconclusive"),
        ("/signup", [{"name": "a"}], "/login;push", {}, "landed"),
        ("/settings", [{"newPassword": "a"}], "/login;push", {}, "inconclusive"),
        ("/login", [{"password": "a"}], "/login?error=1;push", {}, "did-not-land"),
    ],
)
def test_a_next_redirect_needs_no_body(path, arguments, target, headers, expected):
    sent = request(path, arguments, headers=ACTION.headers)
    assert verdict(sent, reply(None, headers={"x-action-redirect": target, **headers})) == expected


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        (reply(status=204, headers={"x-remix-redirect": "/notes/1"}), "landed"),
        (reply(status=204, headers={"x-remix-redirect": "/login"}), "did-not-land"),
        (reply({"errors": {"title": "Taken"}}), "did-not-land"),
        (reply("null", headers={"content-type": "application/json"}), "landed"),
    ],
)
def test_remix_before_single_fetch(answer, expected):
    assert verdict(request("/notes?_data=routes/notes", form={"title": "a"}), answer) == expected


def test_a_react_router_redirect_that_cannot_be_read_is_not_a_queued_job():
    assert verdict(request("/notes.data", form={"title": "a"}), reply(None, 202)) == "inconclusive"


def test_a_superforms_result_that_is_not_valid_is_not_landed():
    data = json.dumps(
        [{"form": 1}, {"id": 2, "valid": 3, "errors": 4}, "f1", False, {"title": 5}, [6], "Taken"]
    )
    sent = request("/notes", form={"title": "a"}, headers={"x-sveltekit-action": "true"})
    assert verdict(sent, reply({"type": "success", "status": 200, "data": data})) == "did-not-land"


INERTIA = request(body={"title": "a"}, headers={"x-inertia": "true"})


@pytest.mark.parametrize(
    ("props", "expected"),
    [
        ({"errors": {}, "flash": {"success": "Saved", "error": None}}, "landed"),
        ({"errors": [{"id": 1, "message": "A tracked error"}]}, "landed"),
        ({"errors": {"createNote": {"title": "Taken"}}}, "did-not-land"),
        ({"errors": {}, "flash": {"error": "Taken"}}, "did-not-land"),
        ({"errors": {}, "flash": {"alert": "Hm"}}, "inconclusive"),
    ],
)
def test_inertia_goes_by_the_page_after_the_redirect(props, expected):
    assert verdict(INERTIA, reply(status=303), reply({"component": "Notes", "props": props})) == expected


def test_inertias_409_is_a_redirect():
    assert reading(INERTIA, reply(status=409, headers={"x-inertia-location": "/pay"})).overrides_status


def test_laravel_precognition_only_validates():
    assert intent(request(headers={"precognition": "true"})).excluded == "read"


def snapshot(errors):
    return json.dumps({"data": {}, "memo": {"errors": errors}})


TAKEN = {"title": ["Taken"]}


@pytest.mark.parametrize(
    ("method", "before", "after", "effects", "expected"),
    [
        ("save", [], TAKEN, {}, "did-not-land"),
        ("save", TAKEN, {"title": ["Too long"]}, {}, "did-not-land"),
        ("save", TAKEN, TAKEN, {}, "inconclusive"),
        ("save", [], [], {}, "inconclusive"),
        ("save", TAKEN, [], {"redirect": "/notes"}, "landed"),
        ("save", [], [], {"returns": [{"success": True}]}, "landed"),
        ("logout", [], [], {"redirect": "/login"}, "landed"),
        ("$refresh", [], [], {}, "read"),
    ],
)
def test_livewire_counts_only_new_errors(method, before, after, effects, expected):
    sent = request(
        "/livewire/update", {"components": [{"snapshot": snapshot(before), "calls": [{"method": method}]}]}
    )
    assert (
        verdict(sent, reply({"components": [{"snapshot": snapshot(after), "effects": effects}]})) == expected
    )


@pytest.mark.parametrize(
    ("headers", "reason"),
    [
        ({"hx-redirect": "/notes"}, Reason.REDIRECTED),
        ({"hx-redirect": "/accounts/login/"}, Reason.SIGN_IN_REQUIRED),
        ({"hx-location": '{"path": "/login", "target": "#main"}'}, Reason.SIGN_IN_REQUIRED),
    ],
)
def test_htmx_redirects_by_header(headers, reason):
    assert judgement(request(form={"title": "a"}), reply(None, headers=headers)).reason is reason
