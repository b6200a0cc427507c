"""S3 uploads. A multipart upload is one write, and its last step can fail after a 200."""

from truefact_rules.base.evidence import Evidence, Seen
from truefact_rules.base.urls import origin_of
from truefact_rules.dialects.interface import Call, Dialect, Intent, Reading
from truefact_rules.dialects.outcomes import CONFIRMED, failed, one
from truefact_rules.dialects.xml_body import first_text, local_name, parse_xml
from truefact_rules.web.http import Request


def _is_signed(request: Request) -> bool:
    signed_url = "X-Amz-Signature" in request.query or "AWSAccessKeyId" in request.query
    return signed_url or request.headers.get("authorization", "").startswith("AWS")


def _step(request: Request) -> str | None:
    query = request.query
    if "uploadId" in query and "partNumber" in query and request.method == "PUT":
        return "part" if _is_signed(request) or len(query) == 2 else None
    if "uploadId" in query and request.method == "POST":
        return "complete" if b"<CompleteMultipartUpload" in (request.body or b"")[:300] else None
    if "delete" in query and b"<Delete" in (request.body or b"")[:300]:
        return "delete"
    if not _is_signed(request):
        return None
    if "uploads" in query:
        return "begin"
    return "abort" if "uploadId" in query and request.method == "DELETE" else "single"


def _recognise(request: Request) -> Intent | None:
    if not (step := _step(request)):
        return None
    if step == "single":
        return Intent()
    if step == "delete":
        return Intent(operation="delete", needs_body=True)
    upload = f"s3 {origin_of(request.url)}{request.path}"
    return Intent(operation="upload", part_of=upload, needs_body=step == "complete")


def _read(call: Call) -> Reading | None:
    root, step = parse_xml(call.reply.body), _step(call.request)
    if root is not None and local_name(root) == "Error":
        return one(failed("S3 error", first_text(root, "Message") or first_text(root, "Code")))
    if not call.reply.ok:
        return None
    if step in ("begin", "part", "abort"):
        return one(Evidence(Seen.UPLOAD_UNFINISHED, "the page abandoned it" if step == "abort" else ""))
    if root is not None and local_name(root) == "DeleteResult":
        outcomes = [
            failed("S3 error", first_text(entry, "Message")) if local_name(entry) == "Error" else CONFIRMED
            for entry in root
        ]
        # In quiet mode only the failures are listed.
        unlisted = (call.request.body or b"").count(b"<Object>") - len(outcomes)
        return Reading(items=outcomes + [CONFIRMED] * unlisted or [CONFIRMED])
    return one(CONFIRMED) if root is not None and local_name(root).endswith("Result") else None


DIALECT = Dialect(name="s3", recognise=_recognise, read=_read)
