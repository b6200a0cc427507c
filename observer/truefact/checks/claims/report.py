"""Findings as the JSON that callers get, and as records on the chain."""

import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import msgspec

from truefact.base.errors import TrueFactError
from truefact.checks.claims.document import Document
from truefact.log.recorder import Recorder
from truefact.log.records import ClaimEvidence, Digest, Evidence, ReadRecord
from truefact_rules.base.verdict import Judgement
from truefact_rules.claims.compact import compact_view
from truefact_rules.claims.inference import Models
from truefact_rules.claims.judge import judge
from truefact_rules.claims.outcome import Appraisal, ClaimVerdict
from truefact_rules.claims.policy import decide

MAX_CLAIMS = 1000
MAX_CLAIM_LENGTH = 1000

Report = dict[str, Any]
_GROUPS = {
    ClaimVerdict.SUPPORTED: "evidenceSupportedClaims",
    ClaimVerdict.CONTRADICTED: "contradictedClaims",
    ClaimVerdict.INSUFFICIENT: "insufficientEvidenceClaims",
    ClaimVerdict.NEEDS_BROWSING: "needsMoreBrowsingClaims",
}


def checked_claims(claims: str | Iterable[str]) -> list[str]:
    listed = list(claims) if isinstance(claims, Iterable) and not isinstance(claims, str) else [claims]
    if not 0 < len(listed) <= MAX_CLAIMS:
        raise TrueFactError(f"{len(listed)} claims were given", f"Give between 1 and {MAX_CLAIMS:,}.")
    for number, claim in enumerate(listed, 1):
        if not isinstance(claim, str) or not claim.strip():
            raise TrueFactError(f"claim {number} is empty or not text", "Give each claim as a sentence.")
        if len(claim) > MAX_CLAIM_LENGTH:
            raise TrueFactError(
                f"claim {number} is over {MAX_CLAIM_LENGTH:,} characters", "Split it into single statements."
            )
    return [claim.encode(errors="replace").decode() for claim in listed]


def find_all(
    document: Document,
    claims: Sequence[str],
    models: Models | None,
    on_each: Callable[[int], None] | None = None,
) -> list[Appraisal]:
    findings = []
    for number, claim in enumerate(claims):
        if on_each:
            on_each(number)
        findings.append(judge(claim, document.index, models))
    return findings


def outcome_of(claim: str, finding: Appraisal, document: Document) -> Report:
    return {
        "claim": claim,
        "verdict": finding.verdict.value,
        "reusable": finding.reusable,
        "confidenceBand": finding.confidence,
        "reviewRecommended": finding.review,
        "verdictExplanation": f"{finding.why[0].upper()}{finding.why[1:]}.",
        "nextActionHint": finding.next_action,
        "matchSignals": list(finding.signals),
        "supportSnippets": list(finding.snippets),
        "primarySupportSnippet": finding.snippets[0] if finding.snippets else None,
        "links": [{"text": link.text, "url": link.url} for link in finding.links],
        "citation": document.citation,
    }


def page_facts(document: Document) -> Report:
    return {
        **document.citation,
        "title": document.page.title,
        "rendered": document.rendered,
        "textHash": document.text_hash,
        "notes": document.notes,
    }


def compact_report(document: Document, *, full: bool = False, at_most: float = math.inf) -> Report:
    view = compact_view(document.page, document.html, full=full, at_most=at_most)
    return {
        "page": page_facts(document),
        "text": view.text,
        "shortened": view.shortened,
        "omitted": view.omitted,
    }


def policy_report(document: Document) -> Report:
    policy = decide(document.page, document.status)
    return {"page": page_facts(document), **msgspec.to_builtins(policy)}


def report_of(document: Document, claims: Sequence[str], findings: Sequence[Appraisal]) -> Report:
    outcomes = [outcome_of(claim, finding, document) for claim, finding in zip(claims, findings, strict=True)]
    reusable = sum(finding.reusable for finding in findings)
    groups = {
        name: [each for each in outcomes if each["verdict"] == verdict] for verdict, name in _GROUPS.items()
    }
    return {
        "status": "succeeded",
        "page": page_facts(document),
        "summary": {"totalClaims": len(claims), "reusableClaims": reusable},
        "reuseSummary": {"allClaimsReusable": reusable == len(claims)},
        "claimOutcomes": outcomes,
        **groups,
    }


def record_all(
    recorder: Recorder, document: Document, claims: Sequence[str], findings: Sequence[Appraisal]
) -> None:
    """The page's own words stay out of the log. The hash says which text was read."""
    for claim, finding in zip(claims, findings, strict=True):
        evidence = ClaimEvidence(
            text=claim,
            verdict=finding.verdict.value,
            reusable=finding.reusable,
            confidence_band=finding.confidence,
            match_signals=finding.signals,
            url=document.url,
            retrieved_at=document.retrieved_at,
            text_hash=Digest(document.text_hash),
        )
        judgement = Judgement(finding.reason)
        recorder.append(
            ReadRecord.of(f"claim: {claim}", judgement, Evidence(claim=evidence), user_action=False)
        )
