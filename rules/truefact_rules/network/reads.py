"""Searches, reports and previews: POSTs that change nothing.

One rule for every protocol. The request has to suggest a read, by its name or its shape; the protocol must
not call it a write; and the reply has to show a read. So a name alone never hides a failure.
"""

import re
from typing import Any

from truefact_rules.base.payload import fold, folded, text_at
from truefact_rules.base.urls import path_of, query_of
from truefact_rules.dialects.interface import Call
from truefact_rules.network.exchange import Exchange
from truefact_rules.network.purpose import CURSOR_KEYS, Purpose
from truefact_rules.web.embedded import is_script
from truefact_rules.web.http import Reply, Request
from truefact_rules.web.names import is_named_as_read, vocabulary, words_of
from truefact_rules.web.resources import has_identity

_SEARCH_WORDS = vocabulary("typeahead autocomplete suggest")
_REPORT_WORDS = vocabulary(
    "query queries filter list results report reports export download stats statistics summary aggregate"
    " aggregations chart series calculate compute estimate quote quotes rates availability facets"
    " geocode translate convert diff totals nearby recommendations"
)
_COMPUTING_WORDS = vocabulary("calculate compute estimate geocode")
_ANSWERS_TO_A_CHECK = vocabulary("valid isvalid available allowed exists")
_RENDER_WORDS = vocabulary("markdown markup render preview")
_LOOKS_AGAIN = re.compile(r"(?:check(?:for)?|refresh|reload)(?:recent|new\w*|updates?|status|mail|list|view)")
_CHANGES_ROWS = re.compile(
    r"(?:^|;)\s*(?:insert\s+into|update\s+\S+\s+set|delete\s+from"
    r"|(?:create|drop|alter|truncate)\s+(?:table|index|view|database))\b",
    re.I,
)
_MAY_CHANGE = vocabulary("load count read list")
_SAVING_KEY = re.compile(r"(?:save|create|update|delete|insert|upsert|subscribe)(?!d)", re.IGNORECASE)
_PREVIEW_CONTROL = re.compile(r"(?:wp|btn|do|action|submit)?[\W_]*preview(?:[-_]?(?:button|btn))?\]?", re.I)
_VERB_FIELDS = ("action", "do", "op", "intent", "_action", "mode", "submit", "commit")
_SELECT = re.compile(
    r"\s*(?:select\s|explain\s|show\s|with\s(?!.*\b(?:insert|update|delete)\b))", re.I | re.S
)
_TERM_KEYS = vocabulary(
    "q query search keyword keywords term terms searchterm searchtext searchquery searchstring searchword"
    " filter filters filtermodel where prefix criteria facets aggs groupby dimensions measures"
)
_PAGING_KEYS = vocabulary(
    "page limit offset perpage pagesize pagenumber pageindex hitsperpage skip take draw length sort sortby"
    " orderby cursor startrow endrow sortmodel"
)
_NARROWING_KEYS = vocabulary(
    "size order from to start end since until startdate enddate datefrom dateto range period category type"
    " status state lang locale fields columns format dir direction scope submit commit utf8 go action"
    " call cmd op do mode method task"
)
_ACKNOWLEDGING_KEYS = vocabulary("ok success status message msg code id result error errors jsonrpc")

_SESSION_PATH = re.compile(
    r"/(?:me|whoami|session|userinfo|current[-_]?user|(?:auth|session)[-_/](?:check|status|verify))/?$", re.I
)
_CREDENTIAL = re.compile(r"pass|pwd|secret|user|login|e-?mail|otp|code|credential|pin$", re.IGNORECASE)


def says_it_reads(request: Request) -> bool:
    """A dry run, or a GET in a POST's clothes."""
    if (request.query.get("dry_run") or request.query.get("dryRun") or "").lower() in ("1", "true", "all"):
        return True
    named = request.headers.get("x-http-method-override") or request.query.get("_method")
    method = named or text_at(request.json, "_method") or request.form.get("_method", "")
    return request.method == "POST" and method.upper() == "GET"


def is_named_read(purpose: Purpose) -> bool:
    if not _may_be_read(purpose):
        return False
    is_search = bool(purpose.words) and _is_a_search(purpose.words[-1])
    return is_search or is_named_as_read(purpose.name) or bool(_LOOKS_AGAIN.fullmatch("".join(purpose.words)))


def is_query(purpose: Purpose) -> bool:
    """It carries what picks things out, and nothing to keep."""
    if not isinstance(purpose.sent, dict) or not _may_be_read(purpose):
        return False
    if any(key in ("sql", "query", "q") and _SELECT.match(str(value)) for key, value in purpose.leaves):
        return True
    keys = purpose.top_keys
    picking = keys & (_TERM_KEYS | _PAGING_KEYS)
    others = keys - picking - _NARROWING_KEYS - CURSOR_KEYS
    if others & {"name", "title", "label", "description", "content", "body", "id"}:
        return False  # A saved search.
    return len(picking) > len(others) or (len(picking) >= 2 and bool(keys & _PAGING_KEYS))


def only_read(exchange: Exchange, call: Call, *, is_typing: bool) -> bool:
    """For a reply that nothing objects to."""
    purpose, reply = exchange.purpose, call.reply
    if (
        purpose.path.endswith(("/new.js", "/edit.js"))
        and purpose.method == "POST"
        and reply.ok
        and is_script(reply)
    ):
        return True  # In Rails these actions only draw a form.
    is_rewritten = path_of(call.landing.url) == purpose.path and query_of(call.landing.url).count("&") > 1
    if reply.status in (302, 303) and is_rewritten and purpose.name in ("search", "query", "filter"):
        return True  # Its fields became the URL of its results, whatever its button is called.
    if not _may_be_read(purpose):
        return False
    if reply.status == 200 and purpose.keys == {"sql"} and is_query(purpose):
        return True  # Its rows may come by another call.
    if reply.status in (302, 303):
        return _leads_to_results(purpose, call.landing.url)
    if reply.status != 200:
        return False
    named, asks, last = is_named_read(purpose), is_query(purpose), "".join(purpose.words[-1:])
    if reply.media_type == "text/csv" or "attachment" in reply.headers.get("content-disposition", ""):
        return named or asks or not _REPORT_WORDS.isdisjoint(purpose.words) or not purpose.is_authored
    if reply.body is None:
        return named and (asks or _MAY_CHANGE.isdisjoint(purpose.words))
    if reply.media_type == "text/html" and reply.json is None:
        is_search = asks and not _TERM_KEYS.isdisjoint(purpose.top_keys)
        is_report = last in _REPORT_WORDS and not purpose.is_authored and not _ends_in_action(purpose)
        return named or is_search or is_report or not _RENDER_WORDS.isdisjoint(purpose.words)
    if named and (_MAY_CHANGE.isdisjoint(purpose.words) or (exchange.traits.recognised and last == "list")):
        return exchange.traits.recognised is not None or not _only_acknowledges(reply)
    if _only_answers(purpose, reply):
        return True
    if not (_lists_results(reply.json) or (last in _REPORT_WORDS and _gives_figures(purpose, reply))):
        return named and (purpose.words[0] != "load" or _gives_figures(purpose, reply))
    is_look_up = is_typing and len(purpose.leaves) <= 4
    return asks or ((named or is_look_up or last in _REPORT_WORDS) and not _repeats_text(purpose, reply))


def pressed_preview(exchange: Exchange) -> bool:
    form = exchange.request.form
    if any(form.get(name, "").lower() in ("preview", "search", "filter") for name in _VERB_FIELDS):
        return True
    pressed = [
        name
        for name, value in form.items()
        if _PREVIEW_CONTROL.fullmatch(name) and value.lower() not in ("0", "false", "off", "no", "on")
    ]
    if not pressed:
        return False
    # A checkbox, text box or hidden field called "preview" is data being saved; only a button asks for one.
    return not exchange.earlier.input_names().issuperset(pressed)


def is_auth_probe(exchange: Exchange, reply: Reply) -> bool:
    request = exchange.request
    if request.method != "POST" or reply.status not in (401, 403) or exchange.is_form or request.body is None:
        return False
    empty = not exchange.purpose.leaves
    if empty and not exchange.user_action and not exchange.moment.is_direct:
        return True
    signs_in = request.headers.get("authorization", "").startswith("Basic") or any(
        map(_CREDENTIAL.search, exchange.purpose.keys)
    )
    # With data and a user behind it, a POST to /me is a profile being saved.
    return bool(_SESSION_PATH.search(request.path)) and not signs_in and (empty or not exchange.user_action)


def _is_a_search(word: str) -> bool:
    return word in _SEARCH_WORDS or (
        word.endswith("search") and not word.endswith(("research", "savedsearch"))
    )


def _may_be_read(purpose: Purpose) -> bool:
    if purpose.method not in ("POST", "WS") or purpose.is_write:
        return False
    if (
        purpose.has_verb
        and not is_named_as_read(purpose.name)
        and purpose.words[:1] not in (["run"], ["execute"])
        and purpose.keys != {"sql"}
    ):
        return False
    if any(key in ("sql", "query") and _CHANGES_ROWS.search(str(value)) for key, value in purpose.leaves):
        return False
    return not any(map(_SAVING_KEY.match, [*purpose.top_keys, *purpose.path.split("/")]))


def _ends_in_action(purpose: Purpose) -> bool:
    """As in /posts/7/report."""
    return re.search(r"/\d+/\w+/?$", purpose.path) is not None


def _leads_to_results(purpose: Purpose, url: str) -> bool:
    """A search form may redirect to its results. Any other redirect after a POST is the mark of a write."""
    terms = [str(value) for key, value in purpose.leaves if fold(key) in _TERM_KEYS and value]
    names = {*words_of(path_of(url)), *words_of(query_of(url).partition("=")[0])}
    shows_results = "results" in names or any(map(_is_a_search, names))
    is_search = any(map(_is_a_search, purpose.words))
    carries_term = any(term.split()[0] in url for term in terms if term.strip())
    return (is_search and shows_results) or (
        is_query(purpose) and (is_search or shows_results or carries_term)
    )


def _only_acknowledges(reply: Reply) -> bool:
    value = reply.json
    if isinstance(value, dict):
        named = folded(value)
        has_content = any(isinstance(item, dict | list) for item in named.values())
        return bool(named) and named.keys() <= _ACKNOWLEDGING_KEYS and not has_content
    return not reply.body


def _only_answers(purpose: Purpose, reply: Reply) -> bool:
    """With the markup that was asked for, or with a check's yes or no."""
    keys = folded(reply.json).keys() if isinstance(reply.json, dict) else set()
    if keys == {"html"}:
        return not _RENDER_WORDS.isdisjoint(purpose.words)
    is_check = purpose.words[-1:] in (["validate"], ["check"]) and not _ends_in_action(purpose)
    return is_check and bool(keys) and keys <= _ANSWERS_TO_A_CHECK


def _lists_results(value: Any, depth: int = 3) -> bool:
    if isinstance(value, list):
        return True
    if not depth or not isinstance(value, dict):
        return False
    named = folded(value)
    if has_identity(named) and "jsonrpc" not in named:
        return False
    inner = (item for key, item in named.items() if key not in ("errors", "warnings", "messages"))
    return any(_lists_results(item, depth - 1) for item in inner)


def _gives_figures(purpose: Purpose, reply: Reply) -> bool:
    """An object that is neither a thing just saved nor an acknowledgement."""
    named = folded(reply.json) if isinstance(reply.json, dict) else {}
    is_flagged = not named.keys().isdisjoint(("ok", "success", "saved"))
    has_own = bool(named.keys() - _ACKNOWLEDGING_KEYS - purpose.top_keys) or isinstance(
        named.get("result"), dict
    )
    is_saved = any(
        key.endswith(("id", "ticket", "job", "task"))
        for key in named
        if key != "id" or "jsonrpc" not in named
    )
    may_keep_text = purpose.is_authored and _COMPUTING_WORDS.isdisjoint(purpose.words)
    return has_own and not is_saved and not is_flagged and not may_keep_text


def _repeats_text(purpose: Purpose, reply: Reply) -> bool:
    """A list that comes back with what was sent in it may be the list that it was added to."""
    texts = [value for _, value in purpose.leaves if isinstance(value, str) and value]
    return purpose.is_authored and any(f'"{text}"' in reply.text for text in texts[:10])
