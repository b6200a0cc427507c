"""How each [[expect]] and [[forbid]] fares, in memory that does not grow with what they match."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from truefact.base.printable import counted
from truefact.log.reader import Entry, Run
from truefact.log.records import ObservedRecord, UnjudgedRecord
from truefact.log.requests import requests_of
from truefact.reports.assertions.attempts import can_be_superseded, redacts, stands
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


@dataclass(slots=True)
class _Cited:
    """The first few records that bear on a rule, and the number of them all."""

    total: int = 0
    entries: list[Entry[ObservedRecord]] = field(default_factory=list)
    _open: dict[int | None, Entry[ObservedRecord]] = field(default_factory=dict)

    def add(self, entry: Entry[ObservedRecord]) -> None:
        self._open.pop(entry.record.supersedes, None)
        if len(self._open) + len(self.entries) < MAX_CITED:
            self._open[entry.seq] = entry

    def close_run(self) -> None:
        self.entries += filter(stands, self._open.values())
        self._open.clear()

    def case(self, name: str, problem: str | None) -> Case:
        if problem is None:
            return Case(name, is_rule=True)
        line = self.entries[0].line if self.entries else None
        records = tuple(entry.record for entry in self.entries)
        return Case(name, problem, line, records, max(self.total - len(records), 0), is_rule=True)


@dataclass(slots=True)
class _Progress:
    rule: ExpectRule
    score: Score = field(default_factory=Score)
    cited: _Cited = field(default_factory=_Cited)
    doubt: str = ""
    lacks_fields: str = ""
    closest_miss: list[str] = field(default_factory=list)


class Expectations:
    def __init__(self, rules: Sequence[ExpectRule], redactor: "Redactor | None" = None) -> None:
        self._rules = [_Progress(rule) for rule in rules]
        self._redactor = redactor
        self._nearest = Nearest()
        # A record's seq if it can be superseded, a rule's place, and the arguments of `Score.add`.
        self._rows: Spool[tuple[int | None, int, list[tuple[bool | None, Order, int]]]] = Spool()

    def take(self, entry: Entry[ObservedRecord], given: ObservedRecord, writes: list[Attempted]) -> None:
        """`given` is the record before redaction, if that is at hand, and `writes` are its own."""
        self._nearest.note(entry.record)
        if isinstance(given, UnjudgedRecord) or not given.times:
            return
        for place, progress in enumerate(self._rules):
            if rows := [row for write in writes if (row := self._weighed(progress, write, given))]:
                self._rows.append((entry.seq if can_be_superseded(given) else None, place, rows))
                progress.cited.add(entry)

    def close_run(self, run: Run) -> None:
        for seq, place, rows in self._rows:
            if seq is None or run.tally.is_last_word(seq):
                self._rules[place].cited.total += 1
                for row in rows:
                    self._rules[place].score.add(*row)
        self._rows = Spool()
        for progress in self._rules:
            progress.cited.close_run()

    def cases(self) -> Iterator[Case]:
        named = {each.rule.name: each for each in self._rules if each.rule.name}
        for each in self._rules:
            yield each.cited.case(f"expect {each.rule}", self._problem(each, named.get(each.rule.after)))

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
            if rule.kept and any(_landed_unread(entry.record) for entry in progress.cited.entries):
                return f"{problem}. {_READ_IT_BACK}"
        return problem

    def _weighed(
        self, progress: _Progress, write: Attempted, given: ObservedRecord
    ) -> tuple[bool | None, Order, int] | None:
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


@dataclass(slots=True)
class _Sightings:
    times: int = 0
    cited: _Cited = field(default_factory=_Cited)
    latest: tuple[Attempted, Entry[ObservedRecord]] | None = None

    def case(self, name: str, problem: str) -> Case:
        """What was sent stays sent, even if only a record that was superseded shows it."""
        if self.latest and not self.cited.entries:
            self.cited.entries.append(self.latest[1])
        return self.cited.case(name, problem)


class Prohibitions:
    def __init__(self, rules: Sequence[Selector]) -> None:
        self._rules = [(rule, _Sightings(), _Sightings()) for rule in rules]
        """Each with what it matches, and what it might."""
        self._rows: Spool[tuple[int | None, int, bool, int]] = Spool()

    def take(self, entry: Entry[ObservedRecord], writes: list[Attempted]) -> None:
        seq = entry.seq if can_be_superseded(entry.record) else None
        for place, (rule, sure, unsure) in enumerate(self._rules):
            matched = [write for write in writes if rule.matches(write)]
            if seen := matched or [write for write in writes if _might_match(rule, write)]:
                sightings = sure if matched else unsure
                sightings.latest = seen[0], entry
                sightings.cited.add(entry)
                self._rows.append((seq, place, bool(matched), sum(write.times for write in seen)))

    def close_run(self, run: Run) -> None:
        for seq, place, is_sure, times in self._rows:
            if times and (seq is None or run.tally.is_last_word(seq)):
                _, sure, unsure = self._rules[place]
                sightings = sure if is_sure else unsure
                sightings.times += times
                sightings.cited.total += 1
        self._rows = Spool()
        for _, sure, unsure in self._rules:
            sure.cited.close_run()
            unsure.cited.close_run()

    def cases(self) -> Iterator[Case]:
        for rule, sure, unsure in self._rules:
            name = f"forbid {rule}"
            if sure.latest:
                times = counted(sure.times or sure.latest[0].times, "time")
                yield sure.case(name, f"it was attempted {times}")
            elif unsure.latest:
                yield unsure.case(name, f"cannot be decided: {_blank_in(unsure.latest[0])}")
            else:
                yield Case(name, is_rule=True)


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
