"""Why a record has its verdict, in words that `explain`, `replay --explain` and `view` all show.

It is made from the record alone. An id or a row from another release is shown as the log spells it.
"""

from collections.abc import Sequence
from typing import Any

from msgspec import Struct

from truefact.log.changes import Change, changes_for
from truefact.log.records import DecisionEvidence, FoundEvidence, GapRecord, JudgedRecord, ObservedRecord
from truefact_rules.base.evidence import SEEN_BY_ID
from truefact_rules.base.table import Row
from truefact_rules.outcome.table import TABLE as OUTCOME_TABLE
from truefact_rules.whose.table import TABLE as WHOSE_TABLE


class Found(Struct, frozen=True):
    sentence: str
    label: str
    """Its id and its grade."""
    decided: bool
    where: str = ""
    """For a message: its element and its cue."""


class Answer(Struct, frozen=True):
    """What one table made of the evidence, which is listed under the side that it speaks for."""

    question: str
    row: str
    sides: dict[str, list[Found]]


class Explanation(Struct, frozen=True):
    answers: list[Answer]
    note: str
    changes: list[Change]


def explain(record: ObservedRecord) -> Explanation:
    evidence = record.evidence
    asked: list[tuple[str, Sequence[Row[Any]], DecisionEvidence | None]] = [
        ("What came of it", OUTCOME_TABLE, evidence.outcome),
        ("Whose call it was", WHOSE_TABLE, evidence.whose),
    ]
    answers = [_answer(question, table, decision) for question, table, decision in asked if decision]
    return Explanation(answers, _note(record), changes_for(record))


def _answer(question: str, table: Sequence[Row[Any]], decision: DecisionEvidence) -> Answer:
    sentence = next((row.sentence for row in table if row.name == decision.row), None)
    sides: dict[str, list[Found]] = {}
    for place, piece in enumerate(decision.found):
        seen = SEEN_BY_ID.get(piece.id)
        side = seen.side.value if seen else "not known to this release"
        found = _found(piece, decided=place == 0, is_in_why=place == 0 and table is OUTCOME_TABLE)
        sides.setdefault(side.capitalize(), []).append(found)
    row = f'The row "{decision.row}" decided' + (f": {sentence}" if sentence else ". This release lacks it.")
    return Answer(question, row, sides)


def _found(piece: FoundEvidence, *, decided: bool, is_in_why: bool) -> Found:
    seen = SEEN_BY_ID.get(piece.id)
    sentence = seen.sentence if seen else piece.id
    if piece.detail and piece.detail not in sentence and not is_in_why:
        sentence += f": {piece.detail}"
    label = f"{seen.id}, a {seen.grade.value}" if seen else ""
    where = "; ".join(filter(None, (piece.element and f"in {piece.element}", piece.cue)))
    return Found(sentence, label + " that decided" * (decided and bool(seen)), decided, where)


def _note(record: ObservedRecord) -> str:
    evidence = record.evidence
    if isinstance(record, GapRecord) or evidence.outcome:
        return ""
    if not isinstance(record, JudgedRecord):
        return "" if evidence.whose else "The log names no evidence for it."
    checks = {
        "what the page did in the step": evidence.page,
        "reading back": evidence.record,
        "the tool's contract": evidence.contract,
        "the text of the page": evidence.claim,
    }
    if basis := next((name for name, found in checks.items() if found), None):
        return f"No table decided it. It rests on {basis}, which the record holds."
    return f"The log names no evidence for its outcome, so only its reason is known: {record.reason}."
