"""What a call's name and content say of why it was made, in any protocol."""

import re
from enum import IntEnum
from functools import cached_property
from itertools import islice
from typing import Any

from msgspec import Struct

from truefact_rules.base.payload import MAX_FIELDS, fold, parse_json, parse_query
from truefact_rules.dialects.interface import Intent
from truefact_rules.web.http import Request
from truefact_rules.web.identity import is_one_time
from truefact_rules.web.names import has_writing_verb, vocabulary, words_of

MAX_LEAVES = 200
_MAX_VALUE = 200
_ID_SEGMENT = re.compile(r"\d+|v\d[\w.]*|(?=.*\d)[\w~.%=:-]{12,}|[0-9a-f]{6,}(?<=\d)", re.IGNORECASE)
_EXTENSION = re.compile(r"\.(?:json|php|as[hmp]x|asp|do|action|jsp|cgi|html?|js|xml)$", re.IGNORECASE)
_ENCODED_FORM = re.compile(r"[\w.%\[\]-]+=[^\s&]*(?:&[\w.%\[\]-]+=[^\s&]*)*")
_PROSE = re.compile(r"[^\W\d]{2} [^\W\d]|\w@[\w-]+\.\w|[\u3040-\u9fff\uac00-\ud7af]{2}")
_TOKEN_KEY = re.compile("csrf|xsrf|token|nonce")
_ACTION_KEYS = (
    "action",
    "_action",
    "do",
    "op",
    "cmd",
    "call",
    "command",
    "intent",
    "submit",
    "commit",
    "wc-ajax",
)

# Values that a program keeps for itself. A cursor differs from one poll to the next.
CURSOR_KEYS = vocabulary(
    "t ts n i at now time timestamp clienttime seq sequence tick beat count counter uptime elapsed idle since"
    " after cursor last lastid lastseen lastupdate lasteventid lastmodified position offset rev revision etag"
    " nonce rand random requestid rid duration"
)
_TECHNICAL_KEYS = CURSOR_KEYS | vocabulary(
    "action op do cmd method jsonrpc operationname query sha256hash version v appversion build client app"
    " clientid session sessionid sid tab tabid device deviceid platform browser source locale lang language"
    " tz timezone page url path route visible active focused token unlock remote"
)
_AUTHORED_KEYS = vocabulary(
    "name title text message comment body content note notes description subject phone address quantity qty"
    " amount price rating answer reply review caption label tag tags sku username firstname lastname fullname"
    " displayname draft bio item product coupon vote choice"
)
_NOT_PROSE_KEYS = vocabulary("query ua useragent timezone date time stack platform os device browser sql")
_BROWSER_FACTS = vocabulary(
    "useragent ua referrer referer ref viewport screen screenwidth screenheight screenresolution colordepth"
    " anonymousid visitorid distinctid pageurl pagetitle pathname href hostname domain loadtime ttfb lcp cls"
    " fcp lineno colno gdpr gdprconsent usprivacy tmax bidfloor adunitcode auctionid pageviewid eventname"
    " eventtype event events sensordata fingerprint sdkversion utmsource"
)
_PAGE_KEYS = vocabulary("url page path location loc u dl")
_OPENING_WORDS = vocabulary(
    "init initialize initialise boot bootstrap startup hello handshake negotiate connect config configuration"
    " flags features experiments manifest context session sessions visit visitor guest anonymous device"
    " identify me whoami warmup prefetch preload loaded ready i18n translations csrf nonce token fragments"
)
_OPENING_VERBS = vocabulary("start begin open new create register app client page user api")


class Weight(IntEnum):
    """How much a call looks like something that a user meant."""

    PLAIN = 0
    """It carries nothing but a program's own values."""
    DATA = 1
    DELIBERATE = 2
    """Its method, protocol or name says that it changes something, or it carries what people type."""


class Purpose(Struct, frozen=True, dict=True, kw_only=True):
    method: str
    name: str
    """The operation, the action that a field names, or else the last part of the path that is no id."""
    path: str = ""
    sent: object = None
    """The JSON value or the fields. A body that is neither is its text, and an unknown one is `...`."""
    is_write: bool = False
    """The protocol says so."""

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
        return frozenset(key for name in tops if not _TOKEN_KEY.search(key := fold(name.partition("[")[0])))

    @cached_property
    def has_verb(self) -> bool:
        return has_writing_verb(self.name)

    @cached_property
    def browser_facts(self) -> int:
        """How many of its keys are things that a script measures."""
        names_a_page = any(
            fold(key) in _PAGE_KEYS and str(value).startswith(("http", "/")) for key, value in self.leaves
        )
        facts = len(self.keys & _BROWSER_FACTS)
        return facts + (names_a_page and facts > 0)

    @cached_property
    def is_authored(self) -> bool:
        """It carries what people type."""
        texts = [(fold(key), value) for key, value in self.leaves if value not in ("", None)]
        if any(key.endswith(("password", "passwd")) for key, _ in texts):
            return True
        return self.browser_facts < 2 and any(
            key in _AUTHORED_KEYS
            or key.endswith("email")
            or (isinstance(value, str) and key not in _NOT_PROSE_KEYS and _PROSE.search(value))
            for key, value in texts
        )

    @cached_property
    def is_opening(self) -> bool:
        """It is named like what a page does to get going."""
        named = _OPENING_WORDS.intersection(self.words)
        if not named and self.words and _OPENING_VERBS.issuperset(self.words):
            named = _OPENING_WORDS & self.path_words
        verbs = [word for word in self.words if has_writing_verb(word) and word not in _OPENING_VERBS]
        return bool(named) and not verbs and self.method != "DELETE" and not self.is_authored

    @cached_property
    def weight(self) -> Weight:
        if self.is_opening:
            return Weight.PLAIN
        if self.method not in ("POST", "WS") or self.is_write or self.has_verb or self.is_authored:
            return Weight.DELIBERATE
        return Weight.PLAIN if self.keys <= _TECHNICAL_KEYS else Weight.DATA


def purpose_of(request: Request, intent: Intent | None) -> Purpose:
    sent = _sent(request)
    fields = {**request.query, **sent} if isinstance(sent, dict) else request.query
    action = next((text for key in _ACTION_KEYS if isinstance(text := fields.get(key), str) and text), "")
    segment = next((each for each in reversed(request.path[-400:].split("/")) if _is_named(each)), "")
    segment = _EXTENSION.sub("", segment)
    named = action if action and not has_writing_verb(segment) else segment
    return Purpose(
        method=request.method,
        name=(intent and intent.operation) or named,
        path=request.path,
        sent=sent,
        is_write=intent is not None and intent.is_write,
    )


def is_id(segment: str) -> bool:
    return _ID_SEGMENT.fullmatch(segment) is not None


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


def _is_named(segment: str) -> bool:
    return bool(segment) and not is_id(segment)


def _sent(request: Request) -> object:
    if request.body is None:
        return ...
    if request.json is not None:
        return request.json
    if request.fields or not request.body:
        return request.form
    text = request.body[:2000].decode(errors="replace")
    return dict(parse_query(text)) if _ENCODED_FORM.fullmatch(text) else text
