"""What one passage says of one claim."""

from enum import Enum, auto

from msgspec import Struct

from truefact_rules.claims.english.figures import Fit
from truefact_rules.claims.english.tokens import Lexeme
from truefact_rules.claims.match import clauses, roles, values
from truefact_rules.claims.match.align import Alignment
from truefact_rules.claims.match.caveats import first_caveat, first_retraction
from truefact_rules.claims.match.polarity import Polarity, polarity
from truefact_rules.claims.match.progress import Progress, shortfall
from truefact_rules.claims.match.surroundings import Nearness
from truefact_rules.claims.page import Passage
from truefact_rules.claims.statement import Statement

_MISREADINGS = (*clauses.CHECKS, *roles.CHECKS, *values.CHECKS)


class Stance(Enum):
    SUPPORTS = auto()
    QUALIFIES = auto()  # It supports the claim, with a caveat.
    CONTRADICTS = auto()
    FALLS_SHORT = auto()


class Bearing(Struct, frozen=True):
    stance: Stance
    fit: Alignment
    why: str = ""
    signal: str = ""
    sure: bool = True


def read(claim: Statement, passage: Passage) -> Bearing:
    fit = Alignment(claim, passage)
    bearing = _weigh(fit)
    if bearing.stance is Stance.FALLS_SHORT and not fit.missing and not fit.differs:
        for mine in (mine for mine in fit.spots if claim.tokens[mine].figure):
            other = _weigh(Alignment(claim, passage, other_figure=mine))
            if other.stance is Stance.CONTRADICTS:
                return other
    return bearing


def _weigh(fit: Alignment) -> Bearing:
    if fit.missing:
        absent = ", ".join(f'"{fit.claim.tokens[mine].text}"' for mine in fit.missing[:5])
        return _other_value(fit) or Bearing(
            Stance.FALLS_SHORT, fit, f"the closest passage does not have {absent}", "words-missing"
        )
    if not fit.spots and not fit.around:
        return Bearing(Stance.FALLS_SHORT, fit, "the claim says nothing that can be checked", "words-missing")
    if not fit.verbatim and (why := next(filter(None, (check(fit) for check in _MISREADINGS)), None)):
        return Bearing(Stance.FALLS_SHORT, fit, why, "said-of-something-else")
    sense = Polarity.SAME if fit.verbatim else polarity(fit)
    retraction = first_retraction(fit)
    caveat = retraction or first_caveat(fit)
    if fit.differs:
        return _difference(fit, sense, caveat)
    # Where both deny it, or only the page does, the negation has the say.
    if (sense is Polarity.SAME) != bool(fit.claim.negations) and (short := shortfall(fit)):
        if short.progress is Progress.NOT_DONE and not fit.claim.negations:
            return Bearing(Stance.CONTRADICTS, fit, short.why, "not-done", sure=not fit.borrowed)
        return Bearing(Stance.FALLS_SHORT, fit, short.why, "not-done")
    if sense is Polarity.UNCLEAR:
        why = "the passage and the claim do not deny the same thing"
        return Bearing(Stance.FALLS_SHORT, fit, why, "negation-differs")
    if sense is Polarity.OPPOSITE:
        why = "the page affirms what the claim denies" if fit.claim.negations else "the page denies it"
        return Bearing(Stance.CONTRADICTS, fit, why, "negation-differs", sure=not caveat)
    if retraction:
        return Bearing(Stance.FALLS_SHORT, fit, retraction, "not-asserted")
    if caveat:
        return Bearing(Stance.QUALIFIES, fit, caveat, "qualified")
    return Bearing(Stance.SUPPORTS, fit)


def _difference(fit: Alignment, sense: Polarity, caveat: str | None) -> Bearing:
    mine = next(iter(fit.differs))
    claimed, stated = fit.claim.tokens[mine], fit.tokens[fit.spots[mine]]
    why = f'the page has "{stated.text}" where the claim has "{claimed.text}"'
    if claimed.term == stated.term:
        why = f'the page does not put the claim\'s limit or unit on "{stated.text}"'
    signal = "opposite-word" if claimed.kind is Lexeme.WORD else "figure-differs"
    anchored = len(fit.spots) + len(fit.borrowed) > len(fit.differs)
    # A difference in the subject means that the passage is about something else: order 17, not order 18.
    in_subject = any(mine in fit.claim.subject for mine in fit.differs) and fit.claim.verb is not None
    plain = sense is Polarity.SAME and not fit.claim.negations and anchored and not in_subject
    if plain and Fit.DISAGREES in fit.differs.values():
        return Bearing(Stance.CONTRADICTS, fit, why, signal, sure=not caveat)
    return Bearing(Stance.FALLS_SHORT, fit, why, signal)


def _other_value(fit: Alignment) -> Bearing | None:
    """The claim names a cell by its label and column, and gives it another value."""
    claim = fit.claim
    if not fit.key or claim.verb is None or claim.negations or fit.answer is not None or fit.differs:
        return None
    said = {token.term for token in claim.tokens}
    named = all(token.term in said for token in fit.key if token.content) and Nearness.KEY in fit.places
    in_column = Nearness.HEADER in fit.places or not fit.passage.row[fit.passage.column].header
    value = [fit.tokens[at] for at in fit.unmatched()]
    claimed = [claim.tokens[mine] for mine in fit.missing]
    if not (named and in_column and 0 < len(value) <= 2 and len(claimed) <= 2):
        return None
    if min(fit.missing) < claim.verb or any(token.figure or token.verb for token in claimed):
        return None
    if max(fit.missing) < max(mine for mine in claim.content if mine not in fit.spots):
        return None
    why = f'the page has "{fit.passage.text}" where the claim has "{" ".join(t.text for t in claimed)}"'
    sure = all(token.name or token.kind is Lexeme.CODE for token in claimed)
    return Bearing(Stance.CONTRADICTS, fit, why, "value-differs", sure)
