"""A reply in no known protocol. Whatever its format, it is turned into a JSON value for `envelope.py`."""

import re
from collections.abc import Iterator
from typing import Any

from truefact_rules.base.evidence import Evidence, Seen, Side
from truefact_rules.base.payload import folded, json_amid, object_at, parse_json, parse_query, text_at
from truefact_rules.dialects.envelope import judge_value
from truefact_rules.dialects.interface import Call
from truefact_rules.dialects.outcomes import doubt, unreadable
from truefact_rules.dialects.redirects import judge_redirect_in
from truefact_rules.dialects.xml_body import as_json, local_name, parse_xml
from truefact_rules.web.embedded import is_script
from truefact_rules.web.http import Reply
from truefact_rules.web.resources import Asked, asked_by, has_identity

_MAX_NOISY_TEXT = 128 << 10
_MAX_LINES = 2000
_LAST_PARTS = 20
_UNDER_202 = Seen.PROTOCOL_SUCCESS, Seen.PENDING
_PHP_NOTICE = re.compile(
    r"(?:<br ?/?>\s{0,4})?(?:<b>|PHP )?(?:Notice|Warning|Deprecated)(?:</b>)?: [^\n]{0,600}?"
    r" on line (?:<b>)?\d+(?:</b>)?(?:<br ?/?>)?"
)
_PHP_CRASH = re.compile(r"<b>(?:Fatal|Parse) error</b>:")
# JSONP, and what an upload through a hidden frame is answered with.
_WRAPPED = re.compile(r"(?:/\*\*/)?[\w$]{1,80}\((\{.*\})\);?|<(?:textarea|pre)>(\{.*\})</\w+>", re.DOTALL)
_FORM = re.compile(r"\w+=[^\s&=]+(?:&\w+=[^\s&=]*)*")
# The AI SDK puts a code before each line, and 3 is an error.
_LINES_OF_JSON = re.compile(r'[0-9a-k]:["\[{]|[\[{].*[\]}][\r\n\x1e]+[\[{]')
_AI_SDK_ERROR = re.compile(r'^3:(".*)', re.MULTILINE)
_OPENS_JSON = re.compile(r"[\[{]")
_BINARY = re.compile(r"[\x00-\x08\x0e-\x1a\ufffd]")
_TAG = re.compile(r"<[a-zA-Z!]")


def judge_plain(call: Call) -> Evidence | None:
    """None when the body has nothing to add to the status."""
    landing, status = call.landing, call.reply.status
    if not (landing.ok and landing.body) or "attachment" in landing.headers.get("content-disposition", ""):
        return None
    asked = asked_by(call.request)
    found = _judge_text(landing, asked) if landing.json is None else judge_value(landing.json, asked)
    found = found or judge_redirect_in(landing.json or landing.text, call.request)
    if found is None or status == 200:
        return found
    # Any other status has said something itself, so the body need not. A 202's "ok" means only queued.
    if found.seen in (Seen.REPLY_UNCLEAR, Seen.REPLY_UNREADABLE) or (
        status == 202 and found.seen in _UNDER_202
    ):
        return None
    is_made = status == 201 and has_identity(folded(object_at(landing.json))) and found.side is Side.FAILURE
    return doubt(found.detail, found.message) if is_made or found.seen is Seen.REPLY_SAYS_FAILED else found


def _judge_text(reply: Reply, asked: Asked) -> Evidence | None:
    text, is_html = reply.text.strip(), "html" in reply.media_type
    if reply.media_type == "text/event-stream" or _LINES_OF_JSON.match(text):
        return _judge_stream(text, asked)
    if _PHP_CRASH.search(text):  # Its status had gone out already.
        return doubt("PHP crashed while answering")
    if len(text) <= _MAX_NOISY_TEXT:
        if text and " on line " in text and not (text := _PHP_NOTICE.sub("", text).strip()):
            return doubt("it holds only PHP's notices")
        if (value := _value_in(text, reply)) is not None:
            return judge_value(value, asked)
    if is_script(reply) or (is_html and _TAG.search(text)):
        return None  # outcome/html.py reads these.
    if _BINARY.search(text, 0, 2000) and not is_html:
        return unreadable("it is in a binary format")
    if text.startswith("<"):
        return _judge_markup(reply, asked)
    return unreadable("it is not valid JSON") if text.startswith(("{", "[")) else judge_value(text, asked)


def _value_in(text: str, reply: Reply) -> Any:
    """JSON with a wrapper or a forgotten debug print around it, or a form's fields."""
    if wrapped := _WRAPPED.fullmatch(text):
        return parse_json(wrapped[1] or wrapped[2])
    if _FORM.fullmatch(text):
        return dict(parse_query(text))
    return None if is_script(reply) else json_amid(text)


def _judge_markup(reply: Reply, asked: Asked) -> Evidence | None:
    if re.match(r"\s*<(?:!doctype html|html)", reply.text, re.IGNORECASE):
        return Evidence(Seen.FOREIGN_REPLY, "it is a whole page that is not labelled as one")
    if (root := parse_xml(reply.body)) is None:
        return unreadable("its markup is not well formed") if "xml" in reply.media_type else None
    value = as_json(root)
    found = judge_value(value, asked)
    if found is None or found.seen is Seen.REPLY_UNCLEAR:  # The root's name may tell, as <error> does.
        found = judge_value({local_name(root): value}, asked)
    # An XML request is not taken apart, so nothing shows whether the reply only repeats it.
    is_unsure = found and found.side is Side.FAILURE and not asked.sent
    return doubt(found.detail, found.message) if found and is_unsure else found


def messages_in(text: str) -> Iterator[tuple[str, Any]]:
    """Each JSON value with its event's name, from a body, a frame or a stream in any line-based framing."""
    if (whole := parse_json(text)) is not None:
        yield "", whole
        return
    name = ""
    for line in re.split(r"[\r\n\x1e]+", text)[-_MAX_LINES:]:  # An outcome comes last.
        if line.startswith("event:"):
            name = line[6:].strip()
        elif (start := _OPENS_JSON.search(line, 0, 60)) and (value := parse_json(line[start.start() :])):
            yield name, value
        elif line.startswith("data:"):
            yield name, {}


def _judge_stream(text: str, asked: Asked) -> Evidence | None:
    """Earlier parts may have been acted on, so an error only casts doubt. A hint counts in the last alone."""
    if error := _AI_SDK_ERROR.search(text):
        return doubt("its stream holds an error", parse_json(error[1]))
    parts = list(messages_in(text))[-_LAST_PARTS:]
    for at, (name, part) in enumerate(reversed(parts)):
        found = judge_value(part, asked) if part else None
        counts = (Seen.PROTOCOL_ERROR,) if at else (Seen.PROTOCOL_ERROR, Seen.REPLY_HINTS_FAILURE)
        if "error" in (name, text_at(part, "type")) or (found and found.seen in counts):
            return doubt("its stream holds an error", text_at(part, "errorText") or part)
    return None
