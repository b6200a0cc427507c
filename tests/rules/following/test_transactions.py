import json

import pytest

from tests.support.traffic import WORKER, Traffic
from truefact_rules.base.urls import path_of
from truefact_rules.following import flights, sockets, tickets
from truefact_rules.outcome import reply as reply_reader
from truefact_rules.traffic import events, outputs
from truefact_rules.traffic.events import Responder

FORM = {"content-type": "application/x-www-form-urlencoded"}


@pytest.fixture
def traffic():
    return Traffic()


def statuses(write):
    return [attempt.status for attempt in write.attempts]


def test_a_landed_write_is_reported_at_once_and_a_failure_after_its_wait(traffic):
    traffic.post("/a")
    traffic.post("/b", 422)
    traffic.wait(1.1)
    assert len(traffic.writes) == 1
    traffic.wait(0.2)
    assert [write.judgement.reason.code for write in traffic.writes] == ["accepted", "rejected"]


def test_a_prompt_retry_leaves_one_record_however_slow_its_answer(traffic):
    traffic.post("/a", 503)
    traffic.wait(1)
    retry = traffic.begin("/a")
    traffic.wait(10)
    traffic.answer(retry)
    (write,) = traffic.writes
    assert (statuses(write), write.possible_duplicate) == ([503, 200], False)


@pytest.mark.parametrize("first_ends", ["body", "abort", "never"])
def test_a_retry_that_is_ready_first_waits_for_the_attempt_it_repeats(traffic, first_ends):
    first = traffic.begin("/a")
    traffic.fail(first, "ERR_ABORTED") if first_ends == "abort" else traffic.head(first, 503)
    traffic.post("/a")
    if first_ends == "body":
        traffic.body(first)
    traffic.wait(2)
    (write,) = traffic.writes
    assert (write.judgement.verdict, len(write.attempts)) == ("landed", 2)
    assert traffic.reasons() == ["accepted"]


def test_an_overlapping_success_does_not_hide_a_failure(traffic):
    first = traffic.begin("/a")
    traffic.post("/a")
    traffic.answer(first, 504)
    assert traffic.reasons() == ["accepted", "server-error"]


@pytest.mark.parametrize(
    ("pause", "retry_after", "reasons"),
    [(59, None, ["accepted"]), (62, None, ["unavailable", "accepted"]), (120, "120", ["accepted"])],
)
def test_a_late_retry_supersedes_within_a_minute_or_retry_after(traffic, pause, retry_after, reasons):
    traffic.post("/a", 503, reply_headers={"retry-after": retry_after} if retry_after else None)
    traffic.wait(pause)
    traffic.post("/a")
    assert len(traffic.writes) == 2
    assert traffic.reasons() == reasons


def multipart(boundary, value):
    body = f'--{boundary}\r\nContent-Disposition: form-data; name="a"\r\n\r\n{value}\r\n--{boundary}--\r\n'
    return {"body": body, "headers": {"content-type": f"multipart/form-data; boundary={boundary}"}}


@pytest.mark.parametrize(
    ("first", "second", "same"),
    [
        ({"body": {"a": 1, "nonce": "x"}}, {"body": {"nonce": "y", "a": 1}}, True),
        ({"body": "a=1&csrf_token=x", "headers": FORM}, {"body": "a=1&csrf_token=y", "headers": FORM}, True),
        (multipart("one", "v"), multipart("two", "v"), True),
        (multipart("one", "v"), multipart("two", "w"), False),
        (
            {"body": {"a": 1}, "headers": {"idempotency-key": "k"}},
            {"body": {"a": 2}, "headers": {"idempotency-key": "k"}},
            True,
        ),
        (
            {"body": {"jsonrpc": "2.0", "id": 1, "method": "save"}},
            {"body": {"jsonrpc": "2.0", "id": 2, "method": "save"}},
            True,
        ),
        ({"body": {"id": 1}}, {"body": {"id": 2}}, False),
        ({"body": None}, {"body": None}, False),
        ({}, {"method": "PATCH"}, False),
    ],
)
def test_what_makes_two_attempts_one_write(traffic, first, second, same):
    traffic.post("/a", 503, **first)
    traffic.post("/a", 503, **second)
    assert len(traffic.end()) == (1 if same else 2)


def test_no_sign_in_is_a_duplicate_nor_a_write_like_one_of_the_test_before(traffic):
    late = traffic.begin("/plain", body=b'{"n":1}')
    traffic.engine.part()
    traffic.answer(late)
    for path in ("/plain", "/login", "/login", "/plain"):
        traffic.wait(1)
        traffic.post(path)
    assert [write.possible_duplicate for write in traffic.end()] == [False] * 4 + [True]


def test_repeats_are_possible_duplicates_only_for_a_post_without_a_key(traffic):
    for _ in range(2):
        traffic.post("/plain")
        traffic.post("/put", method="PUT")
        traffic.post("/keyed", headers={"idempotency-key": "k"})
    traffic.post("/doubt", 500)
    traffic.post("/doubt")
    assert sorted((write.sent.url[17:], write.possible_duplicate) for write in traffic.end()) == [
        ("/doubt", True),
        ("/keyed", False),
        ("/plain", False),
        ("/plain", True),
        ("/put", False),
        ("/put", False),
    ]


def test_a_rejected_reuse_of_an_idempotency_key_is_not_hidden_by_the_first_success(traffic):
    traffic.post("/pay", 200, {"amount": 1}, headers={"idempotency-key": "k"})
    traffic.post("/pay", 422, {"amount": 2}, headers={"idempotency-key": "k"})
    assert traffic.reasons() == ["accepted", "rejected"]


@pytest.mark.parametrize(
    ("first", "second", "reason", "may_have_applied"),
    [
        (500, 409, "conflict-after-retry", False),
        (503, 409, "rejected", False),
        (500, 503, "server-error", True),
    ],
)
def test_a_failed_retry_keeps_the_first_attempts_doubt(traffic, first, second, reason, may_have_applied):
    traffic.post("/a", first)
    traffic.post("/a", second)
    (write,) = traffic.end()
    assert (write.judgement.reason.code, write.judgement.may_have_applied) == (reason, may_have_applied)


def test_a_slow_write_is_pending_then_unanswered_then_superseded_by_its_answer(traffic):
    slow = traffic.begin("/a")
    traffic.wait(29)
    assert (len(traffic.of(outputs.Pending)), traffic.writes) == (1, [])
    traffic.wait(3)
    assert [write.judgement.reason.code for write in traffic.writes] == ["no-answer"]
    traffic.answer(slow)
    (write,) = traffic.end()
    assert (write.judgement.verdict, statuses(write)) == ("landed", [200])


def test_a_page_that_retries_for_ever_is_still_reported(traffic):
    for _ in range(100):
        traffic.post("/a", 503)
        traffic.wait(0.5)
    assert traffic.writes
    (write,) = traffic.end()
    assert (write.attempt_count, len(write.attempts)) == (100, 21)


def test_a_later_put_corrects_the_failed_ones_and_they_are_reported_first(traffic):
    traffic.post("/doc", 422, {"v": 1}, method="PUT")
    traffic.post("/doc", 422, {"v": 2}, method="PUT")
    traffic.post("/other", 422, {"v": 2}, method="PUT")
    traffic.post("/doc", 200, {"v": 3}, method="PUT")
    assert [(write.number, write.corrects) for write in traffic.writes] == [(1, ()), (0, ()), (3, (1, 0))]


def test_another_post_to_the_same_url_corrects_nothing(traffic):
    traffic.post("/orders", 422, {"sku": 1})
    traffic.post("/orders", 201, {"sku": 2})
    assert [write.corrects for write in traffic.end()] == [(), ()]


@pytest.mark.parametrize("worker_first", [False, True])
def test_a_workers_failure_speaks_for_the_page_that_it_fooled(traffic, worker_first):
    if worker_first:
        traffic.answer(traffic.begin("/a", source=WORKER, click=False), 500)
    page = traffic.begin("/a")
    if not worker_first:
        traffic.answer(traffic.begin("/a", source=WORKER, click=False), 500)
    traffic.answer(page, by=Responder.WORKER_ALONE)
    (write,) = traffic.end()
    assert (statuses(write), write.sent.user_action, write.sent.source.tab) == ([500], True, "tab")


def test_a_write_that_a_worker_queued_lands_when_it_is_sent_later(traffic):
    traffic.answer(traffic.begin("/a"), by=Responder.WORKER_ALONE)
    traffic.wait(20)
    traffic.post("/a", source=WORKER, click=False)
    assert traffic.writes[0].judgement.reason.code == "service-worker-only"
    assert traffic.reasons() == ["accepted"]


@pytest.mark.parametrize(
    ("state", "reason"), [("failed", "job-failed"), ("done", "confirmed"), ("running", "awaiting-completion")]
)
@pytest.mark.parametrize("polled_first", [False, True])
def test_the_pages_own_polls_can_show_that_a_job_failed(traffic, state, reason, polled_first):
    export = traffic.begin("/export")
    traffic.head(export, 202)
    if not polled_first:
        traffic.body(export, {"jobId": "j-12345678"})
    traffic.post("/jobs/other", method="GET", says={"status": "failed"})
    traffic.post("/jobs/j-12345678", method="GET", says={"status": state})
    traffic.body(export, {"jobId": "j-12345678"})
    assert traffic.reasons() == [reason]


@pytest.mark.parametrize(("sent", "reason"), [(10, "confirmed"), (5, "upload-unfinished")])
def test_a_tus_upload_is_one_write(traffic, sent, reason):
    tus = {"tus-resumable": "1.0.0"}
    traffic.post(
        "/files", 201, b"", headers={**tus, "upload-length": "10"}, reply_headers={"location": "/files/1"}
    )
    for offset in range(0, sent, 5):
        traffic.wait(5)
        headers = {**tus, "upload-offset": str(offset), "content-type": "application/offset+octet-stream"}
        done = {"upload-offset": str(offset + 5)}
        traffic.post("/files/1", 204, b"12345", method="PATCH", headers=headers, reply_headers=done)
    assert traffic.reasons() == [reason]
    assert len(traffic.writes) == 1


@pytest.mark.parametrize(("read_bodies", "reason"), [(True, "unreadable-reply"), (False, "accepted")])
def test_a_status_alone_cannot_confirm_a_mutation_whose_body_was_hidden(read_bodies, reason):
    traffic = Traffic(read_bodies=read_bodies)
    mutation = traffic.begin("/graphql", {"query": "mutation { save { id } }"})
    traffic.feed(events.AnsweredOnWire(mutation, 200, {}))
    traffic.fail(mutation, "ERR_FAILED", cors="MissingAllowOriginHeader")
    assert traffic.reasons() == [reason]


def test_socket_calls_are_matched_to_their_answers_by_id(traffic):
    for call_id in (1, 2, 3):
        traffic.frame({"jsonrpc": "2.0", "id": call_id, "method": "saveNote", "params": [call_id]})
    traffic.frame({"jsonrpc": "2.0", "id": 2, "error": {"code": -1, "message": "full"}}, sent=False)
    traffic.frame({"jsonrpc": "2.0", "id": 1, "result": {"id": 7}}, sent=False)
    writes = sorted(traffic.end(), key=lambda write: write.sent.began)
    assert [write.judgement.verdict for write in writes] == ["landed", "did-not-land", "inconclusive"]
    assert {(write.sent.method, write.sent.operation) for write in writes} == {("WS", "saveNote")}


def test_a_socket_that_nothing_understands_is_named_once(traffic):
    traffic.frame("ping", url="wss://shop.test/quiet")
    traffic.frame("SAVE|7")
    traffic.frame(None)
    assert [(gap.reason, gap.target) for gap in traffic.of(outputs.Gap)] == [
        ("socket-not-judged", "wss://shop.test/live")
    ]


def test_only_the_closed_tabs_writes_are_cut_short(traffic):
    traffic.begin("/a")
    survivor = traffic.begin("/b", source=WORKER)
    traffic.feed(events.TargetGone("tab", traffic.now, "tab crashed"))
    traffic.answer(survivor)
    assert {write.judgement.why for write in traffic.end()} == {
        "it was still unanswered when observation ended: its tab crashed",
        "the server accepted it",
    }


@pytest.mark.parametrize("broken", ["judge", "admission"])
def test_a_rule_that_raises_costs_only_its_own_write(traffic, monkeypatch, broken):
    def read_reply(call, _):
        return 1 / 0 if call.request.path == "/bad" else None

    if broken == "judge":
        monkeypatch.setattr(reply_reader, "read_reply", read_reply)
    else:
        monkeypatch.setattr(
            "truefact_rules.whose.request.recognise", lambda r: 1 / 0 if r.path == "/bad" else None
        )
    traffic.post("/bad")
    traffic.post("/good")
    traffic.wait(2)
    assert sorted(write.judgement.reason.code for write in traffic.writes) == ["accepted", "rule-error"]
    assert [type(failed.error) for failed in traffic.of(outputs.RuleFailed)] == [ZeroDivisionError]


def test_shedding_under_overload_is_a_gap_and_loses_no_write(traffic, monkeypatch):
    monkeypatch.setattr(flights, "MAX_OPEN", 10)
    for number in range(25):
        traffic.begin(f"/hang/{number}")
    assert len(traffic.engine.in_flight()) == 10
    assert [gap.reason for gap in traffic.of(outputs.Gap)] == ["overload"]
    assert traffic.reasons() == ["cut-short"] * 25


@pytest.mark.parametrize(
    ("cap", "failures", "gaps"), [(sockets.MAX_OPEN_CALLS, 50, []), (1090, 40, ["overload"])]
)
def test_many_open_calls_on_a_socket_are_each_answered_or_leave_a_gap(monkeypatch, cap, failures, gaps):
    monkeypatch.setattr(sockets, "MAX_OPEN_CALLS", cap)
    traffic = Traffic()
    for n in range(1100):
        traffic.frame(json.dumps({"jsonrpc": "2.0", "id": n, "method": "addNote", "params": {"title": n}}))
    for n in range(1100):
        said = {"error": {"code": 1, "message": "no"}} if n < 50 else {"result": {"id": n}}
        traffic.frame(json.dumps({"jsonrpc": "2.0", "id": n, **said}), sent=False)
    assert traffic.reasons().count("error-reply") == failures
    assert [gap.reason for gap in traffic.of(outputs.Gap)] == gaps


def test_more_open_jobs_than_can_be_followed_leave_one_gap(monkeypatch):
    monkeypatch.setattr(tickets, "MAX_TICKETS", 2)
    traffic = Traffic()
    for n in range(4):
        traffic.post("/exports", 202, {"title": n}, says={"job_id": f"job-0000{n}"})
    assert [gap.reason for gap in traffic.of(outputs.Gap)] == ["overload"]


def test_the_last_item_of_a_long_batch_counts():
    traffic = Traffic()
    traffic.post("/batch", 207, says=[{"status": 200}] * 1500 + [{"status": 409}])
    assert traffic.reasons() == ["partly-failed"]


def corrections(traffic):
    return {path_of(write.sent.url): len(write.corrects) for write in traffic.end() if write.corrects}


def test_a_401_that_asks_for_a_second_factor_is_corrected_by_the_code():
    traffic = Traffic()
    traffic.post("/login", 401, {"user": "ann", "password": "hunter22"})
    traffic.act()
    traffic.post("/login/second", 200, {"otp": "123456"})
    assert corrections(traffic) == {"/login/second": 1}


def test_a_folder_that_exists_is_corrected_by_the_upload_into_it():
    traffic = Traffic()
    traffic.act()
    traffic.post("/dav/photos", 405, b"", method="MKCOL")
    traffic.post("/dav/photos/cat.png", 201, b"PNG", method="PUT")
    assert corrections(traffic) == {"/dav/photos/cat.png": 1}


@pytest.mark.parametrize("statuses", [(200, 400), (400, 200)])
def test_a_one_time_token_that_is_sent_twice_at_once_lands_whichever_is_answered_first(statuses):
    traffic = Traffic()
    traffic.act()
    for request_id, status in zip(
        [traffic.begin("/verify", {"token": "a1"}) for _ in statuses], statuses, strict=True
    ):
        traffic.answer(request_id, status)
    assert corrections(traffic) == {"/verify": 1}


def test_a_side_requests_success_never_corrects_the_main_ones_failure():
    traffic = Traffic()
    traffic.act()
    traffic.post("/api/folders", 409, {"name": "Photos"}, says={"error": "It already exists"})
    traffic.post("/api/drafts", 200, {"name": "Photos"})
    assert corrections(traffic) == {}
