import base64
import json

import pytest

from tests.observer.watch.replay.captures import REFUSAL, SITE, fetch_events

ASKED = {"method": "Network.getResponseBody", "params": {"requestId": "1"}}


def as_lines(messages):
    return "".join(json.dumps(message) + "\n" for message in messages).encode()


@pytest.mark.parametrize("packed", [list, as_lines])
@pytest.mark.parametrize(
    "body",
    [
        [{**ASKED, "result": {"body": REFUSAL, "base64Encoded": False}}],
        [{**ASKED, "result": {"body": base64.b64encode(REFUSAL.encode()).decode(), "base64Encoded": True}}],
        [{**ASKED, "id": 7}, {"id": 6, "result": {}}, {"id": 7, "result": {"body": REFUSAL}}],
    ],
    ids=["one line", "base64", "command and answer"],
)
def test_a_body_is_found_even_after_its_request_has_ended(replay, packed, body):
    assert replay(packed(fetch_events() + body)).writes[0]["verdict"] == "did-not-land"


def test_a_body_that_chrome_refused_is_a_missing_body(replay):
    replayed = replay([*fetch_events(), {**ASKED, "id": 7}, {"id": 7, "error": {"code": -32000}}])
    assert replayed.reasons == ["unreadable-reply"]
    assert "lacks 1 of the 1" in replayed.err


def test_a_reply_that_never_finishes_loading_is_judged_by_its_body(replay):
    messages = [
        *fetch_events()[:2],
        {**ASKED, "result": {"body": REFUSAL}},
        *fetch_events("2", at=90, status=204),
    ]
    assert [write["verdict"] for write in replay(messages).writes] == ["did-not-land", "landed"]


def test_a_request_body_fetched_apart_decides_what_the_request_is(replay):
    messages = fetch_events(url=SITE + "/graphql")
    request = messages[0]["params"]["request"]
    del request["postData"]
    request.update(hasPostData=True, headers={"Content-Type": "application/json"})
    posted = {"postData": '{"query": "query { books { id } }"}'}
    messages.append({**ASKED, "method": "Network.getRequestPostData", "result": posted})
    replayed = replay(messages)
    assert (replayed.writes, sum(replayed.records[-1]["excluded"].values())) == ([], 1)


def test_a_write_that_the_recording_does_not_see_answered_is_inconclusive(replay):
    assert replay(fetch_events()[0]).reasons == ["cut-short"]


def test_events_of_unflattened_sessions_are_unwrapped(replay):
    wrapped = [
        {
            "method": "Target.receivedMessageFromTarget",
            "params": {"sessionId": "s", "message": json.dumps(each)},
        }
        for each in fetch_events(status=204)
    ]
    assert replay(wrapped).reasons == ["accepted"]


def test_without_target_events_an_iframe_that_speaks_first_is_not_taken_for_the_page(replay):
    advert = fetch_events("1", "https://ads.test/a", document="https://ads.test/", frame="inner")
    navigated = {"method": "Page.frameNavigated", "params": {"frame": {"id": "top", "url": SITE + "/next"}}}
    replayed = replay([*advert, *fetch_events("2", at=1), navigated])
    assert replayed.writes[-1]["evidence"]["network"]["url"] == SITE + "/api/orders"


def test_events_of_other_domains_are_passed_over(replay):
    other = {"method": "Runtime.consoleAPICalled", "params": {"args": [1]}}
    assert replay([other, *fetch_events(status=204), {"method": "Page.loadEventFired"}]).reasons == [
        "accepted"
    ]
