"""What a capture confides is masked where it flowed, and nowhere else."""

import json

import pytest

from fixtures.log_builder import cli
from tests.observer.watch.replay.captures import SITE, entry, fetch_events, har
from truefact.log.records import ObservedRecord
from truefact.log.redact import Redactor
from truefact.log.storable import storable

UUID = "3f2b8c1e-7a4d-4e9b-b1c6-5d0e9f8a7b21"


def refusal(message):
    return json.dumps({"error": message})


def body(**fields):
    return {"mimeType": "application/json", "text": json.dumps(fields)}


def message_of(replayed):
    return replayed.writes[-1]["evidence"]["network"]["message"]


@pytest.mark.parametrize(
    ("header", "text", "secret"),
    [
        ("Authorization", f"Bearer {UUID}", UUID),
        ("X-Api-Key", "acme-7f3a9c21d4e8", "acme-7f3a9c21d4e8"),
        ("Cookie", "lang=en; theme=known; sid=k3j2h4g5f6", "k3j2h4g5f6"),
    ],
)
def test_a_credential_is_masked_in_a_message_a_request_id_and_a_later_url(replay, header, text, secret):
    echo = {"text": refusal(f"{secret} is not known, en route"), "tells": {"X-Request-Id": f"r-{secret}"}}
    replayed = replay(
        har(
            entry("POST", "/orders", 409, asks={header: text}, sent=body(shop="acme"), **echo),
            entry("POST", f"/orders/{secret}", 409, at=10, **echo),
        )
    )
    assert message_of(replayed) == "*" * len(secret) + " is not known, en route"
    assert secret[-8:] not in replayed.log.read_text() + replayed.out + cli("explain", replayed.log).stdout


@pytest.mark.parametrize("place", [0, 1, 2])
@pytest.mark.parametrize("name", ["Cookie", "cookie"])
def test_chrome_may_tell_of_cookies_before_or_after_their_request(replay, name, place):
    messages, about = fetch_events(status=409), {"requestId": "1"}
    on_wire = {**about, "headers": {name: f"shop={UUID}"}}
    messages.insert(place, {"method": "Network.requestWillBeSentExtraInfo", "params": on_wire})
    result = {"body": refusal(f"No session {UUID}")}
    messages.append({"method": "Network.getResponseBody", "params": about, "result": result})
    assert message_of(replay(messages)) == "No session " + "*" * 36


def test_a_cookie_that_is_first_sent_after_a_redirect_is_masked(replay):
    replayed = replay(
        har(
            entry("POST", "/orders", 303, tells={"Location": f"/done/{UUID}"}),
            entry("GET", f"/done/{UUID}", at=0.03, asks={"Cookie": f"sid={UUID}"}),
        )
    )
    assert "/done/" + "*" * 36 in replayed.log.read_text() and UUID not in replayed.log.read_text()


def test_a_card_number_in_a_request_id_is_masked(replay):
    (write,) = replay(har(entry("POST", "/pay", tells={"X-Request-Id": "pay-4242424242424242"}))).writes
    assert write["evidence"]["network"]["requestIds"] == {"x-request-id": "pay-" + "*" * 16}


def signs_in(page="/", at=10):
    return entry("POST", "/api/in", at=at, sent=body(password="teapot"), asks={"Referer": SITE + page})


@pytest.mark.parametrize(
    "before",
    [[entry("POST", "/api/likes/teapot"), signs_in()], [signs_in(page="/shop/teapot.php")]],
    ids=["an earlier write", "the page that it is typed on"],
)
def test_a_word_that_the_app_had_in_a_url_stays_so_a_rule_on_it_is_decided(replay, tmp_path, before):
    replayed = replay(har(*before, entry("POST", "/api/orders/teapot", at=20)))
    (tmp_path / "rules.toml").write_text('[[expect]]\nurl = "/api/orders/teapot"\ncount = 1\n')
    assert "***" not in replayed.log.read_text()
    assert cli("assert", replayed.log, "--with", "rules.toml").exit_code == 0


def test_a_word_that_first_turns_up_after_it_was_typed_is_masked_every_time(replay):
    page = "/welcome/teapot"
    flowed = entry("POST", "/api/check/teapot", 409, at=30, text=refusal("Sorry, teapot is weak"))
    replayed = replay(har(signs_in(), signs_in(page, at=20), flowed))
    assert "teapot" not in replayed.log.read_text() + replayed.out
    assert message_of(replayed) == "Sorry, ****** is weak"


@pytest.mark.parametrize(
    ("typed", "name", "stored"),
    [
        ("otp!", "test_a.py::test_login_otp", "test_a.py::test_login_otp"),
        ("teapot", "[chromium] a.spec.ts › buys a teapot", "[chromium] a.spec.ts › buys a teapot"),
        ("teapot", "test_a.py::test_teapot[ann-teapot]", "test_a.py::test_teapot[ann-******]"),
        ("hunter-22", "ann@mail.example with hunter-22", "[redacted] with *********"),
    ],
)
def test_a_tests_name_keeps_its_words_and_loses_its_data(typed, name, stored):
    redactor = Redactor()
    redactor.learn([typed])
    assert storable(ObservedRecord(test=name), {}, redactor)[0]["test"] == stored
