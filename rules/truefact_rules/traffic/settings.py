"""The choices that a user makes about judging traffic, and their last word on a URL."""

from collections.abc import Iterable, Iterator
from typing import Any

import msgspec
from msgspec import UNSET, Struct

from truefact_rules.base.evidence import Evidence, Seen
from truefact_rules.base.patterns import url_matches
from truefact_rules.base.values import ABSENT, at_path
from truefact_rules.base.wanted import TESTS, Wanted, all_hold
from truefact_rules.traffic.scope import OriginPattern
from truefact_rules.web.http import Reply


class Condition(Struct, frozen=True, forbid_unknown_fields=True):
    """Holds when all that is given does. `json` is a dotted path, which with no test must be truthy."""

    status: int | tuple[int, ...] = ()
    json: str | None = None
    equals: Any = UNSET
    contains: Any = UNSET
    matches: Any = UNSET

    def __post_init__(self) -> None:
        if (tests := self._tests) and not self.json:
            raise ValueError(f"{tests[0].test} needs a json path")
        if isinstance(self.equals, str) and "*" in self.equals:
            raise ValueError(r"equals takes no wildcard. Use contains or matches, where a real star is \*")
        if not self.status and not self.json:
            raise ValueError("a condition needs a status or a json path")

    @property
    def _tests(self) -> list[Wanted]:
        return [Wanted(test, value) for test in TESTS if (value := getattr(self, test)) is not UNSET]

    def holds(self, reply: Reply) -> bool | None:
        """None when it turns on a body that could not be had, or on a pattern that ran out of time."""
        statuses = (self.status,) if isinstance(self.status, int) else self.status
        if statuses and reply.status not in statuses:
            return False
        if not self.json:
            return True
        if reply.body is None:
            return None
        value = at_path(reply.json, self.json)
        value = None if value is ABSENT else value
        if not (tests := self._tests):
            return bool(value)
        return all_hold(test.holds(value) for test in tests)


class UserRule(Struct, frozen=True, forbid_unknown_fields=True):
    url: str
    method: str | None = None
    operation: str | None = None
    ignore: bool = False
    judge: bool = False
    success: Condition | None = None
    failure: Condition | None = None

    def __post_init__(self) -> None:
        judges = self.judge or self.success or self.failure
        if bool(judges) == self.ignore:
            raise ValueError("a rule needs either ignore = true, or judge = true, success or failure")


class Settings(Struct, frozen=True, kw_only=True):
    api_origins: tuple[OriginPattern, ...] = ()
    read_bodies: bool = True
    only_user_actions: bool = False
    rules: tuple[UserRule, ...] = ()
    keeps_content: bool = False
    """Each attempt carries what it sent, for expectations to read."""
    read_page: bool = True
    switched_off: frozenset[Seen] = frozenset()
    ignored_elements: tuple[str, ...] = ()
    """Selectors of the elements whose text is no message."""

    @property
    def reads_pages(self) -> bool:
        return self.read_bodies and self.read_page


def parse_rule(table: object) -> UserRule:
    """Raises ValueError, naming the key at fault."""
    return msgspec.convert(table, UserRule)


def rule_for(rules: Iterable[UserRule], method: str, url: str, operation: str | None) -> UserRule | None:
    """The first that matches."""
    for rule in rules:
        same_call = (rule.method or method).upper() == method and rule.operation in (None, operation)
        if same_call and url_matches(rule.url, url):
            return rule
    return None


def rule_evidence(rule: UserRule | None, reply: Reply) -> Iterator[Evidence]:
    failed = rule.failure.holds(reply) if rule and rule.failure else False
    succeeded = rule.success.holds(reply) if rule and rule.success else False
    if failed:
        yield Evidence(Seen.RULE_FAILURE)
    elif succeeded and failed is not None:
        yield Evidence(Seen.RULE_SUCCESS)
    elif reply.status >= 400 or rule is None:
        return
    elif failed is None or succeeded is None:
        why = "your rule needs its body" if reply.body is None else "your rule's pattern took too long on it"
        yield Evidence(Seen.RULE_UNCHECKED, why)
    elif rule.success and rule.failure:
        yield Evidence(Seen.RULE_UNDECIDED, "it matches neither your success nor your failure")
    elif rule.success:
        yield Evidence(Seen.RULE_FAILURE, "it lacks what you declared as success")
