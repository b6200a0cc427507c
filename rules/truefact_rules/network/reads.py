"""Searches, previews and session checks: POSTs that change nothing. Each needs positive evidence."""

import re

from truefact_rules.network.exchange import Exchange
from truefact_rules.network.html.embedded import is_script
from truefact_rules.network.http import Reply, Request
from truefact_rules.network.identity import is_one_time

_LOOKUP_SEGMENT = re.compile(
    r"(?i:_?(?:m|multi[-_]?|live[-_]?|quick[-_]?)?search|autocomplete|typeahead|suggest|lookup|preview)"
    r"|(?:search|preview)[A-Z]\w+|(?:get|find|list)[A-Z]\w+"
)
_RENDER_SEGMENT = re.compile(r"markdown|markup|render|\w+[-_]preview|preview[-_]\w+", re.IGNORECASE)
_QUERY_SEGMENT = re.compile(r"query|queries|filter|list|find|results", re.IGNORECASE)
_SAVING_KEY = re.compile(r"save|create|update|delete|insert|upsert|subscribe", re.IGNORECASE)
_PREVIEW_CONTROL = re.compile(r"(?:wp|btn|do|action|submit)?[\W_]*preview(?:[-_]?(?:button|btn))?\]?", re.I)
_VERB_FIELDS = ("action", "do", "op", "intent", "_action", "mode", "submit", "commit")
_TERM_KEYS = frozenset("q query search keyword keywords term searchterm search_term filter filters".split())
_PAGING_KEYS = frozenset(
    "page limit offset per_page perpage pagesize page_size size sort order cursor from".split()
)
_RESULT_KEYS = ("results", "hits", "items", "matches", "suggestions", "rows", "data")

_SESSION_PATH = re.compile(
    r"/(?:me|whoami|session|userinfo|current[-_]?user|(?:auth|session)[-_/](?:check|status|verify))/?$", re.I
)
_CREDENTIAL = re.compile(r"pass|pwd|secret|user|login|e-?mail|otp|code|credential|pin$", re.IGNORECASE)


def asks_only(request: Request) -> bool:
    """The request alone shows it: a search or preview endpoint, or a dry run."""
    if request.method != "POST":
        return False
    if (request.query.get("dry_run") or request.query.get("dryRun") or "").lower() in ("1", "true", "all"):
        return True
    return bool(_LOOKUP_SEGMENT.fullmatch(_last_segment(request))) and not _mentions_saving(request)


def only_read(exchange: Exchange, reply: Reply) -> bool:
    """The request suggests it and the reply agrees: it shows something and created nothing."""
    request = exchange.request
    if request.method != "POST" or reply.status != 200:
        return False
    segment = _last_segment(request)
    if reply.media_type == "text/html" and _RENDER_SEGMENT.fullmatch(segment):
        return True
    if segment in ("new.js", "edit.js") and is_script(reply):  # In Rails these actions only draw a form.
        return True
    if request.fields and _pressed_preview(exchange):
        return True
    keys = {key.lower() for key in _keys(request) if not is_one_time(key)}
    searches = bool(keys & _TERM_KEYS) and keys <= _TERM_KEYS | _PAGING_KEYS
    if not (searches or _QUERY_SEGMENT.fullmatch(segment)):
        return False
    if searches and keys <= {"q", "search", *_PAGING_KEYS} and reply.media_type == "text/html":
        return True
    listed = reply.json if isinstance(reply.json, dict) else {"results": reply.json}
    paged = searches or bool(keys & (_TERM_KEYS | _PAGING_KEYS))
    lists = any(isinstance(listed.get(key), list) for key in _RESULT_KEYS)
    return paged and lists and not _SAVING_KEY.search(request.text)


def is_auth_probe(exchange: Exchange, reply: Reply) -> bool:
    request = exchange.request
    if request.method != "POST" or reply.status not in (401, 403) or exchange.is_form or request.body is None:
        return False
    keys = [key for key in _keys(request) if not is_one_time(key)]
    empty = not keys and (bool(request.fields) or request.body.strip() in (b"", b"{}", b"[]", b"null"))
    if empty and not exchange.user_action:
        return True
    signs_in = request.headers.get("authorization", "").startswith("Basic") or any(
        map(_CREDENTIAL.search, keys)
    )
    # With data and a user behind it, a POST to /me is a profile being saved.
    return bool(_SESSION_PATH.search(request.path)) and not signs_in and (empty or not exchange.user_action)


def _pressed_preview(exchange: Exchange) -> bool:
    form = exchange.request.form
    if any(form.get(name, "").lower() in ("preview", "search") for name in _VERB_FIELDS):
        return True
    pressed = [
        name
        for name, value in form.items()
        if _PREVIEW_CONTROL.fullmatch(name) and value.lower() not in ("0", "false", "off", "no", "on")
    ]
    if not pressed:
        return False
    # A checkbox, text box or hidden field called "preview" is data being saved; only a button asks for one.
    inputs = exchange.earlier.input_names() if exchange.earlier else frozenset()
    return not inputs.issuperset(pressed)


def _mentions_saving(request: Request) -> bool:
    verbs = [request.form.get(name, "") for name in _VERB_FIELDS]
    return any(map(_SAVING_KEY.match, [*_keys(request), *verbs, *request.path.split("/")]))


def _keys(request: Request) -> list[str]:
    return list(request.json if isinstance(request.json, dict) else request.form)


def _last_segment(request: Request) -> str:
    return re.sub(r"\.(?:json|php|aspx?|do)$", "", request.path.rstrip("/").rpartition("/")[2])
