import pytest
from msgspec.structs import replace

from tests.support.traffic import PAGE, Traffic

ELSEWHERE = replace(PAGE, context="second", tab="other", frame="other")


def test_attempts_in_two_contexts_are_two_writes_and_no_duplicates():
    traffic = Traffic()
    traffic.post("/a", 500)
    traffic.post("/a", 201, source=ELSEWHERE)
    traffic.post("/b", 201)
    traffic.post("/b", 201, source=ELSEWHERE)
    writes = traffic.end()
    assert sorted(write.judgement.verdict for write in writes) == ["did-not-land", *["landed"] * 3]
    assert not any(write.possible_duplicate for write in writes)


def test_two_failures_at_once_each_take_a_retry():
    traffic = Traffic()
    for request in [traffic.begin("/a"), traffic.begin("/a")]:
        traffic.answer(request, 503)
    traffic.post("/a")
    traffic.post("/a")
    assert traffic.reasons() == ["accepted", "accepted"]


@pytest.mark.parametrize(
    ("method", "status", "says", "failed", "landed", "corrects"),
    [
        ("POST", 422, {}, {"name": "Ann", "email": "ann"}, {"name": "Ann", "email": "a@b.test"}, True),
        ("POST", 422, {}, {"name": ""}, {"name": "Ann"}, True),
        ("POST", 422, {}, {"name": "Ann"}, {"name": "Ann", "city": "Oslo"}, True),
        ("POST", 422, {}, {"email": "nope"}, {"email": "a@b.test"}, True),
        ("POST", 409, {"error": "That name is taken"}, {"name": "Tea"}, {"name": "Chai"}, True),
        ("POST", 422, {}, {"sku": "A", "quantity": 99}, {"sku": "A", "quantity": 1}, True),
        ("POST", 422, {"error": "sku is sold out"}, {"sku": "A", "qty": 1}, {"sku": "B", "qty": 1}, False),
        ("POST", 422, {"message": "Sold out"}, {"name": "Apples"}, {"name": "Pears"}, False),
        ("POST", 422, {}, {"name": "Ann", "email": "x"}, {"name": "Bob", "email": "b@b.test"}, False),
        ("POST", 500, {}, {"name": "Ann", "age": 1}, {"name": "Ann", "age": 2}, False),
        ("PATCH", 500, {}, {"title": "a"}, {"title": "b"}, True),
        ("PATCH", 422, {}, {"title": "a"}, {"colour": "red"}, False),
        ("PATCH", 422, {}, {"productId": 1, "qty": 1}, {"productId": 2, "qty": 1}, False),
    ],
)
def test_a_mended_write_corrects_its_failure_and_another_thing_does_not(
    method, status, says, failed, landed, corrects
):
    traffic = Traffic()
    traffic.post("/things", status, failed, says=says, method=method)
    traffic.wait(5)
    traffic.post("/things", 201, landed, method=method)
    assert traffic.end()[-1].corrects == ((0,) if corrects else ())


def test_another_context_corrects_nothing():
    traffic = Traffic()
    traffic.post("/things/1", 500, {"title": "a"}, method="PUT")
    traffic.post("/things/1", 200, {"title": "b"}, method="PUT", source=ELSEWHERE)
    assert [write.corrects for write in traffic.end()] == [(), ()]


@pytest.mark.parametrize(
    ("method", "url", "older", "newer", "is_doubted"),
    [
        ("PUT", "/docs/1", {"text": "a"}, {"text": "ab"}, True),
        ("PATCH", "/docs/1", {"text": "a"}, {"text": "ab"}, True),
        ("POST", "/docs/save", {"id": 1, "text": "a"}, {"id": 1, "text": "ab"}, True),
        ("PUT", "/docs/1", {"text": "a"}, {"text": "a"}, False),
        ("PATCH", "/docs/1", {"text": "a"}, {"title": "b"}, False),
        ("POST", "/docs/save", {"id": 1, "text": "a"}, {"id": 2, "text": "b"}, False),
        ("POST", "/comments", {"text": "a"}, {"text": "b"}, False),
    ],
)
@pytest.mark.parametrize("is_reversed", [True, False])
def test_the_newer_of_two_saves_answered_in_reverse_may_have_lost(
    method, url, older, newer, is_doubted, is_reversed
):
    traffic = Traffic()
    requests = [traffic.begin(url, body, method=method) for body in (older, newer)]
    for request in reversed(requests) if is_reversed else requests:
        traffic.answer(request)
        traffic.wait(0.2)
    in_order_sent = sorted(traffic.end(), key=lambda write: write.sent.began)
    expected = ["accepted", "out-of-order" if is_doubted and is_reversed else "accepted"]
    assert [write.judgement.reason.code for write in in_order_sent] == expected


def test_a_form_sent_again_after_another_landed_is_a_new_write_that_corrects_it():
    traffic = Traffic()
    traffic.submit("/checkout", {"action": "place"}, "", status=409)
    traffic.submit("/basket", {"quantity": "1"}, "<h1>Basket</h1>", to="/cart")
    traffic.submit("/checkout", {"action": "place"}, "<h1>Thanks</h1>", to="/thanks")
    said = {write.number: (write.judgement.verdict, write.corrects) for write in traffic.end()}
    assert said == {0: ("did-not-land", ()), 1: ("landed", ()), 2: ("landed", (0,))}
