"""An ordered table: the first row whose evidence was found decides."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from truefact_rules.base.evidence import Decision, Evidence, Seen

Result = TypeVar("Result")


@dataclass(frozen=True)
class Row(Generic[Result]):
    name: str
    sentence: str
    gives: Mapping[Seen, Result]
    """Any one of these decides, the first for choice."""
    needs: Sequence[Collection[Seen]] = ()
    """One of each of these must have been found too."""
    unless: Collection[Seen] = ()


def first_match(
    table: Sequence[Row[Result]], evidence: Iterable[Evidence], switched_off: Collection[Seen] = ()
) -> tuple[Result, Decision] | None:
    found: dict[Seen, Evidence] = {}
    for piece in evidence:
        if piece.seen not in switched_off:
            found.setdefault(piece.seen, piece)
    kinds = found.keys()
    for row in table:
        if kinds.isdisjoint(row.gives) or not kinds.isdisjoint(row.unless):
            continue
        if not any(map(kinds.isdisjoint, row.needs)):
            seen = next(each for each in row.gives if each in found)
            return row.gives[seen], Decision(row.name, (found.pop(seen), *found.values()))
    return None
