"""Whether what a claim says was done is done on the page.

"Paid", "payment" and "pay" match as one word, so the match alone cannot tell a receipt from a bill, a button
or a failure. The page must have the word in the past tense, or beside a status such as "complete".
"""

from msgspec import Struct

from truefact_rules.claims.english import lexicon
from truefact_rules.claims.english.tokens import Lexeme, Token, Tokens, tokenize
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
_NOT_YET = lexicon.words("be being getting once when if until unless please mark request attempt")
_UNDONE = lexicon.words("reopened reversed reverted undone voided withdrawn revoked reinstated")
_MAX_STATUS = 3  # Words in a cell.


class Shortfall(Struct, frozen=True):
    why: str
    is_denied: bool = False  # The page says that it is not done, and is not merely silent.


def shortfall(fit: Alignment) -> Shortfall | None:
    mine = _action_word(fit.claim)
    if mine is not None and mine not in fit.differs and (short := _of_action(fit, mine)):
        return short
    if fit.claim.says_successfully and (flaw := _first(fit, fit.tokens, _FLAWED)):
        return Shortfall(f'the page says "{flaw.text}", and the claim "successfully"')
    return None


def _action_word(claim: Statement) -> int | None:
    """The word for what was done, as in "I paid", "it has been paid" and "the order is paid"."""
    if claim.verb is None or claim.says(*"will can could may might would shall should be being".split()):
        return None
    tokens = claim.tokens
    done = (at for at in claim.content if at >= claim.verb and tokens[at].word != "got")
    at = next((at for at in done if _is_done(tokens[at]) or claim.says("did")), None)
    # "The order is paid" is a state, where "fees are paid by card" is a rule.
    names_one = tokens[0].word in lexicon.DETERMINERS or any(
        tokens[each].kind is not Lexeme.WORD for each in claim.subject
    )
    return at if claim.is_past or (names_one and at == claim.content[-1]) else None


def _is_done(token: Token) -> bool:
    return token.past or token.word in _FINISHED | _OWN_PARTICIPLES


def _of_action(fit: Alignment, mine: int) -> Shortfall | None:
    if mine in fit.spots:
        tokens, word, place = fit.tokens, fit.tokens[fit.spots[mine]], None
    elif mine in fit.around:
        source, word = fit.around[mine]
        tokens, place = source.tokens, source.place
    else:
        return None
    at = next(at for at, token in enumerate(tokens) if token is word)
    before = tuple(token for token in tokens[:at] if token.phrase == word.phrase)
    # A label or header has its status in the cell. Any other word has it in its row, or in its own phrase.
    statuses = fit.tokens if place else ()
    if not word.past:
        statuses += tuple(token for token in tokens if token.phrase == word.phrase)
        cells = (cell.text for cell in fit.passage.row if len(cell.text.split()) <= _MAX_STATUS)
        statuses += tuple(token for cell in cells if place is not Nearness.HEADER for token in tokenize(cell))
    if status := _first(fit, statuses, _UNDER_WAY | _FAILED):
        return Shortfall(f'the page says "{status.text}", and the claim says that it has happened', True)
    if doubt := _first(fit, before + statuses, _NOT_YET) or _first(fit, tokens[at:], _UNDONE):
        lies_ahead = [token.word for token in before[-2:]] == ["will", "be"] or doubt.word == "being"
        return Shortfall(f'the page also says "{doubt.text}"', lies_ahead and fit.claim.is_past)
    is_order = not word.past and any(token.word in lexicon.DETERMINERS for token in tokens[at + 1 : at + 2])
    is_told = _is_done(word) or word.negator is not None or _first(fit, statuses, _FINISHED)
    if is_order or (fit.claim.is_past and not is_told):
        return Shortfall(f'the page has "{word.text}", and does not say that it has happened')
    return None


def _first(fit: Alignment, tokens: Tokens, words: frozenset[str]) -> Token | None:
    """The first of these words that is neither claimed nor denied. "Unsuccessful" is read as it is spelt."""
    for token in tokens:
        spelt = token.text.lower()
        if (
            spelt in words
            and token.term not in fit.claim.terms
            and (token.negator is None or spelt != token.word)
        ):
            return token
    return None
