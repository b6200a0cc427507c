"""Appwrite. Its statuses are honest, but a function's run and a file's chunk are both answered 201."""

import re

from truefact_rules.base.evidence import Evidence, Seen
from truefact_rules.base.payload import dig, parse_json, text_at, whole_number
from truefact_rules.base.verdict import Exclusion
from truefact_rules.dialects.envelope import judge_result
from truefact_rules.dialects.interface import Call, Dialect, Intent, Reading
from truefact_rules.dialects.outcomes import CONFIRMED, by_inner_status, one
from truefact_rules.web.http import Request

_EXCLUSIONS = (
    (re.compile(r"POST .*/(?:documents|rows)/query"), Exclusion.READ),
    (re.compile(r"POST .*/account/jwts?|PATCH .*/account/sessions/[^/]+"), Exclusion.TOKEN_REFRESH),
    (re.compile(r"POST .*/analytics/properties/[^/]+/events"), Exclusion.TELEMETRY),
)


def _upload(file_id: str) -> str | None:
    return f"appwrite {file_id}" if file_id else None


def _recognise(request: Request) -> Intent | None:
    if "x-appwrite-project" not in request.headers or "/graphql" in request.path:
        return None
    line = f"{request.method} {request.path}"
    excluded = next((exclusion for route, exclusion in _EXCLUSIONS if route.fullmatch(line)), None)
    return Intent(excluded=excluded, part_of=_upload(request.headers.get("x-appwrite-id", "")))


def _judge_execution(execution: object) -> Evidence:
    status = whole_number(dig(execution, "responseStatusCode")) or 0
    returned = parse_json(text_at(execution, "responseBody"))
    if status >= 400:
        return by_inner_status(status, returned)
    match text_at(execution, "status"):
        case "completed":
            return judge_result(returned)
        case "failed":
            return Evidence(Seen.STATUS_SERVER_ERROR, "the function failed")
    return Evidence(Seen.PENDING, "the function has not run yet")


def _read(call: Call) -> Reading | None:
    body = call.reply.json
    if not call.reply.ok or not (saved := text_at(body, "$id")):
        return None
    if call.request.path.endswith("/executions"):
        return one(_judge_execution(body))
    arrived, total = (whole_number(dig(body, key)) or 0 for key in ("chunksUploaded", "chunksTotal"))
    if arrived < total:
        unfinished = Evidence(Seen.UPLOAD_UNFINISHED, f"{arrived} of {total} chunks arrived")
        return Reading(items=[unfinished], continues_as=_upload(saved))
    return one(CONFIRMED)


DIALECT = Dialect(name="appwrite", recognise=_recognise, read=_read)
