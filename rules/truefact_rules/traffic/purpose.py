"""A call's name and content, taken apart in the same way for every protocol."""

import re
from functools import cached_property
from itertools import islice
from typing import Any

from msgspec import Struct

from truefact_rules.base.payload import MAX_FIELDS, fold, parse_json, parse_query
from truefact_rules.base.vocabulary import words
from truefact_rules.dialects.interface import Intent
from truefact_rules.web.http import Request
from truefact_rules.web.identity import is_one_time
from truefact_rules.web.names import has_writing_verb, is_named_as_read, last_name_in, words_of
from truefact_rules.web.resources import ACTION_KEYS

MAX_LEAVES = 200
CURSOR_KEYS = words("names", "cursor-fields")
COLLECTORS = words("names", "collectors")
_TYPED_KEYS = words("names", "typed-fields")
_BROWSER_FACTS = words("names", "browser-facts")
_MAX_VALUE = 200
_ENCODED_FORM = re.compile(r"[\w.%\[\]-]+=[^\s&]*(?:&[\w.%\[\]-]+=[^\s&]*)*")
_PROSE = re.compile(r"[^\W\d]{2} [^\W\d]|\w@[\w-]+\.\w|[\u3040-\u9fff\uac00-\ud7af]{2}")
_PAGE_KEYS = ("url", "page", "path", "location")


class Purpose(Struct, frozen=True, dict=True, kw_only=True):
    method: str
    name: str
    """The operation, the action that a field names, or else the last part of the path that is no id."""
    path: str = ""
    sent: object = None
    """The JSON value or the fields. A body that is neither is its text, and an unknown one is `...`."""
    is_write: bool = False
    """Its protocol says so, or its method does."""

    @cached_property
    def words(self) -> list[str]:
        return words_of(self.name)

    @cached_property
    def path_words(self) -> frozenset[str]:
        return frozenset([*words_of(self.path), *self.words])

    @cached_property
    def leaves(self) -> list[tuple[str, Any]]:
        """The first scalar values, each with its own key as sent, without one-time tokens."""
        return leaves_of(self.sent)

    @cached_property
    def keys(self) -> frozenset[str]:
        return frozenset(fold(key) for key, _ in self.leaves)

    @cached_property
    def top_keys(self) -> frozenset[str]:
        tops = islice(self.sent, MAX_FIELDS) if isinstance(self.sent, dict) else ()
        return frozenset(fold(name.partition("[")[0]) for name in tops if not is_one_time(name))

    @cached_property
    def has_verb(self) -> bool:
        return has_writing_verb(self.name) and not is_named_as_read(self.name)

    @cached_property
    def browser_facts(self) -> int:
        """How many of its fields are things that a script measures, such as the page's address."""
        names_a_page = any(
            fold(key) in _PAGE_KEYS and str(value).startswith(("http", "/")) for key, value in self.leaves
        )
        facts = len((self.keys | self.top_keys) & _BROWSER_FACTS)
        return facts + (names_a_page and facts > 0)

    @cached_property
    def carries_text(self) -> bool:
        """It carries what people type."""
        texts = [(fold(key), value) for key, value in self.leaves if value not in ("", None)]
        if any(key.endswith(("password", "passwd")) for key, _ in texts):
            return True
        return self.browser_facts < 2 and any(
            key in _TYPED_KEYS or (isinstance(value, str) and key != "query" and _PROSE.search(value))
            for key, value in texts
        )

    @property
    def looks_meant(self) -> bool:
        return self.is_write or self.has_verb or self.carries_text


def purpose_of(request: Request, intent: Intent | None) -> Purpose:
    sent = _sent(request)
    fields = {**request.query, **sent} if isinstance(sent, dict) else request.query
    action = next((text for key in ACTION_KEYS if isinstance(text := fields.get(key), str) and text), "")
    segment = last_name_in(request.path)
    return Purpose(
        method=request.method,
        name=(intent and intent.operation)
        or (action if action and not has_writing_verb(segment) else segment),
        path=request.path,
        sent=sent,
        is_write=request.method != "POST" or (intent is not None and intent.is_write),
    )


def is_clock(value: object) -> bool:
    text = str(value)
    return (len(text) >= 10 and text[:10].isdecimal()) or (text[4:5] == "-" and text[10:11] == "T")


def leaves_of(value: object) -> list[tuple[str, Any]]:
    leaves: list[tuple[str, Any]] = []
    pending: list[tuple[str, object]] = [("", value)]
    for key, item in pending:
        room = max(MAX_LEAVES - len(pending), 0)
        if isinstance(item, dict):
            # A form spells a nested field as order[note].
            named = ((name, inner) for name, inner in islice(item.items(), room) if not is_one_time(name))
            pending += [(name.rstrip("[]").rpartition("[")[2][:80], inner) for name, inner in named]
        elif isinstance(item, list):
            pending += [(key, inner) for inner in item[:room]]
        elif isinstance(item, str):
            inner = parse_json(item) if key and item.startswith("{") else None
            pending += [(key, inner)] if inner and room else []
            leaves += [] if inner else [(key, item[:_MAX_VALUE])]
        elif item is not None or key:
            leaves.append((key, item))
    return leaves


def _sent(request: Request) -> object:
    if request.body is None:
        return ...
    if request.json is not None:
        return request.json
    if request.fields or not request.body:
        return request.form
    text = request.body[:2000].decode(errors="replace")
    return dict(parse_query(text)) if _ENCODED_FORM.fullmatch(text) else text
