"""Figures in their sentences: what each one counts, and the limit that the words around it put on it."""

from itertools import zip_longest

from msgspec.structs import replace

from truefact_rules.claims.english.figures import Amount, Bound, Figure, Fit, as_year, compare
from truefact_rules.claims.english.lexicon import CEILINGS, FLOORS
from truefact_rules.claims.english.tokens import Lexeme, Token, Tokens
from truefact_rules.claims.english.units import UNITS


def limit_among(tokens: Tokens | list[Token]) -> Bound | None:
    # "A limited warranty" sets no limit on a figure, as "limited to" does.
    said = {
        token.term
        for token, after in zip_longest(tokens, tokens[1:])
        if token.word != "limited" or after is None or after.kind is not Lexeme.WORD
    }
    if said & FLOORS or {"lower", "limit"} <= said:
        return None if "maximum" in said else Bound.AT_LEAST
    return Bound.AT_MOST if said & CEILINGS else None


def counted(tokens: Tokens, at: int) -> list[int]:
    """Where the noun after a figure is: "users" in "10 active users"."""
    end = at + 1
    while end < min(len(tokens), at + 4) and tokens[end].kind is Lexeme.WORD and not tokens[end].verb:
        end += 1
    return list(range(at + 1, end))


def in_sentence(tokens: Tokens, at: int, labels: Tokens = ()) -> Figure:
    """The figure with the limit and the unit that its phrase, or its header, gives it."""
    figure = tokens[at].figure
    assert figure is not None
    if not isinstance(figure, Amount):
        return figure
    if figure.unit is None and not counted(tokens, at):
        # A lone letter is a unit only in brackets, as in "Weight (g)".
        spelt = [token.word for token in labels if len(token.word) > 1 or token.aside]
        named = [UNITS[word] for word in spelt if word in UNITS and word != "s"]
        figure = replace(figure, unit=named[0]) if len(set(named)) == 1 else figure
    phrase = [token for token in tokens if token.phrase == tokens[at].phrase]
    if figure.bound is Bound.EXACT and figure.low == figure.high and not as_year(figure):
        return replace(figure, bound=limit_among(phrase) or limit_among(labels) or Bound.EXACT)
    return figure


def fit_of(claim: Tokens, mine: int, text: Tokens, theirs: int, labels: Tokens = ()) -> Fit:
    claimed, stated = in_sentence(claim, mine), in_sentence(text, theirs, labels)
    fit = compare(claimed, stated)
    if isinstance(claimed, Amount) and isinstance(stated, Amount) and not (claimed.unit or stated.unit):
        nouns = [
            {tokens[at].term for at in counted(tokens, of)} for tokens, of in ((claim, mine), (text, theirs))
        ]
        is_year = bool(as_year(claimed)), bool(as_year(stated))
        counts_other = all(nouns) and nouns[0].isdisjoint(nouns[1])
        if not all(is_year) and (counts_other or (any(nouns) and any(is_year) and fit is Fit.DISAGREES)):
            return Fit.UNRELATED
    return fit
