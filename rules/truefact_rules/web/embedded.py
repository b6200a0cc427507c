"""HTML inside a script, and either inside a JSON reply, as remote forms and server-drawn dialogs send it."""

import re

from truefact_rules.base.payload import MAX_ITEMS, folded
from truefact_rules.web.flags import approves
from truefact_rules.web.http import Reply
from truefact_rules.web.resources import has_identity

_SCRIPT_TYPES = ("text/javascript", "application/javascript", "application/x-javascript")
_STRING = re.compile(r"""(["'`])((?:(?!\1)[^\\]|\\.)*+)(?:\1|\\?\Z)""", re.DOTALL)
_STARTS_AS_SCRIPT = re.compile(r"\s{0,20}(?:if ?\(|[\w$.]{1,80}\(|[\w$]{1,40}\.[\w$.]{1,80} ?=)")
_ESCAPE = re.compile(r"\\(?:u([0-9a-fA-F]{4})|x([0-9a-fA-F]{2})|(.))", re.DOTALL)


def is_script(reply: Reply) -> bool:
    return reply.media_type in _SCRIPT_TYPES


def markup_in_script(script: str) -> str:
    strings = (unescaped(found[2]) for found in _STRING.finditer(script))
    return "".join(text for text in strings if text.lstrip().startswith("<"))


def unescaped(literal: str) -> str:
    return _ESCAPE.sub(_unescaped, literal).encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def code_in_json(value: object) -> tuple[str, str]:
    """Its markup and its script."""
    strings = _strings(value, depth=2)
    markup = "".join(text for text in strings if text.lstrip().startswith("<"))
    return markup, "\n".join(text for text in strings if _STARTS_AS_SCRIPT.match(text))


def _strings(value: object, depth: int) -> list[str]:
    """A saved resource's markup is data, and a reply that says it succeeded has had its say."""
    if isinstance(value, str):
        return [value]
    if isinstance(value, dict):
        named = folded(value)
        value = [] if has_identity(named) or approves(named) else list(named.values())
    if not depth or not isinstance(value, list):
        return []
    return [text for item in value[:MAX_ITEMS] for text in _strings(item, depth - 1)]


def _unescaped(escape: re.Match[str]) -> str:
    if code := escape[1] or escape[2]:
        return chr(int(code, 16))
    return " " if escape[3] in "nrt" else escape[3]
