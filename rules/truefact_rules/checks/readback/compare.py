"""Where a record departs from what was expected, and where it changed."""

import re
from collections.abc import Iterator
from datetime import date, time
from itertools import zip_longest
from typing import Any

from msgspec import Struct

from truefact_rules.base.values import ABSENT, Opaque, Path, as_data, same


class Discrepancy(Struct, frozen=True):
    """`left` is the expected or earlier value, `right` the one found. Either may be ABSENT."""

    path: Path
    left: Any
    right: Any


def expectation(expect: object) -> Any:
    """A user's `expect` as data. Raises ValueError for one that could prove nothing."""
    try:
        data = as_data(expect)
    except ValueError as error:
        raise ValueError(f"expect cannot be compared: {error}.") from None
    if data == {}:
        raise ValueError("expect={} would match anything. Name a field, or give None for a deleted record.")
    for leaf in _leaves(data):
        if isinstance(leaf, Opaque):
            raise ValueError(f"expect holds a {leaf}, which has no JSON form. Give data or a pattern.")
        if isinstance(leaf, re.Pattern) and isinstance(leaf.pattern, bytes):
            raise ValueError("expect holds a bytes pattern. Compile it from text.")
    return data


def mismatches(expect: Any, actual: Any) -> list[Discrepancy]:
    """Empty when the expectation holds."""
    if expect is None and actual == []:  # A query that finds no rows.
        return []
    return list(_mismatches((), expect, actual))


def changes(before: Any, after: Any, path: Path = ()) -> Iterator[Discrepancy]:
    if isinstance(before, dict) and isinstance(after, dict):
        for key in {**before, **after}:
            yield from changes(before.get(key, ABSENT), after.get(key, ABSENT), (*path, key))
    elif isinstance(before, list) and isinstance(after, list):
        for index, (old, new) in enumerate(zip_longest(before, after, fillvalue=ABSENT)):
            yield from changes(old, new, (*path, index))
    elif not same(before, after):
        yield Discrepancy(path, before, after)


def _mismatches(path: Path, expect: Any, actual: Any) -> Iterator[Discrepancy]:
    if expect and isinstance(expect, dict) and isinstance(actual, dict):
        for key, wanted in expect.items():
            yield from _mismatches((*path, key), wanted, actual.get(key, ABSENT))
    elif isinstance(expect, list) and isinstance(actual, list) and len(expect) == len(actual):
        for index, wanted in enumerate(expect):
            yield from _mismatches((*path, index), wanted, actual[index])
    elif not _leaf_holds(expect, actual):
        yield Discrepancy(path, expect, actual)


def _leaf_holds(expect: Any, actual: Any) -> bool:
    if isinstance(expect, re.Pattern):
        text = actual.isoformat() if isinstance(actual, date | time) else actual
        return type(text) is str and expect.search(text) is not None
    if expect is None:
        return actual is None or actual is ABSENT
    return same(expect, actual)


def _leaves(data: Any) -> Iterator[Any]:
    if isinstance(data, dict | list):
        for item in data.values() if isinstance(data, dict) else data:
            yield from _leaves(item)
    else:
        yield data
