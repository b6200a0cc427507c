"""Filling `{{args.a.b}}` and `{{result.x}}`. The values come from a model, so they only ever become text."""

import re
from collections.abc import Callable, Mapping
from typing import Any
from urllib.parse import quote

from truefact_rules.base.patterns import user_pattern
from truefact_rules.base.values import ABSENT, as_text, at_path
from truefact_rules.checks.contracts.model import Unverifiable

# `tool`, `args`, `result` and `before`, as data.
Scope = Mapping[str, Any]

# In a path, URL or command a misspelt root is a missing path. Go's {{.Name}} and {{end}} are not ours.
TEMPLATE = re.compile(r"\{\{\s*((?!(?:end|else)\s*\}\})[^\W\d][\w.-]*)\s*\}\}")
# Expected text may well be a Jinja or Handlebars file, so there only our own roots count.
_ROOTED = re.compile(r"\{\{\s*((?:args|result|before|tool)(?:\.[\w-]+)*)\s*\}\}")
_FIXED_HOST = re.compile(r"https?://[^/?#{}\\]+(?:[/?#]|$)", re.IGNORECASE)
_URL_PUNCTUATION = "%/:?#[]@!$&'()*+,;="


def text_at(scope: Scope, path: str) -> str:
    value = _value_at(scope, path)
    if value is None:
        raise Unverifiable(f"{{{{{path}}}}} is null")
    return as_text(int(value) if isinstance(value, float) and value.is_integer() else value)


def fill_path(template: str, scope: Scope) -> str:
    def text(found: re.Match[str]) -> str:
        if not (value := text_at(scope, found[1])):  # What is left would name the folder, which exists.
            raise Unverifiable(f"{found[0]} is empty")
        return value

    return TEMPLATE.sub(text, template)


def fill_text(template: str, scope: Scope, escape: Callable[[str], str] = str) -> str:
    return _ROOTED.sub(lambda found: escape(text_at(scope, found[1])), template)


def fill_value(value: Any, scope: Scope) -> Any:
    """For `equals`, at any depth. A string that is one template takes the value with its type."""
    if isinstance(value, dict):
        return {key: fill_value(item, scope) for key, item in value.items()}
    if isinstance(value, list):
        return [fill_value(item, scope) for item in value]
    if not isinstance(value, str):
        return value
    whole = _ROOTED.fullmatch(value)
    return _value_at(scope, whole[1]) if whole else fill_text(value, scope)


def fill_url(template: str, scope: Scope) -> str:
    """Each value stays within its own path segment or query parameter."""
    if not _FIXED_HOST.match(template):
        raise Unverifiable("a template may not choose a URL's host; write the host and a slash before it")
    url = ""
    for index, part in enumerate(TEMPLATE.split(template)):
        if index % 2 == 0:
            url += quote(part, safe=_URL_PUNCTUATION)
            continue
        value = text_at(scope, part)
        in_path = "?" not in url and "#" not in url
        # Some servers decode %2F before they resolve dots, so encoding alone is not enough.
        if in_path and (not value.strip("/") or {".", ".."} & set(re.split(r"[/\\;]", value))):
            raise Unverifiable(
                f"{{{{{part}}}}} is empty or has a dot segment, and would change the URL's path"
            )
        url += quote(value, safe="", errors="replace")
    return url


def stdout_pattern(template: str, scope: Scope | None) -> re.Pattern[str]:
    """With no scope, only to see that it compiles. JavaScript's named groups are accepted."""
    pattern = re.sub(r"(?<!\\)\(\?<(?=[A-Za-z_])", "(?P<", template)
    if scope is None:
        pattern = _ROOTED.sub("x", pattern)
    else:
        pattern = fill_text(pattern, scope, lambda text: f"(?:{re.escape(text)})")
    try:
        return user_pattern(re.compile, pattern)
    except ValueError:
        raise Unverifiable("stdoutMatches is no regular expression once it is filled in") from None


def _value_at(scope: Scope, path: str) -> Any:
    value = at_path(dict(scope), path)
    if value is ABSENT:
        raise Unverifiable(f"{{{{{path}}}}} is missing from the call")
    return value
