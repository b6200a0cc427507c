"""Looking at a large page: Chrome finds the elements that may hold a message, and describes those alone."""

from collections.abc import Sequence

import msgspec

from truefact.chrome.commands import Json
from truefact.chrome.connection import Question
from truefact.watch.page.tab import Tab
from truefact_rules.page.excerpt import ASKED_STYLES, Node, read_excerpt, selectors
from truefact_rules.web.notices import Look
from truefact_rules.web.styles import Style

_MAX_FOUND = 300
_DEPTH = 10


class Excerpts:
    """Of one document."""

    def __init__(self, tab: Tab, ignored: Sequence[str]) -> None:
        self._tab, self._ignored = tab, ignored
        self._selectors = selectors(ignored)
        self._found: list[int] = []
        self._styled: dict[int, tuple[list[object], dict[int, Style]]] = {}
        """The styles within each element, with what it held then."""

    async def look(self, *, searches: bool) -> Look:
        """Without a search, it is at the elements that the last one found. Raises CdpError."""
        async with self._tab.document() as document:
            if searches:
                self._found = await self._search()
            roots = await self._shown()
            await self._style(roots)
        styles = {node: style for _, found in self._styled.values() for node, style in found.items()}
        return read_excerpt(document.get("documentURL", ""), roots, styles, self._ignored)

    async def _search(self) -> list[int]:
        search = await self._tab.call("DOM.performSearch", query=self._selectors[0])
        if search["resultCount"] > _MAX_FOUND and self._selectors[1:]:
            del self._selectors[0]
            return await self._search()
        if not (count := min(search["resultCount"], _MAX_FOUND)):
            return []
        found = await self._tab.call(
            "DOM.getSearchResults", searchId=search["searchId"], fromIndex=0, toIndex=count
        )
        asked = [self._tab.ask("DOM.describeNode", nodeId=each) for each in found["nodeIds"]]
        return [each["node"]["backendNodeId"] for each in await self._tab.answers(asked) if each]

    async def _shown(self) -> list[Node]:
        """Those that have a box, and are within no other."""
        boxes = [self._tab.ask("DOM.getContentQuads", backendNodeId=each) for each in self._found]
        shown = zip(self._found, await self._tab.answers(boxes), strict=True)
        nodes = await self._nodes([self._describe(each) for each, box in shown if box.get("quads")])
        within = {each.backend_node_id for node in nodes for each in node.walk() if each is not node}
        return [node for node in nodes if node.backend_node_id not in within]

    async def _style(self, roots: list[Node]) -> None:
        """Styles are kept with what each held beforehand, so that what comes meanwhile is asked about again.

        Only those that changed or hide something are asked about, since that takes a node id, and to give one
        Chrome lists the siblings of every node above it.
        """
        before, self._styled = self._styled, {}
        for root in roots:
            content, styles = before.get(root.backend_node_id, ([], {}))
            if content == root.content and not any("opacity" in each for each in styles.values()):
                self._styled[root.backend_node_id] = content, styles
        held = {each.backend_node_id: each.content for each in roots}
        if not (changed := [each for each in held if each not in self._styled]):
            return
        pushed = await self._tab.call("DOM.pushNodesByBackendIdsToFrontend", backendNodeIds=changed)
        asked = [[self._with_style(each, style) for style in ASKED_STYLES] for each in pushed["nodeIds"]]
        # Only now do the nodes that were found have ids.
        described = await self._nodes([self._describe(each) for each in changed])
        styles_by_id: dict[int, Style] = {}
        for questions in asked:
            for style, answer in zip(ASKED_STYLES, await self._tab.answers(questions), strict=True):
                for node_id in answer.get("nodeIds", ()):
                    styles_by_id.setdefault(node_id, {}).update(style)
        for root in described:
            found = {each.backend_node_id: styles_by_id.get(each.node_id, {}) for each in root.walk()}
            self._styled[root.backend_node_id] = held[root.backend_node_id], found

    def _describe(self, backend_node_id: int) -> Question[Json]:
        return self._tab.ask("DOM.describeNode", backendNodeId=backend_node_id, depth=_DEPTH, pierce=True)

    def _with_style(self, node_id: int, any_of: Style) -> Question[Json]:
        styles = [{"name": name, "value": value} for name, value in any_of.items()]
        return self._tab.ask(
            "DOM.getNodesForSubtreeByStyle", nodeId=node_id, computedStyles=styles, pierce=True
        )

    async def _nodes(self, questions: list[Question[Json]]) -> list[Node]:
        return [msgspec.convert(each["node"], Node) for each in await self._tab.answers(questions) if each]
