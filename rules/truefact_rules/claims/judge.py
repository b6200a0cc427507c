"""From the bearings of many passages to one finding."""

from msgspec.structs import replace

from truefact_rules.claims.about_page import judge_page_claim
from truefact_rules.claims.english.figures import Fit
from truefact_rules.claims.english.framing import unframed
from truefact_rules.claims.inference import Models, second_opinion
from truefact_rules.claims.links import worth_opening
from truefact_rules.claims.match.align import Alignment
from truefact_rules.claims.match.bearing import Bearing, Stance, read
from truefact_rules.claims.match.cells import better_named
from truefact_rules.claims.match.surroundings import Nearness
from truefact_rules.claims.outcome import Appraisal, ClaimVerdict, joined
from truefact_rules.claims.retrieve import Index
from truefact_rules.claims.statement import Statement, parts_of, read_statement

_PASSAGES_READ = 40
_WORTH_QUOTING = 0.5
_CONTEXT = (Nearness.ANTECEDENT, Nearness.NEAR, Nearness.FAR)


def judge(claim: str, index: Index, models: Models | None = None) -> Appraisal:
    claim = unframed(claim)
    about_page = judge_page_claim(claim, index.page)
    if about_page and (about_page.settled or not claim.lower().startswith(("there ", "it "))):
        return about_page
    statement = read_statement(claim)
    whole = _judge_statement(statement, index, models)
    parts = parts_of(statement)
    # One row can hold every word of "Basic has 5 and Pro has 10" and still pair them the other way.
    if not parts or (whole.reusable and "table-row" not in whole.signals):
        return whole
    return joined([_judge_statement(part, index, models) for part in parts])


def _judge_statement(claim: Statement, index: Index, models: Models | None) -> Appraisal:
    bearings = [read(claim, passage) for passage in index.search(claim, _PASSAGES_READ, floor=0.75)]
    bearings.sort(key=lambda each: (-each.fit.coverage if each.fit.missing else -1, *_looseness(each)))
    finding = _by_rules(bearings, index.page.language)
    if models:
        finding = second_opinion(claim, finding, bearings, index, models)
    missing = bearings[0].fit.missing if bearings else claim.content
    if missing and not finding.settled and (links := worth_opening(claim, index.page, missing)):
        return replace(finding, verdict=ClaimVerdict.NEEDS_BROWSING, links=links)
    return finding


def _looseness(bearing: Bearing) -> tuple[float, int, int]:
    """Of two passages that fit alike, the one under fewer headings is about the page's own subject."""
    return -bearing.fit.closeness, bearing.fit.extras, len(bearing.fit.passage.context)


def _by_rules(bearings: list[Bearing], language: str) -> Appraisal:
    first = {stance: next((each for each in bearings if each.stance is stance), None) for stance in Stance}
    support, against = first[Stance.SUPPORTS] or first[Stance.QUALIFIES], first[Stance.CONTRADICTS]
    closest = bearings[0] if bearings else None
    if support and (namesake := better_named(support.fit, [each.fit for each in bearings])):
        why = f'the page lists "{namesake}" apart, and does not say this of it'
        closest, support = replace(support, why=why, signal="said-of-something-else"), None
    if support and against and _outweighs(against, support):
        return _finding(ClaimVerdict.CONTRADICTED, against, review=not against.sure or not against.fit.key)
    if support and against and against.sure and _looseness(against) <= _looseness(support):
        disputed = replace(support, why=f"another passage disagrees: {against.why}", signal="page-disagrees")
        finding = _finding(ClaimVerdict.INSUFFICIENT, disputed, review=True)
        return replace(finding, snippets=(*finding.snippets, against.fit.passage.snippets[0]))
    if support and not _can_read(support.fit, language):
        why = "the rules read English, and this is not the page's own wording"
        support = replace(support, stance=Stance.QUALIFIES, why=why, signal="other-language")
    if support:
        return _finding(ClaimVerdict.SUPPORTED, support, review=support.stance is Stance.QUALIFIES)
    if against and not any(_overshadows(each, against) for each in bearings):
        return _finding(ClaimVerdict.CONTRADICTED, against, review=not against.sure)
    if closest and (closest.fit.coverage >= _WORTH_QUOTING or not closest.fit.missing):
        return _finding(ClaimVerdict.INSUFFICIENT, closest, review=True)
    return Appraisal(ClaimVerdict.INSUFFICIENT, "nothing on the page bears on it", signals=("words-missing",))


def _overshadows(bearing: Bearing, against: Bearing) -> bool:
    """A closer passage that has every word of the claim, and no figure at odds, is the one it is about."""
    compatible = not bearing.fit.missing and Fit.DISAGREES not in bearing.fit.differs.values()
    return compatible and bearing.stance is Stance.FALLS_SHORT and _looseness(bearing) < _looseness(against)


def _outweighs(against: Bearing, support: Bearing) -> bool:
    """Whether the passage that disagrees is the one that the claim is about."""
    if against.fit.closeness != support.fit.closeness:
        return against.fit.closeness > support.fit.closeness and (against.sure or bool(against.fit.key))
    are_cells = bool(against.fit.key and support.fit.key)
    return are_cells and against.sure and against.fit.extras < support.fit.extras


def _can_read(fit: Alignment, language: str) -> bool:
    """In another language, clauses and conditions go unseen, so only the page's own words will do."""
    letters = [character for character in fit.passage.text if character.isalpha()]
    latin = 2 * sum(character < "\u0250" for character in letters) >= len(letters)
    spots = list(fit.spots.values())
    is_quoted = spots == sorted(spots) and not any(spots[0] < at < spots[-1] for at in spots and fit.left_out)
    return (latin and language[:2] in ("", "en")) or bool(fit.passage.row) or is_quoted


def _finding(verdict: ClaimVerdict, bearing: Bearing, review: bool) -> Appraisal:
    fit, agrees = bearing.fit, verdict is ClaimVerdict.SUPPORTED
    context = [source.text for source, _ in fit.borrowed.values() if source.place in _CONTEXT]
    signals = {
        "all-words-found": not fit.missing and not fit.differs,
        "figures-agree": agrees and any(token.figure for token in fit.claim.tokens),
        "negation-agrees": agrees and fit.claim.negations > 0,
        "table-row": bool(fit.passage.row),
        "context-used": bool(context),
        bearing.signal: bool(bearing.signal),
    }
    why = bearing.why or ("the page lists it" if fit.passage.row else "the page states it")
    snippets = tuple(dict.fromkeys((*fit.passage.snippets, *context)))
    return Appraisal(verdict, why, review, snippets, tuple(name for name in signals if signals[name]))
