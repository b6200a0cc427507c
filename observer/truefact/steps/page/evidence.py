"""A step as the log holds it."""

from collections.abc import Callable, Iterable
from urllib.parse import quote_plus

from msgspec import to_builtins

from truefact.log.records import Record
from truefact.log.redact import Redactor
from truefact.watch.evidence import network_evidence
from truefact_rules.base.masking import starred
from truefact_rules.base.recent import Recent
from truefact_rules.page.changes import compare
from truefact_rules.page.decide import StepDecision
from truefact_rules.page.expect import Checked
from truefact_rules.page.reading import Field, TabReading, TreeLine
from truefact_rules.page.scene import Scene

MAX_LINES = 60
MAX_FIELDS = 100
MAX_TRANSACTIONS = 50
_MAX_TEXT = 1000
_SHORTEST_SECRET = 3


Secrets = Recent[str, None]
"""The masked values of earlier steps, which a later page may repeat when their fields are long gone."""


def masker(scene: Scene, redactor: Redactor, known: Secrets | None = None) -> Callable[[str], str]:
    """Stars out the values of masked fields wherever the page, a name or an error repeats them."""
    pages = [page for page in (scene.before, scene.after, *scene.popups) if page]
    fields = [field for page in pages for field in page.fields()]
    fields += {each.field.key: each.field for each in scene.inputs if each.field}.values()
    values = {
        field.value
        for field in fields
        if _is_masked(field, redactor) and field.type not in ("checkbox", "radio")
    }
    values.update(echo for page in pages for frame in page.frames for echo in frame.echoes)
    targets = [page.target(scene.action.selector) for page in pages]
    aimed_at = [each.field for each in (*targets, *scene.inputs) if each and each.field]
    given = scene.action.arguments if scene.action.method != "press" else ()
    if any(_is_masked(field, redactor) for field in aimed_at):
        values.update(given)
    values = {value for value in values if len(value.strip("*")) >= _SHORTEST_SECRET}
    if known is not None:
        for value in values:
            known.put(value, None)
        values.update(known)
    if not aimed_at:  # Nothing shows what kind of field they were meant for.
        values.update(value for value in given if len(value) >= _SHORTEST_SECRET)
    spellings = {
        spelling
        for value in values
        for spelling in (value, " ".join(value.split()), quote_plus(value, errors="replace"))
    }
    secrets = sorted(filter(None, spellings), key=len, reverse=True)

    def mask(text: str) -> str:
        for secret in secrets:
            text = text.replace(secret, starred(secret))
        return text

    return mask


def page_evidence(scene: Scene, redactor: Redactor, known: Secrets | None = None) -> Record:
    (added, removed), mask = compare(scene.before, scene.after), masker(scene, redactor, known)
    added += tuple(line for popup in scene.popups for line in popup.lines())
    evidence: Record = {
        "urlBefore": _address(scene.before.url, mask) if scene.before else None,
        "urlAfter": _address(scene.after.url, mask) if scene.after else None,
        "treeAdded": _lines(list(added), mask),
        "treeRemoved": _lines(list(removed), mask),
        "formsBefore": _forms(scene.before, scene.after, redactor, mask),
        "formsAfter": _forms(scene.after, scene.before, redactor, mask),
        "tabsOpened": scene.tabs_opened,
        "tabsClosed": scene.tabs_closed,
        "expectations": check_evidence(scene.checks, mask),
    }
    if scene.popups:
        evidence["popups"] = [_address(popup.url, mask) for popup in scene.popups]
    if scene.dialogs:
        evidence["dialogs"] = [
            {"type": dialog.type, "message": mask(dialog.message), "accepted": dialog.accepted}
            for dialog in scene.dialogs[:10]
        ]
    return evidence


def check_evidence(checks: Iterable[Checked], mask: Callable[[str], str] = str) -> list[Record]:
    return [{"kind": each.expectation.kind, "met": each.met, "detail": mask(each.detail)} for each in checks]


def wire_evidence(decision: StepDecision, *, keep_messages: bool) -> Record:
    evidence: Record = {
        "transactions": [
            {
                **to_builtins(network_evidence(write, keep_messages=keep_messages)),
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


def _address(url: str, mask: Callable[[str], str]) -> str:
    start, mark, query = url.partition("?")
    return start + mark + mask(query)


def _lines(lines: list[TreeLine], mask: Callable[[str], str]) -> list[str]:
    """Of too many, messages are kept first."""
    ranked = sorted(
        range(len(lines)), key=lambda i: not (lines[i].tone or lines[i].has_role("alert", "status"))
    )
    kept = [_cut(mask(str(lines[index]))) for index in sorted(ranked[:MAX_LINES])]
    return kept + [f"… and {len(lines) - MAX_LINES} more"] * (len(lines) > MAX_LINES)


def _forms(
    page: TabReading | None, other: TabReading | None, redactor: Redactor, mask: Callable[[str], str]
) -> Record:
    """Of too many, those that changed are kept first."""
    same = {(field.key, field.value) for field in other.fields()} if other else set()
    fields = sorted(page.fields() if page else (), key=lambda field: (field.key, field.value) in same)
    forms: Record = {}
    for field in fields[:MAX_FIELDS]:
        key = field.key if field.key not in forms else f"{field.key} ({len(forms) + 1})"
        forms[key] = starred(field.value) if _is_masked(field, redactor) else _cut(mask(field.value))
    return forms


def _is_masked(field: Field, redactor: Redactor) -> bool:
    return field.secret or any(redactor.masks(name) for name in (*field.names, field.label) if name)


def _cut(text: str) -> str:
    """Between words, so that no half of a secret escapes redaction."""
    return text if len(text) <= _MAX_TEXT else text[:_MAX_TEXT].rpartition(" ")[0] + "…"
