"""Makes a dialect of each entry in `data/dialects.toml`, which explains the format."""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import Any

from truefact_rules.base.evidence import SEEN_BY_ID, Evidence, Seen, Side
from truefact_rules.base.payload import MAX_ITEMS, dig, list_at, object_at, parse_json, whole_number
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

PLACES: dict[str, Callable[[Request, Any], object]] = {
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


class _Row(dict[str, Any]):
    def __init__(self, given: dict[str, Any]) -> None:
        super().__init__(given)
        self._conditions = list(_flattened({key: given[key] for key in given if key in PLACES}))

    def captures(self, request: Request, reply: Reply | None = None) -> list[str] | None:
        """None unless all of its conditions hold."""
        captured: list[str] = []
        for place, wanted in self._conditions:
            if not (values := _values_at(place, request, reply)):
                return None
            match = (
                _pattern(wanted).search
                if place[0] in ("path", "body", "text")
                else _pattern(wanted).fullmatch
            )
            if not (found := next(filter(None, map(match, map(_spelled, values))), None)):
                return None
            captured += filter(None, found.groups())
        if "fewer" in self:
            values = [_at(place, request, reply) for place in self["fewer"]]
            few, many = (len(list_at(value)) or whole_number(value) or 0 for value in values)
            return captured if 0 < few < many else None
        return captured


def _flattened(conditions: dict[str, Any], above: Sequence[str] = ()) -> Iterator[tuple[list[str], str]]:
    """TOML nests a dotted name such as `reply.a.b`."""
    for key, wanted in conditions.items():
        yield from (
            _flattened(wanted, [*above, key]) if isinstance(wanted, dict) else [([*above, key], wanted)]
        )


def _values_at(place: Sequence[str], request: Request, reply: Reply | None) -> list[Any]:
    values = [PLACES[place[0]](request, reply)]
    for key in place[1:]:
        if key == "*":
            values = [item for each in values for item in list_at(each) or object_at(each).values()][
                :MAX_ITEMS
            ]
        else:
            values = [dig(each, int(key) if key.isdigit() else key) for each in values]
    return [each for each in values if each is not None]


def _at(place: str, request: Request, reply: Reply | None = None) -> Any:
    return dig(_values_at(place.split("."), request, reply), 0)


@cache
def _pattern(alternatives: str) -> re.Pattern[str]:
    return re.compile("|".join(alternatives.split()), re.DOTALL)


def _spelled(value: object) -> str:
    """A list or an object with anything in it is `[…]` or `{…}`."""
    if value and isinstance(value, list | dict):
        return "[…]" if isinstance(value, list) else "{…}"
    return value if isinstance(value, str) else json.dumps(value)


def _first(
    rows: Sequence[_Row], request: Request, reply: Reply | None = None
) -> tuple[dict[str, Any], list[str]]:
    """The first row that matches, and what it captures. Both are empty if none does."""
    for row in rows:
        if (reply is None or reply.ok or "status" in row) and (
            captured := row.captures(request, reply)
        ) is not None:
            return row, captured
    return {}, []


def _dialect(name: str, entry: dict[str, Any]) -> Dialect:
    known_by, calls, replies = ([*map(_Row, entry.get(key, ()))] for key in ("known-by", "calls", "replies"))
    any_reply = _Row(entry.get("any-reply", {}))

    def recognise(request: Request) -> Intent | None:
        known, names = _first(known_by, request)
        if not known:
            return None
        row = known | _first(calls, request)[0]
        part = _at(row["part-of"], request) if "part-of" in row else None
        return Intent(
            operation=row.get("operation") or operation_name([".".join(names)]),
            excluded=Exclusion(row["excluded"]) if "excluded" in row else None,
            is_write=row.get("is-write", False),
            identity=_at(row["identity"], request) if "identity" in row else None,
            part_of=f"{name} {part}" if part else None,
            needs_body=row.get("needs-body", False),
        )

    def read(call: Call) -> Reading | None:
        if any_reply.captures(call.request, call.reply) is None:
            return None
        row, captured = _first(replies, call.request, call.reply)
        return _reading(name, row, captured, call) if row else None

    clues = entry.get("clues", "")
    return Dialect(name, clues, recognise, read, reads_any_reply="any-reply" in entry, has_one_format=False)


def _reading(name: str, row: dict[str, Any], captured: list[str], call: Call) -> Reading | None:
    request, reply = call.request, call.reply
    if "excluded" in row:
        return Reading(excluded=Exclusion(row["excluded"]))
    if "result" in row:
        value = _at(row["result"], request, reply)
        return one(judge_result((isinstance(value, str) and parse_json(value)) or value, asked_by(request)))
    if (seen := SEEN_BY_ID[row["finds"]]) is Seen.STATUS_REDIRECT:
        return one(judge_redirect(captured[0], request))
    message = None if seen.side is Side.SUCCESS else message_in(captured or reply.json)
    following = f"{name} {_at(row['continues-as'], request, reply)}" if "continues-as" in row else None
    return Reading(items=[Evidence(seen, row.get("why", ""), message)], continues_as=following)


DECLARED = {name: _dialect(name, entry) for name, entry in entries("dialects").items()}
