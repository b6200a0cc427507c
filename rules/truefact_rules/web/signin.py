"""Telling a bounce to sign-in from its URL."""

import re

from truefact_rules.base.payload import parse_query
from truefact_rules.base.urls import host_of, path_of, query_of
from truefact_rules.web.http import Request

# A whole last segment, so that /blog/login-tips and /login/success are not sign-in pages.
_SIGN_IN = re.compile(
    r"(?:^|/)(?:(?:wp|user|account)[-_]?)?(?:log[-_]?[io]n|sign[-_]?in|sessions?/new)(?:\.\w{2,6})?/?$", re.I
)
_PROVIDER_HOST = re.compile(r"(?:login|signin|auth|sso|idp?|accounts?|identity)[.-]")
_PROVIDER_PATH = re.compile(
    r"/(?:log[io]n|sign[-_]?in|authorize|auth|sso|saml2?|oauth2?|oidc|idp|adfs)(?:/|$)", re.I
)
_PASSWORD = re.compile(r"passw(?:or)?[dt]|pwd|(?<![a-z])(?:pass|pw)(?![a-z])", re.I)
_SIGN_OUT = re.compile(r"(?:log|sign)[-_]?(?:out|off)|end[-_]?session", re.I)
_ENDS_AT_SIGN_IN = re.compile(
    r"regist(?:er|ration)|sign[-_]?up|passw(?:or)?d|activat|(?:delete|close)[-_/]?account"
    r"|account[-_/]?(?:delete|close)|(?:^|/)(?:join|install|setup|reset|forgot|recover|verify)\b",
    re.I,
)
_ROUTING_KEYS = ("do", "action", "page", "route", "r", "mode", "view", "controller", "task")
_RETURN_KEY = re.compile(r"next|return|redirect|continue|came_?from|callback|destination|goto|back", re.I)


def is_sign_in_url(url: str) -> bool:
    query = dict(parse_query(query_of(url)))
    if "client_id" in query and "response_type" in query:  # An OAuth authorisation request.
        return True
    routes = (path_of(url), *(value for key, value in query.items() if key.lstrip("_") in _ROUTING_KEYS))
    return any(_SIGN_IN.search(route) for route in routes)


def is_sign_in_page(url: str) -> bool:
    """A single-page app may keep its route after the `#`."""
    route = url.partition("#")[2].removeprefix("!")
    return is_sign_in_url(url) or (route.startswith("/") and is_sign_in_url(route))


def is_sign_in_form(*, passwords: int, others: int) -> bool:
    """One password and little else to type. Choosing a password takes two."""
    return passwords == 1 and others <= 2


def is_identity_provider(url: str) -> bool:
    """Looser than `is_sign_in_url`, for a URL on another origin."""
    is_saml = "SAMLRequest=" in query_of(url)
    return is_saml or bool(_PROVIDER_HOST.match(host_of(url)) or _PROVIDER_PATH.search(path_of(url)))


def signs_in(request: Request) -> bool:
    names = request.json if isinstance(request.json, dict) else request.form
    has_password = sum(1 for name in names if _PASSWORD.search(name)) == 1
    return (has_password or is_sign_in_url(request.url)) and not may_end_at_sign_in(request)


def is_password(field: str) -> bool:
    return _PASSWORD.search(field) is not None


def is_one_time_code(field: str) -> bool:
    return re.search(r"otp|mfa|2fa|two_?factor|code$", field, re.I) is not None


def returns_to(sign_in_url: str, request: Request) -> bool:
    """Whether the sign-in URL promises to come back to this request's path: the mark of a guard."""
    return request.path != "/" and any(
        _RETURN_KEY.search(key) and path_of(value) == request.path
        for key, value in parse_query(query_of(sign_in_url))
    )


def signs_out(request: Request) -> bool:
    deletes = request.form.get("_method", request.method).upper() == "DELETE"
    if deletes and re.search(r"/sessions?(?:/|$)", request.path):
        return True
    return any(_SIGN_OUT.search(route) for route in _routes(request))


def may_end_at_sign_in(request: Request) -> bool:
    """Signing out, signing up and changing a password all lead to sign-in when they succeed."""
    return signs_out(request) or any(_ENDS_AT_SIGN_IN.search(route) for route in _routes(request))


def _routes(request: Request) -> list[str]:
    named = {**request.query, **request.form}
    actions = [key for key in request.query if key.startswith("/")]  # SvelteKit's ?/name
    return [request.path, *actions, *(named[key] for key in (*_ROUTING_KEYS, "intent") if key in named)]
