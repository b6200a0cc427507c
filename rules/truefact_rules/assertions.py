"""What a user expects of a run's writes, forbids, or does not care about."""

from collections.abc import Sequence
from fnmatch import fnmatchcase

from msgspec import Struct

from truefact_rules.patterns import url_matches
from truefact_rules.verdict import Verdict


class Attempted(Struct, frozen=True):
    """One transaction, or a step that has none. `order` sorts them by when they were sent."""

    action: str
    verdict: str
    order: tuple[str, int, int]
    # Each method and URL that it was sent to. A retry or a redirect can add one.
    targets: tuple[tuple[str, str], ...] = (("", ""),)
    operation: str = ""


class Selector(Struct, frozen=True, kw_only=True):
    """A `forbid` or `ignore` rule. Every part that is given must match."""

    name: str = ""
    method: str = ""
    url: str = ""
    operation: str = ""
    action: str = ""

    def matches(self, write: Attempted) -> bool:
        # A batch names its operations with commas between.
        operations = [write.operation, *(name.strip() for name in write.operation.split(","))]
        return (
            any(self._matches_target(method, url) for method, url in write.targets)
            and (not self.operation or any(_covers(self.operation, name) for name in operations))
            and (not self.action or _covers(self.action, write.action))
        )

    def _matches_target(self, method: str, url: str) -> bool:
        if self.method and not _covers(self.method.upper(), method.upper()):
            return False
        return not self.url or (bool(url) and url_matches(self.url, url))

    def __str__(self) -> str:
        parts = " ".join(filter(None, (self.method.upper(), self.url, self.operation, self.action)))
        return f"{self.name} ({parts})" if self.name else parts


class Expectation(Selector, frozen=True, kw_only=True):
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
    expect: tuple[Expectation, ...] = ()
    forbid: tuple[Selector, ...] = ()
    ignore: tuple[Selector, ...] = ()

    def excuses(self, culprits: Sequence[Attempted]) -> bool:
        """Whether all that went wrong in one step is ignored."""
        return all(any(rule.matches(write) for rule in self.ignore) for write in culprits)


def shortfall(rule: Expectation, matched: Sequence[Attempted], earlier: Sequence[Attempted]) -> str | None:
    """Why the expectation fails. `earlier` is what matched the rule that its `after` names."""
    landed = _landed(matched)
    least, most = rule.bounds
    if len(landed) < least or (most is not None and len(landed) > most):
        if least == most:
            wanted = f"exactly {least}"
        else:
            wanted = f"at least {least}" if len(landed) < least else f"at most {most}"
        if not matched:
            return f"expected {wanted} to land, and none was sent"
        return f"expected {wanted} to land, and {len(landed)} of {len(matched)} did"
    if rule.after and landed:
        before = _landed(earlier)
        if not before:
            return f"expected it after {rule.after!r}, which never landed"
        if min(landed) <= min(before):
            return f"expected it after {rule.after!r}, and it came first"
    return None


def _landed(writes: Sequence[Attempted]) -> list[tuple[str, int, int]]:
    return [write.order for write in writes if write.verdict == Verdict.LANDED]


def _covers(pattern: str, text: str) -> bool:
    return bool(text) and fnmatchcase(text, pattern.replace("[", "[[]").replace("?", "[?]"))
