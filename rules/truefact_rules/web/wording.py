"""What a short message says of an outcome, by its words alone. The lexicon is `data/wording.toml`.

"Could not save" says that the action failed. "Build failed" says that something did, which is the action only
if the action is a build. Quoted text, what the user typed, conditions and "0 errors" say nothing.
"""

import re
from collections.abc import Iterable
from enum import Enum
from functools import cache, lru_cache

from truefact_rules.base.vocabulary import phrases

LONGEST_MESSAGE = 500
_SHORTEST_ECHO = 4
_STEM = 5
_QUOTED = re.compile(
    r'"[^"]*"|[“„][^“”„]*[”“]|«[^«»]*»|「[^「」]*」|‘[^‘’]*’|`[^`]*`|(?<!\w)\'[^\']*\'(?!\w)'
    r"|(?<!\S)[^\s@/]*[@/]\S+"
)
_QUESTION = re.compile(r"[^.!;。]*[?？؟]")
# As in "Vote counted. You cannot vote again". Alone it is no success, since "Account suspended" is not.
_DONE_FIRST = re.compile(r"\w+ (?:\w+ )?\w{3,}ed(?:[.!;] | and )")
_CLAUSE_ENDS = re.compile(r"[.!;,:](?: |$)|[。！；，、]| but ")


class Wording(Enum):
    FAILURE = "that the action failed"
    BAD_INPUT = "that other input is wanted"
    TROUBLE = "that something is wrong, which may not be this action"
    MIXED = "both success and failure"
    NOTHING_CHANGED = "that nothing was changed"
    PENDING = "that it is not finished"
    SUCCESS = "that it succeeded"


@cache
def pattern(entry: str) -> re.Pattern[str]:
    return re.compile(phrases("wording", entry))


def wording_of(text: str, own_words: Iterable[str] = (), action: Iterable[str] = ()) -> Wording | None:
    """None when the words do not tell.

    `own_words` are what the user typed, which the message may repeat. `action` holds the words of the
    request's name, such as "publish" for POST /posts/7/publish.
    """
    return _weigh(_said(text, own_words), tuple(action)) if len(text) <= LONGEST_MESSAGE else None


def speaks_of_failure(text: str, own_words: Iterable[str] = ()) -> bool:
    return wording_of(text, own_words) in (Wording.FAILURE, Wording.BAD_INPUT, Wording.TROUBLE)


def is_reminder(text: str) -> bool:
    """It tells of what is still to be done, as "Unsaved changes" does."""
    return pattern("reminder").search(text.lower()) is not None and wording_of(text) is not Wording.FAILURE


def _said(text: str, own_words: Iterable[str]) -> str:
    text = " ".join(text.lower().split())
    for echo in (" ".join(each.lower().split()) for each in own_words if len(each) <= LONGEST_MESSAGE):
        if len(echo) >= _SHORTEST_ECHO and echo in text:
            text = re.sub(rf"(?<![a-z]){re.escape(echo)}(?![a-z])", "x", text)
    return _QUOTED.sub("x", re.sub(r"(?<=\w)’(?=\w)", "'", text))


@lru_cache(maxsize=4096)
def _weigh(said: str, action: tuple[str, ...]) -> Wording | None:
    said = _QUESTION.sub("", pattern("no-report").sub("", said))
    clauses = [_weigh_clause(each, action) for each in _CLAUSE_ENDS.split(said)]
    bad = [each for each in (Wording.FAILURE, Wording.BAD_INPUT, Wording.TROUBLE) if each in clauses]
    if bad and (first := _DONE_FIRST.match(said)) and _weigh_clause(first[0], action) is None:
        return Wording.MIXED
    if bad and Wording.SUCCESS in clauses:
        # What follows a failure explains it, as in "Could not save. It was deleted".
        is_explanation = bad[0] is Wording.FAILURE and clauses.index(bad[0]) < clauses.index(Wording.SUCCESS)
        return bad[0] if is_explanation and " but " not in said else Wording.MIXED
    if bad:
        return bad[0]
    # "Success: nothing was changed" changed nothing, but "3 updated, 0 deleted" did.
    if Wording.NOTHING_CHANGED in clauses and not pattern("done").search(
        pattern("nothing-changed").sub("", said)
    ):
        return Wording.NOTHING_CHANGED
    return next((each for each in (Wording.MIXED, Wording.SUCCESS, Wording.PENDING) if each in clauses), None)


def _weigh_clause(clause: str, action: tuple[str, ...]) -> Wording | None:
    if pattern("nothing-changed").search(clause):
        return Wording.NOTHING_CHANGED
    failure = pattern("not-done").search(clause) or pattern("went-wrong").search(clause)
    if failure and pattern("bad-input").match(clause, failure.start()):
        return Wording.BAD_INPUT
    if failure and not _succeeds(clause[: failure.start()], in_so_many_words=True):
        return Wording.TROUBLE if pattern("reading").search(clause, failure.start()) else Wording.FAILURE
    failed = pattern("something-failed").search(clause)
    # Japanese and Korean end a failure as they end a success, so there only what comes first counts.
    if failed and not _succeeds(clause if failed[0].isascii() else clause[: failed.start()]):
        return Wording.FAILURE if _names_the_action(clause, failed, action) else Wording.TROUBLE
    is_bad_input = pattern("bad-input").search(clause)
    if is_bad_input and not _succeeds(clause, in_so_many_words=True):
        return Wording.BAD_INPUT
    if failure or failed or is_bad_input or pattern("trouble").search(clause):
        return Wording.MIXED if _succeeds(clause) else Wording.TROUBLE
    if _succeeds(clause) and not pattern("pending").search(clause):
        return Wording.SUCCESS
    if pattern("pending").search(clause):
        return Wording.PENDING
    return Wording.SUCCESS if pattern("thanks").search(clause) else None


def _succeeds(clause: str, *, in_so_many_words: bool = False) -> bool:
    return bool(
        pattern("succeeds").search(clause) or (not in_so_many_words and pattern("done").search(clause))
    )


def _names_the_action(clause: str, failed: re.Match[str], action: tuple[str, ...]) -> bool:
    """As "Save failed" does, "Publishing failed" for a publish, and "Failed" alone."""
    if any(failed[0].startswith(word[:_STEM]) for word in action if len(word) > 3):
        return False  # It is what was asked for, as "Request rejected" is after a rejection.
    rest = re.findall(r"\w+", clause.replace(failed[0], " "))
    is_named = any(each.startswith(word[:_STEM]) for each in rest for word in action if len(word) > 3)
    return not rest or is_named or pattern("action").search(clause) is not None
