"""The TypeScript TrueFact's records, given the fields that ours have."""

from truefact.log.fields import mapping_at, mappings_at, text_at
from truefact.log.records import Record

_PAGE_FIELDS = ("treeAdded", "treeRemoved", "formsBefore", "formsAfter")


def in_our_shape(record: Record) -> Record:
    """Whatever the record already has is kept."""
    evidence = mapping_at(record, "evidence")
    outcome = mapping_at(evidence, "postcondition") or mapping_at(evidence, "grounding")
    reason = text_at(outcome, "reason")
    if record.get("kind") == "observer":
        why = text_at(record, "action") or "the observer was not watching"
        return {"reason": reason or "observer", "why": why, **record, "kind": "gap"}
    page = {key: outcome[key] for key in _PAGE_FIELDS if key in outcome}
    for ours, theirs in (("urlBefore", "before"), ("urlAfter", "after")):
        if url := text_at(mapping_at(evidence, theirs), "href"):
            page[ours] = url
    added: Record = {"page": page} if page else {}
    if errors := mappings_at(mapping_at(outcome, "network"), "errors"):
        added["network"] = errors[0]
        added["transactions"] = [{**error, "verdict": "did-not-land"} for error in errors]
    return {"reason": reason, "why": reason.replace("-", " "), **record, "evidence": {**added, **evidence}}
