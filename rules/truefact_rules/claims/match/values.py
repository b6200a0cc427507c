"""Whether a matched figure or cell is the one that the claim's other words ask for."""

from itertools import combinations

from truefact_rules.claims.english import lexicon
from truefact_rules.claims.match.align import Alignment
from truefact_rules.claims.match.amounts import LIMIT_WORDS, are_rivals, counted
from truefact_rules.claims.match.surroundings import Nearness

_DIFFERENCES = ("more", "less", "off", "extra", "cheaper", "discount", "lower", "higher")
_USUAL_BESIDE_FIGURES = lexicon.LIGHT_VERBS | lexicon.terms(
    "only now hourly daily weekly monthly yearly each new current buy"
)


def shared_figure(fit: Alignment) -> str | None:
    """Not "5 out of 5" from "4.6 out of 5"."""
    spots = [at for mine, at in fit.spots.items() if fit.tokens[at].figure and mine not in fit.around]
    return "the passage has that figure only once" if len(set(spots)) < len(spots) else None


def other_figure(fit: Alignment) -> str | None:
    """Of two like figures in a sentence, the claim must have the one that goes with its words."""
    tokens = fit.tokens
    figures = {mine: at for mine, at in fit.spots.items() if tokens[at].figure}
    words = {mine: at for mine, at in fit.spots.items() if mine not in figures}
    for first, second in combinations(figures, 2):
        if are_rivals(tokens, figures[first], figures[second]) and not _paired_alike(
            fit, first, second, words
        ):
            return "the passage pairs the figures differently"
    for spot in figures.values():
        if spot + 1 in fit.unmatched() and tokens[spot + 1].word in _DIFFERENCES:
            return f'the passage has "{tokens[spot].text} {tokens[spot + 1].text}"'
        for rival in (at for at in fit.unmatched() if tokens[at].figure):
            counts_ours = any(at in words.values() for at in counted(tokens, rival))
            if (counts_ours or are_rivals(tokens, spot, rival)) and _go_with(
                fit, rival, spot, {*words.values()}
            ):
                return f'those words go with "{tokens[rival].text}" in the passage'
    return None


def _paired_alike(fit: Alignment, first: int, second: int, words: dict[int, int]) -> bool:
    """The two figures come in the claim's order, with the same words between them."""
    one, other = fit.spots[first], fit.spots[second]
    between = [mine for mine in words if first < mine < second and mine not in fit.around]
    return one < other and all(one < words[mine] < other for mine in between)


def _go_with(fit: Alignment, rival: int, spot: int, words: set[int]) -> bool:
    """Whether the matched words belong to the rival figure.

    A figure may borrow words from its rival's phrase, as $15 borrows "shipping costs" in "shipping costs $5
    in Spain and $15 in Canada", but not from a side on which it has other words of its own.
    """
    tokens = fit.tokens
    ours, theirs = fit.phrase(spot), fit.phrase(rival)
    if ours == theirs:
        theirs = [at for at in theirs if (at >= rival if spot < rival else at <= rival)]
        ours = [at for at in ours if at not in theirs]
        if spot < rival and words.isdisjoint(theirs):
            return False
    other_words = [at for at in fit.unmatched() if at in ours and tokens[at].term not in lexicon.LIGHT_VERBS]
    if other_words and words and words <= set(theirs):
        return True
    for word in words.intersection(theirs):
        if any(tokens[at].term == tokens[word].term for at in ours):
            continue
        if word in counted(tokens, rival):
            misplaced = bool(other_words or counted(tokens, spot))
        elif word > rival and not any(at in words for at in ours if at > spot):
            misplaced = True
        else:
            misplaced = any((at < spot) == (word < rival) for at in other_words)
        if misplaced:
            return True
    return False


def other_label(fit: Alignment) -> str | None:
    """A bare value means nothing without its label: "Shipping $5" is not the price."""
    tokens, generic = fit.tokens, lexicon.GENERIC_NOUNS | fit.implied | LIMIT_WORDS
    figures = [at for at in fit.spots.values() if tokens[at].figure]
    own_words = [at for at in fit.spots.values() if at not in figures and tokens[at].term not in generic]
    only_implied = any(fit.claim.tokens[mine].term in fit.implied for mine in fit.excused)
    if figures and (only_implied or not own_words):
        for at in fit.unmatched(0, min(figures[0] + 2, len(tokens))):
            is_other_word = not tokens[at].figure and tokens[at].term not in generic | _USUAL_BESIDE_FIGURES
            if is_other_word and at in fit.phrase(figures[0]):
                return f'the passage gives that figure for "{tokens[at].text}"'
    # Under a label such as "Note", a value can be a statement in itself.
    is_statement = len(fit.spots) > 1 and any(not tokens[at].name or at == 0 for at in own_words)
    if not fit.passage.row or (is_statement and len(fit.passage.row) <= 2):
        return None
    return _other_row(fit, generic) or _other_column(fit)


def _other_row(fit: Alignment, generic: frozenset[str]) -> str | None:
    claim = fit.claim
    if (
        not fit.passage.column
        and len(fit.passage.row) > 1
        and fit.places.isdisjoint((Nearness.BESIDE, Nearness.HEADER))
    ):
        return "the page has that only as a label"
    key = [token for token in fit.key if token.content and not token.aside]
    named = {mine: token for mine, (source, token) in fit.around.items() if source.place is Nearness.KEY}
    said = {claim.tokens[mine].term for mine in claim.content} | generic
    other_words = [token for token in key if token.term not in said and token not in named.values()]
    telling = any(token.term not in generic or mine in claim.subject[-1:] for mine, token in named.items())
    elsewhere = f'the passage gives that for "{fit.passage.row[0].text}"'
    if other_words and not telling and Nearness.BESIDE not in fit.places:
        return elsewhere
    for mine, token in named.items():  # The label has another word where the claim has a borrowed one.
        modifier = fit.around[mine - 1][0].place if mine - 1 in fit.around else Nearness.KEY
        loose = modifier in (Nearness.FAR, Nearness.BESIDE) or (
            modifier is not Nearness.KEY and token.term in fit.implied
        )
        if loose and token in key[1:] and key[key.index(token) - 1] in other_words:
            return elsewhere
    return None


def _other_column(fit: Alignment) -> str | None:
    header = fit.passage.row[fit.passage.column].header
    if not header:
        return None
    if Nearness.HEADER in fit.places:
        only_echoes = all(mine in fit.around and mine in fit.claim.subject for mine in fit.spots)
        silent = (
            fit.passage.column and fit.answer is None and only_echoes and Nearness.BESIDE not in fit.places
        )
        return f'the page has "{fit.passage.text}" under "{header}"' if silent else None
    asks_price = any(
        token.term == "price" for mine, token in enumerate(fit.claim.tokens) if mine not in fit.spots
    )
    gives_price = Nearness.KEY_HEADER in fit.places or any(token.term == "price" for token in fit.labels)
    unnamed = fit.answer is not None or (asks_price and not gives_price)
    return f'the passage gives that under "{header}"' if unnamed else None


CHECKS = (shared_figure, other_figure, other_label)
