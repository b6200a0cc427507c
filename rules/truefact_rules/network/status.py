"""The verdict as far as statuses, wire errors and redirects decide it."""

import re

from truefact_rules.base.urls import host_of, origin_of, path_of, resolve
from truefact_rules.base.verdict import Judgement, Reason
from truefact_rules.dialects.outcomes import reason_for
from truefact_rules.network.events import Failed
from truefact_rules.network.exchange import REDIRECTS, Exchange
from truefact_rules.web.http import Reply
from truefact_rules.web.signin import is_identity_provider, is_sign_in_url, may_end_at_sign_in, returns_to

# Losing the network, or a route, also ends the requests that are in flight, so those errors are not here.
_NEVER_SENT = re.compile(
    r"ERR_(?:NAME_|DNS_|CERT_(?!\w+_CHANGED)|BAD_SSL|SSL_(?!BAD_RECORD)|PROXY_|TUNNEL_|SOCKS_"
    r"|ADDRESS_(?!UNREACHABLE)|UNSAFE_PORT|CONNECTION_(?:REFUSED|TIMED_OUT|FAILED)"
    r"|NETWORK_ACCESS_DENIED|INSUFFICIENT_RES"
    r"|BLOCKED_BY_(?!RESPONSE|ORB)|(?:UNKNOWN|DISALLOWED)_URL_SCHEME|INVALID_URL|ACCESS_DENIED|UPLOAD_FILE"
    r"|FILE_NOT_FOUND|CACHE_MISS|H2_OR_QUIC_REQUIRED)"
)
_BROKE = re.compile(
    r"ERR_(?:EMPTY_RESPONSE|CONNECTION_|SOCKET_|HTTP2_|QUIC_|SSL_|TIMED_OUT|NETWORK_|INVALID_HTTP|RESPONSE_"
    r"|INTERNET_DISCONNECTED|ADDRESS_UNREACHABLE|CERT_(?:DATABASE|VERIFIER)_CHANGED)"
)
_CORS_BEFORE_SENDING = re.compile(r"Preflight|DisallowedByMode|CorsDisabledScheme|(?:Private|Local)Network")
_BLOCKED_AFTER_REPLY = re.compile(r"co[eor]p|content-type|sri-")
_AUTHENTICATES = re.compile(r"auth|sso|saml|oidc|openid|connect|log[-_]?[io]n|sign[-_]?in|session", re.I)
_AUTHOR = re.compile(r"author(?!i[sz])", re.I)


def unanswered(exchange: Exchange) -> Judgement:
    """For a write with no reply of its own."""
    failure = exchange.failure
    if failure is None:
        return exchange.silence or Judgement(Reason.UNCLEAR_REPLY, "the page was not shown its status")
    if cause := _stopped_before_sending(failure):
        return Judgement(Reason.NEVER_SENT, cause)
    if failure.cors:
        return Judgement(Reason.UNREADABLE_REPLY, "CORS hid its status")
    if failure.error == "ERR_ABORTED":
        ended_first = exchange.silence and exchange.silence.reason is Reason.CUT_SHORT
        return exchange.silence if exchange.silence and ended_first else Judgement(Reason.ABORTED)
    if _BROKE.match(failure.error):
        return Judgement(Reason.CONNECTION_LOST, failure.error)
    return Judgement(Reason.NO_ANSWER, f"the browser gave {failure.error}")


def was_blocked(failure: Failed | None) -> bool:
    """By a content blocker, as opposed to the network or the page's own policy."""
    return failure is not None and (
        failure.error.startswith("ERR_BLOCKED_BY_CLIENT")
        or failure.blocked in ("inspector", "subresource-filter")
    )


def refusal(exchange: Exchange, reply: Reply) -> Judgement:
    """For a 4xx or 5xx."""
    reason = reason_for(reply.status)
    meant = exchange.request.method != "POST" or exchange.is_form or exchange.user_action
    if reason is Reason.DENIED and not (meant or exchange.traits.rule):
        reason = Reason.UNATTRIBUTED_DENIAL
    return Judgement(reason, f"HTTP {reply.status}")


def destinations(exchange: Exchange, reply: Reply) -> list[str]:
    """Where the write was sent on to, including a redirect that the page did not follow."""
    if exchange.redirects:
        return [hop.url for hop in exchange.redirects]
    location = reply.headers.get("location") if reply.status in REDIRECTS else None
    return [resolve(reply.url, location)] if location else []


def bounce(exchange: Exchange, reply: Reply) -> Judgement | None:
    """A redirect that ends at sign-in, when that is not where this write is meant to lead."""
    request, urls = exchange.request, destinations(exchange, reply)
    if _left_for_sign_in(exchange, urls):
        return Judgement(Reason.SIGN_IN_REQUIRED, "on another origin")
    gates = [url for url in urls if is_sign_in_url(url)]
    if not gates:
        return None
    if is_sign_in_url(request.url) or _AUTHENTICATES.search(request.path.rstrip("/").rpartition("/")[2]):
        return None
    if any(returns_to(gate, request) for gate in gates):
        return Judgement(Reason.SIGN_IN_REQUIRED)
    if may_end_at_sign_in(request):
        return None
    if gates[-1] != urls[-1] or "client_id=" in gates[0]:
        # A silent round trip through sign-in, or a hand-over to another site to link an account.
        linking = _AUTHENTICATES.search(request.path) or not is_sign_in_url(urls[0])
        return None if linking else Judgement(Reason.UNCLEAR_REPLY, "it was sent on by way of a sign-in page")
    if gates[0] != urls[0] and reply.status not in (307, 308):
        return Judgement(Reason.UNCLEAR_REPLY, "the page that it redirected to asks for sign-in")
    return Judgement(Reason.SIGN_IN_REQUIRED)


def is_abroad(exchange: Exchange, url: str) -> bool:
    return origin_of(url) not in (origin_of(exchange.request.url), origin_of(exchange.source.frame_url))


def _left_for_sign_in(exchange: Exchange, urls: list[str]) -> bool:
    """A form may hand the user over to another site. A script cannot, so only a guard sends it there."""
    request = exchange.request
    if exchange.is_form or not urls or not is_abroad(exchange, urls[-1]):
        return False
    guarded = is_sign_in_url(urls[0]) or is_identity_provider(urls[0])
    meant = _AUTHENTICATES.search(_AUTHOR.sub("", request.path)) or may_end_at_sign_in(request)
    return guarded and not meant


def misdirected(exchange: Exchange, reply: Reply, landing: Reply | None) -> Judgement | None:
    """A redirect that is not the usual word of success."""
    target = (destinations(exchange, reply) or [""])[0]
    same_place = host_of(target) == host_of(reply.url) and path_of(target) == path_of(reply.url) + "/"
    if reply.status == 301 or same_place:
        return Judgement(
            Reason.UNCLEAR_REPLY, "the URL has moved, and the redirect dropped the request's body"
        )
    if reply.status in (307, 308) or reply.status not in REDIRECTS:
        return Judgement(Reason.UNCLEAR_REPLY, f"HTTP {reply.status}")
    if landing is None or landing.status < 400:
        return None
    led_to = f"it redirected to a page that answered HTTP {landing.status}"
    return Judgement(Reason.DENIED if landing.status in (401, 403) else Reason.UNCLEAR_REPLY, led_to)


def acceptance(reply: Reply) -> Judgement:
    if reply.status == 202:
        return Judgement(Reason.QUEUED)
    return Judgement(Reason.REDIRECTED if reply.status in REDIRECTS else Reason.ACCEPTED)


def _stopped_before_sending(failure: Failed) -> str | None:
    if _NEVER_SENT.match(failure.error):
        return failure.error
    if _CORS_BEFORE_SENDING.search(failure.cors):
        return "its CORS preflight was denied" if "Preflight" in failure.cors else f"blocked ({failure.cors})"
    if failure.blocked and failure.blocked != "other" and not _BLOCKED_AFTER_REPLY.match(failure.blocked):
        return f"blocked ({failure.blocked})"
    return None
