"""Reasons to think that a passage has the claim's words, but says them of something else.

Each check returns its reason, or None.
"""

from itertools import combinations, pairwise

from truefact_rules.claims.english import lexicon
from truefact_rules.claims.english.tokens import Kind, Tokens
from truefact_rules.claims.match.align import Alignment
from truefact_rules.claims.match.amounts import LIMIT_WORDS, are_rivals, counted
from truefact_rules.claims.match.surroundings import Place

_GENERIC = lexicon.SORT_NOUNS | lexicon.terms("description detail note summary name title total")
_QUANTIFIERS = lexicon.terms("all only")
_DIFFERENCES = ("more", "less", "off", "extra", "cheaper", "discount", "lower", "higher")
_ELSEWHERE = "the passage says it of something else"


def question(fit: Alignment) -> str | None:
    asks = fit.tokens and fit.tokens[-1].word in ("?", "？") and not fit.tokens[-1].content
    return "the passage only asks it" if asks else None


def nothing_of_its_own(fit: Alignment) -> str | None:
    answers = fit.answer is not None or (
        fit.tokens and fit.tokens[0].word in ("yes", "no") and len(fit.around) > 1
    )
    predicate = [mine for mine in fit.spots if mine not in fit.claim.subject]
    if answers or predicate or (fit.spots and (fit.passage.row or not _has_verb(fit.tokens))):
        borrowed_far = [m for m, (s, _) in fit.around.items() if s.place is Place.FAR and m not in fit.spots]
        if len(borrowed_far) * 2 <= len(fit.claim.content) or fit.passage.row:
            return None
    return "its words are in headings, not in one statement"


def other_subject(fit: Alignment) -> str | None:
    """ "Ann wrote the book and Bob shot the film" does not say that Ann shot the film."""
    tokens = fit.tokens
    subject = [fit.spots[mine] for mine in fit.claim.subject if mine in fit.spots]
    for spot in sorted(set(fit.spots.values()) - set(subject)) if fit.claim.subject else ():
        phrase = fit.phrase(spot)
        verb = next((at for at in phrase if tokens[at].verb), None)
        if verb is None or verb > spot or any(at in fit.matched for at in phrase if at < verb):
            continue
        strangers = [at for at in phrase if at < verb and _is_noun(tokens, at)]
        if not strangers or any(at in phrase for at in subject) or _points_back(fit, phrase):
            continue
        between = tokens[max(subject) : verb] if subject else ()
        listed = not _has_verb(between) and any(token.word in ("and", "or") for token in between)
        if not listed and not _is_participle(tokens, verb, phrase):
            return f'the passage says it of "{" ".join(tokens[at].text for at in strangers[-3:])}"'
    return None


def other_clause(fit: Alignment) -> str | None:
    predicate = [
        at for mine, at in fit.spots.items() if mine not in fit.claim.subject and mine not in fit.around
    ]
    clauses = {fit.tokens[at].clause for at in predicate}
    joined = any(token.clause for token in fit.claim.tokens)
    subject = [fit.spots[mine] for mine in fit.claim.subject if mine in fit.spots and mine not in fit.around]
    if len(clauses) > 1 and not joined:
        return "its words come from separate clauses"
    for at in subject:
        # A subject carries over to a later clause, but only from the head of the sentence.
        elsewhere = clauses and fit.tokens[at].clause not in clauses
        if elsewhere and (fit.tokens[at].clause > min(clauses) or _has_verb(fit.tokens[:at])):
            return "its words come from separate clauses"
    return None


def other_verb(fit: Alignment) -> str | None:
    """ "Built in 1990 and sold in 2001" does not say that it was built in 2001."""
    tokens = fit.tokens
    verbs = [at for mine, at in fit.spots.items() if fit.claim.tokens[mine].verb]
    for mine, spot in fit.spots.items():
        phrase = fit.phrase(spot)
        leads_in = any(token.word == ":" for token in tokens[phrase[-1] + 1 : phrase[-1] + 2])
        if not verbs or leads_in or mine in fit.claim.subject or any(verb in phrase for verb in verbs):
            continue
        for at in phrase:
            governs = at < spot and tokens[at].verb and tokens[at].content and at not in fit.matched
            if governs and tokens[at].term not in lexicon.LIGHT_VERBS:
                return f'the passage has "{tokens[spot].text}" with "{tokens[at].text}"'
    return None


def parallel_phrases(fit: Alignment) -> str | None:
    """ "Free for students, paid for teams" does not say "free for teams"."""
    tokens = fit.tokens
    for first, second in pairwise(fit.spots.values()):
        link = next(
            (at for at in (second - 1, second - 2) if at > first and tokens[at].word in lexicon.PREPOSITIONS),
            0,
        )
        if not link or tokens[first].phrase == tokens[second].phrase or link - 1 not in fit.unmatched():
            continue
        if any(tokens[at].word == tokens[link].word for at in fit.phrase(first) if at > first):
            return _ELSEWHERE
    return None


def other_modifier(fit: Alignment) -> str | None:
    """ "Express shipping" is not "standard shipping", even with "express" somewhere near."""
    tokens, claim = fit.tokens, fit.claim.tokens
    for mine, spot in fit.spots.items():
        modifier = mine - 1
        if (
            modifier not in fit.claim.content
            or claim[modifier].verb
            or claim[mine].verb
            or modifier in fit.excused
        ):
            continue
        if claim[mine].figure or claim[modifier].figure or tokens[spot].verb:
            continue
        together = modifier in fit.spots and _in_one_noun_phrase(tokens, fit.spots[modifier], spot)
        rival = spot - 1 in fit.unmatched() and not tokens[spot - 1].verb and not tokens[spot - 1].figure
        described = (
            modifier in fit.spots
            and modifier in fit.claim.subject
            and fit.claim.verb is not None
            and any(token.word in lexicon.COPULAS for token in tokens[fit.spots[modifier] : spot])
            and not _has_verb(tokens[: fit.spots[modifier]])
            and not tokens[fit.spots[modifier] + 1].content
        )
        if rival and not together and not described and tokens[spot - 1].term not in lexicon.SORT_NOUNS:
            return f'the passage has "{tokens[spot - 1].text} {tokens[spot].text}"'
    return None


def broken_name(fit: Alignment) -> str | None:
    """ "New York and South Wales" does not name New South Wales."""
    tokens, claim = fit.tokens, fit.claim.tokens
    for mine, first in fit.spots.items():
        second = fit.spots.get(mine + 1)
        if second is None or not (claim[mine].name and claim[mine + 1].name and tokens[first].name):
            continue
        runs_on = first + 1 in fit.unmatched() and tokens[first + 1].name
        if runs_on and tokens[first].phrase != tokens[second].phrase:
            return f'the passage has "{tokens[first].text} {tokens[first + 1].text}"'
    return None


def swapped_roles(fit: Alignment) -> str | None:
    """ "Acme bought Beta", "from Paris to Rome" and "larger than" do not hold the other way round."""
    claim, tokens = fit.claim.tokens, fit.tokens
    things = {mine: at for mine, at in fit.spots.items() if not claim[mine].figure}
    for mine, at in fit.spots.items():
        roles = {_role(claim, mine), _role(tokens, at)}
        if roles in ({"from", "to"}, {"by", "to"}, {"with", "without"}):
            return f'the passage has "{_role(tokens, at)} {tokens[at].text}"'
    for pivot, at in things.items():
        relates = claim[pivot].verb or claim[pivot].word in ("before", "after", "above", "below")
        if not relates and not any(token.word in ("than", "of") for token in claim[pivot + 1 : pivot + 2]):
            continue
        left, right = [things[m] for m in things if m < pivot], [things[m] for m in things if m > pivot]
        if not left or not right:
            continue
        crossed = left[-1] > at and right[-1] < at
        voices = _is_passive(claim, pivot), _is_passive(tokens, at)
        if voices[0] == voices[1] and crossed and not (claim[pivot + 1].word == "of" and right[0] > at):
            return "the passage has the two the other way round"
        agent = any(token.word == "by" for token in (*claim[pivot : pivot + 2], *tokens[at : at + 2]))
        if voices[0] != voices[1] and agent and tokens[at].verb and left[-1] < at < right[0]:
            return "the passage has the two the other way round"
    return None


def other_link(fit: Alignment) -> str | None:
    """A claim that only says "is" or "has" needs the passage to say no more than that between the two."""
    claim, tokens = fit.claim, fit.tokens
    if claim.verb is None or any(claim.tokens[mine].verb for mine in (*fit.spots, *fit.around)):
        return None
    subject = [fit.spots[mine] for mine in claim.subject if mine in fit.spots]
    predicate = [at for mine, at in fit.spots.items() if mine > claim.verb]
    if not predicate or (subject and min(predicate) < min(subject)):
        return None
    subject = [at for at in subject if at < min(predicate)]
    if not subject and not _has_verb(tokens):
        return None
    start, end = max(subject, default=-1), min(predicate)
    if start >= 0 and tokens[start + 1].word == "'s" and start + 2 in fit.unmatched():
        return _ELSEWHERE
    gap = [at for at in fit.unmatched(start + 1, end) if tokens[at].phrase == tokens[end].phrase]
    linked = any(token.verb or token.kind is Kind.MARK for token in tokens[start + 1 : end])
    for at in gap:
        token = tokens[at]
        if token.term in lexicon.LIGHT_VERBS | _GENERIC | fit.implied | LIMIT_WORDS or token.word == "must":
            continue
        leads_on = (
            claim.copular
            and tokens[at + 1].word in lexicon.PREPOSITIONS
            and _has_verb(tokens[start + 1 : at])
        )
        if (
            (token.verb and not _is_adjective(tokens, at))
            or leads_on
            or tokens[at + 1].word in lexicon.ARTICLES
            or (
                not linked
                and subject
                and _has_verb(tokens) is False
                and not tokens[end].figure
                and not token.name
            )
        ):
            return f'the passage ties them with "{token.text}"'
    return None


def other_figure(fit: Alignment) -> str | None:
    """Of two like figures in a sentence, the claim must have the one that goes with its words."""
    tokens, claim = fit.tokens, fit.claim.tokens
    figures = {mine: at for mine, at in fit.spots.items() if claim[mine].figure}
    words = {mine: at for mine, at in fit.spots.items() if mine not in figures}
    for (first, one), (second, other) in combinations(figures.items(), 2):
        if are_rivals(tokens, one, other):
            nearest = [(_nearest(first, list(words)), one), (_nearest(second, list(words)), other)]
            between = [mine for mine in words if first < mine < second]
            in_order = one < other and all(
                one < words[mine] < other or mine in fit.around for mine in between
            )
            attached = all(mine is not None and abs(words[mine] - at) <= 2 for mine, at in nearest)
            if not in_order and not (attached and nearest[0][0] != nearest[1][0]):
                return "the passage pairs the figures differently"
    for spot in figures.values():
        if spot + 1 in fit.unmatched() and tokens[spot + 1].word in _DIFFERENCES:
            return f'the passage has "{tokens[spot].text} {tokens[spot + 1].text}"'
        for rival in (at for at in fit.unmatched() if tokens[at].figure):
            counts_ours = any(at in words.values() for at in counted(tokens, rival))
            if are_rivals(tokens, spot, rival) or (counts_ours and not counted(tokens, rival) == []):
                if _belongs_to_rival(fit, spot, rival, set(words.values())):
                    return f'those words go with "{tokens[rival].text}" in the passage'
    return None


def _belongs_to_rival(fit: Alignment, spot: int, rival: int, words: set[int]) -> bool:
    tokens = fit.tokens
    ours, theirs = fit.phrase(spot), fit.phrase(rival)
    if ours == theirs:
        # Only the words nearer to a figure than to its rival can tell the two apart.
        ours = [
            at
            for at in ours
            if abs(at - spot) <= abs(at - rival) or (at < spot < rival) or (rival < at < spot)
        ]
        theirs = [at for at in theirs if at not in ours]
        if spot < rival and not any(spot < at for at in words if at in theirs):
            return False
    strangers = [at for at in fit.unmatched() if at in ours and tokens[at].term not in lexicon.LIGHT_VERBS]
    if strangers and words and words <= set(theirs):
        return True
    for word in words.intersection(theirs):
        if any(tokens[at].term == tokens[word].term for at in ours):
            continue
        heads_sentence = word < min(spot, rival) and not _has_verb(tokens[: word + 1])
        own_verb = any(at in words and tokens[at].verb for at in ours)
        if word > rival and (
            word in counted(tokens, rival) or not any(at in words for at in ours if at > spot)
        ):
            if word not in counted(tokens, rival) or strangers or counted(tokens, spot):
                return True
        elif not (heads_sentence and own_verb) and any((at < spot) == (word < rival) for at in strangers):
            return True
    return False


def other_label(fit: Alignment) -> str | None:
    """A bare value means nothing without its label: "Shipping $5" is not the price."""
    tokens, generic = fit.tokens, _GENERIC | fit.implied | LIMIT_WORDS
    said = {fit.claim.tokens[mine].term for mine in fit.claim.content}
    figures = [at for at in fit.spots.values() if tokens[at].figure]
    own_words = [at for at in fit.spots.values() if not tokens[at].figure and tokens[at].term not in generic]
    if (
        figures
        and not own_words
        or (figures and fit.implied & {fit.claim.tokens[m].term for m in fit.excused})
    ):
        phrase = fit.phrase(figures[0])
        near = [at for at in fit.unmatched() if at in phrase and (at < figures[0] or at == figures[0] + 1)]
        for at in near:
            if (
                tokens[at].term not in generic | lexicon.LIGHT_VERBS | _PLAIN_WITH_FIGURES
                and not tokens[at].figure
            ):
                return f'the passage gives that figure for "{tokens[at].text}"'
    if not fit.passage.row or (own_words and len(fit.spots) > 1 and len(fit.passage.row) == 2):
        return None
    return _other_row(fit, said, generic)


_PLAIN_WITH_FIGURES = lexicon.terms("only now hourly daily weekly monthly yearly each new current buy")


def _other_row(fit: Alignment, said: set[str], generic: frozenset[str]) -> str | None:
    places = {source.place for source, _ in fit.around.values()}
    key = [token for token in fit.key if token.content and not token.aside]
    in_key = [token for source, token in fit.around.values() if source.place is Place.KEY]
    strangers = [token for token in key if token.term not in said | generic and token not in in_key]
    head = fit.claim.tokens[fit.claim.subject[-1]].term if fit.claim.subject else ""
    telling = [token for token in in_key if token.term not in generic or token.term == head]
    if strangers and not telling and Place.BESIDE not in places:
        return f'the passage gives that for "{fit.passage.row[0].text}"'
    for mine, (source, token) in fit.around.items():
        modifier = fit.around.get(mine - 1)
        replaced = source.place is Place.KEY and token in key[1:] and key[key.index(token) - 1] in strangers
        if (
            replaced
            and modifier
            and modifier[0].place is not Place.KEY
            and (modifier[0].place in (Place.FAR, Place.BESIDE) or token.term in fit.implied)
        ):
            return f'the passage gives that for "{fit.passage.row[0].text}"'
    header = fit.passage.row[fit.passage.column].header
    priced = any(
        fit.claim.tokens[mine].term == "price" for mine in fit.claim.content if mine not in fit.spots
    )
    if (
        header
        and Place.HEADER not in places
        and (
            fit.answer is not None
            or (priced and not places & {Place.KEY_HEADER} and not any(t.term == "price" for t in fit.labels))
        )
    ):
        return f'the passage gives that under "{header}"'
    return None


def _has_verb(tokens: Tokens) -> bool:
    return any(token.verb and not token.aside for token in tokens)


def _is_noun(tokens: Tokens, at: int) -> bool:
    token = tokens[at]
    adverb = token.word.endswith("ly") or token.word in ("later", "never", "once", "always", "often", "even")
    return (
        token.content
        and not adverb
        and not token.figure
        and token.term not in lexicon.SORT_NOUNS | _QUANTIFIERS
    )


def _points_back(fit: Alignment, phrase: list[int]) -> bool:
    first = next((fit.tokens[at] for at in phrase if fit.tokens[at].kind is not Kind.MARK), None)
    return first is not None and first.word in ("this", "these", "whose")


def _is_participle(tokens: Tokens, verb: int, phrase: list[int]) -> bool:
    """ "…, a song recorded by" describes what came before."""
    opener = next((tokens[at].word for at in phrase if tokens[at].word not in (",", "(", "and")), "")
    return opener in ("a", "an") and tokens[verb].content and phrase[0] > 0


def _is_adjective(tokens: Tokens, at: int) -> bool:
    """ "animated" in "is an American animated series"."""
    start = at
    while start and tokens[start - 1].content:
        start -= 1
    return start > 0 and tokens[start - 1].word in ("a", "an") and tokens[at + 1].content


def _in_one_noun_phrase(tokens: Tokens, first: int, second: int) -> bool:
    between = tokens[min(first, second) + 1 : max(first, second)]
    if first > second:
        return tokens[first].phrase == tokens[second].phrase
    return all(token.content or token.word in (",", "and", "-", '"', "'", "`") for token in between)


def _role(tokens: Tokens, at: int) -> str:
    while at and (tokens[at - 1].word in lexicon.ARTICLES or (tokens[at - 1].name and tokens[at].name)):
        at -= 1
    return tokens[at - 1].word if at else ""


def _is_passive(tokens: Tokens, verb: int) -> bool:
    participle = tokens[verb].word.endswith("ed") or tokens[verb].word in lexicon.IRREGULAR_VERBS
    helped = any(token.word in lexicon.COPULAS for token in tokens[max(0, verb - 3) : verb])
    return participle and (helped or any(token.word == "by" for token in tokens[verb + 1 : verb + 2]))


def _nearest(to: int, among: list[int]) -> int | None:
    return min(among, key=lambda at: abs(at - to), default=None)


CHECKS = (
    question,
    nothing_of_its_own,
    other_subject,
    other_clause,
    other_verb,
    parallel_phrases,
    other_modifier,
    broken_name,
    swapped_roles,
    other_link,
    other_figure,
    other_label,
)
