"""The headers by which a request can be found in the server's own logs and traces."""

import re
from collections.abc import Mapping

MAX_IDS = 6
# The app's own come first, since a line has room for one.
_NAMES = (
    *("x-request-id", "request-id", "x-correlation-id", "correlation-id", "traceparent", "traceresponse"),
    *("x-trace-id", "x-b3-traceid", "b3", "uber-trace-id", "sentry-trace", "x-datadog-trace-id"),
    *("x-amzn-requestid", "x-amzn-trace-id", "apigw-requestid", "x-cloud-trace-context", "x-transaction-id"),
    *("cf-ray", "x-amz-cf-id", "x-azure-ref", "x-vercel-id", "akamai-grn", "x-akamai-request-id"),
)
_RANKS = {name: rank for rank, name in enumerate(_NAMES)}
_VENDORS = re.compile(r"[a-z0-9-]{0,30}(?:request|correlation|trace)-?id")
_ID = re.compile(r"[\w.:;=/+|~-]{1,128}", re.ASCII)


def request_ids(sent: Mapping[str, str], received: Mapping[str, str]) -> tuple[tuple[str, str], ...]:
    """The reply's word stands, except that a trace belongs to the request."""
    found = {
        name: value
        for headers in (sent, received)
        for name, values in headers.items()
        if name in _RANKS or (name.endswith("id") and _VENDORS.fullmatch(name))
        if _ID.fullmatch(value := re.split(r"[,\n]", values, maxsplit=1)[0].strip())
    }
    if _ID.fullmatch(sent.get("traceparent", "")):
        found["traceparent"] = sent["traceparent"]
    return tuple(in_order(found)[:MAX_IDS])


def in_order(ids: Mapping[str, str]) -> list[tuple[str, str]]:
    return sorted(ids.items(), key=lambda each: _RANKS.get(each[0], len(_RANKS)))
