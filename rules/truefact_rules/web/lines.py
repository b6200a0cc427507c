"""The short lines of a page in which an app might speak to its user: not its lists, help, menus or quotes."""

import re

from msgspec import Struct
from selectolax.lexbor import LexborHTMLParser, LexborNode

from truefact_rules.web.markup import Visibility
from truefact_rules.web.tones import is_message_box

_MAX_STEPS = 20_000
_LONGEST = 300
_INLINE = frozenset("a b i u em strong span font small code tt kbd q abbr mark sup sub time bdi".split())
_NEVER_SPEAKS = frozenset(
    "a button label legend select textarea nav footer code blockquote q svg th caption details".split()
)
_ASIDE = re.compile(
    r"help|hint|tooltip|descri|comment|markdown|markup|prose|preview|diff|empty|form-text", re.I
)
_MAY_BE_BOX = re.compile(r"alert|flash|message|msg|noti|toast|snackbar|banner|callout|feedback|status", re.I)
_DIGITS = re.compile(r"\d+")


class Line(Struct, frozen=True):
    text: str
    is_boxed: bool
    """It stands in an element that is named as a message, of whatever tone."""

    @property
    def key(self) -> int:
        return hash(_DIGITS.sub("0", self.text))


class _Block(Struct):
    pieces: list[str]
    is_boxed: bool = False
    is_content: bool = False


def find_lines(document: LexborHTMLParser, visibility: Visibility) -> list[Line]:
    blocks = [_Block([])]
    first = document.body.first_child if document.body else None
    stack = [(first, blocks[0])] if first is not None else []
    for _ in range(_MAX_STEPS):
        if not stack:
            break
        node, block = stack.pop()
        if (sibling := node.next) is not None:
            stack.append((sibling, block))
        if node.is_text_node:
            block.pieces.append(node.text_content or "")
        elif node.tag == "br":
            block.pieces.append("\0")
        elif (child := node.first_child) is not None and (inner := _block_of(node, block, visibility)):
            if inner is not block:
                blocks.append(inner)
            stack.append((child, inner))
    return [
        Line(text, block.is_boxed)
        for block in blocks
        if block.is_boxed or not block.is_content
        for piece in "".join(block.pieces).split("\0")
        if 3 < len(text := " ".join(piece.split())) <= _LONGEST
    ]


def _block_of(node: LexborNode, outer: _Block, visibility: Visibility) -> _Block | None:
    """The block that the element's text belongs to, or None if it is to be left out."""
    if not node.is_element_node or node.tag in _NEVER_SPEAKS or visibility.is_hidden(node):
        return None
    attributes = node.attributes
    names = " ".join(filter(None, map(attributes.get, ("class", "id", "role"))))
    is_box = bool(_MAY_BE_BOX.search(names)) and is_message_box(node) and _is_small(node, visibility)
    is_aside = node.tag != "form" and bool(_ASIDE.search(names)) and not outer.is_boxed
    if node.tag in _INLINE and not (is_box or is_aside):
        return outer
    is_content = outer.is_content or is_aside or _is_entry(node)
    # In an article a box may be the page's message. In a row or a comment it is that entry's.
    is_boxed = outer.is_boxed or (is_box and (not outer.is_content or _heads_article(node)))
    return _Block([], is_boxed, is_content)


def _is_small(node: LexborNode, visibility: Visibility) -> bool:
    return len(visibility.text(node, 2 * _LONGEST)) <= 2 * _LONGEST


def _heads_article(node: LexborNode) -> bool:
    return node.parent is not None and node.parent.tag == "article"


def _is_entry(node: LexborNode) -> bool:
    """A row with one cell is layout, and so is a list of one item."""
    if node.tag in ("td", "li"):
        return _has_neighbour(node, "next") or _has_neighbour(node, "prev")
    return node.tag in ("article", "dd") or (node.tag == "pre" and _has_neighbour(node, "prev"))


def _has_neighbour(node: LexborNode, direction: str) -> bool:
    neighbour: LexborNode | None = getattr(node, direction)
    if neighbour is not None and not neighbour.is_element_node:
        neighbour = getattr(neighbour, direction)
    return neighbour is not None and neighbour.is_element_node
