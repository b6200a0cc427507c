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
from truefact_rules.claims.match import sentence
from truefact_rules.claims.match.align import Alignment
from truefact_rules.claims.match.bearing import Bearing, Stance
from truefact_rules.claims.match.caveats import first_caveat, first_retraction
from truefact_rules.claims.match.polarity import Polarity, polarity
from truefact_rules.claims.match.premise import is_name, premise, with_full_name
from truefact_rules.claims.match.progress import shortfall
from truefact_rules.claims.outcome import Appraisal, ClaimVerdict
from truefact_rules.claims.page import Passage
from truefact_rules.claims.retrieve import Index
from truefact_rules.claims.statement import Statement

ENTAILED = 0.9
REFUTED = 0.9
_RULED_ON = frozenset(("page-disagrees", "negation-differs", "not-done", "figure-differs"))
_ASKED = 3
_EMBEDDED = 400
_EXACT_WORDS = lexicon.terms("only all always before after until since")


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
        support = next(each.fit for each in bearings if each.stance is Stance.SUPPORTS)
        return _cross_checked(finding, support, models)
    if finding.settled or _RULED_ON.intersection(finding.signals):
        return finding
    passages = [*(each.fit.passage for each in bearings[:_ASKED]), *_nearest_in_meaning(claim, index, models)]
    for fit in filter(_may_ask, (Alignment(claim, passage) for passage in dict.fromkeys(passages))):
        if models.infer(premise(fit), claim.text).entailment >= ENTAILED:
            caveat = first_caveat(fit)
            why = caveat or "the model reads the page as saying it in other words"
            signals = ("model-entails", *(("qualified",) if caveat else ()))
            return Appraisal(ClaimVerdict.SUPPORTED, why, bool(caveat), fit.passage.snippets, signals)
    return finding


def _cross_checked(finding: Appraisal, fit: Alignment, models: Models) -> Appraisal:
    """The model reads prose; it is no judge of a table's row, a list's fragment or a converted figure."""
    if fit.passage.row or any(token.figure for token in fit.claim.tokens) or not has_verb(fit.tokens):
        return finding
    if models.infer(premise(fit), fit.claim.text).contradiction < REFUTED:
        return finding
    why = "the words agree, but the model reads the passage as denying it"
    return replace(finding, review=True, why=why, signals=(*finding.signals, "model-disagrees"))


def _nearest_in_meaning(claim: Statement, index: Index, models: Models) -> list[Passage]:
    passages: Sequence[Passage] = index.page.passages
    if len(passages) > _EMBEDDED:
        passages = index.search(claim, _EMBEDDED // 4)
    scores = models.similarities(claim.text, [passage.text for passage in passages])
    return [passages[at] for at in sorted(range(len(passages)), key=lambda at: -scores[at])[:_ASKED]]


def _may_ask(fit: Alignment) -> bool:
    """Only about prose, since the model takes any cell for the claim's own, and only about plain words."""
    claim = fit.claim.tokens
    if not fit.claim.content or fit.passage.row or not has_verb(fit.tokens) or fit.passage.text.endswith("?"):
        return False
    for mine in {*fit.missing, *fit.differs}.difference(with_full_name(fit)[1]):
        is_plain = claim[mine].kind is Lexeme.WORD and not is_name(fit.claim, mine)
        # As "purchase" does in "14 days of purchase".
        qualifies_figure = mine - 2 in fit.spots and claim[mine - 2].figure and not claim[mine - 1].content
        if not is_plain or claim[mine].term in _EXACT_WORDS or qualifies_figure:
            return False
    if not fit.missing and polarity(fit) is not Polarity.SAME:
        return False
    # The model takes any superlative for a comparison.
    if fit.claim.says("than") and not any(token.word == "than" for token in fit.tokens):
        return False
    checks = [first_retraction, shortfall, sentence.swaps_roles, sentence.cuts_short, sentence.moves_only]
    if any(isinstance(token.figure, Amount) and token.figure.unit for token in claim):
        checks += [sentence.joins_phrases, sentence.skips_words]
    return not any(check(fit) for check in checks)
