"""Finding the passages that share a claim's rarer words, without tokenizing the whole page."""

import re
from collections import defaultdict
from collections.abc import Iterator
from heapq import nlargest
from math import log

from truefact_rules.claims.english.figures import Amount
from truefact_rules.claims.english.lexicon import NEGATIVE_WORDS, spellings, term_of
from truefact_rules.claims.english.tokens import IDEOGRAPHS, Lexeme, Token, fold, plainly_worded
from truefact_rules.claims.page import Outline, Passage
from truefact_rules.claims.statement import Statement

_WORD = re.compile(rf"[{IDEOGRAPHS}]|\d+|[^\W\d_{IDEOGRAPHS}]+|^\W$")
_THOUSANDS = re.compile(r",(?<=\d,)(?=\d{3})")
_OWN, _ROW, _AROUND = 1.0, 0.8, 0.5
# Rewording is too slow for every text of a page, so only those that may need it get it.
_MAY_BE_REWORDED = re.compile(
    r"sign[- ]?[iou]|log[- ]?[io][nfu]|logging in"
    r"|united|sold out|u\.[sk]|e-mail|per |/ ?(?:mo|y)|a (?:month|year)"
)


class Index:
    def __init__(self, page: Outline) -> None:
        self.page = page
        # Headings and cells recur in many passages, so each distinct text is split once.
        self._users: dict[str, list[tuple[int, float]]] = defaultdict(list)
        for number, passage in enumerate(page.passages):
            for text, weight in _texts(passage):
                self._users[text].append((number, weight))
        self._holders: dict[str, list[str]] = defaultdict(list)
        for text in self._users:
            for word in set(_WORD.findall(searchable(text))):
                self._holders[word].append(text)

    def search(self, claim: Statement, limit: int, *, floor: float = 0) -> list[Passage]:
        """The best first. A `floor` leaves out most of those that score under that share of the best."""
        scores: dict[int, float] = defaultdict(float)
        passages = self.page.passages
        for token in (claim.tokens[at] for at in claim.content):
            weights: dict[int, float] = {}
            for text in self._texts_with(token):
                for number, weight in self._users[text]:
                    weights[number] = max(weight, weights.get(number, 0))
            # Below any word, so that a passage with another figure is found as well.
            rarity = 0.6 if token.figure else 1 + log(1 + len(passages) / (1 + len(weights))) / 2
            for number, weight in weights.items():
                scores[number] += rarity * (1 + weight)
        best = nlargest(
            limit, sorted(scores), key=lambda n: scores[n] - min(len(passages[n].text), 400) / 2000
        )
        # A cell borrows from its row, so it needs a lower score than a sentence, and costs less to read.
        least = {n: floor * scores[best[0]] * (0.6 if passages[n].row or n in best[:6] else 1) for n in best}
        return [passages[number] for number in best if scores[number] >= least[number]]

    def _texts_with(self, token: Token) -> set[str]:
        if token.kind is Lexeme.WORD:
            prefixes = tuple(spellings(token.term))  # Stemming every word of the page would be slow.
            forms = [
                word for word in self._holders if word.startswith(prefixes) and term_of(word) == token.term
            ]
            forms += (word for word, plain in NEGATIVE_WORDS.items() if term_of(plain) == token.term)
            return {text for word in (*forms, token.word) for text in self._holders.get(word, ())}
        spelt = token.figure.spelling if isinstance(token.figure, Amount) else token.word
        parts = [set(self._holders.get(word, ())) for word in _WORD.findall(searchable(spelt))] or [set()]
        return set.union(*parts) if token.figure else set.intersection(*parts)


def searchable(text: str) -> str:
    """Folded, and followed by its plain wording where that differs."""
    folded = fold(text)
    if _MAY_BE_REWORDED.search(folded) or "US" in text:
        folded = f"{folded} {fold(plainly_worded(text))}"
    return _THOUSANDS.sub("", folded) if "," in folded else folded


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
