"""Makes a dialect of each entry in `data/dialects.toml`, which explains the format."""

import json
import re
from collections.abc import Callable, Iterator
from functools import cache, partial
from typing import Any

from truefact_rules.base.evidence import SEEN_BY_ID, Evidence, Seen, Side
from truefact_rules.base.payload import MAX_ITEMS, dig, parse_json, whole_number
from truefact_rules.base.urls import hostname_of
from truefact_rules.base.verdict import Exclusion
from truefact_rules.base.vocabulary import entries
from truefact_rules.dialects.envelope import judge_result
from truefact_rules.dialects.interface import Call, Dialect, Intent, Reading
from truefact_rules.dialects.outcomes import one
from truefact_rules.dialects.redirects import judge_redirect
from truefact_rules.web.http import Reply, Request
from truefact_rules.web.messages import message_in
from truefact_rules.web.names import operation_name
from truefact_rules.web.resources import asked_by

Row = dict[str, Any]
_PLACES: dict[str, Callable[[Request, Any], object]] = {
    "method": lambda request, _: request.method,
    "host": lambda request, _: hostname_of(request.url),
    "path": lambda request, _: request.path,
    "header": lambda request, _: request.headers,
    "query": lambda request, _: request.query,
    "field": lambda request, _: request.query | request.form,
    "json": lambda request, _: request.json,
    "body": lambda request, _: request.text,
    "status": lambda _, reply: reply.status,
    "reply-header": lambda _, reply: reply.headers,
    "reply": lambda _, reply: reply.json,
    "text": lambda _, reply: reply.text,
}


def _captures(row: Row, request: Request, reply: Reply | None = None) -> list[str] | None:
    """None unless all of the row's conditions hold."""
    captured: list[str] = []
    for place in (key for key in row if key in _PLACES):
        found = _match(row[place], _PLACES[place](request, reply), anywhere=place in ("path", "body", "text"))
        if found is None:
            return None
        captured += found
    if "fewer" in row:
        sizes = [_size(_at(place, request, reply)) for place in row["fewer"]]
        return captured if 0 < sizes[0] < sizes[1] else None
    return captured


def _match(wanted: Row | str, value: object, *, anywhere: bool = False) -> list[str] | None:
    if value is None:
        return None
    if isinstance(wanted, str):
        found = (_pattern(wanted).search if anywhere else _pattern(wanted).fullmatch)(_spelled(value))
        return [group for group in found.groups() if group] if found else None
    captured: list[str] = []
    for key, inner in wanted.items():
        matches = (_match(inner, each) for each in _values_under(key, value))
        if (first := next((each for each in matches if each is not None), None)) is None:
            return None
        captured += first
    return captured


@cache
def _pattern(alternatives: str) -> re.Pattern[str]:
    return re.compile("|".join(alternatives.split()), re.DOTALL)


def _values_under(key: str, value: object) -> list[object]:
    if key != "*":
        return [dig(value, int(key) if key.isdigit() else key)]
    return list(value.values() if isinstance(value, dict) else value if isinstance(value, list) else ())[
        :MAX_ITEMS
    ]


def _spelled(value: object) -> str:
    """A list or an object with anything in it is `[…]` or `{…}`."""
    if value and isinstance(value, list | dict):
        return "[…]" if isinstance(value, list) else "{…}"
    return value if isinstance(value, str) else json.dumps(value)


def _at(place: str, request: Request, reply: Reply | None = None) -> Any:
    first, *steps = place.split(".")
    return dig(_PLACES[first](request, reply), *steps)


def _size(value: object) -> int:
    return len(value) if isinstance(value, list) else whole_number(value) or 0


def _matching(
    rows: list[Row], request: Request, reply: Reply | None = None
) -> Iterator[tuple[Row, list[str]]]:
    return ((row, found) for row in rows if (found := _captures(row, request, reply)) is not None)


def _recognise(name: str, entry: Row, request: Request) -> Intent | None:
    for known, names in _matching(entry["known-by"], request):
        row = known | next((call for call, _ in _matching(entry.get("calls", []), request)), {})
        part = _at(row["part-of"], request) if "part-of" in row else None
        return Intent(
            operation=row.get("operation") or operation_name([".".join(names)]),
            excluded=Exclusion(row["excluded"]) if "excluded" in row else None,
            is_write=row.get("is-write", False),
            identity=_at(row["identity"], request) if "identity" in row else None,
            part_of=f"{name} {part}" if part else None,
            needs_body=row.get("needs-body", False),
        )
    return None


def _read(name: str, entry: Row, call: Call) -> Reading | None:
    request, reply = call.request, call.reply
    if _captures(entry.get("any-reply", {}), request, reply) is None:
        return None
    rows = [row for row in entry.get("replies", []) if reply.ok or "status" in row]
    for row, captured in _matching(rows, request, reply):
        if "excluded" in row:
            return Reading(excluded=Exclusion(row["excluded"]))
        if "result" in row:
            value = _at(row["result"], request, reply)
            decoded = parse_json(value) if isinstance(value, str) else None
            return one(judge_result(decoded or value, asked_by(request)))
        seen = SEEN_BY_ID[row["finds"]]
        if seen is Seen.STATUS_REDIRECT:
            return one(judge_redirect(captured[0], request))
        message = None if seen.side is Side.SUCCESS else message_in(captured or reply.json)
        following = f"{name} {_at(row['continues-as'], request, reply)}" if "continues-as" in row else None
        return Reading(items=[Evidence(seen, row.get("why", ""), message)], continues_as=following)
    return None


DECLARED = {
    name: Dialect(
        name=name,
        clues=entry.get("clues", ""),
        recognise=partial(_recognise, name, entry) if "known-by" in entry else None,
        read=partial(_read, name, entry),
        reads_any_reply="any-reply" in entry,
        has_one_format=False,
    )
    for name, entry in entries("dialects").items()
}
