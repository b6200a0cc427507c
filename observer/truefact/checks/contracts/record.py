"""A contract's finding as a `write` record."""

from truefact.checks.contracts.evaluate import ToolCall
from truefact.log.records import Record, step_record
from truefact_rules.checks.contracts import correction
from truefact_rules.checks.contracts.model import Contract, Finding


def contract_record(
    contract: Contract, call: ToolCall, finding: Finding, *, claim: Record | None, began: float | None = None
) -> Record:
    tool = call.context.tool
    evidence = {
        "tool": tool,
        "expected": finding.expected,
        "actual": finding.actual,
        "message": correction.message(tool, finding),
    }
    judgement = correction.judgement(contract, finding)
    return step_record(tool, judgement, {"contract": evidence}, began=began, agent_claim=claim)
