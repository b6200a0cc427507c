"""Whether HTML is safe to parse. The standard's tree builder takes quadratic time on deep markup and cannot
be interrupted, so its stack of open elements is followed here first, erring on the deep side.

Old pages open <font> or <b> on every line and close none. They are deep only by accident, and are made flat.
"""

import math
import re
from collections import Counter
from collections.abc import Iterator
from enum import Enum, auto

MAX_DEPTH = 512
_MAX_ATTRIBUTES = 1000
_MAX_STEPS = 500_000
_PILE, _KEPT_OPEN = 64, 3


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


_TOKEN = re.compile(
    r"""<(?:(/?)([a-zA-Z][^\s/>]*+)((?:[^>=]++|=\s*+(?:"[^"]*+"|'[^']*+')?)*+)"""
    r"|!(?=--).*?(?:--!?>|\Z)|[!?/][^>]*+)",
    re.S | re.A,
)
_QUOTED = re.compile(r"""=\s*+(?:"[^"]*+"|'[^']*+')""")
_RAW_TEXT_END = {
    name: re.compile(rf"</{name}[\s/>]", re.I | re.A)
    for name in _names("script style textarea title xmp iframe noembed noframes")
}
_NEVER_NESTS = _names("area base br col embed hr img input link meta source track wbr param colgroup head")
_ONCE = _names("html body form")
_FORMATTING = _names("a b big code em font i nobr s small strike strong tt u")
_PILING = _FORMATTING - {"a", "nobr"}
_ONLY_LOOKS = re.compile(r"""(?:\s*+(?:face|size|color)\s*+=\s*+(?:"[^"]*+"|'[^']*+'|\S*+))*+\s*+""", re.I)
_TABLE_PARTS = _names("td tr tbody caption")
_SCOPES = _names("td caption object marquee applet template table foreignobject desc")
_CONTAINERS = _names(
    "article aside blockquote button center dd details dialog dl fieldset figcaption figure footer h1 header "
    "hgroup li main menu nav noscript ol pre search section select summary ul"
)
_BLOCKS = _SCOPES | _TABLE_PARTS | _CONTAINERS | {"div", "p", "address"}
_ALIKE = {"th": "td", "thead": "tbody", "tfoot": "tbody", "dt": "dd"} | {f"h{n}": "h1" for n in range(2, 7)}
# What stops an end tag from reaching its element. Any block stops the rest.
_END_BARRIERS = (
    dict.fromkeys(_BLOCKS | _FORMATTING, _SCOPES)
    | dict.fromkeys((*_TABLE_PARTS, "table"), _names("table template"))
    | {"li": _SCOPES | {"ul", "ol"}, "p": _SCOPES | {"button"}, "template": frozenset()}
)
_ENDS_ITS_LIKE = {
    **dict.fromkeys(("li", "dd"), _SCOPES | _CONTAINERS),
    **{name: _END_BARRIERS[name] for name in (*_TABLE_PARTS, "a", "button")},
}
_ENDS_ITS_SIBLING = _names("option optgroup rt rp")
_ENDS_PARAGRAPH = _BLOCKS - _SCOPES - {"button", "select", "noscript"}
_ENDS_DRAWING = _names("b big blockquote br center code dd div dl em h1 hr i img li ol p pre span table u ul")


class _Shape(Enum):
    TAME = auto()
    PILED = auto()
    WILD = auto()


def tamed(html: str) -> str | None:
    """The markup in a form that is safe to parse, or None."""
    shape = _shape(html, _PILE)
    if shape is _Shape.PILED:
        html = _with_piles_closed(html)
        shape = _shape(html, math.inf)
    return html if shape is _Shape.TAME else None


def _shape(html: str, max_piled: float) -> _Shape:
    tree = _OpenElements()
    merged_attributes = 0
    for closing, name, attributes, _ in _tags(html, tree):
        if name in ("html", "body"):  # Each repeat adds its attributes to the first.
            merged_attributes += _count(attributes)
        if len(attributes) > 2 * _MAX_ATTRIBUTES and _count(attributes) > _MAX_ATTRIBUTES:
            return _Shape.WILD
        if closing:
            tree.end(name, _END_BARRIERS.get(name, _BLOCKS))
        else:
            tree.start(name, self_closing=attributes.endswith("/"))
        if len(tree.stack) > MAX_DEPTH or tree.steps > _MAX_STEPS or merged_attributes > _MAX_ATTRIBUTES:
            return _Shape.WILD
        if name in _PILING and tree.is_piled(max_piled):
            return _Shape.PILED
    return _Shape.TAME


def _with_piles_closed(html: str) -> str:
    """Past the first few, a formatting tag ends the like one before it, unless that one may hide its text."""
    opened: dict[str, list[str | None]] = {name: [] for name in _PILING}  # None for one that was ended here.
    pieces, copied = [], 0
    for closing, name, attributes, token in _tags(html, _OpenElements()):
        if (pile := opened.get(name)) is None:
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


def _tags(html: str, tree: "_OpenElements") -> Iterator[tuple[str, str, str, re.Match[str]]]:
    position = 0
    while token := _TOKEN.search(html, position):
        position = token.end()
        closing, name, attributes = token.groups()
        if not name:
            continue
        name = name.lower()
        is_raw_text = name in _RAW_TEXT_END and not closing and not tree.in_drawing
        yield closing, _ALIKE.get(name, name), attributes, token
        if is_raw_text:
            end = _RAW_TEXT_END[name].search(html, position)
            position = end.start() if end else len(html)


class _OpenElements:
    def __init__(self) -> None:
        self.stack: list[str] = []
        self.steps = 0
        self._open: Counter[str] = Counter()
        # Formatting that a block cut short. The parser reopens it in every later block of that cell.
        self._orphans: list[list[str]] = [[]]

    @property
    def in_drawing(self) -> bool:
        return bool(self._open.get("svg") or self._open.get("math"))

    def is_piled(self, limit: float) -> bool:
        """Whether more formatting than that is open, or waits to be reopened."""
        orphans = len(self._orphans[-1])
        return (
            len(self.stack) + orphans > limit and orphans + sum(map(self._open.__getitem__, _PILING)) > limit
        )

    def start(self, name: str, *, self_closing: bool) -> None:
        self.steps += max(0, len(self._orphans[-1]) - 8)
        if self.in_drawing and name in _ENDS_DRAWING:
            self.end("svg", _SCOPES)
            self.end("math", _SCOPES)
        if self.in_drawing or name in ("svg", "math"):
            if self_closing:
                return
        elif name in _NEVER_NESTS or name in _ONCE or (name in _TABLE_PARTS and not self._open.get("table")):
            return
        else:
            self._end_implied(name)
        self.stack.append(name)
        self._open[name] += 1
        if name in _SCOPES:
            self._orphans.append([])

    def end(self, name: str, barriers: frozenset[str]) -> None:
        index = self._find(name, barriers) if self._open.get(name) else None
        if index is None:
            if name in _FORMATTING and name in self._orphans[-1]:
                self._orphans[-1].remove(name)
            return
        if name in _FORMATTING and not _BLOCKS.isdisjoint(self.stack[index:]):  # The blocks stay open.
            self._open[self.stack.pop(index)] -= 1
            return
        while len(self.stack) > index:
            ended = self.stack.pop()
            self._open[ended] -= 1
            if ended in _SCOPES:
                self._orphans.pop()
            elif ended in _FORMATTING and len(self.stack) > index:
                self._orphans[-1].append(ended)

    def _end_implied(self, starting: str) -> None:
        if starting in _ENDS_ITS_LIKE:
            self.end(starting, _ENDS_ITS_LIKE[starting])
        if starting in _ENDS_PARAGRAPH:
            self.end("p", _END_BARRIERS["p"])
        if starting in _ENDS_ITS_SIBLING:
            for name in ("option", starting):
                if self.stack and self.stack[-1] == name:
                    self.end(name, _BLOCKS)

    def _find(self, name: str, barriers: frozenset[str]) -> int | None:
        for index in range(len(self.stack) - 1, -1, -1):
            if self.stack[index] == name:
                return index
            if self.stack[index] in barriers:
                break
            self.steps += 1
        return None
