"""A record's JSON as its type. A sound hash says nothing of shape, so any value may be odd."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from typing import Any, get_args, get_origin

import msgspec
from msgspec.structs import fields, force_setattr

from truefact.log.line import OverLimit, check_line
from truefact.log.records import Json, KnownRecord, LogPart, LogRecord
from truefact_rules.base.verdict import Verdict

KINDS = {shape.__struct_config__.tag: shape for shape in get_args(KnownRecord)}
_UNFIT: Any = object()
_BLANKS: tuple[Any, ...] = (None, "", False, 0, [], {})
_fields = cache(fields)


def typed_record(json: Json) -> LogRecord:
    """A value of the wrong shape is read as if it were not there. The record's `json` keeps it."""
    kind = json.get("kind")
    shape = KINDS.get(kind, LogRecord) if type(kind) is str else LogRecord
    record: LogRecord = _fitted(json, shape)
    force_setattr(record, "as_stored", json)
    return record


def sound_record(line: bytes) -> LogRecord | None:
    """None unless the line is a record that matches its hash."""
    try:
        json, problem = check_line(line)
    except OverLimit:
        return None
    return typed_record(json) if json and not problem else None


def vouched_record(line: bytes) -> LogRecord:
    """The same, and faster, for a line that is known to be sound."""
    try:
        record = _decoder().decode(line)
    except (msgspec.DecodeError, UnicodeDecodeError):
        return typed_record(check_line(line)[0] or {})
    force_setattr(record, "as_stored", line)
    return record


@cache
def _decoder() -> msgspec.json.Decoder[LogRecord]:
    return msgspec.json.Decoder(KnownRecord)


def _fitted(value: Any, shape: Any) -> Any:
    """As much of the value as fits."""
    with suppress(msgspec.ValidationError, UnicodeEncodeError):
        return msgspec.convert(value, shape)
    for option in (shape, *get_args(shape)):
        if option is Verdict and isinstance(value, str):
            return Verdict.INCONCLUSIVE
        if get_origin(option) is list and isinstance(value, list):
            return [fit for item in value if (fit := _fitted(item, get_args(option)[0])) is not _UNFIT]
        is_part = isinstance(option, type) and issubclass(option, LogPart) and get_origin(shape) is not list
        if is_part and isinstance(value, dict):
            return option(**{name: fit for name, fit in _members(value, option) if fit is not _UNFIT})
    return _UNFIT


def _members(json: Json, shape: type[LogPart]) -> Iterator[tuple[str, Any]]:
    """A blank stands in for one that must be there."""
    for each in _fields(shape):
        fit = _fitted(json[each.encode_name], each.type) if each.encode_name in json else _UNFIT
        yield each.name, _blank(each.type) if fit is _UNFIT and each.required else fit


@cache
def _blank(shape: Any) -> Any:
    return next(fit for blank in _BLANKS if (fit := _fitted(blank, shape)) is not _UNFIT)
