"""Visible messages of error, warning or success, found by class, id, role and colour. Words play no part."""

import re
from collections.abc import Iterator

from msgspec import Struct
from msgspec.structs import replace
from selectolax.lexbor import LexborHTMLParser, LexborNode

from truefact_rules.web import tones
from truefact_rules.web.markup import Visibility, ancestors
from truefact_rules.web.tones import ANNOUNCED, CARRIERS, Tone, names_of, words_in

MAX_MARKS = 200
_MAX_MESSAGE = 600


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
    is_only_red: bool = False
    """Nothing but inline colour marks it, and old pages print every message in red."""
    is_scripted: bool = False
    """A script shows it as the page loads."""

    @property
    def key(self) -> int:
        """The same for a standing banner whose count or date has moved on."""
        return hash((self.tone.value, _DIGITS.sub("0", self.text)))


_DIGITS = re.compile(r"\d+")
_LETTER = re.compile(r"[^\W\d_]")
_NOT_MESSAGES = frozenset(
    "a button input select textarea option svg i img form html body table progress".split()
)
_QUOTING = frozenset("a button pre code nav svg blockquote".split())
_CANDIDATES = "[class], [id], [role], [aria-invalid], [style], [color], [variant], [severity], [type]"
_CONTROLS = "form, button[type=submit], input[type=submit], table, .btn"


def find_marks(document: LexborHTMLParser, visibility: Visibility) -> list[Mark]:
    """All of them, since the one that is new may come last. Those that differ only in digits count once."""
    return list(
        {(mark.key, mark.form, mark.is_message): mark for mark in _marks(document, visibility)}.values()
    )


def _marks(document: LexborHTMLParser, visibility: Visibility) -> Iterator[Mark]:
    seen: set[int] = set()
    dormant_in: dict[int, bool] = {}
    opened = visibility.revealing(document.css("form"))
    for node in document.css(_CANDIDATES):
        attributes = node.attributes
        keys = ("class", "id", "role", *tones.TONE_ATTRIBUTES)
        hints = " ".join(filter(None, map(attributes.get, keys)))
        invalid_field = attributes.get("aria-invalid") == "true"
        if node.mem_id in seen or not (
            invalid_field or tones.HINT.search(hints) or tones.is_painted_red(node)
        ):
            continue
        seen.add(node.mem_id)
        if _is_dormant_feedback(node, dormant_in) or opened.is_hidden(node):
            continue
        if mark := _mark(node, opened, invalid_field):
            yield replace(mark, in_shut_form=visibility.is_hidden(node))


def _mark(node: LexborNode, visibility: Visibility, invalid_field: bool) -> Mark | None:
    around = list(ancestors(node))
    form = next((parent.mem_id for parent in around if parent.tag == "form"), None)
    classes = names_of(node)
    if node.tag in ("input", "select", "textarea"):
        flagged = invalid_field or any(tones.named_tone([name]) is Tone.ERROR for name in classes)
        name = node.attributes.get("name")
        return Mark(Tone.ERROR, f"the field {name} is marked invalid", False, form) if flagged else None
    words = words_in(classes)
    if node.tag in _NOT_MESSAGES or any(parent.tag in _QUOTING for parent in around):
        return None
    if {"btn", "button", "badge", "label"} & words and not CARRIERS & words:
        return None
    role = node.attributes.get("role")
    parent_words = words_in(names_of(around[0])) if around else set()
    carried = role in (*ANNOUNCED, "status") or not CARRIERS.isdisjoint(words | parent_words)
    tone = tones.named_tone(classes) or tones.implied_tone(classes, role, colour_tells=bool(carried or form))
    is_only_red = tone is None and tones.is_painted_red(node)
    tone = Tone.ERROR if is_only_red else tone
    text = visibility.text(node, _MAX_MESSAGE) if tone else ""
    if not tone or not _LETTER.search(text):
        return None
    in_listing = any(each.tag in ("tr", "article") for each in (node, *around))
    bare = any(len(each) == 1 and each[0] in ("error", "errors", "success", "warning") for each in classes)
    is_panel = node.tag in ("tr", "h1", "h2", "h3", "h4", "h5", "h6") or len(text) > _MAX_MESSAGE
    is_panel = is_panel or node.css_first(_CONTROLS) is not None
    is_message = role in ANNOUNCED or (not is_panel and (carried or (bare and not in_listing)))
    is_named = not (is_panel or in_listing) and not words.isdisjoint(("error", "errors"))
    return Mark(tone, text[:_MAX_MESSAGE], is_message, form, in_listing, is_named, is_only_red=is_only_red)


def _is_dormant_feedback(node: LexborNode, known: dict[int, bool]) -> bool:
    """Bootstrap ships its field messages in the page, and shows one only beside an invalid field."""
    classes, parent = (node.attributes.get("class") or "").split(), node.parent
    if "invalid-feedback" not in classes or "d-block" in classes or parent is None:
        return False
    if parent.mem_id not in known:  # Thousands of them may share one parent.
        is_valid = parent.css_first(".is-invalid, [aria-invalid=true]") is None
        known[parent.mem_id] = is_valid and parent.css_first("[required]") is not None
    return known[parent.mem_id]
