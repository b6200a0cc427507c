"""The words of an operation's or a path's name, and whether they suggest a read or a write."""

import re
from collections.abc import Iterable

from truefact_rules.base.vocabulary import words

MAX_NAME_LENGTH = 120
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_SCOPE = re.compile(r"[./:]")
_ID_SEGMENT = re.compile(r"\d+|v\d[\w.]*|(?=.*\d)[\w~.%=:-]{12,}|[0-9a-f]{6,}(?<=\d)", re.IGNORECASE)
_EXTENSION = re.compile(r"\.(?:json|php|as[hmp]x|asp|do|action|jsp|cgi|html?|js|xml)$", re.IGNORECASE)
_WRITES = words("names", "writing-verbs")
_READS_WHEN_FIRST = words("names", "reading-verbs")
_READS_WHEN_LAST = words("names", "reading-endings")


def vocabulary(listed: str) -> frozenset[str]:
    return frozenset(listed.split())


def words_of(name: str) -> list[str]:
    return [word.lower() for word in _WORD.findall(name[-MAX_NAME_LENGTH:])]


def is_id(segment: str) -> bool:
    return _ID_SEGMENT.fullmatch(segment) is not None


def last_name_in(path: str) -> str:
    """The last segment that is no id, without its extension: `publish` for /posts/publish.php/7."""
    segment = next((each for each in reversed(path[-400:].split("/")) if each and not is_id(each)), "")
    return _EXTENSION.sub("", segment)


def has_writing_verb(name: str) -> bool:
    return not _WRITES.isdisjoint(words_of(name))


def is_named_as_read(name: str) -> bool:
    """It has a reading verb and no writing one: getOrCreateCart is a write."""
    phrase = words_of(_SCOPE.split(name[-MAX_NAME_LENGTH:])[-1])
    if not phrase:
        return False
    if phrase[0] in ("get", "fetch", "find", "is", "has"):  # These are never nouns, so what follows is one.
        return {"and", "or", "new"}.isdisjoint(phrase)
    reads = phrase[0] in _READS_WHEN_FIRST or phrase[-1] in _READS_WHEN_LAST or phrase[1:2] == ["get"]
    reads = reads or (phrase[-1].endswith("search") and phrase[-1] != "research")
    return reads and _WRITES.isdisjoint(phrase)


def operation_name(names: Iterable[str]) -> str | None:
    """One bounded name for the calls of a batch."""
    return ",".join(dict.fromkeys(filter(None, names)))[:MAX_NAME_LENGTH] or None
