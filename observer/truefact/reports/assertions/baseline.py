"""A baseline: the failures that a team knows of, by test, and that the gate lets pass.

An entry such as `POST /api/contacts/* 422` excuses one failure, so a second of the same kind still fails.
"""

import os
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import msgspec

from truefact.base.errors import TrueFactError
from truefact.base.printable import counted, printable
from truefact.base.textfile import read_toml
from truefact.log.records import ObservedRecord
from truefact.log.rule_text import quoted, text_pattern, url_pattern
from truefact.reports.assertions.attempts import operation_pattern
from truefact.reports.output import save
from truefact_rules.base.patterns import text_matches

NO_TEST = "(no test)"
_HEADING = """\
# Writes that fail today, and that TrueFact lets pass: by test, each with its status or reason.
# Read them, since any may be a bug. Put * for a part of a name or a path that changes from run to run.
[failures]
"""


class _File(msgspec.Struct, forbid_unknown_fields=True):
    failures: dict[str, list[str]] = {}


class Used(NamedTuple):
    """The entries that excused one try of a test. Unless it ran to its end, it may have needed others."""

    test: str
    entries: dict[str, int]
    ran_to_end: bool


def entry_for(record: ObservedRecord) -> str | None:
    """None for a gap in which no request was seen."""
    request = record.evidence.network
    if not (request and request.url):
        return f"{text_pattern(record.action)} {record.reason}" if record.action else None
    outcome = request.http_status if (request.http_status or 0) >= 400 else record.reason
    parts = request.method, url_pattern(request.url), operation_pattern(request.operation or ""), outcome
    return " ".join(str(part) for part in parts if part)


class Baseline:
    def __init__(self, path: str, *, is_updating: bool) -> None:
        self.path, self.is_updating = path, is_updating
        is_there = os.path.lexists(path)
        if not is_there and not is_updating:
            raise TrueFactError(f"there is no baseline {path}", "Check the path, or update it to make it.")
        if is_updating and not os.access(path if is_there else os.path.dirname(path) or ".", os.W_OK):
            raise TrueFactError(f"cannot write the baseline {path}", "Name a file in a folder that exists.")
        try:
            failures = msgspec.convert(read_toml(path, "the baseline") if is_there else {}, _File).failures
        except msgspec.ValidationError as error:
            raise TrueFactError(
                f"{path} is not a baseline: {error}", 'It holds [failures], and "test" = ["POST /path 422"].'
            ) from None
        self._known = {test: Counter(entries) for test, entries in failures.items()}
        self._patterns = {test: pattern for test in failures if "*" in (pattern := text_pattern(test))}

    def _key(self, test: str) -> str:
        fitting = (key for key, pattern in self._patterns.items() if text_matches(pattern, test))
        return test if test in self._known else next(fitting, test)

    def excuses(self, test: str, spellings: list[str], used: Counter[str]) -> bool:
        """Adds the entry to those `used`. `spellings` are the failure's, with the one fit to store first."""
        known = self._known.get(self._key(test), Counter())
        fitting = [
            entry
            for entry in known
            if any(entry.count("/") == each.count("/") and text_matches(entry, each) for each in spellings)
        ]
        fitting.sort(key=lambda entry: (used[entry] >= known[entry], entry.count("*")))
        entry = fitting[0] if fitting else spellings[0]
        if is_excused := self.is_updating or used[entry] < known[entry]:
            used[entry] += 1
        return is_excused

    def conclude(self, uses: Iterable[Used]) -> Iterator[str]:
        """Says how the run compares, and saves an update. Tests that did not run keep their entries."""
        seen: dict[str, Counter[str]] = {}
        ended = set()
        for test, entries, ran_to_end in uses:
            key = self._key(test)
            seen[key] = seen.get(key, Counter()) | Counter(entries)
            if ran_to_end and key == test:  # A pattern may stand for others, that did not run.
                ended.add(key)
        known, name = self._known, printable(os.path.basename(self.path))
        gone = {test: known[test] - seen[test] for test in ended & known.keys()}
        if self.is_updating:
            now = known | {
                test: used if test in ended else used | known.get(test, Counter())
                for test, used in seen.items()
            }
            save(_text(now).encode(), self.path, "the baseline")
            added = _total(now) - _total(known) + _total(gone)
            yield f"Wrote {name}: {counted(_total(now), 'known failure')}, {added:,} of them new. Read it."
        else:
            yield f"{counted(_total(seen), 'known failure')} passed by {name}"
        if _total(gone):
            yield "No longer occur, " + ("and were dropped:" if self.is_updating else "so update it:")
            yield from (printable(f"  {test}: {entry}") for test in sorted(gone) for entry in gone[test])
        if absent := sorted(known.keys() - seen.keys()):
            yield printable(f"{counted(len(absent), 'test')} in it did not run: {', '.join(absent)}", 300)


def baseline_at(path: str | None, *, is_updating: bool) -> Baseline | None:
    if is_updating and not path:
        raise TrueFactError("there is no baseline to update", "Name its file with the baseline option.")
    return Baseline(path, is_updating=is_updating) if path else None


def _total(entries: dict[str, Counter[str]]) -> int:
    return sum(each.total() for each in entries.values())


def _text(failures: dict[str, Counter[str]]) -> str:
    text = _HEADING
    for test, entries in sorted(failures.items()):
        if lines := "".join(f"  {quoted(entry)},\n" for entry in sorted(entries.elements())):
            text += f"{quoted(test)} = [\n{lines}]\n"
    return text
