"""What an entailment model may add to the rules.

It may accept a paraphrase, and it may send a claim to review. It never gets a say where a figure, a code, a
name or an "only" is at odds with the page: it is not asked.
"""

from collections.abc import Sequence
from typing import Protocol

from msgspec import Struct
from msgspec.structs import replace

from truefact_rules.claims.english import lexicon
from truefact_rules.claims.english.figures import Amount
from truefact_rules.claims.english.tokens import Lexeme, has_verb
from truefact_rules.claims.match import clauses, roles, values
from truefact_rules.claims.match.align import Alignment
from truefact_rules.claims.match.bearing import Bearing, Stance, read
from truefact_rules.claims.match.caveats import first_caveat, first_retraction
from truefact_rules.claims.match.polarity import Polarity, polarity
from truefact_rules.claims.match.premise import has_variant, in_full, is_name, premise, prose, tidied
from truefact_rules.claims.match.progress import shortfall
from truefact_rules.claims.match.surroundings import Nearness
from truefact_rules.claims.outcome import Appraisal, ClaimVerdict
from truefact_rules.claims.page import Passage
from truefact_rules.claims.retrieve import Index
from truefact_rules.claims.statement import Statement

ENTAILED = 0.9
REFUTED = 0.9
_RULED_ON = frozenset(("page-disagrees", "negation-differs", "not-done"))
_ASKED = 3
_EMBEDDED = 400
_ROLE_CHECKS = (
    roles.swapped_roles,
    roles.other_owner,
    roles.swapped_comparison,
    roles.broken_name,
    roles.wider_only,
    roles.ended,
)
_QUANTIFIERS = lexicon.terms("only all always")


class Opinion(Struct, frozen=True):
    entailment: float
    contradiction: float


class Models(Protocol):
    def similarities(self, query: str, texts: Sequence[str]) -> list[float]: ...

    def infer(self, premise: str, hypothesis: str) -> Opinion: ...


def second_opinion(
    claim: Statement, finding: Appraisal, bearings: list[Bearing], index: Index, models: Models
) -> Appraisal:
    if finding.reusable:
        return _cross_checked(
            finding, next(each for each in bearings if each.stance is Stance.SUPPORTS), models
        )
    if finding.verdict is ClaimVerdict.CONTRADICTED or _RULED_ON.intersection(finding.signals):
        return finding
    candidates = {each.fit.passage: each for each in bearings[:_ASKED]}
    for passage in _nearest_in_meaning(claim, index, models):
        candidates.setdefault(passage, read(claim, passage))
    asked = [each.fit for each in candidates.values() if _may_ask(each.fit)]
    opinions = [(models.infer(premise(fit), tidied(claim.text)), fit) for fit in asked]
    best = max(opinions, key=lambda pair: pair[0].entailment, default=None)
    if best is None or best[0].entailment < ENTAILED or _outranked(best[1], bearings):
        return finding
    fit = best[1]
    caveat = first_caveat(fit)
    why = caveat or "the model reads the page as saying it in other words"
    signals = ("model-entails", *(("qualified",) if caveat else ()))
    return Appraisal(
        ClaimVerdict.SUPPORTED, why, bool(caveat), fit.passage.snippets, signals, coverage=fit.coverage
    )


def _cross_checked(finding: Appraisal, support: Bearing, models: Models) -> Appraisal:
    """The model reads prose; it is no judge of a table's row, a list's fragment or a converted figure."""
    fit = support.fit
    has_figure = any(token.figure for token in fit.claim.tokens)
    if fit.passage.row or has_figure or not any(token.verb for token in fit.tokens):
        return finding
    if models.infer(premise(fit), tidied(fit.claim.text)).contradiction < REFUTED:
        return finding
    why = "the words agree, but the model reads the passage as denying it"
    return replace(finding, review=True, why=why, signals=(*finding.signals, "model-disagrees"))


def _nearest_in_meaning(claim: Statement, index: Index, models: Models) -> list[Passage]:
    passages: Sequence[Passage] = index.page.passages
    if len(passages) <= _ASKED:
        return list(passages)
    if len(passages) > _EMBEDDED:
        passages = index.search((claim.tokens[at] for at in claim.content), _EMBEDDED // 4)
    scores = models.similarities(claim.text, [prose(passage) for passage in passages])
    return [passages[at] for at in sorted(range(len(passages)), key=lambda at: -scores[at])[:_ASKED]]


def _outranked(fit: Alignment, bearings: list[Bearing]) -> bool:
    """Whether a passage closer to the claim's words has another figure for it, or has them reversed."""
    return any(
        (other.signal == "figure-differs" or _is_reversed(other.fit))
        and other.fit.closeness >= fit.closeness
        and other.fit.passage != fit.passage
        for other in bearings
    )


def _is_reversed(fit: Alignment) -> bool:
    return not fit.missing and bool(roles.swapped_roles(fit) or roles.swapped_comparison(fit))


def _may_ask(fit: Alignment) -> bool:
    tokens = fit.claim.tokens
    _, named = in_full(fit)
    for mine in {*fit.missing, *fit.differs} - named:
        token = tokens[mine]
        if token.kind is not Lexeme.WORD or token.term in _QUANTIFIERS:
            return False
        if _qualifies_figure(fit, mine):
            return False
        if is_name(fit.claim, mine) and not has_variant(fit, token):
            return False
    if clauses.question(fit) or (not fit.missing and not fit.differs and polarity(fit) is not Polarity.SAME):
        return False
    if first_retraction(fit) or shortfall(fit):
        return False
    # The model takes any cell for the claim's own, and any superlative for a comparison.
    if any(cell.header for cell in fit.passage.row) and not _names_cell(fit):
        return False
    if not fit.coverage and not has_verb(fit.tokens):
        return False  # A heading that shares no word with the claim states nothing of it.
    is_bare_figure = all(token.figure for token in fit.tokens if token.content)
    if fit.passage.row and is_bare_figure and not any(token.figure for token in tokens):
        return False  # Whether 3 is "many" or "endless" is not the model's to say.
    if fit.claim.says("than") and not any(token.word == "than" or token.figure for token in fit.tokens):
        return False
    checks = [*_ROLE_CHECKS]
    if any(token.figure for token in tokens):
        checks += [values.shared_figure, values.other_figure, clauses.other_verb]
    if fit.passage.row or any(isinstance(token.figure, Amount) and token.figure.unit for token in tokens):
        checks += [values.other_label, roles.other_modifier, clauses.other_subject]
    return not any(check(fit) for check in checks)


def _qualifies_figure(fit: Alignment, mine: int) -> bool:
    """As "after" does in "after 14 days", and "purchase" in "14 days of purchase"."""
    tokens = fit.claim.tokens
    if tokens[mine].word in ("before", "after", "until", "since"):
        return any(token.figure for token in tokens[mine + 1 : mine + 2])
    spot = fit.spots.get(mine - 2)
    if spot is None or not tokens[mine - 2].figure or tokens[mine - 1].word not in lexicon.PREPOSITIONS:
        return False
    return fit.word_at(spot + 1) == tokens[mine - 1].word


def _names_cell(fit: Alignment) -> bool:
    said = {token.term for token in fit.claim.tokens}
    names_column = len(fit.passage.row) == 2 or Nearness.HEADER in fit.places
    return names_column and bool(fit.key) and all(token.term in said for token in fit.key if token.content)
