"""PostgREST and Supabase. A filter or row security that matches nothing is still answered 2xx."""

import re

from truefact_rules.network.dialects.interface import Call, Dialect, Intent, Reading
from truefact_rules.network.dialects.mixed_calls import judge_return
from truefact_rules.network.dialects.names import background_by_name, operation_name
from truefact_rules.network.dialects.outcomes import CONFIRMED, one, unclear
from truefact_rules.network.http import Request
from truefact_rules.verdict import Judgement, Reason

_FILTER = re.compile(r"(?:not\.)?(?:eq|neq|gte?|lte?|i?like|is|cs|cd)\.|(?:not\.)?in\.\(")
_NO_ROWS = Judgement(Reason.NOTHING_MATCHED, "no row matched, or row security hid it")


def _recognise(request: Request) -> Intent | None:
    if "/rest/v1/rpc/" in request.path:
        name = request.path.rpartition("/")[2]
        return Intent(operation=operation_name([name]), excluded=background_by_name(name))
    if request.method in ("PATCH", "DELETE") and any(map(_FILTER.match, request.query.values())):
        return Intent(needs_body="return=representation" in request.headers.get("prefer", ""))
    return None


def _read(call: Call) -> Reading | None:
    request, reply = call.request, call.reply
    if not reply.ok:
        return None
    if request.method == "POST":
        name = request.path.rpartition("/")[2]
        return None if reply.json is None else one(judge_return(reply.json, request.json, name))
    rows, _, total = reply.headers.get("content-range", "").partition("/")
    if reply.json == [] or total == "0":
        return one(_NO_ROWS)
    if isinstance(reply.json, list) or total.isdigit() or "-" in rows:
        return one(CONFIRMED)
    if rows != "*" or reply.body:
        return None
    if request.method == "PATCH":
        return one(_NO_ROWS)
    return one(unclear("PostgREST answers a DELETE alike whether or not a row matched"))


DIALECT = Dialect(name="postgrest", recognise=_recognise, read=_read, has_one_format=False)
