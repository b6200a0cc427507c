"""A step as the log holds it."""

from collections.abc import Callable, Iterable

from truefact.log.records import Record
from truefact.log.redact import Redactor, starred
from truefact.watch.evidence import network_evidence
from truefact_rules.page.decide import Decision
from truefact_rules.page.diff import compare
from truefact_rules.page.expect import Check
from truefact_rules.page.reading import Field, Line, Page
from truefact_rules.page.scene import Scene

MAX_LINES = 60
MAX_FIELDS = 100
MAX_TRANSACTIONS = 50
_MAX_TEXT = 1000
_SHORTEST_SECRET = 3


def masker(scene: Scene, redactor: Redactor) -> Callable[[str], str]:
    """Stars out the values of masked fields wherever the page, a name or an error repeats them."""
    pages = [page for page in (scene.before, scene.after, *scene.popups) if page]
    fields = [field for page in pages for field in page.fields()] + [e.field for e in scene.inputs if e.field]
    values = {
        field.value
        for field in fields
        if _is_masked(field, redactor) and field.type not in ("checkbox", "radio")
    }
    targets = [page.target(scene.action.selector) for page in pages]
    aimed_at = [each.field for each in (*targets, *scene.inputs) if each and each.field]
    if any(_is_masked(field, redactor) for field in aimed_at) or not aimed_at:
        values.update(scene.action.arguments if scene.action.method != "press" else ())
    secrets = sorted(
        (value for value in values if len(value.strip("*")) >= _SHORTEST_SECRET), key=len, reverse=True
    )

    def mask(text: str) -> str:
        for secret in secrets:
            text = text.replace(secret, starred(secret))
        return text

    return mask


def page_evidence(scene: Scene, redactor: Redactor) -> Record:
    diff, mask = compare(scene.before, scene.after), masker(scene, redactor)
    added = [*diff.added, *(line for popup in scene.popups for line in popup.lines())]
    evidence: Record = {
        "urlBefore": scene.before.url if scene.before else None,
        "urlAfter": scene.after.url if scene.after else None,
        "treeAdded": _lines(added, mask),
        "treeRemoved": _lines(list(diff.removed), mask),
        "formsBefore": _forms(scene.before, scene.after, redactor),
        "formsAfter": _forms(scene.after, scene.before, redactor),
        "tabsOpened": scene.tabs_opened,
        "tabsClosed": scene.tabs_closed,
        "expectations": check_evidence(scene.checks, mask),
    }
    if scene.popups:
        evidence["popups"] = [popup.url for popup in scene.popups]
    if scene.dialogs:
        evidence["dialogs"] = [
            {"type": dialog.type, "message": mask(dialog.message), "accepted": dialog.accepted}
            for dialog in scene.dialogs[:10]
        ]
    return evidence


def check_evidence(checks: Iterable[Check], mask: Callable[[str], str] = str) -> list[Record]:
    return [{"kind": each.expectation.kind, "met": each.met, "detail": mask(each.detail)} for each in checks]


def wire_evidence(decision: Decision, *, keep_messages: bool) -> Record:
    evidence: Record = {
        "transactions": [
            {
                **network_evidence(write, keep_messages=keep_messages),
                "verdict": write.judgement.verdict.value,
                "reason": write.judgement.reason.code,
                "why": write.judgement.why,
            }
            for write in decision.writes[:MAX_TRANSACTIONS]
        ]
    }
    if decision.write:
        evidence["network"] = network_evidence(decision.write, keep_messages=keep_messages)
    return evidence


def _lines(lines: list[Line], mask: Callable[[str], str]) -> list[str]:
    """Of too many, messages are kept first."""
    ranked = sorted(
        range(len(lines)), key=lambda i: not (lines[i].tone or lines[i].has_role("alert", "status"))
    )
    kept = [_cut(mask(str(lines[index]))) for index in sorted(ranked[:MAX_LINES])]
    return kept + [f"… and {len(lines) - MAX_LINES} more"] * (len(lines) > MAX_LINES)


def _forms(page: Page | None, other: Page | None, redactor: Redactor) -> Record:
    """Of too many, those that changed are kept first."""
    same = {(field.key, field.value) for field in other.fields()} if other else set()
    fields = sorted(page.fields() if page else (), key=lambda field: (field.key, field.value) in same)
    forms: Record = {}
    for field in fields[:MAX_FIELDS]:
        key = field.key if field.key not in forms else f"{field.key} ({len(forms) + 1})"
        forms[key] = starred(field.value) if _is_masked(field, redactor) else _cut(field.value)
    return forms


def _is_masked(field: Field, redactor: Redactor) -> bool:
    return field.secret or any(redactor.masks(name) for name in (*field.names, field.label) if name)


def _cut(text: str) -> str:
    """Between words, so that no half of a secret escapes redaction."""
    return text if len(text) <= _MAX_TEXT else text[:_MAX_TEXT].rpartition(" ")[0] + "…"
