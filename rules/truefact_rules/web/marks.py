"""The visible elements of HTML that a class, id, role or colour marks as a message, error or success."""

import re
from collections.abc import Iterator, Sequence

from selectolax.lexbor import LexborHTMLParser, LexborNode

from truefact_rules.web import tones
from truefact_rules.web.markup import Visibility, ancestors, is_in_data_row
from truefact_rules.web.notices import Element, Notice, is_selected, selector_of
from truefact_rules.web.tones import ANNOUNCED, CARRIERS, Tone, names_of, words_in

_MAX_MESSAGE = 600
_LETTER = re.compile(r"[^\W\d_]")
_FIELDS = "input", "select", "textarea"
_NOT_MESSAGES = frozenset("a button option svg i img form html body table tr progress legend".split())
_QUOTING = frozenset("a button pre code nav svg blockquote".split())
_CANDIDATES = "[class], [id], [role], [aria-invalid], [style], [color], [variant], [severity], [type]"
_CONTROLS = "form, input:not([type=hidden]), select, textarea, button[type=submit], table"


def find_marks(
    document: LexborHTMLParser, visibility: Visibility, ignored: Sequence[str]
) -> Iterator[Notice]:
    # Pages reopen a dialog by script when its form comes back with errors.
    opened = visibility.revealing(document.css("form"))
    seen: set[int] = set()
    for node in document.css(_CANDIDATES):
        given = node.attributes
        hints = " ".join(filter(None, map(given.get, ("class", "id", "role", *tones.TONE_ATTRIBUTES))))
        is_hinted = given.get("aria-invalid") == "true" or tones.HINT.search(hints)
        if node.mem_id in seen or not (is_hinted or tones.is_painted_red(given)):
            continue
        seen.add(node.mem_id)
        mark = None if opened.is_hidden(node) or _is_dormant_feedback(node) else _mark(node, opened)
        if mark and not (ignored and is_selected(map(_element, (node, *ancestors(node))), ignored)):
            yield mark


def _mark(node: LexborNode, visibility: Visibility) -> Notice | None:
    around, given = list(ancestors(node)), node.attributes
    form = next((parent.mem_id for parent in around if parent.tag == "form"), None)
    names, element = names_of(*_element(node)), selector_of(_element(node))
    tone = tones.named_tone(names)
    if node.tag in _FIELDS:
        text = f"the field {given.get('name')} is marked invalid"
        is_invalid = given.get("aria-invalid") == "true" or tone is Tone.ERROR
        return Notice(parts=(text,), tone=Tone.ERROR, element=element, form=form) if is_invalid else None
    words = words_in(names)
    if node.tag in _NOT_MESSAGES or any(parent.tag in _QUOTING for parent in around):
        return None
    if {"btn", "button", "badge", "label"} & words and not CARRIERS & words:
        return None
    is_announced = given.get("role") in (*ANNOUNCED, "status")
    parent_words = words_in(names_of(*_element(around[0]))) if around else set()
    is_carried = is_announced or not CARRIERS.isdisjoint(words | parent_words)
    tone = tone or (tones.coloured_tone(names) if is_carried or form else None)
    tone = tone or (Tone.ERROR if tones.is_painted_red(given) else None)
    if [name for name in names if "alert" in name] == [["alert"]] and words.isdisjoint(("info", "notice")):
        tone = tone or Tone.WARNING  # Rails' flash has `notice` for success, and `alert` for the rest.
    is_bare = any(name in (["error"], ["errors"], ["success"], ["warning"]) for name in names)
    is_boxed = is_announced or (is_carried or is_bare if tone else tones.names_a_message(names))
    # What holds fields is their wrapper, and a mark in a list's entry is that entry's state.
    is_entry = not form and not (tone and is_carried) and is_in_data_row(node)
    if not (tone or is_boxed) or is_entry or (not is_announced and node.css_first(_CONTROLS)):
        return None
    text = visibility.text(node, _MAX_MESSAGE)
    if not _LETTER.search(text) or (len(text) > _MAX_MESSAGE and not is_announced):
        return None
    return Notice(parts=(text[:_MAX_MESSAGE],), tone=tone, is_boxed=is_boxed, element=element, form=form)


def _is_dormant_feedback(node: LexborNode) -> bool:
    """Bootstrap ships its field messages in the page, and shows one only after an invalid field."""
    classes = (node.attributes.get("class") or "").split()
    if "invalid-feedback" not in classes or "d-block" in classes:
        return False
    field = node.prev
    while field is not None and field.tag not in _FIELDS:
        field = field.prev
    given = field.attributes if field is not None else {}
    return "required" in given and "is-invalid" not in (given.get("class") or "")


def _element(node: LexborNode) -> Element:
    return node.tag or "", node.attributes
