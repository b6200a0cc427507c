"""Whether the matched words make one statement, or were gathered from several."""

from itertools import pairwise

from truefact_rules.claims.english import lexicon
from truefact_rules.claims.english.tokens import Lexeme, Token, has_verb
from truefact_rules.claims.match.align import Alignment
from truefact_rules.claims.match.surroundings import Nearness

_SEPARATE = "its words come from separate clauses"
_NAMES_NOTHING = lexicon.SORT_NOUNS | lexicon.terms("all only later once always often even")


def question(fit: Alignment) -> str | None:
    return "the passage only asks it" if fit.passage.text.endswith(("?", "？")) else None


def nothing_of_its_own(fit: Alignment) -> str | None:
    answers = fit.answer is not None or (fit.word_at(0) in ("yes", "no") and len(fit.around) > 1)
    fragment = bool(fit.passage.row) or not has_verb(fit.tokens)
    speaks = answers or fit.predicate_spots or (fit.spots and fragment)
    from_afar = sum(source.place is Nearness.FAR for source, _ in fit.borrowed.values())
    if speaks and (fit.passage.row or from_afar * 2 <= len(fit.claim.content)):
        return None
    return "its words are in headings, not in one statement"


def other_subject(fit: Alignment) -> str | None:
    """Not "Ann shot the film" from "Ann wrote the book and Bob shot the film"."""
    tokens, subject = fit.tokens, fit.subject_spots
    for spot in sorted(fit.predicate_spots) if fit.claim.subject else ():
        phrase = fit.phrase(spot)
        verb = next((at for at in phrase if tokens[at].verb), None)
        if verb is None or verb > spot or any(at in fit.matched for at in phrase if at < verb):
            continue
        other_words = [tokens[at].text for at in phrase if at < verb and _names_something(tokens[at])]
        if (
            not other_words
            or any(at in phrase for at in subject)
            or _describes_what_came_before(fit, phrase, verb)
        ):
            continue
        if not (subject and _lists_subjects(fit, max(subject), verb)):
            return f'the passage says it of "{" ".join(other_words[-3:])}"'
    return None


def _lists_subjects(fit: Alignment, subject: int, verb: int) -> bool:
    between = fit.tokens[subject:verb]
    # Two more words after a subject may be a predicate whose verb the rules do not know.
    rest = [at for at in fit.unmatched(subject) if at in fit.phrase(subject) and not fit.tokens[at].name]
    return (
        len(rest) < 2 and not has_verb(between) and any(each.word in ("and", "or", "nor") for each in between)
    )


def later_subject(fit: Alignment) -> str | None:
    """Not "adults ride free" from "children ride free, and adults pay $7"."""
    if not fit.subject_spots or not fit.predicate_spots or min(fit.subject_spots) < max(fit.predicate_spots):
        return None
    subject = min(fit.subject_spots)
    phrase = fit.phrase(subject)
    has_own_verb = any(fit.tokens[at].verb for at in phrase if at > subject)
    is_new = fit.word_at(phrase[0]) in ("and", "because", "so") and max(fit.predicate_spots) < phrase[0]
    return _SEPARATE if is_new and has_own_verb and fit.unmatched(0, min(fit.predicate_spots)) else None


def _names_something(token: Token) -> bool:
    return token.content and not (token.figure or token.word.endswith("ly") or token.term in _NAMES_NOTHING)


def _describes_what_came_before(fit: Alignment, phrase: list[int], verb: int) -> bool:
    """As "this tool runs", or "…, a song recorded by", does."""
    words = (fit.tokens[at] for at in phrase)
    opener = next(
        (token.word for token in words if token.kind is not Lexeme.MARK and token.word != "and"), ""
    )
    is_apposition = opener in ("a", "an") and fit.tokens[verb].content and phrase[0] > 0
    return is_apposition or opener in ("this", "these", "whose")


def other_clause(fit: Alignment) -> str | None:
    tokens = fit.tokens
    own = {mine: at for mine, at in fit.spots.items() if mine not in fit.around}
    clauses = {tokens[at].clause for mine, at in own.items() if mine not in fit.claim.subject}
    if len(clauses) > 1 and not any(token.clause for token in fit.claim.tokens):
        return _SEPARATE
    subjects = {tokens[at].clause for mine, at in own.items() if mine in fit.claim.subject}
    return _SEPARATE if clauses and not subjects <= clauses else None


def other_verb(fit: Alignment) -> str | None:
    """Not "built in 2001" from "built in 1990 and sold in 2001", nor "sold in 1990"."""
    tokens = fit.tokens
    verbs = [at for mine, at in fit.spots.items() if fit.claim.tokens[mine].verb]
    if not verbs and fit.claim.copular:
        verbs = [at for at in fit.predicate_spots[:1] if fit.word_at(at + 1) not in ("", ".", ",", "and")]
        verbs = [at for at in verbs if fit.word_at(at - 1) in lexicon.COPULAS]
    for spot in fit.predicate_spots if verbs else ():
        phrase = fit.phrase(spot)
        if any(verb in phrase for verb in verbs) or fit.word_at(phrase[-1] + 1) == ":":
            continue
        for at in fit.unmatched(phrase[0], spot):
            if at in phrase and tokens[at].verb and tokens[at].term not in lexicon.LIGHT_VERBS:
                return f'the passage has "{tokens[spot].text}" with "{tokens[at].text}"'
        verb_phrase = fit.phrase(verbs[0])
        has_own_object = any(at in verb_phrase for at in fit.unmatched(verbs[0]))
        is_subject = not fit.unmatched(0, spot) or not any(at < spot for at in fit.subject_spots)
        if spot < verbs[0] and fit.word_at(verb_phrase[0]) == "and" and has_own_object and not is_subject:
            return _SEPARATE
    return None


def parallel_phrases(fit: Alignment) -> str | None:
    """Not "free for teams" from "free for students, paid for teams"."""
    tokens = fit.tokens
    for first, second in pairwise(fit.spots.values()):
        links = [
            at for at in (second - 1, second - 2) if at > first and tokens[at].word in lexicon.PREPOSITIONS
        ]
        if not links or tokens[first].phrase == tokens[second].phrase or links[0] - 1 not in fit.unmatched():
            continue
        if any(tokens[at].word == tokens[links[0]].word for at in fit.phrase(first) if at > first):
            return _SEPARATE
    return None


CHECKS = (
    question,
    nothing_of_its_own,
    other_subject,
    later_subject,
    other_clause,
    other_verb,
    parallel_phrases,
)
