"""What a write sent, with each protocol's wrapping taken off, so that one path reads any of them."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Any
from urllib.parse import unquote

from msgspec import Struct

from truefact_rules.base.payload import (
    MAX_FIELDS,
    MAX_ITEMS,
    Fields,
    dig,
    multipart_parts,
    parse_json,
    parse_query,
    text_at,
)
from truefact_rules.base.urls import query_of
from truefact_rules.base.values import ABSENT, steps_of
from truefact_rules.dialects.graphql_request import operation_in
from truefact_rules.dialects.interface import SocketCall
from truefact_rules.web.http import Request

_WRAPPERS = ("variables", "params", "input", "json", "args", "arguments", "kwargs")
_MAX_WRAPPINGS = 4
_REACT_PREFIX = re.compile(r"^_?\d+_")
_NAME = re.compile(rb'[; ]name="[^"]*"')
_FILE_NAME = re.compile(rb'[; ]filename="([^"]*)"')
_ENCODED_FORM = re.compile(r"[\w.%\[\]-]+=[^\s&]*(?:&[\w.%\[\]-]+=[^\s&]*)*")


class CallContent(Struct, frozen=True):
    """One call of a request, which has several if it is a batch. A path is sought in each root in turn."""

    roots: tuple[Any, ...]
    operation: str = ""

    def at(self, path: str) -> Any:
        """The value at `items.0.sku` or `items[0][sku]`, or ABSENT."""
        steps = steps_of(path)
        return next((found for root in self.roots if (found := _at(root, steps)) is not ABSENT), ABSENT)


class Content(Struct, frozen=True):
    """Unless it `is_whole`, a field that is not found may have been sent all the same."""

    calls: tuple[CallContent, ...]
    is_whole: bool = True


def content_of(request: Request, dialect: str | None) -> Content:
    body, fields = request.json, request.fields
    if body is None and not fields and _ENCODED_FORM.fullmatch(request.text):
        fields = parse_query(request.text)  # A script's bare string goes as text/plain.
    is_whole = body is not None or request.body == b"" or 0 < len(fields) < MAX_FIELDS
    if request.media_type == "multipart/form-data":
        fields = _with_file_names(request)
    if dialect == "nextjs":  # React numbers the fields of each FormData among an action's arguments.
        fields = tuple((_REACT_PREFIX.sub("", name), value) for name, value in fields)
    query = _form(parse_query(query_of(request.url)))
    calls = _calls(_form(fields) if body is None else body, request, dialect)
    return Content(tuple(CallContent((*roots, query), name) for name, roots in calls), is_whole)


def socket_content(call: SocketCall) -> Content:
    sent = call.identity
    if isinstance(sent, list):  # The call's name, and then its arguments, in a list of their own or not.
        sent = sent[1] if len(sent) == 2 and isinstance(sent[1], list | dict) else sent[1:]
    firebase = [dig(sent, "d")] if text_at(sent, "p") else []
    return Content((CallContent((*firebase, *_graphql(sent)[1])),))


def _with_file_names(request: Request) -> Fields:
    """A file stands for its name. Chrome often leaves its bytes out."""
    parts = multipart_parts(request.body, request.headers["content-type"])
    heads = [head for part in parts if _NAME.search(head := part.partition(b"\r\n\r\n")[0])]
    return tuple(
        (name, file[1].decode(errors="replace") if (file := _FILE_NAME.search(head)) else value)
        for (name, value), head in zip(request.fields, heads, strict=False)
    )


def _calls(body: Any, request: Request, dialect: str | None) -> list[tuple[str, list[Any]]]:
    """Each call's name, if it has one of its own, and its roots."""
    if dialect == "graphql":
        body = parse_json(text_at(body, "operations")) or body  # An upload.
        return [_graphql(each) for each in _batch(body)]
    if dialect == "trpc" and request.query.get("batch") == "1":
        names = unquote(request.path.rpartition("/")[2]).split(",")[:MAX_ITEMS]
        return [(name, _unwrapped(dig(body, str(index)))) for index, name in enumerate(names)]
    if dialect in ("json-rpc", "odoo"):  # The envelope's `id` is not the one that a rule means.
        calls = [(text_at(each, "method"), dig(each, "params")) for each in _batch(body)]
        return [(name * (len(calls) > 1), _unwrapped({"params": params})) for name, params in calls]
    if dialect == "nextjs" and isinstance(body, dict):
        return [("", [body, *_unwrapped(parse_json(text_at(body, "0")))])]
    return [("", _unwrapped(body) if dialect in ("trpc", "nextjs") else _unwrapped(body)[::-1])]


def _batch(body: Any) -> list[Any]:
    return body[:MAX_ITEMS] if isinstance(body, list) and body else [body]


def _graphql(payload: Any) -> tuple[str, list[Any]]:
    operation = operation_in(payload)
    if operation is None:
        return "", _unwrapped(payload)
    literals = [root for field in operation.fields for root in _unwrapped(dict(field.literals))]
    return operation.name, [*_unwrapped({"variables": dig(payload, "variables")}), *literals]


def _unwrapped(value: Any, depth: int = 0) -> list[Any]:
    """The value and all that it wraps, innermost first."""
    inner = _wrapped_in(value) if depth < _MAX_WRAPPINGS else ()
    return [*(root for each in inner for root in _unwrapped(each, depth + 1)), value]


def _wrapped_in(value: Any) -> Iterator[Any]:
    if isinstance(value, list):
        objects = [item for item in value if isinstance(item, dict)]
        yield from objects if len(objects) == 1 else ()
    elif isinstance(value, dict):
        inner = (_opened(value[key]) for key in _WRAPPERS if key in value)
        yield from (each for each in inner if isinstance(each, dict | list))


def _opened(value: Any) -> Any:
    """A field often holds JSON as text."""
    return parse_json(value) if isinstance(value, str) and value.startswith(("{", "[")) else value


def _form(fields: Fields) -> dict[str, Any]:
    """By dotted names. A name that is repeated, or ends in [], holds a list."""
    values: dict[str, list[str]] = {}
    lists: set[str] = set()
    seen: Counter[str] = Counter()
    for name, value in fields:
        path = ".".join(steps_of(name.replace("[][", f"[{seen[name]}][", 1)))
        seen[name] += 1
        values.setdefault(path, []).append(value)
        if name.endswith("[]"):
            lists.add(path)
    return {path: each if len(each) > 1 or path in lists else each[0] for path, each in values.items()}


def _at(value: Any, steps: list[str]) -> Any:
    if not steps:
        return value
    value, step = _opened(value), steps[0]
    if isinstance(value, list):
        if step.isascii() and step.isdigit() and len(step) < 10 and int(step) < len(value):
            return _at(value[int(step)], steps[1:])
        return len(value) if steps == ["length"] else ABSENT
    if not isinstance(value, dict):
        return ABSENT
    for taken in range(len(steps), 0, -1):  # A key may have dots of its own.
        if (key := ".".join(steps[:taken])) in value:
            return _at(value[key], steps[taken:])
    if steps[-1] == "length":
        index = re.compile(re.escape(".".join(steps[:-1])) + r"\.([0-9]+)(?:\.|$)")
        return len({found[1] for key in value if (found := index.match(key))}) or ABSENT
    return ABSENT
