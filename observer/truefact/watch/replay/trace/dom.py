"""A frame's DOM at each snapshot. A node that has not changed is stored as a reference to an earlier one."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from truefact.chrome.decoding import decode
from truefact.watch.replay.trace.format import FrameSnapshot
from truefact_rules.web.limits import Allowance

MAX_NODES = 50_000
TARGET, VALUE, CHECKED = "__playwright_target__", "__playwright_value_", "__playwright_checked_"
SHADOW_ROOT = "__playwright_shadow_root_"


@dataclass(slots=True, eq=False)
class Element:
    tag: str
    attributes: dict[str, str]
    parent: "Element | None"
    children: "list[Element | str]" = field(default_factory=list)

    def descendants(self) -> Iterator["Element"]:
        """Itself too, in document order."""
        pending = [self]
        while pending:
            yield (element := pending.pop())
            pending += [child for child in reversed(element.children) if isinstance(child, Element)]

    def lineage(self) -> Iterator["Element"]:
        element: Element | None = self
        while element:
            yield element
            element = element.parent

    @property
    def text(self) -> str:
        return "".join(child for child in self.children if isinstance(child, str))


class FrameHistory:
    def __init__(self) -> None:
        self.snapshots: list[FrameSnapshot] = []
        self._numbered: dict[int, tuple[Any, list[Any]]] = {}

    def tree(self, index: int) -> Element:
        """Raises ValueError for one that is too large, or refers to what is not there."""
        allowance = Allowance(MAX_NODES, "has more than {} nodes")
        document = Element("#document", {}, None)
        pending: list[tuple[Any, int, Element]] = [(self._parsed(index)[0], index, document)]
        while pending:
            allowance.spend(1)
            node, index, parent = pending.pop()
            match node:
                case str():
                    parent.children.append(node)
                case [[int(back), int(number)]] if 0 < back <= index:
                    earlier = self._parsed(index - back)[1]
                    if not 0 <= number < len(earlier):
                        raise ValueError("refers to a node that is not there")
                    pending.append((earlier[number], index - back, parent))
                case [str(tag), *rest]:
                    given = rest[0] if rest and isinstance(rest[0], dict) else {}
                    element = Element(tag.upper(), {key: str(value) for key, value in given.items()}, parent)
                    parent.children.append(element)
                    pending += [(child, index, element) for child in reversed(rest[1:])]
                case _:
                    raise ValueError("has a node of no known kind")
        return document

    def _parsed(self, index: int) -> tuple[Any, list[Any]]:
        """Its root, and its own nodes as references number them: each after its children."""
        if index not in self._numbered:
            root = decode(Any, self.snapshots[index].html)
            nodes: list[Any] = []
            pending = [root]
            while pending:
                node = pending.pop()
                if isinstance(node, str):
                    nodes.append(node)
                elif isinstance(node, list) and node and isinstance(node[0], str):
                    nodes.append(node)
                    pending += node[2:]
            self._numbered[index] = root, nodes[::-1]
        return self._numbered[index]
