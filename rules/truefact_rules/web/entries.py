"""What a request carries that a user may have entered, in whatever shape it was sent."""

import re
from collections.abc import Iterable
from itertools import islice

from truefact_rules.base.payload import MAX_FIELDS, Fields, parse_json, parse_query
from truefact_rules.base.sensitive import is_sensitive_name

_MAX_KEPT, _MAX_KEPT_LENGTH = 100, 200
_MAX_TEXT = 64 << 10
_ENCODED_FORM = re.compile(r"[\w.%\[\]$:-]+=\S*")
# As XML and GraphQL write a field.
_NAMED_IN_TEXT = re.compile(r'\b(\w{2,40})(?:>|: ?")([^<"]{1,200})[<"]')
_PROGRAM_KEYS = frozenset(("query", "operationName", "method", "jsonrpc", "action", "__typename"))
_PROGRAM = re.compile(r"\s*(?:mutation|query|subscription|fragment)\b[^{]{0,2000}\{|[\w./:-]+$")
_CARD_DIGITS = re.compile(r"(?:\d[ -]?){12,19}")


def entries_of(body: bytes, as_json: object, as_fields: Fields) -> Fields:
    if as_json is not None:
        return entries_in(as_json)
    if as_fields or not body:
        return entries_in([{name: value} for name, value in as_fields], 3 * MAX_FIELDS)
    text = body[:_MAX_TEXT].decode(errors="replace")
    return parse_query(text) if _ENCODED_FORM.fullmatch(text) else (("", text), *_named_in(text))


def entries_in(value: object, limit: int = MAX_FIELDS) -> Fields:
    """Each text and number in a JSON value, under its key and the one above that."""
    entries: list[tuple[str, str]] = []
    pending: list[tuple[str, str, object]] = [("", "", value)]
    for above, key, item in pending:
        room = max(limit - len(pending), 0)
        if isinstance(item, str):
            if item.startswith(("{", "[")) and room and (inner := parse_json(item)):
                pending.append((above, key, inner))
            elif key in _PROGRAM_KEYS and _PROGRAM.match(item):
                entries += _named_in(item[:_MAX_TEXT])
            elif item:
                entries.append((f"{above} {key}" if above else key, item[:_MAX_TEXT]))
        elif isinstance(item, dict):
            pending += [(key, str(name)[-80:], inner) for name, inner in islice(item.items(), room)]
        elif isinstance(item, list | tuple):
            pending += [(above, key, inner) for inner in item[:room]]
        elif type(item) in (int, float):
            entries.append((f"{above} {key}" if above else key, str(item).removesuffix(".0")))
    return tuple(entries)


def kept(entries: Fields) -> Fields:
    """As much as is worth holding for a message that may come later."""
    return tuple((name, value[:_MAX_KEPT_LENGTH]) for name, value in entries[:_MAX_KEPT])


def secrets_among(entries: Iterable[tuple[str, str]]) -> tuple[str, ...]:
    return tuple(
        value
        for name, value in entries
        if is_sensitive_name(name) or (name.endswith(("card", "pan")) and _CARD_DIGITS.fullmatch(value))
    )


def _named_in(text: str) -> list[tuple[str, str]]:
    return [(found[1], found[2]) for found in islice(_NAMED_IN_TEXT.finditer(text), MAX_FIELDS)]
