"""Which earlier failures a landed write puts right."""

from msgspec import Struct

from truefact_rules.network.outputs import Attempt
from truefact_rules.recent import Recent

_MAX_FAILURES = 50


class Resubmission(Struct, frozen=True, kw_only=True):
    """A write as a form: where it goes and what fields it has."""

    paths: frozenset[str]
    """Its own, and for a failure the action of the form that came back."""
    names: frozenset[str]
    came_back: bool = False


class Corrections:
    def __init__(self) -> None:
        self._puts: Recent[str, list[int]] = Recent(1024)
        self._forms: Recent[str, list[tuple[int, str | None, Resubmission]]] = Recent(256)

    def failed(self, number: int, attempt: Attempt, form: Resubmission | None) -> None:
        sent = attempt.sent
        if sent.method == "PUT":
            self._puts.put(sent.url, [*self._puts.get(sent.url, [])[-_MAX_FAILURES:], number])
        if form and form.came_back:
            earlier = self._forms.get(sent.source.frame, [])[-_MAX_FAILURES:]
            self._forms.put(sent.source.frame, [*earlier, (number, sent.operation, form)])

    def corrected_by(self, number: int, attempt: Attempt, form: Resubmission | None) -> tuple[int, ...]:
        """The failures' numbers, latest first."""
        sent = attempt.sent
        corrected = set(self._puts.pop(sent.url, ())) if sent.method == "PUT" else set()
        if form and (shown := self._forms.get(sent.source.frame)):
            corrected |= {
                failure for failure, name, back in shown if name == sent.operation and _same(back, form)
            }
            shown[:] = [entry for entry in shown if entry[0] not in corrected]
        return tuple(sorted(corrected - {number}, reverse=True))

    def left_page(self, frame: str) -> None:
        """A form filled in afresh is another write, not a correction."""
        self._forms.pop(frame, None)


def _same(failed: Resubmission, landed: Resubmission) -> bool:
    shared, either = failed.names & landed.names, failed.names | landed.names
    return not failed.paths.isdisjoint(landed.paths) and len(shared) * 2 >= len(either)
