"""Whether the matched words stand to each other in the passage as they do in the claim."""

from itertools import dropwhile, takewhile

from truefact_rules.claims.english import lexicon
from truefact_rules.claims.english.tokens import Lexeme, Tokens, has_verb
from truefact_rules.claims.match.align import Alignment
from truefact_rules.claims.match.amounts import LIMIT_WORDS

_REVERSED = "the passage has the two the other way round"
_OPPOSED_ROLES = ({"from", "to"}, {"by", "to"})
_ORDERING = ("before", "after", "above", "below")
_ENDS = lexicon.terms("remove drop discontinue end withdraw disable cancel suspend retire revoke stop")
_ADDS_NOTHING = lexicon.LIGHT_VERBS | lexicon.GENERIC_NOUNS | LIMIT_WORDS | lexicon.terms("must")


def other_modifier(fit: Alignment) -> str | None:
    """Not "express shipping" from "standard shipping", even with "express" somewhere near."""
    tokens, claim = fit.tokens, fit.claim.tokens
    for mine, spot in fit.spots.items():
        modifier, rival = mine - 1, spot - 1
        if modifier not in fit.claim.content or modifier in fit.excused or rival not in fit.unmatched():
            continue
        if any(
            token.verb or token.figure
            for token in (claim[modifier], claim[mine], tokens[rival], tokens[spot])
        ):
            continue
        only_points = tokens[rival].term in lexicon.SORT_NOUNS or tokens[rival].word == "following"
        if not only_points and not _still_modifies(fit, modifier, spot):
            return f'the passage has "{tokens[rival].text} {tokens[spot].text}"'
    return None


def _still_modifies(fit: Alignment, modifier: int, noun: int) -> bool:
    tokens, at = fit.tokens, fit.spots.get(modifier)
    if at is None:
        return False
    if at >= noun:
        return tokens[at].phrase == tokens[noun].phrase
    between = tokens[at + 1 : noun]
    if all(token.content or token.word in (",", "and", "-", '"', "'", "`") for token in between):
        return True
    # "Acme is a software company" does speak of "the Acme company".
    opens = modifier in fit.claim.subject and not has_verb(tokens[:at]) and not between[0].content
    return opens and any(token.word in lexicon.COPULAS for token in between)


def broken_name(fit: Alignment) -> str | None:
    """Not "New South Wales" from "New York and South Wales"."""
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
    """Such as "Acme bought Birch", "from Paris to Rome" and "larger than", which do not hold in reverse."""
    claim, tokens = fit.claim.tokens, fit.tokens
    for mine, at in fit.spots.items():
        if {_role(claim, mine), _role(tokens, at)} in _OPPOSED_ROLES:
            return f'the passage has "{_role(tokens, at)} {tokens[at].text}"'
    things = {mine: at for mine, at in fit.spots.items() if not claim[mine].figure}
    for pivot, at in things.items():
        left = [things[mine] for mine in things if mine < pivot]
        right = [things[mine] for mine in things if mine > pivot]
        if not left or not right:
            continue
        link = claim[pivot + 1].word
        stands_between = claim[pivot - 1].content and (claim[pivot + 1].content or link in lexicon.ARTICLES)
        may_be_verb = claim[pivot].verb or (
            stands_between and not claim[pivot].name and not has_verb(claim[:pivot])
        )
        if not (may_be_verb or claim[pivot].word in _ORDERING or link in ("than", "of")):
            continue
        if _is_passive(claim, pivot) == _is_passive(tokens, at):
            if left[-1] > at > right[0]:
                return _REVERSED
        elif "by" in (link, fit.word_at(at + 1)) and tokens[at].verb and left[-1] < at < right[0]:
            return _REVERSED
    return None


def other_owner(fit: Alignment) -> str | None:
    """Not "the parent of Birch is Acme" from "the parent of Acme is Birch"."""
    for mine, at in fit.spots.items():
        owner = next((each for each in fit.claim.content if each > mine), None)
        if owner not in fit.spots or (fit.claim.tokens[mine + 1].word, fit.word_at(at + 1)) != ("of", "of"):
            continue
        between = range(at + 1, fit.spots[owner])
        verb = next((each for each in between if fit.tokens[each].word in lexicon.COPULAS), None)
        if verb is not None and any(at < spot < verb for spot in fit.spots.values()):
            return _REVERSED
    return None


def swapped_comparison(fit: Alignment) -> str | None:
    """By words and not by spots, since either side of "a type is wider than a class" may recur."""
    for mine, pivot in enumerate(fit.claim.tokens):
        if pivot.word != "than" and pivot.word not in _ORDERING:
            continue
        left, right = _sides(fit.claim.tokens, mine)
        stated = [_sides(fit.tokens, at) for at, token in enumerate(fit.tokens) if token.word == pivot.word]
        if stated and all(left & after and right & before for before, after in stated):
            return _REVERSED
    return None


def _sides(tokens: Tokens, pivot: int) -> tuple[set[str], set[str]]:
    """The terms of its phrase that are only before the pivot, and those that are only after it."""
    before, after = (
        {token.term for token in side if token.content and token.phrase == tokens[pivot].phrase}
        for side in (tokens[:pivot], tokens[pivot + 1 :])
    )
    return before - after, after - before


def _role(tokens: Tokens, at: int) -> str:
    while at and (tokens[at - 1].word in lexicon.ARTICLES or (tokens[at - 1].name and tokens[at].name)):
        at -= 1
    return tokens[at - 1].word if at else ""


def _is_passive(tokens: Tokens, verb: int) -> bool:
    helped = any(token.word in lexicon.COPULAS for token in tokens[max(0, verb - 3) : verb])
    following = tokens[verb + 1 : verb + 3]
    has_agent = len(following) == 2 and following[0].word == "by" and not following[1].figure
    return tokens[verb].past and (helped or has_agent)


def wider_only(fit: Alignment) -> str | None:
    """Not "only to Spain" from "only to Spain and Peru", or from "to Spain and Peru only"."""
    tokens = fit.tokens
    for only in (at for at in fit.spots.values() if tokens[at].term == lexicon.ONLY):
        after = [at for at in range(only + 1, len(tokens)) if tokens[at].clause == tokens[only].clause]
        trails = not any(at in fit.matched for at in after)
        side = range(only - 1, -1, -1) if trails else list(dropwhile(lambda at: tokens[at].verb, after))
        for at in takewhile(lambda at: not tokens[at].verb, side):
            if at in fit.unmatched() and {fit.word_at(at - 1), fit.word_at(at + 1)} & {"and", "or"}:
                return f'the page also names "{tokens[at].text}"'
    return None


def ended(fit: Alignment) -> str | None:
    """Not "X is supported" from "support for X was dropped"."""
    if any(fit.tokens[at].verb for at in fit.spots.values()) or fit.claim.negations:
        return None
    phrases = {fit.tokens[at].phrase for at in fit.predicate_spots}
    for token in (fit.tokens[at] for at in fit.unmatched()):
        if (
            token.term in _ENDS
            and token.past
            and token.phrase in phrases
            and not fit.claim.says("was", "were")
        ):
            return f'the passage says "{token.text}"'
    return None


def other_link(fit: Alignment) -> str | None:
    """A claim that only says "is" or "has" needs the passage to put no more than that between the two."""
    claim, tokens = fit.claim, fit.tokens
    if claim.verb is None or any(claim.tokens[mine].verb for mine in (*fit.spots, *fit.around)):
        return None
    end = min(fit.predicate_spots, default=None)
    subject = [at for at in fit.subject_spots if end is not None and at < end]
    if end is None or (not subject and (fit.subject_spots or not has_verb(tokens))):
        return None
    start = max(subject, default=-1) + 1
    idle = _ADDS_NOTHING | fit.implied
    gap = [at for at in fit.unmatched(start, end) if tokens[at].term not in idle]
    if subject and fit.word_at(start) == "'s" and start + 1 in fit.unmatched():
        return f'the passage says it of "{tokens[start + 1].text}"'
    # With no verb that the rules know, any plain word in between may be one.
    verbless = not has_verb(tokens) and not any(token.kind is Lexeme.MARK for token in tokens[start:end])
    for at in (at for at in gap if tokens[at].phrase == tokens[end].phrase):
        token, following = tokens[at], fit.word_at(at + 1)
        leads_on = claim.copular and following in lexicon.PREPOSITIONS and has_verb(tokens[start:at])
        may_act = verbless and not tokens[end].figure and not token.name
        if token.verb or may_act or leads_on or following in lexicon.ARTICLES:
            return f'the passage ties them with "{token.text}"'
    return None


CHECKS = (
    other_modifier,
    broken_name,
    swapped_roles,
    other_owner,
    swapped_comparison,
    wider_only,
    ended,
    other_link,
)
