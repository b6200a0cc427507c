"""Uploads sent range by range: Google's two resumable protocols, and any PUT with a Content-Range."""

import re

from truefact_rules.base.evidence import Evidence, Seen
from truefact_rules.base.payload import parse_query, text_at, whole_number
from truefact_rules.base.urls import path_of, query_of
from truefact_rules.dialects.interface import Call, Dialect, Intent, Reading
from truefact_rules.dialects.outcomes import CONFIRMED, one
from truefact_rules.web.http import Request

_RANGE = re.compile(r"bytes (?:[0-9]+-([0-9]+)|\*)/([0-9]+|\*)")
_INCOMPLETE = 308  # Not a redirect here.


def _key(url: str) -> str:
    query = dict(parse_query(query_of(url)))
    return f"ranges {query.get('upload_id') or path_of(url) + '?' + query_of(url)}"


def _command(request: Request) -> str:
    return request.headers.get("x-goog-upload-command", "")


def _begins(request: Request) -> bool:
    by_query = request.query.get("uploadType") == "resumable" and "upload_id" not in request.query
    return by_query or "start" in (_command(request), request.headers.get("x-goog-resumable"))


def _recognise(request: Request) -> Intent | None:
    if _begins(request):
        return Intent(operation="upload", is_write=True)
    is_range = _RANGE.fullmatch(request.headers.get("content-range", "")) or "upload_id" in request.query
    if _command(request) or (request.method == "PUT" and is_range):
        return Intent(operation="upload", is_write=True, part_of=_key(request.url))
    return None


def _is_unfinished(call: Call) -> bool:
    request, reply = call.request, call.reply
    if status := reply.headers.get("x-goog-upload-status"):
        return status != "final"
    if reply.status in (202, _INCOMPLETE) or reply.headers.get("x-http-status-code-override") == "308":
        return True
    if command := _command(request):
        return "finalize" not in command
    sent = _RANGE.fullmatch(request.headers.get("content-range", ""))
    last, total = (whole_number(sent[1]), whole_number(sent[2])) if sent else (None, None)
    # Where 308 means unfinished, 2xx means whole.
    return "upload_id" not in request.query and last is not None and last + 1 != total


def _read(call: Call) -> Reading | None:
    reply = call.reply
    if not reply.ok and (reply.status != _INCOMPLETE or "location" in reply.headers):
        return None
    if _begins(call.request):
        session = reply.headers.get("x-goog-upload-url") or reply.headers.get("location")
        return (
            Reading(items=[Evidence(Seen.UPLOAD_UNFINISHED)], continues_as=_key(session)) if session else None
        )
    if _is_unfinished(call):
        return Reading(items=[Evidence(Seen.UPLOAD_UNFINISHED)], overrides_status=True)
    return one(CONFIRMED) if text_at(reply.json, "name") and text_at(reply.json, "bucket") else None


DIALECT = Dialect(name="ranged-upload", recognise=_recognise, read=_read)
