"""Blanks in a stored URL: leaving them so that a chatty page's log stays small, and matching across them.

Redaction leaves blanks too. Each kind can stand only for certain text, so that most patterns plainly cannot
match it; one that could is undecidable.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import NamedTuple

from truefact_rules.base.patterns import pattern_spellings, url_spellings

REDACTED = "[redacted]"
OMITTED = "[omitted]"
_NUMBER, _ID, _VALUE, _QUERY = "[number]", "[id]", "[value]", "[query]"
_CUT = "…"
_IN_ONE_PIECE = re.compile(r"[^/?#&=]")
_HOLDS = {
    _NUMBER: re.compile(r"\d"),
    _ID: re.compile(r"[^/?#]"),
    _VALUE: re.compile(r"[^/&=]"),
    _QUERY: re.compile(r"[^/]"),
    OMITTED: re.compile(r"(?s)."),
    _CUT: re.compile(r"(?s)."),
}
_BLANK = re.compile(r"(\[(?:redacted|omitted|number|id|value|query)\]|\*+|…$)")
_PARTS = re.compile(r"([^/?]*//[^/?]*|)([^?]*)(.*)", re.DOTALL)
_ESCAPE_OR_DIGITS = re.compile(r"(%[0-9A-Fa-f]{2})|[0-9]+")
_TIMESTAMP = re.compile(r"[0-9]{10,}")
_MAX_TIMESTAMPS = 3
_PLAIN_METHODS = ("POST", "PUT", "PATCH", "DELETE", "GET", "WS")

MAX_PER_ROUTE, MAX_PER_HOST, MAX_IN_ALL = 20, 300, 3000

Redacts = Callable[[str], bool]
"""Whether redaction would change this text."""


class Address(NamedTuple):
    method: str
    url: str
    operation: str = ""


class Folder:
    """Keeps addresses as they are while there is room, and then gives ever vaguer ones that cover them."""

    def __init__(self) -> None:
        self._known: set[Address] = set()
        self._used: Counter[tuple[object, ...]] = Counter()

    def fold(self, address: Address) -> Address:
        if address in self._known:
            return address
        origin, path, query = _split(address.url)
        route = "/".join(_ID if _has_digit(each) else each for each in path.split("/"))
        urls = (
            address.url,
            origin + _ESCAPE_OR_DIGITS.sub(lambda found: found[1] or _NUMBER, path + query),
            origin + route + re.sub(r"(?<=[=/])[^&/=]+", _VALUE, query),
            origin + route + (query and "?" + (OMITTED if "/" in query else _QUERY)),
        )
        for level, url in enumerate(urls):
            rooms: dict[tuple[object, ...], int] = {
                (level, origin, route, address.operation): MAX_PER_ROUTE,
                (level, origin): MAX_PER_HOST,
                (level,): MAX_IN_ALL,
            }
            if not level and (timeless := _TIMESTAMP.sub("", query)) != query:
                rooms[level, origin, path, timeless, address.operation] = _MAX_TIMESTAMPS
            if self._admits(folded := address._replace(url=url), rooms):
                return folded
        method = address.method if address.method in _PLAIN_METHODS else OMITTED
        on_host = Address(method, f"{origin}/{OMITTED}", address.operation and OMITTED)
        return on_host if self._admits(on_host, {(): MAX_PER_HOST}) else on_host._replace(url=OMITTED)

    def _admits(self, address: Address, rooms: dict[tuple[object, ...], int]) -> bool:
        if address not in self._known and all(self._used[room] < size for room, size in rooms.items()):
            self._known.add(address)
            self._used.update(rooms.keys())
        return address in self._known


def has_blanks(stored: str) -> bool:
    return _BLANK.search(stored) is not None


def filled_in(stored: str, filling: str = "0") -> str:
    """With a digit for each blank, so that what stands around them can be judged."""
    return _BLANK.sub(filling, stored)


def is_folded_url(stored: str) -> bool:
    return any(blank in stored for blank in (OMITTED, _NUMBER, _ID, _VALUE, _QUERY))


def could_match(pattern: str, stored: str, redacts: Redacts) -> bool:
    """Whether the pattern covers some URL that would have been stored as this one, which has blanks."""
    return has_blanks(stored) and _could_match(pattern, stored, redacts)


@lru_cache(maxsize=4096)
def _could_match(pattern: str, stored: str, redacts: Redacts) -> bool:
    return any(
        _overlaps(re.sub(r"\*+", "*", each), text, redacts)
        for each in pattern_spellings(pattern)
        for text in url_spellings(stored, pattern)
    )


def _overlaps(pattern: str, text: str, redacts: Redacts) -> bool:
    """Bit n of `reached` says that the text so far can take the pattern to its place n."""
    places = _places(pattern)
    stars = places.get("*", 0)
    reached, before = 1 | (1 & stars) << 1, ""
    for index, piece in enumerate(_BLANK.split(text)):
        if index % 2:
            starts = (place for place in range(len(pattern) + 1) if reached >> place & 1)
            ends = {end for start in starts for end in _ends(pattern, start, piece, before, redacts)}
            reached = sum(1 << end for end in ends)
            reached |= (reached & stars) << 1
        else:
            for character in piece:
                reached = (reached & places.get(character, 0)) << 1 | reached & stars
                reached |= (reached & stars) << 1
        before += piece
    return bool(reached >> len(pattern))


def _ends(pattern: str, start: int, blank: str, before: str, redacts: Redacts) -> Iterator[int]:
    """The places to which the text under a blank could take the pattern."""
    holds = _HOLDS.get(blank, _IN_ONE_PIECE)
    spelt, is_open = "", False
    for place in range(start, len(pattern) + 1):
        character = pattern[place : place + 1]
        is_open = is_open or character == "*"
        if is_open or _could_be(blank, spelt, before, redacts):
            yield place
        if character != "*":
            spelt += character
            fits = holds.match(character) or (blank != _NUMBER and _is_in_a_value(pattern, start, place))
            if not fits or (blank[0] == "*" and len(spelt) > len(blank)):
                return


def _is_in_a_value(pattern: str, start: int, place: int) -> bool:
    """Whether this is an `=` within a value that begins at `start`. In `*state=closed` it ends a name."""
    if not pattern.startswith("=", place):
        return False
    is_padding = pattern[place:].lstrip("=")[:1] in ("", "&", "/")
    return is_padding or "*" not in pattern[max(0, start - 1) : place]


def _could_be(blank: str, text: str, before: str, redacts: Redacts) -> bool:
    """For a blank whose whole text the pattern spells out."""
    if blank == REDACTED:
        # A query's value may have gone for the sake of another of its parts.
        return bool(text) and ("?" in before or redacts(before + text))
    return _has_digit(text) if blank in (_ID, _NUMBER) else True


@lru_cache(maxsize=1024)
def _places(pattern: str) -> dict[str, int]:
    return {each: sum(1 << at for at, other in enumerate(pattern) if other == each) for each in set(pattern)}


def _split(url: str) -> tuple[str, ...]:
    parts = _PARTS.match(url)
    assert parts is not None
    return parts.groups()


def _has_digit(text: str) -> bool:
    return any(not found[1] for found in _ESCAPE_OR_DIGITS.finditer(text))
