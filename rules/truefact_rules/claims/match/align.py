"""Where each word of a claim is in one passage, or around it, and what stands there instead if it is not."""

import re
from collections import Counter
from functools import cached_property

from truefact_rules.claims.english import lexicon
from truefact_rules.claims.english.figures import Amount, Fit
from truefact_rules.claims.english.tokens import Lexeme, Token, Tokens, has_verb, tokenize
from truefact_rules.claims.english.units import IMPLIED_ATTRIBUTES
from truefact_rules.claims.match.amounts import fit_of
from truefact_rules.claims.match.surroundings import Nearness, Neighbour, sources_of
from truefact_rules.claims.page import Passage
from truefact_rules.claims.statement import Statement

_MAX_OCCURRENCES = 12
# A table says these by putting two things in one row.
_ROW_VERBS = lexicon.terms("allow support accept translate convert return store run available")


class Alignment:
    """Indexes into the claim's tokens are `mine`; those into the passage's are `theirs`.

    With `other_figure`, that figure of the claim is laid over one that differs from it: the way to find that
    "Basic costs $10 and Pro costs $20" contradicts "Basic costs $20".
    """

    def __init__(self, claim: Statement, passage: Passage, other_figure: int | None = None) -> None:
        self.claim = claim
        self.passage = passage
        self.tokens = tokenize(passage.text)
        self.sources = list(sources_of(passage, self.tokens, claim))
        self.key = self.tokens_of(Nearness.KEY)
        self.labels = self.key + self.tokens_of(Nearness.HEADER)
        amounts = [token.figure for token in claim.tokens if isinstance(token.figure, Amount)]
        attributes = (IMPLIED_ATTRIBUTES.get(each.unit.dimension, "") for each in amounts if each.unit)
        # What the claim's amounts say by themselves: "up to $5" is a price and a limit.
        self.implied = lexicon.terms(" ".join(attributes)) | (lexicon.LIMIT_WORDS if amounts else set())
        self.around: dict[int, tuple[Neighbour, Token]] = {}
        self.differs: dict[int, Fit] = {}
        options: dict[int, list[int]] = {}
        for mine in claim.content:
            if found := self._find_around(mine):
                self.around[mine] = found
            is_figure = claim.tokens[mine].figure
            if (
                places := self._find_figure(mine, mine == other_figure)
                if is_figure
                else self._find_word(mine)
            ):
                options[mine] = places[:_MAX_OCCURRENCES]
        self.spots = _tightest(options, self.tokens)
        self.borrowed = {mine: found for mine, found in self.around.items() if mine not in self.spots}
        self.places = {source.place for source, _ in self.around.values()}
        absent = [mine for mine in claim.content if mine not in self.spots and mine not in self.around]
        self.excused = [mine for mine in absent if self._is_excused(mine)]
        self.missing = [mine for mine in absent if mine not in self.excused]

    @cached_property
    def phrases(self) -> set[int]:
        """Those of the passage that hold the claim's words."""
        return {self.tokens[theirs].phrase for theirs in self.spots.values()}

    @cached_property
    def left_out(self) -> list[int]:
        """The passage's content that the claim does not have."""
        spots = set(self.spots.values())
        return [
            at
            for at, token in enumerate(self.tokens)
            if token.content and at not in spots and (token.figure or token.term not in self.claim.terms)
        ]

    def word_at(self, theirs: int) -> str:
        return self.tokens[theirs].word if 0 <= theirs < len(self.tokens) else ""

    def phrase(self, theirs: int) -> list[int]:
        return [at for at, token in enumerate(self.tokens) if token.phrase == self.tokens[theirs].phrase]

    def tokens_of(self, place: Nearness) -> Tokens:
        return next((source.tokens for source in self.sources if source.place is place), ())

    @property
    def answer(self) -> bool | None:
        """For a cell that only says yes or no."""
        text = self.passage.text.lower().strip(" .\ufe0f")
        if not self.passage.column or (text == "none" and self.spots):
            return None
        return True if text in lexicon.YES_MARKS else False if text in lexicon.NO_MARKS else None

    @property
    def coverage(self) -> float:
        needed = len(self.claim.content) - len(self.excused)
        return 1 - (len(self.missing) + len(self.differs)) / needed if needed else 0.0

    @property
    def closeness(self) -> float:
        """How much of the claim is in the passage itself, or tied closely to it."""
        return round(len(self.spots) + sum(source.place.closeness for source, _ in self.borrowed.values()), 1)

    @property
    def extras(self) -> int:
        """How much else the matched phrases and the cells that name the row speak of."""
        own = sum(self.tokens[at].phrase in self.phrases for at in self.left_out)
        beside = {each.text: each for each, _ in self.borrowed.values() if each.place is Nearness.BESIDE}
        naming = (*self.key, *(token for each in beside.values() for token in each.tokens))
        said = Counter(token.term for token in self.claim.tokens)
        return own + (Counter(token.term for token in naming if token.content) - said).total()

    def _find_word(self, mine: int) -> list[int]:
        token = self.claim.tokens[mine]
        same = [at for at, other in enumerate(self.tokens) if _same(token, other)]
        if same or mine in self.around or token.term in self.implied:
            return same
        rivals = [
            at
            for at, other in enumerate(self.tokens)
            if other.term not in self.claim.terms and _takes_place_of(other, token)
        ]
        if rivals:
            self.differs[mine] = Fit.DISAGREES
        return rivals

    def _find_figure(self, mine: int, must_differ: bool) -> list[int]:
        fits = {
            at: fit_of(self.claim.tokens, mine, self.tokens, at, self.labels)
            for at, token in enumerate(self.tokens)
            if token.figure
        }
        for fit in (Fit.AGREES, Fit.LOOSELY, Fit.DISAGREES)[must_differ * 2 :]:
            if places := [at for at in fits if fits[at] is fit]:
                if fit is not Fit.AGREES:
                    if not must_differ and self._names_something(mine):
                        return []
                    self.differs[mine] = fit
                return places
        return []

    def _names_something(self, mine: int) -> bool:
        """A figure that a label or heading has too, as in "Order 1042", need not be in the passage."""
        several = sum(bool(token.figure) for token in self.claim.tokens) > 1
        is_label = mine in self.around and self.around[mine][0].place is Nearness.KEY
        return is_label or (mine in self.around and (several or mine in self.claim.subject))

    def _find_around(self, mine: int) -> tuple[Neighbour, Token] | None:
        token = self.claim.tokens[mine]
        names_subject = mine in self.claim.subject or token.name
        for source in self.sources:
            if source.only_subject and not names_subject:
                continue
            for at, other in enumerate(source.tokens):
                if token.figure and other.figure:
                    if fit_of(self.claim.tokens, mine, source.tokens, at) is Fit.AGREES:
                        return source, other
                elif _same(token, other):
                    return source, other
        return None

    def _is_excused(self, mine: int) -> bool:
        """Whether the claim says no less without this word."""
        tokens = self.claim.tokens
        token = tokens[mine]
        if token.kind is not Lexeme.WORD or token.text.isupper():
            return False
        if token.term in self.implied:
            return True
        if token.verb and (self.passage.row or not has_verb(self.tokens)):
            return token.term in lexicon.LIGHT_VERBS | _ROW_VERBS
        if token.verb:  # A light verb with nothing after it is the whole point, as in "the box was used".
            return token.term in lexicon.LIGHT_VERBS and mine != self.claim.content[-1]
        # "Plan" in "the Pro plan", but not "users" in "5 users".
        in_subject = mine in self.claim.subject
        if token.term not in lexicon.SORT_NOUNS or (mine and tokens[mine - 1].figure and not in_subject):
            return False
        found = (at for at in (*self.spots, *self.around) if abs(at - mine) <= (3 if in_subject else 1))
        return any(not tokens[at].figure or at == mine + 1 for at in found)


def _same(token: Token, other: Token) -> bool:
    if other.figure or not other.content:
        return False
    if token.text.isupper() and other.text.isupper():  # Stems would make AIDS an AID.
        return token.word == other.word
    return token.term == other.term


def _takes_place_of(other: Token, token: Token) -> bool:
    if other.kind is not token.kind or (token.past and other.name and not other.past):
        return False
    if token.kind is Lexeme.CODE:
        return _shape(token) == _shape(other) != ""
    return lexicon.contrary(token.term, other.term) or lexicon.contrary(token.word, other.word)


def _shape(code: Token) -> str:
    """Such as "x-x" for A-1042, and "x@x.x" for an email address. Empty for a code that is only a name."""
    return re.sub(r"[^\W_]+", "x", code.term) if re.search(r"[\d@]", code.term) else ""


def _tightest(options: dict[int, list[int]], tokens: Tokens) -> dict[int, int]:
    """One place for each word, so that they lie as close together and as much in order as they can."""
    paths: list[tuple[float, tuple[int, ...]]] = [(0, ())]
    for places in options.values():
        paths = [
            min((cost + _jump(tokens, path, place), (*path, place)) for cost, path in paths)
            for place in places
        ]
    return dict(zip(options, min(paths)[1], strict=True))


def _jump(tokens: Tokens, path: tuple[int, ...], to: int) -> float:
    if not path:
        return 0
    here, there = tokens[path[-1]], tokens[to]
    distance = (to - path[-1]) * 0.3 if to > path[-1] else 2 + (path[-1] - to) * 0.4
    return (
        distance + 3 * (here.phrase != there.phrase) + 8 * (here.clause != there.clause) + 20 * (to in path)
    )
