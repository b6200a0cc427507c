"""Resumable uploads by tus and the IETF draft: one write, which lands once it is whole."""

from truefact_rules.base.evidence import Evidence, Seen
from truefact_rules.base.payload import whole_number
from truefact_rules.base.urls import path_of, resolve
from truefact_rules.dialects.interface import Call, Dialect, Intent, Reading
from truefact_rules.dialects.outcomes import CONFIRMED
from truefact_rules.web.http import Message, Request

_MARKS = ("tus-resumable", "upload-draft-interop-version", "upload-complete", "upload-incomplete")


def _method(request: Request) -> str:
    return request.headers.get("x-http-method-override", request.method).upper()


def _key(url: str) -> str:
    return f"tus {path_of(url)}"  # Behind a proxy, Location often names another scheme or host.


def _recognise(request: Request) -> Intent | None:
    if request.headers.keys().isdisjoint(_MARKS) or _method(request) not in ("POST", "PATCH"):
        return None
    return Intent(operation="upload", part_of=_key(request.url) if _method(request) == "PATCH" else None)


def _length(call: Call) -> int | None:
    messages = [message for each in (call, *call.earlier) for message in (each.request, each.reply)]
    stated = (whole_number(message.headers.get("upload-length")) for message in messages)
    return next((length for length in stated if length is not None), None)


def _says_complete(message: Message) -> bool | None:
    """The draft's own word, which its first versions put the other way round."""
    if said := message.headers.get("upload-complete"):
        return said == "?1"
    return said == "?0" if (said := message.headers.get("upload-incomplete")) else None


def _read(call: Call) -> Reading | None:
    request, reply = call.request, call.reply
    if not reply.ok:
        return None
    offset, length = whole_number(reply.headers.get("upload-offset")) or 0, _length(call)
    is_whole = offset == length or request.headers.get("upload-concat", "").startswith("final")
    if next(said for said in (_says_complete(reply), _says_complete(request), is_whole) if said is not None):
        # Under the draft, the last reply is the app's own answer to the whole file.
        is_apps_answer = reply.body and "tus-resumable" not in request.headers
        return None if is_apps_answer else Reading(items=[CONFIRMED])
    progress = "its length was not seen" if length is None else f"{offset} of {length} bytes arrived"
    location = reply.headers.get("location")
    return Reading(
        items=[Evidence(Seen.UPLOAD_UNFINISHED, progress)],
        continues_as=_key(resolve(request.url, location)) if location else None,
    )


DIALECT = Dialect(name="tus", recognise=_recognise, read=_read)
