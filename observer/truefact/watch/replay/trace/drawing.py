"""A trace's DOM as the snapshot that Chrome would give. It has no layout, so styles come from the sheets."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from html import escape
from typing import Any

import msgspec
from selectolax.lexbor import LexborHTMLParser

from truefact.watch.replay.trace.dom import SHADOW_ROOT, VALUE, Element
from truefact_rules.base.urls import resolve
from truefact_rules.page.snapshot import STYLES, Snapshot, read_snapshot
from truefact_rules.web.limits import TooComplex
from truefact_rules.web.notices import Look
from truefact_rules.web.styles import (
    Rule,
    Style,
    cascade,
    colour_of,
    is_undrawn,
    pixels,
    rules_in_force,
    with_inline,
)

_MAX_RULES, _MAX_STEPS = 50_000, 2_000_000
_MAX_DEPTH = 200
_NOT_DRAWN = frozenset("HEAD SCRIPT STYLE LINK NOSCRIPT TEMPLATE TITLE OPTION DATALIST IFRAME".split())
_INLINE = frozenset(
    "A ABBR B BDI BR CODE EM FONT I IMG KBD LABEL MARK S SMALL SPAN STRONG SUB SUP TIME U".split()
)
_INHERITED = ("visibility", "color", "fill")
_PLAIN_NAME = re.compile(r"[a-zA-Z][\w.:-]*")
_NUMBER = "data-truefact-n"


class Drawing:
    """`sheet_at` gives the style sheet at a URL, or ""."""

    def __init__(self, sheet_at: Callable[[str], str]) -> None:
        self._sheet_at = sheet_at
        self._rules: dict[str, list[Rule]] = {}

    def look(self, frames: list[tuple[str, str, int, Element]], ignored: Sequence[str]) -> Look:
        """Each frame is a name, a URL, a number for its document, and its tree. The top one comes first."""
        strings: dict[str, int] = {}
        documents = [
            _document(name, url, number, tree, self._styles(tree, url), strings)
            for name, url, number, tree in frames
        ]
        return read_snapshot(
            msgspec.convert({"documents": documents, "strings": list(strings)}, Snapshot), ignored
        )

    def _styles(self, tree: Element, url: str) -> dict[Element, Style]:
        """A shadow root has sheets of its own."""
        styles: dict[Element, Style] = {}
        for root in [tree, *(each for each in tree.descendants() if SHADOW_ROOT in each.attributes)]:
            elements: list[Element] = []
            document = LexborHTMLParser("".join(_markup(root, elements, 0)))
            by_node: dict[int, Style] = {}
            rules = [rule for sheet in self._sheets(root, elements, url) for rule in self._rules_of(sheet)]
            with suppress(TooComplex):  # What was applied so far counts.
                cascade(document, rules, _MAX_STEPS, by_node)
            for node in document.css(f"[{_NUMBER}]"):
                styles[elements[int(node.attributes[_NUMBER] or 0)]] = by_node.get(node.mem_id, {})
        return styles

    def _sheets(self, root: Element, elements: list[Element], url: str) -> Iterator[str]:
        for element in (root, *elements):
            given = element.attributes
            if element.tag == "BASE":
                url = resolve(url, given.get("href", ""))
            elif given.get("media") == "print":
                continue
            elif element.tag == "LINK" and "stylesheet" in given.get("rel", ""):
                yield self._sheet_at(resolve(url, given.get("href", "")))
            elif element.tag == "STYLE":
                yield element.text
            yield given.get("__playwright_style_sheet_", "")

    def _rules_of(self, sheet: str) -> list[Rule]:
        if sheet not in self._rules:
            rules = self._rules[sheet] = []
            with suppress(TooComplex):
                rules.extend(rules_in_force(LexborHTMLParser(""), [sheet], _MAX_RULES))
        return self._rules[sheet]


def _markup(parent: Element, elements: list[Element], depth: int) -> Iterator[str]:
    """Only for selectors to match, so with no text. Each element has its place in `elements`."""
    for child in parent.children if depth < _MAX_DEPTH else ():
        if isinstance(child, str):
            yield "" if parent.tag in _NOT_DRAWN or not child else "."
        elif SHADOW_ROOT not in child.attributes and _PLAIN_NAME.fullmatch(child.tag):
            kept = {key: value for key, value in child.attributes.items() if _PLAIN_NAME.fullmatch(key)}
            pairs = (kept | {_NUMBER: str(len(elements))}).items()
            elements.append(child)
            yield f"<{child.tag} " + " ".join(f'{key}="{escape(value[:500])}"' for key, value in pairs) + ">"
            yield from _markup(child, elements, depth + 1)
            yield "" if child.tag == "BR" else f"</{child.tag}>"


def _document(
    frame: str, url: str, number: int, tree: Element, styles: dict[Element, Style], strings: dict[str, int]
) -> dict[str, Any]:
    """A node is known by its place, which is all that a trace keeps of it from one snapshot to the next."""

    def string(text: str) -> int:
        return strings.setdefault(text, len(strings))

    nodes: dict[str, Any] = {key: [] for key in ("parentIndex", "nodeName", "backendNodeId", "attributes")}
    layout: dict[str, list[Any]] = {key: [] for key in ("nodeIndex", "styles", "bounds", "text")}
    values: dict[str, list[int]] = {"index": [], "value": []}
    pending: list[tuple[Element | str, int, int, Style]] = [(tree, -1, hash((frame, number)), {})]
    while pending:
        node, parent, identity, outer = pending.pop()
        index, is_text = len(nodes["nodeName"]), isinstance(node, str)
        style = outer if isinstance(node, str) else _computed(node, styles.get(node), outer)
        if style is None:
            continue
        given = {} if isinstance(node, str) else node.attributes
        nodes["parentIndex"].append(parent)
        nodes["nodeName"].append(string("#text" if isinstance(node, str) else node.tag))
        nodes["backendNodeId"].append(identity)
        nodes["attributes"].append([string(text) for pair in given.items() for text in pair])
        layout["nodeIndex"].append(index)
        layout["styles"].append([string(style[name]) for name in STYLES])
        layout["bounds"].append([0, 0, 1000, 20 if is_text else float(style["height"])])
        layout["text"].append(string(node) if isinstance(node, str) else -1)
        if isinstance(node, str):
            continue
        if node.tag in ("INPUT", "TEXTAREA"):
            values["index"].append(index)
            values["value"].append(string(given.get(VALUE, given.get("value", ""))))
        else:
            pending += reversed([(child, index, hash((identity, key)), style) for key, child in _keyed(node)])
    nodes |= {"inputValue": values, "textValue": {}}
    return {"documentURL": string(url), "frameId": string(frame), "nodes": nodes, "layout": layout}


def _keyed(element: Element) -> Iterator[tuple[object, Element | str]]:
    seen: Counter[object] = Counter()
    is_folded = element.tag == "DETAILS" and "open" not in element.attributes
    for child in () if is_folded else element.children:
        kind = "" if isinstance(child, str) else (child.tag, *map(child.attributes.get, ("id", "name")))
        seen[kind] += 1
        yield (kind, seen[kind]), child


def _computed(element: Element, from_sheets: Style | None, outer: Style) -> Style | None:
    """None if it is not drawn."""
    given, tag = element.attributes, element.tag
    own = with_inline(from_sheets, given.get("style"))
    is_shut = (tag == "DIALOG" and "open" not in given) or "hidden" in given
    is_shut |= "popover" in given and "__playwright_popover_open_" not in given
    display = own.get("display") or ("none" if is_shut else "inline" if tag in _INLINE else "block")
    if display == "none" or (tag in _NOT_DRAWN and SHADOW_ROOT not in given):
        return None
    set_here = {
        "visibility": own.get("visibility"),
        "color": colour_of(own.get("color") or given.get("color", "")),
        "fill": colour_of(given.get("fill", "")),
    }
    return {
        **{
            name: set_here[name] or outer.get(name, "visible" * (name == "visibility")) for name in _INHERITED
        },
        "opacity": "0"
        if is_undrawn({key: own[key] for key in ("opacity", "animation") if key in own})
        else "1",
        "position": own.get("position", "static"),
        "overflow-y": own.get("overflow", "visible"),
        "display": display,
        "background-color": colour_of(own.get("background", "")),
        "height": str(min(pixels(own, "height", 1000), pixels(own, "max-height", 1000))),
    }
