"""The shipped contracts, for the file-writing tools of Claude Code and Codex."""

from typing import Any

from truefact.checks.contracts.files import file_text
from truefact_rules.checks.contracts import edits
from truefact_rules.checks.contracts.model import Contract, Finding, Predicate

HELD = Finding(None, "the file to show the change", "it is held for review, so the file is unchanged for now")


def is_held(tool: str, result: Any) -> bool:
    """Claude Code may stage a change for the machine's owner. In another tool, `staged` means anything."""
    return (
        tool in ("Write", "Edit", "MultiEdit") and isinstance(result, dict) and result.get("staged") is True
    )


def _write(args: Any, result: Any) -> Finding:
    if is_held("Write", result):
        return HELD
    path, told = args["file_path"], result if isinstance(result, dict) else {}
    finding = edits.write_finding(path, file_text(path), args["content"], told.get("originalFile"))
    return _unless_user_changed(finding, told)


def _edit(args: Any, result: Any) -> Finding:
    if is_held("Edit", result):
        return HELD
    path = args["file_path"]
    hunk = edits.Hunk(args["old_string"], args["new_string"])
    finding = edits.edit_finding(path, file_text(path), hunk, everywhere=bool(args.get("replace_all")))
    return _unless_user_changed(finding, result)


def _multi_edit(args: Any, result: Any) -> Finding:
    """A later edit may rewrite what an earlier one wrote, and all apply or none, so the last one tells."""
    return _edit({**args, **args["edits"][-1]}, result)


def _notebook_edit(args: Any) -> Finding:
    return edits.notebook_finding(args["notebook_path"], file_text(args["notebook_path"]), args)


def _apply_patch(args: Any) -> Finding:
    files = edits.parse_patch(args["command"])
    found = [edits.patched_finding(patched, file_text(patched.path)) for patched in files]
    return edits.worst(found, Finding(True, "; ".join(one.expected for one in found), "it does"))


def _unless_user_changed(finding: Finding, told: Any) -> Finding:
    if finding.holds is False and isinstance(told, dict) and told.get("userModified"):
        return Finding(None, finding.expected, "the user changed it before accepting it")
    return finding


CONTRACTS = [
    Contract(tool, (Predicate(verify, "the file to show the change"),), timeout_ms=5000)
    for tool, verify in (
        ("Write", _write),
        ("Edit", _edit),
        ("MultiEdit", _multi_edit),
        ("NotebookEdit", _notebook_edit),
        ("apply_patch", _apply_patch),
    )
]
FILE_TOOLS = frozenset(contract.tool for contract in CONTRACTS)
