"""HTML, messages and addresses inside a script or JSON reply, as remote forms and dialogs send them."""

import re

from truefact_rules.base.payload import MAX_ITEMS, folded
from truefact_rules.web.http import Reply
from truefact_rules.web.resources import has_identity

_SCRIPT_TYPES = ("text/javascript", "application/javascript", "application/x-javascript")
_STRING = re.compile(r"""(["'`])((?:(?!\1)[^\\]|\\.)*+)(?:\1|\\?\Z)""", re.DOTALL)
_ESCAPE = re.compile(r"\\(?:u([0-9a-fA-F]{4})|x([0-9a-fA-F]{2})|(.))", re.DOTALL)
_GOES_TO = re.compile(
    r"""\b(?:location(?:(?:\.href)? ?= ?|\.(?:replace|assign)\()|visit\()["']([^"']{1,2000})["']"""
)


def is_script(reply: Reply) -> bool:
    return reply.media_type in _SCRIPT_TYPES


def strings_in(script: str) -> list[str]:
    return [unescaped(found[2]) for found in _STRING.finditer(script)]


def destination_in(script: str) -> str | None:
    found = _GOES_TO.search(script)
    return unescaped(found[1]) if found else None


def markup_in(reply: Reply) -> str:
    texts = strings_in(reply.text) if is_script(reply) else _texts(reply.json, depth=2)
    return "".join(text for text in texts if text.lstrip().startswith("<"))


def unescaped(literal: str) -> str:
    return _ESCAPE.sub(_unescaped, literal).encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _texts(value: object, depth: int) -> list[str]:
    """A saved thing's markup is data."""
    if isinstance(value, str):
        return [value]
    if isinstance(value, dict):
        value = [] if has_identity(folded(value)) else list(value.values())
    if not depth or not isinstance(value, list):
        return []
    return [text for item in value[:MAX_ITEMS] for text in _texts(item, depth - 1)]


def _unescaped(escape: re.Match[str]) -> str:
    if code := escape[1] or escape[2]:
        return chr(int(code, 16))
    return " " if escape[3] in "nrt" else escape[3]
