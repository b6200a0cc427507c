"""Visible messages of error, warning or success, found by class, id and role. Words play no part."""

import re
from collections.abc import Iterator
from enum import Enum
from itertools import islice

from msgspec import Struct
from msgspec.structs import replace
from selectolax.lexbor import LexborHTMLParser, LexborNode

from truefact_rules.markup import Visibility, ancestors

MAX_MARKS = 200
_MAX_MESSAGE = 600


class Tone(Enum):
    ERROR = "error"
    WARNING = "warning"
    SUCCESS = "success"
    ALERT = "announced, with no tone"


class Mark(Struct, frozen=True):
    tone: Tone
    text: str
    is_message: bool
    """It is built as a message to the user, not as a coloured value, row or panel."""
    form: int | None = None
    """The `mem_id` of the form around it."""
    in_listing: bool = False
    is_named_error: bool = False
    """A piece of text whose class says error outright, where "danger" may be only its colour."""
    in_shut_form: bool = False
    """Its form is hidden. Pages reopen a dialog by script when its form comes back with errors."""

    @property
    def key(self) -> int:
        """The same for a standing banner whose count or date has moved on."""
        return hash((self.tone.value, _DIGITS.sub("0", self.text)))


_TONES = {
    **dict.fromkeys(
        "error errors err danger invalid negative failure failed fail destructive conflict".split(),
        Tone.ERROR,
    ),
    **dict.fromkeys("warning warnings warn".split(), Tone.WARNING),
    **dict.fromkeys("success successful succeeded positive ok saved".split(), Tone.SUCCESS),
}
_COLOURS = {"red": Tone.ERROR, "rose": Tone.ERROR, "green": Tone.SUCCESS, "emerald": Tone.SUCCESS}
_CARRIERS = frozenset(
    "alert alerts flash flashes message messages msg notice notices notification toast snackbar banner "
    "callout feedback note list summary box validation explanation help hint field form login".split()
)
_DECORATIONS = frozenset(
    "btn button badge pill tag chip icon fa progress bar link zone dot no not without category post".split()
)
_COMPOUND = re.compile(r"(error|warning|success)(?=list|note|msg|message|box|text)|(message|flash)(?=list)")
_HINT = re.compile(
    r"err|danger|invalid|negative|fail|destructive|conflict|warn|succe|positive|ok|saved|alert"
    r"|notice|red|rose|green|emerald|status",
    re.IGNORECASE,
)
_WORDS = re.compile(r"[a-z]+|[A-Z][a-z]+|[A-Z]+")
_DIGITS = re.compile(r"\d+")
_LETTER = re.compile(r"[^\W\d_]")
_NOT_MESSAGES = frozenset(
    "a button input select textarea option svg i img form html body table progress".split()
)
_QUOTING = frozenset("a button pre code nav svg blockquote".split())
_ANNOUNCED = ("alert", "alertdialog")
_CONTROLS = "form, button[type=submit], input[type=submit], table, .btn"


def find_marks(document: LexborHTMLParser, visibility: Visibility) -> list[Mark]:
    return list(islice(_marks(document, visibility), MAX_MARKS))


def _marks(document: LexborHTMLParser, visibility: Visibility) -> Iterator[Mark]:
    examined = 0
    seen: set[int] = set()
    opened = visibility.revealing(document.css("form"))
    for node in document.css("[class], [id], [role], [aria-invalid]"):
        attributes = node.attributes
        names = f"{attributes.get('class')} {attributes.get('id')} {attributes.get('role')}"
        invalid_field = attributes.get("aria-invalid") == "true"
        if node.mem_id in seen or not (invalid_field or _HINT.search(names)):
            continue
        seen.add(node.mem_id)
        if (examined := examined + 1) > 10 * MAX_MARKS:
            return
        if not opened.is_hidden(node) and (mark := _mark(node, opened, invalid_field)):
            yield replace(mark, in_shut_form=visibility.is_hidden(node))


def _mark(node: LexborNode, visibility: Visibility, invalid_field: bool) -> Mark | None:
    around = list(ancestors(node))
    form = next((parent.mem_id for parent in around if parent.tag == "form"), None)
    classes = _class_words(node)
    if node.tag in ("input", "select", "textarea"):
        flagged = invalid_field or any(_tone(words) is Tone.ERROR for words in classes)
        name = node.attributes.get("name")
        return Mark(Tone.ERROR, f"the field {name} is marked invalid", False, form) if flagged else None
    words = {word for each in classes for word in each}
    if node.tag in _NOT_MESSAGES or any(parent.tag in _QUOTING for parent in around):
        return None
    if {"btn", "button", "badge", "label"} & words and not _CARRIERS & words:
        return None
    role = node.attributes.get("role")
    parent_words = {word for each in _class_words(around[0]) for word in each} if around else set()
    carried = role in (*_ANNOUNCED, "status") or not _CARRIERS.isdisjoint(words | parent_words)
    tone = next(filter(None, map(_tone, classes)), None) or _implied_tone(words, role, carried, form)
    text = visibility.text(node, _MAX_MESSAGE) if tone else ""
    if not tone or not _LETTER.search(text) or _is_dormant_feedback(node, classes):
        return None
    in_listing = any(each.tag in ("tr", "article") for each in (node, *around))
    bare = any(len(each) == 1 and each[0] in ("error", "errors", "success", "warning") for each in classes)
    is_panel = node.tag in ("tr", "h1", "h2", "h3", "h4", "h5", "h6") or len(text) > _MAX_MESSAGE
    is_panel = is_panel or node.css_first(_CONTROLS) is not None
    is_message = role in _ANNOUNCED or (not is_panel and (carried or (bare and not in_listing)))
    is_named = not (is_panel or in_listing) and not words.isdisjoint(("error", "errors"))
    return Mark(tone, text[:_MAX_MESSAGE], is_message, form, in_listing, is_named)


def _class_words(node: LexborNode) -> list[list[str]]:
    """Each class as its words. An id counts only when it is all message vocabulary: most are slugs."""
    attributes = node.attributes
    # A class with a colon or bracket applies only in some state, such as invalid:border-red-500.
    names = [name for name in (attributes.get("class") or "").split()[:40] if not {":", "["} & set(name)]
    classes = [_words(name) for name in names]
    id_words = _words(attributes.get("id") or "")
    if node.tag not in ("section", "h1", "h2", "h3", "h4") and all(
        word in _TONES or word in _CARRIERS for word in id_words
    ):
        classes.append(id_words)
    return classes


def _words(name: str) -> list[str]:
    return [word.lower() for word in _WORDS.findall(_COMPOUND.sub(r"\g<0>-", name[:100]))]


def _tone(words: list[str]) -> Tone | None:
    if not _DECORATIONS.isdisjoint(words):
        return None
    return next((_TONES[word] for word in words if word in _TONES), None)


def _implied_tone(words: set[str], role: str | None, carried: bool, form: int | None) -> Tone | None:
    """From utility colours, and from the notice/alert pair that many frameworks flash."""
    if (carried or form) and (
        colour := next((_COLOURS[word] for word in sorted(words) if word in _COLOURS), None)
    ):
        return colour
    if {"info", "primary", "secondary"} & words:
        return None
    if role in _ANNOUNCED or {"flash", "alert"} <= words:
        return Tone.ALERT
    return None


def _is_dormant_feedback(node: LexborNode, classes: list[list[str]]) -> bool:
    """Bootstrap ships its field messages in the page, and shows one only beside an invalid field."""
    if ["invalid", "feedback"] not in classes or ["d", "block"] in classes or node.parent is None:
        return False
    return node.parent.css_first(".is-invalid, [aria-invalid=true]") is None and (
        node.parent.css_first("[required]") is not None
    )
