"""Figures in their sentences: what each one counts, and the limit that the words around it put on it."""

from itertools import zip_longest

from msgspec.structs import replace

from truefact_rules.claims.english.figures import Amount, Bound, Figure, Fit, as_year, compare
from truefact_rules.claims.english.lexicon import terms
from truefact_rules.claims.english.tokens import Lexeme, Token, Tokens
from truefact_rules.claims.english.units import UNITS

_CEILINGS, _FLOORS = terms("maximum limit cap largest"), terms("minimum smallest")
LIMIT_WORDS = _CEILINGS | _FLOORS | terms("upper lower")


def limit_among(tokens: Tokens | list[Token]) -> Bound | None:
    # "A limited warranty" sets no limit on a figure, as "limited to" does.
    said = {
        token.term
        for token, after in zip_longest(tokens, tokens[1:])
        if token.word != "limited" or after is None or after.kind is not Lexeme.WORD
    }
    if said & _FLOORS or {"lower", "limit"} <= said:
        return None if "maximum" in said else Bound.AT_LEAST
    return Bound.AT_MOST if said & _CEILINGS else None


def is_price(token: Token) -> bool:
    unit = token.figure.unit if isinstance(token.figure, Amount) else None
    return unit is not None and unit.dimension == "money"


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
        if as_year(claimed) and as_year(stated):
            return fit
        if all(nouns) and nouns[0].isdisjoint(nouns[1]):
            return Fit.UNRELATED
        if fit is Fit.DISAGREES and not all(nouns) and bool(as_year(claimed)) != bool(as_year(stated)):
            return Fit.DISAGREES if not any(nouns) else Fit.UNRELATED
    return fit


def are_rivals(tokens: Tokens, one: int, other: int) -> bool:
    """Whether a reader in a hurry could take one figure of a sentence for the other."""
    first, second = tokens[one].figure, tokens[other].figure
    if first is None or second is None or first == second:
        return False
    if as_year(first) or as_year(second):
        years = as_year(first), as_year(second)
        return bool(years[0] and years[1] and (years[0].minute is None) == (years[1].minute is None))
    assert isinstance(first, Amount) and isinstance(second, Amount)
    if first.unit or second.unit:
        return bool(first.unit and second.unit and first.unit.dimension == second.unit.dimension)
    return fit_of(tokens, one, tokens, other) is not Fit.UNRELATED
