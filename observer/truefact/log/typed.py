"""A record's JSON as its type. A sound hash says nothing of shape, so any value may be odd."""

from functools import cache
from typing import Any, get_args

import msgspec
from msgspec.structs import force_setattr

from truefact.log.line import OverLimit, check_line
from truefact.log.records import Json, KnownRecord, LogRecord
from truefact_rules.base.verdict import Verdict

KINDS = {shape.__struct_config__.tag: shape for shape in get_args(KnownRecord)}
_UNFIT: Any = object()
_BLANKS: tuple[Any, ...] = (None, "", False, 0, [], {})


def typed_record(json: Json) -> LogRecord:
    """A value of the wrong shape is read as if it were not there. The record's `json` keeps it."""
    kind = json.get("kind")
    shape = KINDS.get(kind, LogRecord) if type(kind) is str else LogRecord
    record: LogRecord
    try:
        record = msgspec.convert(json, shape)
    except (msgspec.ValidationError, UnicodeEncodeError):
        record = _fitted(json, _description(shape))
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
def _description(shape: type) -> Any:
    return msgspec.inspect.type_info(shape)


def _fitted(value: Any, shape: Any) -> Any:
    """As much of the value as fits."""
    types = msgspec.inspect
    match shape, value:
        case types.StructType(), dict():
            fields = {}
            for each in shape.fields:
                fitted = _fitted(value.get(each.encode_name, _UNFIT), each.type)
                if fitted is not _UNFIT or each.required:
                    fields[each.name] = _blank(each.type) if fitted is _UNFIT else fitted
            return shape.cls(**fields)
        case types.UnionType(), _:
            choices = (_fitted(value, each) for each in shape.types)
            return next((fitted for fitted in choices if fitted is not _UNFIT), _UNFIT)
        case types.ListType(), list():
            return [fitted for item in value if (fitted := _fitted(item, shape.item_type)) is not _UNFIT]
        case types.DictType(), dict():
            return {key: item for key, item in value.items() if _fitted(item, shape.value_type) is not _UNFIT}
        case types.EnumType(), str():
            return next((verdict for verdict in Verdict if verdict == value), Verdict.INCONCLUSIVE)
        case types.IntType(), int() if type(value) is int and (shape.ge is None or value >= shape.ge):
            return value
        case types.FloatType(), int() | float() if type(value) is not bool:
            return value
        case (types.StrType(), str()) | (types.BoolType(), bool()) | (types.NoneType(), None):
            return value
    return value if isinstance(shape, types.AnyType) else _UNFIT


def _blank(shape: Any) -> Any:
    return next(fitted for value in _BLANKS if (fitted := _fitted(value, shape)) is not _UNFIT)
