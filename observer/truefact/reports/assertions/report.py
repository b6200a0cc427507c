"""The gate's outcome as text, JSON, JUnit XML and GitHub annotations."""

import json
import re
from collections.abc import Iterator

import click

from truefact.base.errors import TrueFactError
from truefact.base.printable import counted, printable
from truefact.log.display import record_line, request_line
from truefact.log.fields import list_at, mapping_at, mappings_at, text_at, verdict_of
from truefact.log.records import Record
from truefact.reports.assertions.gate import Case, Outcome

_MOST_SHOWN = 10
_NOT_IN_XML = re.compile("[\ufffe\uffff]")


def text_lines(outcome: Outcome, colour: bool) -> Iterator[str]:
    def mark(word: str, shade: str) -> str:
        return click.style(word, fg=shade, bold=True) if colour else word

    log = printable(outcome.log)
    for case, fails in _shown(outcome):
        place = f"{log}:{case.line}" if case.line else log
        yield f"{mark('FAIL', 'red') if fails else mark('WARN', 'yellow')}  {place}  {_headline(case)}"
        yield from (f"      {line}" for line in _evidence_lines(case, colour))
    counts = ", ".join(f"{number:,} {verdict}" for verdict, number in outcome.counts.items())
    if outcome.warnings:
        counts += f"; {counted(len(outcome.warnings), 'warning')}, which --strict fails on"
    if outcome.failures:
        failures = counted(len(outcome.failures), "failure")
        yield f"{mark('FAILED', 'red')}  {log}: {failures}" + (f"; {counts}" if counts else "")
    else:
        yield f"{mark('ok', 'green')}  {log}: {counts}; {counted(len(outcome.cases), 'check')} passed"


def json_report(outcomes: list[Outcome]) -> Record:
    logs = [
        {
            "log": outcome.log,
            "ok": not outcome.failures,
            "counts": outcome.counts,
            "failures": [_case_json(case) for case in outcome.failures],
            **({"warnings": [_case_json(case) for case in outcome.warnings]} if outcome.warnings else {}),
        }
        for outcome in outcomes
    ]
    return {"ok": all(log["ok"] for log in logs), "logs": logs}


def annotations(outcome: Outcome) -> Iterator[str]:
    def escaped(text: str, also: str = "") -> str:
        return re.sub(f"[%\r\n{also}]", lambda found: f"%{ord(found[0]):02X}", text)

    for case, fails in _shown(outcome):
        place = f"file={escaped(printable(outcome.log), ':,')}" + (f",line={case.line}" if case.line else "")
        message = "\n".join([_headline(case), *_evidence_lines(case, colour=False)])
        yield f"::{'error' if fails else 'warning'} {place},title=TrueFact::{escaped(message)}"


def write_junit(outcomes: list[Outcome], path: str) -> None:
    from xml.etree import ElementTree

    def totals(logs: list[Outcome]) -> dict[str, str]:
        skipped = sum(len(log.warnings) for log in logs)
        tests, failures = sum(len(log.cases) for log in logs), sum(len(log.failures) for log in logs)
        numbers = {"tests": str(tests + skipped), "failures": str(failures), "errors": "0"}
        return numbers | ({"skipped": str(skipped)} if skipped else {})

    def xml_text(text: object) -> str:
        return _NOT_IN_XML.sub("\ufffd", printable(text))

    root = ElementTree.Element("testsuites", totals(outcomes), name="truefact")
    for outcome in outcomes:
        log = xml_text(outcome.log)
        suite = ElementTree.SubElement(root, "testsuite", totals([outcome]), name=log)
        tagged = [(case, "failure") for case in outcome.cases] + [
            (case, "skipped") for case in outcome.warnings
        ]
        for case, tag in tagged:
            # Some CI systems merge cases of one name.
            name = xml_text(case.name) + (f" (line {case.line})" if case.line else "")
            element = ElementTree.SubElement(suite, "testcase", {"classname": log, "name": name})
            if case.problem:
                failure = ElementTree.SubElement(element, tag, message=xml_text(case.problem))
                lines = [_headline(case), *_evidence_lines(case, colour=False)]
                failure.text = "\n".join(map(xml_text, lines))
    ElementTree.indent(root)
    try:
        ElementTree.ElementTree(root).write(path, encoding="utf-8", xml_declaration=True)
    except OSError as error:
        raise TrueFactError(
            f"cannot write {path}: {error.strerror}", "Give --junit a path in a folder that exists."
        ) from None


def _shown(outcome: Outcome) -> list[tuple[Case, bool]]:
    """Each with whether it fails the log."""
    return [(case, False) for case in outcome.warnings] + [(case, True) for case in outcome.failures]


def _case_json(case: Case) -> Record:
    records = [record for _, record in case.evidence]
    return {"name": case.name, "problem": case.problem, "line": case.line, "records": records}


def _headline(case: Case) -> str:
    return f"{printable(case.name, 200)}: {printable(case.problem, 1000)}"


def _evidence_lines(case: Case, colour: bool) -> Iterator[str]:
    for _, record in case.evidence[:_MOST_SHOWN]:
        yield record_line(record, colour=colour)
        yield from _particulars(mapping_at(record, "evidence"), colour)
    if len(case.evidence) > _MOST_SHOWN:
        yield f"and {len(case.evidence) - _MOST_SHOWN:,} more"


def _particulars(evidence: Record, colour: bool) -> Iterator[str]:
    def shown(value: object) -> str:
        return printable(json.dumps(value, ensure_ascii=False), 120)

    for request in mappings_at(evidence, "transactions")[:_MOST_SHOWN]:
        why = printable(text_at(request, "why"), 200)
        yield request_line("    sent", verdict_of(request), request, why, colour=colour).rstrip()
    page = mapping_at(evidence, "page")
    for sign, key in (("+", "treeAdded"), ("-", "treeRemoved")):
        yield from (f"    page  {sign} {printable(line, 160)}" for line in list_at(page, key)[:3])
    for mismatch in mappings_at(mapping_at(evidence, "record"), "mismatches")[:_MOST_SHOWN]:
        found = f"expected {shown(mismatch.get('expected'))}, found {shown(mismatch.get('actual'))}"
        yield f"    read  {printable(mismatch.get('path') or 'value', 80)}: {found}"
