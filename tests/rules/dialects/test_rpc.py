"""The RPC dialects, where fixtures/dialects has no recording of the case."""

import base64
import json

import pytest

from tests.rules.dialects.wire import intent, judgement, reply, request, verdict
from truefact_rules.base.verdict import Reason


def graphql(text, **more):
    return request("/graphql", {"query": text, **more})


@pytest.mark.parametrize(
    ("sent", "operation", "excluded"),
    [
        (graphql("{ notes }"), None, "read"),
        (graphql('# a mutation {\nquery Q { notes(text: " mutation {") }'), "Q", "read"),
        (graphql("query A { a } mutation B { b }", operationName="A"), "A", "read"),
        (graphql("query A { a } mutation B { b }", operationName="B"), "B", None),
        (graphql("fragment F on Mutation { x: add } mutation { ...F }"), "add", None),
        (graphql("query Q($a: In = {b: 1}) { notes }"), None, "read"),
        (graphql("mutation Broken { add("), "Broken", None),
        (graphql("mutation { refreshToken { token } }"), "refreshToken", None),
        (graphql("mutation { getUploadUrl }"), "getUploadUrl", None),
        (request("/graphql", {"operationName": "NotesQuery", "documentId": "a1"}), "NotesQuery", None),
        (request("/graphql", {"operationName": "DeleteQuery", "documentId": "a1"}), "DeleteQuery", None),
        (request("/graphql?query=mutation+Add{add}"), "Add", None),
    ],
)
def test_graphql_goes_by_the_operation_that_runs(sent, operation, excluded):
    assert (intent(sent).operation, intent(sent).excluded) == (operation, excluded)


@pytest.mark.parametrize(
    "body",
    [{"query": "shoes"}, {"query": "{ notes }", "name": "Saved"}, {"query": '{"term": 1}'}, {"id": "1"}],
)
def test_other_queries_are_not_graphql(body):
    assert intent(request("/api/reports", body)) is None


@pytest.mark.parametrize(
    ("text", "value", "expected"),
    [
        ("mutation { m: updateNotes { affectedCount } }", {"affectedCount": 0}, "did-not-land"),
        ("mutation { m: update_notes { affected_rows } }", {"affected_rows": 2}, "landed"),
        (
            "mutation { m: save { checkoutUserErrors { code } } }",
            {"checkoutUserErrors": [{"code": "X"}]},
            "did-not-land",
        ),
        (
            "mutation { m: save { note { id } userErrors { code } } }",
            {"note": {"id": 1}, "userErrors": [{"code": "X"}]},
            "did-not-land",
        ),
        ("mutation { m: save { note { id } errors } }", {"note": None, "errors": None}, "landed"),
        ("mutation { m: save { clientMutationId } }", {"clientMutationId": None}, "landed"),
        ("mutation { m: logout }", None, "landed"),
        ("mutation { m: updateNote { id } }", None, "inconclusive"),
        ("mutation { m: updatePublished(value: false) }", False, "inconclusive"),
        ("mutation { m: removeLike }", False, "inconclusive"),
        ("mutation { m: setState(to: FAILED) { status } }", {"status": "FAILED"}, "landed"),
        ("mutation { m: retry { status } }", {"status": "FAILED"}, "inconclusive"),
        ("mutation { m: report { id } }", {"__typename": "ClientError", "id": "1"}, "inconclusive"),
        (
            "mutation { m: pages { create { result { succeeded } } } }",
            {"create": {"result": {"succeeded": False}}},
            "did-not-land",
        ),
        (
            "mutation { m: post { ... on Post { message } ... on PostError { code } } }",
            {"__typename": "Post", "message": "Hi"},
            "landed",
        ),
    ],
)
def test_a_mutations_payload_is_read(text, value, expected):
    assert verdict(graphql(text), reply({"data": {"m": value}})) == expected


@pytest.mark.parametrize(
    ("result", "expected"),
    [
        ({"data": {"__typename": "Query", "notes": []}}, "read"),
        ({"errors": [{"path": ["notes"]}]}, "inconclusive"),
        ({"errors": [{"path": ["addNote"]}]}, "did-not-land"),
    ],
)
def test_a_persisted_operation_of_unknown_kind_is_accused_only_if_it_is_named_as_a_write(result, expected):
    sent = request("/graphql", {"extensions": {"persistedQuery": {"sha256Hash": "a1"}}})
    assert verdict(sent, reply(result)) == expected


@pytest.mark.parametrize("body", ["<html>The app</html>", b"", {"data": None}, {"ok": True}, '{"data": {"ad'])
def test_a_mutation_answered_with_no_result_is_unreadable(body):
    assert judgement(graphql("mutation { add }"), reply(body)).reason is Reason.UNREADABLE_REPLY


def test_a_body_that_was_not_read_leaves_the_verdict_to_the_engine():
    assert judgement(graphql("mutation { add }"), reply(None)) is None


def test_a_write_sent_again_by_307_is_judged_by_the_second_reply():
    assert verdict(graphql("mutation { add }"), reply(status=307), reply({"errors": [{}]})) == "did-not-land"


def rpc(method, call_id=1, params=()):
    return {"jsonrpc": "2.0", "id": call_id, "method": method, "params": params}


def test_json_rpc_responses_are_matched_by_id_and_a_failed_read_accuses_no_write():
    sent = request("/rpc", [rpc("getNotes", 1), rpc("addNote", 2)])
    assert verdict(sent, reply([{"id": 2, "result": 7}, {"id": 1, "error": {"code": 1}}])) == "inconclusive"
    assert verdict(sent, reply([{"id": 2, "result": 7}, {"id": 1, "result": False}])) == "landed"
    assert verdict(sent, reply([{"id": 2, "error": {"code": 1}}, {"id": 1, "result": []}])) == "did-not-land"
    assert intent(sent).operation == "addNote"


def test_two_json_rpc_attempts_share_an_identity():
    first, second = (intent(request("/rpc", rpc("add", call_id))) for call_id in (1, 2))
    assert first.identity == second.identity


def test_a_file_that_holds_an_rpc_call_is_only_a_file():
    assert intent(request("/files/call.json", rpc("getNotes"), method="PUT")) is None


@pytest.mark.parametrize(
    ("method", "response", "expected"),
    [
        ("web_save", {"result": [{"id": 7, "state": "error"}]}, "landed"),
        ("action_confirm", {"result": False}, "landed"),
        ("action_confirm", {}, "landed"),
        ("unlink", {"error": {"code": 200, "data": {"name": "odoo.exceptions.UserError"}}}, "did-not-land"),
        ("web_search_read", {"result": []}, "read"),
        ("onchange", {"result": {}}, "read"),
    ],
)
def test_odoo_goes_by_the_models_method(method, response, expected):
    sent = request(
        f"/web/dataset/call_kw/res.partner/{method}",
        rpc("call", 1, {"model": "res.partner", "method": method}),
    )
    assert intent(sent).operation == f"res.partner.{method}"
    assert verdict(sent, reply({"jsonrpc": "2.0", "id": 1, **response})) == expected


def test_a_trpc_stream_that_ends_early_is_unreadable():
    sent = request("/api/trpc/add?batch=1", {"0": {}})
    assert judgement(sent, reply('{"0":[[0],[null,0,0]]}\n')).reason is Reason.UNREADABLE_REPLY


def frame(flags, payload):
    return bytes([flags]) + len(payload).to_bytes(4) + payload


GRPC = request("/shop.Cart/AddItem", headers={"content-type": "application/grpc-web-text"})


@pytest.mark.parametrize(
    ("status", "reason"),
    [
        (0, Reason.CONFIRMED),
        (3, Reason.ERROR_REPLY),
        (4, Reason.UNCLEAR_REPLY),
        (13, Reason.SERVER_ERROR),
        (16, Reason.DENIED),
        (99, Reason.SERVER_ERROR),
    ],
)
def test_grpc_web_text_is_read_through_its_padding(status, reason):
    frames = (frame(0, b"grpc-status: 5"), frame(0x80, b"Grpc-Status: %d\r\n" % status))
    answer = reply(b"".join(map(base64.b64encode, frames)), headers=GRPC.headers)
    assert judgement(GRPC, answer).reason is reason


def test_grpc_webs_trailers_may_be_its_headers():
    said = judgement(GRPC, reply(None, headers={"grpc-status": "6", "grpc-message": "It%20exists"}))
    assert (intent(GRPC).operation, said.reason, said.message) == (
        "Cart/AddItem",
        Reason.ERROR_REPLY,
        "It exists",
    )


def test_grpc_web_without_trailers_is_unreadable():
    assert judgement(GRPC, reply(frame(0, b"x"))).reason is Reason.UNREADABLE_REPLY


def test_a_soap_reply_with_entities_is_not_expanded():
    envelope = '<s:Envelope xmlns:s="urn:s"><s:Body>{}</s:Body></s:Envelope>'
    sent = request("/ws", envelope.format("<Add/>"), headers={"content-type": "text/xml"})
    answer = reply('<!DOCTYPE x [<!ENTITY a "b">]>' + envelope.format("<AddResponse>&a;</AddResponse>"))
    assert judgement(sent, answer).reason is Reason.UNREADABLE_REPLY


def aura(*actions):
    listed = [
        {"id": f"{at};a", "descriptor": f"aura://C/ACTION${verb}", "params": params}
        for at, (verb, params) in enumerate(actions)
    ]
    return request("/aura?r=1", form={"message": json.dumps({"actions": listed})})


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        ({"actions": [{"id": "0;a", "state": "ERROR"}, {"id": "1;a", "state": "SUCCESS"}]}, "inconclusive"),
        ({"actions": [{"id": "0;a", "state": "SUCCESS"}, {"id": "1;a", "state": "SUCCESS"}]}, "landed"),
        ({"actions": [{"id": "1;a", "state": "ERROR", "error": [{"message": "Taken"}]}]}, "did-not-land"),
        ({"actions": [{"id": "1;a", "state": "INCOMPLETE"}]}, "inconclusive"),
        (
            '*/{"event":{"descriptor":"markup://aura:invalidSession"},"exceptionEvent":true}/*ERROR*/',
            "did-not-land",
        ),
        (
            '*/{"event":{"descriptor":"markup://aura:systemError"},"exceptionEvent":true}/*ERROR*/',
            "inconclusive",
        ),
    ],
)
def test_aura_judges_only_its_writing_actions(answer, expected):
    sent = aura(("getRecord", {}), ("execute", {"method": "saveCase"}))
    assert intent(sent).operation == "saveCase"
    assert verdict(sent, reply(answer)) == expected


def test_a_cacheable_apex_method_is_a_read():
    assert intent(aura(("execute", {"method": "cases", "cacheable": True}))).excluded == "read"


def test_one_response_answers_one_call():
    sent = request("/rpc", [rpc("add", 1), rpc("add", 1)])
    assert verdict(sent, reply({"id": 1, "result": 7})) == "inconclusive"


def test_the_last_of_many_root_fields_counts():
    text = "mutation {" + " ".join(f"a{at}: add" for at in range(200)) + "}"
    data = {f"a{at}": 7 for at in range(199)} | {"a199": None}
    assert verdict(graphql(text), reply({"data": data, "errors": [{"path": ["a199"]}]})) == "inconclusive"


def test_a_failure_in_a_batch_beyond_the_limit_is_not_landed():
    sent = request("/graphql", [{"query": "mutation { add }"}] * 201)
    results = [{"data": {"add": 7}}] * 200 + [{"data": None, "errors": [{"message": "Taken"}]}]
    assert verdict(sent, reply(results)) == "inconclusive"


@pytest.mark.parametrize(
    ("types", "wanted"),
    [
        (["RunNotFoundError"], "did-not-land"),
        (["RunNotFoundError", "Stopped"], "inconclusive"),
        (["Stopped"], "landed"),
    ],
)
def test_graphql_error_types_count_inside_a_result_too(types, wanted):
    result = {"__typename": "StopResult", "results": [{"__typename": name, "note": "x"} for name in types]}
    sent = graphql("mutation { stop { __typename results { __typename note } } }")
    assert verdict(sent, reply({"data": {"stop": result}})) == wanted


@pytest.mark.parametrize(
    ("cause", "drawn", "wanted"),
    [
        (None, {"children": "Saved"}, "read"),
        ("tick.n_intervals", {"children": "3 jobs failed"}, "read"),
        ("search.value", {"children": "Desk"}, "read"),
        ("done.value", {"children": "Saved"}, "landed"),
        ("add.n_clicks", {"children": {"props": {"children": "Added Lamp."}}}, "landed"),
        ("add.n_clicks", {"children": "Lamp is already in the list."}, "inconclusive"),
        ("add.n_clicks", {"children": "Enter a name"}, "inconclusive"),
        ("delete.n_clicks", {"data": 4}, "landed"),
    ],
)
def test_a_dash_callback_goes_by_what_set_it_off_and_what_it_drew(cause, drawn, wanted):
    sent = request("/_dash-update-component", {"changedPropIds": [cause] if cause else []})
    assert verdict(sent, reply({"multi": True, "response": {"out": drawn}})) == wanted
