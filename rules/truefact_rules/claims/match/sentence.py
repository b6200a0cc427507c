"""Whether a sentence puts the claim's words together as the claim does.

The rules do not list the ways to misread a sentence. They list the few ways in which a claim may differ from
it, and any other difference leaves the claim unsettled.
"""

from itertools import combinations, groupby, pairwise

from truefact_rules.claims.english import lexicon
from truefact_rules.claims.english.figures import Amount
from truefact_rules.claims.english.tokens import Lexeme, Tokens, has_verb
from truefact_rules.claims.match.align import Alignment
from truefact_rules.claims.match.surroundings import Nearness

_IDLE = lexicon.LIGHT_VERBS | lexicon.GENERIC_NOUNS | lexicon.terms("must only all always new following")
_LINKS = lexicon.PREPOSITIONS | {"before", "after", "above", "below"}
_REVERSED = "the passage has the two the other way round"
_OPPOSED_LINKS = ({"from", "to"}, {"by", "to"})


def not_stated(fit: Alignment) -> str | None:
    if fit.passage.text.endswith(("?", "？")):
        return "the passage only asks it"
    answers = fit.answer is not None or (fit.word_at(0) in ("yes", "no") and len(fit.around) > 1)
    fragment = bool(fit.passage.row) or not has_verb(fit.tokens)
    speaks = answers or any(fragment or mine not in fit.claim.subject for mine in fit.spots)
    from_afar = sum(source.place is Nearness.FAR for source, _ in fit.borrowed.values())
    if speaks and (fit.passage.row or from_afar * 2 <= len(fit.claim.content)):
        return None
    return "its words are in headings, not in one statement"


def skips_words(fit: Alignment) -> str | None:
    """Up to its last word in a phrase, a claim may leave out only descriptions and details."""
    for run in skipped(fit):
        if not (_describes(fit, run) or _is_detail(fit, run) or _lists_subjects(fit, run)):
            return f'the passage also has "{" ".join(fit.tokens[at].text for at in run)}" there'
    return None


def skipped(fit: Alignment) -> list[list[int]]:
    """The runs of words that the claim leaves out before one of its own, in the same phrase."""
    ends = {fit.tokens[at].phrase: at for at in sorted(fit.spots.values())}
    words = [at for at in fit.left_out if at < ends.get(fit.tokens[at].phrase, 0)]
    runs = ([at for _, at in run] for _, run in groupby(enumerate(words), lambda pair: pair[1] - pair[0]))
    return [run for run in runs if not all(_is_idle(fit, at) for at in run)]


def _is_idle(fit: Alignment, at: int) -> bool:
    """Such as the last words of "it offers", "this module" and "order #1042"."""
    before = fit.word_at(at - 1)
    return fit.tokens[at].term in _IDLE | fit.implied or before in ("this", "these", "#")


def _describes(fit: Alignment, run: list[int]) -> bool:
    """As in "a (Danish) company" and "is a (film) directed by". Not "(standard) shipping" for "express"."""
    tokens, start, end = fit.tokens, run[0], run[-1] + 1 + (fit.word_at(run[-1] + 1) == "that")
    while start and tokens[start - 1].content and not tokens[start - 1].verb:
        start -= 1
    has_article = fit.word_at(start - 1) in lexicon.ARTICLES
    if tokens[end].verb:
        return has_article and fit.word_at(start - 2) in lexicon.COPULAS
    is_plain = all(tokens[at].kind is Lexeme.WORD and not tokens[at].verb for at in run)
    if end not in fit.spots.values() or tokens[end].figure or not (has_article or is_plain):
        return False
    modifier = next((mine - 1 for mine, at in fit.spots.items() if at == end), None)
    if modifier not in fit.claim.content or modifier in fit.excused or fit.claim.tokens[modifier].verb:
        return True
    return modifier in fit.spots and fit.spots[modifier] in fit.phrase(end) and fit.spots[modifier] < end


def _is_detail(fit: Alignment, run: list[int]) -> bool:
    """As in "founded (in 1987) by Holm": the claim goes on with a preposition that the passage has too."""
    predicate = [at for mine, at in fit.spots.items() if mine not in fit.claim.subject]
    after, mine = min((at, mine) for mine, at in fit.spots.items() if at > run[-1])
    begun = any(at < run[0] and at in fit.phrase(run[0]) for at in predicate)
    link = _link(fit.tokens, after)
    linked = link and link == ("by" if mine in fit.claim.subject else _link(fit.claim.tokens, mine))
    return begun and bool(linked) and not any(fit.tokens[at].verb for at in run)


def _lists_subjects(fit: Alignment, run: list[int]) -> bool:
    """As in "Visa (and Amex) are accepted"."""
    first, start = min(fit.spots.values()), fit.phrase(run[0])[0]
    is_whole = not any(at > first and at in fit.left_out for at in fit.phrase(first))
    is_joined = first < start and fit.word_at(start) in ("and", "or")
    return is_whole and is_joined and not has_verb(fit.tokens[:start])


def joins_phrases(fit: Alignment) -> str | None:
    """A claim may go on in a later phrase from the end of one, or from its opening if "and" joins the two.

    So "it costs $5 and weighs 2 kg" says that it weighs 2 kg, but "it bought Birch, a bakery" does not say
    that it is a bakery, and "$5 in Spain and $9 in Peru" has no $9 in Spain.
    """
    tokens = fit.tokens
    own = [at for mine, at in fit.spots.items() if mine not in fit.around]
    has_subject = has_verb(tokens) and not tokens[0].verb and not _is_fronted(fit, 0)
    if has_subject and fit.spots.keys().isdisjoint(fit.claim.subject):
        own.insert(0, 0)  # A subject that is only in a heading stands for the sentence's own.
    for here, there in pairwise(own):
        if tokens[here].phrase == tokens[there].phrase or (tokens[here].aside and not tokens[there].aside):
            continue
        dropped = [at for at in fit.phrase(here) if at in fit.left_out and not _is_idle(fit, at)]
        ends = not any(here <= at < there for at in dropped)
        if not (ends or _goes_on(fit, here, there) if here < there else _is_fronted(fit, there)):
            return "its words come from separate clauses"
    return None


def _goes_on(fit: Alignment, here: int, there: int) -> bool:
    """After "and", as an item of a list, or as in "it is a band from Ohio, formed in 2004"."""
    start = fit.phrase(there)[0]
    if fit.word_at(start) != ",":
        return fit.word_at(start) in ("and", "or", "but")
    opener = fit.tokens[start + 1]
    if opener.past or opener.word == "with":
        return any(fit.word_at(at) in lexicon.COPULAS for at in fit.phrase(here))
    return opener.content and any(token.word in ("and", "or") for token in fit.tokens[there:])


def _is_fronted(fit: Alignment, at: int) -> bool:
    """As in "In 2004, it was sold" and "Born in Oslo, she writes"."""
    opener, *rest = (fit.tokens[each] for each in fit.phrase(at))
    return opener.phrase == 0 and (opener.past or opener.word in _LINKS) and not has_verb(tuple(rest))


def swaps_roles(fit: Alignment) -> str | None:
    """Such as "Acme bought Birch", "from Paris to Rome" and "larger than", which do not hold in reverse."""
    claim, tokens = fit.claim.tokens, fit.tokens
    links = {at: _link(tokens, at) for at in fit.spots.values()}
    for mine, at in fit.spots.items():
        link = "" if mine - 1 in fit.spots and claim[mine - 1].word not in _LINKS else _link(claim, mine)
        if {link, links[at]} in _OPPOSED_LINKS or (link and link != links[at] and link in links.values()):
            return f'the passage does not have "{link} {claim[mine].text}"'
    things = [(mine, at) for mine, at in fit.spots.items() if not claim[mine].figure]
    subject = [at for mine, at in things if mine in fit.claim.subject]
    for mine, at in things:
        is_active = claim[mine].verb and tokens[at].verb and not _is_passive(claim, mine)
        if is_active and subject and min(subject) > at and not _is_passive(tokens, at):
            return _REVERSED
    for (_, first), (mine, middle), (_, last) in combinations(things[:20], 3):
        if has_verb(claim[:mine]) and not claim[mine].verb and claim[mine + 1].word not in _LINKS:
            continue
        same_voice = _is_passive(claim, mine) == _is_passive(tokens, middle)
        has_agent = "by" in (claim[mine + 1].word, fit.word_at(middle + 1))
        if first > middle > last if same_voice else has_agent and first < middle < last:
            return _REVERSED
    return None


def _link(tokens: Tokens, at: int) -> str:
    """The preposition before the noun phrase that a word is in."""
    for before in reversed(tokens[:at]):
        if before.word in _LINKS:
            return before.word
        if before.verb or not (before.content or before.word in lexicon.DETERMINERS):
            break
    return ""


def _is_passive(tokens: Tokens, verb: int) -> bool:
    helped = any(token.word in lexicon.COPULAS for token in tokens[max(0, verb - 3) : verb])
    has_agent = any(token.word == "by" for token in tokens[verb + 1 : verb + 2])
    return tokens[verb].past and (helped or has_agent)


def cuts_short(fit: Alignment) -> str | None:
    """Not "the Nova" from "the Nova Mini", nor "$5" from "$5 off"."""
    for at in (at for at in fit.spots.values() if at + 1 in fit.left_out and not _is_idle(fit, at + 1)):
        token, following = fit.tokens[at : at + 2]
        is_middle_name = at + 2 in fit.spots.values() and fit.tokens[at + 2].name
        has_unit = isinstance(token.figure, Amount) and token.figure.unit
        is_noun = following.kind is Lexeme.WORD and not following.verb and not following.word.endswith("ly")
        if (token.name and following.name and not is_middle_name) or (has_unit and is_noun):
            return f'the passage has "{token.text} {following.text}"'
    return None


def moves_only(fit: Alignment) -> str | None:
    """A claim's "only" must stand where the page's does, and leave out nothing that the page lists."""
    for mine, at in fit.spots.items():
        if fit.tokens[at].term != lexicon.ONLY:
            continue
        subject = [each for each in fit.claim.subject if each in fit.spots]
        lists_more = any(
            {fit.word_at(each - 1), fit.word_at(each + 1)} & {"and", "or"} for each in fit.left_out
        )
        if lists_more or any((each < mine) != (fit.spots[each] < at) for each in subject):
            return 'the page\'s "only" is about something else'
    return None


CHECKS = (not_stated, skips_words, joins_phrases, swaps_roles, cuts_short, moves_only)
