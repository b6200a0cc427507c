"""A reply in no known protocol. Whatever its format, it is turned into a JSON value for `envelope.py`."""

import re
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
_AI_SDK_LINE = re.compile(r'([0-9a-k]):(?=["\[{])(.*)')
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
    if parts := _parts_of(reply):
        return _judge_stream(parts, asked)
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


def _parts_of(reply: Reply) -> list[Any]:
    """A stream's last few parts, where it tells its outcome. Empty if the reply is no stream."""
    if reply.media_type == "text/event-stream":
        events = reply.text.replace("\r\n", "\n").strip().rsplit("\n\n", _LAST_PARTS)[-_LAST_PARTS:]
        return [part for event in events for part in _event(event)]
    lines = reply.text.strip().rsplit("\n", _LAST_PARTS)[-_LAST_PARTS:]
    parts = [_line(line.strip("\x1e\r ")) for line in lines if line.strip()]
    is_stream = len(parts) > 1 or bool(_AI_SDK_LINE.match(lines[0]))
    return parts if is_stream and None not in parts[:-1] else []  # The last line may be cut short.


def _event(event: str) -> list[Any]:
    lines = [line.partition(":") for line in event.split("\n")]
    kind = next((value.strip() for name, _, value in lines if name == "event"), "")
    data = "\n".join(value.strip() for name, _, value in lines if name == "data")
    value = parse_json(data)
    return [{"error": value or data or True} if kind == "error" else value]


def _line(line: str) -> Any:
    if coded := _AI_SDK_LINE.match(line):
        return {"error": parse_json(coded[2])} if coded[1] == "3" else {}
    return value if isinstance(value := parse_json(line), dict | list) else None


def _judge_stream(parts: list[Any], asked: Asked) -> Evidence | None:
    """Earlier parts may have been acted on, so an error only casts doubt. Only the last part can hint."""
    objects = [part for part in parts if isinstance(part, dict)]
    for part in reversed(objects):
        found = judge_value(part, asked)
        is_hint = found and found.seen is Seen.REPLY_HINTS_FAILURE
        is_last_or_typed = part is objects[-1] or text_at(part, "type") == "error"
        if found and (found.seen is Seen.PROTOCOL_ERROR or (is_hint and is_last_or_typed)):
            return doubt("its stream holds an error", text_at(part, "errorText") or found.message)
    return None
