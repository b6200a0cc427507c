"""HTML to an Outline: sentences under their headings, values with their labels, cells with their headers."""

import re
from collections.abc import Sequence
from itertools import pairwise

from truefact_rules.claims.english.sentences import split_sentences
from truefact_rules.claims.html.layout import Box, Layout, squeezed
from truefact_rules.claims.html.script_need import need_for_script
from truefact_rules.claims.html.tables import Row, lines_in, read_table, text_in
from truefact_rules.claims.page import Cell, Outline, Passage, TextRun
from truefact_rules.web.limits import Allowance

MAX_PASSAGES = 500_000
MAX_CELLS = 500_000  # Counting each row and column that a cell spans.

_LISTS = ("ul", "ol", "dl", "table", "menu")
_SECTIONS = frozenset("section article li td aside nav footer form details fieldset dd figure".split())
_MAX_CONTEXT_LENGTH = 300
_INLINE_PAIR = re.compile(r"([^:.!?]{1,50}): (.{1,80})")


def read_page(html: str, url: str, sheets: Sequence[str] = ()) -> Outline:
    """`sheets` are the page's linked style sheets. Raises TooComplex."""
    layout = Layout(html, url, sheets)
    document = layout.document
    title_node = document.css_first("head > title")
    title = squeezed(title_node.text()) if title_node else ""
    reader = _PassageReader(title)
    reader.read(layout.root, (), scoped=False)
    described = [meta.attributes.get("content") or "" for meta in document.css("meta[content]")]
    return Outline(
        url=url,
        title=title,
        language=((document.root.attributes.get("lang") if document.root else "") or "").lower(),
        items=tuple(layout.items),
        passages=tuple(reader.passages),
        embeds=tuple(layout.embeds),
        hidden=(*layout.hidden, *filter(None, described)),
        script=need_for_script(document, [item for item in layout.items if isinstance(item, TextRun)]),
    )


class _PassageReader:
    def __init__(self, title: str) -> None:
        self.passages: list[Passage] = []
        self._title = title
        self._cells = Allowance(MAX_CELLS, "has more than {} table cells, counting those that they span")
        self._sentences = Allowance(MAX_PASSAGES, "has more than {} sentences")
        # Headings by level. Labels that boxes open with rank below any heading.
        self._headings: list[tuple[int, str]] = []

    def read(self, box: Box, intro: tuple[str, ...], *, scoped: bool) -> None:
        """`scoped` boxes, such as cards and sections, take their headings with them when they end."""
        if box.tag == "table" and (rows := read_table(box, self._cells)):
            for row in rows:
                self._row(row, intro)
            return
        outer = list(self._headings)
        children = box.children
        values = _pairs(box)
        labels = set(values.values())
        kinds = [_kind(child) for child in children]
        repeated = {kind for kind, following in pairwise(kinds) if kind == following}
        label: tuple[str, ...] = ()
        terms: tuple[str, ...] = ()
        for index, child in enumerate(children):
            before = children[index - 1] if index else None
            near = (*terms, *label, *intro)
            if index in values:
                self._pair(children[values[index]], child, values[index] < index, (*label, *intro))
            elif index in labels:
                pass  # It is read with its value.
            elif isinstance(child, TextRun):
                self._line(child, near if child.level else (*_introduction(before, child), *near), before)
                label = () if child.level else label
            elif child.tag == "dt":
                self.read(child, (*label, *intro), scoped=True)
            else:
                is_card = child.tag in _SECTIONS or (kinds[index] in repeated and len(child.children) > 1)
                self.read(child, (*_introduction(before, child), *near), scoped=is_card)
            if isinstance(child, Box) and child.tag == "dt":
                follows_term = isinstance(before, Box) and before.tag == "dt"
                terms = (text_in(child), *(terms[:3] if follows_term else ()))
            elif index == 0 and isinstance(child, TextRun) and _labels_box(child, box, values, scoped):
                label = (child.text,)
        if scoped:
            self._headings = [*outer, *(each for each in self._headings if each[0] == 1 and not outer)]

    def _split(self, line: TextRun) -> list[str]:
        sentences = split_sentences(line.text, at_most=self._sentences.left + 1)
        self._sentences.spend(len(sentences))
        return sentences

    def _context(self, near: tuple[str, ...]) -> tuple[str, ...]:
        texts = (*near[:5], *(text for _, text in reversed(self._headings)), self._title)
        return tuple(dict.fromkeys(text for text in texts if 0 < len(text) <= _MAX_CONTEXT_LENGTH))

    def _line(self, line: TextRun, near: tuple[str, ...], before: Box | TextRun | None) -> None:
        if line.level:
            self._headings = [each for each in self._headings if each[0] < line.level]
            near = ()
        context = self._context(near)
        previous = _last_sentence(before)
        if not line.level and previous.endswith("?"):
            context = self._context((previous, *near))
        for sentence in self._split(line):
            pair = _INLINE_PAIR.fullmatch(sentence) if ": " in sentence else None
            if pair and len(pair[1].split()) <= 5 and len(pair[2].split()) <= 6 and ": " not in pair[2]:
                row = (Cell("", pair[1]), Cell("", pair[2]))
                self.passages.append(Passage(pair[2], (sentence,), context, "", row, 1, line.folded))
            else:
                text = f"✗ {sentence}" if line.mark == "✗" and len(sentence) < 80 else sentence
                self.passages.append(Passage(text, (sentence,), context, previous, folded=line.folded))
            previous = sentence
        if line.level:
            self._headings.append((line.level, line.text))

    def _pair(
        self, label: Box | TextRun, value: Box | TextRun, label_first: bool, near: tuple[str, ...]
    ) -> None:
        row = (Cell("", text_in(label)), Cell("", text_in(value)))
        snippet = " ".join(cell.text for cell in (row if label_first else row[::-1]))
        folded = any(line.folded for line in lines_in(value))
        context = tuple(text for text in self._context(near) if text != row[0].text)
        self.passages.append(Passage(row[1].text, (snippet,), context, "", row, 1, folded))

    def _row(self, row: Row, intro: tuple[str, ...]) -> None:
        context = self._context((*row.titles, *intro))
        headers = (row.header_snippet,) if row.header_snippet else ()
        for column, (cell, lines) in enumerate(zip(row.cells, row.lines, strict=True)):
            self._cells.spend(max(0, len(lines) - 1) + len(cell.text) // _MAX_CONTEXT_LENGTH)
            folded = any(line.folded for line in lines)
            is_prose = len(cell.text) > 60
            pieces = [piece for line in lines for piece in self._split(line)] if is_prose else [cell.text]
            for text in filter(None, pieces):
                quoted = (row.snippet,) if len(row.snippet) <= 400 else (text, row.cells[0].text[:200])
                self.passages.append(
                    Passage(text, (*quoted, *headers), context, "", row.cells, column, folded)
                )


def _kind(child: Box | TextRun) -> object:
    if isinstance(child, TextRun):
        return None
    return child.tag, (child.attributes.get("class") or "").partition(" ")[0]


def _last_sentence(node: Box | TextRun | None) -> str:
    if not isinstance(node, TextRun) or node.level:
        return ""
    return next(reversed(split_sentences(node.text[-2 * _MAX_CONTEXT_LENGTH :])), "")


def _introduction(before: Box | TextRun | None, child: Box | TextRun) -> tuple[str, ...]:
    """The sentence that leads into a list or a table."""
    if isinstance(child, TextRun) or not (sentence := _last_sentence(before)):
        return ()
    return (sentence,) if sentence.endswith(":") or child.tag in _LISTS else ()


def _is_label(text: str) -> bool:
    return len(text) <= 60 and len(text.split()) <= 6 and text[:1].isalpha() and not text.endswith((".", "!"))


def _is_value(text: str) -> bool:
    if len(text) > 40 or text.endswith(":"):
        return False
    return bool(
        re.match(r"\S*\d|[A-Z][a-z]{2,8}\.? \d\d?(?:st|nd|rd|th)?, \d|(?i:free|yes|no)$|[✓✔✗✘]$", text)
    )


def _labels_box(first: TextRun, box: Box, values: dict[int, int], scoped: bool) -> bool:
    """Whether a box opens with the name of what it holds, as a card does."""
    if first.level or box.tag in (*_LISTS, "html", "body", "pre") or {0, 2} <= set(values.values()):
        return False
    if box.tag in ("details", "fieldset"):
        return True
    return _is_label(first.text) and (scoped or len(box.children) <= 6)


def _pairs(box: Box) -> dict[int, int]:
    """For each child that is a short value, the child that labels it."""
    children = box.children
    if box.tag in ("ul", "ol", "pre", "tr"):
        return {}
    texts = [child.text if isinstance(child, TextRun) and not child.level else "" for child in children]
    if len(texts) % 2 == 0 and all(map(_is_value, texts[::2])) and all(map(_is_label, texts[1::2])):
        return {index: index + 1 for index in range(0, len(texts), 2)}  # Figures over their captions.
    pairs: dict[int, int] = {}
    for index, (label, value) in enumerate(pairwise(children)):
        if isinstance(label, Box) and isinstance(value, Box):
            defines = (label.tag, value.tag) == ("dt", "dd") and len(value.children) == 1
            paired = defines and isinstance(value.children[0], TextRun) and len(text_in(value)) <= 60
        elif index in pairs or not _is_label(texts[index]) or not 0 < len(texts[index + 1]) <= 60:
            paired = False
        else:
            announced = texts[index].endswith(":") or (len(texts) == 2 and texts[1][-1] not in ".!?")
            paired = announced or (_is_value(texts[index + 1]) and not re.search(r"\d", texts[index]))
        if paired:
            pairs[index + 1] = index
    return pairs
