"""Spelling a stored request as the parts of a rule, for `learn` and `explain`."""

import re

from truefact_rules.base.blanks import filled_in
from truefact_rules.base.ids import fold_ids
from truefact_rules.base.payload import parse_query
from truefact_rules.base.urls import path_of, query_of

_ROUTING_KEY = re.compile(r"_?(?:action|act|do|op|cmd|task|wc-ajax)")
_ROUTING_VALUE = re.compile(r"[A-Za-z][A-Za-z_.-]{1,60}")
_LONGEST = 500


def url_pattern(url: str) -> str:
    """Its path with any ids as wildcards, and of its query only what picks the handler."""
    path = text_pattern(fold_ids(path_of(url), "*"))
    routes = (pair for pair in parse_query(query_of(url)) if _ROUTING_KEY.fullmatch(pair[0]))
    query = next((f"?*{key}={value}*" for key, value in routes if _ROUTING_VALUE.fullmatch(value)), "")
    return ("" if path.startswith(("/", "*")) else "*") + path + query


def text_pattern(text: str) -> str:
    """With a wildcard for all that a log left out, or that a rule cannot hold."""
    pattern = filled_in(text[:_LONGEST], "*") + "*" * (len(text) > _LONGEST)
    return re.sub(r"[*\ud800-\udfff]+", "*", pattern).strip()


def quoted(text: str) -> str:
    """As a TOML string. Nothing in it can end the string, or act on a terminal."""
    escaped = (
        f"\\{each}" if each in '"\\' else each if each.isprintable() else f"\\U{ord(each):08X}"
        for each in text
    )
    return f'"{"".join(escaped)}"'
