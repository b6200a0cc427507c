"""The verdict on a write from the record before and after it. What the action returned never comes here."""

from itertools import islice
from typing import Any

from msgspec import Struct

from truefact_rules.base.masking import Mask
from truefact_rules.base.values import ABSENT, Opaque, as_json, dotted, quoted, same, shortened
from truefact_rules.base.verdict import Judgement, Reason
from truefact_rules.checks.readback.compare import Discrepancy, changes, mismatches

MAX_DIFFERENCES = 50
MAX_STORED_CHARACTERS = 64_000


class ReadBack(Struct, frozen=True):
    """What one read gave: `data`, or else a `problem` in words."""

    data: Any = ABSENT
    problem: str | None = None

    def shows(self, expect: Any) -> bool:
        return self.problem is None and expect is not ABSENT and not mismatches(expect, self.data)

    def differs_from(self, other: "ReadBack") -> bool:
        return self.problem is None and not same(self.data, other.data)


def judge(expect: Any, before: ReadBack, after: ReadBack, mask: Mask) -> tuple[Judgement, dict[str, Any]]:
    """The judgement, and `evidence.record`. `expect` is ABSENT when none was declared."""
    both_read = before.problem is None and after.problem is None
    changed = list(islice(changes(before.data, after.data), MAX_DIFFERENCES)) if both_read else []
    unmet = [] if expect is ABSENT or after.problem else mismatches(expect, after.data)
    held_before = before.shows(expect)
    evidence: dict[str, Any] = {
        "before": _stored(before.data, mask),
        "after": _stored(after.data, mask),
        "changed": [_row(change, "before", "after", mask) for change in changed],
        "mismatches": [_row(miss, "expected", "actual", mask) for miss in unmet[:MAX_DIFFERENCES]],
    }
    if expect is not ABSENT:
        evidence |= {"expect": _stored(expect, mask), "heldBefore": held_before}
    if before.problem:
        evidence["beforeError"] = _problem(before.problem, mask)
    if after.problem:
        evidence["afterError"] = _problem(after.problem, mask)
        return Judgement(Reason.READ_FAILED, evidence["afterError"]), evidence
    if expect is ABSENT:
        seen = _what_changed(changed) if both_read else "the read before the action failed"
        return Judgement(Reason.NO_EXPECTATION, f"{seen}; give `expect` for a verdict"), evidence
    if unmet and expect is not None and all(isinstance(miss.right, Opaque) for miss in unmet):
        name = shortened(dotted(unmet[0].path), 60) or "the record"
        return Judgement(
            Reason.READ_FAILED, f"{name} is a {unmet[0].right}, which has no JSON form"
        ), evidence
    if unmet:
        detail = _what_is_unmet(unmet, mask)
        if held_before:
            detail += "; it already held before the action"
        return Judgement(Reason.READ_BACK_MISMATCH, detail), evidence
    if held_before:
        detail = "it already held before the action"
    else:
        detail = _what_changed(changed) if both_read else "the read before the action failed"
    return Judgement(Reason.READ_BACK_MATCHED, detail), evidence


def _what_changed(changed: list[Discrepancy]) -> str:
    if not changed:
        return "nothing changed"
    if not changed[0].path:
        gone, new = changed[0].right is None, changed[0].left is None
        return "the record is gone" if gone else "the record appeared" if new else "the value changed"
    names = ", ".join(shortened(dotted(change.path), 60) for change in changed[:3])
    return f"{names}{' and more' if len(changed) > 3 else ''} changed"


def _what_is_unmet(unmet: list[Discrepancy], mask: Mask) -> str:
    first = unmet[0]
    name = shortened(dotted(first.path), 60) or "the record"
    if not first.path and first.left is None:
        return "the record is still there"
    if not first.path and first.right is None:
        return "there is no record"
    wanted, found = (quoted(mask.data(side, first.path)) for side in (first.left, first.right))
    more = f" (and {len(unmet) - 1} more)" if len(unmet) > 1 else ""
    return f"{name} is {found}, expected {wanted}{more}"


def _row(difference: Discrepancy, left: str, right: str, mask: Mask) -> dict[str, Any]:
    path = difference.path
    return {
        "path": dotted(path),
        left: _within_limit(as_json(mask.data(difference.left, path))),
        right: _within_limit(as_json(mask.data(difference.right, path))),
    }


def _stored(data: Any, mask: Mask) -> Any:
    return _within_limit(as_json(mask.data(data)))


def _within_limit(value: Any) -> Any:
    too_large = isinstance(value, dict | list) and len(repr(value)) > MAX_STORED_CHARACTERS
    return "[too large to store]" if too_large else value


def _problem(problem: str, mask: Mask) -> str:
    return shortened(" ".join(mask.text(problem).split()), 200)
