"""What an agent is told of its writes, and how its last word compares with them."""

import threading
from collections.abc import Callable

from msgspec import Struct

from truefact.log.advice import explained, told
from truefact.log.records import GapRecord, LogRecord, ObservedRecord, WriteRecord
from truefact.log.standing import Standing
from truefact_rules.base.recent import Recent
from truefact_rules.base.verdict import Reason, Verdict

_MAX_TOLD_AT_ONCE = 5
_MAX_KEPT = 1000


class Comparison(Struct, frozen=True):
    """A run's evidence beside the agent's claim. `claimed` is None if the agent never finished."""

    verdict: str
    claimed: bool | None
    failures: tuple[str, ...]
    head: str
    not_judged: tuple[str, ...] = ()

    @property
    def false_success(self) -> bool:
        return self.claimed is True and self.verdict == Verdict.DID_NOT_LAND

    def __str__(self) -> str:
        said = {True: "claims success", False: "admits failure", None: "did not finish"}[self.claimed]
        agrees = self.claimed is None or self.claimed == (self.verdict == Verdict.LANDED)
        summary = f"the agent {said}, {'and' if agrees else 'but'} the run is {self.verdict}"
        causes = (*self.failures[-_MAX_TOLD_AT_ONCE:], *self.not_judged[-_MAX_TOLD_AT_ONCE:])
        return "; ".join((summary, *(cause.removesuffix(".") for cause in causes)))


class Briefing:
    """Hears records on the session's thread, and is asked on the agent's."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._untold: Recent[object, tuple[ObservedRecord, str]] = Recent(_MAX_KEPT)
        self._landed_attempts: Recent[int | None, object] = Recent(_MAX_KEPT)
        self._standing = Standing()

    def hear(self, record: LogRecord, message: str | None = None) -> None:
        """`message` is the site's own, already redacted."""
        if not isinstance(record, ObservedRecord):
            return
        with self._lock:
            was_told = record.supersedes not in self._untold
            for earlier in (record.supersedes, *self._standing.take(record, explained)):
                self._untold.pop(earlier, None)
            network = record.evidence.network
            if record.verdict is Verdict.LANDED and network and network.attempts:
                self._landed_attempts.put(record.seq, network.attempts)
                if was_told and self._landed_attempts.get(record.supersedes) == network.attempts:
                    return  # A later read has only confirmed it.
            if sentence := sentence_for(record, message):
                self._untold.put(object() if record.seq is None else record.seq, (record, sentence))

    def news(self, is_due: Callable[[ObservedRecord], bool] = lambda _: True) -> str:
        """One sentence for each write since the last call. In a flood, failures come first."""
        with self._lock:
            due = {key: sentence for key, (record, sentence) in self._untold.items() if is_due(record)}
            for key in due:
                del self._untold[key]
            failed = {failure.seq for failure in self._standing.failures}
        chosen = sorted(due, key=failed.__contains__)[-_MAX_TOLD_AT_ONCE:]
        more = len(failed.intersection(due).difference(chosen))
        rest = [f"TrueFact: {more:,} more did NOT land."] if more else []
        return "\n".join([*(sentence for key, sentence in due.items() if key in chosen), *rest])

    def objection(self) -> str:
        with self._lock:
            due = self._standing.to_object_to()
        if not due:
            return ""
        grounds = [
            f"this {what}: {' '.join(texts[-_MAX_TOLD_AT_ONCE:])}"
            for judged, what in ((True, "did not land"), (False, "seemed to fail and could not be judged"))
            if (texts := [failure.text for failure in due if failure.judged is judged])
        ]
        return f"TrueFact refused your `done`, because {' And '.join(grounds)} Do that, or report failure."


def sentence_for(record: ObservedRecord, message: str | None) -> str:
    """Empty for a step that the agent needs no word about, such as a field that took its value."""
    if isinstance(record, GapRecord) and record.not_judged:
        return f"TrueFact: this seemed to fail and could not be judged: {explained(record)}"
    if not isinstance(record, WriteRecord):
        return ""
    was_sent = record.evidence.network is not None
    if record.verdict == Verdict.DID_NOT_LAND:
        return f"TrueFact: this did NOT land, whatever the page says: {explained(record, message)}"
    if record.verdict == Verdict.LANDED:
        is_write = was_sent or record.reason == Reason.PAGE_CONFIRMED.code
        return f"TrueFact: this has landed, so do not repeat it: {told(record)}" if is_write else ""
    if was_sent:
        return f"TrueFact: this may or may not have landed: {explained(record, message)}"
    return f"TrueFact: this had no effect: {told(record)}" if record.reason == Reason.NO_CHANGE.code else ""
