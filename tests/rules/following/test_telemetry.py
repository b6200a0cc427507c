import pytest
from truefact_rules.network.telemetry import background_rule

from tests.rules.dialects.wire import request
from truefact_rules.base.verdict import Exclusion


@pytest.mark.parametrize(
    ("path", "body"),
    [
        ("/cdn-cgi/rum?", b""),
        ("/_vercel/insights/view", b""),
        ("/.well-known/shopify/monorail/v1/produce", b""),
        ("/__nextjs_original-stack-frames", b""),
        ("/api/42/envelope/?sentry_key=a", None),
        ("/monitoring?o=1&p=2", None),
        ("/tunnel", '{"dsn":"https://a@b.test/1"}\n{"type":"session"}\n{}'),
        ("/metrics/g/collect?v=2&tid=G-1", b""),
        ("/v1/t", {"writeKey": "a", "messageId": "b", "type": "track"}),
        ("/v1/batch", {"batch": [{"anonymousId": "a", "messageId": "b", "type": "page"}]}),
        ("/ingest/e/?ip=1&_=1&ver=1.2&compression=gzip-js", b"\x1f\x8b"),
        ("/ingest/i/v0/e/", [{"event": "clicked", "properties": {"$lib": "web"}}]),
        ("/ingest/e/", {"api_key": "a", "event": "clicked", "distinct_id": "b"}),
        ("/v1/track", {"writeKey": "a", "event": "Opened"}),
        ("/dd?ddforward=%2Fapi%2Fv2%2Frum", b""),
        ("/otel/v1/traces", {"resourceSpans": []}),
        ("/matomo.php?idsite=1&rec=1", b""),
        ("/api/event", {"n": "Signup", "u": "https://app.test/", "d": "app.test"}),
        ("/api/event", {"name": "Signup", "url": "https://app.test/", "domain": "app.test"}),
        ("/api/send", {"type": "event", "payload": {"website": "a", "hostname": "app.test"}}),
        ("/api/anything", {"name": "LCP", "value": 1200.5, "id": "v4-1"}),
        ("/api/analytics", {"event": "opened_menu"}),
        ("/analytics/collect", {"page": "/pricing"}),
        ("/api/events", {"type": "page_view", "path": "/"}),
        ("/api/events", {"events": [{"name": "scroll"}, {"name": "click"}]}),
        ("/api/track", {"event": "Opened Menu", "properties": {}}),
        ("/api/client-errors", {"message": "x is undefined", "stack": "at a.js:1"}),
        ("/api/log", {"level": "warn", "message": "slow", "url": "/pricing"}),
        ("/collect", {"userAgent": "Chrome", "referrer": ""}),
    ],
)
def test_telemetry_is_known_by_its_marks(path, body):
    assert background_rule(request(path, body)) is Exclusion.TELEMETRY


@pytest.mark.parametrize(
    ("path", "body"),
    [
        ("/api/events", {"title": "Standup", "start": "2026-01-01", "url": "https://meet.test/1"}),
        ("/api/events", {"name": "Launch", "type": "view", "date": "2026-01-01"}),
        ("/api/events", {"event": "Launch party", "url": "https://tickets.test/1"}),
        ("/api/events", {"eventName": "Launch party", "sessionId": 4}),
        ("/api/event", {"name": "Launch"}),
        ("/api/events", []),
        ("/api/events", None),
        ("/api/batch", {"requests": [{"url": "/notes", "method": "POST"}]}),
        ("/api/logs", {"message": "Watered the plants", "level": "info"}),
        ("/api/metrics", {"metric": "weight", "value": 70}),
        ("/api/vitals", {"patient": 7, "pulse": 60}),
        ("/api/tracking", {"carrier": "DHL", "url": "https://dhl.test/1"}),
        ("/api/collect", {"invoice": 7}),
        ("/monitoring", {"url": "https://app.test/health"}),
        ("/settings/telemetry", {"enabled": False}),
        ("/settings/analytics", {"url": "https://stats.test", "siteId": 3}),
        ("/api/analytics-reports", {"name": "Weekly", "metric": "visits"}),
        ("/api/feedback", {"text": "It broke", "userAgent": "Chrome", "stack": "at a.js:1"}),
        ("/api/integrations", {"api_key": "a", "events": ["push"]}),
        ("/api/projects", '{"dsn":"https://a@b.test/1"}\n'),
        ("/api/tokens/7/refresh", b""),
        ("/api/feeds/refresh", b""),
        ("/auth/logout", {"refresh_token": "a"}),
        ("/oauth/token", {"grant_type": "password"}),
        ("/api/auth/session", {"csrfToken": "a", "data": {"name": "Ada"}}),
    ],
)
def test_a_write_with_a_similar_name_is_judged(path, body):
    assert background_rule(request(path, body)) is None


def test_a_submitted_form_is_never_telemetry():
    assert background_rule(request("/analytics", form={"event": "click"}, resource_type="Document")) is None


@pytest.mark.parametrize(
    "sent",
    [
        request("/auth/v1/token?grant_type=refresh_token"),
        request("/oauth/token", form={"grant_type": "refresh_token"}),
        request("/api/token/refresh/"),
        request("/api/auth/refresh"),
        request("/api/refresh-token"),
        request("/api/refresh", {"refreshToken": "a"}),
        request("/api/auth/session", {"csrfToken": "a"}),
    ],
)
def test_token_refreshes(sent):
    assert background_rule(sent) is Exclusion.TOKEN_REFRESH


@pytest.mark.parametrize(
    "sent",
    [
        request(resource_type="CSPViolationReport"),
        request(headers={"content-type": "application/reports+json"}),
        request(body={"csp-report": {"blocked-uri": "inline"}}),
    ],
)
def test_csp_reports(sent):
    assert background_rule(sent) is Exclusion.CSP_REPORT


def test_a_wordpress_heartbeat_is_a_write_when_it_carries_an_autosave():
    beat = {"action": "heartbeat"}
    assert background_rule(request("/wp-admin/admin-ajax.php", form=beat)) is Exclusion.HEARTBEAT
    assert (
        background_rule(request("/wp-admin/admin-ajax.php", form={**beat, "data[wp_autosave][content]": "a"}))
        is None
    )
