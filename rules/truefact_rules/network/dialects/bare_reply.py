"""Replies that are neither JSON objects nor pages: an XML error, or a word such as `false` or `ERROR`."""

import re

from truefact_rules.network.dialects.interface import Call, Dialect, Reading
from truefact_rules.network.dialects.outcomes import failed, one, unclear, unreadable
from truefact_rules.network.dialects.xml_body import first_text, parse_xml
from truefact_rules.network.http import Reply, Request
from truefact_rules.verdict import Judgement

_MAX_WORD_BYTES = 200
_FAILURE_WORD = re.compile(
    rb'\s*"?(false|error|err|fail|failed|failure|invalid|denied|unauthori[sz]ed|forbidden)(?:[\s:.!"]|$)',
    re.I,
)
_FAILURE_IN_JSON = re.compile(rb'"(?:ok|success)" ?: ?false|"error" ?: ?(?:"[^"]|\{")|"status" ?: ?"error"')
_XML_FAILURE = re.compile(rb"\s*+(?:<\?xml[^>]*+>\s*+)?(?:(<methodResponse>\s*+<fault>)|<[Ee]rror[\s>])")


def _judge(request: Request, reply: Reply) -> Judgement | None:
    body = reply.body or b""
    if len(body) <= _MAX_WORD_BYTES and (word := _FAILURE_WORD.match(body)):
        is_echo = word[1].lower() in (request.body or b"").lower() and word[1] != b"false"
        return None if is_echo else unclear("the reply is a bare word that may mean failure", reply.text)
    if "json" in reply.media_type and reply.json is None and _FAILURE_IN_JSON.search(body):
        return unreadable("it is not valid JSON, and part of it speaks of failure")
    if (opening := _XML_FAILURE.match(body)) and (root := parse_xml(body)) is not None:
        if opening[1]:
            return failed("XML-RPC fault", first_text(root, "string"))
        return unclear(
            "the reply is an XML element named error", first_text(root, "message", "Message", "error")
        )
    return None


def _read(call: Call) -> Reading | None:
    return one(_judge(call.request, call.reply))


DIALECT = Dialect(name="bare-reply", read=_read)
