import pytest
from msgspec.structs import replace

from tests.support.traffic import PAGE, Traffic
from truefact.base.errors import TrueFactError
from truefact.watch.settings import make_settings
from truefact_rules.traffic import outputs

FORM = {"content-type": "application/x-www-form-urlencoded"}


@pytest.mark.parametrize(
    ("origins", "url", "judged"),
    [
        ("", "https://shop.test:443/a", True),
        ("", "https://api.shop.test/a", True),
        ("", "http://shop.test:8000/a", True),
        ("", "https://evilshop.test/a", False),
        ("api.far.test", "http://api.far.test:8080/a", True),
        ("api.far.test:8080", "http://api.far.test:8081/a", False),
        ("api.far.test:443", "https://api.far.test/a", True),
        ("https://API.far.test/", "https://api.far.test/a", True),
        ("https://api.far.test", "http://api.far.test/a", False),
        ("other.test, *.far.test", "https://a.b.far.test/a", True),
        ("*.far.test", "https://evilfar.test/a", False),
        ("*.google-analytics.com", "https://www.google-analytics.com/a", True),
        ("[::1]:81", "http://[::1]:81/a", True),
        ("*", "https://anywhere.test/a", True),
    ],
)
def test_scope_is_the_pages_site_and_those_named(origins, url, judged):
    traffic = Traffic(make_settings(api_origins=origins))
    traffic.post(url)
    assert (len(traffic.end()), len(traffic.of(outputs.OutOfScope))) == (judged, not judged)


@pytest.mark.parametrize(
    "origin", ["https://a.test/path", "ftp://a.test", "a.test:99999", "a b", "a.*.test", "http://"]
)
def test_a_bad_origin_is_refused_by_name(origin):
    with pytest.raises(TrueFactError, match="is not an origin"):
        make_settings(api_origins=origin)


def test_a_frames_form_is_out_of_scope_until_the_frame_is_used():
    traffic = Traffic()
    frame = replace(PAGE, frame="inner", frame_url="https://pay.test/widget", is_top_frame=False)
    traffic.post("https://pay.test/load", source=frame, click=False, kind="Document")
    traffic.post("https://pay.test/charge", source=frame)
    traffic.post("https://pay.test/confirm", source=frame, click=False)
    traffic.post("https://ads.test/seen", source=frame)
    assert [write.sent.url for write in traffic.end()] == [
        "https://pay.test/charge",
        "https://pay.test/confirm",
    ]


@pytest.mark.parametrize(
    ("url", "request_options", "outcome"),
    [
        ("/api/me", {"body": b"", "click": False}, "auth-probe"),
        ("/api/anything", {"body": b"{}", "click": False}, "auth-probe"),
        ("/api/session", {"body": b""}, "denied"),
        ("/api/session", {"body": {"user": "u", "password": "p"}}, "denied"),
        ("/api/me", {"body": {"nickname": "x"}}, "denied"),
        ("/api/like", {"body": b""}, "denied"),
        ("/api/like", {"body": {"post": 1}, "click": False}, "unattributed-denial"),
        ("/api/like", {"body": b"", "click": False, "method": "DELETE"}, "denied"),
    ],
)
def test_a_401_is_excluded_only_as_a_probe(url, request_options, outcome):
    traffic = Traffic()
    traffic.post(url, 401, **request_options)
    assert traffic.reasons() + traffic.excluded == [outcome]


@pytest.mark.parametrize(("click", "outcome"), [(False, "blocked-background"), (True, "never-sent")])
def test_a_blocked_post_is_background_only_without_a_user_action(click, outcome):
    traffic = Traffic()
    traffic.fail(traffic.begin("/a", click=click), "ERR_BLOCKED_BY_CLIENT")
    assert traffic.reasons() + traffic.excluded == [outcome]


@pytest.mark.parametrize(
    ("url", "options", "outcome"),
    [
        ("/api/search", {"body": {"q": "tea"}}, "read"),
        ("/api/search", {"status": 500}, "failed-read"),
        ("/api/products", {"body": {"q": "tea", "page": 2}, "says": {"results": []}}, "read"),
        ("/api/getCart", {}, "read"),
        ("/api/orders?dry_run=true", {}, "read"),
        ("/edit", {"body": "text=a&preview=Vorschau", "headers": FORM, "says": "<p>a"}, "read"),
        ("/edit", {"body": "text=a&preview=on", "headers": FORM}, "accepted"),
        ("/edit", {"body": "text=a&preview_text=b", "headers": FORM}, "accepted"),
        ("/api/saved-searches", {"body": {"q": "tea"}, "status": 201}, "accepted"),
        ("/api/search", {"body": {"q": "tea", "saveAs": "mine"}}, "accepted"),
        ("/api/search", {"method": "PUT"}, "accepted"),
        ("/api/contact", {"body": {"query": "Where is it?"}}, "accepted"),
        ("/token", {"body": "grant_type=refresh_token&refresh_token=x", "headers": FORM}, "token-refresh"),
        ("/a", {"kind": "CSPViolationReport"}, "csp-report"),
    ],
)
def test_a_read_sent_as_post_is_excluded_only_on_positive_evidence(url, options, outcome):
    traffic = Traffic()
    traffic.post(url, **options)
    assert traffic.reasons() + traffic.excluded == [outcome]


def test_only_user_actions_keeps_the_unprompted_retry_of_a_prompted_write():
    traffic = Traffic(only_user_actions=True)
    traffic.post("/a", 503)
    traffic.wait(8)
    traffic.post("/a", click=False)
    traffic.post("/b", click=False)
    assert (traffic.reasons(), traffic.excluded) == (["accepted"], ["no-user-action"])


@pytest.mark.parametrize(
    ("rule", "url", "options", "outcome"),
    [
        ({"url": "/drafts/*", "ignore": True}, "/drafts/1", {"status": 500}, "ignored"),
        ({"url": "/drafts/*", "method": "put", "ignore": True}, "/drafts/1", {}, "accepted"),
        ({"url": "*/search", "judge": True}, "/api/search", {}, "accepted"),
        ({"url": "https://far.test/*", "judge": True}, "https://far.test/a", {"kind": "Ping"}, "accepted"),
        ({"url": "/a", "success": {"status": [200, 409]}}, "/a", {"status": 409}, "declared-success"),
        (
            {"url": "/a", "success": {"json": "r.0.state", "equals": 1}},
            "/a",
            {"says": {"r": [{"state": 1}]}},
            "declared-success",
        ),
        (
            {"url": "/a", "success": {"json": "r", "equals": 1}},
            "/a",
            {"says": {"r": True}},
            "declared-failure",
        ),
        ({"url": "/a", "success": {"json": "r"}}, "/a", {"says": None}, "unreadable-reply"),
        ({"url": "/a", "success": {"json": "r"}}, "/a", {"status": 500}, "server-error"),
        (
            {"url": "/a", "failure": {"json": "$.problems"}},
            "/a",
            {"says": {"problems": ["x"]}},
            "declared-failure",
        ),
        ({"url": "/a", "failure": {"json": "problems"}}, "/a", {"says": {"problems": []}}, "accepted"),
    ],
)
def test_the_users_rule_has_the_last_word(rule, url, options, outcome):
    traffic = Traffic(make_settings(rules=[rule]))
    traffic.post(url, **options)
    assert traffic.reasons() + traffic.excluded == [outcome]


@pytest.mark.parametrize(
    ("rule", "complaint"),
    [
        ({"url": "/a", "ignor": True}, "Did you mean 'ignore'"),
        ({"url": "/a", "success": {"statu": 200}}, "Did you mean 'status'"),
        ({"url": "/a"}, "needs either ignore"),
        ({"ignore": True}, "url"),
        ({"url": "/a", "success": {"equals": 1}}, "needs a json path"),
    ],
)
def test_a_bad_rule_is_refused_with_its_number_and_a_fix(rule, complaint):
    with pytest.raises(TrueFactError, match=f"rule 1 in my.toml.*{complaint}"):
        make_settings(rules=[rule], rules_from="my.toml")


def test_a_write_that_your_rule_calls_landed_is_reported_again_when_it_is_read_back():
    traffic = Traffic(make_settings(rules=[{"url": "/api/books/7", "success": {"status": 200}}]))
    traffic.post("/api/books/7", 200, {"title": "Winter catalogue"}, method="PATCH")
    traffic.wait(0.1)
    traffic.visit("/books/7", "<h1>Winter catalogue</h1>")
    (write,) = traffic.end()
    assert write.judgement.reason.code == "declared-success"
    assert "read-back" in [each.seen.id for each in write.judgement.decision.evidence]
