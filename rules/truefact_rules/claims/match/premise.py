"""A passage as a sentence that stands alone, which is what an entailment model was trained to read."""

import re
from itertools import dropwhile, takewhile

from truefact_rules.claims.english.tokens import Lexeme
from truefact_rules.claims.match.align import Alignment
from truefact_rules.claims.statement import Statement

_PRONOUN = re.compile(
    r"\b(?:[Ii]t|[Hh]e|[Ss]he|[Tt]hey)\b|^(?:The|This) [a-z]+(?= (?:is|was|has|[a-z]+ed)\b)"
)


def premise(fit: Alignment) -> str:
    """After the headings or the sentence from which it takes some of the claim's words."""
    lent = dict.fromkeys(source.text.rstrip(".:") for source, _ in fit.borrowed.values())
    return ": ".join((*lent, with_full_name(fit)[0]))


def is_name(claim: Statement, mine: int) -> bool:
    """A first word has its capital anyway, so it counts unless it is a plural or a gerund."""
    token = claim.tokens[mine]
    if token.kind is not Lexeme.WORD or mine:
        return token.content and token.text[0].isupper()
    return token.name and not token.word.endswith(("s", "ing"))


def with_full_name(fit: Alignment) -> tuple[str, list[int]]:
    """The passage with the claim's first name written out, and the claim's tokens that this accounts for.

    This is only for a passage that stands by itself, where no title, heading or earlier sentence says who
    "Lovelace" or "she" is. Anywhere else, the page must have the name.
    """
    claim, text = fit.claim, fit.passage.text
    from_name = dropwhile(lambda at: not is_name(claim, at), range(len(claim.tokens)))
    run = list(takewhile(lambda at: is_name(claim, at), from_name))
    if fit.passage.context or fit.passage.previous or all(at in fit.spots for at in run):
        return text, []
    name = " ".join(claim.tokens[at].text for at in run)
    present = [fit.spots[at] for at in run if at in fit.spots]
    beside = (min(present) - 1, max(present) + 1) if present else (0,)
    if any(at in fit.left_out and fit.tokens[at].name for at in beside):
        return text, []
    found = re.search(re.escape(fit.tokens[present[0]].text), text) if present else _PRONOUN.search(text)
    return (text[: found.start()] + name + text[found.end() :], run) if found else (text, [])
