"""Whether a passage affirms or denies the words that it shares with a claim."""

from enum import Enum, auto

from truefact_rules.claims.english.tokens import Lexeme, has_verb
from truefact_rules.claims.match.align import Alignment
from truefact_rules.claims.match.surroundings import Nearness, asks_yes_or_no


class Polarity(Enum):
    SAME = auto()
    OPPOSITE = auto()
    UNCLEAR = auto()


def polarity(fit: Alignment) -> Polarity:
    if fit.answer is not None:
        negators = set()
        theirs = (not fit.answer) + any(token.kind is Lexeme.NEGATOR for token in fit.labels)
    else:
        negators = _own_negators(fit)
        theirs = len(negators) or _is_denied_around(fit)
    mine = fit.claim.negations
    if any(_denies_less(fit, negator) for negator in negators):
        return Polarity.UNCLEAR
    if theirs != mine:
        return Polarity.OPPOSITE if theirs + mine == 1 else Polarity.UNCLEAR
    # "Not free to cancel" and "free not to cancel" hold one negation each.
    denied = [at for each, at in fit.spots.items() if fit.claim.tokens[each].negator is not None]
    denied = [at for at in denied if not fit.tokens[at].verb] if len(denied) > 1 else denied
    is_moved = negators and denied and fit.tokens[denied[0]].negator not in negators
    return Polarity.UNCLEAR if is_moved else Polarity.SAME


def _own_negators(fit: Alignment) -> set[int]:
    tokens, spots = fit.tokens, set(fit.spots.values())
    negators = {negator for at in spots if (negator := tokens[at].negator) is not None}
    for at, token in enumerate(tokens):
        # "Phone support is not offered" denies phone support, though the negator comes after it.
        if token.kind is Lexeme.NEGATOR and token.word not in ("without", "non", "except") and spots:
            last = max(spots)
            is_said_of_it = token.phrase == tokens[last].phrase and not has_verb(tokens[: last + 1])
            ends_it = not any(each.content for each in tokens[last + 1 :])  # As in "members pay nothing".
            if at > last and (is_said_of_it or ends_it):
                negators.add(at)
    return negators


def _is_denied_around(fit: Alignment) -> bool:
    """By a label, a "No." that answers a question, or a list headed "Not included"."""
    if any(token.negator is not None for _, token in fit.borrowed.values()):
        return True
    near = fit.tokens_of(Nearness.NEAR)
    if asks_yes_or_no(near):
        return bool(fit.borrowed) and fit.word_at(0) == "no"
    is_item = not has_verb(fit.tokens) and not fit.passage.row
    return is_item and any(token.kind is Lexeme.NEGATOR and token.word != "without" for token in near)


def _denies_less(fit: Alignment, negator: int) -> bool:
    """ "We do not ship on Sundays" does not deny that we ship."""
    under = [at for at in fit.spots.values() if fit.tokens[at].negator == negator]
    others = [at for at in fit.left_out if fit.tokens[at].negator == negator]
    return any(at in fit.phrase(max(under)) for at in others) if under else len(others) > 1
