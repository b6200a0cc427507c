"""Replies with an interpreter's notices or a forgotten debug print around them."""

import re
from typing import Any

from truefact_rules.base.payload import json_amid, parse_json
from truefact_rules.web.http import Reply

_NOTICE = re.compile(
    r"(?:<br ?/?>\s{0,4})?(?:<b>|PHP )?(?:Notice|Warning|Deprecated|Strict Standards|(?:Fatal|Parse) error)"
    r"(?:</b>)?: [^\n]{0,600}? on line (?:<b>)?\d+(?:</b>)?(?:<br ?/?>)?"
)
# JSONP, and what an upload through a hidden frame is answered with.
_WRAPPED = re.compile(r"(?:/\*\*/)?[\w$]{1,80}\((\{.*\})\);?|<(?:textarea|pre)>(\{.*\})</\w+>", re.DOTALL)
_MAX_NOISY_BYTES = 128 << 10
_NOISY_TYPES = ("text/html", "text/plain", "application/json", "")


def without_notices(text: str) -> str:
    return _NOTICE.sub("", text) if len(text) <= _MAX_NOISY_BYTES and " on line " in text else text


def json_in(reply: Reply) -> Any:
    """The reply's JSON, whatever was printed before or after it. A stream of several values has none."""
    if reply.json is not None or not reply.body:
        return reply.json
    if len(reply.body) <= _MAX_NOISY_BYTES and (wrapped := _WRAPPED.fullmatch(reply.text.strip())):
        return parse_json(wrapped[1] or wrapped[2])
    if reply.media_type not in _NOISY_TYPES:
        return None
    text = without_notices(reply.text).strip()
    if text.startswith(("{", "[")) and ("}\n{" in text or "}\r\n{" in text):
        return None
    clean = parse_json(text)
    return json_amid(text) if clean is None and not re.match(r"data:|event:|\w{1,2}:\S", text) else clean
