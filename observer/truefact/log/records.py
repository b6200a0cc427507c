"""The shapes that every source of records shares."""

import time
from typing import Any

from truefact_rules.base.verdict import Judgement

FORMAT = 1
MAX_LINE_BYTES = 16 << 20
MAX_DEPTH = 200
ASIDE_KINDS = ("background", "unjudged")
"""Records of requests that are no writes. Each stands for `count` of them."""
NOT_JUDGED = "write-not-judged"

Record = dict[str, Any]


def timestamp(seconds: float | None = None) -> str:
    """ISO 8601 in UTC with milliseconds; the present by default."""
    whole, millis = divmod(round((time.time() if seconds is None else seconds) * 1000), 1000)
    return f"{time.strftime('%Y-%m-%dT%H:%M:%S', time.gmtime(whole))}.{millis:03d}Z"


def step_record(
    action: str,
    judgement: Judgement,
    evidence: Record,
    *,
    kind: str = "write",
    began: float | None = None,
    agent_claim: Record | None = None,
    user_action: bool = True,
    possible_duplicate: bool = False,
) -> Record:
    """A `write`, `nav` or `read`. The claim joins here, after the judgement has been made without it."""
    return {
        "kind": kind,
        "timestamp": timestamp(began),
        "action": action,
        "verdict": judgement.verdict.value,
        "reason": judgement.reason.code,
        "why": judgement.why,
        "retryable": judgement.retryable,
        "mayHaveApplied": judgement.may_have_applied,
        "possibleDuplicate": possible_duplicate,
        "userAction": user_action,
        "evidence": evidence,
        "agent_claim": agent_claim,
    }


def claim_record(success: bool | None, message: str) -> Record:
    """What the agent said of the run as a whole."""
    return {"kind": "claim", "agent_claim": {"success": success, "message": message}}


def gap_record(reason: str, why: str, *, since: float | None = None, target: str | None = None) -> Record:
    """With `since`, a stretch of time that ends now; with `target`, the URL of what was not observed."""
    record: Record = {"kind": "gap", "timestamp": timestamp(since), "reason": reason, "why": why}
    if since is not None:
        record["until"] = timestamp()
    if target is not None:
        record["target"] = target
    return record
