"""Patterns as users write them: for URLs in rules and assertions, and regular expressions.

A pattern and a URL are compared as a person reads them, so escapes, punycode and a default port make no
difference. An escaped `/`, `?` or `#` stays apart from a plain one: a URL quoted in a query is not a path.
"""

import re
import unicodedata
from collections.abc import Callable
from fnmatch import translate
from functools import lru_cache
from typing import TypeVar
from urllib.parse import unquote

Compiled = TypeVar("Compiled")

_URL = re.compile(r"(?P<origin>[a-zA-Z][\w+.-]*://[^/?#]*)?(?P<path>[^?#]*)(?P<query>\?[^#]*)?")
_AUTHORITY = re.compile(r"^[\w*+.-]+://[^/?#*]*(?:\*\.[^/?#*]*)?")
_PUNYCODE = re.compile(r"\bxn--([a-z0-9-]{1,59})")
_KEPT_IN_PATH = re.compile(r"(%(?:2F|3F|23|2A))", re.IGNORECASE)
_KEPT_IN_QUERY = re.compile(r"(%(?:2F|3F|23|2A|26|3D))", re.IGNORECASE)
_DEFAULT_PORTS = {"http": ":80", "ws": ":80", "https": ":443", "wss": ":443"}
_NAMES_A_PORT = re.compile(r":(?:80|443|\*)")


def user_pattern(compile_with: Callable[[str, int], Compiled], source: str, flags: int = 0) -> Compiled:
    """Raises ValueError, whichever of their many exceptions `re` and `regex` refuse it with."""
    try:
        return compile_with(source, flags)
    except Exception as error:
        raise ValueError(str(error)) from None


def url_matches(pattern: str, url: str) -> bool:
    """Whether the pattern covers the whole URL or its path, with or without the query. `*` is any text."""
    texts = url_spellings(url, pattern)
    return any(_compiled(each).match(text) for each in pattern_spellings(pattern) for text in texts)


def text_matches(pattern: str, text: str) -> bool:
    return bool(text) and _compiled(pattern).match(text) is not None


@lru_cache(maxsize=1024)
def pattern_spellings(pattern: str) -> tuple[str, ...]:
    plain = _readable(_AUTHORITY.sub(lambda found: found[0].lower(), pattern), _KEPT_IN_QUERY)
    name, equals, value = plain.partition("=")
    return tuple(dict.fromkeys((pattern, plain, name + equals + value.replace("/", "%2F"))))


def url_spellings(url: str, pattern: str) -> tuple[str, ...]:
    """Each text that the pattern may cover. A default port is spelt out only for one that names a port."""
    return _url_spellings(url, _NAMES_A_PORT.search(pattern) is not None)


@lru_cache(maxsize=256)
def _url_spellings(url: str, with_port: bool) -> tuple[str, ...]:
    parts = _URL.match(url)
    assert parts is not None
    origin, path, query = parts.groups("")
    texts = [url, origin + path, path or "/", path + query]
    port = _DEFAULT_PORTS.get(origin.partition(":")[0].lower(), "")
    bare = origin.lower().removesuffix(port)
    origins = ["", bare, _readable(bare, _KEPT_IN_PATH)]
    if with_port and not re.search(r":\d+$", bare):
        origins += [each + port for each in origins[1:]]
    path = _readable(path, _KEPT_IN_PATH) or "/"
    queries = ("", _readable(query, _KEPT_IN_QUERY), _readable(query.replace("+", " "), _KEPT_IN_QUERY))
    return tuple(dict.fromkeys(texts + [start + path + end for start in origins for end in queries]))


def _readable(text: str, kept: re.Pattern[str]) -> str:
    if "%" in text:
        pieces = enumerate(kept.split(text))
        text = "".join(each.upper() if index % 2 else unquote(each) for index, each in pieces)
    return unicodedata.normalize("NFC", _PUNYCODE.sub(_unicode_label, text))


def _unicode_label(found: re.Match[str]) -> str:
    try:
        return found[1].encode().decode("punycode")
    except UnicodeError:
        return found[0]


@lru_cache(maxsize=1024)
def _compiled(pattern: str) -> re.Pattern[str]:
    # fnmatch's translation cannot backtrack badly. Its other wildcards are ordinary characters in a URL.
    return re.compile(translate(re.sub(r"[\[?]", r"[\g<0>]", pattern)))
