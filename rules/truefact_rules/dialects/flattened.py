"""devalue and turbo-stream, which write a value as a flat list whose entries point at each other."""

from itertools import islice
from typing import Any

from truefact_rules.base.payload import dig, whole_number

_MAX_DEPTH = 8
_MAX_VALUES = 5000


def unflatten(table: object, *, keys_are_indexes: bool) -> Any:
    """The value at index 0, as far as the limits reach. A typed value, such as a date, stays a list."""
    room = _MAX_VALUES

    def build(index: object, depth: int) -> Any:
        nonlocal room
        room -= 1
        if type(index) is not int or room < 0 or depth > _MAX_DEPTH:
            return None
        entry = dig(table, index)  # Negative indexes are constants such as undefined.
        if isinstance(entry, list):
            if entry and isinstance(entry[0], str):
                return build_object(entry[1], depth) if entry[0] == "N" and len(entry) > 1 else entry
            return [build(item, depth + 1) for item in entry[: min(max(room, 0), 50)]]
        return build_object(entry, depth) if isinstance(entry, dict) else entry

    def build_object(entry: object, depth: int) -> dict[str, Any]:
        pairs = islice(entry.items(), max(room, 0)) if isinstance(entry, dict) else ()
        return {key_of(key): build(index, depth + 1) for key, index in pairs if room > 0}

    def key_of(key: str) -> str:
        index = whole_number(key[1:]) if keys_are_indexes else None
        name = key if index is None else dig(table, index)
        return name if isinstance(name, str) else key

    return build(0, 0) if isinstance(table, list) else None
