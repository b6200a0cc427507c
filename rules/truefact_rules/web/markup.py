"""Parsing HTML within limits, and telling from markup alone what a reader would not see."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from copy import copy
from itertools import chain, islice

from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser, LexborNode, SelectolaxError

from truefact_rules.web.nesting import is_tame

_MAX_STYLE_STEPS = 300_000  # Selectors times elements.

_UNRENDERED = frozenset("head script style template noscript datalist title".split())
_HIDING_STYLE = re.compile(
    r"(?<![\w-])(?:display\s*:\s*none|visibility\s*:\s*(?:hidden|collapse)|opacity\s*:\s*0\s*(?:[;!]|$))",
    re.I,
)
_HIDING_CLASS = re.compile(
    r"(?:[a-z]{1,3}-|\w+--)?(?:hidden|hide|invisible)|d-none|display-?none"
    r"|hid(?:e|den)-(?:if-|with-|when-)?js|no-?js-(?:only|message|warning|notice)|noscript",  # As <noscript>.
    re.I,
)
_SHOWN_ON_WIDE_SCREENS = re.compile(
    r"(?:sm|md|lg|xl):(?:block|flex|grid|inline|table)|d-(?:sm|md|lg|xl)-(?!none)"
)
_SHUT_UNTIL_OPENED = frozenset(("modal", "collapse", "dropdown-menu", "offcanvas"))
_OPENED = frozenset(("show", "in", "active", "open", "is-active", "visible"))
# Client-side templates: script decides whether these show, and it has not run.
_SCRIPT_DECIDES = frozenset("x-cloak x-show v-cloak v-if v-show ng-cloak ng-show ng-if wire:offline".split())
_SIMPLE_SELECTOR = re.compile(r"[\w.#-]{1,100}(?: [\w.#-]{1,100})?(?: ?[>+] ?[\w.#-]{1,100}){0,2}")


def parse_html(html: str) -> LexborHTMLParser | None:
    """None for markup that would take the parser quadratic time: too deep, or with absurd tags."""
    # With DOM events on, each option of a select costs a pass over the others.
    return LexborHTMLParser(html, options=LexborDocumentOptions.WO_EVENTS) if is_tame(html) else None


def hides_itself(node: LexborNode) -> bool:
    """By its tag, attributes, inline style or a conventional class."""
    attributes = node.attributes
    if node.tag in _UNRENDERED or (node.tag == "dialog" and "open" not in attributes):
        return True
    if not attributes:
        return False
    if "hidden" in attributes or attributes.get("aria-hidden") == "true":
        return True
    if node.tag == "input" and (attributes.get("type") or "").lower() == "hidden":
        return True
    if not _SCRIPT_DECIDES.isdisjoint(attributes) or _HIDING_STYLE.search(attributes.get("style") or ""):
        return True
    classes = (attributes.get("class") or "").split()
    if not _SHUT_UNTIL_OPENED.isdisjoint(classes) and _OPENED.isdisjoint(classes):
        return "block" not in (attributes.get("style") or "")
    return any(map(_HIDING_CLASS.fullmatch, classes)) and not any(map(_SHOWN_ON_WIDE_SCREENS.match, classes))


def ancestors(node: LexborNode) -> Iterator[LexborNode]:
    parent = node.parent
    while parent is not None and parent.is_element_node:
        yield parent
        parent = parent.parent


class Visibility:
    """What one document hides, by its markup and its own style elements. Linked sheets are unknown."""

    def __init__(self, document: LexborHTMLParser) -> None:
        self._hidden: dict[int, bool] = {}
        self._styled_out = _styled_out(document)

    def revealing(self, nodes: Iterable[LexborNode]) -> "Visibility":
        """As it would be if script showed these nodes."""
        revealed = copy(self)
        revealed._hidden = {node.mem_id: False for node in nodes}
        return revealed

    def is_hidden(self, node: LexborNode) -> bool:
        unknown = []
        hidden = False
        for each in chain((node,), ancestors(node)):
            if each.mem_id in self._hidden:
                hidden = self._hidden[each.mem_id]
                break
            unknown.append(each)
        for each in reversed(unknown):
            hidden = hidden or each.mem_id in self._styled_out or hides_itself(each)
            self._hidden[each.mem_id] = hidden
        return hidden

    def text(self, node: LexborNode, limit: int) -> str:
        """The visible text, with white space folded, stopping soon after `limit` characters."""
        pieces: list[str] = []
        length = 0
        stack = [node]
        for _ in range(2 * limit):  # Empty elements cost time too.
            if not stack or length > limit:
                break
            current = stack.pop()
            if current is not node and (sibling := current.next) is not None:
                stack.append(sibling)
            if current.is_text_node:
                if piece := " ".join((current.text_content or "").split()):
                    pieces.append(piece)
                    length += len(piece) + 1
            elif (child := current.first_child) is not None and self._shows_text(current):
                stack.append(child)
        return " ".join(pieces)

    def _shows_text(self, node: LexborNode) -> bool:
        return node.is_element_node and node.tag not in ("textarea", "select") and not self.is_hidden(node)


def _styled_out(document: LexborHTMLParser) -> set[int]:
    """Rules are taken in order, not by specificity; those inside @media and the like are left out."""
    sheets = document.css("style:not([media=print])")
    rules = [rule for sheet in sheets for rule in _top_rules(sheet.text()) if _bears_on_display(rule[1])]
    if not rules:
        return set()
    elements = document.css("*")
    names = {name for each in elements for name in (each.id, *(each.attrs.get("class") or "").split())}
    usable = (
        (selector, _HIDING_STYLE.search(declarations) is not None)
        for selectors, declarations in rules
        for selector in map(str.strip, selectors.split(","))
        if _SIMPLE_SELECTOR.fullmatch(selector) and names.issuperset(re.findall(r"[.#]([\w-]+)", selector))
    )
    hidden: set[int] = set()
    for selector, hides in islice(usable, _MAX_STYLE_STEPS // len(elements)):
        if hides or hidden:
            with suppress(SelectolaxError):
                matched = (node.mem_id for node in document.css(selector))
                (hidden.update if hides else hidden.difference_update)(matched)
    return hidden


def _bears_on_display(declarations: str) -> bool:
    return "display" in declarations or "visibility" in declarations


def _top_rules(sheet: str) -> Iterator[tuple[str, str]]:
    depth = 0
    for block in sheet.split("}")[:5000]:
        opened = block.count("{")
        if depth == 0 and opened == 1:
            selectors, _, declarations = block.partition("{")
            yield selectors.rpartition("*/")[2], declarations
        depth = max(0, depth + opened - 1)
