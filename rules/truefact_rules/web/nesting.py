"""Parsing HTML within limits. The standard's tree builder takes quadratic time on deep markup and cannot be
interrupted, so tags that are left open are counted first.

Old pages open <font> or <b> on every line and close none. They are deep only by accident, and are made flat.
"""

import re
from collections import defaultdict

from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser

MAX_DEPTH = 512
_MAX_OPEN = 10_000
_MAX_ATTRIBUTES = 1000
_MAX_REOPENED = 1_000_000
_PILE, _KEPT_OPEN = 32, 3

_TOKEN = re.compile(
    r"""<(?:(/?)((?!script\b|style\b)[a-z][^\s/>]*+)((?:[^>=]++|=\s*+(?:"[^"]*+"|'[^']*+')?)*+)"""
    r"|!(?=--).*?(?:--!?>|\Z)|(script|style)\b.*?(?:</\4|\Z))",
    re.S | re.A | re.I,
)
_QUOTED = re.compile(r"""=\s*+(?:"[^"]*+"|'[^']*+')""")
_ONLY_LOOKS = re.compile(r"""(?:\s*+(?:face|size|color)\s*+=\s*+(?:"[^"]*+"|'[^']*+'|\S*+))*+\s*+""", re.I)
_NEEDS_NO_END = frozenset(
    "a area br col hr img input link meta source wbr li option optgroup p td th tr".split()
)
_FORMATTING = frozenset("b big code em font i s small strike strong tt u".split())


def parse_html(html: str) -> LexborHTMLParser | None:
    """None for markup that is too deep, or has absurd tags."""
    if (piled := _most_formatting_open(html, _PILE)) == _PILE:
        html = _with_piles_closed(html)
        piled = _most_formatting_open(html, MAX_DEPTH)
    # The parser reopens such formatting in every later block.
    if piled is None or (piled - 8) * html.count("<") > _MAX_REOPENED:
        return None
    # With DOM events on, each option of a select costs a pass over the others.
    tree = LexborHTMLParser(html, options=LexborDocumentOptions.WO_EVENTS)
    return None if tree.css_first("body" + ">*" * (MAX_DEPTH + 1)) else tree


def _most_formatting_open(html: str, enough: int) -> int | None:
    """None if too many other tags are open at once, or one has too many attributes."""
    opened: defaultdict[str, int] = defaultdict(int)
    others = formatting = most = merged = 0
    for closing, name, attributes, _ in _TOKEN.findall(html):
        if len(attributes) > 2 * _MAX_ATTRIBUTES and _count(attributes) > _MAX_ATTRIBUTES:
            return None
        if not name or (name := name.lower()) in _NEEDS_NO_END or (closing and not opened[name]):
            continue
        opened[name] += (step := -1 if closing else 1)
        if name in _FORMATTING:
            if (most := max(most, formatting := formatting + step)) == enough:
                break
        elif name in ("html", "body"):  # Each repeat adds its attributes to the first.
            merged += _count(attributes)
        elif attributes[-1:] == "/" and opened["svg"]:
            opened[name] -= step
        elif (others := others + step) > _MAX_OPEN:
            return None
    return None if merged > _MAX_ATTRIBUTES or most == MAX_DEPTH else most


def _with_piles_closed(html: str) -> str:
    """Past the first few, a formatting tag ends the like one before it, unless that one may hide its text."""
    opened: dict[str, list[str | None]] = {
        name: [] for name in _FORMATTING
    }  # None for one that was ended here.
    pieces, copied = [], 0
    for token in _TOKEN.finditer(html):
        closing, name, attributes, _ = token.groups("")
        if (pile := opened.get(name.lower())) is None:
            continue
        if closing:
            if pile and pile.pop() is None:
                pieces.append(html[copied : token.start()])
                copied = token.end() + 1
            continue
        last = pile[-1] if len(pile) >= _KEPT_OPEN else None
        if last is not None and (last == attributes or _ONLY_LOOKS.fullmatch(last)):
            pieces += [html[copied : token.start()], f"</{name}>"]
            copied, pile[-1] = token.start(), None
        pile.append(attributes)
    return "".join([*pieces, html[copied:]])


def _count(attributes: str) -> int:
    return len(_QUOTED.sub(" ", attributes).replace("/", " ").split(None, _MAX_ATTRIBUTES))
