"""What one passage says of one claim."""

from enum import Enum, auto

from msgspec import Struct

from truefact_rules.claims.english.figures import Fit
from truefact_rules.claims.english.tokens import Lexeme
from truefact_rules.claims.match import cells, sentence
from truefact_rules.claims.match.align import Alignment
from truefact_rules.claims.match.caveats import first_caveat, first_retraction
from truefact_rules.claims.match.polarity import Polarity, polarity
from truefact_rules.claims.match.progress import shortfall
from truefact_rules.claims.page import Passage
from truefact_rules.claims.statement import Statement

_MISREADINGS = (*sentence.CHECKS, cells.other_cell, cells.other_label)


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
        return _lacking(fit)
    is_quoted = fit.claim.text.rstrip(".") + "." == fit.passage.text and not fit.passage.row
    if not is_quoted and (why := next(filter(None, (check(fit) for check in _MISREADINGS)), None)):
        return Bearing(Stance.FALLS_SHORT, fit, why, "said-of-something-else")
    sense, retraction, caveat = polarity(fit), first_retraction(fit), first_caveat(fit)
    if fit.differs:
        return _difference(fit, is_plain=sense is Polarity.SAME and not retraction, sure=not caveat)
    # Where both deny it, or only the page does, the negation has the say.
    if (sense is Polarity.SAME) != bool(fit.claim.negations) and (short := shortfall(fit)):
        stance = Stance.CONTRADICTS if short.is_denied and not fit.claim.negations else Stance.FALLS_SHORT
        return Bearing(stance, fit, short.why, "not-done", sure=not fit.borrowed)
    if sense is Polarity.UNCLEAR:
        why = "the passage and the claim do not deny the same thing"
        return Bearing(Stance.FALLS_SHORT, fit, why, "negation-differs")
    if retraction:
        return Bearing(Stance.FALLS_SHORT, fit, retraction, "not-asserted")
    if sense is Polarity.OPPOSITE:
        why = "the page affirms what the claim denies" if fit.claim.negations else "the page denies it"
        return Bearing(Stance.CONTRADICTS, fit, why, "negation-differs", sure=not caveat)
    return Bearing(Stance.QUALIFIES, fit, caveat, "qualified") if caveat else Bearing(Stance.SUPPORTS, fit)


def _difference(fit: Alignment, *, is_plain: bool, sure: bool) -> Bearing:
    mine = next(iter(fit.differs))
    claimed, stated = fit.claim.tokens[mine], fit.tokens[fit.spots[mine]]
    why = f'the page has "{stated.text}" where the claim has "{claimed.text}"'
    if claimed.term == stated.term:
        why = f'the page does not put the claim\'s limit or unit on "{stated.text}"'
    # A difference in the subject means that the passage is about something else: order 17, not order 18.
    is_plain = is_plain and not fit.claim.negations and fit.differs.keys().isdisjoint(fit.claim.subject)
    stance = Stance.CONTRADICTS if is_plain and Fit.DISAGREES in fit.differs.values() else Stance.FALLS_SHORT
    return Bearing(
        stance, fit, why, "opposite-word" if claimed.kind is Lexeme.WORD else "figure-differs", sure
    )


def _lacking(fit: Alignment) -> Bearing:
    absent = [fit.claim.tokens[mine] for mine in fit.missing]
    if cells.has_other_value(fit):
        why = f'the page has "{fit.passage.text}" where the claim has "{" ".join(t.text for t in absent)}"'
        sure = all(token.name or token.kind is Lexeme.CODE for token in absent)
        return Bearing(Stance.CONTRADICTS, fit, why, "value-differs", sure)
    named = ", ".join(f'"{token.text}"' for token in absent[:5])
    return Bearing(Stance.FALLS_SHORT, fit, f"the closest passage does not have {named}", "words-missing")
