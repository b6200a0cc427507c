"""Making a record fit to store: redacted, within limits, and the same in every JSON implementation."""

import math
from collections.abc import Callable
from functools import cache, lru_cache
from typing import Any

import msgspec

from truefact.log.canonical import canonical
from truefact.log.records import (
    MAX_LINE_BYTES,
    MAX_SAFE_INTEGER,
    Code,
    Digest,
    Json,
    LogPart,
    LogRecord,
    RequestId,
)
from truefact.log.redact import Redactor, names_a_credential
from truefact_rules.base.blanks import REDACTED
from truefact_rules.base.masking import starred

MAX_TEXT = 8192
_MAX_DEPTH = 64
_SHORT_TEXT = 256
_LEAST_CARD = 10**12
# Our own codes and digests, some of which look like tokens. Only these places are spared redaction.
_OWN_FIELDS = frozenset({"kind", "timestamp", "verdict", "reason", "routine", "rule", "run", "publicKey"})
_encode_sorted = msgspec.json.Encoder(order="sorted").encode


def storable(record: LogRecord, chain_fields: Json, redactor: Redactor) -> tuple[Json, bytes]:
    """The record as it will be stored, and its canonical form."""
    plain, scrub = True, redactor.scrub

    def clean(value: Any, depth: int) -> Any:
        nonlocal plain
        if type(value) is str and len(value) < _SHORT_TEXT and value.isascii():
            return scrub(value)
        if type(value) is RequestId:
            return redactor.scrub_id(str(value))
        if isinstance(value, str):
            return str(value) if type(value) in (Digest, Code) else stored_text(value, redactor)
        if value is None or isinstance(value, bool):
            return value
        if isinstance(value, int):
            if value >= _LEAST_CARD and (masked := scrub(str(value))) != str(value):
                return masked
            return int(value) if abs(value) <= MAX_SAFE_INTEGER else str(value)
        if isinstance(value, float):
            plain = False
            return float(value) if math.isfinite(value) else str(value)
        if isinstance(value, LogPart):
            return {name: clean(item, depth + 1) for name, item in _written(value).items()}
        if depth > _MAX_DEPTH:
            return "[nested too deeply]"
        if isinstance(value, dict):
            cleaned: Json = {}
            for key, item in value.items():
                name = key if type(key) is str and _is_field_name(key) else None
                if name is None:
                    name = stored_text(str(key), redactor)
                    plain = plain and name.isascii()
                    if isinstance(item, str) and item != REDACTED and names_a_credential(name):
                        item = starred(item)
                while name in cleaned:  # Two keys can redact to the same text.
                    name += f" ({len(cleaned) + 1})"
                cleaned[name] = clean(item, depth + 1)
            return cleaned
        if isinstance(value, list | tuple):
            return [clean(item, depth + 1) for item in value]
        return stored_text(str(value), redactor)

    fields = {"kind": record.kind, **_written(record)}
    if test := fields.get("test"):
        fields["test"] = Code(_within_limits(str(test), redactor.scrub_test))
    stored = {
        key: str(value) if key in _OWN_FIELDS and value else clean(value, 1) for key, value in fields.items()
    }
    stored.update(chain_fields)
    body = _encode_sorted(stored) if plain else canonical(stored)
    while len(body) > MAX_LINE_BYTES - 1024:
        largest = max(stored, key=lambda key: len(canonical(stored[key])))
        stored[largest] = {"omitted": "too large to store"}
        body = canonical(stored)
    return stored, body


def _written(part: LogPart) -> Json:
    """Its fields under their names in the log. A user's data within them is left as it is."""
    return {
        name: value
        for attribute, name, default in _fields(type(part))
        if (value := getattr(part, attribute)) is not default
    }


@cache
def _fields(shape: type[LogPart]) -> list[tuple[str, str, object]]:
    """Without those that a record gets by being stored, and a request's content."""
    skipped = ("seq", "hash", "as_stored") if issubclass(shape, LogRecord) else ("content",)
    fields = msgspec.structs.fields(shape)
    return [(each.name, each.encode_name, each.default) for each in fields if each.name not in skipped]


def stored_text(text: str, redactor: Redactor) -> str:
    return _within_limits(text, redactor.scrub)


def _within_limits(text: str, scrub: Callable[[str], str]) -> str:
    # Twice the limit is scrubbed, so that the cut cannot leave half a secret unrecognised.
    scrubbed = str(scrub(text[: 2 * MAX_TEXT]))
    if len(scrubbed) > MAX_TEXT or len(text) > 2 * MAX_TEXT:
        scrubbed = scrubbed[:MAX_TEXT] + "…"
    if scrubbed.isascii():
        return scrubbed
    return scrubbed.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


@lru_cache(maxsize=1024)
def _is_field_name(key: str) -> bool:
    """A plain word, as our own keys are. Were it scrubbed, hiding "page" would rename a field."""
    return len(key) < 20 and key.isascii() and key.isalpha() and not names_a_credential(key)
