"""Pages that are no answer to the write: a firewall's, a portal's, or the shell served for any URL."""

import re

from truefact_rules.base.urls import path_of
from truefact_rules.base.verdict import Judgement, Reason
from truefact_rules.network.exchange import Exchange
from truefact_rules.web.http import Request
from truefact_rules.web.page import Page
from truefact_rules.web.signin import is_sign_in_url, signs_in
from truefact_rules.web.wording import Force, Wording, force_of_failure, tone_of_words

_SHORT_PAGE = 1500
_GATEKEEPER = re.compile(
    r"(?:support|incident|ray) id\b|(?:been|was|is|request|page|access|site) (?:blocked|rejected)|firewall"
    r"|security (?:polic|check|service|rule)|mod_?security|checking your browser|just a moment"
    r"|are (?:a )?human|attention required|unusual (?:traffic|activity)|captive|hotspot|\bwi-?fi\b|\bwlan\b"
    r"|guest network"
    r"|(?:access|connect to) the internet|(?:under|for|scheduled) maintenance|be (?:right back|back soon)"
    r"|(?:service|temporarily) unavailable|bad gateway|gateway time|welcome to nginx",
    re.IGNORECASE,
)
_SESSION_COOKIE = re.compile(
    r"^(?![^=\n]*(?:csrf|xsrf|flash|message|error))[^=\n]+=(?!deleted|\"\"|;|$)(?!.*max-age=0)", re.I | re.M
)


def judge_stranger(exchange: Exchange, page: Page, *, redirected: bool) -> Judgement | None:
    """For a page that shows no mark, and nothing of what was sent."""
    if not page.is_document:
        return None
    if not exchange.is_form and _expects_data(exchange.request):
        return _foreign("a script's save was answered with a whole page")
    if page.is_shell:
        return _judge_shell(exchange, page, redirected)
    known = exchange.earlier.furniture()
    if known & page.furniture or page.offers_sign_out or not (page.text or page.title):
        return None
    is_gate = len(page.text) < _SHORT_PAGE and _GATEKEEPER.search(f"{page.title} {page.text}")
    if is_gate or force_of_failure(page.title) >= Force.COMPLAINT:
        return _foreign("it reads like a firewall's, a portal's or an error page")
    if any(tone_of_words(line.text) is Wording.SUCCESS for line in page.lines[:5]):
        return None
    if known and page.text and not redirected and not page.leads_to:
        return _foreign("the page shares no style, script or link with the site's other pages")
    return None


def _expects_data(request: Request) -> bool:
    accepts = request.headers.get("accept", "")
    if "html" in accepts or "hx-request" in request.headers:
        return False
    return "json" in accepts or isinstance(request.json, dict | list)


def _judge_shell(exchange: Exchange, page: Page, redirected: bool) -> Judgement | None:
    if signs_in(exchange.request):
        if _shows_a_session(exchange, page):
            return None
        return Judgement(Reason.UNCLEAR_REPLY, "signing in led to a bare shell, with no sign of a session")
    return None if redirected or page.leads_to else _foreign("it is a bare shell, as is served for any URL")


def _shows_a_session(exchange: Exchange, page: Page) -> bool:
    if is_sign_in_url(page.url) and exchange.redirects:
        return False
    cookies = (hop.headers.get("set-cookie", "") for hop in exchange.on_wire)
    stayed = ("/", exchange.request.path, path_of(exchange.source.frame_url))
    return any(map(_SESSION_COOKIE.search, cookies)) or path_of(page.url) not in stayed


def _foreign(detail: str) -> Judgement:
    return Judgement(Reason.FOREIGN_REPLY, detail)
