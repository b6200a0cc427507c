"""Redirects that travel inside a reply, where the browser's own redirect chain does not show them."""

import re
from typing import Any

from truefact_rules.base.evidence import Evidence, Seen
from truefact_rules.base.payload import fold, folded, parse_query, text_at
from truefact_rules.base.urls import path_of, query_of, resolve
from truefact_rules.web import signin
from truefact_rules.web.http import Request
from truefact_rules.web.resources import Asked, has_identity

_JSON_KEYS = ("redirect", "redirecturl", "redirectto", "redirecturi")
_ERROR_PARAMETERS = ("error", "err", "errormsg", "errormessage", "errorcode", "aspxerrorpath")
_OUTCOME_PARAMETERS = ("success", "result", "msg", "message")
_PASSWORD = re.compile(r"passw(?:or)?d|pwd")
_LEAVES = re.compile(
    r"(?:log|sign)[-_]?(?:out|off|up)|regist|passw|(?:delete|close)[-_]?(?:account|user)", re.I
)
_PLUMBING = re.compile(r"csrf|xsrf|token|nonce|\$action|^method$|^[0-9]*$")
_ERROR_PAGE = re.compile(
    r"(?:(?:server|internal|generic|custom|app)[-_]?)?error(?:[-_]?(?:page|\d{3}))?|oops"
    r"|(?:access[-_]?)?denied|forbidden|unauthori[sz]ed|not[-_]?found|blocked|maintenance|fail(?:ed|ure)"
    r"|(?:session[-_]?)?expired|declined",
    re.I,
)
_STATUS_PAGE = re.compile(r"/(?:errors?/)?(?:40[0-5]|50[0-4])(?:\.\w{2,5})?/?")


def names_an_error(url: str, known: str) -> bool:
    """By its path or query. What the `known` URLs hold too is the name of a place, as in an error tracker."""
    path = path_of(url)
    names = [segment.partition(".")[0] for segment in path.strip("/").split("/")[-2:]]
    for key, value in parse_query(query_of(url)):
        if fold(key) in _ERROR_PARAMETERS and value not in ("", "0", "false"):
            names.append("error")
        elif fold(key) in _OUTCOME_PARAMETERS:
            names.append("failure" if fold(key) == "success" and value in ("0", "false") else value)
    named = any(_ERROR_PAGE.fullmatch(name) and name.lower() not in known.lower() for name in names)
    return named or _STATUS_PAGE.fullmatch(path) is not None


def judge_redirect(target: str, request: Request, operation: str = "") -> Evidence:
    url = resolve(request.url, target)
    query = {fold(key): value for key, value in parse_query(query_of(url))}
    flagged = query.get("error", "") not in ("", "0", "false") or query.get("success") in ("0", "false")
    if signin.is_sign_in_url(url):
        if signin.is_sign_in_url(request.url) and flagged:
            return Evidence(Seen.BACK_TO_SIGN_IN)
        expected = signin.may_end_at_sign_in(request) or _LEAVES.search(operation)
        if not expected or (signin.returns_to(url, request) and not signin.signs_out(request)):
            return _judge_bounce(url, request)
    if flagged or names_an_error(url, request.url):
        return Evidence(
            Seen.TO_ERROR_ADDRESS, "it redirects to a URL that names an error", query.get("error")
        )
    return Evidence(Seen.STATUS_REDIRECT)


def _judge_bounce(url: str, request: Request) -> Evidence:
    if signin.is_sign_in_url(request.url):
        return Evidence(Seen.VIA_SIGN_IN, "signing in led back to sign-in")
    if signin.returns_to(url, request):
        return Evidence(Seen.TO_SIGN_IN)
    if "client_id=" in url:
        return Evidence(Seen.VIA_SIGN_IN, "it leads to another site's sign-in")
    if any(map(_PASSWORD.search, Asked(request.form or request.json).keys)):
        return Evidence(Seen.VIA_SIGN_IN, "it leads to sign-in, as a new password may")
    if not carries_data(request) and request.method == "POST":
        return Evidence(Seen.VIA_SIGN_IN, "it leads to sign-in, as signing out would")
    return Evidence(Seen.TO_SIGN_IN)


def carries_data(request: Request) -> bool:
    if request.fields:
        return any(not _PLUMBING.search(fold(key)) for key, _ in request.fields)
    return request.json not in (None, [], {})


def judge_json_redirect(body: dict[str, Any], request: Request) -> Evidence | None:
    """Only a redirect that casts doubt: a healthy one adds nothing to the status."""
    named = folded(body)
    target = next(filter(None, (text_at(named, key) for key in _JSON_KEYS)), "")
    if not target and len(named) == 1 and "error=" in text_at(named, "url"):  # Auth.js
        target = named["url"]
    if not target or has_identity(named):
        return None
    if Asked(request.form or request.json).mentions(target):
        return None
    found = judge_redirect(target, request)
    return None if found.seen is Seen.STATUS_REDIRECT else found
