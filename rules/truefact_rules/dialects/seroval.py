"""seroval's JSON, which writes a value as a tree of typed nodes."""

from typing import Any

from truefact_rules.base.payload import dig, list_at, object_at, whole_number

_NUMBER, _STRING, _CONSTANT, _ARRAY, _OBJECT, _BARE_OBJECT, _ERROR, _PLUGIN = 0, 1, 2, 9, 10, 11, 13, 25
_PROMISE_FAILURE, _STREAM_THROW = 24, 33
_BOOLEANS: dict[int | None, bool] = {2: True, 3: False}
_MAX_DEPTH = 8
_MAX_BRANCHES = 200


def is_late_failure(node: object) -> bool:
    """A promise or stream inside an earlier value has thrown."""
    return dig(node, "t") in (_PROMISE_FAILURE, _STREAM_THROW)


def decode(node: object, depth: int = _MAX_DEPTH) -> Any:
    """The value, as far as the limits reach. A type that JSON lacks, such as a date, keeps only its type."""
    kind = whole_number(dig(node, "t"))
    if kind is None or not depth:
        return None
    if kind in (_NUMBER, _STRING):
        return dig(node, "s")
    if kind == _CONSTANT:
        return _BOOLEANS.get(whole_number(dig(node, "s")))
    if kind == _ARRAY:
        return [decode(item, depth - 1) for item in list_at(node, "a")[:_MAX_BRANCHES]]
    if kind in (_OBJECT, _BARE_OBJECT):
        pairs = zip(list_at(node, "p", "k")[:_MAX_BRANCHES], list_at(node, "p", "v"), strict=False)
        return {key: decode(item, depth - 1) for key, item in pairs if isinstance(key, str)}
    if kind == _ERROR:
        return {"message": dig(node, "m")}
    if kind == _PLUGIN:
        return {key: decode(item, depth - 1) for key, item in object_at(node, "s").items()} or {"type": kind}
    return {"type": kind}
