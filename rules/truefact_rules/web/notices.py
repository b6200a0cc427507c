"""A text that a page shows and that may be a message, whether it came from HTML, Chrome or a trace."""

import re
from collections.abc import Iterable, Mapping, Sequence
from html import escape

from msgspec import Struct
from selectolax.lexbor import LexborHTMLParser, SelectolaxError

from truefact_rules.web.tones import Tone

Element = tuple[str, Mapping[str, str | None]]
"""A tag and its attributes."""

_DIGITS = re.compile(r"\d+")
_PLAIN_NAME = re.compile(r"[A-Za-z][A-Za-z_-]{0,39}")
_MAX_CLASSES = 3


class Notice(Struct, frozen=True, kw_only=True):
    parts: tuple[str, ...]
    """Its lines, such as a toast's title and its text."""
    tone: Tone | None = None
    """By its names, its attributes, or its own or its icon's colour."""
    is_boxed: bool = False
    """It is announced, or named as a message."""
    floats: bool = False
    element: str = ""
    node: int = 0
    frame: str = ""
    form: int | None = None
    """In HTML, the `mem_id` of the form around it."""

    @property
    def text(self) -> str:
        return " ".join(self.parts)

    @property
    def is_message(self) -> bool:
        return self.is_boxed or self.floats


class Look(Struct, frozen=True, kw_only=True):
    """A live page at one moment."""

    url: str = ""
    notices: tuple[Notice, ...] = ()
    lines: frozenset[str] = frozenset()
    """Every text, for telling how much of the page is new."""
    typed: frozenset[str] = frozenset()
    """What its fields hold, apart from passwords."""
    values: tuple[tuple[str, str], ...] = ()
    """The same, each with its field's name, apart from all that are sensitive."""
    fields: frozenset[int] = frozenset()
    invalid: frozenset[int] = frozenset()
    """The fields that are marked so."""
    sign_in: frozenset[str] = frozenset()
    """The fields' names, if all that it asks for is one password and at most two other things."""
    sensitive: tuple[tuple[str, str], ...] = ()
    """The name and value of each field that takes a password, a card number or the like."""
    is_excerpt: bool = False
    """The page is large, so only the parts that may hold a message were read."""


def standing_key(text: str) -> int:
    """The same for a standing banner whose count or date has moved on."""
    return hash(_DIGITS.sub("0", text))


def selector_of(element: Element) -> str:
    """Such as `div.toast.error`. A name with a digit may be some record's, and is left out."""
    tag, attributes = element
    own_id, role = attributes.get("id") or "", attributes.get("role") or ""
    if _PLAIN_NAME.fullmatch(own_id):
        return f"{tag}#{own_id}"
    classes = list(filter(_PLAIN_NAME.fullmatch, (attributes.get("class") or "").split()))
    announced = f"[role={role}]" if _PLAIN_NAME.fullmatch(role) else ""
    return ".".join([tag, *classes[:_MAX_CLASSES]]) + announced


def is_selected(lineage: Iterable[Element], selectors: Sequence[str]) -> bool:
    """Whether a selector matches an element or one around it. `lineage` begins with the element itself."""
    tree = LexborHTMLParser("".join(map(_start_tag, reversed(list(lineage)))))
    return any(tree.css_first(each) is not None for each in selectors)


def is_selector(text: str) -> bool:
    try:
        LexborHTMLParser("").css(text)
    except SelectolaxError:
        return False
    return bool(text.strip())


def _start_tag(element: Element) -> str:
    tag, attributes = element
    given = (f' {name}="{escape(value or "")}"' for name, value in attributes.items() if _is_plain(name))
    return f"<{tag if _is_plain(tag) else 'div'}{''.join(given)}>"


def _is_plain(name: str) -> bool:
    return re.fullmatch(r"[A-Za-z][\w:-]*", name) is not None
