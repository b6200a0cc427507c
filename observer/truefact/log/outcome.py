"""The type of every `.truefact`."""

from typing import Any

from truefact.log.records import LogRecord, Record


class Outcome:
    """A stored record, read by attribute. `record` is all of it, as the log has it."""

    __slots__ = ("not_judged", "record")

    def __init__(self, record: LogRecord | Record) -> None:
        self.record = record if isinstance(record, dict) else record.json
        self.not_judged: tuple[str, ...] = ()
        """From an adapter, a sentence for each write that failed out of scope during the step."""

    @property
    def verdict(self) -> str:
        """`landed`, `did-not-land` or `inconclusive`."""
        return str(self.record["verdict"])

    @property
    def reason(self) -> str:
        """A code that never changes."""
        return str(self.record["reason"])

    @property
    def why(self) -> str:
        return str(self.record["why"])

    @property
    def action(self) -> str:
        return str(self.record["action"])

    @property
    def retryable(self) -> bool:
        """Whether repeating cannot apply a write twice."""
        return bool(self.record.get("retryable"))

    @property
    def may_have_applied(self) -> bool:
        return bool(self.record.get("mayHaveApplied"))

    @property
    def possible_duplicate(self) -> bool:
        return bool(self.record.get("possibleDuplicate"))

    @property
    def evidence(self) -> Record:
        evidence: Record = self.record.get("evidence") or {}
        return evidence

    @property
    def agent_claim(self) -> Record | None:
        return self.record.get("agent_claim")

    @property
    def seq(self) -> int | None:
        """None when the log could not take the record."""
        return self.record.get("seq")

    def __getitem__(self, field: str) -> Any:
        return self.record[field]

    def __str__(self) -> str:
        return "; ".join((f"{self.verdict}: {self.why}", *self.not_judged))

    def __repr__(self) -> str:
        return f"Outcome(verdict={self.verdict!r}, reason={self.reason!r}, why={self.why!r})"


def attach_outcome(error: BaseException, outcome: Outcome) -> None:
    """Give an exception its `.truefact`, even one whose class forbids assignment."""
    vars(error)["truefact"] = outcome
