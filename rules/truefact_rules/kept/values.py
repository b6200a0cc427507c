"""One value as it was sent, against the same value as it came back.

Servers trim, lower-case, slugify, escape, split lines, hash, round and convert. So texts are compared by
their letters and digits alone, and a difference counts only when it is of a kind that tidying does not make.
"""

import html
import re
from contextlib import suppress
from datetime import date
from enum import Enum

from truefact_rules.base.spelling import plain

_TAG = re.compile(r"<[^<>]*>")
_NOT_ALPHANUMERIC = re.compile(r"[\W_]+")
_DECIMAL_COMMA = re.compile(r"(\d+),(\d{1,2})")
_HASH = re.compile(r"[\w$./+=-]{20,}")
SWITCHES = frozenset(("true", "false"))
_SHORTEST_DISTINCT = 6
_LONGEST = 20_000


class Comparison(Enum):
    SAME = "came back as it was entered"
    OLD = "came back with its old value"
    CUT = "came back cut short"
    EMPTY = "came back empty"
    OTHER = "came back with another value"
    FLIPPED = "came back switched the other way"
    MOVED = "came back a day off"
    RESIZED = "came back a hundred or ten times as large"


def essence(text: str) -> str:
    """Its letters and digits, without case, accents or markup."""
    return essence_of_lines([_TAG.sub("", html.unescape(text[:_LONGEST]))])


def essence_of_lines(lines: list[str]) -> str:
    return _NOT_ALPHANUMERIC.sub(
        "", "".join(each if each.isascii() else plain(each) for each in lines).casefold()
    )


def text_of_value(value: object) -> str | None:
    """As a form would send it. None for a list, an object or null."""
    if isinstance(value, bool):
        return str(value).lower()
    return str(value) if isinstance(value, str | int | float) else None


def is_text(value: str) -> bool:
    return sum(map(str.isalpha, value[:200])) > 2


def is_distinct(value: str) -> bool:
    """Unlikely to stand on a page by chance."""
    return is_text(value) and len(essence(value)) >= _SHORTEST_DISTINCT


def compare(sent: str, got: str, old: str | None) -> Comparison | None:
    """None when the difference may be the server's tidying. `old` is what the field held before, if known."""
    if sent != got and not SWITCHES.isdisjoint((sent, got)):  # It may be stored as 0, "" or null.
        return Comparison.FLIPPED if {sent, got} == SWITCHES else None
    new, back = essence(sent), essence(got)
    if not is_text(sent) and sent:
        return _compare_figures(sent.strip(), got.strip(), old)
    if new == back or (new and new in back and back != essence(old or "")):
        return Comparison.SAME
    if back and old is not None and back == essence(old):
        return Comparison.OLD
    if not new or _HASH.fullmatch(got):
        return None
    if not back:
        return Comparison.EMPTY
    is_rearranged = all(essence(word) in new for word in _NOT_ALPHANUMERIC.split(got[:200]))
    return Comparison.CUT if is_cut(sent, got) else None if back in new or is_rearranged else Comparison.OTHER


def is_cut(sent: str, got: str) -> bool:
    """Not an excerpt that says so, and not the first of several lines or list items."""
    new, back = essence(sent), essence(got)
    if not back or back == new or not new.startswith(back) or got.rstrip().endswith(("…", "...")):
        return False
    return back != essence(re.split(r"[\n,;<]", sent.strip(), maxsplit=1)[0])


def _compare_figures(sent: str, got: str, old: str | None) -> Comparison | None:
    if sent == got:
        return Comparison.SAME
    with suppress(ValueError):
        days = abs(date.fromisoformat(sent) - date.fromisoformat(got)).days
        return Comparison.MOVED if days == 1 else _old(got, old)
    with suppress(ValueError):
        if (parts := _DECIMAL_COMMA.fullmatch(sent)) and float(got) == int(parts[1] + parts[2]) != 0:
            return Comparison.RESIZED
        # Rounding may bring a small change back to the old value.
        return None if abs(float(sent.replace(",", ".")) - float(got)) < 1 else _old(got, old)
    return None


def _old(got: str, old: str | None) -> Comparison | None:
    return Comparison.OLD if got and got == old else None
