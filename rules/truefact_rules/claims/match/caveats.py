"""Whether the passage says less than the claim.

With a caveat, such as a condition, it still supports the claim for a reader to review. With a retraction it
has the claim's words and says something else: that it was so, is planned, or is a myth.
"""

from truefact_rules.claims.english import lexicon
from truefact_rules.claims.english.figures import Amount, When
from truefact_rules.claims.english.tokens import Token, has_verb
from truefact_rules.claims.injection import addresses_agent
from truefact_rules.claims.match.align import Alignment
from truefact_rules.claims.match.sentence import skipped
from truefact_rules.claims.match.surroundings import Nearness

_PENDING = lexicon.words("will being scheduled expected estimated pending awaiting should")
_SHORT_LABEL = 4


def first_retraction(fit: Alignment) -> str | None:
    clauses = {fit.tokens[at].clause for at in fit.spots.values()} or {0}
    beside = [each for at, each in enumerate(fit.tokens) if each.clause in clauses and not (each.name and at)]
    heading = fit.tokens_of(Nearness.NEAR)
    found = _unclaimed(fit, [*beside, *(heading if len(heading) <= _SHORT_LABEL else ())], lexicon.DISOWNS)
    found = found or _unclaimed(fit, _modifiers(fit), lexicon.DISOWNS | lexicon.REPLACES) or _own_verb(fit)
    return f'the page qualifies it with "{found.text}"' if found else _tense(fit)


def first_caveat(fit: Alignment) -> str | None:
    if fit.passage.folded:
        return "it is in a section that is folded shut"
    if any(map(addresses_agent, (fit.passage.snippets[0], fit.passage.previous))):
        return "the passage is addressed to an AI agent"
    if fit.passage.text.rstrip(".").endswith(("*", "†")):
        return "the page marks it with a footnote"
    if found := _unclaimed(fit, list(fit.tokens), lexicon.CONDITIONS):
        return f'the page adds a condition ("{found.text} …") that the claim leaves out'
    found = _hedge(fit) or _unclaimed(fit, _modifiers(fit), lexicon.NARROWS) or _restriction(fit)
    return f'the page limits it ("{found.text}"), and the claim does not' if found else None


def _unclaimed(fit: Alignment, tokens: list[Token], words: frozenset[str]) -> Token | None:
    said = fit.claim.terms | {token.word for token in fit.claim.tokens}
    return next(
        (each for each in tokens if each.word in words and said.isdisjoint((each.term, each.word))), None
    )


def _modifiers(fit: Alignment) -> list[Token]:
    """The words that the claim skips, and those of a cell's labels."""
    labels = (fit.key, fit.tokens_of(Nearness.HEADER))
    labelling = (token for label in labels if len(label) <= _SHORT_LABEL for token in label)
    return [*(fit.tokens[at] for run in skipped(fit) for at in run), *labelling]


def _own_verb(fit: Alignment) -> Token | None:
    """The claim's words are only the subject of another verb: "support for it was dropped"."""
    last = max(fit.spots.values(), default=0)
    says = any(mine not in fit.claim.subject and not fit.tokens[at].figure for mine, at in fit.spots.items())
    if not says or fit.claim.is_past or has_verb(fit.tokens[: last + 1]):
        return None
    rest = (fit.tokens[at] for at in fit.left_out if at > last and at in fit.phrase(last))
    return next((token for token in rest if token.verb and token.term not in lexicon.LIGHT_VERBS), None)


def _hedge(fit: Alignment) -> Token | None:
    """ "May" is no hedge where it gives leave, as in "uploads may be up to 25 MB"."""
    before = list(fit.tokens[: max(fit.spots.values(), default=0)])
    permits = fit.claim.says("can", "allowed", "accepted", "permitted", "maximum")
    return _unclaimed(fit, before, lexicon.HEDGES - {"may"} if permits else lexicon.HEDGES)


def _restriction(fit: Alignment) -> Token | None:
    """A rule holds only as far as it goes: for "sale items", "on orders over $50", "only in Spain"."""
    tokens, spots = fit.tokens, sorted(fit.spots.values())
    if not spots or fit.claim.is_past:
        return None
    if not fit.passage.row and any(run[0] == fit.phrase(spots[0])[0] for run in skipped(fit)):
        return tokens[fit.phrase(spots[0])[0]]
    rest = [tokens[at] for at in fit.left_out if at > spots[-1] and at in fit.phrase(spots[-1])]
    # After a noun, as in "it is a client for IRC", what follows only describes it.
    ends_in_noun = any(token.word in lexicon.ARTICLES for token in fit.claim.tokens[fit.claim.verb :])
    limits = ("for", "on", "with", *(("in",) if tokens[spots[-1]].figure else ()))
    is_limited = fit.word_at(spots[-1] + 1) in limits and not ends_in_noun
    if rest and is_limited and not isinstance(rest[0].figure, When):
        return rest[0]
    return _unclaimed(fit, [tokens[at] for at in fit.left_out if at > spots[-1]], lexicon.words("only"))


def _tense(fit: Alignment) -> str | None:
    """Not "was shipped" from "will be shipped", nor "is $49" from "was $49"."""
    claim = fit.claim
    stated = [*fit.labels, *(token for token in fit.tokens if token.phrase in fit.phrases)]
    if claim.is_past:
        pending = _unclaimed(fit, stated, _PENDING)
        return f'the page says "{pending.text}", not that it has happened' if pending else None
    words = {token.word for token in stated}
    measures = any(isinstance(token.figure, Amount) and token.figure.unit for token in claim.tokens)
    if measures and words & {"was", "were"} and not words & {"is", "are", "now"}:
        return "the page says that it was so, not that it is"
    return None
