"""Traffic that a site sends about itself. A path alone is seldom proof: /api/events may be a calendar."""

import re
from typing import Any

from truefact_rules.base.payload import dig, fold, folded, list_at, object_at, parse_json, text_at
from truefact_rules.base.urls import origin_of
from truefact_rules.base.verdict import Exclusion
from truefact_rules.network.activity import Moment
from truefact_rules.network.events import Witness
from truefact_rules.network.purpose import Purpose
from truefact_rules.web.http import Request
from truefact_rules.web.names import vocabulary, words_of

_REPORT_TYPES = ("application/csp-report", "application/reports+json", "application/expect-ct-report+json")
_RESERVED_PATH = re.compile(
    r"/cdn-cgi/(?:rum|beacon|challenge-platform/|zaraz/)|/_vercel/(?:speed-)?insights/|/\.netlify/scripts/rum"
    r"|/\.well-known/shopify/monorail/|/__nextjs_|/_next/webpack-hmr|/__vite_ping|/__nuxt_devtools__/"
    r"|/_boost/browser-logs|/mini-profiler-resources/|/api/auth/_log$|/api/[0-9]+/envelope/$"
    r"|/com\.snowplowanalytics\.snowplow/tp2$|/intake/v[23]/rum/events$|/ahoy/(?:visits|events)$"
    r"|/api/v2/rum$"
)
_POSTHOG_PATH = re.compile(r"/(?:e|s|i/v0/e|batch|flags|decide|capture|engage|track)/?$")
_SEGMENT_PATH = re.compile(r"/v1/(?:[tpigbm]|track|page|identify|group|batch)$")
_OTLP_PATH = ("/v1/traces", "/v1/metrics", "/v1/logs")
_TOKEN_PATH = re.compile(
    r"(?:token|o?auth2?|session|jwt)[-_/]?(?:refresh|renew)/?$|/(?:refresh|renew)[-_]?(?:access[-_]?)?"
    r"(?:token|session|jwt)/?$|/v1/client/sessions/[^/]+/(?:tokens|touch)$",
    re.I,
)
_WEB_VITALS = vocabulary("CLS FCP FID INP LCP TTFB Next.js-hydration Next.js-render")

# Home-made collectors: a path that only telemetry has needs one mark in the body, and a common one more.
_OWN_WORDS = vocabulary("analytics telemetry rum vitals beacon pageview pageviews  impressions")
_COMMON_WORDS = vocabulary(
    "event events log logs logger logging track tracking collect metric metrics stats error errors exception"
    " exceptions perf performance timing timings monitoring hit hits visit visits ingest batch"
)
_COLLECTOR_WORDS = _OWN_WORDS | vocabulary(
    "collect collector pixel impression tracking jserror csi gen sensor prebid openrtb auction"
)
_REPORTING_VERBS = vocabulary("send submit record add")
_BROWSER_WORDS = vocabulary("js javascript frontend browser")
_CLIENT_REPORTS = (["client", "error"], ["client", "errors"], ["client", "log"], ["client", "logs"])
_SETTINGS_WORDS = vocabulary("settings preferences config")
_EVENT_KEYS = ("event", "eventname", "eventtype", "type", "name", "action", "kind", "metric", "e", "t", "n")
_BROWSER_EVENTS = vocabulary(
    "pageview $pageview pageviewed pageload pageleave pagehide screenview view impression click scroll"
    " scrolldepth sessionstart sessionend engagement routechange navigation visibilitychange webvital"
    " webvitals unhandledrejection jserror timeonpage"
)
_BROWSER_FACTS = vocabulary(
    "useragent ua referrer referer viewport screen screenwidth screenresolution anonymousid visitorid"
    " distinctid pageurl pathname href loadtime ttfb lcp cls fcp domcontentloaded lineno colno"
)
_PAGE_KEYS = ("url", "path", "page")
_LOG_LEVELS = vocabulary("trace debug info log warn warning error fatal")
_AUTHORED = vocabulary(
    "start starts startsat startdate starttime date due duedate attendees enabled password selector"
)


def background_rule(request: Request) -> Exclusion | None:
    """The rule by which this request is the site's own housekeeping, if there is one."""
    if request.resource_type == "CSPViolationReport" or request.media_type in _REPORT_TYPES:
        return Exclusion.CSP_REPORT
    if request.media_type == "text/ping":
        return Exclusion.BEACON
    if request.resource_type == "Document" or request.method != "POST":
        return None
    body = request.form or request.json
    if dig(body, "csp-report"):
        return Exclusion.CSP_REPORT
    if request.path.endswith("/admin-ajax.php") and request.form.get("action") == "heartbeat":
        return None if any("wp_autosave" in key for key in request.form) else Exclusion.HEARTBEAT
    if _refreshes_token(request, object_at(body)):
        return Exclusion.TOKEN_REFRESH
    if _RESERVED_PATH.search(request.path) or _is_from_vendor(request, body) or _is_home_made(request, body):
        return Exclusion.TELEMETRY
    return None


def is_measurement(purpose: Purpose, moment: Moment, *, is_own: bool, is_beacon: bool) -> bool:
    """A collector of no known make. Less proof is needed off the page's site, and for a beacon."""
    if purpose.method != "POST" or purpose.is_write:
        return False
    words, facts = purpose.path_words, purpose.browser_facts
    if not words.isdisjoint(_SETTINGS_WORDS) or (
        purpose.has_verb and purpose.words[0] not in _REPORTING_VERBS
    ):
        return not is_own and facts >= 3
    is_named, is_hinted = not words.isdisjoint(_COLLECTOR_WORDS), not words.isdisjoint(_COMMON_WORDS)
    if purpose.is_authored and not (is_named and (is_beacon or not is_own)):
        return False
    if is_beacon or not is_own:
        return is_named or is_hinted or facts >= (1 if is_beacon else 2)
    is_asked_for = moment.is_direct or (moment.gesture and moment.witness is not Witness.INPUTS)
    return facts + is_hinted + 2 * is_named >= (4 if is_asked_for else 2 + (not is_named and not is_hinted))


def _refreshes_token(request: Request, body: dict[str, Any]) -> bool:
    if "refresh_token" in (request.query.get("grant_type"), body.get("grant_type"), body.get("grantType")):
        return True
    if body.get("AuthFlow") in ("REFRESH_TOKEN_AUTH", "REFRESH_TOKEN") or _TOKEN_PATH.search(
        request.path[-120:]
    ):
        return True
    if request.path.endswith("/api/auth/session"):  # Auth.js. With `data`, it updates the session.
        return body.keys() == {"csrfToken"}
    return request.path.rstrip("/").endswith("/refresh") and bool(
        folded(body).keys() & {"refreshtoken", "refresh"}
    )


def _is_from_vendor(request: Request, body: object) -> bool:
    """Vendors' paths are configurable and often proxied, so each is known by its query or payload."""
    path, event = request.path, object_at(dig(body, 0) or dig(body, "batch", 0) or body)
    return (
        (bool(request.query) and _has_vendor_query(path, request.query))
        or _is_vendor_event(path, event)
        or (bool(dig(body, "writeKey")) and bool(_SEGMENT_PATH.search(path)))
        or (path.endswith(_OTLP_PATH) and request.media_type == "application/x-protobuf")
        or _is_sentry_envelope(request.body or b"")
    )


def _has_vendor_query(path: str, query: dict[str, str]) -> bool:
    by_vendor = {
        "Google": path.endswith("/collect") and query.get("tid", "").startswith(("G-", "UA-", "AW-")),
        "Sentry": "sentry_key" in query or (path.endswith("/monitoring") and query.keys() >= {"o", "p"}),
        "Datadog": "ddforward" in query or query.get("ddsource") == "browser",
        "Matomo": "idsite" in query and "rec" in query,
        "PostHog": _POSTHOG_PATH.search(path) and (query.keys() >= {"ver", "_"} or "compression" in query),
    }
    return any(by_vendor.values())


def _is_vendor_event(path: str, event: dict[str, Any]) -> bool:
    keys, properties = event.keys(), object_at(event, "properties")
    by_vendor = {
        "OpenTelemetry": keys & {"resourceSpans", "resourceMetrics", "resourceLogs"},
        "Segment": "messageId" in keys and ("writeKey" in keys or keys >= {"anonymousId", "type"}),
        "PostHog, Mixpanel": "event" in keys and {"$lib", "mp_lib", "distinct_id"} & {*keys, *properties},
        "Plausible": keys >= {"n", "u", "d"}
        or (path.endswith("/event") and keys >= {"name", "url", "domain"}),
        "Matomo": keys >= {"idsite", "rec"}
        or (path.endswith(("/matomo.php", "/piwik.php")) and "requests" in keys),
        "Umami": object_at(event, "payload").keys() >= {"website", "hostname"},
        "Amplitude": "api_key" in keys and dig(event, "events", 0, "event_type"),
        "Application Insights": keys >= {"iKey", "data", "time"},
        "Bugsnag": keys >= {"notifier", "events"} and dig(event, "events", 0, "exceptions"),
        "web-vitals": text_at(event, "name") in _WEB_VITALS and "value" in keys and keys & {"delta", "id"},
    }
    return any(by_vendor.values())


def _is_sentry_envelope(body: bytes) -> bool:
    """Lines of JSON, of which the first names the project or the SDK."""
    head, _, items = body[:4000].partition(b"\n")
    header = object_at(parse_json(head)) if items.startswith(b"{") else {}
    return "dsn" in header or {"sent_at", "sdk"} <= header.keys()


def _is_home_made(request: Request, body: object) -> bool:
    *parents, last = request.path[-200:].rstrip("/").split("/")
    words = words_of(last.partition(".")[0])
    if not words or (words[-1] not in _OWN_WORDS and words[-1] not in _COMMON_WORDS):
        return False
    if _SETTINGS_WORDS.intersection(parents):
        return False
    if len(words) == 2 and (words[0] in _BROWSER_WORDS or words in _CLIENT_REPORTS):
        return True
    is_own = words[-1] in _OWN_WORDS or not _OWN_WORDS.isdisjoint(parents[-2:])
    batches = (list_at(body, key) for key in ("events", "batch", "logs", "metrics", "errors", "entries"))
    events = list_at(body) or next(filter(None, batches), [body])
    shared, origin = folded(object_at(body)), origin_of(request.url)
    return all(
        _marks(shared | folded(object_at(event)), origin) >= (1 if is_own else 2) for event in events[:5]
    )


def _marks(event: dict[str, Any], origin: str) -> int:
    """How much an object looks like something a script measured, rather than something a person wrote."""
    if event.keys() & _AUTHORED:
        return 0
    names = [text_at(event, key)[:60] for key in _EVENT_KEYS]
    if any(name.upper() in _WEB_VITALS or fold(name.replace(" ", "")) in _BROWSER_EVENTS for name in names):
        return 2
    if text_at(event, "stack") or text_at(event, "stacktrace") or text_at(event, "error", "stack"):
        return 2
    is_named = any(text_at(event, key) for key in ("event", "eventname"))
    is_logged = text_at(event, "level").lower() in _LOG_LEVELS
    marks = (
        is_named or is_logged,
        (is_named or is_logged) and not event.keys().isdisjoint(("properties", "props", "timestamp", "ts")),
        any(text_at(event, key).startswith(("/", f"{origin}/")) for key in _PAGE_KEYS),
        len(text_at(event, "sessionid")) >= 8,
    )
    return sum(marks) + len(_BROWSER_FACTS.intersection([*event, *folded(object_at(event, "context"))]))
