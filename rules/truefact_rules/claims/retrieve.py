"""Finding the passages that share a claim's rarer words, without tokenizing the whole page."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator
from heapq import nlargest
from math import log

from truefact_rules.claims.english.figures import Amount
from truefact_rules.claims.english.lexicon import NEGATIVE_WORDS, spellings, term_of
from truefact_rules.claims.english.tokens import IDEOGRAPHS, Kind, Token, fold, plainly_worded
from truefact_rules.claims.page import Page, Passage

_WORD = re.compile(rf"[{IDEOGRAPHS}]|\d+(?:,\d{{3}})*|[^\W\d_{IDEOGRAPHS}]+")
_OWN, _ROW, _AROUND = 1.0, 0.8, 0.5
# Rewording is too slow for every text of a page, so only those that may need it get it.
_MAY_BE_REWORDED = re.compile(
    r"(?:sign|log)[- ]|united|sold out|u\.[sk]|e-mail|per |/ ?(?:mo|y)|a (?:month|year)"
)


class Index:
    def __init__(self, page: Page) -> None:
        self.page = page
        # Headings and cells recur in many passages, so each distinct text is split once.
        self._users: dict[str, list[tuple[int, float]]] = defaultdict(list)
        for number, passage in enumerate(page.passages):
            for text, weight in _texts(passage):
                self._users[text].append((number, weight))
        self._holders: dict[str, list[str]] = defaultdict(list)
        for text in self._users:
            for word in set(_words(text)):
                self._holders[word].append(text)
        self._vocabulary = sorted(self._holders)

    def search(self, tokens: Iterable[Token], limit: int, *, floor: float = 0) -> list[Passage]:
        """The best first. `floor` leaves out those that score under that share of the best."""
        scores: dict[int, float] = defaultdict(float)
        passages = self.page.passages
        with_figure: set[int] = set()
        for token in tokens:
            weights: dict[int, float] = {}
            for text in self._texts_with(token):
                for number, weight in self._users[text]:
                    if weight > weights.get(number, 0):
                        weights[number] = weight
            # Below any word, so that a passage with another figure is found as well.
            rarity = 0.6 if token.figure else 1 + log(1 + len(passages) / (1 + len(weights))) / 2
            with_figure.update(weights if token.figure else ())
            for number, weight in weights.items():
                scores[number] += rarity * (1 + weight)
        best = nlargest(limit, scores, key=lambda n: scores[n] - min(len(passages[n].text), 400) / 2000)
        return [
            passages[number]
            for number in best
            if number in with_figure or scores[number] >= floor * scores[best[0]]
        ]

    def mentions(self, token: Token) -> bool:
        return bool(self._texts_with(token))

    def _texts_with(self, token: Token) -> set[str]:
        if token.kind is Kind.WORD:
            negatives = [word for word, plain in NEGATIVE_WORDS.items() if term_of(plain) == token.term]
            forms = {*self._inflections(token.term), *negatives, token.word}
            return {text for form in forms for text in self._holders.get(form, ())}
        spelt = token.figure.spelling if isinstance(token.figure, Amount) else token.word
        parts = [set(self._holders.get(word, ())) for word in _words(spelt)]
        if not parts:
            return {text for text in self._users if len(text) < 4 and token.word in text}
        return set.union(*parts) if token.figure else set.intersection(*parts)

    def _inflections(self, term: str) -> Iterator[str]:
        for prefix in spellings(term):
            for position in range(bisect_left(self._vocabulary, prefix), len(self._vocabulary)):
                word = self._vocabulary[position]
                if not word.startswith(prefix):
                    break
                if term_of(word) == term:
                    yield word


def _words(text: str) -> list[str]:
    folded = fold(text)
    if _MAY_BE_REWORDED.search(folded) or "US" in text:
        folded = f"{folded} {fold(plainly_worded(text))}"
    return [word.replace(",", "") for word in _WORD.findall(folded)]


def _texts(passage: Passage) -> Iterator[tuple[str, float]]:
    yield passage.text, _OWN
    if passage.row:
        yield passage.row[passage.column].header, _OWN
        yield passage.row[0].header, _AROUND
        for column, cell in enumerate(passage.row[:8]):
            yield cell.text, _ROW if column else _OWN
    for text in (*passage.context, passage.previous):
        if text:
            yield text, _AROUND
