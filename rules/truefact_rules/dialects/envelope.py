"""A JSON value in no known protocol, as a whole reply or as what a protocol's call returned.

The first of these that applies is its evidence. A field that the request itself asked for never counts.

1. A false success flag or an error field is an error, unless it is in a saved thing or is contradicted.
2. A value that is only a message goes by its words.
3. Anything else that hints at failure casts doubt: see `hints.py`.
4. A success flag confirms.
"""

import re
from typing import Any

from truefact_rules.base.evidence import Evidence, Seen, Side
from truefact_rules.base.payload import MAX_ITEMS, fold, folded, object_at, text_at, whole_number
from truefact_rules.base.vocabulary import words
from truefact_rules.dialects import fields
from truefact_rules.dialects.hints import DONE_FLAGS, hint_in, may_turn_off, unasked
from truefact_rules.dialects.outcomes import CONFIRMED, as_one, doubt, failed, unclear
from truefact_rules.web.messages import message_in
from truefact_rules.web.names import has_writing_verb, is_named_as_read, words_of
from truefact_rules.web.resources import Asked, has_identity, is_saved_thing
from truefact_rules.web.wording import Wording, pattern, wording_of

_MAX_WRAPPERS = 3
_MESSAGES = words("replies", "messages")
_WRAPPERS = words("replies", "wrappers")
_FILLER = words("replies", "filler")
_PLAIN_ANSWERS = words("replies", "plain-answers")
_FALSE_IS_FAILURE = words("replies", "plain-verbs")
_CHAT_FIELDS = frozenset(("message", "messages", "prompt", "question", "query"))
# An id, an address, a file's name or markup.
_DATA = re.compile(
    r"(?=\S*[\d/@])(?!-)[!-~]{1,2000}|[\w-]{1,200}\.\w{2,5}|[A-Za-z-]{20,200}|<[a-zA-Z!].*", re.S
)


def judge_value(value: object, asked: Asked) -> Evidence | None:
    """None when it is plain data."""
    if isinstance(value, str):
        return judge_message(value.strip(), asked)
    if type(value) in (int, bool) and not value and "toggle" not in asked.verbs:
        is_a_state = may_turn_off(asked) or not (value is False or has_writing_verb(asked.name))
        return (unclear if is_a_state else doubt)("it is a bare false or zero")
    if type(value) is int and value < 0:
        return doubt("it is a negative number")
    if isinstance(value, list) and value and all(map(_is_envelope, value[:MAX_ITEMS])):
        items = [_error_in(each, asked) or hint_in(each, asked) or CONFIRMED for each in value[:MAX_ITEMS]]
        return as_one(items + [doubt("it is too long to read")] * (len(value) > MAX_ITEMS))
    if not isinstance(value, dict):
        return hint_in(value, asked)
    if error := _error_in(value, asked):
        return error
    said = _only_a_message(value, asked)
    if said and said.side is Side.FAILURE:
        return said
    return hint_in(value, asked) or (CONFIRMED if _is_flagged_as_success(value) else said)


def judge_result(value: object, asked: Asked) -> Evidence:
    """For what a call returned, when its protocol reports no error."""
    if value is False and not _FALSE_IS_FAILURE.isdisjoint(words_of(asked.name)) and not may_turn_off(asked):
        return failed("it returned false")
    found = judge_value(value, asked) or CONFIRMED
    # A name, a state or a number is what many calls return. To `exists`, false is an answer too.
    is_sentence = isinstance(value, dict) and " " in (found.message or "")
    is_answer = is_named_as_read(asked.name) if value is False else found.seen is Seen.REPLY_UNCLEAR
    return CONFIRMED if is_answer and not is_sentence else found


def judge_message(text: str, asked: Asked) -> Evidence | None:
    """For a reply that is only this text. None when it says that the write succeeded, or is data."""
    if not text or text.lower() in _PLAIN_ANSWERS or asked.mentions(text) or asked.orders(text.lower()):
        return None
    if (text.isascii() and fields.names_trouble(text, asked)) or text.lower() == "false":
        return doubt("it is a bare word that may mean failure", text)
    wording = wording_of(fields.spelled_out(text) or text, asked.texts, asked.verbs)
    if wording is Wording.SUCCESS or asked.is_echoed_as_done(text) or (not wording and _DATA.fullmatch(text)):
        return None
    if wording is Wording.PENDING:
        return Evidence(Seen.PENDING, "the reply says that it is pending", message_in(text))
    # A bot's answer may speak of anything.
    if wording in (Wording.FAILURE, Wording.BAD_INPUT) and _CHAT_FIELDS.isdisjoint(asked.keys):
        return Evidence(Seen.REPLY_SAYS_FAILED, "its only message is of failure", message_in(text))
    if wording:
        return doubt("its message may mean failure", text)
    return unclear("it is only a message, which does not plainly say that it succeeded", text)


def _is_envelope(entry: object) -> bool:
    """A list is a batch's answer only when each entry has a flag or an error."""
    named = folded(object_at(entry))
    has_flag = any(isinstance(named[key], bool) for key in named.keys() & {*fields.SUCCESS_FLAGS, "error"})
    is_rpc = "jsonrpc" in named or ("data" in named and named.keys() <= {"data", "errors", "extensions"})
    return has_flag or is_rpc or fields.holds_error(named.get("error"))


def _error_in(value: dict[str, Any], asked: Asked, depth: int = _MAX_WRAPPERS) -> Evidence | None:
    named = folded(value)
    if is_saved_thing(named):
        return None
    own = folded(unasked(value, asked))
    errors = {key for key, item in own.items() if fields.says_error(key, item)}
    if not _MESSAGES.isdisjoint(key for key in own if own[key]):
        errors |= {key for key, item in own.items() if fields.is_http_error(key, item)}
    if not errors:
        return _error_in(inner, asked, depth - 1) if depth and (inner := _wrapped_in(own)) else None
    if any(fields.counts_changes(key) and _is_some(item) for key, item in value.items()):
        return Evidence(Seen.PARTLY_FAILED, "it has an error beside a count of changes", message_in(own))
    if fields.SUCCESS_FLAGS.isdisjoint(errors) and _contradicts(named, errors, asked):
        return doubt("it has both an error and a sign of success", own)
    return failed("it has an error, or its success flag is false", own)


def _wrapped_in(named: dict[str, Any]) -> dict[str, Any]:
    """The object that is all of another. Under a name such as `build`, one with a state is a thing."""
    keys = named.keys() - {"typename"}
    inner = object_at(named, *keys) if len(keys) == 1 else {}
    own = folded(inner)
    is_thing = has_identity(own) or any(isinstance(own.get(key), str) for key in fields.STATES)
    return {} if is_thing and keys.isdisjoint(_WRAPPERS) else inner


def _is_some(count: object) -> bool:
    """A larger number is a timestamp."""
    return (type(count) is int and 0 < count < 10**8) or (isinstance(count, list) and bool(count))


def _contradicts(named: dict[str, Any], errors: set[str], asked: Asked) -> bool:
    """Some servers always fill their error field. An error beside a saved thing may be a side effect's."""
    listed = [
        each for key in errors for each in (named[key] if isinstance(named[key], list) else [named[key]])
    ]
    said = message_in(named) or ""
    made = f"{fold(asked.name).removesuffix('s')}id"
    return (
        any(
            fields.says_success(key, item) or (key in DONE_FLAGS and item is True)
            for key, item in named.items()
        )
        or any(named.get(key) in (0, "0", 200) for key in fields.CODES - {"status"})
        or any(wording_of(text_at(named, key)) is Wording.SUCCESS for key in _MESSAGES & named.keys())
        or (wording_of(said) is Wording.SUCCESS and pattern("succeeds").search(said.lower()) is not None)
        or all(map(_is_mild, listed[:MAX_ITEMS]))
        or has_identity(folded(object_at(named, "data")))
        or (bool(named.get(made)) and made not in asked.keys)
        or (errors <= fields.STATES and not _MESSAGES & named.keys() and len(named.keys() - _WRAPPERS) > 1)
    )


def _is_mild(error: object) -> bool:
    named = folded(object_at(error))
    levels = [fields.spelled_out(named.get(key)) for key in ("severity", "level")]
    is_denied = any(named.get(key) is False for key in fields.ERROR_FLAGS)
    is_warning = any(level.startswith(("warn", "info", "notice")) for level in levels)
    return is_warning or is_denied or fields.says_success("code", named.get("code"))


def _is_flagged_as_success(value: dict[str, Any]) -> bool:
    named = folded(value)
    layers = [named, *(folded(object_at(named, key)) for key in _WRAPPERS & named.keys())]
    return not has_identity(named) and any(
        fields.says_success(*each) for one in layers for each in one.items()
    )


def _is_good_code(key: str, number: int) -> bool:
    """Most vendors use a code of 0, or a status of 1."""
    return number == int(key == "status") or number in (1000, 10000, 20000) or 200 <= number < 300


def _only_a_message(value: dict[str, Any], asked: Asked) -> Evidence | None:
    """An object with nothing but messages, states and codes has to say that it succeeded."""
    said = {key: item for key, item in folded(value).items() if item not in (None, "", [], {})}
    said = {
        key: item[0] if isinstance(item, list) else item for key, item in said.items() if key not in _FILLER
    }
    is_speech = all(key in _MESSAGES or key in fields.STATES or key in fields.CODES for key in said)
    if not said or not is_speech or any(type(item) not in (str, int) for item in said.values()):
        return None
    numbers = {key: number for key, item in said.items() if (number := whole_number(item)) is not None}
    if any(key not in fields.CODES or _is_good_code(key, number) for key, number in numbers.items()):
        return None
    texts = sorted(said.keys() - numbers.keys(), key=lambda key: (key not in _MESSAGES, key))
    found = [judge_message(str(said[key]), asked) for key in texts]
    if not found:
        return unclear("it is only a code, which does not plainly mean success")
    return found[0] if all(found) else None
