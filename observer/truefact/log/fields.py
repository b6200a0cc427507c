"""Taking values from a record that was read. A sound hash says nothing of shape, so any value may be odd."""

from typing import Any

from truefact.log.records import Record


def mapping_at(value: Any, *path: str) -> Record:
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, dict) else {}


def list_at(record: Record, key: str) -> list[Any]:
    value = record.get(key)
    return value if isinstance(value, list) else []


def mappings_at(record: Record, key: str) -> list[Record]:
    return [item for item in list_at(record, key) if isinstance(item, dict)]


def text_at(record: Record, key: str) -> str:
    value = record.get(key)
    return value if isinstance(value, str) else ""


def verdict_of(record: Record) -> str:
    """A verdict that this release does not know counts as inconclusive."""
    verdict = record.get("verdict")
    return str(verdict) if verdict in ("landed", "did-not-land") else "inconclusive"


def requests_of(record: Record) -> list[Record]:
    """Each transaction of a step, shaped as `evidence.network`, with its own `verdict`."""
    evidence = mapping_at(record, "evidence")
    network = mapping_at(evidence, "network")
    requests = mappings_at(evidence, "transactions") or ([network] if network else [])
    return [{"verdict": record.get("verdict"), **request} for request in requests]
