"""Cutting a block of text into sentences, each a verbatim piece of it."""

import re

MAX_SENTENCE = 1200
_END = re.compile(
    r"""[.!?]["'”’)]?(?:\[\d{1,3}\]){0,5} (?=["'“‘(]?[^\sa-z,.;:)])|[。！？]"""
    r"|(?<=[a-z\d]{6})\. (?=[a-z])"  # After a word too long to be an abbreviation, a name from code may open.
)
_ABBREVIATION = re.compile(
    r"(?:\b(?:mrs?|ms|dr|prof|st|jr|sr|inc|ltd|co|corp|bros|vs|approx|fig|vol|ave|est|incl|excl|cf|"
    r"jan|feb|mar|apr|jun|jul|aug|sept?|oct|nov|dec|e\.g|i\.e|u\.s|u\.k)|(?<![\w°])(?-i:[A-Z]))\.$",
    re.I,
)
_BEFORE_NUMBER = re.compile(r"\b(?:no|nr|max|min|pp?)\. [\d$€£#]", re.I)


def split_sentences(text: str, at_most: int | None = None) -> list[str]:
    if len(text) <= MAX_SENTENCE and not _END.search(text):
        return [text.strip()] if text.strip() else []
    sentences: list[str] = []
    start = 0
    for end in _END.finditer(text):
        if len(sentences) == at_most:
            return sentences
        stop = end.start() + 1
        window = max(0, stop - 8)
        if _ABBREVIATION.search(text, window, stop) or _BEFORE_NUMBER.search(text, window, stop + 2):
            continue
        sentences.append(text[start : end.end()].strip())
        start = end.end()
    sentences.append(text[start:].strip())
    return [piece for sentence in sentences for piece in _bounded(sentence) if piece]


def _bounded(sentence: str) -> list[str]:
    pieces, start = [], 0
    while len(sentence) - start > MAX_SENTENCE:
        window = (start + MAX_SENTENCE // 2, start + MAX_SENTENCE)
        cuts = (sentence.rfind(mark, *window) for mark in ("; ", ", ", " "))
        cut = next((cut + 1 for cut in cuts if cut > 0), window[1])
        pieces.append(sentence[start:cut].strip())
        start = cut
    return [*pieces, sentence[start:].strip()]
