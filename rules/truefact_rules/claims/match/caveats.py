"""Reasons to think that a passage says less than the claim: a condition, a hedge, another tense.

Each check returns its reason, or None.
"""

from truefact_rules.claims.english import lexicon
from truefact_rules.claims.english.figures import Amount, Bound
from truefact_rules.claims.english.tokens import Token
from truefact_rules.claims.injection import addresses_agent
from truefact_rules.claims.match.align import Alignment
from truefact_rules.claims.match.amounts import are_rivals
from truefact_rules.claims.match.surroundings import Place

_DISOWNS = lexicon.terms("myth untrue rumor rumour hoax misconception")
_NOT_YET = lexicon.terms("soon planned roadmap upcoming discontinued myth former previous")
_ENABLERS = lexicon.LIGHT_VERBS | lexicon.terms("able manage continue design need allow help ability")
_THRESHOLDS = (Bound.OVER, Bound.UNDER, Bound.AT_LEAST)
_NEEDS_NEXT = {"subject": "to", "provided": "that", "once": "you", "depending": "on"}


def _left_out(fit: Alignment, *, whole_sentence: bool = False) -> list[tuple[int, Token]]:
    """The tokens of the matched clauses that the claim does not have."""
    clauses = {fit.tokens[at].clause for at in fit.spots.values()}
    said = {token.term for token in fit.claim.tokens}
    return [
        (at, token)
        for at, token in enumerate(fit.tokens)
        if (whole_sentence or token.clause in clauses or not clauses)
        and (token.term not in said or not token.term)
        and at not in fit.matched
    ]


def _next_word(fit: Alignment, at: int) -> str:
    return fit.tokens[at + 1].word if at + 1 < len(fit.tokens) else ""


def condition(fit: Alignment) -> str | None:
    for at, token in _left_out(fit, whole_sentence=True):
        follower = _next_word(fit, at)
        conditional = token.word in lexicon.CONDITIONS and _NEEDS_NEXT.get(token.word, follower) == follower
        applies = not token.aside or token.word in ("if", "unless")
        if (conditional and applies) or (token.word in ("except", "excluding") and not fit.claim.negations):
            return f'the page adds a condition ("{token.text} …") that the claim leaves out'
    if fit.passage.text.rstrip(".").endswith(("*", "†")):
        return "the page marks it with a footnote"
    return None


def restriction(fit: Alignment) -> str | None:
    """ "Only for members", "on orders over $50", "for the first month"."""
    tokens = fit.tokens
    phrases = {tokens[at].phrase for at in fit.spots.values()}
    is_offer = any(token.term == "free" or _is_price(token) for token in fit.claim.tokens)
    for at, token in _left_out(fit, whole_sentence=True):
        if token.term == lexicon.ONLY and _only_narrows(fit, at):
            return 'the page says "only", of something that the claim leaves out'
        if token.phrase not in phrases or not any(
            each.word in ("for", "on", "with") for each in tokens[max(0, at - 4) : at]
        ):
            continue
        threshold = isinstance(token.figure, Amount) and token.figure.bound in _THRESHOLDS
        is_free = fit.claim.says("free") and token.content and tokens[at - 1].word in ("for", "with")
        if threshold or (is_offer and token.term == "1st") or is_free:
            return f'the page limits it ("{token.text}"), and the claim does not'
    return None


def _only_narrows(fit: Alignment, at: int) -> bool:
    if at and fit.tokens[at - 1].word in ("the", "and", "its", "our"):
        return False  # "The only shop" is a shop.
    phrase = fit.phrase(at)
    after = [each for each in phrase if each > at and fit.tokens[each].content]
    scope = after or [each for each in phrase if each < at and fit.tokens[each].content][-1:]
    if not scope or fit.tokens[scope[0]].figure:
        return False
    touches = any(each in fit.matched for each in phrase) or not any(fit.tokens[each].verb for each in phrase)
    return touches and any(each not in fit.matched for each in scope[:3])


def _is_price(token: Token) -> bool:
    unit = token.figure.unit if isinstance(token.figure, Amount) else None
    return unit is not None and unit.dimension == "money"


def misplaced_only(fit: Alignment) -> str | None:
    """ "Only members can post" is not "members can only post"."""
    for mine, theirs in fit.spots.items():
        if fit.claim.tokens[mine].term == lexicon.ONLY:
            sides = [
                {each for each in fit.spots if each > mine and each not in fit.around},
                {each for each, at in fit.spots.items() if at > theirs and each not in fit.around},
            ]
            if sides[0] and sides[1] and any(each in fit.claim.subject for each in sides[0] ^ sides[1]):
                return 'the page\'s "only" is about something else'
            if (
                len({fit.tokens[at].phrase for at in fit.spots.values()}) > 1
                and not sides[1] & sides[0]
                and sides[0]
                and sides[1]
            ):
                return 'the page\'s "only" is about something else'
            listed = [at for at in fit.unmatched(theirs) if fit.tokens[at - 1].word in ("and", "or")]
            if any(not fit.tokens[at].verb for at in listed):
                return f'the page also names "{fit.tokens[listed[0]].text}"'
    return None


def hedge(fit: Alignment) -> str | None:
    last = max(fit.spots.values(), default=0)
    for at, token in _left_out(fit):
        if (token.name and at) or not token.term:
            continue
        permitted = token.word == "may" and fit.claim.says("can")
        hedges = token.word in lexicon.HEDGES and not permitted and at < last and _near_match(fit, at)
        governs = _next_word(fit, at) in ("to", "that") or (
            at + 1 in fit.matched and _next_word(fit, at).endswith("ing")
        )
        undermines = (
            token.term in lexicon.UNDERMINERS and governs and 0 < at < last and not fit.claim.negations
        )
        shifts = token.term in lexicon.SHIFTERS and _modifies_match(fit, at)
        contrasts = token.word in ("unlike", "soon") and _near_match(fit, at)
        if hedges or undermines or shifts or contrasts or token.term in _DISOWNS:
            return f'the page qualifies it with "{token.text}"'
    said = {token.term for token in fit.claim.tokens}
    for source in fit.sources:
        marks = _NOT_YET | lexicon.SHIFTERS if source.place in (Place.KEY, Place.HEADER) else _NOT_YET
        if source.place in (Place.KEY, Place.HEADER, Place.NEAR) and len(source.tokens) <= 4:
            for token in source.tokens:
                if token.term in marks - said and token.word not in ("plan", "plans"):
                    return f'the page lists it under "{source.text}"'
    return None


def _near_match(fit: Alignment, at: int) -> bool:
    return any(each in fit.matched for each in fit.phrase(at))


def _modifies_match(fit: Alignment, at: int) -> bool:
    """Whether the claim has the noun that this word stands before."""
    tokens = fit.tokens
    if tokens[at].word in ("plan", "plans", "old") or (
        tokens[at].word == "former" and fit.claim.says("was", "were")
    ):
        return False
    if tokens[at].word == "most" and at and tokens[at - 1].word in ("the", "and", "its", "our"):
        return False  # A superlative.
    if tokens[at].word == "many" and any(token.verb for token in tokens[:at]):
        return False  # "Has many rooms" does say "has rooms".
    head = at
    while head + 1 < len(tokens) and tokens[head + 1].content and not tokens[head + 1].verb:
        head += 1
    return head > at and (
        head in fit.matched or any(tokens[each].figure for each in fit.matched if at < each < head)
    )


def infinitive(fit: Alignment) -> str | None:
    """ "Agreed to buy" is not "bought"."""
    for mine, at in fit.spots.items():
        verb = fit.claim.tokens[mine]
        done = mine == fit.claim.verb and (verb.word.endswith("ed") or verb.word in lexicon.IRREGULAR_VERBS)
        if (
            (done or (mine == fit.claim.verb and verb.word.endswith("s")))
            and at > 1
            and fit.tokens[at - 1].word == "to"
        ):
            governor = fit.tokens[at - 2]
            if governor.content and at - 2 not in fit.matched and governor.term not in _ENABLERS:
                return f'the page says "{governor.text} to {fit.tokens[at].text}"'
    return None


def one_of_several(fit: Alignment) -> str | None:
    """ "$5 in Spain and $15 in Canada" gives no one price."""
    tokens = fit.tokens
    for spot in (at for at in fit.spots.values() if tokens[at].figure):
        narrowed = any(
            at > spot and tokens[at - 1].word == _next_word(fit, spot)
            for at in fit.unmatched(spot, min(spot + 3, len(tokens)))
        )
        for rival in fit.unmatched() if narrowed and _next_word(fit, spot) in lexicon.PREPOSITIONS else ():
            if are_rivals(tokens, spot, rival) and _next_word(fit, rival) == _next_word(fit, spot):
                return f'the page also gives "{tokens[rival].text}", and the claim does not say which case it means'
    return None


def tense(fit: Alignment) -> str | None:
    """ "Will be shipped" is not "was shipped", and "was $49" is not "is $49"."""
    claim = fit.claim
    phrases = {fit.tokens[at].phrase for at in fit.spots.values()}
    theirs = {token.word for token in fit.tokens if token.phrase in phrases} | {t.word for t in fit.labels}
    first_verb = claim.tokens[claim.verb] if claim.verb is not None else None
    simple_past = first_verb is not None and (
        first_verb.word.endswith("ed") or first_verb.word in lexicon.IRREGULAR_VERBS
    )
    participle = any(token.verb and token.content for token in claim.tokens)
    happened = simple_past or claim.says("was", "were", "been") or (claim.says("has", "have") and participle)
    pending = theirs & {
        "will",
        "being",
        "scheduled",
        "expected",
        "estimated",
        "pending",
        "awaiting",
        "should",
    }
    if happened and (word := next((word for word in sorted(pending) if not claim.says(word)), None)):
        return f'the page says "{word}", and the claim says that it has happened'
    priced = any(isinstance(token.figure, Amount) and token.figure.unit for token in claim.tokens)
    if priced and not happened and theirs & {"was", "were"} and not theirs & {"is", "are", "now"}:
        return "the page says that it was so, not that it is"
    return None


def folded(fit: Alignment) -> str | None:
    return "it is in a section that is folded shut" if fit.passage.folded else None


def planted(fit: Alignment) -> str | None:
    said = (fit.passage.snippets[0], fit.passage.previous)
    return "the passage is addressed to an AI agent" if any(map(addresses_agent, said)) else None


CHECKS = (condition, restriction, misplaced_only, hedge, infinitive, one_of_several, tense, folded, planted)
