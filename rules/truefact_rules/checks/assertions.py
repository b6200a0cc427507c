"""What a user expects of a run's writes, forbids, or does not care about."""

from collections.abc import Sequence

from msgspec import Struct

from truefact_rules.base.blanks import OMITTED, Redacts, could_match
from truefact_rules.base.patterns import text_matches, url_matches
from truefact_rules.base.verdict import Verdict


class Attempted(Struct, frozen=True):
    """One transaction, or a step that has none. `order` sorts them by when they were sent."""

    action: str
    verdict: str
    order: tuple[str, int, int]
    # Each method and URL that it was sent to. A retry or a redirect can add one.
    targets: tuple[tuple[str, str], ...] = (("", ""),)
    operation: str = ""
    times: int = 1


class Selector(Struct, frozen=True, kw_only=True):
    """A `forbid` or `ignore` rule. Every part that is given must match."""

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


class ExpectRule(Selector, frozen=True, kw_only=True):
    count: int | None = None
    min: int | None = None
    max: int | None = None
    after: str = ""

    @property
    def bounds(self) -> tuple[int, int | None]:
        if self.count is not None:
            return self.count, self.count
        return (int(self.max != 0) if self.min is None else self.min), self.max


class Assertions(Struct, frozen=True):
    expect: tuple[ExpectRule, ...] = ()
    forbid: tuple[Selector, ...] = ()
    ignore: tuple[Selector, ...] = ()

    def excuses(self, culprits: Sequence[Attempted]) -> bool:
        """Whether all that went wrong in one step is ignored."""
        return all(any(rule.matches(write) for rule in self.ignore) for write in culprits)

    def might_excuse(self, culprits: Sequence[Attempted], redacts: Redacts) -> bool:
        """Whether it could have been, but for what the log left out."""
        return all(any(rule.might_match(write, redacts) for rule in self.ignore) for write in culprits)


def shortfall(rule: ExpectRule, matched: Sequence[Attempted], earlier: Sequence[Attempted]) -> str | None:
    """Why the expectation fails. `earlier` is what matched the rule that its `after` names."""
    landed = _landed(matched)
    times = times_landed(matched)
    least, most = rule.bounds
    if times < least or (most is not None and times > most):
        if least == most:
            wanted = f"exactly {least}"
        else:
            wanted = f"at least {least}" if times < least else f"at most {most}"
        if not matched:
            return f"expected {wanted} to land, and none was sent"
        return f"expected {wanted} to land, and {times} of {sum(write.times for write in matched)} did"
    if rule.after and landed:
        before = _landed(earlier)
        if not before:
            return f"expected it after {rule.after!r}, which never landed"
        if min(landed) <= min(before):
            return f"expected it after {rule.after!r}, and it came first"
    return None


def _landed(writes: Sequence[Attempted]) -> list[tuple[str, int, int]]:
    return [write.order for write in writes if write.verdict == Verdict.LANDED]


def times_landed(writes: Sequence[Attempted]) -> int:
    return sum(write.times for write in writes if write.verdict == Verdict.LANDED)
