"""Resumable uploads, each of which is one write that lands once it is whole.

They are tus and the IETF's draft, and ranges: Google's two protocols, and any PUT with a Content-Range.
"""

import re

from truefact_rules.base.evidence import Evidence, Seen
from truefact_rules.base.payload import parse_query, whole_number
from truefact_rules.base.urls import path_of, query_of, resolve
from truefact_rules.dialects.interface import Call, Dialect, Intent, Reading
from truefact_rules.dialects.outcomes import CONFIRMED, one
from truefact_rules.web.http import Message, Request

_TUS_HEADERS = "tus-resumable upload-draft-interop-version upload-complete"
_RANGE = re.compile(r"bytes (?:[0-9]+-([0-9]+)|\*)/([0-9]+|\*)")
_INCOMPLETE = 308  # Not a redirect here.


def _tus_key(url: str) -> str:
    return f"tus {path_of(url)}"  # Behind a proxy, Location often names another scheme or host.


def _recognise_tus(request: Request) -> Intent | None:
    method = request.headers.get("x-http-method-override", request.method).upper()
    if request.headers.keys().isdisjoint(_TUS_HEADERS.split()) or method not in ("POST", "PATCH"):
        return None
    return Intent(operation="upload", part_of=_tus_key(request.url) if method == "PATCH" else None)


def _header(name: str, *messages: Message) -> str | None:
    return next((each.headers[name] for each in messages if name in each.headers), None)


def _read_tus(call: Call) -> Reading | None:
    request, reply = call.request, call.reply
    if not reply.ok:
        return None
    messages = (message for each in (call, *call.earlier) for message in (each.request, each.reply))
    offset, length = (
        whole_number(_header("upload-offset", reply)) or 0,
        whole_number(_header("upload-length", *messages)),
    )
    is_whole = offset == length or request.headers.get("upload-concat", "").startswith("final")
    if (said := _header("upload-complete", reply, request)) == "?1" or (is_whole and not said):
        # Under the draft, the last reply is the app's own answer to the whole file.
        return None if reply.body and "tus-resumable" not in request.headers else one(CONFIRMED)
    progress = "its length was not seen" if length is None else f"{offset} of {length} bytes arrived"
    location = reply.headers.get("location")
    following = _tus_key(resolve(request.url, location)) if location else None
    return Reading(items=[Evidence(Seen.UPLOAD_UNFINISHED, progress)], continues_as=following)


def _range_key(url: str) -> str:
    return f"ranges {dict(parse_query(query_of(url))).get('upload_id') or path_of(url) + '?' + query_of(url)}"


def _begins(request: Request) -> bool:
    by_query = request.query.get("uploadType") == "resumable" and "upload_id" not in request.query
    return by_query or "start" in map(request.headers.get, ("x-goog-upload-command", "x-goog-resumable"))


def _recognise_range(request: Request) -> Intent | None:
    if _begins(request):
        return Intent(operation="upload", is_write=True)
    is_range = _RANGE.fullmatch(request.headers.get("content-range", "")) or "upload_id" in request.query
    if "x-goog-upload-command" in request.headers or (request.method == "PUT" and is_range):
        return Intent(operation="upload", is_write=True, part_of=_range_key(request.url))
    return None


def _is_unfinished(call: Call) -> bool:
    request = call.request
    if status := call.reply.headers.get("x-goog-upload-status"):
        return status != "final"
    if (
        call.reply.status in (202, _INCOMPLETE)
        or call.reply.headers.get("x-http-status-code-override") == "308"
    ):
        return True
    if command := request.headers.get("x-goog-upload-command"):
        return "finalize" not in command
    sent = _RANGE.fullmatch(request.headers.get("content-range", ""))
    last, total = (whole_number(sent[1]), whole_number(sent[2])) if sent else (None, None)
    return (
        "upload_id" not in request.query and last is not None and last + 1 != total
    )  # For Google, 2xx is whole.


def _read_range(call: Call) -> Reading | None:
    reply, unfinished = call.reply, [Evidence(Seen.UPLOAD_UNFINISHED)]
    if not reply.ok and (reply.status != _INCOMPLETE or "location" in reply.headers):
        return None
    if _begins(call.request):
        session = reply.headers.get("x-goog-upload-url") or reply.headers.get("location")
        return Reading(items=unfinished, continues_as=_range_key(session)) if session else None
    return Reading(items=unfinished, overrides_status=True) if _is_unfinished(call) else None


TUS = Dialect("tus", _TUS_HEADERS, _recognise_tus, _read_tus)
_RANGE_CLUES = "content-range uploadType upload_id x-goog-upload-command x-goog-resumable"
RANGES = Dialect("ranged-upload", _RANGE_CLUES, _recognise_range, _read_range)
