"""Python values as JSON data.

Dates, decimals and patterns stay what they are until `as_json`, so that they compare by meaning.
"""

import json
import math
import re
import string
from collections.abc import Iterable, Mapping
from datetime import date, datetime, time, timedelta
from decimal import Decimal, InvalidOperation
from enum import Enum, IntEnum
from numbers import Integral, Real
from typing import Any

MAX_DEPTH = 48
MAX_VALUES = 500_000
_WORD_CHARACTERS = string.ascii_letters + string.digits + "_.@+%-"

Path = tuple[str | int, ...]


class Absent(Enum):
    """No value at all, which JSON tells from null."""

    ABSENT = "absent"


ABSENT = Absent.ABSENT


class Opaque(str):
    """The name of the type of a value that has no JSON form, and so cannot be compared."""


class Reach(IntEnum):
    """How far conversion may go into a value. What is out of reach becomes Opaque."""

    DATA = 0  # Containers and models.
    ATTRIBUTES = 1  # Also the public attributes of any object.
    EVERYTHING = 2  # Also cursors and generators, which reading uses up.


def as_data(value: object, reach: Reach = Reach.EVERYTHING) -> Any:
    """A copy made of dicts, lists and scalars. Raises ValueError when it would be too large."""
    remaining = MAX_VALUES
    enclosing: set[int] = set()

    def convert(item: Any) -> Any:
        nonlocal remaining
        if (remaining := remaining - 1) < 0:
            raise ValueError(f"it holds over {MAX_VALUES:,} values")
        if isinstance(item, Enum):
            return convert(item.value)
        if (scalar := _scalar(item)) is not ABSENT:
            return scalar
        if id(item) in enclosing:
            return "[itself]"
        if len(enclosing) >= MAX_DEPTH:
            raise ValueError(f"it is nested over {MAX_DEPTH} deep")
        enclosing.add(id(item))
        try:
            if hasattr(type(item), "model_dump"):
                return convert(item.model_dump())
            if (fields := _fields(item)) is not None:
                return {as_text(convert(key)): convert(field) for key, field in fields}
            if isinstance(item, set | frozenset):
                return sorted(map(convert, item), key=lambda member: (len(text := as_text(member)), text))
            if isinstance(item, list | tuple) or (reach is Reach.EVERYTHING and isinstance(item, Iterable)):
                return [convert(member) for member in item]
            if reach >= Reach.ATTRIBUTES and (attributes := _attributes(item)):
                return convert(attributes)
        finally:
            enclosing.discard(id(item))
        return Opaque(f"<{type(item).__name__}>")

    return convert(value)


def as_json(data: Any) -> Any:
    """What `as_data` gave, with nothing left that JSON lacks."""
    if isinstance(data, dict):
        return {key: as_json(item) for key, item in data.items()}
    if isinstance(data, list):
        return [as_json(item) for item in data]
    if isinstance(data, Decimal):
        if data.is_finite() and Decimal(repr(float(data))) == data:
            return int(data) if data == data.to_integral_value() else float(data)
        return str(data)
    if isinstance(data, date | time):
        return data.isoformat()
    if isinstance(data, re.Pattern):
        return f"/{data.pattern}/"
    return None if data is ABSENT else data


def as_text(data: Any) -> str:
    """A string as it is, and anything else as JSON."""
    value = str(data) if isinstance(data, Decimal) else as_json(data)
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def quoted(data: Any, limit: int = 80) -> str:
    """For a sentence."""
    if data is ABSENT:
        return "missing"
    return shortened(json.dumps(as_json(data), ensure_ascii=False), limit)


def shortened(text: str, limit: int) -> str:
    """Cut between words, since redaction would not know half an email address or key."""
    if len(text) <= limit:
        return text
    return text[: limit - 1].rstrip(_WORD_CHARACTERS) + "…"


def dotted(path: Path) -> str:
    return ".".join(map(str, path))


def same(left: Any, right: Any) -> bool:
    """Equality as JSON has it: true is not 1, and 1 is 1.0. A date or decimal also equals its own text."""
    if isinstance(left, dict) and isinstance(right, dict):
        return left.keys() == right.keys() and all(same(item, right[key]) for key, item in left.items())
    if isinstance(left, list) and isinstance(right, list):
        return len(left) == len(right) and all(map(same, left, right))
    if isinstance(left, bool) or isinstance(right, bool):
        return left is right
    for typed, other in ((left, right), (right, left)):
        if isinstance(typed, Decimal | date | time) and isinstance(other, str | float):
            return _reads_as(typed, str(other))
    if isinstance(left, float) and isinstance(right, float) and math.isnan(left):
        return math.isnan(right)
    return bool(left == right)


def _reads_as(typed: Decimal | date | time, text: str) -> bool:
    try:
        if isinstance(typed, Decimal):
            return typed == Decimal(text)
        kind = next(kind for kind in (datetime, date, time) if isinstance(typed, kind))
        return typed == kind.fromisoformat(text)
    except (ValueError, InvalidOperation):
        return False


def _scalar(item: Any) -> Any:
    if item is None or isinstance(item, bool | Decimal | date | time | re.Pattern):
        return item
    if isinstance(item, str):
        return str.__str__(item)
    if isinstance(item, Integral):
        return int(item)
    if isinstance(item, Real):
        return float(item)
    if isinstance(item, bytes | bytearray | memoryview):
        return bytes(item).decode(errors="backslashreplace")
    if isinstance(item, timedelta):
        return item.total_seconds()
    kind = type(item)
    if kind.__module__ == "numpy" and getattr(item, "ndim", None) == 0:
        return _scalar(item.item())
    if hasattr(kind, "__fspath__") or kind.__name__ in ("UUID", "ObjectId") or kind.__name__.endswith("Url"):
        return str(item)
    return str(item) if kind.__module__ == "ipaddress" else ABSENT


def _fields(item: Any) -> Iterable[tuple[Any, Any]] | None:
    """The named parts of a mapping, model or database row, known by their methods rather than imported."""
    kind = type(item)
    if isinstance(item, Mapping):
        return item.items()
    if hasattr(kind, "_asdict"):
        return dict(item._asdict()).items()
    if hasattr(kind, "__dataclass_fields__"):
        from dataclasses import fields

        names: Iterable[str] = [field.name for field in fields(item)]
    elif hasattr(kind, "__attrs_attrs__"):
        names = [attribute.name for attribute in kind.__attrs_attrs__]
    elif hasattr(kind, "__struct_fields__"):
        names = kind.__struct_fields__
    elif hasattr(kind, "__mapper__"):  # SQLAlchemy empties an instance's __dict__ at each commit.
        names = kind.__mapper__.column_attrs.keys()
    elif hasattr(kind, "keys") and hasattr(kind, "__getitem__"):
        return [(key, item[key]) for key in item.keys()] if not hasattr(kind, "__next__") else None  # noqa: SIM118
    else:
        return None
    return [(name, getattr(item, name)) for name in names]


def _attributes(item: Any) -> dict[str, Any]:
    if callable(item):
        return {}
    return {name: value for name, value in getattr(item, "__dict__", {}).items() if not name.startswith("_")}


def steps_of(path: str) -> list[str]:
    return re.findall(r"[^.\[\]]+", path.removeprefix("$."))


def at_path(data: Any, path: str) -> Any:
    """The value at `items.0.sku` or `$.items[0].sku`, or ABSENT. A list's `length` is its size."""
    for key in steps_of(path):
        if isinstance(data, dict):
            data = data.get(key, ABSENT)
        elif isinstance(data, list) and key == "length":
            data = len(data)
        elif isinstance(data, list) and re.fullmatch("[0-9]{1,9}", key) and int(key) < len(data):
            data = data[int(key)]
        else:
            return ABSENT
    return data
