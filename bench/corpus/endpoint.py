"""The endpoint of a request: what stays the same when one form is sent again, for another record."""

import json
import re
from urllib.parse import parse_qsl, unquote, urlsplit

# Fields that say what to do, where many operations share one URL.
_OPERATIONS = ("operationName", "method", "action", "_action", "@action", "_task", "do", "op", "rest_route")
_GRAPHQL = re.compile(r"\s*(?:query|mutation)\b\s*(\w+|[^{]*\{\s*\w+)")
_FORM_PART = re.compile(r'; name="([^"]+)"\r\n\r\n([^\r]*)')


def endpoint_of(method: str, url: str, body: str | bytes | None = None) -> str:
    """For example `POST /admin/item/*/change/`, or `POST /graphql AddBook`."""
    address = urlsplit(url)
    text = body.decode(errors="replace") if isinstance(body, bytes) else body or ""
    fields = _fields(text) | dict(parse_qsl(address.query))
    if "operationName" not in fields and (query := _GRAPHQL.match(fields.get("query", ""))):
        fields["operationName"] = re.split(r"\W", query[1])[-1]
    operations = [fields[name] for name in _OPERATIONS if fields.get(name)]
    return " ".join([method, *map(fold_ids, [unquote(address.path) or "/", *operations])])


def fold_ids(path: str) -> str:
    """A part with a digit in it is taken for an id. `issue12` keeps its word, and `v2` stays."""
    return "/".join(map(_fold, path.split("/")))


def _fold(part: str) -> str:
    if re.fullmatch(r"\D*|v\d", part):
        return part
    numbered = re.fullmatch(r"(\D*)\d+", part)
    return f"{numbered[1]}*" if numbered else "*"


def _fields(body: str) -> dict[str, str]:
    """The text fields of a form, of a JSON object, or of the first object of a batch."""
    try:
        value = json.loads(body)
    except ValueError:
        return dict(_FORM_PART.findall(body) if body.startswith("--") else parse_qsl(body))
    first = value[0] if isinstance(value, list) and value else value
    fields = first if isinstance(first, dict) else {}
    return {name: text for name, text in fields.items() if isinstance(text, str)}
