"""How each [[expect]] and [[forbid]] fares, in memory that does not grow with what they match."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

from truefact.base.printable import counted
from truefact.log.reader import Entry, Run
from truefact.log.records import ObservedRecord, UnjudgedRecord
from truefact.log.requests import requests_of
from truefact.reports.assertions.attempts import can_be_superseded, redacts
from truefact.reports.assertions.cases import Case
from truefact.reports.assertions.nearest import Nearest
from truefact.reports.assertions.sent_fields import MAX_STORED, content_in, is_secret, shown
from truefact.reports.assertions.spool import Spool
from truefact_rules.base.blanks import OMITTED, has_blanks, is_folded_url
from truefact_rules.base.values import ABSENT, quoted
from truefact_rules.base.verdict import Verdict
from truefact_rules.base.wanted import Wanted
from truefact_rules.checks.assertions import (
    Attempted,
    Doubt,
    ExpectRule,
    Order,
    Score,
    Selector,
    is_undecided,
    shortfall,
)

if TYPE_CHECKING:
    from truefact.log.redact import Redactor

MAX_CITED = 100

_ON_THE_SPOT = "Give the rules to `watch --with` or `replay --with`"
_READ_IT_BACK = (
    "It landed, but no later read showed what was entered. Reopen or reload the record after saving, "
    "and do not use --no-body-errors"
)
_DOUBTS = {
    Doubt.NOT_KEPT: f"is not in the log, which keeps only the fields that rules named. {_ON_THE_SPOT}",
    Doubt.REDACTED: f"is redacted in the log. {_ON_THE_SPOT}, which see it before that",
    Doubt.TOO_LONG: f"is over the {MAX_STORED:,} characters that a log keeps. {_ON_THE_SPOT}",
    Doubt.UNREAD: "may be in a body that could not be read: one over 1 MiB, or neither JSON nor a form",
    Doubt.REPEATED: "is of background calls that share a record. Give them a [[rule]] with judge = true",
}


_Row = tuple[bool | None, Order, int]
"""The arguments of `Score.add`."""


class _Matches:
    """The writes that bear on a rule: their score by their last words, and the first few of their records."""

    def __init__(self) -> None:
        self.score, self.records = Score(), 0
        self.cited: list[Entry[ObservedRecord]] = []
        self._in_run: dict[int | None, Entry[ObservedRecord]] = {}
        self._rows: Spool[tuple[int | None, list[_Row]]] = Spool()

    def add(self, entry: Entry[ObservedRecord], rows: list[_Row]) -> None:
        self._rows.append((entry.seq if can_be_superseded(entry.record) else None, rows))
        self._in_run.pop(entry.record.supersedes, None)
        if entry.record.times and len(self._in_run) + len(self.cited) < MAX_CITED:
            self._in_run[entry.seq] = entry

    def close_run(self, run: Run) -> None:
        for seq, rows in self._rows:
            if seq is None or run.tally.is_last_word(seq):
                self.records += any(times for *_, times in rows)
                for row in rows:
                    self.score.add(*row)
        for entry in self._in_run.values():
            if not can_be_superseded(entry.record) or run.tally.is_last_word(entry.seq):
                self.cited.append(entry)
        self._rows, self._in_run = Spool(), {}

    def case(self, name: str, problem: str | None) -> Case:
        if problem is None:
            return Case(name, is_rule=True)
        line = self.cited[0].line if self.cited else None
        records = tuple(entry.record for entry in self.cited)
        return Case(name, problem, line, records, max(self.records - len(records), 0), is_rule=True)


class _Progress(_Matches):
    def __init__(self, rule: ExpectRule) -> None:
        super().__init__()
        self.rule, self.doubt, self.lacks_fields = rule, "", ""
        self.closest_miss: list[str] = []


class Expectations:
    def __init__(self, rules: Sequence[ExpectRule], redactor: "Redactor | None" = None) -> None:
        self._rules = [_Progress(rule) for rule in rules]
        self._redactor = redactor
        self._nearest = Nearest()

    def take(self, entry: Entry[ObservedRecord], given: ObservedRecord, writes: list[Attempted]) -> None:
        """`given` is the record before redaction, if that is at hand, and `writes` are its own."""
        self._nearest.note(entry.record)
        if isinstance(given, UnjudgedRecord) or not given.times:
            return
        for progress in self._rules:
            if rows := [row for write in writes if (row := self._weighed(progress, write, given))]:
                progress.add(entry, rows)

    def close_run(self, run: Run) -> None:
        for progress in self._rules:
            progress.close_run(run)

    def cases(self) -> Iterator[Case]:
        named = {each.rule.name: each for each in self._rules if each.rule.name}
        for each in self._rules:
            yield each.case(f"expect {each.rule}", self._problem(each, named.get(each.rule.after)))

    def _problem(self, progress: _Progress, after: _Progress | None) -> str | None:
        rule, score, earlier = progress.rule, progress.score, after.score if after else Score()
        if progress.lacks_fields:
            return f"cannot be decided: {progress.lacks_fields}"
        if is_undecided(rule, score, earlier):
            return f"cannot be decided: {progress.doubt if score.maybe or not after else after.doubt}"
        problem = shortfall(rule, score, earlier)
        if problem and not score.selected and (nearest := self._nearest.to(rule)):
            return f"{problem}. {nearest}"
        if problem and score.counted < rule.bounds[0]:
            if progress.closest_miss:
                return f"{problem}. {'; '.join(progress.closest_miss)}"
            if rule.kept and any(_landed_unread(entry.record) for entry in progress.cited):
                return f"{problem}. {_READ_IT_BACK}"
        return problem

    def _weighed(self, progress: _Progress, write: Attempted, given: ObservedRecord) -> _Row | None:
        """None if the rule has nothing to do with it."""
        rule = progress.rule
        if not rule.matches(write):
            if not _might_match(rule, write) or rule.counts(write) is False:
                return None
            progress.doubt = progress.doubt or _blank_in(write)
            return None, write.order, write.times
        counts = rule.counts(write)
        misses = rule.misses(write) if rule.sent and not counts else []
        if lacking := [path for path, _, found in misses if found is Doubt.NOT_KEPT]:
            progress.lacks_fields = f"the sent field {lacking[0]} {_DOUBTS[Doubt.NOT_KEPT]}"
        elif counts is None:
            path, _, found = misses[0]
            why = _DOUBTS[found] if isinstance(found, Doubt) else "took its pattern too long to search"
            progress.doubt = progress.doubt or f"the sent field {path} {why}"
        elif misses and (not progress.closest_miss or len(misses) < len(progress.closest_miss)):
            progress.closest_miss = [self._beside(*miss, given, write) for miss in misses]
        return counts, write.order, write.times

    def _beside(self, path: str, wanted: Wanted, found: Any, given: ObservedRecord, write: Attempted) -> str:
        from truefact.log.redact import Redactor

        redactor = self._redactor or Redactor()
        hides = any(is_secret(redactor, name) for name in (path, *path.split(".")))
        expected = "a secret" if hides else wanted
        requests = requests_of(given)
        content = content_in(requests[write.order[2]]) if write.order[2] < len(requests) else None
        if found is ABSENT or isinstance(found, Doubt):
            return f"{path}: expected {expected}, " + ("not sent" if found is ABSENT else "not known")
        value = shown(found, path, redactor, content)
        words = {Doubt.REDACTED: "another value, which is redacted", Doubt.TOO_LONG: "a long value"}
        sent = words[value] if isinstance(value, Doubt) else quoted(value, 200)
        return f"{path}: expected {expected}, sent {sent}"


class Prohibition:
    """What was sent stays sent, even if only a record that was superseded shows it."""

    def __init__(self, rule: Selector) -> None:
        self._rule, self._sure = rule, _Matches()
        self._latest: Entry[ObservedRecord] | None = None
        self._doubt: Case | None = None

    def take(self, entry: Entry[ObservedRecord], writes: list[Attempted]) -> None:
        rule = self._rule
        if matched := [write for write in writes if rule.matches(write)]:
            self._latest = entry
            self._sure.add(entry, [(True, write.order, write.times) for write in matched])
        elif unsure := next((write for write in writes if _might_match(rule, write)), None):
            problem = f"cannot be decided: {_blank_in(unsure)}"
            self._doubt = self._doubt or Case(
                f"forbid {rule}", problem, entry.line, (entry.record,), is_rule=True
            )

    def close_run(self, run: Run) -> None:
        self._sure.close_run(run)

    def case(self) -> Case:
        name, sure = f"forbid {self._rule}", self._sure
        if not self._latest:
            return self._doubt or sure.case(name, None)
        sure.cited = sure.cited or [self._latest]
        return sure.case(name, f"it was attempted {counted(sure.score.counted or 1, 'time')}")


def _landed_unread(record: ObservedRecord) -> bool:
    return record.verdict is Verdict.LANDED and not record.was_read_back


def _might_match(rule: Selector, write: Attempted) -> bool:
    return not write.is_exact and rule.might_match(write, redacts)


def _blank_in(write: Attempted) -> str:
    stored = next((url for _, url in write.targets if has_blanks(url)), write.action)
    is_folded = is_folded_url(stored) or write.operation == OMITTED
    cause = "stands for requests too many to list" if is_folded else "is stored in part only, after redaction"
    return (
        f"{stored[:200]} {cause}, and may match. "
        "Select by a part of the URL that the log keeps, such as */users/*"
    )
