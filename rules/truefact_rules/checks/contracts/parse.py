"""Reading a contract in the JSON format of the truecall package. The model's types say what is valid."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

import msgspec

from truefact_rules.base.values import as_data
from truefact_rules.checks.contracts import model
from truefact_rules.checks.contracts.model import Check, Contract, Predicate, Unverifiable
from truefact_rules.checks.contracts.templates import stdout_pattern

_CHECKS: dict[str, type[Check]] = {
    "file_exists": model.FileExists,
    "http": model.Http,
    "shell": model.Shell,
    "result": model.Result,
    "schema": model.Schema,
}
_NOTE = re.compile(r"(?:check|description|describe|comment|name|id)$|\$|_|//")


class InvalidContract(ValueError):
    """Its one argument lists every fault."""

    def __str__(self) -> str:
        return f"invalid contract: {'; '.join(self.args[0])}"


def parse_contract(source: object) -> Contract:
    if isinstance(source, Contract):
        return source
    if not isinstance(source, Mapping):
        raise InvalidContract(["a contract must be an object with `tool` and `post`"])
    errors: list[str] = []
    values = _values(Contract, source, "", errors)
    known = [*Contract.__struct_encode_fields__]
    for key in source:  # Other keys are the author's own, unless they look like a slip.
        if key not in known and (meant := _nearest(key, known)):
            errors.append(f"{key} is not a field; did you mean {meant}?")
    post = source.get("post")
    if post is None or post in ([], ()):
        errors.append("post is required" if post is None else "post must not be an empty list")
    elif isinstance(post, list | tuple):
        values["checks"] = tuple(_check(each, f"post[{at}]", errors) for at, each in enumerate(post))
    else:
        values["checks"] = (_check(post, "post", errors),)
    if errors:
        raise InvalidContract(errors)
    return Contract(**values)


def _check(source: object, place: str, errors: list[str]) -> Check | None:
    if not isinstance(source, Mapping):
        errors.append(f"{place} must be an object")
        return None
    name = source.get("check")
    if not (kind := Predicate if "verify" in source else _CHECKS.get(str(name))):
        given = f"{name!r} is unknown; it " if name else ""
        errors.append(f"{place}.check {given}must be one of {', '.join(_CHECKS)}; or give a verify function")
        return None
    values, fields = _values(kind, source, f"{place}.", errors), kind.__struct_encode_fields__
    for key in source if kind is not Predicate else ():  # A misspelt field would silently weaken the check.
        if key not in fields and not _NOTE.match(str(key)):
            meant = _nearest(key, fields)
            advice = f"did you mean {meant}?" if meant else f"it takes {', '.join(fields)}"
            errors.append(f"{place}.{key} is not a field of {name}; {advice}")
    if kind is Predicate and not callable(values.setdefault("verify", source["verify"])):
        errors.append(f"{place}.verify must be a function")
    if kind is model.Http and "equals" in values and "json_path" not in values:
        errors.append(f'{place}.equals needs a jsonPath; "" is the whole body')
    try:
        stdout_pattern(values.get("stdout_matches", ""), None)
    except Unverifiable:
        errors.append(f"{place}.stdoutMatches must be a valid regular expression")
    return None if errors else kind(**values)


def _values(kind: type[msgspec.Struct], source: Mapping[Any, Any], place: str, errors: list[str]) -> Any:
    """The fields whose types describe themselves. Null stands for absent, except in `equals`."""
    values = {}
    for field in (each for each in msgspec.structs.fields(kind) if hasattr(each.type, "__metadata__")):
        name = field.encode_name
        if source.get(name) is not None or (name == "equals" and name in source):
            try:
                given = as_data(source[name]) if name == "equals" else source[name]
                values[field.name] = msgspec.convert(given, field.type)
            except ValueError:
                errors.append(f"{place}{name} must be {field.type.__metadata__[-1].description}")
        elif field.required:
            errors.append(f"{place}{name} is required")
    return values


def _nearest(key: object, known: Iterable[str]) -> str | None:
    from difflib import get_close_matches

    names = {name.lower(): name for name in known}
    close = get_close_matches(str(key).lower(), names, n=1, cutoff=0.8)
    return names[close[0]] if close else None
