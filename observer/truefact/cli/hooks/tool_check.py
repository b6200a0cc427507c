"""One tool call against its contracts: what the model does not know yet, and the records of it."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from truefact.base.effects import perform_to_the_end
from truefact.checks.agent_claim import agent_claim
from truefact.checks.contracts.builtin import FILE_TOOLS, HELD, is_held
from truefact.checks.contracts.evaluate import ToolCall, contract_record, evaluate, tool_call
from truefact.checks.contracts.results import Verification
from truefact.cli.hooks.payload import AFTER_FAILURE, Event
from truefact.log.advice import inert
from truefact.log.redact import Redactor
from truefact_rules.base.values import ABSENT
from truefact_rules.checks.contracts.model import Contract, Finding

_REFUSED = Finding(False, HELD.expected, "the tool reported an error")


def check_call(event: Event, contracts: Sequence[Contract], host: str, log: dict[str, Any]) -> Iterator[str]:
    """`log` are the keywords of Recorder. The news is given first, so that a full disk loses none."""
    with suppress(OSError):  # The tool may have removed the folder that it ran in.
        os.chdir(event.cwd or ".")
    failed, masks = event.name == AFTER_FAILURE, Redactor(log["redact_fields"]).masks
    call = tool_call(event.tool, event.args, ABSENT if failed else event.result, ABSENT, masks)
    findings = [_finding(event, contract, call) for contract in contracts]
    yield from (f"TrueFact: {inert(line, 1200)}" for line in _news(event, findings))
    if log["jsonl"]:
        from truefact.log.recorder import Recorder

        claim = agent_claim(_said(event), call.mask, raised=failed)
        recorder = Recorder(**{**log, "actor": {"agent": host, **log["actor"]}})
        recorder.begin("hook", settings={"host": host, "session": event.session})
        for contract, finding in zip(contracts, findings, strict=True):
            recorder.append(contract_record(contract, call, finding, claim=claim))
        recorder.seal()
        recorder.refuse_if_incomplete()


def _finding(event: Event, contract: Contract, call: ToolCall) -> Finding:
    if is_held(event.tool, event.result):
        return HELD
    # The new text of a refused edit may well be in the file somewhere.
    if event.name == AFTER_FAILURE and event.tool in FILE_TOOLS and not event.interrupted:
        return _REFUSED
    return perform_to_the_end(evaluate(contract, call))


def _news(event: Event, findings: list[Finding]) -> list[str]:
    tool = event.tool
    if HELD in findings:
        return [f"{tool}: {HELD.actual}. Next: tell the user that it awaits review, and do not repeat it."]
    if event.name != AFTER_FAILURE:
        return [str(Verification.of(tool, finding)) for finding in findings if not finding.holds]
    if not all(finding.holds for finding in findings):
        return []  # The model has the tool's own error.
    found = "; ".join(finding.expected for finding in findings)
    return [
        f"{tool} reported an error, but it may have worked: found {found}. Next: check before you repeat it."
    ]


def _said(event: Event) -> Any:
    """The file tools answer with whole files and quote them in errors, and the log holds no bodies."""
    if event.name == AFTER_FAILURE:
        return None if event.tool in FILE_TOOLS else event.error
    result = event.result
    if isinstance(result, dict) and result.keys() & {"filePath", "notebook_path"}:
        kept = ("type", "filePath", "notebook_path", "success", "staged")
        return {key: result[key] for key in kept if key in result}
    return result
