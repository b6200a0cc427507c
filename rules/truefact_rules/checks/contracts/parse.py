"""Reading a contract in the JSON format of the truecall package."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

from truefact_rules.base.values import as_data
from truefact_rules.checks.contracts.model import (
    DEFAULT_TIMEOUT_MS,
    Check,
    Contract,
    FileExists,
    Http,
    Predicate,
    Result,
    Schema,
    Shell,
    Unverifiable,
)
from truefact_rules.checks.contracts.templates import stdout_pattern

MAX_TIMEOUT_MS = 86_400_000
SHAPES = ("string", "number", "boolean", "object", "array", "present")

_Kind = tuple[Callable[[Any], bool], str]


def _is_json(value: Any) -> bool:
    try:
        as_data(value)
    except ValueError:
        return False
    return True


def _is_shape(value: Any) -> bool:
    return isinstance(value, Mapping) and all(isinstance(k, str) and v in SHAPES for k, v in value.items())


def _is_pattern(value: Any) -> bool:
    try:
        return isinstance(value, str) and stdout_pattern(value, None) is not None
    except Unverifiable:
        return False


_TEXT: _Kind = (lambda value: isinstance(value, str), "text")
_NAME: _Kind = (lambda value: isinstance(value, str) and bool(value.strip()), "text that is not empty")
_JSON: _Kind = (_is_json, "a JSON value")

# For each check: its class, its one required field, and what each field must be.
_CHECKS: dict[str, tuple[Callable[..., Check], str, dict[str, _Kind]]] = {
    "file_exists": (
        FileExists,
        "path",
        {
            "path": _NAME,
            "minSize": (lambda value: type(value) in (int, float) and value >= 0, "a number of bytes"),
            "contains": _TEXT,
        },
    ),
    "http": (
        Http,
        "url",
        {
            "url": (
                lambda value: (
                    isinstance(value, str) and value.lower().startswith(("http://", "https://", "{{"))
                ),
                "an http:// or https:// URL",
            ),
            "method": (lambda value: value in ("GET", "get"), "GET, since a check must change nothing"),
            "status": (lambda value: type(value) is int and 100 <= value <= 599, "an HTTP status code"),
            "jsonPath": _TEXT,
            "equals": _JSON,
        },
    ),
    "shell": (
        Shell,
        "cmd",
        {
            "cmd": _NAME,
            "exitCode": (lambda value: type(value) is int, "a whole number"),
            "stdoutMatches": (_is_pattern, "a valid regular expression, as text"),
        },
    ),
    "result": (
        Result,
        "path",
        {"path": _TEXT, "exists": (lambda value: type(value) is bool, "true or false"), "equals": _JSON},
    ),
    "schema": (
        Schema,
        "shape",
        {"path": _TEXT, "shape": (_is_shape, f"an object that gives each field one of: {', '.join(SHAPES)}")},
    ),
}
_CONTRACT: dict[str, _Kind] = {
    "tool": _NAME,
    "description": _TEXT,
    "timeoutMs": (
        lambda value: type(value) in (int, float) and 0 < value <= MAX_TIMEOUT_MS,
        f"a positive number, at most {MAX_TIMEOUT_MS:,}",
    ),
    "waitMs": (
        lambda value: type(value) in (int, float) and 0 <= value <= MAX_TIMEOUT_MS,
        f"a number from 0 to {MAX_TIMEOUT_MS:,}",
    ),
}
_NOTES = ("check", "description", "describe", "comment", "name", "id")


def contract_errors(source: object) -> list[str]:
    if not isinstance(source, Mapping):
        return ["a contract must be an object with `tool` and `post`"]
    errors = [*_field_errors(source, "", "tool", _CONTRACT)]
    for key in source:  # Other keys are the author's own, unless they look like a slip.
        if key not in (*_CONTRACT, "post") and (meant := _nearest(key, [*_CONTRACT, "post"])):
            errors.append(f"{key} is not a field; did you mean {meant}?")
    post = source.get("post")
    if post is None:
        errors.append("post is required")
    elif not isinstance(post, list | tuple):
        errors += check_errors(post, "post")
    elif not post:
        errors.append("post must not be an empty list")
    else:
        errors += (error for at, check in enumerate(post) for error in check_errors(check, f"post[{at}]"))
    return errors


def check_errors(check: object, place: str) -> Iterator[str]:
    if not isinstance(check, Mapping):
        yield f"{place} must be an object"
    elif "verify" in check:
        if not callable(check["verify"]):
            yield f"{place}.verify must be a function"
        yield from _field_errors(check, f"{place}.", "describe", {"describe": _NAME})
    elif not isinstance(kind := check.get("check"), str) or kind not in _CHECKS:
        given = f"{kind!r} is unknown; it " if kind else ""
        yield f"{place}.check {given}must be one of {', '.join(_CHECKS)}; or give a verify function"
    else:
        _, required, fields = _CHECKS[kind]
        yield from _field_errors(check, f"{place}.", required, fields)
        for key in check:  # A misspelt field would silently weaken the check.
            if key not in fields and key not in _NOTES and not str(key).startswith(("$", "_", "//")):
                meant = _nearest(key, fields)
                advice = f"did you mean {meant}?" if meant else f"it takes {', '.join(fields)}"
                yield f"{place}.{key} is not a field of {kind}; {advice}"
        if kind == "http" and "equals" in check and check.get("jsonPath") is None:
            yield f'{place}.equals needs a jsonPath; "" is the whole body'


def parse_contract(source: Any) -> Contract:
    """Raises ValueError, naming every fault."""
    if isinstance(source, Contract):
        return source
    if errors := contract_errors(source):
        raise ValueError(f"invalid contract: {'; '.join(errors)}")
    post = source["post"]
    return Contract(
        tool=source["tool"],
        checks=tuple(map(_check, post if isinstance(post, list | tuple) else [post])),
        description=source.get("description") or "",
        timeout_ms=source.get("timeoutMs") or DEFAULT_TIMEOUT_MS,
        wait_ms=source.get("waitMs") or 0,
    )


def _check(source: Mapping[str, Any]) -> Check:
    if "verify" in source:
        return Predicate(source["verify"], source["describe"])
    build, _, fields = _CHECKS[source["check"]]
    return build(
        **{
            re.sub("[A-Z]", r"_\g<0>", key).lower(): as_data(value)
            for key, value in source.items()
            if key in fields and key != "method" and (value is not None or key == "equals")
        }
    )


def _field_errors(
    source: Mapping[Any, Any], place: str, required: str, fields: dict[str, _Kind]
) -> Iterator[str]:
    for name, (is_valid, wanted) in fields.items():
        if source.get(name) is None:
            if name == required:
                yield f"{place}{name} is required"
        elif not is_valid(source[name]):
            yield f"{place}{name} must be {wanted}"


def _nearest(key: object, known: Iterable[str]) -> str | None:
    from difflib import get_close_matches

    names = {name.lower(): name for name in known}
    close = get_close_matches(str(key).lower(), names, n=1, cutoff=0.8)
    return names[close[0]] if close else None
