"""Hosted backends, whose reads, writes and plumbing are all POSTs, and their uploads."""

import json

import pytest

from bench.dialects import recordings, score
from tests.rules.dialects.wire import reply, request, socket_calls, socket_verdicts, verdict

DOCUMENTS = "/v1/projects/p/databases/(default)/documents"
GOOGLE = "https://x.googleapis.com"
APPWRITE = {"x-appwrite-project": "p"}
SIGN_UP = request("/auth/v1/signup", {"email": "a@b.test"})
REMOVE = request("/storage/v1/object/photos", {"prefixes": ["a", "b"]}, method="DELETE")
RUN = request("/v1/functions/f/executions", {}, headers=APPWRITE)
SOCKET_SET = {"t": "d", "d": {"r": 4, "a": "p", "b": {"p": "/notes/1", "d": "a"}}}


def table(method, query, rows, expected, prefer="", content_range="*/*", applied=""):
    sent = request(
        f"/rest/v1/notes?{query}", {"title": "a"}, method=method, headers={"apikey": "k", "prefer": prefer}
    )
    return (
        sent,
        reply(rows, headers={"content-range": content_range, "preference-applied": applied}),
        expected,
    )


def channel(kind, message, expected):
    sent = request(
        f"/google.firestore.v1.Firestore/{kind}/channel", form={"req0___data__": json.dumps(message)}
    )
    return sent, reply("[1,2,7]"), expected


def socket_status(status):
    return {"t": "d", "d": {"r": 4, "b": {"s": status, "d": ""}}}


CASES = {
    "rows change": table("PATCH", "or=(id.eq.1,id.eq.2)", b"", "landed", content_range="0-1/*"),
    "no row fits a tree": table("PATCH", "and=(id.eq.1,a.eq.2)", b"", "did-not-land"),
    "no row is visible": table("PATCH", "", b"", "did-not-land"),
    "no row fits a pattern": (
        request("/notes?title=like(any).{a*}", {}, method="PATCH"),
        reply(headers={"content-range": "*/*"}),
        "did-not-land",
    ),
    "the change leaves the tree": table(
        "PATCH", "or=(title.eq.b)", [], "inconclusive", "return=representation"
    ),
    "a row is inserted": table("POST", "", b"", "landed"),
    "a row records a failure": table("POST", "", [{"error": "Timeout"}], "landed"),
    "a duplicate is ignored": table("POST", "", [], "did-not-land", "resolution=ignore-duplicates"),
    "a duplicate may be ignored": table("POST", "", b"", "inconclusive", "resolution=ignore-duplicates"),
    "a dry run": table("POST", "", b"", "read", "tx=rollback", applied="tx=rollback"),
    "a dry run is not granted": table("POST", "", b"", "landed", "tx=rollback"),
    "a rollback is imposed": table("POST", "", b"", "did-not-land", applied="tx=rollback"),
    "a function refuses": (request("/rest/v1/rpc/pay", {}), reply([{"success": False}]), "did-not-land"),
    "a user is made": (SIGN_UP, reply({"id": "u", "identities": [{"id": "i"}]}), "landed"),
    "a user is made up": (SIGN_UP, reply({"id": "u", "identities": []}), "did-not-land"),
    "a guest is made": (
        SIGN_UP,
        reply({"access_token": "t", "user": {"id": "u", "identities": []}}),
        "landed",
    ),
    "files are listed": (request("/storage/v1/object/list/photos", {}), reply([]), "read"),
    "files are removed": (REMOVE, reply([{}, {}]), "landed"),
    "one file is removed": (REMOVE, reply([{}]), "inconclusive"),
    "no file is removed": (REMOVE, reply([]), "did-not-land"),
    "firestore commits": (
        request(f"{DOCUMENTS}:commit", {"writes": [{"update": {}}]}),
        reply({"commitTime": "t"}),
        "landed",
    ),
    "firestore verifies": (request(f"{DOCUMENTS}:commit", {"writes": [{"verify": "d"}]}), reply({}), "read"),
    "firestore queries": (request(f"{DOCUMENTS}/users/1:runQuery", {}), reply([]), "read"),
    "firestore writes some": (
        request(f"{DOCUMENTS}:batchWrite", {}),
        reply({"status": [{}, {"code": 7}]}),
        "inconclusive",
    ),
    "firestore listens": channel("Listen", {"addTarget": {}}, "read"),
    "firestore opens its stream": channel("Write", {"database": "d"}, "negotiation"),
    "firestore closes its stream": channel("Write", {"writes": []}, "negotiation"),
    "an account is looked up": (request("/v1/accounts:lookup", {}), reply({"users": []}), "read"),
    "an account is made": (request("/v1/accounts:signUp", {}), reply({"localId": "u"}), "landed"),
    "a second factor is due": (
        request("/v1/accounts:signInWithPassword", {}),
        reply({"mfaPendingCredential": "c"}),
        "inconclusive",
    ),
    "the SDK registers": (
        request("/v1/projects/p/installations", {}, origin=GOOGLE),
        reply({}),
        "negotiation",
    ),
    "an app has installations": (request("/v1/projects/p/installations", {}), reply({"id": 1}), "landed"),
    "a stored value is data": (
        request("/last.json", {".sv": "x"}, method="PUT", origin="https://p.firebaseio.com"),
        reply({"ok": False}),
        "landed",
    ),
    "appwrite saves": (
        request("/v1/tablesdb/d/tables/t/rows", {}, headers=APPWRITE),
        reply({"$id": "1", "error": "Timeout"}, 201),
        "landed",
    ),
    "appwrite queries": (request("/v1/tablesdb/d/tables/t/rows/query", headers=APPWRITE), reply({}), "read"),
    "appwrite issues a token": (request("/v1/account/jwts", headers=APPWRITE), reply({}), "token-refresh"),
    "a run completes": (RUN, reply({"$id": "1", "status": "completed", "responseStatusCode": 200}), "landed"),
    "a run refuses": (
        RUN,
        reply({"$id": "1", "status": "completed", "responseStatusCode": 400}),
        "did-not-land",
    ),
    "a run fails": (RUN, reply({"$id": "1", "status": "failed"}, 201), "did-not-land"),
    "a run waits": (RUN, reply({"$id": "1", "status": "waiting"}, 202), "inconclusive"),
    "algolia searches": (request("/1/indexes/*/queries", {}), reply({}), "read"),
    "a search is passed on": (request("/api/x", {"requests": [{"indexName": "a"}]}), reply({}), "read"),
    "algolia saves": (
        request("/1/indexes/*/batch", {"requests": [{"indexName": "a", "action": "addObject"}]}),
        reply({"objectIDs": ["1"]}),
        "landed",
    ),
    "a range arrives": (
        request("/f", "ab", method="PUT", headers={"content-range": "bytes 0-1/4"}),
        reply(),
        "inconclusive",
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_a_backends_call_is_told_for_what_it_is(name):
    sent, answer, expected = CASES[name]
    assert verdict(sent, answer) == expected


def test_firestore_hanging_up_is_plumbing_though_its_body_is_unseen():
    sent = request("/google.firestore.v1.Firestore/Write/channel?TYPE=terminate", None)
    assert verdict(sent, reply()) == "negotiation"


@pytest.mark.parametrize(
    ("status", "expected"),
    [("ok", "landed"), ("permission_denied", "did-not-land"), ("datastale", "inconclusive")],
)
def test_the_realtime_database_answers_each_write(status, expected):
    assert socket_verdicts(SOCKET_SET, socket_status(status)) == [expected]


def test_a_long_message_to_the_realtime_database_is_judged_by_its_first_frame():
    text = json.dumps({"t": "d", "d": {"r": 4, "a": "p", "b": {"p": "/notes/1", "d": "a" * 20_000}}})
    hello = json.dumps({"t": "d", "d": {"r": 1, "a": "s", "b": {}}})
    frames = [recordings.Frame(True, each) for each in (hello, "2", text[:16_384], text[16_384:])]
    frames.append(recordings.Frame(False, json.dumps(socket_status("permission_denied"))))
    assert score.verdict_of(recordings.Case("long", "did-not-land", frames=frames)) == "did-not-land"


def through_a_socket(*messages):
    frames = [recordings.Frame(True, json.dumps(message)) for message in messages]
    return score.writes_of(recordings.Case("socket", "no-write", frames=frames))


LISTENING = {
    "firebase": [{"t": "d", "d": {"r": 2, "a": "q", "b": {"p": "/notes"}}}, 0],
    "supabase 1": [
        {"topic": "realtime:notes", "event": "phx_join", "payload": {}, "ref": "1"},
        {"topic": "phoenix", "event": "heartbeat", "payload": {}, "ref": "2"},
        {"topic": "realtime:notes", "event": "access_token", "payload": {}, "ref": "3"},
    ],
    "supabase 2": [
        ["1", "1", "realtime:notes", "phx_join", {}],
        [None, "2", "phoenix", "heartbeat", {}],
        ["1", "3", "realtime:notes", "phx_leave", {}],
    ],
    "appwrite, signed in": [{"type": "authentication", "data": {"session": "s"}}, {"type": "ping"}],
    "appwrite, as a guest": [
        {"type": "subscribe", "data": [{"subscriptionId": "1", "channels": ["rows"]}]},
        {"type": "unsubscribe", "data": [{"subscriptionId": "1"}]},
    ],
}


@pytest.mark.parametrize("name", LISTENING)
def test_listening_for_changes_is_neither_a_write_nor_a_gap(name):
    assert through_a_socket(*LISTENING[name]) == []


@pytest.mark.parametrize(
    "message", [["1", "2", "realtime:notes", "broadcast", {}], ["1", "1", "lv:phx-a", "phx_join", {}]]
)
def test_what_may_be_more_than_listening_is_left_unclaimed(message):
    assert socket_calls(message) == (None, None)


def step(method, path, headers, status, answered=(), body=""):
    sent = recordings.Message(
        method=method, url=f"http://{recordings.HOST}{path}", headers=headers, text="ab"
    )
    return recordings.Exchange(sent, recordings.Message(status=status, headers=dict(answered), text=body))


SESSION = "/o?upload_id=u"
OBJECT = '{"name":"a","bucket":"b"}'
UPLOADS = {
    "ietf": [
        step("POST", "/files", {"upload-complete": "?0"}, 201, {"location": "/files/1"}),
        step(
            "PATCH", "/files/1", {"upload-complete": "?0", "upload-length": "2"}, 204, {"upload-offset": "2"}
        ),
        step("PATCH", "/files/1", {"upload-complete": "?1"}, 204, {"upload-offset": "4"}),
    ],
    "google by range": [
        step("POST", "/o?uploadType=resumable", {}, 200, {"location": SESSION}),
        step("PUT", SESSION, {"content-range": "bytes 0-1/4"}, 308, {"range": "bytes=0-1"}),
        step("PUT", SESSION, {"content-range": "bytes 2-3/4"}, 200, body=OBJECT),
    ],
    "google by command": [
        step("POST", "/o", {"x-goog-upload-command": "start"}, 200, {"x-goog-upload-url": SESSION}),
        step("POST", SESSION, {"x-goog-upload-command": "upload"}, 200, {"x-goog-upload-status": "active"}),
        step("POST", SESSION, {"x-goog-upload-command": "upload, finalize"}, 200, body=OBJECT),
    ],
    "appwrite": [
        step(
            "POST",
            "/files",
            APPWRITE | more,
            201,
            body=json.dumps({"$id": "f", "chunksUploaded": count, "chunksTotal": 3}),
        )
        for count, more in enumerate([{}, {"x-appwrite-id": "f"}, {"x-appwrite-id": "f"}], 1)
    ],
}


@pytest.mark.parametrize("name", UPLOADS)
@pytest.mark.parametrize(("steps", "expected"), [(1, "inconclusive"), (2, "inconclusive"), (3, "landed")])
def test_an_upload_is_one_write_that_lands_with_its_last_part(name, steps, expected):
    [write] = score.writes_of(recordings.Case(name, expected, UPLOADS[name][:steps]))
    assert write.judgement.verdict == expected


def test_an_appwrite_chunk_that_is_answered_after_the_last_is_no_second_write():
    first, second, last = UPLOADS["appwrite"]
    [write] = score.writes_of(recordings.Case("late", "landed", [first, last, second]))
    assert write.judgement.verdict == "landed"
