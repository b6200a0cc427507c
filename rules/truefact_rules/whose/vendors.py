"""Proofs that a request is no write, from the request alone: the browser's reports, renewed tokens, dry runs,
and the formats of analytics vendors."""

import re
from collections.abc import Iterator
from typing import Any

from truefact_rules.base.evidence import Evidence, Seen
from truefact_rules.base.payload import dig, fold, object_at, parse_json, text_at
from truefact_rules.base.vocabulary import entries
from truefact_rules.web.http import Request

_REPORT_TYPES = ("application/csp-report", "application/reports+json")
_VENDORS = [
    (name, re.compile(given.get("path", "")), set(given.get("query", ())), set(given.get("keys", ())))
    for name, given in entries("vendors").items()
]
_TOKEN_PATH = re.compile(
    r"(?:token|o?auth2?|session|jwt)[-_/]?(?:refresh|renew)/?$|/refresh[-_]?token/?$", re.I
)


def request_evidence(request: Request) -> Iterator[Evidence]:
    if request.resource_type == "CSPViolationReport" or request.media_type in _REPORT_TYPES:
        yield Evidence(Seen.BROWSER_REPORT)
    if request.resource_type == "Ping" or request.media_type == "text/ping":
        yield Evidence(Seen.BEACON)
    if _says_it_reads(request):
        yield Evidence(Seen.PROTOCOL_READ, "it is a dry run, or a GET sent as a POST")
    if request.resource_type == "Document":
        yield Evidence(Seen.FORM_SUBMITTED)
    elif request.method == "POST":
        body = request.form or request.json
        if _refreshes_token(request, object_at(body)):
            yield Evidence(Seen.TOKEN_REFRESH)
        if vendor := _vendor_of(request, body):
            yield Evidence(Seen.VENDOR_PAYLOAD, vendor)


def _says_it_reads(request: Request) -> bool:
    if (request.query.get("dry_run") or request.query.get("dryRun") or "").lower() in ("1", "true", "all"):
        return True
    named = request.headers.get("x-http-method-override") or request.query.get("_method")
    method = named or text_at(request.json, "_method") or request.form.get("_method", "")
    return request.method == "POST" and method.upper() == "GET"


def _refreshes_token(request: Request, body: dict[str, Any]) -> bool:
    """By OAuth's grant type, or by a path that says so."""
    if "refresh_token" in (request.query.get("grant_type"), body.get("grant_type")):
        return True
    sends_only_that = [fold(key) for key in body][:2] in (["refreshtoken"], ["refresh"])
    return _TOKEN_PATH.search(request.path[-120:]) is not None or (
        sends_only_that and "refresh" in request.path
    )


def _vendor_of(request: Request, body: object) -> str | None:
    first_line = parse_json((request.body or b"")[:4000].partition(b"\n")[0]) if body is None else None
    keys = object_at(dig(body, 0) or dig(body, "batch", 0) or body or first_line).keys()
    for name, path, query, wanted in _VENDORS:
        if wanted <= keys and query <= request.query.keys() and path.search(request.path):
            return name
    return None
