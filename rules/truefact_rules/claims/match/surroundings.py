"""What a passage may borrow from around it: its label, its row, its headings, the sentence before."""

from collections.abc import Iterator
from enum import Enum

from msgspec import Struct

from truefact_rules.claims.english.lexicon import AUXILIARIES, SORT_NOUNS
from truefact_rules.claims.english.tokens import Lexeme, Token, Tokens, tokenize
from truefact_rules.claims.match.amounts import counted
from truefact_rules.claims.page import Passage
from truefact_rules.claims.statement import Statement

_MAX_BESIDE = 160
_POINTS_BACK = frozenset("it its he his she her they their".split())
_DEMONSTRATIVES = frozenset(("this", "these", "both"))


class Nearness(Enum):
    """Where a word was found, with how closely that ties it to the passage."""

    KEY = "its label", 1.0
    HEADER = "its column", 1.0
    KEY_HEADER = "the first column", 0.9
    BESIDE = "its row", 0.8
    ANTECEDENT = "the sentence before", 0.8
    NEAR = "its heading", 0.7
    FAR = "an outer heading", 0.4

    @property
    def closeness(self) -> float:
        return float(self.value[1])


class Neighbour(Struct, frozen=True):
    place: Nearness
    text: str
    tokens: Tokens
    only_subject: bool = False  # It may say what the claim is about, and nothing more.

    @property
    def terms(self) -> set[str]:
        return {token.term for token in self.tokens if token.content and not token.aside} - SORT_NOUNS


def sources_of(passage: Passage, own: Tokens, claim: Statement) -> Iterator[Neighbour]:
    """The closest first."""
    if passage.row:
        yield from _row_sources(passage, own, claim)
    elif antecedent := _antecedent(own, tokenize(passage.previous)):
        yield Neighbour(Nearness.ANTECEDENT, passage.previous, antecedent, only_subject=True)
    for rank, text in enumerate(passage.context):
        tokens = tokenize(text)
        # "Do you ship abroad?" asserts nothing unless the answer is yes or no.
        if not asks_yes_or_no(tokens) or (own and own[0].word in ("yes", "no")):
            yield Neighbour(
                Nearness.FAR if rank else Nearness.NEAR, text, tokens, rank > 1 and not passage.row
            )


def asks_yes_or_no(tokens: Tokens) -> bool:
    return len(tokens) > 2 and tokens[-1].word == "?" and tokens[0].word in AUXILIARIES


def _row_sources(passage: Passage, own: Tokens, claim: Statement) -> Iterator[Neighbour]:
    row, column = passage.row, passage.column
    if column:
        yield Neighbour(Nearness.KEY, row[0].text, tokenize(row[0].text[:_MAX_BESIDE]))
    yield Neighbour(Nearness.HEADER, row[column].header, tokenize(row[column].header[:_MAX_BESIDE]))
    if column:
        yield Neighbour(Nearness.KEY_HEADER, row[0].header, tokenize(row[0].header[:_MAX_BESIDE]))
    known = {token.term for token in (*own, *tokenize(row[0].text[:_MAX_BESIDE]))}
    wanted = {claim.tokens[at].term for at in claim.content} - known
    for at, cell in enumerate(row):
        if at in (0, column) or len(cell.text) > _MAX_BESIDE:
            continue
        tokens = tokenize(cell.text)
        # Another column's header counts only together with its own cell, which must say something new.
        header = tokenize(cell.header[:_MAX_BESIDE])
        usable = tuple(token for token in tokens if not token.figure or _is_asked_for(token, header, claim))
        says_more = any(token.figure or token.term in wanted for token in usable if token.content)
        if says_more and not any(token.kind is Lexeme.NEGATOR for token in tokens):
            yield Neighbour(Nearness.BESIDE, cell.text, usable)
            yield Neighbour(Nearness.BESIDE, cell.header, header)


def _is_asked_for(stated: Token, header: Tokens, claim: Statement) -> bool:
    """Whether the claim has this figure right beside a word of its header, as in "10 seats"."""
    named = {token.term for token in header if token.content}
    for at, token in enumerate(claim.tokens):
        if token.figure == stated.figure:
            beside = counted(claim.tokens, at) or [at - 1] * (at > 0)
            if any(claim.tokens[each].term in named for each in beside[:1]):
                return True
    return False


def _antecedent(own: Tokens, previous: Tokens) -> Tokens:
    """The words of the sentence before that "it", "the value" or "this macro" may stand for."""
    subject = _before_verb(own)
    is_general = len(subject) == 2 and subject[0].word == "the" and subject[1].term in SORT_NOUNS
    if is_general or any(token.word in _POINTS_BACK for token in subject):
        return _before_verb(previous)
    return previous if any(token.word in _DEMONSTRATIVES for token in subject) else ()


def _before_verb(tokens: Tokens) -> Tokens:
    return tokens[: next((at for at, token in enumerate(tokens) if token.verb and not token.aside), 6)]
