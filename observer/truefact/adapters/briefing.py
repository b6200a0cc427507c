"""What an agent is told of its writes, and how its last word compares with them."""

import threading

from msgspec import Struct

from truefact.hooks.brief import brief
from truefact.log.fields import list_at, mapping_at
from truefact.log.records import Record
from truefact_rules.verdict import Reason, Verdict

_MAX_TOLD_AT_ONCE = 5
_MAX_KEPT = 1000


class Comparison(Struct, frozen=True):
    """A run's evidence beside the agent's claim. `claimed` is None if the agent never finished."""

    verdict: str
    claimed: bool | None
    failures: tuple[str, ...]
    head: str

    @property
    def false_success(self) -> bool:
        return self.claimed is True and self.verdict == Verdict.DID_NOT_LAND

    def __str__(self) -> str:
        said = {True: "claims success", False: "admits failure", None: "did not finish"}[self.claimed]
        agrees = self.claimed is None or self.claimed == (self.verdict == Verdict.LANDED)
        summary = f"the agent {said}, {'and' if agrees else 'but'} the run is {self.verdict}"
        return "; ".join((summary, *self.failures[-_MAX_TOLD_AT_ONCE:]))


class Briefing:
    """Hears records on the session's thread, and is asked on the agent's."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._untold: dict[object, str] = {}
        self._failures: dict[object, str] = {}
        self._objected: set[object] = set()

    def hear(self, record: Record) -> None:
        if record["kind"] != "write":
            return
        key = record.get("seq", object())
        with self._lock:
            self._untold.pop(record.get("supersedes"), None)
            for earlier in (
                record.get("supersedes"),
                record.get("corrects"),
                *list_at(record, "alsoCorrects"),
            ):
                self._failures.pop(earlier, None)
            if record["verdict"] == Verdict.DID_NOT_LAND:
                self._failures[key] = brief(record)
            if sentence := sentence_for(record):
                self._untold[key] = sentence
            for kept in (self._untold, self._failures):
                if len(kept) > _MAX_KEPT:
                    del kept[next(iter(kept))]

    def news(self) -> str:
        """One sentence for each write since the last call. In a flood, failures come first."""
        with self._lock:
            untold, self._untold = self._untold, {}
            chosen = sorted(untold, key=self._failures.__contains__)[-_MAX_TOLD_AT_ONCE:]
        return "\n".join(sentence for key, sentence in untold.items() if key in chosen)

    def objection(self) -> str:
        """Each failure is grounds for refusing once, so that one beyond mending never traps the agent."""
        with self._lock:
            fresh = [text for key, text in self._failures.items() if key not in self._objected]
            self._objected = set(self._failures)
        if not fresh:
            return ""
        listed = "; ".join(fresh[-_MAX_TOLD_AT_ONCE:])
        return (
            f"TrueFact refused your `done`, because this did not land: {listed}. Mend it, or report failure."
        )

    def failures(self) -> tuple[str, ...]:
        with self._lock:
            return tuple(self._failures.values())


def sentence_for(record: Record) -> str:
    """Empty for a step that the agent needs no word about, such as a field that took its value."""
    was_sent = bool(mapping_at(record, "evidence", "network"))
    if record["verdict"] == Verdict.DID_NOT_LAND:
        return f"TrueFact: this did NOT land, whatever the page says: {brief(record)}."
    if record["verdict"] == Verdict.LANDED:
        is_write = was_sent or record["reason"] == Reason.PAGE_CONFIRMED.code
        return f"TrueFact: this has landed, so do not repeat it: {brief(record)}." if is_write else ""
    if was_sent:
        return f"TrueFact: this may or may not have landed, so check before repeating it: {brief(record)}."
    return (
        f"TrueFact: this had no effect: {brief(record)}." if record["reason"] == Reason.NO_CHANGE.code else ""
    )
