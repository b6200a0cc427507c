import pytest
from msgspec.structs import replace

from tests.support.traffic import PAGE, Traffic
from truefact_rules.traffic import events, outputs
from truefact_rules.traffic.scope import is_same_site

NOTE = {"title": "Quarterly plan"}


@pytest.mark.parametrize(
    ("page", "api", "is_one"),
    [
        ("https://www.shop.co.uk", "https://api.eu.shop.co.uk", True),
        ("https://shop.co.uk", "https://bank.co.uk", False),
        ("https://ann.github.io", "https://bob.github.io", False),
        ("http://localhost:3000", "http://127.0.0.1:8000", True),
        ("http://app.localhost", "http://[::1]:8000", True),
        ("https://shop.test", "http://localhost:8000", False),
        ("http://10.0.0.1:3000", "http://10.0.0.1:8000", True),
        ("http://10.1.0.1", "http://10.2.0.1", False),
    ],
)
def test_a_site_is_a_registrable_domain_or_all_of_loopback(page, api, is_one):
    assert is_same_site(api, page) is is_one


def fetched(traffic, url, **kind):
    traffic.feed(events.Fetched("read", traffic.now, url, PAGE, **kind))


def outcome(traffic):
    said = [write.judgement.verdict.value for write in traffic.end()]
    return said + [gap.reason for gap in traffic.of(outputs.Gap)] + traffic.excluded


@pytest.mark.parametrize(
    ("url", "options", "expected"),
    [
        ("https://x.supabase.co/functions/v1/seats", {"click": False}, ["did-not-land"]),
        ("https://far.test/seats", {"headers": {"authorization": "Bearer t"}}, ["did-not-land"]),
        ("https://far.test/seats/4", {"method": "DELETE", "body": b""}, ["did-not-land"]),
        ("https://far.test/f/contact", {"body": NOTE}, ["did-not-land"]),
        ("https://far.test/seats", {"body": {"row": 4}}, ["did-not-land"]),
        ("https://far.test/seats", {"body": b""}, ["write-not-judged"]),
        ("https://far.test/decide", {"body": {"visitorId": "a", "test": "b"}}, []),
        ("https://far.test/bid", {"body": {"slot": 1, "site": PAGE.page_url}}, []),
        ("https://far.test/rec", {"body": {"events": [{"kind": 3}]}}, []),
        ("https://far.test/f/contact", {"body": {**NOTE, "from": PAGE.page_url}}, ["did-not-land"]),
        ("https://far.test/seats", {"body": {"row": 4}, "click": False}, []),
        ("https://api-iam.intercom.io/messenger/web/conversations", {"body": NOTE}, ["write-not-judged"]),
        ("https://api.segment.io/v1/x", {"body": NOTE, "headers": {"authorization": "k"}}, ["telemetry"]),
        ("https://far.test/e", {"body": {"event": "click", "referrer": "", "title": "A b"}}, []),
        ("https://far.test/e", {"body": {"event": "load", "url": "https://shop.test/"}}, []),
        ("https://far.test/logs", {"body": {"hours": 3}, "headers": {"x-api-key": "k"}}, ["did-not-land"]),
        ("https://far.test/v2/collect", {"body": {"a": 1}}, []),
        ("https://far.test/i", {"body": {"e": 3, "ts": 1800000000123}}, []),
        ("https://tracker.shop.test/issues", {"body": NOTE}, ["did-not-land"]),
    ],
)
def test_a_failure_elsewhere_is_judged_named_or_let_go_by_the_evidence(url, options, expected):
    traffic = Traffic()
    traffic.post(url, 500, **options)
    assert outcome(traffic) == expected


def test_a_host_that_the_page_reads_its_data_from_is_its_backend():
    traffic = Traffic()
    fetched(traffic, "https://far.test/seats", media_type="application/json")
    traffic.post("https://far.test/seats/4/book", 500, b"")
    assert outcome(traffic) == ["did-not-land"]


def test_the_supplier_of_a_script_is_no_backend_for_that_scripts_own_calls():
    traffic = Traffic()
    fetched(traffic, "https://cdn.vendor.test/v.js", is_script=True)
    traffic.post("https://api.vendor.test/boxes", 500, {"box": 1}, headers={"authorization": "t"})
    assert outcome(traffic) == []


def test_a_failure_outside_that_its_retry_mends_leaves_no_gap():
    traffic = Traffic()
    traffic.post("https://api.intercom.io/messages", 503, NOTE)
    traffic.post("https://api.intercom.io/messages", 200, NOTE)
    assert outcome(traffic) == [] and len(traffic.of(outputs.OutOfScope)) == 2


def test_an_ad_frame_accuses_nobody():
    traffic = Traffic()
    frame = replace(PAGE, frame="ad", frame_url="https://promo.test/", is_top_frame=False)
    traffic.post("https://far.test/slots", 500, NOTE, source=frame, click=False)
    assert outcome(traffic) == []
