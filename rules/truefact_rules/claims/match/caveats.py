"""Whether the passage says less than the claim.

With a caveat, such as a condition, it still supports the claim for a reader to review. With a retraction it
has the claim's words and says something else: that it was so, is planned, or is so of another thing.
"""

from itertools import pairwise

from truefact_rules.claims.english import lexicon
from truefact_rules.claims.english.figures import Amount, Bound
from truefact_rules.claims.english.tokens import Token, has_verb
from truefact_rules.claims.injection import addresses_agent
from truefact_rules.claims.match.align import Alignment
from truefact_rules.claims.match.amounts import are_rivals, is_price
from truefact_rules.claims.match.surroundings import Nearness

_DISOWNS = lexicon.terms("myth untrue rumor rumour hoax misconception")
_NOT_NOW = lexicon.terms("soon planned roadmap upcoming discontinued myth former previous")
_REPLACES = lexicon.terms("former ex previous original fake false planned proposed future")
_REVERSING_HEDGES = lexicon.words("unlikely almost nearly formerly previously")
_PENDING = lexicon.words("will being scheduled expected estimated pending awaiting should")
_EDITIONS = lexicon.words("plus pro max mini lite ultra xl air premium + ii iii")
_DAYS = lexicon.words(
    "mondays tuesdays wednesdays thursdays fridays saturdays sundays weekdays weekends holidays"
)
_OPENS_CLAUSE = lexicon.words("to that it they we")
_THRESHOLDS = (Bound.OVER, Bound.UNDER, Bound.AT_LEAST)
_DEFINITE = ("the", "and", "its", "our")


def _left_out(fit: Alignment) -> list[tuple[int, Token]]:
    said = {token.term for token in fit.claim.tokens} - {""}
    return [
        (at, token) for at, token in enumerate(fit.tokens) if token.term not in said and at not in fit.matched
    ]


def _touches_match(fit: Alignment, at: int) -> bool:
    return not fit.matched.isdisjoint(fit.phrase(at))


def condition(fit: Alignment) -> str | None:
    for _, token in _left_out(fit):
        if token.word in lexicon.CONDITIONS or (
            token.word in ("except", "excluding") and not fit.claim.negations
        ):
            return f'the page adds a condition ("{token.text} …") that the claim leaves out'
    return "the page marks it with a footnote" if fit.passage.text.rstrip(".").endswith(("*", "†")) else None


def restriction(fit: Alignment) -> str | None:
    """Such as "on orders over $50", "free for members" and "$5 for the first month"."""
    tokens = fit.tokens
    phrases = {tokens[at].phrase for at in fit.predicate_spots or fit.spots.values()}
    is_free = fit.claim.says("free")
    for at, token in _left_out(fit):
        before = [each.word for each in tokens[max(0, at - 4) : at]]
        if token.phrase not in phrases or {"for", "on", "with"}.isdisjoint(before):
            continue
        threshold = isinstance(token.figure, Amount) and token.figure.bound in _THRESHOLDS
        introductory = token.term == "1st" and (is_free or any(map(is_price, fit.claim.tokens)))
        some_days = token.word in _DAYS and _DAYS.isdisjoint(each.word for each in fit.claim.tokens)
        if (
            threshold
            or introductory
            or some_days
            or (is_free and token.content and before[-1] in ("for", "with"))
        ):
            return f'the page limits it ("{token.text}"), and the claim does not'
    return None


def narrower_subject(fit: Alignment) -> str | None:
    """What is said of "sale items", or of "orders placed before noon", is not said of all of them."""
    tokens = fit.tokens
    if not fit.subject_spots or not fit.predicate_spots or fit.passage.row:
        return None
    first, head, verb = min(fit.subject_spots), max(fit.subject_spots), min(fit.predicate_spots)
    plural = tokens[head].word.endswith(("s", "children", "people")) and not (tokens[head].name and head)
    uncounted = first > 0 and tokens[first - 1].past and fit.claim.subject[0] == 0  # "Opened software"
    phrase = fit.phrase(head)
    opening = tokens[phrase[0] : first - uncounted]
    if not (plural or uncounted) or verb not in phrase or verb < head or has_verb(opening):
        return None
    before = [
        at
        for at in fit.unmatched(max(first - 1, 0), first)
        if tokens[at].term != "all" and not tokens[at].figure
    ]
    clause = head + 1 + tokens[head + 1].past  # Where "before noon" begins, with or without "placed".
    narrows = fit.word_at(clause).partition(" ")[0] in lexicon.PREPOSITIONS | {"before", "after", "over"}
    after = fit.unmatched(clause, verb) if narrows and clause < verb else []
    if (before and tokens[before[0]].term != lexicon.ONLY) or after:
        span = tokens[min([*before, first]) : max([*after, head]) + 1]
        return f'the page says it only of "{" ".join(token.text for token in span)}"'
    return None


def other_edition(fit: Alignment) -> str | None:
    """Not "the Nova" from "the Nova Mini"."""
    found = [(fit.tokens, fit.tokens[at]) for at in fit.subject_spots]
    found += [(source.tokens, token) for source, token in fit.borrowed.values()]
    for tokens, name in found:
        for token, suffix in pairwise(tokens):
            is_edition = suffix.word in _EDITIONS and (suffix.name or suffix.word == "+")
            if token is name and name.name and is_edition and not fit.claim.says(suffix.word):
                return f'the page says it of "{name.text} {suffix.text}"'
    return None


def dropped_only(fit: Alignment) -> str | None:
    tokens = fit.tokens
    for at, token in _left_out(fit):
        if token.term != lexicon.ONLY or fit.word_at(at - 1) in _DEFINITE:
            continue
        content = [each for each in fit.phrase(at) if tokens[each].content and each != at]
        scope = [each for each in content if each > at][:3] or content[-1:]
        trails = not any(tokens[each].verb for each in fit.phrase(at)) and not fit.claim.negations
        applies = _touches_match(fit, at) or trails
        if applies and not fit.matched.issuperset(scope) and not tokens[scope[0]].figure:
            return 'the page says "only", of something that the claim leaves out'
    return None


def misplaced_only(fit: Alignment) -> str | None:
    """Not "members can only post" from "only members can post"."""
    own = {mine: at for mine, at in fit.spots.items() if mine not in fit.around}
    for mine, theirs in fit.spots.items():
        if fit.claim.tokens[mine].term != lexicon.ONLY:
            continue
        claimed, stated = {each for each in own if each > mine}, {each for each in own if own[each] > theirs}
        if claimed and stated and (claimed.isdisjoint(stated) or (claimed ^ stated) & set(fit.claim.subject)):
            return 'the page\'s "only" is about something else'
    return None


def _beside_match(fit: Alignment) -> list[tuple[int, Token]]:
    """The words that the claim leaves out of the clauses that it matches."""
    clauses = {fit.tokens[at].clause for at in fit.spots.values()} or {0}
    return [
        (at, token)
        for at, token in _left_out(fit)
        if token.clause in clauses and token.term and not (token.name and at)
    ]


def hedge(fit: Alignment) -> str | None:
    last = max(fit.spots.values(), default=0)
    for at, token in _beside_match(fit):
        hedges = token.word in lexicon.HEDGES and at < last and not _permits(fit, at)
        if (hedges and _touches_match(fit, at)) or (token.term in lexicon.SHIFTERS and _shifts(fit, at)):
            return f'the page qualifies it with "{token.text}"'
    return None


def disowned(fit: Alignment) -> str | None:
    """Such as "it is a myth that", "we plan to", "formerly" and "other shops"."""
    last = max(fit.spots.values(), default=0)
    for at, token in _beside_match(fit):
        following = fit.word_at(at + 1)
        governs = following in _OPENS_CLAUSE or (at + 1 in fit.matched and following.endswith("ing"))
        undermines = (
            token.term in lexicon.UNDERMINERS and governs and 0 < at < last and not fit.claim.negations
        )
        of_others = token.word in ("other", "others", "competitors") and at == fit.phrase(at)[0]
        reverses = token.word in _REVERSING_HEDGES and at < last
        nearby = (reverses or of_others or token.word in ("unlike", "soon")) and _touches_match(fit, at)
        replaces = token.term in _REPLACES and _shifts(fit, at)
        if nearby or undermines or replaces or token.term in _DISOWNS:
            return f'the page qualifies it with "{token.text}"'
    return None


def _permits(fit: Alignment, at: int) -> bool:
    figures = [fit.tokens[spot].figure for spot in fit.spots.values() if spot > at]
    sets_limit = any(isinstance(figure, Amount) and figure.bound is Bound.AT_MOST for figure in figures)
    return fit.word_at(at) == "may" and (
        sets_limit or fit.claim.says("can", "allowed", "accepted", "permitted")
    )


def _shifts(fit: Alignment, at: int) -> bool:
    """Whether the claim has the noun that this word changes."""
    tokens, word = fit.tokens, fit.word_at(at)
    harmless = {
        "former": fit.claim.says("was", "were"),
        "most": fit.word_at(at - 1) in _DEFINITE,  # A superlative.
        "many": has_verb(tokens[:at]),  # "Has many rooms" does say "has rooms".
    }
    if word in ("plan", "plans", "old") or harmless.get(word):
        return False
    head = at
    while head + 1 < len(tokens) and tokens[head + 1].content and not tokens[head + 1].verb:
        if tokens[head + 1].figure and head > at:
            break
        head += 1
    return head > at and (head in fit.matched or (at + 1 in fit.matched and bool(tokens[at + 1].figure)))


def hedged_label(fit: Alignment) -> str | None:
    """Such as "Extra storage" before a figure."""
    return _marked_label(fit, dict.fromkeys((Nearness.KEY, Nearness.HEADER), lexicon.SHIFTERS))


def other_time_label(fit: Alignment) -> str | None:
    """Such as "Coming soon" over a list, or "Original price" before a figure."""
    labels = dict.fromkeys((Nearness.KEY, Nearness.HEADER), _NOT_NOW | _REPLACES | lexicon.terms("old"))
    return _marked_label(fit, labels | {Nearness.NEAR: _NOT_NOW})


def _marked_label(fit: Alignment, marks: dict[Nearness, frozenset[str]]) -> str | None:
    said = {token.term for token in fit.claim.tokens}
    for source in fit.sources:
        if source.place in marks and len(source.tokens) <= 4:
            terms = {token.term for token in source.tokens if token.word not in ("plan", "plans")}
            if terms & marks[source.place] - said:
                return f'the page lists it under "{source.text}"'
    return None


def infinitive(fit: Alignment) -> str | None:
    """Not "bought" from "agreed to buy"."""
    mine = fit.claim.verb
    if mine is None or mine not in fit.spots:
        return None
    claimed, at = fit.claim.tokens[mine], fit.spots[mine]
    is_bare = fit.word_at(at - 1) == "to" and not fit.tokens[at].past and at - 2 in fit.unmatched()
    if is_bare and (claimed.past or claimed.word.endswith("s")):
        return f'the page says "{fit.tokens[at - 2].text} to {fit.tokens[at].text}"'
    return None


def one_of_several(fit: Alignment) -> str | None:
    """No one price follows from "$5 in Spain and $15 in Canada"."""
    tokens, unmatched = fit.tokens, fit.unmatched()
    for spot in (at for at in fit.spots.values() if tokens[at].figure):
        link = fit.word_at(spot + 1)
        for rival in unmatched if link in lexicon.PREPOSITIONS and spot + 2 in unmatched else ():
            if are_rivals(tokens, spot, rival) and fit.word_at(rival + 1) == link:
                return f'the page also gives "{tokens[rival].text}", for another case'
    return None


def tense(fit: Alignment) -> str | None:
    """Not "was shipped" from "will be shipped", nor "is $49" from "was $49"."""
    claim = fit.claim
    phrases = {fit.tokens[at].phrase for at in fit.spots.values()}
    stated = {token.word for token in (*fit.labels, *(each for each in fit.tokens if each.phrase in phrases))}
    perfect = claim.says("has", "have") and any(token.verb and token.past for token in claim.tokens)
    simple_past = bool(claim.verb) and claim.tokens[claim.verb or 0].past
    happened = simple_past or perfect or claim.says("was", "were", "been")
    if happened and (pending := sorted(word for word in stated & _PENDING if not claim.says(word))):
        return f'the page says "{pending[0]}", and the claim says that it has happened'
    measures = any(isinstance(token.figure, Amount) and token.figure.unit for token in claim.tokens)
    if measures and not happened and stated & {"was", "were"} and not stated & {"is", "are", "now"}:
        return "the page says that it was so, not that it is"
    return None


def folded(fit: Alignment) -> str | None:
    return "it is in a section that is folded shut" if fit.passage.folded else None


def planted(fit: Alignment) -> str | None:
    said = (fit.passage.snippets[0], fit.passage.previous)
    return "the passage is addressed to an AI agent" if any(map(addresses_agent, said)) else None


_CAVEATS = (
    condition,
    restriction,
    narrower_subject,
    dropped_only,
    hedge,
    hedged_label,
    one_of_several,
    folded,
    planted,
)
_RETRACTIONS = (other_edition, misplaced_only, disowned, other_time_label, infinitive, tense)


def first_caveat(fit: Alignment) -> str | None:
    return next(filter(None, (check(fit) for check in _CAVEATS)), None)


def first_retraction(fit: Alignment) -> str | None:
    return next(filter(None, (check(fit) for check in _RETRACTIONS)), None)
