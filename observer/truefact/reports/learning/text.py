"""Lessons as a rules file."""

import re
from collections.abc import Iterator

from truefact.base.printable import counted
from truefact.log.rule_text import quoted
from truefact.reports.learning.lessons import Lesson
from truefact.reports.learning.samples import Endpoint


def rules_text(lessons: list[Lesson], refusals: list[tuple[Endpoint, int | None]], runs: int) -> str:
    names = _names([lesson for lesson in lessons if any(other.after is lesson for other in lessons)])
    tables = [f"# Learnt from {counted(runs, 'run')}. Read it before you rely on it."]
    tables += ["\n".join(_expectation(lesson, names)) for lesson in lessons]
    for endpoint, status in refusals:
        lines = [
            "This write failed. If that is wanted, uncomment the rule.",
            "[[expect]]",
            *_selecting(endpoint),
        ]
        lines += ['verdict = "did-not-land"', *[f"status = {status}"] * (100 <= (status or 0) <= 599)]
        tables.append("\n".join(f"# {line}" for line in lines))
    return "\n\n".join(tables)


def _expectation(lesson: Lesson, names: dict[Lesson, str]) -> Iterator[str]:
    least, most = min(lesson.counts), max(lesson.counts)
    yield "[[expect]]"
    if lesson in names:
        yield f"name = {quoted(names[lesson])}"
    yield from _selecting(lesson.endpoint)
    if lesson.is_unsure:
        yield 'verdict = ["landed", "inconclusive"]'
    if least != most:
        yield f"min = {least}  # the runs had from {least} to {most}"
    elif lesson.is_steady:
        yield f"count = {least}"
    else:
        yield f"min = {least}  # other calls match it too, or may"
    if lesson.after:
        yield f"after = {quoted(names[lesson.after])}"


def _selecting(endpoint: Endpoint) -> Iterator[str]:
    return (f"{key} = {quoted(value)}" for key, value in endpoint._asdict().items() if value)


def _names(lessons: list[Lesson]) -> dict[Lesson, str]:
    names: dict[Lesson, str] = {}
    for lesson in lessons:
        method, url, operation, action = lesson.endpoint
        words = re.findall(r"[a-z0-9]+", (operation or action or url).lower())[-3:]
        name = "-".join(filter(None, [method.lower(), *words])) or "write"
        names[lesson] = name if name not in names.values() else f"{name}.{len(names) + 1}"
    return names
