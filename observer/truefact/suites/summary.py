"""The end of a suite's run, from what each worker's judge said.

The @playwright/test fixture runs this module, with the workers' parts on stdin.
"""

import sys
from collections import Counter, defaultdict
from collections.abc import Iterator

import msgspec

from truefact.base.errors import TrueFactError
from truefact.base.printable import counted, printable
from truefact.log.wording import counts_text, read_back_lines
from truefact.reports.assertions.baseline import Baseline, Used

_LINES_SHOWN = 20
_HEADINGS = {
    "losses": "Saves that were or may have been lost",
    "unwatched": "Tests whose browser was not watched, since it is no Chrome that they started here",
    "duplicates": "Possible double submits",
    "doubts": "Not confirmed",
    "remarks": "Notes",
    "logs": "Sealed logs",
}


class Part(msgspec.Struct):
    """One worker's."""

    only_reports: bool = False
    counts: dict[str, int] = {}
    read_back: int = 0
    saw_browser: bool = True
    problems: list[str] = []
    """What fails the run, though it failed no test."""
    would_fail: dict[str, list[str]] = {}
    lists: dict[str, list[str]] = {}
    """By their keys among the headings."""
    log: str | None = None
    baseline: tuple[str, bool] | None = None
    """Its path, and whether to update it."""
    used: list[Used] = []


class Summary:
    """Making it saves the baseline, if that is to be updated."""

    def __init__(self, parts: list[Part]) -> None:
        self._parts = parts
        self._problems = [line for part in parts for line in part.problems]
        self._of_baseline: list[str] = []
        uses: defaultdict[tuple[str, bool], list[Used]] = defaultdict(list)
        for part in parts:
            if part.baseline:
                uses[part.baseline] += part.used
        try:
            for (path, is_updating), used in uses.items():
                self._of_baseline += Baseline(path, is_updating=is_updating).conclude(used)
        except TrueFactError as error:
            self._problems.append(printable(f"error: {error}"))
        self._only_reports = any(part.only_reports for part in parts)
        self.fails = bool(self._problems) and not self._only_reports

    def lines(self) -> Iterator[tuple[str, str | None]]:
        """Each with its colour."""
        counts: Counter[str] = Counter()
        for part in self._parts:
            counts.update(part.counts)
        if counts.total():
            yield f"{counted(counts.total(), 'write')}: {counts_text(counts, zeros=True)}", None
            read_back = sum(part.read_back for part in self._parts)
            yield from ((line, None) for line in read_back_lines(read_back, counts["landed"]))
        else:
            saw_browser = any(part.saw_browser for part in self._parts)
            why = "No writes seen" if saw_browser else "No test started a Chrome on this machine"
            yield f"{why}, so nothing is confirmed.", "yellow"
        if self._only_reports:
            failing = sorted(
                {test: lines for part in self._parts for test, lines in part.would_fail.items()}.items()
            )
            yield f"{counted(len(failing), 'test')} would have failed" + ":."[not failing], None
            for test, lines in failing:
                yield f"  {test}", "red"
                yield from ((f"  {line}", None) for line in lines)
        for key, heading in _HEADINGS.items():
            lines = [line for part in self._parts for line in part.lists.get(key, ())]
            yield from _listed(heading, lines, None if key == "logs" else "yellow")
        yield from ((line, None) for line in self._of_baseline)
        yield from _listed(
            "The run fails" if self.fails else "The run would have failed", self._problems, "red"
        )


def _listed(heading: str, lines: list[str], colour: str | None) -> Iterator[tuple[str, str | None]]:
    if lines:
        yield f"{heading}:", colour
        yield from ((f"  {line}", None) for line in lines[:_LINES_SHOWN])
    if len(lines) > _LINES_SHOWN:
        yield f"  and {len(lines) - _LINES_SHOWN:,} more", None


if __name__ == "__main__":
    summary = Summary(msgspec.json.decode(sys.stdin.buffer.read(), type=list[Part]))
    print("\nTrueFact", *(line for line, _ in summary.lines()), sep="\n", file=sys.stderr)
    sys.exit(summary.fails)
