"""Batches of HTTP requests: OData's $batch, as JSON or multipart, and those modelled on it."""

import re

from truefact_rules.base.evidence import Evidence
from truefact_rules.base.payload import dig, list_at, multipart_parts, parse_json, text_at, whole_number
from truefact_rules.base.verdict import Exclusion
from truefact_rules.dialects.envelope import judge_value
from truefact_rules.dialects.interface import Call, Dialect, Intent, Reading
from truefact_rules.dialects.outcomes import CONFIRMED, by_inner_status, doubt
from truefact_rules.web.http import Message, Request
from truefact_rules.web.resources import Asked

_BATCH = re.compile(r"(?:/\$batch|/%24batch|/batch/v1)/?$")
_WRITE_LINE = re.compile(rb"^(?:POST|PUT|PATCH|MERGE|DELETE) \S", re.MULTILINE)
_STATUS_LINE = re.compile(rb"^HTTP/1\.[01] ([0-9]{3})", re.MULTILINE)
_UNANSWERED = doubt("a request in the batch got no response")


def _parts(message: Message) -> list[bytes]:
    return multipart_parts(message.body, message.headers.get("content-type", ""))


def _only_reads(sent: object) -> bool:
    return text_at(sent, "method").upper() == "GET" or text_at(sent, "url").endswith("/$query")


def _writes(request: Request) -> list[tuple[int, object]] | None:
    """The position and content of each write or changeset. None if the batch cannot be read."""
    if inner := list_at(request.json, "requests"):
        return [(at, sent) for at, sent in enumerate(inner) if not _only_reads(sent)]
    if parts := _parts(request):
        return [(at, part) for at, part in enumerate(parts) if _WRITE_LINE.search(part)]
    return None


def _recognise(request: Request) -> Intent | None:
    if (
        not _BATCH.search(request.query.get("rest_route", request.path))
        or (writes := _writes(request)) is None
    ):
        return None
    return Intent(operation="$batch", excluded=None if writes else Exclusion.READ, needs_body=True)


def _judge_json(response: object, sent: object) -> Evidence:
    status, body = whole_number(dig(response, "status")), dig(response, "body")
    asked = Asked(dig(sent, "body"), method=text_at(sent, "method") or "POST")
    # An action can refuse under 200, as it can outside a batch.
    found = judge_value(body, asked) if status == 200 else None
    return found or (by_inner_status(status, body) if status else _UNANSWERED)


def _judge_part(part: bytes) -> Evidence:
    """A changeset is atomic: one error answers for all of it."""
    if not (statuses := _STATUS_LINE.findall(part)):
        return _UNANSWERED
    worst = max(map(int, statuses), key=lambda status: (status >= 400, by_inner_status(status) != CONFIRMED))
    return by_inner_status(worst, parse_json(part.strip().rpartition(b"\r\n\r\n")[2]))


def _read(call: Call) -> Reading | None:
    writes = _writes(call.request) or []
    if responses := list_at(call.reply.json, "responses"):
        by_id = {text_at(response, "id"): response for response in responses}
        answers = (
            by_id.pop(key, None) if (key := text_at(sent, "id")) else dig(responses, at)
            for at, sent in writes
        )
        items = [_judge_json(answer, sent) for answer, (_, sent) in zip(answers, writes, strict=True)]
    elif parts := _parts(call.reply):
        items = [_judge_part(dig(parts, at) or b"") for at, _ in writes]
    else:
        return None
    return Reading(items=items) if items else None


DIALECT = Dialect("odata", "batch 24batch rest_route", _recognise, _read)
