"""The gate's result as text, JSON, JUnit XML and GitHub annotations."""

import json
import re
from collections.abc import Iterator

import click

from truefact.base.printable import counted, printable
from truefact.log.records import Evidence, Json
from truefact.log.wording import counts_text, origin_text, record_line, request_ids_text, request_line
from truefact.reports.assertions.cases import Case, GateResult

_MOST_SHOWN = 10
_NOT_IN_XML = re.compile("[\ufffe\uffff]")


def mark(word: str, colour: bool) -> str:
    shade = {"ok": "green", "WARN": "yellow"}.get(word, "red")
    return click.style(word, fg=shade, bold=True) if colour else word


def text_lines(result: GateResult, colour: bool) -> Iterator[str]:
    log = printable(result.log)
    for case, fails in _shown(result):
        place = f"{log}:{case.line}" if case.line else log
        headline, *evidence = case_lines(case, colour)
        yield f"{mark('FAIL' if fails else 'WARN', colour)}  {place}  {headline}"
        yield from evidence
    if any(case.evidence and not case.is_rule for case in result.failures):
        yield f"`truefact explain {log}` gives the evidence."
    counts = counts_text(result.counts, zeros=True)
    if result.warnings:
        counts += f"; {counted(len(result.warnings), 'warning')}, which --strict fails on"
    if result.failures:
        failures = counted(len(result.failures), "failure")
        yield f"{mark('FAILED', colour)}  {log}: {failures}" + (f"; {counts}" if counts else "")
    else:
        yield f"{mark('ok', colour)}  {log}: {counts}; {counted(len(result.cases), 'check')} passed"


def case_lines(case: Case, colour: bool) -> Iterator[str]:
    yield _headline(case)
    yield from (f"      {line}" for line in _evidence_lines(case, colour))


def json_report(results: list[GateResult]) -> Json:
    logs = [
        {
            "log": result.log,
            "ok": not result.failures,
            "counts": result.counts,
            "failures": [_case_json(case) for case in result.failures],
            **({"warnings": [_case_json(case) for case in result.warnings]} if result.warnings else {}),
        }
        for result in results
    ]
    return {"ok": all(log["ok"] for log in logs), "logs": logs}


def annotations(result: GateResult) -> Iterator[str]:
    def escaped(text: str, also: str = "") -> str:
        return re.sub(f"[%\r\n{also}]", lambda found: f"%{ord(found[0]):02X}", text)

    for case, fails in _shown(result):
        place = f"file={escaped(printable(result.log), ':,')}" + (f",line={case.line}" if case.line else "")
        message = "\n".join([_headline(case), *_evidence_lines(case, colour=False)])
        yield f"::{'error' if fails else 'warning'} {place},title=TrueFact::{escaped(message)}"


def junit_xml(results: list[GateResult]) -> bytes:
    from xml.etree import ElementTree

    def totals(logs: list[GateResult]) -> dict[str, str]:
        skipped = sum(len(log.warnings) for log in logs)
        tests, failures = sum(len(log.cases) for log in logs), sum(len(log.failures) for log in logs)
        numbers = {"tests": str(tests + skipped), "failures": str(failures), "errors": "0"}
        return numbers | ({"skipped": str(skipped)} if skipped else {})

    def xml_text(text: object) -> str:
        return _NOT_IN_XML.sub("\ufffd", printable(text))

    root = ElementTree.Element("testsuites", totals(results), name="truefact")
    for result in results:
        log, warnings = xml_text(result.log), set(map(id, result.warnings))
        suite = ElementTree.SubElement(root, "testsuite", totals([result]), name=log)
        for case in result.cases + result.warnings:
            # Some CI systems merge cases of one name.
            name = xml_text(case.name) + (f" (line {case.line})" if case.line else "")
            element = ElementTree.SubElement(suite, "testcase", {"classname": log, "name": name})
            if case.problem:
                tag = "skipped" if id(case) in warnings else "failure"
                failure = ElementTree.SubElement(element, tag, message=xml_text(case.problem))
                lines = [_headline(case), *_evidence_lines(case, colour=False)]
                failure.text = "\n".join(map(xml_text, lines))
    ElementTree.indent(root)
    return bytes(ElementTree.tostring(root, encoding="utf-8", xml_declaration=True))


def _shown(result: GateResult) -> list[tuple[Case, bool]]:
    """Each with whether it fails the log."""
    return [(case, False) for case in result.warnings] + [(case, True) for case in result.failures]


def _case_json(case: Case) -> Json:
    records = [record.json for record in case.evidence]
    return {"name": case.name, "problem": case.problem, "line": case.line, "records": records}


def _headline(case: Case) -> str:
    return f"{printable(case.name, 200)}: {printable(case.problem, 1000)}"


def _evidence_lines(case: Case, colour: bool) -> Iterator[str]:
    for record in case.evidence[:_MOST_SHOWN]:
        yield record_line(record, colour=colour)
        if origin := origin_text(record):
            yield f"    from  {origin}"
        yield from _particulars(record.evidence, colour)
    if more := len(case.evidence[_MOST_SHOWN:]) + case.more:
        yield f"and {more:,} more"


def _particulars(evidence: Evidence, colour: bool) -> Iterator[str]:
    def shown(value: object) -> str:
        return printable(json.dumps(value, ensure_ascii=False), 120)

    if evidence.network and len(ids := request_ids_text(evidence.network)) > 1:
        yield f"     ids  {', '.join(ids)}"
    for request in (evidence.transactions or [])[:_MOST_SHOWN]:
        verdict, why = request.verdict or "inconclusive", printable(request.why or "", 200)
        why += f' "{printable(request.message, 160)}"' if request.message else ""
        yield request_line("    sent", verdict, request, why, colour=colour).rstrip()
    if page := evidence.page:
        for sign, lines in (("+", page.tree_added), ("-", page.tree_removed)):
            yield from (f"    page  {sign} {printable(line, 160)}" for line in (lines or [])[:3])
    for mismatch in evidence.record.mismatches[:_MOST_SHOWN] if evidence.record else ():
        found = f"expected {shown(mismatch.expected)}, found {shown(mismatch.actual)}"
        yield f"    read  {printable(mismatch.path or 'value', 80)}: {found}"
