"""A contract's finding as a verdict for the log, and as words for the model."""

from truefact_rules.base.verdict import Judgement, Reason
from truefact_rules.checks.contracts.model import Contract, Finding, Result, Schema


def judgement(contract: Contract, finding: Finding) -> Judgement:
    if finding.holds is None:
        return Judgement(Reason.COULD_NOT_VERIFY, finding.actual)
    if not finding.holds:
        return Judgement(Reason.CONTRACT_BROKEN, f"expected {finding.expected}, but {finding.actual}")
    only_the_reply = all(isinstance(check, Result | Schema) for check in contract.checks)
    caveat = " (only the tool's own result was checked)" if only_the_reply else ""
    return Judgement(Reason.CONTRACT_MET, (contract.description or finding.expected) + caveat)


def message(tool: str, finding: Finding) -> str:
    if finding.holds is None:
        return f"could not verify {tool}: {finding.actual}"
    if finding.holds:
        return f"{tool} met its contract"
    return f"{tool} did not land: expected {finding.expected}, but {finding.actual}"


def remediation(tool: str, finding: Finding) -> str | None:
    if finding.holds is None:
        return f"Do not assume that it worked. It may have, so check its effect before calling {tool} again."
    return None if finding.holds else f"Do not report success. Fix the cause and call {tool} again."
