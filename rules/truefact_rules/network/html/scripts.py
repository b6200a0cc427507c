"""Replies that are a script which puts HTML into the page, as Rails' remote forms and their like send."""

import re

from truefact_rules.network.http import Reply

_SCRIPT_TYPES = ("text/javascript", "application/javascript", "application/x-javascript")
_STRING = re.compile(r"""(["'`])((?:(?!\1)[^\\]|\\.)*+)(?:\1|\\?\Z)""", re.DOTALL)
_ESCAPE = re.compile(r"\\(?:u([0-9a-fA-F]{4})|x([0-9a-fA-F]{2})|(.))", re.DOTALL)


def is_script(reply: Reply) -> bool:
    return reply.media_type in _SCRIPT_TYPES


def markup_in_script(script: str) -> str:
    strings = (_ESCAPE.sub(_unescaped, found[2]) for found in _STRING.finditer(script))
    markup = "".join(text for text in strings if text.lstrip().startswith("<"))
    return markup.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _unescaped(escape: re.Match[str]) -> str:
    if code := escape[1] or escape[2]:
        return chr(int(code, 16))
    return " " if escape[3] in "nrt" else escape[3]
