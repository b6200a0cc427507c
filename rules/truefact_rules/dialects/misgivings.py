"""Signs of failure in JSON that is no envelope known here. None is sure, so each only withholds landed.

Names are read as words, so `quotaExceeded`, `error_info` and `NotFound` need no entry of their own. A saved
thing is not searched, and nothing counts that the request itself named.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from typing import Any

from truefact_rules.base.evidence import Evidence
from truefact_rules.base.payload import fold, folded, parse_json, whole_number
from truefact_rules.dialects.outcomes import doubt
from truefact_rules.web.flags import approves, holds_error, refuses
from truefact_rules.web.names import vocabulary, words_of
from truefact_rules.web.resources import Asked, has_identity, has_timestamps
from truefact_rules.web.wording import Wording, speaks_of_failure, wording_of

_MAX_DEPTH = 4
_MAX_PARTS = 200
_MAX_FIELDS = 16
"""An object with more is a record or a page's state, not a word on the write."""
_FEW_FIELDS = 3
_LONGEST_NAME = 60
# Programmers' words, besides those in which a message would speak of failure.
_TROUBLES = re.compile(
    r"\b(?:err|exc|(?:exception|fault|violation|problem|conflict|failure|rejection|refusal)s?|issues|duplicate"
    r"|validation|locked|banned|forbidden|unauthori[sz]ed|insufficient|throttled|unprocessed|danger|destructive"
    r"|rate limited|retry after|read ?only|dry ?run|rolled back|traceback|stack ?trace)\b"
)
# `errorText` holds an error, and `errorUrl` does not.
_PARTICULARS = vocabulary(
    "info type class name code key message messages msg text string description detail details reason data"
    " list count by field fields record records row rows item items"
)
_NOT_OF_THIS_WRITE = vocabulary("last previous max on no ignore show allow can suppress")
_KIND = re.compile(
    r"\w*(?:type|typename|tag|kind|class|code|status|state|severity|level|variant|outcome|result)"
)
_HTTP_STATUS = re.compile(r"(?:http|result|response|return)?(?:status|code|statuscode)")
_BLAMES = vocabulary("field fieldname property propertypath param loc attribute")
_VERDICTS = vocabulary("valid saved stored persisted written committed applied accepted allowed processed")
_PROOFS = vocabulary("id user token session accesstoken")
_SWITCH = re.compile(r"like|favou?rit|star|follow|bookmark|flagged|vote|watch|pin|mute|subscrib")
_GOES_ON = re.compile(
    r"re(?:load|fresh|direct|sult|sponse|turn)|close|active|status|value|bool|data|d$|ack$|\w+ed$"
)
_TURNS_OFF = re.compile(r"un[a-z]{3}|dis|deact|toggle|(?:log|sign)?(?:out|off)$|stop|cancel|close|remove")


def misgiving_in(value: object, asked: Asked) -> Evidence | None:
    """For a reply that says nothing of its own success."""
    for part, is_all in _parts_of(value):
        if sign := _sign_in(part, asked, is_all=is_all):
            return doubt(sign, part)
    return refusal_within(value, asked)


def refusal_within(value: object, asked: Asked) -> Evidence | None:
    """The one sign that outweighs a success flag, which may speak only for the batch or the transport."""
    for part, _ in _parts_of(value):
        if isinstance(part, dict) and refuses(folded(part)) and not asked.mentions(False):
            return doubt("a part of it says that it failed", part)
    return None


def _parts_of(value: object) -> Iterator[tuple[dict[str, Any] | list[Any], bool]]:
    """Each object and list outside the saved things, and whether the reply holds nothing else."""
    pending = [(value, 0, True)]
    for part, depth, is_all in pending:
        if isinstance(part, str) and depth and part.startswith("{"):  # Some servers encode it twice.
            part = parse_json(part)
        if isinstance(part, dict) and len(part) <= _MAX_FIELDS and not _is_a_thing(folded(part), depth):
            items = list(part.values())
        elif isinstance(part, list):
            items = part
        else:
            continue
        yield part, is_all
        if depth < _MAX_DEPTH:
            within = islice(items, max(_MAX_PARTS - len(pending), 0))
            pending += [(item, depth + 1, is_all and len(items) == 1) for item in within]


def _is_a_thing(named: dict[str, Any], depth: int) -> bool:
    return has_identity(named) or has_timestamps(named) or (depth > 0 and "name" in named)


def _sign_in(part: dict[str, Any] | list[Any], asked: Asked, *, is_all: bool) -> str | None:
    if isinstance(part, list):  # A pair, such as ["error", why].
        first = part[0] if is_all and len(part) == 2 and not isinstance(part[1], bool) else None
        return "its first value may mean failure" if first is False or _is_bad_code(first, asked) else None
    fields = {key: value for key, value in part.items() if fold(key) not in asked.keys}
    # What repeats the request is the saved thing, whose states are data, or else a form beside its errors.
    repeats = any(asked.is_repeated_by(fold(key), value) for key, value in part.items())
    for key, value in fields.items():
        if (not repeats or isinstance(value, dict | list)) and _holds_trouble(key, value, asked):
            return "a field's name speaks of failure"
    if _denies(fields, asked):
        return "it denies what a success would give"
    if repeats:
        return None
    named, is_terse = folded(fields), is_all and len(part) <= _FEW_FIELDS
    for key, value in named.items():
        if (is_terse or _KIND.fullmatch(key)) and _is_bad_code(value, asked):
            return "a code in it speaks of failure"
        if _HTTP_STATUS.fullmatch(key) and 400 <= (whole_number(value) or 0) < 600:
            return "a code in it is an HTTP error's"
    if named.keys() & _BLAMES and named.keys() & {"message", "msg"} and "value" not in named:
        return "it has a message about a field"
    if is_all and len(fields) == len(part) and _is_only_strange_flags(fields, asked):
        return "it is only flags, which do not plainly mean success"
    return None


@lru_cache(maxsize=4096)
def _trouble_in(name: str) -> str:
    """The words of a key or a code that speak of failure, if that is what it is about."""
    words = words_of(name) or [name.lower()]
    while len(words) > 1 and words[-1] in _PARTICULARS:
        words.pop()
    for ending in (words[-1], " ".join(words[-2:]), " ".join(words[-3:])):
        if _speaks_of_failure(ending) and not _speaks_of_failure(ending.rpartition(" ")[0]):
            return "" if words[0] in _NOT_OF_THIS_WRITE else ending
    return ""


def _speaks_of_failure(words: str) -> bool:
    return bool(_TROUBLES.search(words)) or speaks_of_failure(words)


def is_unasked_trouble(name: str, asked: Asked) -> bool:
    """/issues is answered with issues, and /files/7/lock with `locked`."""
    if len(name) > _LONGEST_NAME or not (trouble := _trouble_in(name)):
        return False
    route = {word.removesuffix("s") for word in words_of(f"{asked.path} {asked.name}")}
    return not (asked.mentions(name) or asked.orders(trouble) or trouble.removesuffix("s") in route)


def _holds_trouble(key: str, value: object, asked: Asked) -> bool:
    if not value or not is_unasked_trouble(key, asked):
        return False
    first = value[0] if isinstance(value, list) else value
    is_data = isinstance(first, dict) and (approves(named := folded(first)) or has_identity(named))
    return not is_data and holds_error(value)


def _is_bad_code(value: object, asked: Asked) -> bool:
    """A code is read by either end, as `errors.too_long` and `ValidationError` are."""
    if not isinstance(value, str) or len(value) > _LONGEST_NAME or " " in value or "/" in value:
        return False
    ends = (value, *words_of(value)[:1])
    return not asked.mentions(value) and any(is_unasked_trouble(each, asked) for each in ends)


def _denies(fields: dict[str, Any], asked: Asked) -> bool:
    """As `{"valid": false}` and `{"token": null}` do."""
    named = {key.removeprefix("is"): value for key, value in folded(fields).items()}
    if any(value is True for value in named.values()):
        return False
    is_refused = any(named[key] is False for key in _VERDICTS & named.keys())
    is_bare = not any(named.values()) and any(named[key] is None for key in _PROOFS & named.keys())
    return (is_refused or is_bare) and not _turns_off(asked)


def _is_only_strange_flags(fields: dict[str, Any], asked: Asked) -> bool:
    flags = {key: value for key, value in fields.items() if isinstance(value, bool)}
    if not flags or any(value for key, value in fields.items() if key not in flags):
        return False
    return not any(_reassures(key, value, asked) for key, value in flags.items())


def _reassures(key: str, value: bool, asked: Asked) -> bool:
    name = fold(key).removeprefix("is")
    if _SWITCH.match(name):
        return True
    if not value:
        return _turns_off(asked) or (len(key) <= _LONGEST_NAME and bool(_trouble_in(key)))
    is_named = any(word[:4] in asked.path.lower() + asked.name.lower() for word in words_of(key)[-1:])
    is_deed = any(word.endswith("ed") for word in words_of(key)[:1]) or name in _VERDICTS
    return is_named or is_deed or bool(_GOES_ON.match(name)) or wording_of(name) is Wording.SUCCESS


def _turns_off(asked: Asked) -> bool:
    return asked.mentions(False) or any(map(_TURNS_OFF.match, asked.verbs))
