"""PostgREST, as Supabase serves it too. A filter or row security that matches nothing is answered 2xx."""

import re

from truefact_rules.base.evidence import Evidence, Seen
from truefact_rules.base.payload import list_at, object_at
from truefact_rules.base.verdict import Exclusion
from truefact_rules.dialects.interface import Call, Dialect, Intent, Reading
from truefact_rules.dialects.mixed_calls import judge_return
from truefact_rules.dialects.outcomes import CONFIRMED, one, unclear
from truefact_rules.web.http import Request
from truefact_rules.web.names import background_by_name, operation_name

_FILTER = re.compile(
    r"(?:not\.)?(?:(?:eq|neq|gte?|lte?|i?like|i?match|is|isdistinct|cs|cd|ov|sl|sr|nx[lr]|adj|(?:pl|ph|w)?fts)"
    r"(?:\(\w+\))?\.|in\.\()"
)
_LOGIC = ("or", "and", "not.or", "not.and")
_NO_ROWS = Evidence(Seen.NOTHING_MATCHED, "no row matched, or row security hid it")


def _logic(request: Request) -> str:
    return "".join(tree for key in _LOGIC if (tree := request.query.get(key, "")).startswith("("))


def _prefers(request: Request, preference: str) -> bool:
    return preference in request.headers.get("prefer", "")


def _function(request: Request) -> str:
    route, _, name = request.path.rpartition("/")
    is_own = route.endswith("/rest/v1/rpc") or (
        route.endswith("/rpc") and "content-profile" in request.headers
    )
    return name if is_own else ""


def _is_table(request: Request) -> bool:
    headers = request.headers
    if "content-profile" in headers or ("/rest/v1/" in request.path and "apikey" in headers):
        return True
    if _prefers(request, "tx=") or _prefers(request, "resolution="):
        return True
    is_filtered = bool(_logic(request)) or any(map(_FILTER.match, request.query.values()))
    return is_filtered and request.method != "POST"


def _recognise(request: Request) -> Intent | None:
    name = _function(request)
    if not (name or _is_table(request)):
        return None
    accepts = request.headers.get("accept", "")
    only_plans = "vnd.pgrst.plan" in accepts and "analyze" not in accepts
    return Intent(
        operation=operation_name([name]),
        excluded=Exclusion.READ if only_plans else background_by_name(name),
        is_write=not name,
        needs_body=_prefers(request, "return=representation"),
    )


def _judge_function(call: Call) -> Evidence | None:
    value = call.reply.json
    if len(rows := list_at(value)) == 1:  # A function that returns a table of one row.
        value = rows[0]
    return None if value is None else judge_return(value, call.request.json, _function(call.request))


def _judge_no_rows(request: Request) -> Evidence:
    if request.method == "POST":
        if _prefers(request, "ignore-duplicates"):
            return Evidence(Seen.NOTHING_MATCHED, "every row was a duplicate")
        return unclear("the insert returned no row")
    # PostgREST applies an or= filter again to the rows that it returns, which the change may have left.
    logic = _logic(request)
    if _prefers(request, "return=representation") and any(
        f"{key}." in logic for key in object_at(request.json)
    ):
        return unclear("no row came back, but the change may have taken it out of the filter")
    return _NO_ROWS


def _judge_table(call: Call) -> Evidence | None:
    request, reply = call.request, call.reply
    rows, _, total = reply.headers.get("content-range", "").partition("/")
    if reply.json == [] or total == "0":
        return _judge_no_rows(request)
    if isinstance(reply.json, list) or total.isdigit() or "-" in rows or (rows and reply.json):
        return CONFIRMED
    if rows != "*" or reply.body:
        return None
    if request.method == "PATCH":
        return _judge_no_rows(request)
    if request.method == "DELETE":
        return unclear("PostgREST answers a DELETE alike whether or not a row matched")
    if _prefers(request, "ignore-duplicates"):
        return unclear("PostgREST answers alike whether or not the row was a duplicate")
    return CONFIRMED


def _read(call: Call) -> Reading | None:
    if not call.reply.ok:
        return None
    if "tx=rollback" in call.reply.headers.get("preference-applied", ""):
        if _prefers(call.request, "tx=rollback"):
            return Reading(excluded=Exclusion.READ)  # A dry run.
        return one(Evidence(Seen.NOTHING_MATCHED, "the transaction was rolled back"))
    return one(_judge_function(call) if _function(call.request) else _judge_table(call))


DIALECT = Dialect(name="postgrest", recognise=_recognise, read=_read, has_one_format=False)
