"""What hints at failure anywhere in a JSON value. No hint is sure, so each only withholds landed.

Of a saved thing only its own flags and state are read, since the rest is the user's data.
"""

import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

from truefact_rules.base.evidence import Evidence, Seen
from truefact_rules.base.payload import fold, folded, object_at, parse_json
from truefact_rules.base.vocabulary import words
from truefact_rules.dialects import fields
from truefact_rules.dialects.outcomes import doubt
from truefact_rules.web.names import words_of
from truefact_rules.web.resources import Asked, has_identity, is_saved_thing, own_keys
from truefact_rules.web.wording import Wording, wording_of

DONE_FLAGS = words("replies", "done-flags")
_KINDS = fields.STATES | words("replies", "kinds")
_SWITCHES = words("replies", "switches")
_PAYMENTS = words("replies", "payments")
_MAX_DEPTH = 4
_MAX_PARTS = 200
_MAX_FIELDS = 16
"""An object with more is a record or a page's state, not a word on the write."""
_CODE_OR_MARKUP = re.compile(r"<[a-zA-Z!]|\);")
_REPORTS_AN_ERROR = re.compile(r"""(?<!console)[._]error\(|, ?["']error["'][,)]""")


def hint_in(value: object, asked: Asked) -> Evidence | None:
    pending = [(value, 0)]
    for part, depth in pending:
        if isinstance(part, str) and part.startswith("{"):  # Some servers encode it twice.
            part = parse_json(part)
        found, inner = None, []
        if isinstance(part, str):
            found = _in_sentence(part, asked)
        elif isinstance(part, list):
            is_pair = depth == 0 and len(part) == 2 and not isinstance(part[1], bool)
            if is_pair and (part[0] is False or fields.names_trouble(part[0], asked)):
                return doubt("its first value may mean failure", part[1])
            inner = [each for each in part[:_MAX_PARTS] if not _is_thing(each, depth + 1)]
        elif isinstance(part, dict) and (_is_thing(part, depth) or len(part) > _MAX_FIELDS):
            found = _in_thing(part, asked) if depth <= 1 else None
        elif isinstance(part, dict):
            own = unasked(part, asked)
            found, inner = next(_in_object(part, own, asked), None), list(own.values())
        if found:
            return found
        if depth < _MAX_DEPTH:
            pending += [(each, depth + 1) for each in islice(inner, max(_MAX_PARTS - len(pending), 0))]
    return None


def unasked(value: dict[str, Any], asked: Asked) -> dict[str, Any]:
    """Without what the request asked for: marking a build as failed is answered with a failed build."""

    def was_asked(key: str, item: object) -> bool:
        if key in _KINDS and isinstance(item, str):
            return asked.mentions(item) or asked.orders(fields.spelled_out(item).rpartition(" ")[2])
        return asked.is_repeated_by(key, item)

    return {key: item for key, item in islice(value.items(), _MAX_PARTS) if not was_asked(fold(key), item)}


def may_turn_off(asked: Asked) -> bool:
    return asked.mentions(False) or not _SWITCHES.isdisjoint(asked.verbs)


def _is_thing(value: object, depth: int) -> bool:
    named = folded(object_at(value))
    return is_saved_thing(named) or (depth > 0 and (has_identity(named) or "name" in named))


def _in_thing(thing: dict[str, Any], asked: Asked) -> Evidence | None:
    own = folded(unasked(thing, asked))
    if any(fields.says_error(key, own[key]) for key in own.keys() - fields.STATES):
        return doubt("the thing that came back has an error", own)
    if asked.method != "POST":
        return None  # An edit gives back whatever state the thing was in.
    for state in (own[key] for key in sorted(own.keys() & fields.STATES - {"type", "code"})):
        if fields.asks_for_step(state):
            return Evidence(Seen.FURTHER_STEP)
        if fields.names_trouble(state, asked):
            return doubt("the thing that came back is in a state of failure", own)
        is_pending = wording_of(fields.spelled_out(state)) is Wording.PENDING
        if is_pending and not _PAYMENTS.isdisjoint(words_of(asked.name)):
            return Evidence(Seen.PENDING, "the payment is pending")
    return None


def _in_object(whole: dict[str, Any], own: dict[str, Any], asked: Asked) -> Iterator[Evidence]:
    # An object that repeats the request's values is what was saved, so its other values are data too.
    is_echo = any(not isinstance(whole[key], dict | list) for key in whole.keys() - own.keys())
    for name, item in own.items():
        key = fold(name)
        if fields.says_error(key, item) or fields.is_http_error(key, item):
            yield doubt("a part of it says that it failed", own)
        elif (item and fields.asks_for_step(name)) or (key in fields.STATES and fields.asks_for_step(item)):
            yield Evidence(Seen.FURTHER_STEP)
        elif (key in fields.STATES or not is_echo) and _is_trouble(name, item, asked):
            yield doubt("a field or a code in it names trouble", own)
    if "field" in own and "message" in own and "value" not in own:
        yield doubt("it has a message about a field", own)
    if _changed_nothing(own, asked):
        yield doubt("it says that nothing was changed", own)


def _is_trouble(name: str, item: object, asked: Asked) -> bool:
    if fold(name) in _KINDS and isinstance(item, str):
        is_unchanged = wording_of(fields.spelled_out(item)) is Wording.NOTHING_CHANGED
        # A code may name its kind first, as `errors.too_long` does.
        return is_unchanged or any(fields.names_trouble(each, asked) for each in (item, *words_of(item)[:1]))
    if not fields.names_trouble(name, asked) or fold(name) in asked.keys:
        return False
    first = folded(object_at(item[0] if isinstance(item, list) and item else item))
    return fields.holds_error(item) and not has_identity(first) and first.get("valid") is not True


def _changed_nothing(own: dict[str, Any], asked: Asked) -> bool:
    """Never a sure failure: saving the values that a row already has changes nothing either."""
    named = {fold(key).removeprefix("is"): item for key, item in own.items()}
    counts = [item for key, item in own.items() if type(item) in (int, list) and fields.counts_changes(key)]
    flags = [item for key, item in named.items() if key in DONE_FLAGS and isinstance(item, bool)]
    if not own_keys(named):  # As in {"status": false}.
        flags += [item for key, item in named.items() if key in fields.STATES and isinstance(item, bool)]
    if own_keys(named) == {"count"}:  # As Prisma's updateMany answers.
        counts.append(named["count"])
    if not any(named.values()):  # As in {"token": null}.
        flags += [False for key in ("id", "user", "token") if key in named]
    said = counts + ([] if may_turn_off(asked) else flags)
    return bool(said) and not any(said) and not any(item for key, item in named.items() if "upsert" in key)


def _in_sentence(text: str, asked: Asked) -> Evidence | None:
    if text.rstrip().endswith(");") and _REPORTS_AN_ERROR.search(text) and not asked.mentions(text):
        return doubt("a script in it reports an error")
    if (" " not in text and text.isascii()) or _CODE_OR_MARKUP.search(text, 0, 600) or asked.mentions(text):
        return None
    wording = wording_of(text, asked.texts, asked.verbs)
    is_hint = wording in (Wording.FAILURE, Wording.BAD_INPUT, Wording.NOTHING_CHANGED)
    return doubt("a text in it speaks of failure", text) if is_hint else None
