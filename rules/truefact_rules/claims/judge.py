"""From the bearings of many passages to one finding."""

from msgspec.structs import replace

from truefact_rules.claims.about_page import judge_page_claim
from truefact_rules.claims.english.figures import Fit
from truefact_rules.claims.english.framing import unframed
from truefact_rules.claims.inference import Models, second_opinion
from truefact_rules.claims.links import worth_opening
from truefact_rules.claims.match.bearing import Bearing, Stance, read
from truefact_rules.claims.match.namesakes import better_named
from truefact_rules.claims.match.surroundings import Nearness
from truefact_rules.claims.outcome import Appraisal, ClaimVerdict, joined
from truefact_rules.claims.retrieve import Index
from truefact_rules.claims.statement import Statement, parts_of, read_statement

_PASSAGES_READ = 40
_WORTH_QUOTING = 0.5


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
    in_parts = joined([_judge_statement(part, index, models) for part in parts])
    return whole if whole.settled and not whole.reusable and not in_parts.settled else in_parts


def _judge_statement(claim: Statement, index: Index, models: Models | None) -> Appraisal:
    passages = index.search((claim.tokens[at] for at in claim.content), _PASSAGES_READ, floor=0.45)
    bearings = [read(claim, passage) for passage in passages]
    bearings.sort(key=lambda each: (-each.fit.coverage if each.fit.missing else -1, *_looseness(each)))
    finding = _by_rules(bearings, index)
    if models:
        finding = second_opinion(claim, finding, bearings, index, models)
    if finding.settled:
        return finding
    missing = bearings[0].fit.missing if bearings else claim.content
    links = worth_opening(claim, index.page, {claim.tokens[at].term for at in missing}) if missing else ()
    return replace(finding, verdict=ClaimVerdict.NEEDS_BROWSING, links=links) if links else finding


def _looseness(bearing: Bearing) -> tuple[float, int, int]:
    """Of two passages that fit alike, the one under fewer headings is about the page's own subject."""
    return -bearing.fit.closeness, bearing.fit.extras, len(bearing.fit.passage.context)


def _by_rules(bearings: list[Bearing], index: Index) -> Appraisal:
    first = {stance: next((each for each in bearings if each.stance is stance), None) for stance in Stance}
    support, against = first[Stance.SUPPORTS] or first[Stance.QUALIFIES], first[Stance.CONTRADICTS]
    if support and (namesake := better_named(support.fit, [each.fit for each in bearings])):
        why = f'the page lists "{namesake}" apart, and does not say this of it'
        bearings = [
            replace(support, stance=Stance.FALLS_SHORT, why=why, signal="said-of-something-else"),
            *bearings,
        ]
        support = None
    if support and against and _outweighs(against, support):
        return _finding(ClaimVerdict.CONTRADICTED, against, review=not against.sure or not against.fit.key)
    if support and against and against.sure and _looseness(against) <= _looseness(support):
        why = f"another passage disagrees: {against.why}"
        disputed = _finding(
            ClaimVerdict.INSUFFICIENT, replace(support, why=why, signal="page-disagrees"), True
        )
        return replace(disputed, snippets=(*disputed.snippets, against.fit.passage.snippets[0]))
    if support:
        if support.stance is Stance.SUPPORTS and not _can_read(support, index):
            why = "the rules read English, and this is not the page's own wording"
            support = replace(support, stance=Stance.QUALIFIES, why=why, signal="other-language")
        return _finding(ClaimVerdict.SUPPORTED, support, review=support.stance is Stance.QUALIFIES)
    if against and not any(_overshadows(each, against) for each in bearings):
        return _finding(ClaimVerdict.CONTRADICTED, against, review=not against.sure)
    if bearings and (bearings[0].fit.coverage >= _WORTH_QUOTING or not bearings[0].fit.missing):
        return _finding(ClaimVerdict.INSUFFICIENT, bearings[0], review=True)
    return Appraisal(ClaimVerdict.INSUFFICIENT, "nothing on the page bears on it", signals=("words-missing",))


def _overshadows(bearing: Bearing, against: Bearing) -> bool:
    """A closer row whose figure is compatible with the claim's is the one that the claim is about."""
    compatible = bearing.stance is Stance.FALLS_SHORT and set(bearing.fit.differs.values()) == {Fit.LOOSELY}
    return compatible and not bearing.fit.missing and _looseness(bearing) < _looseness(against)


def _outweighs(against: Bearing, support: Bearing) -> bool:
    """Whether the passage that disagrees is the one that the claim is about."""
    if against.fit.closeness != support.fit.closeness:
        return against.fit.closeness > support.fit.closeness and (against.sure or bool(against.fit.key))
    return (
        bool(against.fit.key and support.fit.key) and against.fit.extras < support.fit.extras and against.sure
    )


def _can_read(bearing: Bearing, index: Index) -> bool:
    """In another language, clauses and conditions go unseen, so only the page's own word order will do."""
    fit = bearing.fit
    letters = [character for character in fit.passage.text if character.isalpha()]
    latin = 2 * sum(character < "\u0250" for character in letters) >= len(letters)
    if (latin and index.page.language[:2] in ("", "en")) or fit.passage.row:
        return True
    spots = list(fit.spots.values())
    return spots == sorted(spots) and not (spots and fit.unmatched(spots[0], spots[-1]))


def _finding(verdict: ClaimVerdict, bearing: Bearing, review: bool) -> Appraisal:
    fit = bearing.fit
    borrowed = [source for source, _ in fit.borrowed.values()]
    context = [
        each.text for each in borrowed if each.place in (Nearness.ANTECEDENT, Nearness.NEAR, Nearness.FAR)
    ]
    agrees = verdict is ClaimVerdict.SUPPORTED
    signals = {
        "all-words-found": not fit.missing and not fit.differs,
        "figures-agree": agrees and any(token.figure for token in fit.claim.tokens),
        "negation-agrees": agrees and fit.claim.negations > 0,
        "table-row": bool(fit.passage.row),
        "context-used": bool(context),
        bearing.signal: bool(bearing.signal),
    }
    return Appraisal(
        verdict,
        bearing.why or ("the page lists it" if fit.passage.row else "the page states it"),
        review,
        tuple(dict.fromkeys((*fit.passage.snippets, *context))),
        tuple(name for name, holds in signals.items() if holds),
        coverage=fit.coverage,
    )
