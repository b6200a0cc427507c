"""Telling from markup alone what a reader would not see."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from copy import copy
from functools import lru_cache

from selectolax.lexbor import LexborHTMLParser, LexborNode

from truefact_rules.web.limits import TooComplex
from truefact_rules.web.styles import Rule, Style, cascade, is_undrawn, rules_in_force, with_inline

# A reply is read while the browser runs, so its styles get little time.
_MAX_STYLE_RULES, _MAX_STYLE_STEPS = 5000, 1_000_000

_UNRENDERED = frozenset("head script style template noscript datalist title".split())
_HIDING_STYLE = re.compile(
    r"(?<![\w-])(?:display\s*:\s*none|visibility\s*:\s*(?:hidden|collapse)|opacity\s*:\s*0\s*(?:[;!]|$))",
    re.I,
)
# A rule that only sets opacity to 0 is where a message fades in from.
_BEARS_ON_DISPLAY = re.compile(r"display|visibility|opacity\s*:\s*+(?!0\s*(?:[;!]|$))")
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
_MAY_HIDE = _SCRIPT_DECIDES | {"hidden", "aria-hidden", "type", "style"}


def hides_itself(node: LexborNode) -> bool:
    """By its tag, attributes, inline style or a conventional class."""
    tag, attributes = node.tag, node.attributes
    if tag in _UNRENDERED or (tag == "dialog" and "open" not in attributes):
        return True
    style = ""
    if not _MAY_HIDE.isdisjoint(attributes):
        if "hidden" in attributes or attributes.get("aria-hidden") == "true":
            return True
        if tag == "input" and (attributes.get("type") or "").lower() == "hidden":
            return True
        if not _SCRIPT_DECIDES.isdisjoint(attributes) or _HIDING_STYLE.search(
            style := attributes.get("style") or ""
        ):
            return True
    return "class" in attributes and _has_hiding_class(attributes["class"] or "", "block" in style)


@lru_cache(maxsize=512)
def _has_hiding_class(names: str, is_styled_as_block: bool) -> bool:
    classes = names.split()
    if not _SHUT_UNTIL_OPENED.isdisjoint(classes) and _OPENED.isdisjoint(classes):
        return not is_styled_as_block
    return any(map(_HIDING_CLASS.fullmatch, classes)) and not any(map(_SHOWN_ON_WIDE_SCREENS.match, classes))


def ancestors(node: LexborNode) -> Iterator[LexborNode]:
    parent = node.parent
    while parent is not None and parent.is_element_node:
        yield parent
        parent = parent.parent


def is_in_data_row(node: LexborNode) -> bool:
    """A row that holds another table only lays the page out, as browsers also assume for screen readers."""
    row = next((each for each in ancestors(node) if each.tag == "tr"), None)
    return row is not None and row.css_first("table") is None


class Visibility:
    """What one document hides, by its markup and its own style elements. Linked sheets are unknown."""

    def __init__(self, document: LexborHTMLParser) -> None:
        self._hidden: dict[int, bool] = {}
        self._styles: dict[int, Style] = {}
        rules: list[Rule] = []
        with suppress(TooComplex):  # Past either limit, what was read so far counts.
            rules.extend(rules_in_force(document, (), _MAX_STYLE_RULES))
        with suppress(TooComplex):
            bearing = (rule for rule in rules if _BEARS_ON_DISPLAY.search(rule[1]))
            cascade(document, bearing, _MAX_STYLE_STEPS, self._styles)

    def revealing(self, nodes: Iterable[LexborNode]) -> "Visibility":
        """As it would be if script showed these nodes."""
        revealed = copy(self)
        revealed._hidden = {node.mem_id: False for node in nodes}
        return revealed

    def is_hidden(self, node: LexborNode) -> bool:
        known, unknown = self._hidden, []
        each: LexborNode | None = node
        while each is not None and (hidden := known.get(number := each.mem_id)) is None:
            unknown.append((number, each))
            each = each.parent
        for number, each in reversed(unknown):
            is_styled_out = number in self._styles and self._is_styled_out(each)
            hidden = known[number] = hidden or is_styled_out or (each.is_element_node and hides_itself(each))
        return bool(hidden)

    def text(self, node: LexborNode, limit: int) -> str:
        """The visible text, with white space folded, stopping soon after `limit` characters."""
        only = node.first_child
        if only is not None and only.is_text_node and only.next is None and self._shows_text(node):
            return " ".join((only.text_content or "").split())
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

    def _is_styled_out(self, node: LexborNode) -> bool:
        return is_undrawn(with_inline(self._styles[node.mem_id], node.attributes.get("style")))

    def _shows_text(self, node: LexborNode) -> bool:
        return node.is_element_node and node.tag not in ("textarea", "select") and not self.is_hidden(node)
