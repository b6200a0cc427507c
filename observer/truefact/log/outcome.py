"""The type of every `.truefact`."""

from typing import Any

from truefact.log.records import Json, JudgedRecord


class Outcome:
    """A stored record, read by attribute."""

    def __init__(self, record: JudgedRecord) -> None:
        self.record: Json = record.json
        """All of it, as the log has it."""
        self.verdict: str = record.verdict.value
        """`landed`, `did-not-land` or `inconclusive`."""
        self.reason = record.reason
        """A code that never changes."""
        self.why = record.why
        self.action = record.action
        self.retryable = record.retryable
        """Whether repeating cannot apply a write twice."""
        self.may_have_applied = record.may_have_applied
        self.possible_duplicate = record.possible_duplicate
        self.evidence: Json = self.record["evidence"]
        self.agent_claim: Json | None = self.record["agent_claim"]
        self.seq = record.seq
        """None when the log could not take the record."""
        self.not_judged: tuple[str, ...] = ()
        """From an adapter, a sentence for each write that failed out of scope during the step."""

    def __getitem__(self, field: str) -> Any:
        return self.record[field]

    def __str__(self) -> str:
        return "; ".join((f"{self.verdict}: {self.why}", *self.not_judged))

    def __repr__(self) -> str:
        return f"Outcome(verdict={self.verdict!r}, reason={self.reason!r}, why={self.why!r})"


def attach_outcome(error: BaseException, outcome: Outcome) -> None:
    """Give an exception its `.truefact`, even one whose class forbids assignment."""
    vars(error)["truefact"] = outcome
