"""What each check makes of what was observed. Every value is masked before it is cut and put into words."""

import json
import re
from decimal import Decimal
from typing import Any

from msgspec import Struct

from truefact_rules.base.masking import Mask
from truefact_rules.base.text import text_of
from truefact_rules.base.values import ABSENT, at_path, quoted, same, shortened
from truefact_rules.checks.contracts.model import (
    FileExists,
    Finding,
    Http,
    Result,
    Schema,
    Shell,
    Unverifiable,
)
from truefact_rules.web.http import Reply

# The shell's own codes for a command that it could not find or start.
_NOT_RUN = (126, 127)
# Answers that are about the check's own request rather than the thing it asked after.
_NO_ANSWER = frozenset({401, 403, 405, 407, 408, 425, 429})


class FileSeen(Struct, frozen=True):
    size: int
    contains: bool


class Exit(Struct, frozen=True):
    code: int
    stdout: str
    stderr: str
    cut: bool


def file_finding(check: FileExists, seen: FileSeen | None, mask: Mask) -> Finding:
    """`check` has its templates filled, here and below."""
    path = shortened(mask.text(check.path), 300)
    expected = f"a file at {path}"
    if check.min_size:
        expected += f" of at least {check.min_size:,.0f} {'byte' if check.min_size == 1 else 'bytes'}"
    if check.contains is not None:
        expected += f" containing {quoted(mask.text(check.contains))}"
    if seen is None:
        return Finding(False, expected, f"no file exists at {path}")
    if seen.size < check.min_size:
        return Finding(False, expected, f"its size is {seen.size:,}")
    if not seen.contains:
        return Finding(False, expected, "the file does not contain that text")
    return Finding(True, expected, f"it exists, with size {seen.size:,}")


def http_finding(check: Http, reply: Reply, mask: Mask) -> Finding:
    expected = f"GET {shortened(mask.text(check.url), 300)} to answer {check.status or '2xx'}"
    if check.json_path is not None:
        expected += f" with {_wanted(check.json_path or 'the body', check.json_path, check.equals, mask)}"
    status = f"status {reply.status}"
    if not (reply.status == check.status if check.status else 200 <= reply.status < 300):
        tells_nothing = reply.status >= 500 or reply.status in _NO_ANSWER
        return Finding(None if tells_nothing else False, expected, status)
    if check.json_path is None:
        return Finding(True, expected, status)
    try:
        value = at_path(json.loads(text_of(reply.body or b"")), check.json_path)
    except (ValueError, RecursionError):
        return Finding(None, expected, f"{status}, with a body that is not JSON")
    actual = f"{check.json_path or 'the body'} is {_shown(value, check.json_path, mask)}"
    return Finding(
        _is_present(value) if check.equals is ABSENT else same(check.equals, value), expected, actual
    )


def shell_finding(check: Shell, pattern: re.Pattern[str] | None, ended: Exit, mask: Mask) -> Finding:
    """`check.cmd` is only for showing, and `pattern` is the filled form of `check.stdout_matches`."""
    code = 0 if check.exit_code is None and pattern is None else check.exit_code
    wants = [] if code is None else [f"exit {code}"]
    wants += [] if pattern is None else [f"print /{shortened(mask.text(check.stdout_matches or ''), 80)}/"]
    expected = f"`{shortened(mask.text(check.cmd), 200)}` to {' and '.join(wants)}"
    actual = f"exit {ended.code}" if ended.code >= 0 else f"it was killed by signal {-ended.code}"
    if ended.code and ended.stderr.strip():
        actual += f" with {quoted(mask.text(ended.stderr).strip(), 160)}"
    if ended.code != code and (ended.code in _NOT_RUN or ended.code < 0):
        return Finding(None, expected, actual)
    if code is not None and ended.code != code:
        return Finding(False, expected, actual)
    if pattern is not None and not pattern.search(ended.stdout):
        if ended.cut:
            return Finding(None, expected, "its output is too long to search in full")
        return Finding(False, expected, f"{actual}, and it printed {quoted(mask.text(ended.stdout), 160)}")
    return Finding(True, expected, actual)


def result_finding(check: Result, result: Any, mask: Mask) -> Finding:
    name, value = _in_result(result, check.path)
    actual = f"{name} is {_shown(value, check.path, mask)}"
    if check.exists is False and check.equals is ABSENT:
        return Finding(not _is_present(value), f"{name} absent", actual)
    holds = _is_present(value) if check.equals is ABSENT else same(check.equals, value)
    return Finding(
        holds and (_is_present(value) or not check.exists),
        _wanted(name, check.path, check.equals, mask),
        actual,
    )


def schema_finding(check: Schema, result: Any) -> Finding:
    name, value = _in_result(result, check.path)
    expected = (
        f"{name} of the shape {{{', '.join(f'{field}: {kind}' for field, kind in check.shape.items())}}}"
    )
    if not isinstance(value, dict):
        return Finding(False, expected, f"{name} is {_kind(value)}, not an object")
    for field, kind in check.shape.items():
        found = value.get(field, ABSENT)
        if not (_is_present(found) if kind == "present" else _kind(found) == kind):
            return Finding(False, expected, f"{name}.{field} is {_kind(found)}")
    return Finding(True, expected, f"{name} has that shape")


def _in_result(result: Any, path: str) -> tuple[str, Any]:
    if result is ABSENT:
        raise Unverifiable("the call gave no result")
    return f"result.{path}".removesuffix("."), at_path(result, path)


def _wanted(name: str, path: str, equals: Any, mask: Mask) -> str:
    return f"{name} present" if equals is ABSENT else f"{name} equal to {_shown(equals, path, mask)}"


def _shown(value: Any, path: str, mask: Mask) -> str:
    return quoted(mask.data(value, tuple(path.split("."))))


def _is_present(value: Any) -> bool:
    return value is not None and value is not ABSENT


def _kind(value: Any) -> str:
    if not _is_present(value):
        return "null" if value is None else "missing"
    kinds = ((bool, "boolean"), (int | float | Decimal, "number"), (dict, "object"), (list, "array"))
    return next((name for kind, name in kinds if isinstance(value, kind)), "string")
