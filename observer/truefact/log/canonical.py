"""RFC 8785 canonical JSON, and the hash of a record."""

import hashlib
import json
import math
import re
from collections.abc import Mapping
from decimal import Context, Decimal
from typing import Any

from truefact.log.records import MAX_SAFE_INTEGER

_LONE_SURROGATE = re.compile("[\ud800-\udfff]")


def canonical(value: Any) -> bytes:
    """Exact for every JSON value. Sorted msgspec output is the same, and faster, unless the value holds a
    float, an unsafe integer, a lone surrogate or a key outside the BMP."""
    return _text(value).encode()


def record_hash(record: Mapping[str, Any]) -> str:
    body = {key: value for key, value in record.items() if key not in ("hash", "sig")}
    return hashlib.sha256(canonical(body)).hexdigest()


def _text(value: Any) -> str:
    if isinstance(value, dict):
        keys = sorted(value, key=lambda key: key.encode("utf-16-be", "surrogatepass"))
        return "{" + ",".join([f"{_text(key)}:{_text(value[key])}" for key in keys]) + "}"
    if isinstance(value, list | tuple):
        return "[" + ",".join([_text(item) for item in value]) + "]"
    if isinstance(value, float) or (isinstance(value, int) and abs(value) > MAX_SAFE_INTEGER):
        return _number(value)
    # JavaScript escapes a lone surrogate, and the TypeScript tool's logs may hold one.
    return _LONE_SURROGATE.sub(lambda lone: f"\\u{ord(lone[0]):04x}", json.dumps(value, ensure_ascii=False))


def _number(value: float) -> str:
    """As ECMAScript prints a double."""
    try:
        double = float(value)
    except OverflowError:
        double = math.inf
    if not math.isfinite(double):
        raise ValueError("a number is outside the range of JSON")
    if double == 0:
        return "0"
    # In a context of its own, since the program that we run in may have lowered the default precision.
    return format(
        Decimal(repr(double)).normalize(Context(prec=17, Emin=-999, Emax=999)),
        "f" if 1e-6 <= abs(double) < 1e21 else "e",
    )
