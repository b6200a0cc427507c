"""What a rule wants of one value: to equal another, to contain one, or to match a pattern."""

import re
from collections.abc import Iterable
from decimal import Decimal
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from msgspec import Struct

from truefact_rules.base.patterns import user_pattern
from truefact_rules.base.text import plain_newlines
from truefact_rules.base.values import ABSENT, as_text, quoted, same

if TYPE_CHECKING:
    import regex

TESTS = ("equals", "contains", "matches")
MATCH_LIMIT_S = 0.1
_MAX_PATTERN = 1000
_NUMBER = re.compile(r"[+-]?(?:[0-9]{1,40}(?:\.[0-9]{0,40})?|\.[0-9]{1,40})")


class Wanted(Struct, frozen=True):
    """`test` is one of TESTS. Raises ValueError for what could prove nothing."""

    test: str
    value: Any

    def __post_init__(self) -> None:
        if self.test == "matches":
            if not isinstance(self.value, str) or len(self.value) > _MAX_PATTERN:
                raise ValueError(f"matches needs a pattern, as text of up to {_MAX_PATTERN:,} characters")
            compiled(self.value)
        elif self.test == "contains" and (self.value in ("", None) or isinstance(self.value, dict | list)):
            raise ValueError("contains needs one text or number")

    def holds(self, found: Any) -> bool | None:
        """None if a pattern ran out of time."""
        if found is ABSENT:
            return False
        if self.test == "equals":
            return alike(self.value, found)
        if isinstance(found, list) and self.test == "contains":
            return any(alike(self.value, item) for item in found)
        if self.test == "contains":
            return isinstance(found, str) and plain_newlines(as_text(self.value)) in plain_newlines(found)
        items = found if isinstance(found, list) else [found]
        texts = [plain_newlines(as_text(item)) for item in items if isinstance(item, str | int | float)]
        try:
            pattern = compiled(self.value)
            return any(pattern.search(text, timeout=MATCH_LIMIT_S / len(texts)) for text in texts)
        except TimeoutError:
            return None

    def __str__(self) -> str:
        opening = {"equals": "", "contains": "to contain ", "matches": "to match "}[self.test]
        return opening + quoted(self.value, 120)


def all_hold(outcomes: Iterable[bool | None]) -> bool | None:
    """None stands for what is not known."""
    seen = set(outcomes)
    return False if False in seen else None if None in seen else True


def alike(wanted: Any, found: Any) -> bool:
    """A form has only text, so "2" is 2 and "true" is true. Two texts must be the same text."""
    if isinstance(wanted, list):
        items = found if isinstance(found, list) else [found]  # A form cannot tell one value from a list.
        return len(wanted) == len(items) and all(map(alike, wanted, items))
    if isinstance(wanted, dict) and isinstance(found, dict):
        return wanted.keys() == found.keys() and all(alike(item, found[key]) for key, item in wanted.items())
    if isinstance(wanted, str) and isinstance(found, str):
        return plain_newlines(wanted) == plain_newlines(found)
    for text, other in ((wanted, found), (found, wanted)):
        if isinstance(text, str) and isinstance(other, bool):
            return text.lower() == as_text(other)
        if isinstance(text, str) and isinstance(other, int | float):
            return _NUMBER.fullmatch(text) is not None and Decimal(text) == Decimal(repr(other))
    return same(wanted, found)


@lru_cache(maxsize=256)
def compiled(pattern: str, flags: int = 0, subject: str = "matches") -> "regex.Pattern[str]":
    import regex

    if re.search(r"\{\d{5}", pattern):
        raise ValueError(f"{subject} repeats something more than 9,999 times")
    try:
        return user_pattern(regex.compile, pattern, flags)
    except ValueError as error:
        raise ValueError(f"{subject} is not a regular expression: {error}") from None
