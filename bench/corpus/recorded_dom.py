"""The DOM domain's answers about a page, made from a recorded snapshot. A node's id is its backend id."""

from dataclasses import dataclass, field
from functools import cached_property
from html import escape

import msgspec
from selectolax.lexbor import LexborHTMLParser

_ELEMENT, _TEXT = 1, 3
_NOT_MARKUP = ("STYLE", "SCRIPT", "IFRAME", "NOSCRIPT", "TEXTAREA", "TITLE", "TEMPLATE")


@dataclass
class _Node:
    id: int
    name: str
    text: str
    attributes: list[str]
    style: dict[str, str] | None = None
    value: str = ""
    children: list["_Node"] = field(default_factory=list)

    def walk(self):
        yield self
        for child in self.children:
            yield from child.walk()

    def markup(self) -> str:
        if self.name == "#text":
            return "." * bool(self.text.strip())
        pairs = [("data-node", str(self.id)), *zip(self.attributes[::2], self.attributes[1::2], strict=True)]
        given = "".join(f' {name}="{escape(value)}"' for name, value in pairs)
        within = "" if self.name in _NOT_MARKUP else "".join(each.markup() for each in self.children)
        return f"<{self.name}{given}>{within}" + f"</{self.name}>" * (self.name != "BR")

    def described(self, depth: int) -> dict:
        node = {"nodeId": self.id, "backendNodeId": self.id, "nodeName": self.name, "nodeValue": self.text}
        editor = {"backendNodeId": 0, "nodeName": "#text", "nodeValue": self.value}
        root = {"backendNodeId": 0, "nodeName": "", "shadowRootType": "user-agent", "children": [editor]}
        return node | {
            "attributes": self.attributes,
            "children": [each.described(depth - 1) for each in self.children if depth],
            "shadowRoots": [root] if self.value else [],
        }


class RecordedDom:
    def __init__(self, snapshot: msgspec.Raw, styles: list[str]) -> None:
        self._snapshot, self._styles = msgspec.json.decode(snapshot), styles
        self._strings = [*self._snapshot["strings"], ""]
        self._found: list[int] = []
        documents = self._snapshot["documents"]
        self.url = self._strings[documents[0]["documentURL"]] if documents else ""

    def answer(self, method: str, params: dict) -> dict | None:
        """None where Chrome would refuse."""
        if method == "DOM.performSearch":
            trees = (LexborHTMLParser(f"<!doctype html>{root.markup()}") for root in self._roots)
            found = (node.attributes.get("data-node") for tree in trees for node in tree.css(params["query"]))
            self._found = [int(each) for each in dict.fromkeys(found) if each]
            return {"searchId": "", "resultCount": len(self._found)}
        if method == "DOM.getSearchResults":
            return {"nodeIds": self._found[: params["toIndex"]]}
        if method == "DOM.pushNodesByBackendIdsToFrontend":
            return {"nodeIds": params["backendNodeIds"]}
        if (node := self._nodes.get(params.get("backendNodeId") or params.get("nodeId"))) is None:
            return None
        if method == "DOM.describeNode":
            return {"node": node.described(params.get("depth", 0))}
        if method == "DOM.getContentQuads":
            return {"quads": [[0] * 8] if node.style else []}
        wanted = {(each["name"], each["value"]) for each in params["computedStyles"]}
        return {"nodeIds": [each.id for each in node.walk() if wanted & _style_of(each).items()]}

    @cached_property
    def _nodes(self) -> dict[int, _Node]:
        return {node.id: node for root in self._roots for node in root.walk()}

    @cached_property
    def _roots(self) -> list[_Node]:
        return [root for document in self._snapshot["documents"] for root in self._tree(document).children]

    def _tree(self, document: dict) -> _Node:
        strings, given, layout = self._strings, document["nodes"], document["layout"]
        columns = (given[each] for each in ("backendNodeId", "nodeName", "nodeValue", "attributes"))
        nodes = [
            _Node(number, strings[name], strings[text], [strings[each] for each in attributes])
            for number, name, text, attributes in zip(*columns, strict=True)
        ]
        for node, parent, kind in zip(nodes, given["parentIndex"], given["nodeType"], strict=True):
            if kind in (_ELEMENT, _TEXT) and not node.name.startswith("::"):
                nodes[parent].children.append(node)
        for index, style in zip(layout["nodeIndex"], layout["styles"], strict=True):
            nodes[index].style = dict(zip(self._styles, (strings[each] for each in style), strict=False))
        for values in given["inputValue"], given["textValue"]:
            for index, value in zip(values["index"], values["value"], strict=True):
                nodes[index].value = strings[value]
        return nodes[0]


def _style_of(node: _Node) -> dict[str, str]:
    if node.name == "#text":
        return {}
    return node.style or ({} if any(each.style for each in node.walk()) else {"display": "none"})
