"""Whether what a claim says was done is done on the page.

"Paid", "payment" and "pay" match as one word, so the match alone cannot tell a receipt from a bill, a button
or a failure. The form of the page's word tells, with the status that stands beside it.
"""

from enum import Enum, auto
from itertools import pairwise

from msgspec import Struct

from truefact_rules.claims.english import lexicon
from truefact_rules.claims.english.figures import Amount
from truefact_rules.claims.english.tokens import Lexeme, Token, Tokens, has_verb, tokenize
from truefact_rules.claims.match.align import Alignment
from truefact_rules.claims.match.surroundings import Nearness
from truefact_rules.claims.statement import Statement

_UNDER_WAY = lexicon.words(
    "pending awaiting awaits waiting queued scheduled processing progress running underway ongoing initiated "
    "started requested required needed due overdue outstanding delayed postponed paused hold review "
    "incomplete unfinished"
)
_FAILED = lexicon.words(
    "failed fails failure error declined rejected denied refused blocked cancelled canceled aborted skipped "
    "expired reversed reverted voided bounced interrupted stopped suspended timed unsuccessful unsuccessfully"
)
_FLAWED = _FAILED | lexicon.words("errors failures warning warnings problems issues partially partly")
_FINISHED = lexicon.words(
    "complete completed done finished successful succeeded success received confirmed processed issued sent "
    "made ok yes ✓ ✔ ✅"
)
_OWN_PARTICIPLES = lexicon.words("set reset put cut shut split read run")
_PROSPECTS = lexicon.words("request attempt estimate estimated expected")
_STATUS_WORDS = _UNDER_WAY | _FAILED | _FINISHED | lexicon.words("status out")
_NOT_YET = lexicon.words("be being getting")
_WAITS_FOR = lexicon.words("once when if until unless")
_COMMANDS = lexicon.words("mark set keep get have please")
_IN_PART = lexicon.words("partially partly almost nearly half")
_UNDONE = lexicon.words("reopened reversed reverted undone voided withdrawn revoked reinstated")
_DETERMINERS = lexicon.ARTICLES | lexicon.words("your my our this")
_MAX_STATUS = 60


class Progress(Enum):
    NOT_DONE = auto()
    UNTOLD = auto()


class Shortfall(Struct, frozen=True):
    progress: Progress
    why: str


def shortfall(fit: Alignment) -> Shortfall | None:
    claim = fit.claim
    if claim.says_successfully and (flaw := _first(_unclaimed(fit, fit.tokens), _FLAWED)):
        flawed = Shortfall(Progress.UNTOLD, f'the page says "{flaw.text}", and the claim "successfully"')
        return _of_action(fit) or flawed
    return _of_action(fit)


def _of_action(fit: Alignment) -> Shortfall | None:
    mine = _action_word(fit.claim)
    if mine is None or (mine not in fit.spots and mine not in fit.around) or mine in fit.differs:
        return None
    if mine in fit.spots:
        place, tokens, at = None, fit.tokens, fit.spots[mine]
    else:
        source, found = fit.around[mine]
        place, tokens = source.place, source.tokens
        at = next(at for at, token in enumerate(tokens) if token is found)
    word, statuses = tokens[at], _statuses(fit, tokens, at, place)
    if word.past or word.word in _FINISHED:
        if short := _lies_ahead(fit.claim, tokens, at) or _is_taken_back(fit, tokens, at):
            return short
        if place not in (Nearness.KEY, Nearness.HEADER):
            return None
        statuses = fit.tokens if _is_status(fit.tokens) else ()
    statuses = _unclaimed(fit, statuses)
    if status := _first(statuses, _UNDER_WAY | _FAILED):
        why = f'the page says "{status.text}", and the claim says that it has happened'
        return Shortfall(Progress.NOT_DONE, why)
    is_past = word.past or word.word in _FINISHED | _OWN_PARTICIPLES
    if is_past or not _has_happened(fit.claim) or _is_told(fit, word, statuses):
        return None
    return Shortfall(Progress.UNTOLD, f'the page has "{word.text}", and does not say that it has happened')


def _action_word(claim: Statement) -> int | None:
    """The word for what was done, as in "I paid", "it has been paid" and "the order is paid"."""
    if claim.verb is None:
        return None
    tokens = claim.tokens
    predicate = [at for at in claim.content if at >= claim.verb]
    if predicate and tokens[predicate[0]].word == "got":  # "I got it approved"
        predicate = [at for at in predicate[1:] if tokens[at].past] or predicate
    if not predicate:
        return None
    at, word = predicate[0], tokens[predicate[0]]
    helpers = {token.word for token in tokens[claim.verb : at]}
    if not helpers.isdisjoint(lexicon.words("will can could may might would shall should be being")):
        return None
    if not (word.past or word.word in _FINISHED or word.word in _OWN_PARTICIPLES or "did" in helpers):
        return None
    # "The order is paid" is a state, where "fees are paid by card" is a rule.
    names_one = tokens[0].word in _DETERMINERS or any(
        tokens[each].kind is not Lexeme.WORD for each in claim.subject
    )
    return at if _has_happened(claim) or (names_one and at == claim.content[-1]) else None


def _has_happened(claim: Statement) -> bool:
    verb = claim.tokens[claim.verb or 0]
    return verb.past or verb.word in ("was", "were", "has", "have", "had", "did")


def _lies_ahead(claim: Statement, tokens: Tokens, at: int) -> Shortfall | None:
    """As in "will be paid", "once it is paid" and "Complete your order"."""
    before = [token for token in tokens[:at] if token.phrase == tokens[at].phrase]
    helpers = [token.word for token in before[-3:] if not token.word.endswith("ly")]
    if helpers and helpers[-1] in _NOT_YET and tokens[at].negator is None:
        is_plain = helpers[-1] == "being" or helpers[-2:-1] in (["will"], ["to"])
        why = f'the page says "{" ".join(helpers[-2:])} {tokens[at].text}", not that it has happened'
        return Shortfall(Progress.NOT_DONE if is_plain and _has_happened(claim) else Progress.UNTOLD, why)
    condition = _first(tuple(before), _WAITS_FOR)
    if condition and not claim.says(*_WAITS_FOR):
        return Shortfall(Progress.UNTOLD, f'the page says "{condition.text} …", not that it has happened')
    has_object = any(token.word in _DETERMINERS for token in tokens[at + 1 : at + 2])
    if (has_object and not tokens[at].past) or _is_command(before):
        return Shortfall(Progress.UNTOLD, "the page asks for it, and does not say that it has happened")
    return None


def _is_command(before: list[Token]) -> bool:
    """As in "Mark it as resolved" and "… to have it changed"."""
    words = [token.text.lower() for token in before]
    has_purpose = any(pair in (("to", "have"), ("to", "get")) for pair in pairwise(words[:-1]))
    return has_purpose or (len(words) > 1 and words[0] in _COMMANDS)


def _is_taken_back(fit: Alignment, tokens: Tokens, at: int) -> Shortfall | None:
    """As in "partially paid" and "closed, and then reopened"."""
    limit = _first(_unclaimed(fit, tokens[max(at - 1, 0) : at]), _IN_PART)
    limit = limit or _first(_unclaimed(fit, tokens[at + 1 :]), _UNDONE)
    return Shortfall(Progress.UNTOLD, f'the page also says "{limit.text}"') if limit else None


def _statuses(fit: Alignment, tokens: Tokens, at: int, place: Nearness | None) -> Tokens:
    """The word's own phrase, and the phrases and cells beside it that are nothing but a status."""
    phrases = [
        tuple(token for token in tokens if token.phrase == phrase)
        for phrase in dict.fromkeys(token.phrase for token in tokens)
    ]
    found = [phrase for phrase in phrases if phrase[0].phrase == tokens[at].phrase or _is_status(phrase)]
    if place is not None:
        found.append(fit.tokens)
    if place is not Nearness.HEADER:  # Other columns have other headers.
        cells = (tokenize(cell.text) for cell in fit.passage.row if len(cell.text) <= _MAX_STATUS)
        found += filter(_is_status, cells)
    return tuple(token for phrase in found for token in phrase)


def _is_status(tokens: Tokens) -> bool:
    """Such as "Failed", "on hold" or "awaiting approval", but not "shipping pending"."""
    words = [token.word for token in tokens if token.content or token.word in _FINISHED]
    return bool(words) and (words[0] in ("awaiting", "waiting") or _STATUS_WORDS.issuperset(words))


def _is_told(fit: Alignment, word: Token, statuses: Tokens) -> bool:
    """Whether a word that is not in the past tense still tells of something done."""
    if _first(statuses, _PROSPECTS | _NOT_YET | _WAITS_FOR):
        return False
    is_dated = any(
        figure and not isinstance(figure, Amount)
        for figure in (fit.claim.tokens[mine].figure for mine in fit.spots)
    )
    is_narrated = (word.verb and word.word.endswith("s")) or _is_history(fit)
    is_denied = word.negator is not None
    return bool(is_dated or is_narrated or is_denied or _first(statuses, _FINISHED))


def _is_history(fit: Alignment) -> bool:
    """Prose tells what someone did in many forms: "her appearances", "a dance originating from"."""
    claim = fit.claim
    is_named = bool(claim.subject) and all(claim.tokens[mine].name for mine in claim.subject)
    is_active = claim.tokens[0].content and not claim.says(*lexicon.COPULAS)
    return is_named and is_active and has_verb(fit.tokens) and not fit.passage.row


def _unclaimed(fit: Alignment, tokens: Tokens) -> Tokens:
    said = {token.word for token in fit.claim.tokens} | {token.term for token in fit.claim.tokens} - {""}
    return tuple(token for token in tokens if token.word not in said and token.term not in said)


def _first(tokens: Tokens, words: frozenset[str]) -> Token | None:
    """The first of these words that is not denied. "Unsuccessful" is read as it is spelt."""
    for token in tokens:
        if token.text.lower() in words and (token.negator is None or token.text.lower() != token.word):
            return token
    return None
