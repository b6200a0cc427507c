"""Whether a cell, or a label that lends it words, is the one that the claim asks for."""

from truefact_rules.claims.english import lexicon
from truefact_rules.claims.match.align import Alignment
from truefact_rules.claims.match.surroundings import Nearness

_SHORT_VALUE = 2  # Words.


def other_cell(fit: Alignment) -> str | None:
    row, column = fit.passage.row, fit.passage.column
    # Under a label such as "Note", a value can be a statement in itself.
    words = {fit.tokens[at].term for at in fit.spots.values() if not fit.tokens[at].figure}
    is_statement = len(fit.spots) > 1 and words - lexicon.GENERIC_NOUNS - fit.implied
    if not row or (len(row) <= 2 and is_statement):
        return None
    if not column and len(row) > 1 and fit.places.isdisjoint((Nearness.BESIDE, Nearness.HEADER)):
        return "the page has that only as a label"
    if Nearness.BESIDE not in fit.places and not _names_row(fit):
        return f'the passage gives that for "{row[0].text}"'
    if row[column].header and not _names_column(fit):
        return f'the page has "{fit.passage.text}" under "{row[column].header}"'
    return None


def _names_row(fit: Alignment) -> bool:
    """It has all of the label, or a word of it that tells more than "total" or "price" does."""
    generic = lexicon.GENERIC_NOUNS | fit.implied
    named = {mine: token for mine, (source, token) in fit.around.items() if source.place is Nearness.KEY}
    telling = any(each.term not in generic or mine in fit.claim.subject[-1:] for mine, each in named.items())
    return telling or all(token.term in fit.claim.terms | generic for token in fit.key if token.content)


def _names_column(fit: Alignment) -> bool:
    """Or need not, since the cell holds a figure whose unit says what it is."""
    if Nearness.HEADER not in fit.places:
        asks_price = any(fit.claim.tokens[mine].term == "price" for mine in fit.excused)
        return fit.answer is None and not asks_price
    says_more = any(mine not in fit.claim.subject for mine in fit.spots)
    return says_more or fit.answer is not None or not fit.passage.column or Nearness.BESIDE in fit.places


def other_label(fit: Alignment) -> str | None:
    """Not "the Nova" from "Nova Mini", nor "the red mug" from "Blue mug" with "red" somewhere further off."""
    for mine, (source, lent) in fit.borrowed.items():
        at = next(at for at, token in enumerate(source.tokens) if token is lent)
        for step in (step for step in (-1, 1) if 0 <= at + step < len(source.tokens)):
            other, ours = source.tokens[at + step], fit.borrowed.get(mine + step)
            is_further = (
                ours and ours[0].place.closeness < source.place.closeness and ours[1].kind is other.kind
            )
            is_edition = step == 1 and lent.name and other.word in lexicon.EDITIONS
            if other.term not in fit.claim.terms and (is_edition or is_further):
                return f'the page says it of "{source.text}"'
    return None


def has_other_value(fit: Alignment) -> bool:
    """The claim names a cell by its label and column, and ends in a short value that is not the cell's."""
    claim = fit.claim
    if not fit.key or claim.verb is None or claim.negations or fit.answer is not None or fit.differs:
        return False
    named = Nearness.KEY in fit.places and all(
        token.term in claim.terms for token in fit.key if token.content
    )
    in_column = Nearness.HEADER in fit.places or not fit.passage.row[fit.passage.column].header
    ending = [mine for mine in claim.content if mine > claim.verb and mine not in fit.spots][-_SHORT_VALUE:]
    is_value = all(mine in ending and not claim.tokens[mine].figure for mine in fit.missing)
    return (
        named
        and in_column
        and is_value
        and ending[-1] in fit.missing
        and 0 < len(fit.left_out) <= _SHORT_VALUE
    )


def better_named(fit: Alignment, others: list[Alignment]) -> str | None:
    """A claim about "Team" is not about the row or section "Team Annual" when the page has both."""
    subject = {fit.claim.tokens[mine].term for mine in fit.claim.subject}
    own = {source.text for source in fit.sources}
    headings = [source for source, _ in fit.borrowed.values() if source.place is Nearness.NEAR]
    for source in (*headings[:1], *(each for each in fit.sources if each.place is Nearness.KEY)):
        for other in (each for alignment in others for each in alignment.sources):
            is_rival = other.place is source.place and other.text not in own and other.terms
            is_shorter = other.terms == source.terms & fit.claim.terms != source.terms
            is_subject = (
                source.place is Nearness.KEY and other.terms <= subject and not source.terms & subject
            )
            if is_rival and (is_shorter or is_subject):
                return other.text
    return None
