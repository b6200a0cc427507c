"""What a page showed, as the log holds it."""

from collections.abc import Callable, Sequence

from truefact.log.records import DialogEvidence, Json, PageEvidence, ScreenshotEvidence
from truefact.log.redact import Redactor
from truefact.steps.page.checks import check_evidence
from truefact_rules.base.masking import Mask, starred
from truefact_rules.base.sensitive import is_sensitive_field
from truefact_rules.steps.changes import compare
from truefact_rules.steps.reading import Field, TabReading, TreeLine
from truefact_rules.steps.step import ObservedStep

MAX_LINES = 60
MAX_FIELDS = 100
_MAX_TEXT = 1000
_SHORTEST_SECRET = 3
_CHOSEN = ("checkbox", "radio")

Masker = Callable[[str], str]


class Secrets:
    """Tells the redactor what a observed's sensitive fields hold, since any later record may repeat it."""

    def __init__(self, redactor: Redactor) -> None:
        self._redactor = redactor

    def hides(self, field: Field) -> bool:
        names = [name for name in (*field.names, field.label) if name]
        is_typed = field.type not in _CHOSEN and is_sensitive_field(field.type, field.autocomplete, names)
        return field.secret or is_typed or any(map(self._redactor.masks, names))

    def learn(self, observed: ObservedStep) -> list[str]:
        """Gives what must stay out of this observed's record even where it could be there by chance."""
        pages = [page for page in (observed.before, observed.after, *observed.popups) if page]
        fields = [field for page in pages for field in page.fields()]
        fields += {each.field.key: each.field for each in observed.inputs if each.field}.values()
        values = [each.value for each in fields if self.hides(each) and each.type not in _CHOSEN]
        for frame in (frame for page in pages for frame in page.frames):
            self._redactor.learn(frame.secrets)
        targets = [page.target(observed.action.selector) for page in pages]
        aimed_at = [each.field for each in (*targets, *observed.inputs) if each and each.field]
        given = observed.action.arguments if observed.action.method != "press" else ()
        is_for_a_secret = any(map(self.hides, aimed_at))
        self._redactor.learn([each for each in values if len(each) > 1] + list(given) * is_for_a_secret)
        # With no field, nothing shows what kind they were meant for.
        return [each for each in given if len(each) >= _SHORTEST_SECRET and (is_for_a_secret or not aimed_at)]

    def mask(self, observed: ObservedStep) -> Masker:
        given = Mask.of_values(self.learn(observed))
        return lambda text: self._redactor.without_typed(given.text(text))


def page_evidence(
    observed: ObservedStep, secrets: Secrets, picture: ScreenshotEvidence | None
) -> PageEvidence:
    (added, removed), mask = compare(observed.before, observed.after), secrets.mask(observed)
    dialogs = [DialogEvidence(each.type, mask(each.message), each.accepted) for each in observed.dialogs[:10]]
    return PageEvidence(
        url_before=_address(observed.before.url, mask) if observed.before else None,
        url_after=_address(observed.after.url, mask) if observed.after else None,
        tree_added=_lines([*added, *(line for popup in observed.popups for line in popup.lines())], mask),
        tree_removed=_lines(removed, mask),
        forms_before=_forms(observed.before, observed.after, secrets, mask),
        forms_after=_forms(observed.after, observed.before, secrets, mask),
        tabs_opened=observed.tabs_opened,
        tabs_closed=observed.tabs_closed,
        expectations=check_evidence(observed.checks, mask),
        popups=[_address(popup.url, mask) for popup in observed.popups] or None,
        dialogs=dialogs or None,
        screenshot=picture,
    )


def _address(url: str, mask: Masker) -> str:
    start, mark, query = url.partition("?")
    return start + mark + mask(query)


def _lines(lines: Sequence[TreeLine], mask: Masker) -> list[str]:
    """Of too many, messages are kept first."""
    ranked = sorted(
        range(len(lines)), key=lambda i: not (lines[i].tone or lines[i].has_role("alert", "status"))
    )
    kept = [_cut(mask(str(lines[index]))) for index in sorted(ranked[:MAX_LINES])]
    return kept + [f"… and {len(lines) - MAX_LINES} more"] * (len(lines) > MAX_LINES)


def _forms(page: TabReading | None, other: TabReading | None, secrets: Secrets, mask: Masker) -> Json:
    """Of too many, those that changed are kept first."""
    same = {(field.key, field.value) for field in other.fields()} if other else set()
    fields = sorted(page.fields() if page else (), key=lambda field: (field.key, field.value) in same)
    forms: Json = {}
    for field in fields[:MAX_FIELDS]:
        key = field.key if field.key not in forms else f"{field.key} ({len(forms) + 1})"
        forms[key] = starred(field.value) if secrets.hides(field) else _cut(mask(field.value))
    return forms


def _cut(text: str) -> str:
    """Between words, so that no half of a secret escapes redaction."""
    return text if len(text) <= _MAX_TEXT else text[:_MAX_TEXT].rpartition(" ")[0] + "…"
