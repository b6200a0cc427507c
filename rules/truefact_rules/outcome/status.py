"""Evidence in statuses, the browser's own errors, and where redirects lead."""

import re
from collections.abc import Iterator

from truefact_rules.base.evidence import Evidence, Seen
from truefact_rules.base.urls import host_of, origin_of, path_of, resolve
from truefact_rules.dialects.interface import Call
from truefact_rules.dialects.outcomes import status_evidence
from truefact_rules.dialects.redirects import names_an_error
from truefact_rules.traffic.events import Failed
from truefact_rules.traffic.exchange import REDIRECTS, Exchange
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
_AUTHENTICATES = re.compile(
    r"auth(?!or(?!i[sz]))|sso|saml|oidc|openid|connect|log[-_]?[io]n|sign[-_]?in|session", re.I
)


def unanswered(exchange: Exchange) -> Evidence:
    """For a write with no reply of its own."""
    failure, silence = exchange.failure, exchange.silence
    if exchange.redirects and (bounced := _to_sign_in(exchange, exchange.redirects[0].reply)):
        return bounced
    if failure is None:
        return silence or Evidence(Seen.STATUS_UNCLEAR, "the page was not shown its status")
    if cause := _stopped_before_sending(failure):
        return Evidence(Seen.NEVER_SENT, cause)
    if failure.cors:
        return Evidence(Seen.BODY_MISSING, "CORS hid its status")
    if failure.error == "ERR_ABORTED":
        return silence if silence and silence.seen is Seen.CUT_SHORT else Evidence(Seen.ABORTED)
    if _BROKE.match(failure.error):
        return Evidence(Seen.CONNECTION_LOST, failure.error)
    return Evidence(Seen.NO_ANSWER, f"the browser gave {failure.error}")


def was_blocked(failure: Failed | None) -> bool:
    """By a content blocker, as opposed to the network or the page's own policy."""
    return failure is not None and (
        failure.error.startswith("ERR_BLOCKED_BY_CLIENT")
        or failure.blocked in ("inspector", "subresource-filter")
    )


def read_status(exchange: Exchange, call: Call) -> Iterator[Evidence]:
    reply, request = call.reply, call.request
    bounced = _to_sign_in(exchange, exchange.redirects[0].reply if exchange.redirects else reply)
    if bounced:
        yield bounced
    if reply.status >= 400:
        if not (bounced and bounced.seen is Seen.TO_SIGN_IN):  # Else it is the sign-in page's status.
            yield Evidence(status_evidence(reply.status), f"HTTP {reply.status}")
        return
    if reply.ok:
        yield Evidence(Seen.STATUS_QUEUED if reply.status == 202 else Seen.STATUS_OK)
        return
    urls = destinations(exchange, reply)
    yield _of_redirect(reply, call.landing, urls[0] if urls else "")
    if urls and names_an_error(urls[-1], f"{request.url} {exchange.source.frame_url.partition('?')[0]}"):
        yield Evidence(Seen.TO_ERROR_ADDRESS, "it redirects to a URL that names an error")
    if urls and not exchange.is_form and _is_abroad(exchange, urls[-1]) and call.landing.json is None:
        yield Evidence(Seen.FOREIGN_REPLY, "a script's save was redirected to another origin")


def destinations(exchange: Exchange, reply: Reply) -> list[str]:
    """Where the write was sent on to, including a redirect that the page did not follow."""
    if exchange.redirects:
        return [hop.url for hop in exchange.redirects]
    location = reply.headers.get("location") if reply.status in REDIRECTS else None
    return [resolve(reply.url, location)] if location else []


def _of_redirect(reply: Reply, landing: Reply, target: str) -> Evidence:
    adds_a_slash = host_of(target) == host_of(reply.url) and path_of(target) == path_of(reply.url) + "/"
    if reply.status == 301 or adds_a_slash:
        return Evidence(Seen.STATUS_UNCLEAR, "the URL has moved, and the redirect dropped the request's body")
    if reply.status not in (302, 303):
        return Evidence(Seen.STATUS_UNCLEAR, f"HTTP {reply.status}")
    if landing.status < 400:
        return Evidence(Seen.STATUS_REDIRECT)
    led_to = f"it redirected to a page that answered HTTP {landing.status}"
    return Evidence(Seen.STATUS_DENIED if landing.status in (401, 403) else Seen.STATUS_UNCLEAR, led_to)


def _to_sign_in(exchange: Exchange, reply: Reply) -> Evidence | None:
    """A redirect to sign-in, when that is not where this write is meant to lead."""
    request, urls = exchange.request, destinations(exchange, reply)
    if (
        not urls
        or is_sign_in_url(request.url)
        or _AUTHENTICATES.search(request.path.rstrip("/").rpartition("/")[2])
    ):
        return None
    gates = [url for url in urls if is_sign_in_url(url)]
    if any(returns_to(gate, request) for gate in gates):
        return Evidence(Seen.TO_SIGN_IN)
    if may_end_at_sign_in(request):
        return None
    # A form may hand the user over to another site. A script cannot, so only a guard sends it there.
    is_guarded = is_sign_in_url(urls[0]) or is_identity_provider(urls[0])
    is_meant = _AUTHENTICATES.search(request.path) is not None
    if is_guarded and not (exchange.is_form or is_meant) and _is_abroad(exchange, urls[-1]):
        return Evidence(Seen.TO_SIGN_IN, "on another origin")
    if not gates or (is_meant and (gates[-1] != urls[-1] or "client_id=" in gates[0])):
        return None
    if gates[-1] != urls[-1] or "client_id=" in gates[0]:
        return Evidence(Seen.VIA_SIGN_IN, "it was sent on by way of a sign-in page")
    if gates[0] != urls[0] and reply.status not in (307, 308):
        return Evidence(Seen.VIA_SIGN_IN, "the page that it redirected to asks for sign-in")
    return Evidence(Seen.TO_SIGN_IN)


def _is_abroad(exchange: Exchange, url: str) -> bool:
    return origin_of(url) not in (origin_of(exchange.request.url), origin_of(exchange.source.frame_url))


def _stopped_before_sending(failure: Failed) -> str | None:
    if _NEVER_SENT.match(failure.error):
        return failure.error
    if _CORS_BEFORE_SENDING.search(failure.cors):
        return "its CORS preflight was denied" if "Preflight" in failure.cors else f"blocked ({failure.cors})"
    if failure.blocked and failure.blocked != "other" and not _BLOCKED_AFTER_REPLY.match(failure.blocked):
        return f"blocked ({failure.blocked})"
    return None
