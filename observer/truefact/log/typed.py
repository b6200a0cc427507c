"""A record's JSON as its type. A sound hash says nothing of shape, so any value may be odd."""

from functools import cache
from typing import Any, cast, get_args

import msgspec
from msgspec import inspect as types
from msgspec.structs import force_setattr

from truefact.log.line import OverLimit, check_line
from truefact.log.records import Json, KnownRecord, LogRecord
from truefact_rules.base.verdict import Verdict

KINDS = {shape.__struct_config__.tag: shape for shape in get_args(KnownRecord)}
_UNFIT: Any = object()
_VERDICTS = {verdict.value: verdict for verdict in Verdict}
_PLAIN = {
    (types.StrType, str),
    (types.BoolType, bool),
    (types.FloatType, float),
    (types.NoneType, type(None)),
}


def typed_record(json: Json) -> LogRecord:
    """A value of the wrong shape is read as if it were not there. The record's `json` keeps it."""
    kind = json.get("kind")
    shape = KINDS.get(kind, LogRecord) if type(kind) is str else LogRecord
    record: LogRecord
    try:
        record = msgspec.convert(json, shape)
    except (msgspec.ValidationError, UnicodeEncodeError):
        record = _fitted_struct(json, shape)
    force_setattr(record, "as_stored", json)
    return record


def sound_record(line: bytes) -> LogRecord | None:
    """None unless the line is a record that matches its hash."""
    try:
        json, problem = check_line(line)
    except OverLimit:
        return None
    return typed_record(json) if json and not problem else None


def vouched_record(line: bytes) -> LogRecord | None:
    """The same, and faster, for a line that is known to be sound or blank."""
    try:
        record = _decoder().decode(line)
    except (msgspec.DecodeError, UnicodeDecodeError):
        return sound_record(line)
    force_setattr(record, "as_stored", line)
    return record


@cache
def _decoder() -> msgspec.json.Decoder[LogRecord]:
    return msgspec.json.Decoder(KnownRecord)


@cache
def _fields(shape: type) -> list[tuple[Any, Any]]:
    """Each with the value that stands in for it, if it must have one."""
    fields = cast(types.StructType, types.type_info(shape)).fields
    blanks: tuple[Any, ...] = (None, "", False, 0, [], {})
    return [
        (each, next((b for b in blanks if each.required and _fitted(b, each.type) is not _UNFIT), _UNFIT))
        for each in fields
    ]


def _fitted_struct(json: Json, shape: type) -> Any:
    values = {}
    for field, blank in _fields(shape):
        value = _fitted(json[field.encode_name], field.type) if field.encode_name in json else _UNFIT
        if value is not _UNFIT:
            values[field.name] = value
        elif blank is not _UNFIT:
            values[field.name] = _fitted(blank, field.type)
    return shape(**values)


def _fitted(value: Any, shape: Any) -> Any:
    """As much of the value as fits."""
    kind, given = type(shape), type(value)
    if kind is types.AnyType or (kind, given) in _PLAIN:
        return value
    if kind is types.UnionType:
        return next((fit for each in shape.types if (fit := _fitted(value, each)) is not _UNFIT), _UNFIT)
    if kind is types.StructType and given is dict:
        return _fitted_struct(value, shape.cls)
    if kind is types.ListType and given is list:
        return [fit for item in value if (fit := _fitted(item, shape.item_type)) is not _UNFIT]
    if kind is types.DictType and given is dict:
        return {key: item for key, item in value.items() if _fitted(item, shape.value_type) is not _UNFIT}
    if kind is types.EnumType and isinstance(value, str):
        return _VERDICTS.get(value, Verdict.INCONCLUSIVE)
    return (
        value
        if kind is types.IntType and given is int and (shape.ge is None or value >= shape.ge)
        else _UNFIT
    )
