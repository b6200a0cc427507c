"""Telling a saved resource from an envelope. A failure that a resource records is data, not a verdict."""

from typing import Any

from truefact_rules.network.dialects.names import vocabulary
from truefact_rules.network.payload import fold

_MAX_SENT_VALUES = 5000
_IDENTITY = vocabulary("id uuid guid pk @id objectid")
_TIMESTAMPS = vocabulary(
    "createdat updatedat insertedat modifiedat createdon updatedon datecreated createddate createtime"
    " updatetime creationtimestamp lastmodified"
)
_ENVELOPE = vocabulary(
    "ok success succeeded issuccess successful status statuscode state type result outcome code errcode errno"
    " errorcode error errors err message messages msg errmsg errormsg errormessage detail details reason"
    " description data meta timestamp time path requestid traceid jsonrpc warning warnings field typename"
)


def has_identity(named: dict[str, Any]) -> bool:
    return any(type(named.get(key)) in (str, int) and named[key] not in ("", 0) for key in _IDENTITY)


def has_timestamps(named: dict[str, Any]) -> bool:
    return any(named.get(key) for key in _TIMESTAMPS)


def own_keys(named: dict[str, Any]) -> set[str]:
    """The keys that no envelope would have."""
    return named.keys() - _ENVELOPE - _IDENTITY


def sent_values(sent: object) -> set[tuple[str, str]]:
    """Each (key, value) that the request carried, at any depth, spelt as `echoes` compares them."""
    pairs: set[tuple[str, str]] = set()
    pending: list[tuple[str, object]] = [("", sent)]
    for key, value in pending:
        room = max(_MAX_SENT_VALUES - len(pending), 0)
        if isinstance(value, dict):
            # A form spells a nested field as build[status].
            named = list(value.items())[:room] if room else []
            pending += [(fold(name.rstrip("]").rpartition("[")[2]), item) for name, item in named]
        elif isinstance(value, list):
            pending += [(key, item) for item in value[:room]]
        else:
            pairs.add((key, _spelling(value)))
    return pairs


def echoes(key: str, value: object, sent: set[tuple[str, str]]) -> bool:
    """Whether the reply only repeats what the request said."""
    if isinstance(value, dict | list):
        returned = sent_values({key: value})
        return any(text for _, text in returned) and returned <= sent
    return (key, _spelling(value)) in sent


def _spelling(value: object) -> str:
    if isinstance(value, str):
        return value[:200].lower()
    return str(value).lower() if isinstance(value, bool) or (type(value) is int and abs(value) < 1e18) else ""
