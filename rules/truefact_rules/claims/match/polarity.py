"""Whether a passage affirms or denies the words that it shares with a claim."""

from enum import Enum, auto

from truefact_rules.claims.english.lexicon import SORT_NOUNS
from truefact_rules.claims.english.tokens import Lexeme
from truefact_rules.claims.match.align import Alignment
from truefact_rules.claims.match.surroundings import Nearness, asks_yes_or_no


class Polarity(Enum):
    SAME = auto()
    OPPOSITE = auto()
    UNCLEAR = auto()


def polarity(fit: Alignment) -> Polarity:
    negators = _own_negators(fit)
    inherited = _inherited_negation(fit, bool(negators))
    theirs, mine = len(negators) + inherited, fit.claim.negations
    if theirs == mine == 0:
        return Polarity.SAME
    if any(_denies_less(fit, negator) for negator in negators) or abs(theirs - mine) > 1:
        return Polarity.UNCLEAR
    if theirs != mine:
        return Polarity.OPPOSITE if 0 in (theirs, mine) else Polarity.UNCLEAR
    return Polarity.SAME if inherited or _denies_the_same(fit, negators) else Polarity.UNCLEAR


def _own_negators(fit: Alignment) -> set[int]:
    tokens, spots = fit.tokens, set(fit.spots.values())
    if fit.answer is not None:
        return set()
    negators = {negator for at in spots if (negator := tokens[at].negator) is not None}
    negators |= {at + 1 for at in spots if fit.word_at(at + 1) in ("nothing", "nobody", "none")}
    for at, token in enumerate(tokens):
        if token.kind is not Lexeme.NEGATOR or token.word in ("without", "non", "except") or at in negators:
            continue
        # "Phone support is not offered" denies phone support, though the negator comes after it.
        before = [each for each in fit.phrase(at) if each < at]
        only_subject = spots and not any(
            tokens[each].verb and any(each <= spot < at for spot in spots) for each in before
        )
        if (
            only_subject
            and (spots <= set(before) or at == len(tokens) - 1)
            and token.clause == tokens[max(spots)].clause
        ):
            negators.add(at)
    return negators


def _inherited_negation(fit: Alignment, has_own: bool) -> int:
    """From a "No" in a cell, a "No." that answers a question, or a list headed "Not included"."""
    labelled = any(token.kind is Lexeme.NEGATOR and not token.aside for token in fit.labels)
    if fit.answer is not None:
        return (not fit.answer) + labelled
    if has_own:
        return 0
    borrowed = fit.borrowed.values()
    if any(
        token.negator is not None and source.place is not Nearness.ANTECEDENT for source, token in borrowed
    ):
        return 1
    near = next((source.tokens for source in fit.sources if source.place is Nearness.NEAR), ())
    if asks_yes_or_no(near):
        return int(bool(borrowed) and fit.tokens[0].word == "no")
    listed = not any(token.verb for token in fit.tokens) and (len(near) <= 6 or near[-1].word == ":")
    denied = any(token.kind is Lexeme.NEGATOR and token.word != "without" for token in near)
    return int(listed and denied and not fit.passage.row)


def _denies_less(fit: Alignment, negator: int) -> bool:
    """ "We do not ship on Sundays" does not deny that we ship."""
    tokens = fit.tokens
    under = [at for at in fit.spots.values() if tokens[at].negator == negator]
    if not under:
        return len([at for at in fit.unmatched(negator) if tokens[at].negator == negator]) > 1
    narrowing = [
        at
        for at in fit.unmatched(negator)
        if tokens[at].negator == negator
        and tokens[at].phrase == tokens[max(under)].phrase
        and tokens[at].term not in SORT_NOUNS
        and not (tokens[at].verb and at < min(under) and fit.excused)
    ]
    return bool(narrowing)


def _denies_the_same(fit: Alignment, negators: set[int]) -> bool:
    """ "Not free to cancel" and "free not to cancel" hold one negation each."""
    denied = [theirs for mine, theirs in fit.spots.items() if fit.claim.tokens[mine].negator is not None]
    governed = any(fit.tokens[at].negator in negators for at in fit.spots.values())
    if not denied or not governed:
        return True
    if fit.tokens[denied[0]].negator in negators:
        return True
    shares_verb = any(
        fit.tokens[at - 1].word in ("but", ",") for at in negators if at
    )  # "dogs, but not cats"
    later = any(fit.tokens[at].negator in negators for at in denied[1:])
    return later and (shares_verb or not fit.tokens[denied[0]].verb)
