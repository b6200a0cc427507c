"""Declared expectations: reading them from data, and checking each against what was seen."""

import re
from collections.abc import Iterable, Mapping
from itertools import groupby
from typing import Annotated, Literal

import regex
from msgspec import Meta, Struct, ValidationError, convert

from truefact_rules.base.urls import path_of
from truefact_rules.base.wanted import compiled
from truefact_rules.steps.reading import TabReading, TreeLine
from truefact_rules.web.signin import is_sign_in_url

MAX_EXPECTATIONS = 50
DENIED = (401, 403)
_MAX_TEXT = 2000
_HEADER = re.compile(r"[\w!#$%&'*+.^`|~-]+:[\t -~]{0,16384}", re.ASCII)
_MATCH_TIMEOUT_S = 0.5
_PASSWORD_FIELD = re.compile(r"""type=["']?password""", re.IGNORECASE)
_KEYS = {
    "text": ("matches", "role", "absent"),
    "element": ("selector", "absent"),
    "url": ("matches", "absent"),
    "probe": ("get", "text", "status", "headers", "absent"),
}


_Text = Annotated[str, Meta(pattern=r"\S", max_length=_MAX_TEXT)]


class _Given(Struct):
    role: _Text = ""
    selector: _Text = ""
    get: _Text = ""
    status: Annotated[int, Meta(ge=200, le=599)] | Literal["ok"] = "ok"
    headers: Annotated[dict[str, str], Meta(max_length=30)] = {}
    absent: bool = False


class StepExpectation(Struct, frozen=True, kw_only=True):
    kind: str
    pattern: "regex.Pattern[str] | None" = None
    role: str = ""
    selector: str = ""
    get: str = ""
    status: int | None = None
    headers: tuple[tuple[str, str], ...] = ()
    absent: bool = False

    def __str__(self) -> str:
        matching = f"/{self.pattern.pattern}/" if self.pattern else ""
        if self.kind == "probe":
            wanted = " and ".join(filter(None, (str(self.status or ""), matching))) or "2xx"
            return f"GET {self.get} {'not giving' if self.absent else 'giving'} {wanted}"
        subject = f"element {self.selector}" if self.selector else f"{self.role or self.kind} {matching}"
        return f"no {subject}" if self.absent else subject


class ExpectationCheck(Struct, frozen=True):
    """`met` is None when it could not be checked."""

    expectation: StepExpectation
    met: bool | None
    found: str = ""
    held_before: bool = False
    lapsed: bool = False
    """It was met for a while, as by a toast."""

    @property
    def detail(self) -> str:
        found = self.found or ("it held before the step too" if self.held_before and self.met else "")
        return f"{self.expectation} ({found})" if found else str(self.expectation)


class ProbeReply(Struct, frozen=True, rename="camel"):
    status: int = 0
    body: str = ""
    cut: bool = False
    redirected_to: str = ""
    may_be_redirected: bool = False
    """It came by a way that follows redirects without telling."""
    is_borrowed: bool = False
    """It was asked with the authorization that the page last sent there."""
    problem: str = ""


def parse_expectations(data: object) -> tuple[StepExpectation, ...]:
    """Raises ValueError, with the cause."""
    items = [] if data is None else [data] if isinstance(data, Mapping) else data
    if not isinstance(items, list | tuple) or len(items) > MAX_EXPECTATIONS:
        raise ValueError(f"expect must be a list of at most {MAX_EXPECTATIONS} objects")
    parsed = []
    for number, item in enumerate(items, 1):
        try:
            parsed.append(_parse(item))
        except ValueError as error:
            raise ValueError(f"expectation {number} {error}") from None
    return tuple(parsed)


def _parse(item: object) -> StepExpectation:
    if not isinstance(item, Mapping):
        raise ValueError("is not an object")
    kind = item.get("kind")
    if not isinstance(kind, str) or kind not in _KEYS:
        raise ValueError(f"needs a kind, one of: {', '.join(_KEYS)}")
    given = {key: value for key, value in item.items() if value is not None and key != "kind"}
    if unknown := [key for key in given if key not in _KEYS[kind]]:
        raise ValueError(
            f"has the unknown key {str(unknown[0])[:40]!r}; a {kind} takes {', '.join(_KEYS[kind])}"
        )
    if _KEYS[kind][0] not in given:
        raise ValueError(f"lacks {_KEYS[kind][0]!r}")
    try:
        typed = convert(given, _Given)
    except ValidationError as error:  # It never quotes a header, which may be a secret.
        raise ValueError(f"has a wrong value: {error}") from None
    for name, value in typed.headers.items():
        if ":" in name or not _HEADER.fullmatch(f"{name}:{value.strip()}"):
            raise ValueError("needs each header's name and value as one line of ASCII text")
        if name.lower() in ("cookie", "host", "origin", "referer"):
            raise ValueError(f"has the header {name}, which only the browser may set")
    pattern = given.get("matches", given.get("text"))
    return StepExpectation(
        kind=kind,
        pattern=None if pattern is None else _pattern(pattern),
        role=typed.role.strip().lower(),
        selector=typed.selector.strip(),
        get=typed.get.strip(),
        status=None if typed.status == "ok" else typed.status,
        headers=tuple((name.lower(), value.strip()) for name, value in typed.headers.items()),
        absent=typed.absent,
    )


def _pattern(given: object) -> "regex.Pattern[str]":
    source, flags = (given.pattern, given.flags) if isinstance(given, re.Pattern) else (given, 0)
    if not isinstance(source, str) or len(source) > _MAX_TEXT:
        raise ValueError(f"needs a regular expression, as text of up to {_MAX_TEXT} characters")
    pattern = compiled(source, flags & (re.I | re.S | re.X) | regex.MULTILINE, "has a pattern that")
    if pattern.search("") and pattern.search("\0"):
        raise ValueError("has a pattern that matches any text, so it would prove nothing")
    return pattern


def check_page(expectation: StepExpectation, page: TabReading | None) -> ExpectationCheck:
    if page is None:
        return ExpectationCheck(expectation, None, "the page could not be read")
    if expectation.kind == "element":
        target = page.target(expectation.selector)
        if target is None or not target.understood:
            return ExpectationCheck(expectation, None, "the selector is not understood")
        hidden = "it is there, but hidden" if target.found and not target.visible else ""
        return _check(expectation, target.visible, page.whole, hidden)
    if expectation.kind == "url":
        return _check(expectation, _search(expectation, [page.url]), True)
    whole = page.whole and not any(frame.truncated for frame in page.frames)
    check = _check(expectation, _search(expectation, _texts(page.lines(), expectation.role)), whole)
    passed = [] if check.met or expectation.absent else _texts(page.passed(), expectation.role)
    return ExpectationCheck(expectation, True, lapsed=True) if _search(expectation, passed) else check


def _texts(lines: Iterable[TreeLine], role: str) -> list[str]:
    """Markup splits a sentence into lines, so they are tried both apart and run together."""
    runs = groupby(lines, key=lambda line: not role or line.has_role(role))
    groups = [[line.text for line in run] for wanted, run in runs if wanted]
    return [glue.join(group) for group in groups for glue in ("\n", " ")]


def check_probe(expectation: StepExpectation, reply: ProbeReply) -> ExpectationCheck:
    status, wanted = reply.status, expectation.status
    if reply.problem:
        return ExpectationCheck(expectation, None, reply.problem)
    is_moved = path_of(reply.redirected_to).rstrip("/") != path_of(expectation.get).rstrip("/")
    if reply.redirected_to and is_moved:
        found = f"it redirects to {path_of(reply.redirected_to)}"
        if wanted and 300 <= wanted < 400:
            return _check(expectation, True, True, found)
        if is_sign_in_url(reply.redirected_to) or expectation.pattern is None:
            return ExpectationCheck(expectation, None, found)
    if reply.may_be_redirected and not expectation.pattern and _PASSWORD_FIELD.search(reply.body):
        return ExpectationCheck(expectation, None, "it answered with a sign-in form")
    if (status >= 500 or status in (405, 408, 429)) and status != wanted:
        return ExpectationCheck(expectation, None, f"it is broken: HTTP {status}")
    if status in DENIED and status != wanted:
        return ExpectationCheck(expectation, None, f"it was denied: HTTP {status}")
    if not (status == wanted if wanted else 200 <= status < 300):
        return _check(expectation, False, True, f"HTTP {status}")
    if reply.is_borrowed and expectation.absent and expectation.pattern is None:
        return ExpectationCheck(expectation, None, f"HTTP {status}, to a token that may be stale")
    matches = expectation.pattern is None or _search(expectation, [reply.body])
    return _check(
        expectation, matches, not reply.cut, f"HTTP {status}" + (", without that text" * (matches is False))
    )


def _search(expectation: StepExpectation, texts: list[str]) -> bool | None:
    assert expectation.pattern is not None
    try:
        return any(expectation.pattern.search(text, timeout=_MATCH_TIMEOUT_S) for text in texts)
    except TimeoutError:
        return None


def _check(
    expectation: StepExpectation, seen: bool | None, saw_all: bool, found: str = ""
) -> ExpectationCheck:
    if seen is None:
        return ExpectationCheck(expectation, None, "its pattern takes too long to match")
    if not seen and not saw_all:
        return ExpectationCheck(expectation, None, found or "not all of the page could be read")
    return ExpectationCheck(expectation, seen != expectation.absent, found)
