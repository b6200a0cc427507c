"""A page too large for a snapshot: which of its elements may hold a message, and a look at those alone.

Whether an element is taken depends only on the document, and never on the pointer or the scroll position.
Otherwise a message that had stood all along could seem new.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import msgspec
from msgspec.structs import replace

from truefact_rules.page.snapshot import STYLES, Snapshot, read_snapshot
from truefact_rules.web.notices import Look
from truefact_rules.web.styles import Style, colour_of, with_inline
from truefact_rules.web.tones import Tone, coloured_tone, names_of

_WORDS = "err danger invalid fail warn success alert noti flash message msg toast snack banner callout red-"
_NAMED = ",".join(f"[class*={word} i],[id*={word} i]" for word in _WORDS.split())
_ANNOUNCED = "[role=alert],[role=alertdialog],[role=status],[aria-live]"
_PAINTED = ".fixed,[style*=fixed],[style*=color],[popover],dialog"
_FIELDS = "textarea,input:not([type=hidden],[type=checkbox],[type=radio])"
# A page is large by its long lists. Chrome tries each part of a selector in turn, so this one comes first.
_NOT_DOWN_A_LIST = ":not(:nth-child(n+60),:nth-child(n+60) *)"
_NOT_ATOP_A_LIST = ":not(:nth-last-child(n+60),:nth-last-child(n+60) *)"
_NOT_CONTENT = ":not(:is(li,tr,article,pre,code,nav,button,[role=row],[role=listitem],[role=log]) *)"
_SMALL = ":not(script,style,:has(:nth-child(20),:nth-child(4) :nth-child(4) :nth-child(4)))"
# A toast with no telling name is still put next to the body, so that nothing covers it.
_OUTERMOST = (
    f"body>:nth-last-child(-n+20),{_NOT_DOWN_A_LIST}:is(body>*,body>*>*,body>*>*>*){_NOT_ATOP_A_LIST}"
)
_MARKED = f"{_ANNOUNCED},{_NOT_DOWN_A_LIST}:is({_NAMED},{_PAINTED},{_FIELDS}){_NOT_CONTENT}"

ASKED_STYLES: tuple[Style, ...] = (
    {"position": "fixed"},
    {"display": "inline"},
    {"display": "none", "visibility": "hidden", "opacity": "0"},
)
"""Chrome can tell which nodes have one of these. It tells their other styles only once it has fetched every
style sheet again, so colours come from the markup."""
_PLAIN: Style = dict.fromkeys(STYLES, "") | {"visibility": "visible"}
_COLOURS = {Tone.ERROR: "red", Tone.SUCCESS: "green", None: ""}


class Node(msgspec.Struct, rename="camel"):
    """As `DOM.describeNode` gives it."""

    backend_node_id: int
    node_name: str
    node_id: int = 0
    node_value: str = ""
    attributes: list[str] = []
    children: "list[Node]" = []
    shadow_roots: "list[Node]" = []
    shadow_root_type: str = ""

    def walk(self) -> Iterator["Node"]:
        yield self
        for child in (*self.shadow_roots, *self.children):
            yield from child.walk()

    @property
    def content(self) -> list[object]:
        return [(each.backend_node_id, each.node_value, each.attributes) for each in self.walk()]


def selectors(ignored: Sequence[str]) -> list[str]:
    """The second is for a page on which the first finds too much."""
    not_ignored = "".join(f":not(:is({each}),:is({each}) *)" for each in ignored)
    return [f":is({each}){_SMALL}{not_ignored}" for each in (f"{_MARKED},{_OUTERMOST}", _OUTERMOST)]


def read_excerpt(
    url: str, roots: Sequence[Node], styles: Mapping[int, Style], ignored: Sequence[str]
) -> Look:
    """`styles` has those of `ASKED_STYLES` that were found, by `backend_node_id`."""
    strings: dict[str, int] = {}
    nodes: dict[str, Any] = {key: [] for key in ("parentIndex", "nodeName", "backendNodeId", "attributes")}
    layout: dict[str, list[Any]] = {key: [] for key in ("nodeIndex", "styles", "bounds", "text")}
    values: dict[str, list[int]] = {"index": [], "value": []}

    def string(text: str) -> int:
        return strings.setdefault(text, len(strings))

    def add(node: Node, parent: int, colour: str) -> None:
        index, found = len(nodes["nodeName"]), styles.get(node.backend_node_id, {})
        if "visibility" in found or node.node_name == "#comment":
            return
        style = _PLAIN | _colours(node, colour) | found
        nodes["parentIndex"].append(parent)
        nodes["nodeName"].append(string(node.node_name))
        nodes["backendNodeId"].append(node.backend_node_id)
        nodes["attributes"].append([string(each) for each in node.attributes])
        layout["nodeIndex"].append(index)
        layout["styles"].append([string(style[name]) for name in STYLES])
        layout["bounds"].append([0, 0, 1000, 1000])
        layout["text"].append(string(node.node_value) if node.node_name == "#text" else -1)
        if node.node_name in ("INPUT", "TEXTAREA"):
            # The browser draws a field's value in a shadow root of its own.
            drawn = (each for root in node.shadow_roots for each in root.children if not _is_hint(each))
            values["index"].append(index)
            values["value"].append(string("".join(each.node_value for box in drawn for each in box.walk())))
            return
        own = (
            each
            for root in node.shadow_roots
            if root.shadow_root_type != "user-agent"
            for each in root.children
        )
        for child in (*own, *node.children):
            add(child, index, style["color"])

    add(Node(0, "#document", children=[Node(0, "BODY", children=list(roots))]), -1, "")
    nodes |= {"inputValue": values, "textValue": {}}
    document = {"documentURL": string(url), "frameId": -1, "nodes": nodes, "layout": layout}
    snapshot = msgspec.convert({"documents": [document], "strings": list(strings)}, Snapshot)
    return replace(read_snapshot(snapshot, ignored), is_excerpt=True)


def _is_hint(node: Node) -> bool:
    return "placeholder" in node.attributes


def _colours(node: Node, inherited: str) -> Style:
    given = dict(zip(node.attributes[::2], node.attributes[1::2], strict=True))
    inline = with_inline(None, given.get("style"))
    by_class = _COLOURS.get(coloured_tone(names_of("", given)), "")
    return {
        "color": colour_of(inline.get("color", "")) or inherited,
        "background-color": colour_of(inline.get("background", by_class)),
        "fill": colour_of(given.get("fill", "")),
    }
