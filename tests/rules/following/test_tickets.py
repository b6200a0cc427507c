import json

import pytest

from tests.support.traffic import PAGE, Traffic
from truefact_rules.traffic import events

ID = "e51c9a07"


@pytest.mark.parametrize(
    ("url", "status", "says", "reason"),
    [
        ("/queue/join", 200, {"event_id": ID}, "awaiting-completion"),
        ("/exports", 200, {"id": ID, "status": "queued"}, "awaiting-completion"),
        ("/exports", 200, {"job": {"id": 7}}, "awaiting-completion"),
        ("/exports", 202, {"id": 7}, "awaiting-completion"),
        ("/exports", 202, b"", "queued"),
        ("/notes", 200, {"id": 7}, "accepted"),
        ("/tasks", 200, {"task_id": 7}, "accepted"),
        ("/notes", 201, {"job_id": 7}, "accepted"),
        ("/notes", 200, {"job_id": 7, "title": "Plan"}, "accepted"),
    ],
)
def test_a_reply_that_is_only_a_ticket_is_not_yet_landed(url, status, says, reason):
    traffic = Traffic()
    traffic.post(url, status, says=says)
    assert traffic.reasons() == [reason]


def by_socket(traffic, message):
    traffic.frame("42" + json.dumps(["update", message]), sent=False)


def by_event_source(traffic, message):
    traffic.feed(events.Pushed(traffic.now, PAGE, "message", json.dumps(message)))


def by_stream(traffic, message):
    stream = traffic.begin("/stream", b"", method="GET")
    traffic.answer(stream, 200, f": hello\n\ndata: {json.dumps(message)}\n\n", media_type="text/event-stream")


def by_long_poll(traffic, message):
    traffic.post("/changes?since=4", body=b"", method="GET", says={"changes": [message]})


@pytest.mark.parametrize("tell", [by_socket, by_event_source, by_stream, by_long_poll])
@pytest.mark.parametrize("is_told_first", [False, True])
@pytest.mark.parametrize(
    ("message", "reason"),
    [
        ({"event_id": ID, "msg": "process_completed", "success": True}, "confirmed"),
        ({"event_id": ID, "msg": "process_completed", "success": False}, "job-failed"),
        ({"job": ID, "type": "job.failed"}, "job-failed"),
        ({"id": ID, "status": "done", "result": {"ok": False}}, "job-failed"),
        ({"id": ID, "status": "running"}, "awaiting-completion"),
        ({"event_id": "another1", "success": False}, "awaiting-completion"),
    ],
)
def test_the_later_message_that_carries_the_ticket_decides(tell, is_told_first, message, reason):
    traffic = Traffic()
    write = traffic.begin("/queue/join")
    traffic.head(write)
    if is_told_first:
        tell(traffic, message)
    traffic.body(write, {"event_id": ID})
    if not is_told_first:
        tell(traffic, message)
    assert traffic.reasons() == [reason]


def test_a_poll_by_post_decides_and_is_no_write():
    traffic = Traffic()
    traffic.post("/exports", says={"jobId": ID})
    traffic.post("/progress-of", body={"jobId": ID}, says={"state": "FAILURE", "error": "Disk full"})
    assert [(each.judgement.reason.code, each.judgement.message) for each in traffic.end()] == [
        ("job-failed", "Disk full")
    ]


def test_a_poll_that_fails_says_nothing_of_the_job():
    traffic = Traffic()
    traffic.post("/exports", says={"jobId": ID})
    traffic.post(f"/jobs/{ID}", 500, b"", method="GET", says={"status": "error"})
    assert traffic.reasons() == ["awaiting-completion"]


def test_a_bare_id_opens_no_ticket():
    traffic = Traffic()
    traffic.post("/notes", says={"id": ID})
    traffic.post(f"/notes/{ID}", body=b"", method="GET", says={"id": ID, "status": "failed"})
    assert traffic.reasons() == ["accepted"]


def test_a_job_that_warns_and_finishes_is_not_plainly_landed():
    traffic = Traffic()
    traffic.post("/queue/join", says={"event_id": ID})
    by_socket(traffic, {"event_id": ID, "msg": "log", "level": "warning", "log": "Already gone"})
    by_socket(traffic, {"event_id": ID, "success": True})
    assert traffic.reasons() == ["doubtful-mark"]
