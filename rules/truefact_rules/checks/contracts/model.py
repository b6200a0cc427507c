"""A contract once it has been parsed, and what its checks find."""

from collections.abc import Callable
from typing import Any

from msgspec import Struct

from truefact_rules.base.values import ABSENT

DEFAULT_TIMEOUT_MS = 2000


class FileExists(Struct, frozen=True):
    path: str
    min_size: float | None = None
    contains: str | None = None


class Http(Struct, frozen=True):
    url: str
    status: int | None = None
    json_path: str | None = None
    equals: Any = ABSENT


class Shell(Struct, frozen=True):
    cmd: str
    exit_code: int | None = None
    stdout_matches: str | None = None


class Result(Struct, frozen=True):
    path: str
    exists: bool | None = None
    equals: Any = ABSENT


class Schema(Struct, frozen=True):
    shape: dict[str, str]
    path: str = ""


class Predicate(Struct, frozen=True):
    verify: Callable[..., Any]
    describe: str


Check = FileExists | Http | Shell | Result | Schema | Predicate


class Contract(Struct, frozen=True):
    tool: str
    checks: tuple[Check, ...]
    description: str = ""
    timeout_ms: float = DEFAULT_TIMEOUT_MS
    wait_ms: float = 0

    @property
    def longest_ms(self) -> float:
        """A look that begins just before the wait is spent is followed by one more."""
        return self.wait_ms + self.timeout_ms * (2 if self.wait_ms else 1)


class Finding(Struct, frozen=True):
    """`holds` is None when the check could not tell."""

    holds: bool | None
    expected: str
    actual: str


class Unverifiable(Exception):
    """The check cannot be made. The message is ours, and says why."""
