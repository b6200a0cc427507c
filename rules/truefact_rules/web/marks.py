"""The visible elements of HTML that a class, id, role or colour marks as a message, error or success."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache

from msgspec import Struct
from selectolax.lexbor import LexborHTMLParser, LexborNode

from truefact_rules.web import tones
from truefact_rules.web.markup import Visibility, ancestors, is_in_data_row
from truefact_rules.web.notices import Element, Notice, is_selected, selector_of
from truefact_rules.web.tones import ANNOUNCED, CARRIERS, Tone, names_of, words_in

_MAX_MESSAGE = 600
_LETTER = re.compile(r"[^\W\d_]")
_FIELDS = "input", "select", "textarea"
_NOT_MESSAGES = frozenset("a button option svg i img form html body table tr progress legend".split())
_CANDIDATES = ":is([class], [id], [role], [aria-invalid], [style], [color], [variant], [severity], [type])"
_QUOTED = f":is(a, button, pre, code, nav, svg, blockquote) {_CANDIDATES}"
_TELLING = frozenset(("class", "role", "aria-invalid", "style", "color", *tones.TONE_ATTRIBUTES))
_IS_VOCABULARY = re.compile(f"(?:[^a-z]|{'|'.join((*tones.TONE_WORDS, *CARRIERS))}){{1,40}}", re.I).fullmatch
_CONTROLS = "form, input:not([type=hidden]), select, textarea, button[type=submit], table"

_Telling = tuple[tuple[str, str | None], ...]


class _Kind(Struct, frozen=True):
    """What an element's own attributes and its parent's make of it."""

    element: str
    tone: Tone | None
    is_boxed: bool = False
    is_announced: bool = False
    is_carried: bool = False


def find_marks(
    document: LexborHTMLParser, visibility: Visibility, ignored: Sequence[str]
) -> Iterator[Notice]:
    # Pages reopen a dialog by script when its form comes back with errors.
    opened = visibility.revealing(forms := document.css("form"))
    form_of = {
        node.mem_id: form.mem_id for form in forms for node in form.css(_CANDIDATES) if node.tag != "form"
    }
    quoted = {node.mem_id for node in document.css(_QUOTED)}
    for node in document.css(_CANDIDATES):
        attributes = node.attributes
        if not (_is_hinted(given := _telling(attributes)) or tones.HINT.search(attributes.get("id") or "")):
            continue
        tag, form, parent = node.tag or "", form_of.get(node.mem_id), node.parent
        around = (
            (parent.tag or "", _telling(parent.attributes)) if parent and parent.is_element_node else ("", ())
        )
        kind = _kind_of((tag, given), around, form is not None)
        if (
            kind is None
            or opened.is_hidden(node)
            or _is_dormant_feedback(node, attributes.get("class") or "")
        ):
            continue
        if tag in _FIELDS:
            text = f"the field {attributes.get('name')} is marked invalid"
        else:
            text = (
                "" if node.mem_id in quoted else _message_in(node, kind, opened, is_in_form=form is not None)
            )
        if text and not (ignored and is_selected(map(_element, (node, *ancestors(node))), ignored)):
            element = selector_of((tag, attributes)) if "id" in attributes else kind.element
            yield Notice(parts=(text,), tone=kind.tone, is_boxed=kind.is_boxed, element=element, form=form)


def _telling(attributes: Mapping[str, str | None]) -> _Telling:
    """Most ids are slugs, which say nothing and would make each element a kind of its own."""
    if not attributes:
        return ()
    kept = [pair for pair in attributes.items() if pair[0] in _TELLING]
    return (*kept, ("id", attributes["id"])) if _IS_VOCABULARY(attributes.get("id") or "") else tuple(kept)


@lru_cache(maxsize=1024)  # A page has many elements, and few kinds of them.
def _is_hinted(telling: _Telling) -> bool:
    given = dict(telling)
    hints = " ".join(filter(None, map(given.get, ("class", "id", "role", *tones.TONE_ATTRIBUTES))))
    return bool(
        given.get("aria-invalid") == "true" or tones.HINT.search(hints) or tones.is_painted_red(given)
    )


@lru_cache(maxsize=1024)
def _kind_of(own: tuple[str, _Telling], parent: tuple[str, _Telling], is_in_form: bool) -> _Kind | None:
    tag, given = own[0], dict(own[1])
    names, element = names_of(tag, given), selector_of((tag, given))
    tone, words = tones.named_tone(names), words_in(names)
    if tag in _FIELDS:
        is_invalid = given.get("aria-invalid") == "true" or tone is Tone.ERROR
        return _Kind(element, Tone.ERROR) if is_invalid else None
    if tag in _NOT_MESSAGES or ({"btn", "button", "badge", "label"} & words and not CARRIERS & words):
        return None
    is_announced = given.get("role") in (*ANNOUNCED, "status")
    is_carried = is_announced or not CARRIERS.isdisjoint(
        words | words_in(names_of(parent[0], dict(parent[1])))
    )
    tone = tone or (tones.coloured_tone(names) if is_carried or is_in_form else None)
    tone = tone or (Tone.ERROR if tones.is_painted_red(given) else None)
    if [name for name in names if "alert" in name] == [["alert"]] and words.isdisjoint(("info", "notice")):
        tone = tone or Tone.WARNING  # Rails' flash has `notice` for success, and `alert` for the rest.
    is_bare = any(name in (["error"], ["errors"], ["success"], ["warning"]) for name in names)
    is_boxed = is_announced or (is_carried or is_bare if tone else tones.names_a_message(names))
    return _Kind(element, tone, is_boxed, is_announced, is_carried) if tone or is_boxed else None


def _message_in(node: LexborNode, kind: _Kind, visibility: Visibility, *, is_in_form: bool) -> str:
    # What holds fields is their wrapper, and a mark in a list's entry is that entry's state.
    if not (is_in_form or (kind.tone and kind.is_carried)) and is_in_data_row(node):
        return ""
    is_leaf = (first := node.first_child) is None or (first.is_text_node and first.next is None)
    if not (kind.is_announced or is_leaf) and node.css_first(_CONTROLS):
        return ""
    text = visibility.text(node, _MAX_MESSAGE)
    is_message = _LETTER.search(text) and (len(text) <= _MAX_MESSAGE or kind.is_announced)
    return text[:_MAX_MESSAGE] if is_message else ""


def _is_dormant_feedback(node: LexborNode, names: str) -> bool:
    """Bootstrap ships its field messages in the page, and shows one only after an invalid field."""
    classes = names.split()
    if "invalid-feedback" not in classes or "d-block" in classes:
        return False
    field = node.prev
    while field is not None and field.tag not in _FIELDS:
        field = field.prev
    given = field.attributes if field is not None else {}
    return "required" in given and "is-invalid" not in (given.get("class") or "")


def _element(node: LexborNode) -> Element:
    return node.tag or "", node.attributes
