"""A table as rows of cells under their headers."""

import re
from collections.abc import Iterator

from msgspec import Struct

from truefact_rules.claims.html.layout import Box
from truefact_rules.claims.page import Cell, TextRun
from truefact_rules.web.limits import Allowance

MAX_COLUMNS = 64
_MAX_HEADER = 300


class Row(Struct, frozen=True):
    cells: tuple[Cell, ...]
    lines: tuple[tuple[TextRun, ...], ...]  # Of each cell.
    snippet: str
    header_snippet: str
    titles: tuple[str, ...]  # A heading row above it, and the caption.


def lines_in(node: Box | TextRun) -> Iterator[TextRun]:
    stack = [node]
    while stack:
        node = stack.pop()
        if isinstance(node, TextRun):
            yield node
        else:
            stack += reversed(node.children)


def text_in(node: Box | TextRun) -> str:
    return " ".join(line.text for line in lines_in(node) if line.text)


def read_table(table: Box, allowance: Allowance) -> list[Row] | None:
    """None for a table that only lays out a page."""
    found = list(_rows(table, in_head=False))
    if not _holds_data(table, [cells for cells, _ in found]):
        return None
    caption = [
        text_in(child) for child in table.children if isinstance(child, Box) and child.tag == "caption"
    ]
    grid = _grid([cells for cells, _ in found], allowance)
    contents = {id(cell): _content(cell) for cells, _ in found for cell in cells[:MAX_COLUMNS]}
    headers: list[list[str]] = []
    names: list[str] = []
    rows, section, header_snippet, after_header = [], [], "", False
    for index, ((own, in_head), cells) in enumerate(zip(found, grid, strict=True)):
        snippet = " ".join(filter(None, map(text_in, own)))
        if len(own) == 1 and len(cells) > 1 and all(cell is own[0] for cell in cells):
            section = [snippet]
            rows.append(Row((Cell("", snippet),), (tuple(lines_in(own[0])),), snippet, "", tuple(caption)))
        elif in_head or _is_header(own) or (index == 0 and _reads_as_header(grid)):
            texts = [contents[id(cell)][0][:_MAX_HEADER] for cell in cells]
            headers = [*headers[-3:], texts] if after_header else [texts]
            names = [_header(headers, column) for column in range(max(map(len, headers)))]
            header_snippet, after_header = snippet, True
        else:
            after_header = False
            named = tuple(
                Cell(names[at] if at < len(names) else "", contents[id(cell)][0])
                for at, cell in enumerate(cells)
            )
            lines = tuple(contents[id(cell)][1] for cell in cells)
            rows.append(Row(named, lines, snippet, header_snippet, (*section, *caption)))
    return rows or None


def _rows(box: Box, *, in_head: bool) -> Iterator[tuple[list[Box], bool]]:
    for child in box.children:
        if isinstance(child, Box) and child.tag == "tr":
            cells = [cell for cell in child.children if isinstance(cell, Box)]
            if cells:
                yield cells, in_head
        elif isinstance(child, Box) and child.tag != "table":
            yield from _rows(child, in_head=in_head or child.tag == "thead")


def _holds_data(table: Box, rows: list[list[Box]]) -> bool:
    if table.attributes.get("role") == "presentation" or all(len(cells) < 2 for cells in rows):
        return False
    return not any(
        any(isinstance(child, Box) and child.tag == "table" for child in cell.children)
        or (cell.tag == "td" and len(cell.children) > 2 and any(line.level for line in lines_in(cell)))
        for cells in rows
        for cell in cells
    )


def _span(cell: Box, name: str) -> int:
    value = (cell.attributes.get(name) or "").strip()
    return max(1, int(value)) if value.isdecimal() and len(value) < 5 else 1


def _grid(rows: list[list[Box]], allowance: Allowance) -> list[list[Box]]:
    """Each cell repeated over the columns and rows that it spans."""
    grid = []
    hanging: dict[int, tuple[Box, int]] = {}  # By column: a cell from above, and the last row it reaches.
    for index, cells in enumerate(rows):
        row: list[Box] = []
        waiting = cells[::-1]
        while len(row) < MAX_COLUMNS:
            above = hanging.get(len(row))
            if above and above[1] >= index:
                row.append(above[0])
            elif waiting:
                cell = waiting.pop()
                last_row = index + _span(cell, "rowspan") - 1
                for _ in range(min(_span(cell, "colspan"), MAX_COLUMNS - len(row))):
                    hanging[len(row)] = (cell, last_row)
                    row.append(cell)
            else:
                break
        allowance.spend(len(row))
        grid.append(row)
    return grid


def _is_header(cells: list[Box]) -> bool:
    if len(cells) == 2 and re.search(r"\d", text_in(cells[1])):
        return False  # A total in bold.
    return len(cells) > 1 and all(cell.tag == "th" for cell in cells[1:])


def _reads_as_header(grid: list[list[Box]]) -> bool:
    """A first row of plain cells, all short words, over three columns or more."""
    texts = list(map(text_in, grid[0]))
    wordy = not any(re.search(r"\d", text) or len(text) > 40 for text in texts)
    return len(texts) > 2 and len(grid) > 1 and wordy and grid[0][0].tag == "td"


def _header(headers: list[list[str]], column: int) -> str:
    return " ".join(dict.fromkeys(row[column] for row in headers if column < len(row) and row[column]))


def _content(cell: Box) -> tuple[str, tuple[TextRun, ...]]:
    lines = tuple(lines_in(cell))
    return " ".join(line.text for line in lines if line.text) or next(
        (line.mark for line in lines), ""
    ), lines
