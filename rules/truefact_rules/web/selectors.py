"""Matching CSS selectors at a bounded cost.

The parser's matcher backtracks and cannot be interrupted: eight `div`s in a selector never finish on deep
markup. So it is given a whole selector only where that is sure to be cheap. Otherwise it matches each
compound alone, and the combinators are followed here, visiting each element once.
"""

import re
from collections import Counter
from functools import cached_property

from selectolax.lexbor import LexborHTMLParser, LexborNode, SelectolaxError

from truefact_rules.web.limits import Allowance
from truefact_rules.web.nesting import MAX_DEPTH

_PIECE = re.compile(r"""\\.|\[(?:[^\]"']|"[^"]*"|'[^']*')*+\]?|\s*[>+~]\s*|\s+|.""", re.S)
_SHALLOW = 32
_PYTHON_STEP = 40  # In the parser's steps.


def split_selectors(selectors: str) -> list[str]:
    parts, depth = [""], 0
    if "(" not in selectors and "[" not in selectors:
        parts = selectors.split(",")
    else:
        for piece in _PIECE.findall(selectors[:4000]):
            depth += (piece == "(") - (piece == ")")
            parts[-1:] = [parts[-1], ""] if piece == "," and not depth else [parts[-1] + piece]
    return [each.strip() for each in parts if each.strip()]


def _compounds(selector: str) -> list[tuple[str, str]]:
    """Each with the combinator before it, which is a space for a descendant."""
    parts, depth = [("", "")], 0
    for piece in _PIECE.findall(selector[:1000]):
        depth += (piece == "(") - (piece == ")")
        if not depth and piece.strip() in ("", ">", "+", "~"):
            parts.append((piece.strip() or " ", ""))
        else:
            parts[-1] = (parts[-1][0], parts[-1][1] + piece)
    return parts


class Matcher:
    def __init__(self, document: LexborHTMLParser, max_steps: int) -> None:
        """A step is one element that a selector is tried on."""
        self._document, self._tags = document, len(document.css("*"))
        self._cheap = max_steps // 200
        self._steps = Allowance(max_steps, "has style sheets too costly to apply to it")
        self._by_compound: dict[str, list[LexborNode]] = {}

    def matching(self, selector: str) -> list[LexborNode]:
        compounds = _compounds(selector)
        found = self._alone(compounds[-1][1])
        self._steps.spend((len(found) + len(selector)) * _PYTHON_STEP)
        if not found or len(compounds) == 1:
            return found
        if "(" not in selector and (cost := len(found) * self._branching(selector)) <= self._cheap:
            return self._select(selector, cost)
        found = self._alone(compounds[0][1])
        for combinator, compound in compounds[1:]:
            found = self._after({node.mem_id for node in found}, combinator, compound) if found else []
        return found

    def _alone(self, compound: str) -> list[LexborNode]:
        if compound not in self._by_compound:
            plain, bracket, inside = compound.partition("(")
            cost = 0
            if bracket and (each := self._cost_of_brackets(compound, inside)) > 1:
                cost = each * len(self._alone(plain.rpartition(":")[0] or "*"))
            self._by_compound[compound] = self._select(compound, cost)
        return self._by_compound[compound]

    def _cost_of_brackets(self, compound: str, inside: str) -> int:
        """For one element. Counting walks its siblings, and :has() may walk all that is under it."""
        bare = re.sub(r"\[[^\[\]]*\]|(:nth-[\w-]+)\([\dn\s+-]*\)", r"\1", compound)
        cost = sum(self._branching(part.strip()) for part in bare.partition("(")[2].split(","))
        if ":nth-" in bare:
            cost *= self._width ** (1 + inside.count(" of "))
        searches = bare.count(":has(")
        return int(cost * (self._depth + self._width * ("~" in bare)) ** searches)

    def _branching(self, selector: str) -> int:
        """How many ways the matcher may try, from one element."""
        combinators = [piece.strip() for piece in _PIECE.findall(selector)]
        descendants, siblings = combinators.count(""), combinators.count("~")
        return int(
            (self._depth**descendants if descendants else 1) * (self._width**siblings if siblings else 1)
        )

    def _select(self, selector: str, cost: int) -> list[LexborNode]:
        self._steps.spend(self._tags + cost)
        try:
            found = self._document.css(selector) if selector else []
        except SelectolaxError:
            return []  # A browser drops a selector that it cannot parse, too.
        self._steps.spend(len(found) * _PYTHON_STEP)
        return found

    def _after(self, anchors: set[int], combinator: str, compound: str) -> list[LexborNode]:
        step = _parent if combinator in " >" else _previous
        candidates = self._alone(compound)
        self._steps.spend(len(candidates) * _PYTHON_STEP)
        if combinator in ">+":
            return [node for node in candidates if (near := step(node)) and near.mem_id in anchors]
        reaches = dict.fromkeys(anchors, True)
        found = []
        for node in candidates:
            passed, near = [], step(node)
            while near is not None and near.mem_id not in reaches:
                passed.append(near.mem_id)
                near = step(near)
            reached = near is not None and reaches[near.mem_id]
            reaches.update(dict.fromkeys(passed, reached))
            found += [node] * reached
        self._steps.spend(len(reaches) * _PYTHON_STEP)
        return found

    @cached_property
    def _depth(self) -> int:
        return MAX_DEPTH if self._document.css_first("*>" * _SHALLOW + "*") else _SHALLOW

    @cached_property
    def _width(self) -> int:
        parents = Counter(node.parent.mem_id for node in self._document.css("*") if node.parent)
        return max(parents.values(), default=1)


def _parent(node: LexborNode) -> LexborNode | None:
    return node.parent


def _previous(node: LexborNode) -> LexborNode | None:
    before = node.prev
    while before is not None and not before.is_element_node:
        before = before.prev
    return before
