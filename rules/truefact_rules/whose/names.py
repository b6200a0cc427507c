"""Signs in a call's name and fields: that it saves, only reads, or is the page's housekeeping."""

import re
from collections.abc import Iterator
from itertools import pairwise

from truefact_rules.base.evidence import Evidence, Seen
from truefact_rules.base.payload import fold, folded
from truefact_rules.base.urls import query_of
from truefact_rules.base.vocabulary import words
from truefact_rules.dialects.interface import Call
from truefact_rules.traffic.history import Earlier
from truefact_rules.traffic.purpose import COLLECTORS, CURSOR_KEYS, Purpose
from truefact_rules.web.names import is_named_as_read, words_of
from truefact_rules.web.resources import has_identity, own_keys

_REPORTS = words("names", "report-nouns")
_PICKING = words("names", "picking-fields")
_NARROWING = words("names", "narrowing-fields")
_PRESENCE = words("names", "presence")
_VIEW_STATE = words("names", "view-state")
_SELECT = re.compile(r"\s*(?:select|explain|show)\s", re.I)
_CHANGES_ROWS = re.compile(r"(?:^|;)\s*(?:insert|update|delete|create|drop|alter|truncate)\s+\S+\s+\S", re.I)
_PREVIEW_BUTTON = re.compile(r"(?:wp|btn|do|action|submit)?[\W_]*preview(?:[-_]?(?:button|btn))?\]?", re.I)
_SAVING_BUTTONS = ("save", "create", "delete", "subscribe")
_FEW_FIELDS = 4


def name_evidence(purpose: Purpose, earlier: Earlier | None = None) -> Iterator[Evidence]:
    if purpose.is_write:
        yield Evidence(Seen.PROTOCOL_WRITE)
    if why := _why_a_read(purpose, earlier):
        yield Evidence(Seen.NAMED_AS_READ, why)
        return
    if purpose.has_verb:
        yield Evidence(Seen.NAMED_AS_WRITE)
    if purpose.carries_text:
        yield Evidence(Seen.CARRIES_TEXT)
    if purpose.method != "DELETE" and (housekeeping := _housekeeping(purpose)):
        yield Evidence(housekeeping)


def gives_results(purpose: Purpose, call: Call) -> bool:
    """For what looks like a read and did not fail: its reply is no acknowledgement and no new thing."""
    reply = call.reply
    if reply.status in (302, 303):  # A search form may send its fields on, as the address of its results.
        return bool(query_of(call.landing.url)) or "search" in call.landing.path
    if reply.status != 200 or reply.body == b"":
        return False
    if not isinstance(reply.json, dict):
        return True
    named = folded(reply.json)
    is_wrapped = named.get("data") or named.get("result")
    has_content = (
        own_keys(named) or is_wrapped or any(isinstance(each, dict | list) for each in named.values())
    )
    return (
        (bool(has_content) or not named)
        if is_named_as_read(purpose.name)
        else bool(has_content) and not has_identity(named)
    )


def _why_a_read(purpose: Purpose, earlier: Earlier | None) -> str | None:
    if purpose.is_write:
        return None
    if earlier and _pressed_preview(purpose, earlier):
        return "its preview button was pressed"
    statements = [str(value) for key, value in purpose.leaves if key in ("sql", "query")]
    if any(map(_CHANGES_ROWS.search, statements)):
        return None
    if any(map(_SELECT.match, statements)):
        return "it sends a SELECT"
    # A form sends the name of the button that was pressed.
    if purpose.has_verb or any(key.startswith(_SAVING_BUTTONS) for key in purpose.top_keys):
        return None
    if is_named_as_read(purpose.name) or (
        purpose.words[-1:] and purpose.words[-1] in _REPORTS and _is_plain(purpose)
    ):
        return "by its name"
    picking = purpose.top_keys & _PICKING
    others = purpose.top_keys - picking - _NARROWING - CURSOR_KEYS
    is_saved_search = not others.isdisjoint(("id", "name", "title"))
    return "its fields pick things out" if len(picking) > len(others) and not is_saved_search else None


def _is_plain(purpose: Purpose) -> bool:
    """Not /posts/7/report, and not a report that somebody wrote."""
    return not purpose.carries_text and re.search(r"/\d+/\w+/?$", purpose.path) is None


def _pressed_preview(purpose: Purpose, earlier: Earlier) -> bool:
    is_off = ("0", "false", "off", "no", "on")
    named = [key for key, value in purpose.leaves if _PREVIEW_BUTTON.fullmatch(key) and value not in is_off]
    is_form = all(isinstance(value, str) for _, value in purpose.leaves)
    # A checkbox, text box or hidden field called "preview" is data being saved; only a button asks for one.
    return is_form and bool(named) and not earlier.input_names().issuperset(named)


def _housekeeping(purpose: Purpose) -> Seen | None:
    names, facts = _words_and_pairs(purpose.words), purpose.browser_facts
    is_collector = not COLLECTORS.isdisjoint(purpose.path_words)
    if not (purpose.is_write or purpose.carries_text) and facts + is_collector >= 2 + purpose.has_verb:
        return Seen.MEASUREMENT
    if not _PRESENCE.isdisjoint(names) and not (purpose.carries_text and "typing" not in names):
        return Seen.NAMED_AS_PRESENCE
    keys = {key for key in purpose.keys if key not in CURSOR_KEYS}
    fields = [words_of(key) for key, _ in purpose.leaves if fold(key) in keys]
    named_fields = len(keys) <= _FEW_FIELDS and any(not _VIEW_STATE.isdisjoint(each) for each in fields)
    is_view_state = not _VIEW_STATE.isdisjoint(names) or (named_fields and not purpose.carries_text)
    return Seen.NAMED_AS_VIEW_STATE if is_view_state else None


def _words_and_pairs(name: list[str]) -> set[str]:
    """Whole words only: `view_state` is "viewstate", and `review_state` is not."""
    return {*name, *map("".join, pairwise(name))}
