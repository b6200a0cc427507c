"""Redirects that travel inside a reply, where the browser's own redirect chain does not show them."""

import re

from truefact_rules.base.evidence import Evidence, Seen
from truefact_rules.base.payload import fold, folded, object_at, parse_query, text_at
from truefact_rules.base.urls import path_of, query_of, resolve
from truefact_rules.dialects.fields import ERROR_FIELDS, SUCCESS_FLAGS, names_trouble, says_error
from truefact_rules.dialects.outcomes import doubt
from truefact_rules.web import signin
from truefact_rules.web.http import Request
from truefact_rules.web.messages import message_in
from truefact_rules.web.names import words_of
from truefact_rules.web.resources import Asked, asked_by, has_identity

_JSON_KEYS = ("redirect", "redirecturl", "redirectto", "redirecturi")
_OUTCOME_PARAMETERS = ("success", "result", "msg", "message")
_BARE_URL = re.compile(r"(?:https?:/)?/[^\s\"<>]{0,2000}")
_LEAVES = re.compile(
    r"(?:log|sign)[-_]?(?:out|off|up)|regist|passw|(?:delete|close)[-_]?(?:account|user)", re.I
)
_PLUMBING = re.compile(r"csrf|xsrf|token|nonce|\$action|^method$|^[0-9]*$")
_STATUS_PAGE = re.compile(r"/(?:errors?/)?(?:40[0-5]|50[0-4])(?:\.\w{2,5})?/?")


def names_an_error(url: str, known: str) -> bool:
    """By its path or query. What the `known` URLs hold too is the name of a place, as in an error tracker."""
    path = path_of(url)
    names = [segment.partition(".")[0] for segment in path.strip("/").split("/")[-2:]]
    names += [value for key, value in parse_query(query_of(url)) if fold(key) in _OUTCOME_PARAMETERS]
    # A longer name is the slug of something that a user wrote.
    short = (name for name in names if len(words_of(name)) <= 2 and name.lower() not in known.lower())
    is_named = any(names_trouble(name, Asked(None)) for name in short)
    return is_named or _has_error_parameter(url) or _STATUS_PAGE.fullmatch(path) is not None


def _has_error_parameter(url: str) -> bool:
    keys = (*SUCCESS_FLAGS, *ERROR_FIELDS)
    query = ((fold(key), value) for key, value in parse_query(query_of(url)))
    return any(says_error(key, value) if key in keys else key == "errorcode" for key, value in query)


def judge_redirect(target: str, request: Request, operation: str = "") -> Evidence:
    url = resolve(request.url, target)
    if signin.is_sign_in_url(url):
        if signin.is_sign_in_url(request.url) and _has_error_parameter(url):
            return Evidence(Seen.BACK_TO_SIGN_IN)
        expected = signin.may_end_at_sign_in(request) or _LEAVES.search(operation)
        if not expected or (signin.returns_to(url, request) and not signin.signs_out(request)):
            return _judge_bounce(url, request)
    if names_an_error(url, request.url):
        message = message_in(dict(parse_query(query_of(url))).get("error"))
        return Evidence(Seen.TO_ERROR_ADDRESS, "it redirects to a URL that names an error", message)
    return Evidence(Seen.STATUS_REDIRECT)


def _judge_bounce(url: str, request: Request) -> Evidence:
    if signin.is_sign_in_url(request.url):
        return Evidence(Seen.VIA_SIGN_IN, "signing in led back to sign-in")
    if signin.returns_to(url, request):
        return Evidence(Seen.TO_SIGN_IN)
    if "client_id=" in url:
        return Evidence(Seen.VIA_SIGN_IN, "it leads to another site's sign-in")
    if any(map(signin.is_password, asked_by(request).keys)):
        return Evidence(Seen.VIA_SIGN_IN, "it leads to sign-in, as a new password may")
    if not carries_data(request) and request.method == "POST":
        return Evidence(Seen.VIA_SIGN_IN, "it leads to sign-in, as signing out would")
    return Evidence(Seen.TO_SIGN_IN)


def carries_data(request: Request) -> bool:
    if request.fields:
        return any(not _PLUMBING.search(fold(key)) for key, _ in request.fields)
    return request.json not in (None, [], {})


def judge_redirect_in(value: object, request: Request) -> Evidence | None:
    """For a reply that is an address, or has one in a field such as `redirect`. None if it casts no doubt."""
    named = folded(object_at(value))
    target = next(filter(None, (text_at(named, key) for key in _JSON_KEYS)), "")
    alone = text_at(value).strip() or (
        text_at(named, "url") if len(named) == 1 else ""
    )  # Auth.js sends `url`.
    url = target or (alone if _BARE_URL.fullmatch(alone) else "")
    if not url or has_identity(named) or asked_by(request).mentions(url):
        return None
    found = judge_redirect(url, request)
    if found.seen is Seen.STATUS_REDIRECT:
        return None
    return found if target else doubt("it is the address of sign-in or of an error", found.message)
