"""Finding the passages that share a claim's rarer words, without tokenizing the whole page."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator
from heapq import nlargest
from itertools import accumulate
from math import log

from truefact_rules.claims.english.figures import Amount
from truefact_rules.claims.english.lexicon import (
    LIGHT_VERBS,
    NEGATIVE_WORDS,
    SORT_NOUNS,
    spellings,
    term_of,
    terms,
)
from truefact_rules.claims.english.tokens import IDEOGRAPHS, Lexeme, Token, fold, plainly_worded
from truefact_rules.claims.english.units import IMPLIED_ATTRIBUTES
from truefact_rules.claims.match.amounts import LIMIT_WORDS
from truefact_rules.claims.page import Outline, Passage

_LETTER = rf"[^\W\d_{IDEOGRAPHS}]"
_WORD = re.compile(rf"[{IDEOGRAPHS}]|\d+|{_LETTER}+")
_DIGIT, _ONE_LETTER, _IDEOGRAPH = map(re.compile, (r"\d", _LETTER, f"[{IDEOGRAPHS}]"))
_THOUSANDS = re.compile(r",(?<=\d,)(?=\d{3})")
_OWN, _ROW, _AROUND = 1.0, 0.8, 0.5
_ALWAYS_READ = 6
# Rewording is too slow for every text of a page, so only those that may need it get it.
_MAY_BE_REWORDED = re.compile(
    r"sign[- ]?[iou]|log[- ]?[io][nfu]|logging in"
    r"|united|sold out|u\.[sk]|e-mail|per |/ ?(?:mo|y)|a (?:month|year)"
)
_MAY_GO_UNSAID = LIGHT_VERBS | SORT_NOUNS | LIMIT_WORDS | terms(" ".join(IMPLIED_ATTRIBUTES.values()))


class Index:
    """The page's texts are searched as one string, which costs less than splitting them into words."""

    def __init__(self, page: Outline) -> None:
        self.page = page
        # Headings and cells recur in many passages, so each distinct text is kept once.
        users: dict[str, list[tuple[int, float]]] = defaultdict(list)
        for number, passage in enumerate(page.passages):
            for text, weight in _texts(passage):
                users[text].append((number, weight))
        self._texts, self._users = list(users), list(users.values())
        folded = list(map(searchable, users))
        self._whole = "\n".join(folded)
        self._ends = list(accumulate(len(text) + 1 for text in folded))
        self._found: dict[str, dict[str, set[int]]] = {}

    def search(self, tokens: Iterable[Token], limit: int, *, floor: float = 0) -> list[Passage]:
        """The best first.

        A `floor` leaves out those that score under that share of the best, and, after the first few,
        sentences that lack too many words to support or contradict anything.
        """
        scores: dict[int, float] = defaultdict(float)
        passages = self.page.passages
        with_figure: set[int] = set()
        needed: list[dict[int, float]] = []
        for token in tokens:
            weights: dict[int, float] = {}
            for text in self._texts_with(token):
                for number, weight in self._users[text]:
                    if weight > weights.get(number, 0):
                        weights[number] = weight
            # Below any word, so that a passage with another figure is found as well.
            rarity = 0.6 if token.figure else 1 + log(1 + len(passages) / (1 + len(weights))) / 2
            with_figure.update(weights if token.figure else ())
            if token.kind is Lexeme.WORD and token.term not in _MAY_GO_UNSAID:
                needed.append(weights)
            for number, weight in weights.items():
                scores[number] += rarity * (1 + weight)
        best = nlargest(limit, scores, key=lambda n: scores[n] - min(len(passages[n].text), 400) / 2000)

        def is_close(rank: int, number: int) -> bool:
            lacking = sum(number not in holders for holders in needed)
            hopeless = rank >= _ALWAYS_READ and lacking > 1 and not passages[number].row
            return not hopeless and (number in with_figure or scores[number] >= floor * scores[best[0]])

        return [passages[number] for rank, number in enumerate(best) if not floor or is_close(rank, number)]

    def _texts_with(self, token: Token) -> set[int]:
        if token.kind is Lexeme.WORD:
            negatives = [word for word, plain in NEGATIVE_WORDS.items() if term_of(plain) == token.term]
            found = [self._beginning(word).get(word, set()) for word in (*negatives, token.word)]
            for prefix in spellings(token.term):
                found += [
                    texts for word, texts in self._beginning(prefix).items() if term_of(word) == token.term
                ]
            return set().union(*found)
        spelt = token.figure.spelling if isinstance(token.figure, Amount) else token.word
        parts = [self._beginning(word).get(word, set()) for word in _WORD.findall(searchable(spelt))]
        if not parts:
            return {at for at, text in enumerate(self._texts) if len(text) < 4 and token.word in text}
        return set.union(*parts) if token.figure else set.intersection(*parts)

    def _beginning(self, prefix: str) -> dict[str, set[int]]:
        """Each word that begins so, with the texts that hold it."""
        if prefix and prefix not in self._found:
            words: dict[str, set[int]] = defaultdict(set)
            continued = _DIGIT if prefix[0].isdigit() else None if _IDEOGRAPH.match(prefix) else _ONE_LETTER
            at = self._whole.find(prefix)
            while at >= 0:
                word = _WORD.match(self._whole, at)
                if word and not (at and continued and continued.match(self._whole, at - 1)):
                    words[word[0]].add(bisect_right(self._ends, at))
                at = self._whole.find(prefix, word.end() if word else at + 1)
            self._found[prefix] = dict(words)
        return self._found.get(prefix, {})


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
