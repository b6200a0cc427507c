"""HTML inside a script or a JSON reply, as Rails' remote forms and server-drawn dialogs send it."""

import re

from truefact_rules.network.dialects.marks import approves
from truefact_rules.network.dialects.resources import has_identity
from truefact_rules.network.http import Reply
from truefact_rules.network.payload import MAX_ITEMS, folded

_SCRIPT_TYPES = ("text/javascript", "application/javascript", "application/x-javascript")
_STRING = re.compile(r"""(["'`])((?:(?!\1)[^\\]|\\.)*+)(?:\1|\\?\Z)""", re.DOTALL)
_ESCAPE = re.compile(r"\\(?:u([0-9a-fA-F]{4})|x([0-9a-fA-F]{2})|(.))", re.DOTALL)


def is_script(reply: Reply) -> bool:
    return reply.media_type in _SCRIPT_TYPES


def markup_in_script(script: str) -> str:
    strings = (_ESCAPE.sub(_unescaped, found[2]) for found in _STRING.finditer(script))
    markup = "".join(text for text in strings if text.lstrip().startswith("<"))
    return markup.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def markup_in_json(value: object, depth: int = 2) -> str:
    """A saved resource's markup is data, and a reply that says it succeeded has had its say."""
    if isinstance(value, str):
        return value if value.lstrip().startswith("<") else ""
    if isinstance(value, dict):
        named = folded(value)
        value = [] if has_identity(named) or approves(named) else list(named.values())
    if not depth or not isinstance(value, list):
        return ""
    return "".join(markup_in_json(item, depth - 1) for item in value[:MAX_ITEMS])


def _unescaped(escape: re.Match[str]) -> str:
    if code := escape[1] or escape[2]:
        return chr(int(code, 16))
    return " " if escape[3] in "nrt" else escape[3]
