"""Where each word of a claim is in one passage, or around it, and what stands there instead if it is not."""

from collections import Counter
from functools import cached_property
from itertools import combinations, pairwise

from truefact_rules.claims.english import lexicon
from truefact_rules.claims.english.figures import Amount, Fit
from truefact_rules.claims.english.tokens import Lexeme, Token, Tokens, has_verb, tokenize
from truefact_rules.claims.english.units import IMPLIED_ATTRIBUTES
from truefact_rules.claims.match.amounts import LIMIT_WORDS, fit_of
from truefact_rules.claims.match.surroundings import Nearness, Neighbour, sources_of
from truefact_rules.claims.page import Passage
from truefact_rules.claims.statement import Statement

_MAX_OCCURRENCES = 12
# A table says these by putting two things in one row.
_ROW_VERBS = lexicon.terms("allow support accept translate convert return store run available")
_NOT_GIVEN_NAMES = lexicon.terms("new north south east west old upper lower great saint san los")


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
        self.labels: Tokens = tuple(
            token
            for each in self.sources
            if each.place in (Nearness.KEY, Nearness.HEADER)
            for token in each.tokens
        )
        self.around: dict[int, tuple[Neighbour, Token]] = {}
        self.differs: dict[int, Fit] = {}
        self.excused: list[int] = []
        self.missing: list[int] = []
        options: dict[int, list[int]] = {}
        for mine in claim.content:
            if found := self._find_around(mine):
                self.around[mine] = found
            if places := self._find_in_text(mine, mine == other_figure):
                options[mine] = places[:_MAX_OCCURRENCES]
        self.spots = _tightest(options, self.tokens)
        for first, second in combinations(list(self.spots), 2):
            # One word of the passage cannot be part of two different names.
            names = claim.tokens[first].name and claim.tokens[second].name and first > 0
            names = names and claim.tokens[first - 1].term != claim.tokens[second - 1].term
            if names and self.spots.get(first) == self.spots.get(second):
                self.spots.pop(first, None)
        for mine in claim.content:
            if mine not in self.spots and mine not in self.around:
                (self.excused if self._is_excused(mine) else self.missing).append(mine)

    @cached_property
    def matched(self) -> frozenset[int]:
        """The passage's tokens that the claim accounts for, including repeats of its words."""
        said = {
            self.claim.tokens[mine].term for mine in self.claim.content if not self.claim.tokens[mine].figure
        }
        phrases = {self.tokens[theirs].phrase for theirs in self.spots.values()}
        repeats = (
            at for at, token in enumerate(self.tokens) if token.term in said and token.phrase in phrases
        )
        return frozenset((*self.spots.values(), *repeats))

    @cached_property
    def subject_spots(self) -> list[int]:
        return [at for mine, at in self.spots.items() if mine in self.claim.subject]

    @cached_property
    def predicate_spots(self) -> list[int]:
        return [at for mine, at in self.spots.items() if mine not in self.claim.subject]

    @cached_property
    def borrowed(self) -> dict[int, tuple[Neighbour, Token]]:
        """The claim's words that are only around the passage."""
        return {mine: found for mine, found in self.around.items() if mine not in self.spots}

    @cached_property
    def places(self) -> set[Nearness]:
        return {source.place for source, _ in self.around.values()}

    @cached_property
    def verbatim(self) -> bool:
        """Whether the claim is this very sentence."""
        claimed, stated = (
            [each.text.lower() for each in side if each.word != "."]
            for side in (self.claim.tokens, self.tokens)
        )
        return claimed == stated and has_verb(self.tokens) and not self.passage.row and stated[-1] != "?"

    def word_at(self, theirs: int) -> str:
        return self.tokens[theirs].word if 0 <= theirs < len(self.tokens) else ""

    def unmatched(self, start: int = 0, end: int | None = None) -> list[int]:
        span = range(start, len(self.tokens) if end is None else end)
        return [at for at in span if self.tokens[at].content and at not in self.matched]

    def phrase(self, theirs: int) -> list[int]:
        return [at for at, token in enumerate(self.tokens) if token.phrase == self.tokens[theirs].phrase]

    @property
    def answer(self) -> bool | None:
        """For a cell that only says yes or no."""
        text = self.passage.text.lower().strip(" .\ufe0f")
        if not self.passage.row or not self.passage.column or (text == "none" and self.spots):
            return None
        return True if text in lexicon.YES_MARKS else False if text in lexicon.NO_MARKS else None

    @property
    def coverage(self) -> float:
        needed = len(self.claim.content) - len(self.excused)
        return 1 - (len(self.missing) + len(self.differs)) / needed if needed else 0.0

    @property
    def closeness(self) -> float:
        """How much of the claim is in the passage itself, or tied closely to it."""
        closeness = float(len(self.spots))
        for mine, (source, token) in self.borrowed.items():
            inflected = (
                source.place is Nearness.KEY and token.word != self.claim.tokens[mine].word
            )  # ftp, ftps
            closeness += source.place.closeness - 0.1 * inflected
        return round(closeness, 1)

    @property
    def extras(self) -> int:
        """How much else the matched phrases and the label speak of."""
        phrases = {self.tokens[theirs].phrase for theirs in self.spots.values()}
        own = sum(self.tokens[at].phrase in phrases for at in self.unmatched())
        said = Counter(self.claim.tokens[mine].term for mine in self.claim.content)
        key = Counter(token.term for token in self.key if token.content)
        beside = {
            each.text: each.tokens for each, _ in self.borrowed.values() if each.place is Nearness.BESIDE
        }
        key.update(token.term for tokens in beside.values() for token in tokens if token.content)
        return own + (key - said).total()

    @property
    def key(self) -> Tokens:
        return next((source.tokens for source in self.sources if source.place is Nearness.KEY), ())

    def _find_in_text(self, mine: int, must_differ: bool) -> list[int]:
        token = self.claim.tokens[mine]
        if token.figure:
            return self._find_figure(mine, must_differ)
        same = [at for at, other in enumerate(self.tokens) if other.content and _same(token, other)]
        if same or (mine in self.around and self.around[mine][0].place is not Nearness.FAR):
            return same
        said = {other.term for other in self.claim.tokens}
        rivals = [
            at
            for at, other in enumerate(self.tokens)
            if other.content and other.term not in said and _takes_place_of(other, token)
        ]
        if (
            rivals
            and not (token.term in LIMIT_WORDS and self._has_amount)
            and not (mine in self.around and token.kind is Lexeme.CODE)
        ):
            self.differs[mine] = Fit.DISAGREES
            return rivals
        return []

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
        if mine not in self.around:
            return False
        others = [at for at in self.claim.content if at != mine and self.claim.tokens[at].figure]
        return bool(others) or mine in self.claim.subject or self.around[mine][0].place is Nearness.KEY

    def _find_around(self, mine: int) -> tuple[Neighbour, Token] | None:
        token = self.claim.tokens[mine]
        names_subject = mine in self.claim.subject or token.name or token.kind is Lexeme.CODE
        for source in self.sources:
            if source.only_subject and not (names_subject or token.term in lexicon.SORT_NOUNS):
                continue
            for at, other in enumerate(source.tokens):
                if token.figure and other.figure:
                    if fit_of(self.claim.tokens, mine, source.tokens, at) is Fit.AGREES:
                        return source, other
                elif (other.content and _same(token, other)) or (
                    source.place is Nearness.HEADER and other.content and token.word == other.word
                ):
                    return source, other
        return None

    @cached_property
    def _has_amount(self) -> bool:
        return any(isinstance(token.figure, Amount) for token in self.claim.tokens)

    @cached_property
    def implied(self) -> frozenset[str]:
        """The attributes that the claim's units speak for: "$5" is a price."""
        figures = [token.figure for token in self.claim.tokens if isinstance(token.figure, Amount)]
        dimensions = [figure.unit.dimension for figure in figures if figure.unit]
        return lexicon.terms(" ".join(IMPLIED_ATTRIBUTES.get(each, "") for each in dimensions))

    def _is_excused(self, mine: int) -> bool:
        """Whether the claim says no less without this word."""
        tokens = self.claim.tokens
        token = tokens[mine]
        if token.kind is not Lexeme.WORD:
            return False
        if token.term in self.implied or (token.term in LIMIT_WORDS and self._has_amount):
            return True
        fragment = bool(self.passage.row) or not any(other.verb for other in self.tokens)
        # A light verb with nothing after it is the whole point, as in "the box was used".
        if (
            token.verb
            and (fragment or mine != self.claim.content[-1])
            and (token.term in lexicon.LIGHT_VERBS or (fragment and token.term in _ROW_VERBS))
        ):
            return True
        if token.term in lexicon.SORT_NOUNS and not token.verb:
            return self._only_sorts(mine)
        return self._is_given_name(mine)

    def _only_sorts(self, mine: int) -> bool:
        """True of "plan" in "the Pro plan"; not of "users" in "5 users", or "date" in "the date type"."""
        tokens, in_subject = self.claim.tokens, mine in self.claim.subject
        if tokens[mine].text.isupper() or (mine and tokens[mine - 1].figure and not in_subject):
            return False
        opens = not in_subject and not tokens[mine - 1].content
        if opens and any(each.term in lexicon.SORT_NOUNS for each in tokens[mine + 1 : mine + 2]):
            return False
        if mine + 1 in self.around and not tokens[mine + 1].name and tokens[mine + 1].kind is Lexeme.WORD:
            source, noun = self.around[mine + 1]
            if any(each.content and after is noun for each, after in pairwise(source.tokens)):
                return False
        if mine + 1 in self.spots and tokens[mine + 1].kind is Lexeme.WORD and not tokens[mine + 1].name:
            before = self.spots[mine + 1] - 1
            if not tokens[mine + 1].verb and before in self.unmatched() and not self.tokens[before].verb:
                return False
        reach = 3 if in_subject else 1
        found = (at for at in (*self.spots, *self.around) if abs(at - mine) <= reach)
        return any(not tokens[at].figure or at == mine + 1 for at in found)

    def _is_given_name(self, mine: int) -> bool:
        """Prose calls Ada Lovelace "Lovelace"."""
        tokens, surname = self.claim.tokens, self.spots.get(mine + 1)
        if surname is None or mine not in self.claim.subject or self.passage.row:
            return False
        opens = surname == 0 or self.tokens[surname - 1].word == ","
        both_names = tokens[mine].name and tokens[mine + 1].name and self.tokens[surname].name
        return opens and both_names and tokens[mine].term not in _NOT_GIVEN_NAMES and mine == 0


def _same(token: Token, other: Token) -> bool:
    if other.figure:
        return False
    if token.text.isupper() and other.text.isupper():  # Stems would make AIDS an AID.
        return token.word == other.word or token.word + "s" == other.word
    return token.term == other.term


def _takes_place_of(other: Token, token: Token) -> bool:
    if token.kind is Lexeme.CODE:
        return other.kind is Lexeme.CODE and bool(_shape(token)) and _shape(token) == _shape(other)
    return other.kind is Lexeme.WORD and (
        lexicon.contrary(token.term, other.term) or lexicon.contrary(token.word, other.word)
    )


def _shape(code: Token) -> str:
    """Such as "a-9" for A-1042. Empty for a code without digits."""
    if code.term.isalnum() and len(code.term) > 4 and code.text.isupper() and not code.term.isalpha():
        return "x" * len(code.term) + "9"  # A booking code, in which any character may be a digit.
    if "@" in code.term:
        return "@"
    shape = ""
    for character in code.term:
        kind = "9" if character.isdigit() else "a" if character.isalpha() else character
        shape += "" if shape.endswith(kind) else kind
    return shape if "9" in shape else ""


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
