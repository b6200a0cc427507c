"""What a request asked for, and whether an object in its reply is a saved thing. Keys are folded."""

import re
from functools import cached_property
from itertools import islice
from typing import Any

from msgspec import Struct

from truefact_rules.base.payload import fold
from truefact_rules.base.vocabulary import words
from truefact_rules.web.http import Request
from truefact_rules.web.names import last_name_in, words_of

_MAX_SENT_VALUES = 5000
_MAX_REPEATED_VALUES = 50
ACTION_KEYS = ("action", "_action", "do", "op", "cmd", "call", "command", "intent", "submit", "commit")
"""Fields whose value names what to do."""
_IDENTITY = words("replies", "identity")
_TIMESTAMPS = words("replies", "timestamps")
_ENVELOPE = frozenset[str]().union(
    *(words("replies", each) for each in ("success-flags", "error-fields", "codes", "states")),
    *(words("replies", each) for each in ("messages", "wrappers", "filler")),
)


def has_identity(named: dict[str, Any]) -> bool:
    return any(type(named.get(key)) in (str, int) and named[key] not in ("", 0) for key in _IDENTITY)


def is_saved_thing(named: dict[str, Any]) -> bool:
    return any(named.get(key) for key in _TIMESTAMPS) or (has_identity(named) and bool(own_keys(named)))


def own_keys(named: dict[str, Any]) -> set[str]:
    """The keys that no envelope would have."""
    return named.keys() - _ENVELOPE - _IDENTITY


class Asked(Struct, frozen=True, dict=True):
    """What a request said: its JSON value or fields, and its operation. Taken apart only when needed."""

    sent: object
    name: str = ""
    path: str = ""
    method: str = "POST"

    @cached_property
    def _pairs(self) -> set[tuple[str, str]]:
        return _flatten(self.sent)

    @cached_property
    def keys(self) -> set[str]:
        return {key for key, _ in self._pairs}

    @cached_property
    def _values(self) -> set[str]:
        return {text for _, text in self._pairs}

    @cached_property
    def texts(self) -> list[str]:
        """What a message might repeat: its values, and names such as `sold_out` as they are spoken."""
        longest = sorted(self._values, key=lambda text: (-len(text), text))[:_MAX_REPEATED_VALUES]
        names = (words_of(text) for text in (self.name, *longest) if len(text) < 40 and " " not in text)
        return longest + [" ".join(name) for name in names if len(name) > 1]

    @cached_property
    def verbs(self) -> list[str]:
        """Words that may say what to do, as in /jobs/7/fail or {"action": "reject"}."""
        named = (text for key, text in self._pairs if key in (*ACTION_KEYS, "decision", "event"))
        return [*words_of(self.name), *islice(named, 20)]

    def orders(self, word: str) -> bool:
        """Whether `word` is what one of its verbs leads to, as "locked" is for /files/7/lock."""
        stem = "den" if word == "denied" else re.sub(r"(?<=([lpgnt]))\1ed$|ed$", "", word)
        return word.endswith("ed") and len(stem) > 2 and any(verb.startswith(stem) for verb in self.verbs)

    def is_echoed_as_done(self, text: str) -> bool:
        """Whether a message names what was asked for, as "Order cancelled" does for /orders/7/cancel."""
        said = re.findall(r"[a-z']+", text.lower())[:12]
        is_denied = any(word in ("not", "no", "never", "already", "be") or "n't" in word for word in said)
        return not is_denied and any(
            self.orders(word) or (word.endswith("ed") and self.mentions(word)) for word in said
        )

    def mentions(self, value: str | bool) -> bool:
        return _spelling(value) in self._values

    def is_repeated_by(self, key: str, value: object) -> bool:
        if key not in self.keys and not isinstance(value, dict | list):
            return False
        returned = _flatten({key: value}, _MAX_REPEATED_VALUES)
        return any(text for _, text in returned) and returned <= self._pairs


def asked_by(request: Request) -> Asked:
    return Asked(request.form or request.json, last_name_in(request.path), request.path, request.method)


def _flatten(value: object, limit: int = _MAX_SENT_VALUES) -> set[tuple[str, str]]:
    """Each key with its scalar values, at any depth."""
    pairs: set[tuple[str, str]] = set()
    pending: list[tuple[str, object]] = [("", value)]
    for key, item in pending:
        room = max(limit - len(pending), 0)
        if isinstance(item, dict):
            # A form spells a nested field as build[status].
            named = islice(item.items(), room)
            pending += [(fold(name.rstrip("]").rpartition("[")[2]), inner) for name, inner in named]
        elif isinstance(item, list):
            pending += [(key, inner) for inner in item[:room]]
        else:
            pairs.add((key, _spelling(item)))
    return pairs


def _spelling(value: object) -> str:
    """As a form would send it."""
    if isinstance(value, str):
        return value[:200].lower()
    return "" if value is None else str(value).lower()
