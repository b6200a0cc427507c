"""What a person sees while writes are judged, and the summary at the end."""

import shlex
import traceback
from collections import Counter
from collections.abc import Callable
from typing import Any

from truefact.base.printable import counted, json_line, printable
from truefact.log.display import badge, clock_time, record_line, request_line
from truefact.log.fields import is_failed_background, is_not_judged
from truefact.log.recorder import Recorder
from truefact.log.records import Record, timestamp
from truefact.watch.evidence import sent_evidence
from truefact.watch.transcriber import Transcriber
from truefact_rules.base.recent import Recent
from truefact_rules.base.verdict import Verdict
from truefact_rules.network.outputs import (
    Background,
    Excluded,
    Finding,
    OutOfScope,
    Pending,
    RuleFailed,
    Sent,
    Write,
)

Print = Callable[[str], None]

_FAILURES_REPEATED = 20
_GAPS_REPEATED = 10


class Report:
    """Verdicts go to `out`, and remarks to `err`. With `as_json`, `out` gets only the records."""

    def __init__(
        self, out: Print, err: Print, *, colour: bool, as_json: bool = False, show_excluded: bool = False
    ) -> None:
        self.remark = err
        self._out = out
        self._colour = colour
        self._as_json = as_json
        self._show_excluded = show_excluded
        self._text = err if as_json else out
        self._scrub: Callable[[str], str] = str
        self._failures: Recent[object, str] = Recent(1000)
        self._background_failures: Recent[object, str] = Recent(1000)
        self._gaps: list[str] = []
        self._errors: Recent[str, None] = Recent(20)
        self._disk_was_full = False

    def redact_with(self, scrub: Callable[[str], str]) -> None:
        """For what is shown without having been through the log."""
        self._scrub = scrub

    def on_record(self, record: Record) -> None:
        if self._as_json:
            self._out(json_line(record))
        if "hash" not in record and not self._disk_was_full:
            self._disk_was_full = True
            self.remark("error: the log cannot be written (is the disk full?). Verdicts go on here only.")

    def on_finding(self, finding: Finding | None, record: Record | None) -> None:
        call = finding.call if isinstance(finding, Background) else finding
        said = call.judgement.message if isinstance(call, Write) else None
        message = self._scrub(said) if said else None
        if record is not None and record["kind"] == "background":
            self._show_background(record, message, is_news=finding is not None)
        elif record is not None and record["kind"] != "unjudged":
            self._show(record, message)
        elif isinstance(finding, Pending):
            self.remark(self._request(finding.sent, "pending", "waiting for the answer"))
        elif isinstance(finding, Excluded) and self._show_excluded:
            self._text(self._request(finding.sent, "excluded", finding.rule.value))
        elif isinstance(finding, OutOfScope) and self._show_excluded:
            self._text(self._request(finding.sent, "excluded", "out of scope"))
        elif isinstance(finding, RuleFailed):
            self._show_error(finding.error)

    def summarise(self, transcriber: Transcriber) -> None:
        """After the seal."""
        recorder = transcriber.recorder
        lines = ["", self._headline(transcriber), *self._failed_lines(transcriber)]
        if transcriber.not_judged_count:
            latest = list(transcriber.not_judged)[-_GAPS_REPEATED:]
            lines.append(
                f"Failed out of scope, so the run cannot be landed ({transcriber.not_judged_count:,}):"
            )
            lines += [f"  {record_line(record, colour=self._colour)}" for record in latest]
        if self._gaps:
            unobserved = recorder.tally.gaps - transcriber.not_judged_count
            lines += [f"Not observed ({unobserved}):", *(f"  {line}" for line in self._gaps)]
        lines += self._background_lines(transcriber)
        if transcriber.excluded:
            lines.append(f"Excluded: {_listed(transcriber.excluded)}" + self._how_to_list())
        if transcriber.out_of_scope:
            hosts = ",".join(host for host, _ in transcriber.out_of_scope.most_common(10))
            lines.append(f"Out of scope, so not judged: {_listed(transcriber.out_of_scope)}")
            lines.append(f"  Include them with --api-origins {printable(shlex.quote(hosts))}")
        self._text("\n".join(lines))
        if recorder.lost:
            self.remark(
                f"error: {counted(recorder.lost, 'record')} did not reach the log: {recorder.write_error}"
            )
        elif recorder.path:
            self.remark(f"Sealed {printable(recorder.path)}, head {recorder.head}")

    def _show(self, record: Record, message: str | None) -> None:
        if record["kind"] not in ("write", "gap"):
            return
        failed = record.get("verdict") == Verdict.DID_NOT_LAND
        if self._as_json and not failed and record["kind"] == "write":
            return
        line = record_line(record, colour=self._colour, message=message)
        if failed:
            self._failures.put(record.get("seq", object()), line)
        elif record["kind"] == "gap" and not is_not_judged(record) and len(self._gaps) < _GAPS_REPEATED:
            self._gaps.append(line)
        if not self._as_json:
            self._out(line)

    def _show_background(self, record: Record, message: str | None, *, is_news: bool) -> None:
        """A record that only brings a count up to date is no news."""
        line = record_line(record, colour=self._colour, message=message)
        superseded = record.get("supersedes")
        self._background_failures.pop(superseded, None)
        if failed := is_failed_background(record):
            self._background_failures.put(record.get("seq", object()), line)
        takes_back = superseded is not None and record["count"] == 1
        if is_news and (failed or takes_back or self._show_excluded) and not self._as_json:
            self._out(line)

    def _background_lines(self, transcriber: Transcriber) -> list[str]:
        tally = transcriber.recorder.tally
        counts = ", ".join(f"{number:,} {name}" for name, number in tally.background.items() if number)
        if not counts:
            return []
        failed = [
            f"  {line}"
            for seq, line in self._background_failures.items()
            if not isinstance(seq, int) or tally.is_last_word(seq)
        ]
        strict = "; --strict fails on a failed one" if failed else ""
        return [f"Background calls, made by the page itself: {counts}{strict}", *failed[-_GAPS_REPEATED:]]

    def _request(self, sent: Sent, label: str, why: str) -> str:
        network = {key: self._scrub(value) for key, value in sent_evidence(sent).items()}
        return request_line(clock_time(timestamp(sent.began)), label, network, why, colour=self._colour)

    def _show_error(self, error: Exception) -> None:
        frame = traceback.extract_tb(error.__traceback__)[-1]
        place = f"{frame.name} at line {frame.lineno} of {frame.filename}"
        if place not in self._errors:
            self._errors.put(place, None)
            self.remark(printable(f"error: a bug in TrueFact, in {place}: {self._scrub(repr(error))}", 400))

    def _headline(self, transcriber: Transcriber) -> str:
        tally = transcriber.recorder.tally
        verdict = badge(tally.verdict(sealed=not transcriber.recorder.lost), self._colour, width=0)
        if not tally.writes:
            return f"Run {verdict}: No writes seen, so nothing is confirmed."
        counts = ", ".join(f"{number:,} {name}" for name, number in tally.counts.items())
        corrected = f" ({tally.corrected} corrected later)" if tally.corrected else ""
        return f"Run {verdict}: {counted(tally.writes, 'write')}: {counts}{corrected}"

    def _failed_lines(self, transcriber: Transcriber) -> list[str]:
        tally = transcriber.recorder.tally
        standing = [
            line + (" [corrected]" if isinstance(seq, int) and tally.is_corrected(seq) else "")
            for seq, line in self._failures.items()
            if not isinstance(seq, int) or tally.is_last_word(seq)
        ][-_FAILURES_REPEATED:]
        more = tally.counts[Verdict.DID_NOT_LAND] - len(standing)
        return [f"  {line}" for line in standing] + ([f"  and {more:,} more"] if more > 0 else [])

    def _how_to_list(self) -> str:
        return "" if self._show_excluded else " (--show-excluded lists them)"


def _listed(counts: Counter[str]) -> str:
    listed = ", ".join(f"{printable(name)} ({number:,})" for name, number in counts.most_common(12))
    return listed + (f", and {len(counts) - 12} more" if len(counts) > 12 else "")


def reporting_transcriber(report: Report, *, keep_messages: bool = False, **log_options: Any) -> Transcriber:
    """A transcriber on a new recorder, with this report listening. `log_options` are the recorder's."""
    recorder = Recorder(**log_options, on_record=report.on_record)
    report.redact_with(recorder.redactor.scrub)
    if recorder.changes_signing:
        report.remark("note: the log will be signed only in part, so `verify --pubkey` will fail on it")
    return Transcriber(recorder, keep_messages=keep_messages, listener=report.on_finding)
