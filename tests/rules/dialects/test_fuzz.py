"""No request, reply or frame may crash or stall a dialect. Every run tries the same inputs."""

import json
import random
import sys
from urllib.parse import urlencode

import pytest
from msgspec.structs import replace

from bench.dialects import recordings, score
from tests.rules.dialects import test_backends, test_server_functions, test_wrapped_results
from tests.rules.dialects.wire import reply, request
from truefact_rules.base.evidence import Seen
from truefact_rules.base.payload import MAX_BODY_BYTES, parse_json
from truefact_rules.dialects import fields, jobs, plain, registry
from truefact_rules.dialects.interface import Call, SocketCall
from truefact_rules.dialects.sockets import SOCKET_DIALECTS, is_keepalive
from truefact_rules.web.http import Reply, Request
from truefact_rules.web.messages import server_message

CANARY = "canary"
ACCUSING = Seen.PROTOCOL_ERROR, Seen.REPLY_SAYS_FAILED
KEYS = [
    *sorted(fields.SUCCESS_FLAGS | fields.STATES | fields.ERROR_FIELDS),
    *("id", "data", "message", "path", "name", "type", "value", "json", "0", "redirect", "__typename"),
    *("grant_type", "AuthFlow", "events", "level", "job", "links", "done", "results", f"{CANARY}Errors"),
]
SCALARS = [
    None,
    True,
    False,
    0,
    1,
    -1,
    404,
    10**30,
    1e308,
    "",
    "0",
    "²",
    "error",
    CANARY,
    f"{CANARY}_failed",
    "\ud800",
    "//[",
    "$@1",
]
HEADERS = [
    *("content-range", "upload-offset", "upload-length", "location", "grpc-status", "x-action-redirect"),
    *("x-remix-redirect", "hx-location", "x-inertia-location", "mediawiki-api-error", "content-type"),
]


def _unrecorded():
    """A healthy call in each dialect that has no recording."""
    snapshot = json.dumps({"memo": {"errors": {"title": ["Taken"]}}})
    action = {"id": "1", "descriptor": "aura://C/ACTION$execute", "params": {"method": "save"}}
    mixed = {"content-type": "multipart/mixed; boundary=b"}
    rpc = {"jsonrpc": "2.0", "id": 1, "method": "call", "params": {"model": "m", "method": "write"}}
    return [
        (request(body={"title": "a"}), reply({"id": 1, "title": "a", "data": {"ok": True}, "errors": {}})),
        (request(body=[{"a": 1}]), reply([{"ok": True, "status": 200}], 207)),
        (request("/api/events", {"events": [{"event": "a", "context": {}}]}), reply({"job": {"id": 1}}, 202)),
        (
            request(body=[1], headers={"next-action": "a"}),
            reply('0:{"a":"$@1"}\n2:T1,x1:{"hits":[{"a":1}]}\n'),
        ),
        (
            request(body={"components": [{"snapshot": "{}", "calls": [{"method": "save"}]}]}),
            reply({"components": [{"snapshot": snapshot, "effects": {"returns": [1]}}]}),
        ),
        (
            request(form={"message": json.dumps({"actions": [action]})}),
            reply({"actions": [{"id": "1", "state": "SUCCESS", "returnValue": {}}]}),
        ),
        (request("/web/dataset/call_kw", rpc), reply({"jsonrpc": "2.0", "result": {"a": 1}})),
        (
            request("/$batch", {"requests": [{"id": "1", "method": "POST"}]}),
            reply({"responses": [{"id": "1", "status": 201}]}),
        ),
        (
            request("/$batch", "--b\r\n\r\nPOST a HTTP/1.1\r\n--b--", headers=mixed),
            reply("--b\r\n\r\nHTTP/1.1 201\r\n--b--", headers=mixed),
        ),
        (request("/_bulk"), reply({"errors": True, "items": [{"index": {"status": 400, "error": {}}}]})),
        (request("/notes?id=eq.1", method="PATCH"), reply([], headers={"content-range": "*/*"})),
        (request("/v1/payment_intents/1/confirm"), reply({"object": "payment_intent", "status": "canceled"})),
        (
            request("/a.B/C", headers={"content-type": "application/grpc-web-text"}),
            reply("gAAAAAA=", headers={"content-type": "application/grpc-web-text"}),
        ),
    ]


def _recorded(suite):
    for case in recordings.load(suite):
        for each in case.exchanges:
            sent, answer = each.request, each.reply
            yield (
                Request(method=sent.method, url=sent.url, headers=sent.headers, body=sent.content),
                Reply(url=sent.url, status=answer.status, headers=answer.headers, body=answer.content),
            )


PAIRS = {suite: pairs for suite in recordings.suites() if (pairs := list(_recorded(suite)))}
PAIRS["unrecorded"] = _unrecorded() + [
    (sent, answer)
    for module in (test_backends, test_server_functions, test_wrapped_results)
    for sent, answer, _ in module.CASES.values()
]
DDP = {"msg": "method", "id": "1", "method": "add", "params": [{}]}
TALKS = [
    [frame.text for frame in case.frames]
    for suite in recordings.suites()
    for case in recordings.load(suite)
    if case.frames
]
TALKS += [[json.dumps([json.dumps(DDP)]), json.dumps({"msg": "result", "id": "1", "error": {}})]] * 8
TALKS += [[json.dumps(test_backends.SOCKET_SET), json.dumps(test_backends.socket_status("ok"))]] * 8


def any_json(dice, depth=3):
    roll = dice.random()
    if depth == 0 or roll < 0.5:
        return dice.choice(SCALARS)
    items = [any_json(dice, depth - 1) for _ in range(dice.randrange(4))]
    return items if roll < 0.7 else {dice.choice(KEYS): item for item in items}


def mutated_json(dice, value):
    """The same shape but for one place, so that the change gets deep into a parser."""
    if isinstance(value, str) and value[:1] in ("{", "[") and dice.random() < 0.8:
        return mutated(dice, value.encode(errors="replace")).decode(errors="replace")
    if not value or not isinstance(value, dict | list) or dice.random() < 0.2:
        return any_json(dice)
    if isinstance(value, list):
        at = dice.randrange(len(value))
        return [*value[:at], mutated_json(dice, value[at]), *value[at + 1 :]]
    key = dice.choice(list(value) if dice.random() < 0.8 else KEYS)
    return {**value, key: mutated_json(dice, value.get(key))}


def mutated(dice, body):
    lines = body.split(b"\n")
    at = dice.randrange(len(lines))
    line = lines[at]
    start = min((found for found in (line.find(b"{"), line.find(b"[")) if found >= 0), default=0)
    end = len(line.rstrip(b"\x1e"))
    if (value := parse_json(line[start:end])) is not None and dice.random() < 0.8:
        lines[at] = line[:start] + json.dumps(mutated_json(dice, value)).encode() + line[end:]
        return b"\n".join(lines)
    cut = dice.randrange(len(body) + 1)
    return (
        body[:cut]
        + dice.choice([b"", dice.randbytes(2), body[: dice.randrange(20)]])
        + body[cut + dice.choice([0, 1, 5, 10**6]) :]
    )


def mutated_request(dice, sent):
    if sent.media_type == "application/x-www-form-urlencoded" and sent.form:
        name = dice.choice(list(sent.form))
        return replace(
            sent, body=urlencode({**sent.form, name: mutated(dice, sent.form[name].encode())}).encode()
        )
    return replace(sent, body=mutated(dice, sent.body))


def judge_everything(sent, answer):
    call = Call(request=sent, reply=answer, landing=answer)
    ticket = jobs.ticket_of(call) or jobs.Ticket(id="1")
    assert all(isinstance(url, str) for url in ticket.urls)
    told = [
        jobs.read_message(value, name, ticket, is_about_it=True)
        for name, value in plain.messages_in(answer.text)
    ]
    assert len(server_message(answer) or "") <= 200
    recognised = registry.recognise(sent)
    assert not recognised or len(recognised.intent.operation or "") <= 120
    said = registry.read_reply(call, recognised)
    return [*(said[1].items if said else ()), *filter(None, told)]


def talk_everything(sent, received):
    is_keepalive(sent)
    for dialect in SOCKET_DIALECTS:
        calls = [*(dialect.calls(sent) or ()), SocketCall(id="1", operation="add")]
        for answer in dialect.answers(received, {each.id: each for each in calls}):
            assert answer.id in {call.id for call in calls}
            yield answer.found


def assert_keeps_server_text_apart(judgements):
    for judgement in judgements:
        assert CANARY not in judgement.detail.lower()
        assert len(judgement.message or "") <= 200


@pytest.mark.parametrize("suite", PAIRS)
def test_a_damaged_exchange_is_judged(suite, rounds=1000):
    dice = random.Random(suite)
    for _ in range(rounds * (5 if suite == "unrecorded" else 1)):
        sent, answer = dice.choice(PAIRS[suite])
        if dice.random() < 0.4:
            sent = mutated_request(dice, sent)
        if dice.random() < 0.2:
            headers = {**answer.headers, dice.choice(HEADERS): str(dice.choice(SCALARS))}
            answer = replace(answer, headers=headers, status=dice.choice([200, 202, 207, 307, 409]))
        body = None if dice.random() < 0.05 else mutated(dice, answer.body)
        assert_keeps_server_text_apart(judge_everything(sent, replace(answer, body=body)))


def test_any_json_is_judged(rounds=3000):
    dice = random.Random(1)
    for _ in range(rounds):
        sent = request(dice.choice(["/api/events", "/graphql", "/trpc/a"]), json.dumps(any_json(dice)))
        body = {dice.choice(KEYS): any_json(dice) for _ in range(dice.randrange(5))}
        assert_keeps_server_text_apart(judge_everything(sent, reply(body)))


def test_a_saved_resource_that_repeats_the_request_is_never_accused(rounds=3000):
    dice = random.Random(2)
    for _ in range(rounds):
        saved = {dice.choice(KEYS): any_json(dice) for _ in range(4)} | {"title": "a"}
        judgements = judge_everything(request(body=saved), reply({**saved, "id": 7}))[:1]
        assert [each for each in judgements if each.seen in ACCUSING] == [], saved


def test_a_damaged_frame_is_judged(rounds=3000):
    dice = random.Random(3)
    for _ in range(rounds):
        talk = dice.choice(TALKS)
        frames = [dice.choice(talk[: len(talk) // 2 + 1]), dice.choice(talk)]
        at = dice.randrange(2)
        frames[at] = mutated(dice, frames[at].encode()).decode(errors="replace")
        assert_keeps_server_text_apart(talk_everything(*frames))


def filled(unit, before="", after=""):
    return before + unit * ((MAX_BODY_BYTES - len(before + after)) // len(unit)) + after


def one_pair_per_dialect():
    pairs = (pair for suite in PAIRS.values() for pair in suite)
    named = {
        getattr(registry.recognise(sent), "dialect", None) or answer.status: (sent, answer)
        for sent, answer in pairs
    }
    return list(named.values())


HOSTILE = {
    "open lists": filled("["),
    "deep errors": '{"error":' * 900 + "1" + "}" * 900,
    "deep xml": filled("<a>", "<multistatus>")[:300_000] + "</a>" * 99_995 + "</multistatus>",
    "spaces": filled(" "),
    "empty frames": filled("\0"),
    "lines": filled("\n"),
    "rows": filled("1:\n"),
    "records": filled("{}\x1e"),
    "long number": filled("9", '{"code":', "}"),
    "many keys": json.dumps({f"k{at}errors": ["a"] for at in range(40_000)}),
    "many items": filled('{"ok":false},', "[", "{}]"),
    "self reference": '[{"_1":0,"_2":3},"data","error",[0,0,0,0,0,0,0,0,3,3,3,3]]',
    "deep query": json.dumps({"query": "mutation " + "{a" * 2000 + "}" * 2000}),
    "long query": json.dumps({"query": filled("a ", "mutation {", "}")}),
    "comments": json.dumps({"query": filled("#")}),
    "fragment cycle": json.dumps({"query": "mutation {...A} fragment A on M {...A ...A a {...A}}"}),
}


@pytest.mark.parametrize("name", HOSTILE)
def test_a_huge_or_deep_body_is_judged(name):
    text = HOSTILE[name]
    body = text.encode()
    for sent, answer in one_pair_per_dialect():
        assert_keeps_server_text_apart(judge_everything(sent, replace(answer, body=body)))
    for sent in (
        request("/graphql", body),
        request("/api/events", body, headers={"content-type": "text/xml"}),
    ):
        assert_keeps_server_text_apart(judge_everything(sent, reply({"ok": False, "data": {"a": None}})))
    assert_keeps_server_text_apart(talk_everything(text, text))


def test_a_call_nested_just_within_the_parsers_limit_does_not_break_the_engine():
    for depth in range(sys.getrecursionlimit() - 200, sys.getrecursionlimit(), 3):
        text = '{"jsonrpc":"2.0","id":1,"method":"add","params":' + "[" * depth + "]" * depth + "}"
        sent = recordings.Message(method="POST", url=f"http://{recordings.HOST}/", headers={}, text=text)
        answer = recordings.Message(status=200, headers={}, text='{"id":1,"result":1}')
        case = recordings.Case("deep", "landed", [recordings.Exchange(sent, answer)])
        assert score.verdict_of(case) == "landed"
