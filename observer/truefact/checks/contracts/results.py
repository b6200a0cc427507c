"""What the contract functions give back, and what a predicate is given."""

from dataclasses import dataclass, fields
from typing import Any

from truefact.base.effects import Ready
from truefact.log.outcome import Outcome
from truefact_rules.checks.contracts import correction
from truefact_rules.checks.contracts.model import Finding


class _Subscriptable:
    def __getitem__(self, name: str) -> Any:
        if name not in {field.name for field in fields(self)}:  # type: ignore[arg-type]
            raise KeyError(name)
        return getattr(self, name)


@dataclass(frozen=True)
class Context(_Subscriptable):
    """One tool call, with the caller's own objects."""

    tool: str
    args: Any
    result: Any = None
    before: Any = None


@dataclass(frozen=True)
class Signal(_Subscriptable):
    """The correction for the model. `error` is true when the contract could not be verified."""

    tool: str
    expected: str
    actual: str
    message: str
    remediation: str | None
    error: bool

    def __str__(self) -> str:
        return f"{self.message}. {self.remediation}" if self.remediation else self.message


@dataclass(frozen=True)
class Verification(Signal, Ready):
    """What running a contract or a check showed. It is true only when that passed."""

    ok: bool

    @classmethod
    def of(cls, tool: str, finding: Finding) -> "Verification":
        words = correction.message(tool, finding), correction.remediation(tool, finding)
        return cls(
            tool, finding.expected, finding.actual, *words, finding.holds is None, finding.holds is True
        )

    @property
    def passed(self) -> bool:
        return self.ok

    @property
    def signal(self) -> Signal | None:
        return None if self.ok else Signal(*(getattr(self, field.name) for field in fields(Signal)))

    def __bool__(self) -> bool:
        return self.ok


@dataclass(frozen=True, eq=False)
class Checked(_Subscriptable, Ready):
    """A call of a tool under its contract. `value` is what the tool returned. True only on a pass."""

    ok: bool
    value: Any
    signal: Signal | None
    truefact: Outcome
    attempts: int = 1

    def __bool__(self) -> bool:
        return self.ok
