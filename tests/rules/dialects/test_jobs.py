import pytest

from tests.rules.dialects.wire import ORIGIN, reply, request
from truefact_rules.base.evidence import Seen
from truefact_rules.dialects.interface import Call
from truefact_rules.dialects.jobs import Ticket, read_message, ticket_of


def accepted(body=b"", headers=()):
    answer = reply(body, 202, headers)
    return Call(request=request("/api/exports"), reply=answer, landing=answer)


@pytest.mark.parametrize(
    "call",
    [
        accepted(None, {"location": "jobs/7"}),
        accepted(None, {"operation-location": f"{ORIGIN}/api/jobs/7"}),
        accepted({"status": "queued", "status_url": "/api/jobs/7"}),
        accepted({"job": {"_links": {"self": {"href": "/api/jobs/7"}}}}),
    ],
)
def test_the_poll_url_is_absolute(call):
    assert ticket_of(call).urls == (f"{ORIGIN}/api/jobs/7",)


@pytest.mark.parametrize(
    ("body", "expected"),
    [({"id": 1, "jobId": "a7"}, "a7"), ({"task": {"id": 7}}, "7"), ({"id": True}, None), ("queued", None)],
)
def test_the_jobs_own_id_comes_first(body, expected):
    assert getattr(ticket_of(accepted(body)), "id", None) == expected


@pytest.mark.parametrize(
    ("body", "seen"),
    [
        ({"status": "failed", "error": "Disk full"}, Seen.JOB_FAILED),
        ({"id": 7, "state": "FAILURE"}, Seen.JOB_FAILED),
        ({"status": "success", "data": {"status": "failed"}}, Seen.JOB_FAILED),
        ({"done": True, "error": {"code": 3}}, Seen.JOB_FAILED),
        ({"status": "Succeeded"}, Seen.JOB_DONE),
        ({"id": 7, "status": "done", "data": {"status": "failed"}}, Seen.JOB_DONE),
        ({"status": "done", "data": {"status": "failed"}}, Seen.JOB_DONE),
        ({"status": "running", "error": "Attempt 1 failed"}, None),
        ({"status": "success", "data": {"status": "running"}}, None),
        ("<html>", None),
    ],
)
def test_a_poll_tells_only_of_an_end(body, seen):
    said = read_message(reply(body).json, "", Ticket(), is_about_it=True)
    assert (said and said.seen) is seen
