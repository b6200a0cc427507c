import pytest

from tests.support.traffic import Traffic
from truefact_rules.base.payload import MAX_BODY_BYTES
from truefact_rules.traffic import events

PADDING = b"x" * MAX_BODY_BYTES


@pytest.mark.parametrize("status", [200, 201])
@pytest.mark.parametrize(
    "ending",
    [
        lambda request, now: events.ReplyBody(request, None),
        lambda request, now: events.ReplyBody(request, b'{"data": [1, ', complete=False),
        lambda request, now: events.TargetGone("tab", now, "tab closed"),
        lambda request, now: events.End(now, "the browser closed"),
        lambda request, now: events.Tick(now + 3600),
    ],
    ids=["lost", "half", "tab-closed", "browser-closed", "never-came"],
)
def test_a_body_that_was_not_read_cannot_land(status, ending):
    traffic = Traffic()
    request = traffic.begin("/a")
    traffic.head(request, status)
    traffic.feed(ending(request, traffic.now))
    assert traffic.reasons() == ["unreadable-reply"]


@pytest.mark.parametrize(
    ("status", "reason"), [(200, "unreadable-reply"), (201, "accepted"), (500, "server-error")]
)
def test_where_a_capture_lacks_the_body_only_a_status_that_tells_decides(status, reason):
    traffic = Traffic()
    request = traffic.begin("/a")
    traffic.head(request, status)
    traffic.feed(events.ReplyBody(request, None, withheld=True))
    assert traffic.reasons() == [reason]


@pytest.mark.parametrize(
    ("head", "reason"),
    [
        (b'{"success": false, "rows": [{"a": "b,}"}, {"a": "', "error-reply"),
        (b'{"success": true, "log": "', "confirmed"),
        (b'{"rows": [1, 2], "log": "', "unreadable-reply"),
    ],
)
def test_a_large_body_is_judged_by_its_head(head, reason):
    traffic = Traffic()
    request = traffic.begin("/a")
    traffic.head(request)
    traffic.feed(events.ReplyBody.of(request, head + PADDING))
    assert traffic.reasons() == [reason]


@pytest.mark.parametrize("status", [200, 500])
def test_a_mocks_answer_is_no_servers(status):
    traffic = Traffic()
    traffic.answer(traffic.begin("/a"), status, by=events.Responder.MOCK)
    assert traffic.reasons() == ["mocked"]


def test_a_result_that_a_no_cors_redirect_hides_does_not_land():
    traffic = Traffic()
    request = traffic.begin("/macros/exec")
    traffic.redirect(request, 302, "/echo?key=1")
    traffic.feed(events.AnsweredOnWire(request, 200, {}))
    traffic.fail(request, "ERR_BLOCKED_BY_ORB")
    assert traffic.reasons() == ["unreadable-reply"]


def test_a_redirect_named_in_the_head_stands_when_the_page_drops_the_body():
    traffic = Traffic()
    request = traffic.begin("/notes", headers={"next-action": "601ebc7b"})
    traffic.head(request, 303, headers={"x-action-redirect": "/notes/7;push"})
    traffic.feed(events.ReplyBody(request, None))
    assert traffic.reasons() == ["redirected"]


@pytest.mark.parametrize(
    ("rest", "reason"), [(b"", "unreadable-reply"), (b"</body></html>", "confirmed")], ids=["half", "whole"]
)
def test_a_page_that_never_finishes_tells_only_if_its_end_came(rest, reason):
    traffic = Traffic()
    request = traffic.begin("/a", kind="Document")
    traffic.head(request, headers={"content-type": "text/html"})
    page = b"<html><body><p class='alert alert-success'>Saved</p>" + rest
    traffic.feed(events.ReplyBody(request, page, complete=False))
    traffic.feed(events.TargetGone("tab", traffic.now, "tab closed"))
    assert traffic.reasons() == [reason]
