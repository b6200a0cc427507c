"""The TypeScript TrueFact's records, given the fields that ours have."""

from typing import Any

from truefact.log.records import Json

CAVEAT = "the TypeScript tool's records have no seal, so a cut tail would not show"
_PAGE_FIELDS = ("treeAdded", "treeRemoved", "formsBefore", "formsAfter")


def in_our_shape(record: Json) -> Json:
    """Whatever the record already has is kept."""
    evidence = _at(record, dict, "evidence")
    outcome = _at(evidence, dict, "postcondition") or _at(evidence, dict, "grounding")
    reason = _at(outcome, str, "reason")
    if record.get("kind") == "observer":
        why = _at(record, str, "action") or "the observer was not watching"
        return {"reason": reason or "observer", "why": why, **record, "kind": "gap"}
    page = {key: outcome[key] for key in _PAGE_FIELDS if key in outcome}
    for ours, theirs in (("urlBefore", "before"), ("urlAfter", "after")):
        if url := _at(evidence, str, theirs, "href"):
            page[ours] = url
    added: Json = {"page": page} if page else {}
    if errors := [each for each in _at(outcome, list, "network", "errors") if isinstance(each, dict)]:
        added["network"] = errors[0]
        added["transactions"] = [{**error, "verdict": "did-not-land"} for error in errors]
    return {"reason": reason, "why": reason.replace("-", " "), **record, "evidence": {**added, **evidence}}


def _at(value: Any, shape: type, *path: str) -> Any:
    """An empty one if what is there has another shape."""
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, shape) else shape()
