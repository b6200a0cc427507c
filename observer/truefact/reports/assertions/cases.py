"""What the gate found."""

from msgspec import Struct

from truefact.log.records import ObservedRecord
from truefact.reports.assertions.baseline import Used


class Case(Struct, frozen=True):
    """One thing that was checked. It failed if it has a `problem`. `more` counts the evidence left out."""

    name: str
    problem: str | None = None
    line: int | None = None
    evidence: tuple[ObservedRecord, ...] = ()
    more: int = 0
    is_rule: bool = False


class GateResult(Struct, frozen=True):
    log: str
    cases: list[Case]
    counts: dict[str, int]
    remarks: list[str]
    warnings: list[Case] = []
    """Failures that only `--strict` fails on, and that are shown all the same."""
    used: list[Used] = []
    """Of the baseline."""

    @property
    def failures(self) -> list[Case]:
        return [case for case in self.cases if case.problem]
