"""Replies that are neither JSON objects nor pages: XML, an event stream, a word such as `ERROR`."""

import re

from msgspec.structs import replace

from truefact_rules.base.evidence import Evidence, Seen, Side
from truefact_rules.base.payload import parse_query
from truefact_rules.dialects.envelope import judge_envelope
from truefact_rules.dialects.interface import Call, Dialect, Reading
from truefact_rules.dialects.misgivings import is_unasked_trouble, misgiving_in
from truefact_rules.dialects.outcomes import doubt, failed, one, unreadable
from truefact_rules.dialects.stray_output import json_in
from truefact_rules.dialects.streams import judge_stream, parts_of
from truefact_rules.dialects.xml_body import first_text, local_name, parse_xml
from truefact_rules.web.http import Reply, Request
from truefact_rules.web.resources import asked_by

_MAX_WORD_BYTES = 200
_FAILURE_WORD = re.compile(
    rb'\s*"?(false|error|err|fails?|failed|failure|invalid|denied|unauthori[sz]ed|forbidden)(?:[\s:.!"]|$)',
    re.I,
)
_FAILURE_IN_JSON = re.compile(rb'"(?:ok|success)" ?: ?false|"error" ?: ?(?:"[^"]|\{")|"status" ?: ?"error"')
_FIELDS = re.compile(rb"\w+=[^\s&=]+(?:&\w+=[^\s&=]*)*")
_BOOLEANS = {"true": True, "false": False}
_PHP_CRASH = re.compile(rb"<b>(?:Fatal|Parse) error</b>:")
_XML_OPENINGS = (b"<?xml", b"<methodResponse", b"<error", b"<Error")
_MAX_XML_BYTES = 64 << 10


def _judge(request: Request, reply: Reply) -> Evidence | None:
    body = reply.body or b""
    if len(body) <= _MAX_WORD_BYTES and (word := _FAILURE_WORD.match(body)):
        is_echo = word[1].lower() in (request.body or b"").lower() and word[1] != b"false"
        return None if is_echo else doubt("the reply is a bare word that may mean failure", reply.text)
    if parts := parts_of(reply):
        return judge_stream(parts, request)
    if "json" in reply.media_type and json_in(reply) is None and _FAILURE_IN_JSON.search(body):
        return unreadable("it is not valid JSON, and part of it speaks of failure")
    if _PHP_CRASH.search(body):  # Its status had gone out already.
        return doubt("PHP crashed while answering")
    if len(body) <= _MAX_WORD_BYTES and _FIELDS.fullmatch(body.strip()):
        return _judge_fields(dict(parse_query(reply.text.strip())), request)
    is_xml = reply.media_type.endswith("/xml") or body.lstrip().startswith(_XML_OPENINGS)
    return _judge_xml(request, body) if is_xml and len(body) <= _MAX_XML_BYTES else None


def _judge_xml(request: Request, body: bytes) -> Evidence | None:
    """The root's attributes and children stand for an envelope's fields."""
    if (root := parse_xml(body)) is None:
        return None
    name = local_name(root)
    if name == "methodResponse":
        is_fault = len(root) and local_name(root[0]) == "fault"
        return failed("XML-RPC fault", first_text(root, "string")) if is_fault else None
    asked = asked_by(request)
    if is_unasked_trouble(name, asked):
        message = first_text(root, "message", "Message", "error")
        return doubt("the reply is an XML element whose name speaks of failure", message)
    fields = root.attrib | {local_name(child): "".join(child.itertext()).strip() for child in root}
    if text := (root.text or "").strip():
        fields[name] = text
    return _judge_fields(fields, request)


def _judge_fields(texts: dict[str, str], request: Request) -> Evidence | None:
    fields = {key: _BOOLEANS.get(text.lower(), text) for key, text in texts.items()}
    asked = asked_by(request)
    found = judge_envelope(fields, asked.sent) or misgiving_in(fields, asked)
    if found is None or found.side is Side.SUCCESS:
        return None
    # An XML request is not taken apart, so nothing shows whether the reply only repeats it.
    return replace(found, seen=Seen.REPLY_HINTS_FAILURE) if (request.body or b"").startswith(b"<") else found


def _read(call: Call) -> Reading | None:
    return one(_judge(call.request, call.reply))


DIALECT = Dialect(name="bare-reply", read=_read)
