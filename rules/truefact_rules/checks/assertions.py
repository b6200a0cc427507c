"""What a user expects of a run's writes, forbids, or does not care about."""

from collections.abc import Iterator, Sequence
from enum import Enum
from functools import cached_property
from typing import Any

from msgspec import Struct

from truefact_rules.base.blanks import OMITTED, Redacts, could_match
from truefact_rules.base.patterns import text_matches, url_matches
from truefact_rules.base.verdict import Verdict
from truefact_rules.base.wanted import Wanted, all_hold

Order = tuple[str, int, int]

_VERBS: dict[str, str] = {
    Verdict.LANDED: "land",
    Verdict.DID_NOT_LAND: "fail",
    Verdict.INCONCLUSIVE: "end inconclusive",
}


class Doubt(Enum):
    """Why the value of a sent field is not known."""

    NOT_KEPT = "not-kept"
    REDACTED = "redacted"
    TOO_LONG = "too-long"
    UNREAD = "unread"
    REPEATED = "repeated"


class SentCall(Struct, frozen=True):
    """What one call sent, by path: a value, ABSENT or a Doubt."""

    values: dict[str, Any]
    operation: str = ""


class Attempted(Struct, frozen=True):
    """One transaction, or a step that has none. `order` sorts them by when they were sent."""

    action: str
    verdict: str
    order: Order
    # Each method and URL that it was sent to. A retry or a redirect can add one.
    targets: tuple[tuple[str, str], ...] = (("", ""),)
    operation: str = ""
    times: int = 1
    status: int | None = None
    sent: tuple[SentCall, ...] = ()
    is_exact: bool = False
    """It has not been through the log, so it has no blanks."""
    was_read_back: bool = False
    test: str = ""


class Selector(Struct, frozen=True, kw_only=True):
    """A `forbid` rule, and the base of the others. Every part that is given must match."""

    name: str = ""
    method: str = ""
    url: str = ""
    operation: str = ""
    action: str = ""

    def matches(self, write: Attempted) -> bool:
        return (
            any(self._matches_method(method) and self._matches_url(url) for method, url in write.targets)
            and self._matches_operation(write.operation)
            and (not self.action or text_matches(self.action, write.action))
        )

    def might_match(self, write: Attempted, redacts: Redacts) -> bool:
        """Whether it could match what the log left out."""
        return (
            any(
                (method == OMITTED or self._matches_method(method))
                and (self._matches_url(url) or could_match(self.url, url, redacts))
                for method, url in write.targets
            )
            and (write.operation == OMITTED or self._matches_operation(write.operation))
            and (
                not self.action
                or text_matches(self.action, write.action)
                or could_match(self.action, write.action, redacts)
            )
        )

    def _matches_method(self, method: str) -> bool:
        return not self.method or text_matches(self.method.upper(), method.upper())

    def _matches_url(self, url: str) -> bool:
        return not self.url or (bool(url) and url_matches(self.url, url))

    def _matches_operation(self, operation: str) -> bool:
        # A batch names its operations with commas between.
        names = (operation, *map(str.strip, operation.split(",")))
        return not self.operation or any(text_matches(self.operation, name) for name in names)

    def __str__(self) -> str:
        parts = " ".join(filter(None, (self.method.upper(), self.url, self.operation, self.action)))
        return f"{self.name} ({parts})" if self.name else parts


class IgnoreRule(Selector, frozen=True, kw_only=True):
    test: str = ""
    status: tuple[int, ...] = ()

    def applies_to(self, write: Attempted) -> bool:
        """A test's name without its `[parameters]` stands for each of them."""
        names = write.test, write.test.partition("[")[0]
        is_in_test = not self.test or any(text_matches(self.test, name) for name in names)
        return is_in_test and (not self.status or write.status in self.status)


class ExpectRule(Selector, frozen=True, kw_only=True):
    """Of the writes that it selects, it counts those that meet its `verdict`, `status`, `sent` and `kept`."""

    count: int | None = None
    min: int | None = None
    max: int | None = None
    after: str = ""
    verdict: tuple[str, ...] = (Verdict.LANDED,)
    status: tuple[int, ...] = ()
    sent: tuple[tuple[str, Wanted], ...] = ()
    kept: bool = False

    @property
    def bounds(self) -> tuple[int, int | None]:
        if self.count is not None:
            return self.count, self.count
        return (int(self.max != 0) if self.min is None else self.min), self.max

    def counts(self, write: Attempted) -> bool | None:
        """For one that it selects. None if that turns on a field that is in doubt."""
        if write.verdict not in self.verdict or (self.status and write.status not in self.status):
            return False
        if self.kept and not write.was_read_back:
            return False
        if not self.sent:
            return True
        outcomes = {all_hold(holds for holds, *_ in self._compared(call)) for call in self._calls(write)}
        return True if True in outcomes else None if None in outcomes else False

    def misses(self, write: Attempted) -> list[tuple[str, Wanted, Any]]:
        """Each path that is not as wanted, with what was found there, in the call that comes closest."""
        calls = [[each for each in self._compared(call) if not each[0]] for call in self._calls(write)]
        closest = min(calls, key=lambda misses: sum(holds is False for holds, *_ in misses), default=[])
        return [(path, wanted, found) for _, path, wanted, found in closest]

    def _calls(self, write: Attempted) -> list[SentCall]:
        """In a batch, the fields must be those of the operation that the rule names."""
        calls = write.sent or (SentCall({}),)
        own = [call for call in calls if call.operation and self._matches_operation(call.operation)]
        return own if own and self.operation else list(calls)

    def _compared(self, call: SentCall) -> Iterator[tuple[bool | None, str, Wanted, Any]]:
        for path, wanted in self.sent:
            found = call.values.get(path, Doubt.NOT_KEPT)
            yield None if isinstance(found, Doubt) else wanted.holds(found), path, wanted, found


class Assertions(Struct, frozen=True, dict=True):
    expect: tuple[ExpectRule, ...] = ()
    forbid: tuple[Selector, ...] = ()
    ignore: tuple[IgnoreRule, ...] = ()

    def __add__(self, other: "Assertions") -> "Assertions":
        return Assertions(self.expect + other.expect, self.forbid + other.forbid, self.ignore + other.ignore)

    @cached_property
    def paths(self) -> tuple[str, ...]:
        """Of every sent field that a rule names."""
        return tuple(dict.fromkeys(path for rule in self.expect for path, _ in rule.sent))

    def excuse_for(self, culprits: Sequence[Attempted]) -> str | None:
        """Gives "wanted" or "ignored", if each thing that went wrong in one step is one or the other."""
        unwanted = [write for write in culprits if not self._wants(write)]
        if all(any(rule.matches(write) for rule in self._ignoring(write)) for write in unwanted):
            return "ignored" if unwanted else "wanted"
        return None

    def _wants(self, write: Attempted) -> bool:
        return any(rule.bounds[1] != 0 and rule.matches(write) and rule.counts(write) for rule in self.expect)

    def might_excuse(self, culprits: Sequence[Attempted], redacts: Redacts) -> bool:
        """Whether it could have been, but for what the log left out."""
        return all(any(rule.might_match(each, redacts) for rule in self._ignoring(each)) for each in culprits)

    def _ignoring(self, write: Attempted) -> list[IgnoreRule]:
        return [rule for rule in self.ignore if rule.applies_to(write)]


class Score(Struct):
    """How many writes a rule selects, how many of them count, and how many more may."""

    selected: int = 0
    counted: int = 0
    maybe: int = 0
    first: Order | None = None
    first_maybe: Order | None = None

    def add(self, counts: bool | None, order: Order, times: int) -> None:
        self.selected += times
        if counts:
            self.counted, self.first = self.counted + times, min(order, self.first or order)
        elif counts is None:
            self.maybe, self.first_maybe = self.maybe + times, min(order, self.first_maybe or order)

    @property
    def at_most(self) -> "Score":
        first = min(filter(None, (self.first, self.first_maybe)), default=None)
        return Score(self.selected, self.counted + self.maybe, first=first)


def shortfall(rule: ExpectRule, score: Score, earlier: Score) -> str | None:
    """Why the expectation fails. `earlier` is the score of the rule that its `after` names."""
    least, most = rule.bounds
    if score.counted < least or (most is not None and score.counted > most):
        if least == most:
            wanted = f"exactly {least}"
        else:
            wanted = f"at least {least}" if score.counted < least else f"at most {most}"
        status = " or ".join(map(str, rule.status))
        terms = " and ".join([f"status {status}"] * bool(status) + ["those fields"] * bool(rule.sent))
        wanted += " to " + " or ".join(_VERBS[each] for each in rule.verdict) + (terms and f" with {terms}")
        wanted += " and be read back" * rule.kept
        did = f"{score.counted:,} of {score.selected:,} did" if score.selected else "none was sent"
        return f"expected {wanted}, and {did}"
    if rule.after and score.first:
        if not earlier.first:
            return f"expected it after {rule.after!r}, which never landed"
        if score.first <= earlier.first:
            return f"expected it after {rule.after!r}, and it came first"
    return None


def is_undecided(rule: ExpectRule, score: Score, earlier: Score) -> bool:
    """Whether the outcome turns on the writes that may or may not count."""
    ways = [(own, other) for own in (score, score.at_most) for other in (earlier, earlier.at_most)]
    passes = {shortfall(rule, own, other) is None for own, other in ways}
    return len(passes) > 1 or score.counted < rule.bounds[0] <= score.at_most.counted
