"""Small text files as people save them: with a BOM, CRLF, or as UTF-16 from a PowerShell redirect."""

import re
from os import PathLike
from typing import Any

from truefact.base.errors import TrueFactError
from truefact_rules.base.text import plain_newlines, text_of

MAX_BYTES = 4 << 20
NUL_BYTES = "holds NUL bytes, as UTF-32 does, and UTF-16 with no byte-order mark"
BACKSLASH_ADVICE = (
    "Between double quotes a backslash starts an escape. "
    r"Put a Windows path in single quotes, as in 'C:\logs\run.jsonl', or write it with /."
)
_BAD_ESCAPES = ("Invalid hex value", "Unescaped '\\'", "Escaped character is not")
# C:\temp is valid between double quotes, and means a tab.
_MANGLED_PATH = re.compile(r"""[^#']*"(?:[A-Za-z]:|\.\.?|~)\\[btnfr]\w""")


def read_text(path: str | PathLike[str], what: str) -> str:
    try:
        with open(path, "rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise TrueFactError(
            f"cannot read {what} {path}: {error.strerror}", "Check the path and its permissions."
        ) from None
    if len(data) > MAX_BYTES:
        raise TrueFactError(
            f"{what} {path} is over {MAX_BYTES >> 20} MiB", "Check that it is the right file."
        )
    try:
        text = text_of(data, errors="strict")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise TrueFactError(
            f"{what} {path} is not Unicode text at line {line}", "Save it as UTF-8."
        ) from None
    if "\0" in text:
        raise TrueFactError(f"{what} {path} {NUL_BYTES}", "Save it as UTF-8.")
    return plain_newlines(text)


def read_toml(path: str | PathLike[str], what: str) -> dict[str, Any]:
    import tomllib

    text = read_text(path, what)
    try:
        document = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        problem = "it is nested too deeply" if isinstance(error, RecursionError) else str(error)
        fix = BACKSLASH_ADVICE if problem.startswith(_BAD_ESCAPES) else "Correct it and run again."
        raise TrueFactError(f"{what} {path} is not valid TOML: {problem}", fix) from None
    for number, line in enumerate(text.split("\n"), 1):
        if _MANGLED_PATH.match(line):
            raise TrueFactError(
                f"{what} {path} has a Windows path in double quotes at line {number}", BACKSLASH_ADVICE
            )
    return document
