"""A passage as a sentence that stands alone, which is what an entailment model was trained to read."""

import re

from truefact_rules.claims.english.tokens import Lexeme, Token
from truefact_rules.claims.match.align import Alignment
from truefact_rules.claims.match.surroundings import Nearness
from truefact_rules.claims.page import Passage
from truefact_rules.claims.statement import Statement

_PRONOUN = re.compile(r"\b(?:(?P<plain>[Ii]t|[Hh]e|[Ss]he|[Tt]hey)|^(?:Its|His|Her|Their))\b")
_DESCRIPTION = re.compile(r"(?:^(?:The|This)|(?<=, )the)(?: [a-z-]+){1,2}?(?= (?:is|was|has|had|[a-z]+ed)\b)")
_BRACKETS = re.compile(r" ?\((?:[^()]|\([^()]*\))*\)")
_PHONETIC = re.compile("^[^0-9]*[\u0250-\u02ff][^0-9]*$")  # A pronunciation only confuses the model.
_JOINS_A_NAME = ("of", "the", "or", "a", "de", "van", "von")


def tidied(text: str) -> str:
    """Without the spaces that inline markup leaves around punctuation."""
    return re.sub(r" (?=[,.;:)](?!\w)|'s\b|n't\b)|(?<=\() ", "", text)


def prose(passage: Passage) -> str:
    if not passage.row or not passage.column:
        return tidied(passage.text)
    label, header = passage.row[0].text.rstrip(":"), passage.row[passage.column].header
    return f"The {header} of {label} is {passage.text}." if header else f"{label}: {passage.text}"


def premise(fit: Alignment) -> str:
    text = _BRACKETS.sub(lambda aside: "" if _PHONETIC.search(aside[0]) else aside[0], in_full(fit)[0])
    borrowed = {source.place: source.text for source, _ in fit.borrowed.values()}
    if Nearness.ANTECEDENT in borrowed:
        return f"{fit.passage.previous} {text}"
    headings = [borrowed[place].rstrip(":") for place in (Nearness.FAR, Nearness.NEAR) if place in borrowed]
    return ": ".join((*headings, text))


def is_name(claim: Statement, mine: int) -> bool:
    """A first word has its capital anyway, so it counts unless it is a plural or a gerund."""
    token = claim.tokens[mine]
    if token.kind is Lexeme.CODE:
        return token.text[0].isupper()
    followed = any(each.name for each in claim.tokens[mine + 1 : mine + 2])
    return token.name and (mine > 0 or followed or not token.word.endswith(("s", "ing")))


def has_variant(fit: Alignment, name: Token) -> bool:
    """Such as Christopher for Chris, or Chinese for China."""
    root = name.word[:-1] if len(name.word) > 4 and name.word[-1] in "aeyn" else name.word
    return len(root) > 2 and any(token.name and token.word.startswith(root) for token in fit.tokens)


def in_full(fit: Alignment) -> tuple[str, set[int]]:
    """The passage with the claim's first name written out, and which of the claim's tokens that accounts for.

    This is only for a passage that stands by itself, where no title, heading or earlier sentence says who
    "Lovelace" or "she" is. Anywhere else, the page must have the name.
    """
    text, run = prose(fit.passage), _first_name(fit.claim)
    if not run or fit.passage.context or fit.passage.previous or fit.passage.row:
        return text, set()
    tokens = fit.claim.tokens
    name = " ".join(tokens[at].text for at in run)
    present = [fit.spots[at] for at in run if at in fit.spots and fit.tokens[fit.spots[at]].name]
    if all(at in fit.spots for at in run if tokens[at].content):
        return text, set()
    if present:
        neighbours = [*_next_content(fit, min(present), -1), *_next_content(fit, max(present), 1)]
        short = " ".join(token.text for token in fit.tokens[min(present) : max(present) + 1])
        if (
            any(fit.tokens[at].name or fit.tokens[at].kind is Lexeme.CODE for at in neighbours)
            or short not in text
        ):
            return text, set()
        return text.replace(short, name, 1), set(run)
    found = _PRONOUN.search(text) or _DESCRIPTION.search(text)
    if found is None or any(token.name and token.content for token in fit.tokens[:1]):
        return text, set()
    possessive = "'s" if found.re is _PRONOUN and not found["plain"] else ""
    return text[: found.start()] + name + possessive + text[found.end() :], set(run)


def _next_content(fit: Alignment, at: int, step: int) -> list[int]:
    """The next word that could belong to the same name, past quotation marks and "of the"."""
    at += step
    while 0 <= at < len(fit.tokens) and fit.tokens[at].word in (*_JOINS_A_NAME, '"', "'", "`"):
        at += step
    return [at] if at in fit.unmatched() else []


def _first_name(claim: Statement) -> list[int]:
    run: list[int] = []
    for at, token in enumerate(claim.tokens):
        if is_name(claim, at) and token.content:
            run += range(run[-1] + 1, at + 1) if run else [at]
        elif run and token.word not in _JOINS_A_NAME and not token.text[0].isupper():
            break
    return run
