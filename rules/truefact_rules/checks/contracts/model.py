"""A contract, and what its checks find. A field's description completes the error "… must be …"."""

from collections.abc import Callable
from typing import Annotated, Any, Literal, get_args

from msgspec import Meta, Struct, field

from truefact_rules.base.values import ABSENT

_DAY_MS = 86_400_000
_Text = Annotated[str, Meta(description="text")]
_Name = Annotated[str, Meta(pattern=r"\S", description="text that is not empty")]
_Json = Annotated[Any, Meta(description="a JSON value")]
_Shape = Literal["string", "number", "boolean", "object", "array", "present"]


class FileExists(Struct, frozen=True, rename="camel"):
    path: _Name
    min_size: Annotated[float, Meta(ge=0, description="a number of bytes")] = 0
    contains: Annotated[str | None, Meta(description="text")] = None


class Http(Struct, frozen=True, rename="camel"):
    url: Annotated[str, Meta(pattern=r"(?i)^(https?://|\{\{)", description="an http:// or https:// URL")]
    status: Annotated[int, Meta(ge=100, le=599, description="an HTTP status code")] = 0  # 0 is any 2xx.
    json_path: Annotated[str | None, Meta(description="text")] = None
    equals: _Json = ABSENT
    method: Annotated[Literal["GET", "get"], Meta(description="GET, since a check changes nothing")] = "GET"


class Shell(Struct, frozen=True, rename="camel"):
    cmd: _Name
    exit_code: Annotated[int | None, Meta(description="a whole number")] = None
    stdout_matches: Annotated[str | None, Meta(description="a regular expression, as text")] = None


class Result(Struct, frozen=True):
    path: _Text
    exists: Annotated[bool | None, Meta(description="true or false")] = None
    equals: _Json = ABSENT


class Schema(Struct, frozen=True):
    shape: Annotated[dict[str, _Shape], Meta(description=f"an object whose values are in {get_args(_Shape)}")]
    path: _Text = ""


class Predicate(Struct, frozen=True):
    verify: Callable[..., Any]
    describe: _Name


Check = FileExists | Http | Shell | Result | Schema | Predicate


class Contract(Struct, frozen=True, rename="camel"):
    tool: _Name
    checks: tuple[Check, ...] = field(name="post")
    description: _Text = ""
    timeout_ms: Annotated[float, Meta(gt=0, le=_DAY_MS, description=f"above 0, at most {_DAY_MS:,}")] = 2000
    wait_ms: Annotated[float, Meta(ge=0, le=_DAY_MS, description=f"a number from 0 to {_DAY_MS:,}")] = 0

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
