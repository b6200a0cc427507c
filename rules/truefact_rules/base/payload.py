"""Reading bodies that may be malformed, huge or deeply nested. Nothing here raises."""

import json
import re
from contextlib import suppress
from itertools import islice
from typing import Any
from urllib.parse import parse_qsl

import msgspec

from truefact_rules.base.text import text_of

MAX_BODY_BYTES = 1 << 20
HEAD_BYTES = 256 << 10
MAX_FIELDS = 2000
MAX_ITEMS = 1000

_XSSI_GUARD = re.compile(r"\s*(?:\)\]\}',?|for ?\(;;\);|while ?\(1\);)?")
_BOUNDARY = re.compile(r'boundary="?([^";]+)', re.IGNORECASE)
_PART_NAME = re.compile(rb'[; ]name="([^"]*)"')
_JSON_OPENING = re.compile(r'\[?\{\s{0,40}"')
_MAX_OPENINGS = 8
_JSON_TOKEN = re.compile(rb'"(?:[^"\\]++|\\.)*+"?|[\[\]{},]', re.DOTALL)
_INTEGER = re.compile(r"-?[0-9]{1,18}")

Fields = tuple[tuple[str, str], ...]


def parse_json(data: bytes | str | None) -> Any:
    """The JSON value, or None if it is not JSON. A BOM and an anti-hijacking prefix are skipped."""
    if not data:
        return None
    text = data if isinstance(data, str) else text_of(data)
    guard = _XSSI_GUARD.match(text)
    text = text[guard.end() :] if guard else text
    try:
        return msgspec.json.decode(text)
    except RecursionError:
        return None
    except ValueError:
        return _parse_leniently(text) if text.startswith(("{", "[")) else None


def _parse_leniently(text: str) -> Any:
    """Browsers accept lone surrogates, so servers send them."""
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return None


def json_amid(text: str) -> Any:
    """The JSON object or list of objects that starts or ends a text with stray output in it, or None."""
    text = text.strip()
    for opening in islice(_JSON_OPENING.finditer(text), _MAX_OPENINGS):
        with suppress(ValueError, RecursionError):
            value, end = json.JSONDecoder().raw_decode(text, opening.start())
            if opening.start() == 0 or end == len(text):
                return value
    return None


def closed_json(head: bytes) -> bytes:
    """The head of a JSON text, cut after its last whole member and closed. Other text stays as it is."""
    if not head.lstrip().startswith((b"{", b"[")):
        return head
    closers, cut, closers_at_cut = b"", 0, b""
    for token in _JSON_TOKEN.finditer(head):
        mark = token[0]
        if mark in (b"{", b"[") and len(closers) < 200:
            closers = (b"}" if mark == b"{" else b"]") + closers
        elif mark in (b"}", b"]"):
            closers = closers[1:]
        elif mark == b",":
            cut, closers_at_cut = token.start(), closers
    return head[:cut] + closers_at_cut if cut else head


def parse_query(text: str) -> Fields:
    return tuple(parse_qsl("&".join(text.split("&", MAX_FIELDS)[:MAX_FIELDS]), keep_blank_values=True))


def parse_fields(body: bytes | None, content_type: str) -> Fields:
    """The names and values of a URL-encoded or multipart form; empty for any other body."""
    if not body:
        return ()
    media_type = content_type.lower()
    if media_type.startswith("application/x-www-form-urlencoded"):
        return parse_query(body.decode(errors="replace"))
    if media_type.startswith("multipart/form-data"):
        return _parse_form_parts(multipart_parts(body, content_type))
    return ()


def multipart_parts(body: bytes | None, content_type: str) -> list[bytes]:
    """Each part with its headers."""
    if not body or not (boundary := _BOUNDARY.search(content_type)):
        return []
    return body.split(b"--" + boundary[1].encode(errors="replace"), MAX_FIELDS + 1)[1:-1]


def _parse_form_parts(parts: list[bytes]) -> Fields:
    fields = []
    for part in parts:
        head, _, value = part.partition(b"\r\n\r\n")
        if name := _PART_NAME.search(head):
            text = value.removesuffix(b"\r\n").decode(errors="backslashreplace")
            fields.append((name[1].decode(errors="replace"), text))
    return tuple(fields)


def dig(value: Any, *path: str | int) -> Any:
    """What lies at a path of keys and indexes in a JSON value, or None."""
    for step in path:
        if isinstance(value, dict):
            value = value.get(step)
        elif isinstance(value, list) and isinstance(step, int) and 0 <= step < len(value):
            value = value[step]
        else:
            return None
    return value


def text_at(value: Any, *path: str | int) -> str:
    found = dig(value, *path)
    return found if isinstance(found, str) else ""


def list_at(value: Any, *path: str | int) -> list[Any]:
    found = dig(value, *path)
    return found if isinstance(found, list) else []


def object_at(value: Any, *path: str | int) -> dict[str, Any]:
    found = dig(value, *path)
    return found if isinstance(found, dict) else {}


def whole_number(value: object) -> int | None:
    """An integer, or a short string that spells one. A boolean is neither."""
    if isinstance(value, str):
        return int(value) if _INTEGER.fullmatch(value) else None
    return value if type(value) is int and abs(value) < 10**18 else None


def fold(key: str) -> str:
    """One spelling for errorCode, ErrorCode, error_code and error-code."""
    return key.replace("_", "").replace("-", "").lower()


def folded(value: dict[str, Any]) -> dict[str, Any]:
    return {fold(key): item for key, item in islice(value.items(), MAX_FIELDS)}
