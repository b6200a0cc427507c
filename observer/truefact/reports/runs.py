"""Runs as people count them: the workers of a test suite each have a log, and are one run together."""

from collections import Counter
from collections.abc import Collection
from typing import Self

from truefact.log.reader import Run
from truefact_rules.base.verdict import Verdict


def suite_of(run: Run) -> str:
    """The id that it shares with the other workers, if it has any."""
    return str(run.header.settings.get("suite") or "") if run.header else ""


def worst(verdicts: Collection[str]) -> str:
    ranked = Verdict.DID_NOT_LAND, Verdict.INCONCLUSIVE, Verdict.LANDED
    return next((each for each in ranked if each in verdicts), Verdict.INCONCLUSIVE).value


class Totals(Counter[str]):
    """A run's writes by verdict, and whatever else bears on its own."""

    @classmethod
    def of(cls, run: Run) -> Self:
        tally = run.tally
        others = {"corrected": tally.corrected, "readBack": tally.read_back, "gaps": tally.gaps}
        return cls(tally.counts | others | {"open": int(run.is_open), "lostFailure": int(run.lost_a_failure)})

    @property
    def writes(self) -> int:
        return sum(self[verdict] for verdict in Verdict)

    @property
    def verdict(self) -> str:
        """As `Run.verdict`. A worker that wrote nothing casts no doubt on the rest."""
        if self[Verdict.DID_NOT_LAND] > self["corrected"] or self["lostFailure"]:
            return Verdict.DID_NOT_LAND.value
        is_unsure = self[Verdict.INCONCLUSIVE] or self["gaps"] or self["open"] or not self.writes
        return Verdict.INCONCLUSIVE.value if is_unsure else Verdict.LANDED.value
