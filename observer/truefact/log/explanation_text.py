"""An explanation, for a terminal."""

from collections.abc import Iterator
from textwrap import TextWrapper

import click

from truefact.base.printable import printable
from truefact.log.explanation import Answer, explain
from truefact.log.records import BackgroundRecord, GapRecord, ObservedRecord, UnjudgedRecord
from truefact.log.wording import badge, origin_text, subject

_WIDTH = 100
_UNBROKEN_SPACE = "\xa0"


def explanation_text(seq: int | None, record: ObservedRecord, *remarks: str, colour: bool) -> str:
    """`remarks` say what later records made of it."""
    explanation, network = explain(record), record.evidence.network
    label, why = _label_and_why(record)
    status = f" ({network.http_status})" if network and network.http_status else ""
    lines = [
        f"{'' if seq is None else f'#{seq}  '}{badge(label, colour, width=0)}  {subject(record)}{status}"
    ]
    said = network and network.message and f'The message: "{network.message}"'
    origin = origin_text(record) and f"From {origin_text(record)}"
    lines += [_wrapped(each, "  ") for each in (why, said, origin, *remarks, explanation.note) if each]
    for answer in explanation.answers:
        lines += ["", _heading(answer.question, colour), *_answer_lines(answer)]
    if explanation.changes:
        lines += [
            "",
            _heading("To change it, put one of these in truefact.toml (keys above any table)", colour),
        ]
    for place, change in enumerate(explanation.changes):
        lines += [""] * (place > 0) + [_wrapped(change.when, "    # ", "    # ")]
        lines += [f"    {line}" for line in change.toml.splitlines()]
    return "\n".join(lines)


def _label_and_why(record: ObservedRecord) -> tuple[str, str]:
    times = f", {record.times:,} times" if record.times != 1 else ""
    if isinstance(record, UnjudgedRecord):
        return "excluded", f"It has no write record, since it was excluded as {record.rule}{times}."
    if isinstance(record, GapRecord):
        return "not judged" if record.not_judged else "gap", f"Why: {record.why}."
    if isinstance(record, BackgroundRecord):
        own = f"It has no write record, since it is the page's own call ({record.routine}{times})."
        return (
            "background",
            f"{own} Its verdict, which does not count, is {record.verdict.value}: {record.why}.",
        )
    return record.verdict.value, f"Why: {record.why}."


def _answer_lines(answer: Answer) -> Iterator[str]:
    yield _wrapped(answer.row, "    ")
    for side, pieces in answer.sides.items():
        yield f"    {side}:"
        for found in pieces:
            label = f" [{found.label.replace(' ', _UNBROKEN_SPACE)}]" if found.label else ""
            lines = _wrapped(found.sentence + label, "    > " if found.decided else "    - ", "      ")
            yield lines.replace(_UNBROKEN_SPACE, " ")
            if found.where:
                yield _wrapped(found.where, "        ")


def _heading(text: str, colour: bool) -> str:
    return "  " + (click.style(text, bold=True) if colour else text)


def _wrapped(text: str, first: str, rest: str = "") -> str:
    wrapper = TextWrapper(_WIDTH, first, rest or first, break_on_hyphens=False, break_long_words=False)
    return wrapper.fill(printable(text, 600))
