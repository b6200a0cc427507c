"""The socket dialects, where fixtures/dialects has no recording of the case."""

import json

import pytest

from tests.rules.dialects.wire import socket_calls, socket_verdicts
from truefact_rules.dialects.sockets import is_keepalive


@pytest.mark.parametrize(
    "frame",
    [
        *("hello", "42", "404", "4000", "5", "[]", '["a"]', {"type": "ping"}, {"type": "start", "id": 1}),
        {"type": "subscribe", "id": 1, "payload": {"query": "shoes"}},
        {"msg": "hello"},
        {"method": "save"},
        {"type": 1, "target": "Add"},
        ["1", "2", "lv:a", "event", {}],
    ],
    ids=str,
)
def test_a_frame_of_another_protocol_is_left_alone(frame):
    assert socket_calls(frame) == (None, None)


@pytest.mark.parametrize(
    "frame",
    [
        *(
            "",
            "ping",
            "PONG",
            "3",
            '"ping"',
            '{"type":"ping"}',
            '{"event":"pusher:ping","data":{}}',
            '{"ping":17}',
        ),
        *('[null,"9","phoenix","heartbeat",{}]', '{"topic":"phoenix","event":"heartbeat"}'),
        json.dumps(['{"msg":"pong"}']),
    ],
)
def test_pings_are_keepalives(frame):
    assert is_keepalive(frame)


@pytest.mark.parametrize("frame", ['{"type":"chat","text":"ping"}', "ping me", "42", '["ping","ada"]'])
def test_talk_of_pings_is_not(frame):
    assert not is_keepalive(frame)


def sockjs(message):
    return json.dumps([json.dumps(message)])


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        ({"msg": "result", "id": "7", "result": "a1"}, ["landed"]),
        ({"msg": "result", "id": "7"}, ["landed"]),
        ({"msg": "result", "id": "7", "error": {"error": 403, "reason": "Access denied"}}, ["did-not-land"]),
        ({"msg": "result", "id": "7", "result": 0}, ["inconclusive"]),
        ({"msg": "result", "id": "8"}, []),
        ({"msg": "updated", "methods": ["7"]}, []),
        ({"msg": "added", "id": "7"}, []),
    ],
)
def test_only_a_ddp_result_answers_a_method(answer, expected):
    call = {"msg": "method", "id": "7", "method": "/notes/update", "params": []}
    assert socket_verdicts(call, answer) == expected
    assert socket_verdicts(sockjs(call), "a" + sockjs(answer)) == expected


def test_resuming_a_meteor_session_is_a_token_refresh():
    _, [call] = socket_calls({"msg": "method", "id": "1", "method": "login", "params": [{"resume": "t"}]})
    assert call.excluded == "token-refresh"


def test_the_older_graphql_protocol_is_understood():
    call = {"type": "start", "id": 1, "payload": {"query": "mutation { add }"}}
    assert socket_verdicts(call, {"type": "data", "id": 1, "payload": {"data": {"add": 7}}}) == ["landed"]
    assert socket_verdicts(call, {"type": "error", "id": 1, "payload": {"message": "Taken"}}) == [
        "did-not-land"
    ]
    assert socket_verdicts(call, {"type": "complete", "id": 1}) == ["inconclusive"]


def test_a_socket_io_ack_belongs_to_its_namespace():
    assert socket_verdicts('42/a,1["add"]', "43/b,1[]") == []
    assert socket_verdicts('42/a,1["add"]', "43/a,1[]") == ["landed"]


def test_a_socket_io_ack_that_repeats_the_message_is_no_error():
    assert socket_verdicts('421["send",{"message":"Hi"}]', '431[{"message":"Hi"}]') == ["landed"]


def test_a_socket_io_event_without_an_ack_has_no_id():
    _, [call] = socket_calls('42["add",{}]')
    assert (call.id, call.operation, call.excluded) == (None, "add", None)


def test_a_json_rpc_request_from_the_server_answers_nothing():
    call = {"jsonrpc": "2.0", "id": 1, "method": "add"}
    assert socket_verdicts(call, call) == []
